"""Archives and their retention."""

import hashlib
import json
from datetime import datetime

import notebookutils
from pyspark.sql import DataFrame

from .lake import FORMAT, LoadError, file_names, remove


class Archives:
    """One table's archives. Each has a record, named by its time; no other file is ever removed."""

    STAMP = "%Y%m%dT%H%M%S%f"

    def __init__(self, root: str, table: str) -> None:
        self.files = f"{root}/Files"
        digest = hashlib.sha256(table.lower().encode()).hexdigest()[:16]
        self.records = f"{self.files}/_mdpc/_archives/{digest}"

    def save(self, rows: DataFrame, path: str, scratch: str, now: datetime) -> None:
        rows.coalesce(1).write.mode("overwrite").parquet(scratch)
        (part,) = (name for name in file_names(scratch) if name.endswith(".parquet"))
        stem, number = path.removesuffix(".parquet"), 1
        suffix = path[len(stem) :]
        while notebookutils.fs.exists(f"{self.files}/{path}"):
            number += 1
            path = f"{stem}-{number}{suffix}"
        if not notebookutils.fs.mv(f"{scratch}/{part}", f"{self.files}/{path}", True, False):
            raise LoadError(f"The archive {path} could not be written.")
        record = json.dumps({"format": FORMAT, "path": path})
        notebookutils.fs.put(f"{self.records}/{now:{self.STAMP}}-{number:04}.json", record, True)

    def expire(self, before: datetime) -> None:
        for name in file_names(self.records)[:-1]:
            if name >= f"{before:{self.STAMP}}":
                return
            record = json.loads(notebookutils.fs.head(f"{self.records}/{name}", 65536))
            if record["format"] > FORMAT:
                raise LoadError(f"A newer mdpc recorded the archive {record['path']}.")
            remove(f"{self.files}/{record['path']}")
            remove(f"{self.records}/{name}")
