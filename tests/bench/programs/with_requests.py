"""with_requests.py URL FILE: an OData entity set to Parquet, by requests and pyarrow."""

import sys
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import requests

url, file = sys.argv[1:]
MONEY, TIME = pyarrow.decimal128(18, 2), pyarrow.timestamp("us", "UTC")
TEXT = pyarrow.string()
schema = pyarrow.schema(
    {"id": pyarrow.int64(), "company": TEXT, "account": TEXT, "name": TEXT, "status": TEXT}
    | {"quantity": pyarrow.int32(), "price": MONEY, "total": MONEY, "blocked": pyarrow.bool_()}
    | {"note": TEXT, "created": TIME, "modified": TIME}
)
as_sent = pyarrow.schema(f.with_type(TEXT) if f.type == TIME else f for f in schema)
session = requests.Session()
session.trust_env = False
with pyarrow.parquet.ParquetWriter(file, schema) as writer:
    while url:
        reply = session.get(url, headers={"Prefer": "odata.maxpagesize=5000"})
        reply.raise_for_status()
        page = reply.json(parse_float=Decimal)
        writer.write_table(pyarrow.Table.from_pylist(page["value"], as_sent).cast(schema))
        url = page.get("@odata.nextLink")
