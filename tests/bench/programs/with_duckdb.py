"""CSV to Parquet by DuckDB's own parallel COPY. Prints the seconds that the statement took.

with_duckdb.py CSV_PATTERN COLUMNS_AS_JSON PARQUET_FILE
"""

import json
import sys
import time

import duckdb

pattern, columns, target = sys.argv[1:]
rows = f"read_csv('{pattern}', header = true, columns = {json.loads(columns)})"
start = time.perf_counter()
duckdb.sql(f"COPY (FROM {rows}) TO '{target}' (FORMAT parquet, COMPRESSION snappy)")
print(time.perf_counter() - start)
