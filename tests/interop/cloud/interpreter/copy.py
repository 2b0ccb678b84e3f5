"""The Copy activity. A reader gives a SQL result or an Arrow table, and a writer takes it."""

import re
import shutil
import uuid
from functools import partial

import pyarrow
from deltalake import DeltaTable, write_deltalake
from pyarrow import parquet

from . import data, files, interim, records, web
from .database import literal, quoted
from .errors import Failure, require, shaped

ROWS_AT_ONCE = 500


def copy(scope, activity):
    own = dict(activity["typeProperties"])
    ends = {}
    for role in ("source", "sink"):
        settings = {key: value for key, value in own.pop(role).items() if key != "datasetSettings"}
        ends[role] = scope.value(settings), scope.service.platform.dataset(scope, activity, role)
    own = data.evaluated(scope, own, "Copy", optional="enableStaging stagingSettings translator")
    if ends["source"][0]["type"] == "BinarySource":
        return copy_files(*ends["source"], *ends["sink"])
    readers = READERS | {"RestSource": partial(web.read, own.get("translator"))}
    if ends["source"][0]["type"] != "RestSource" and "mappings" in own.get("translator", {}):
        readers = dict.fromkeys(records.SOURCES, partial(records.read, own["translator"]))
    elif ends["source"][0]["type"] != "RestSource":
        check_translator(own)
    check_staging(scope, own, ends["sink"][1])
    read, write = readers.get(ends["source"][0]["type"]), WRITERS.get(ends["sink"][0]["type"])
    require(read and write, f"Copy from {ends['source'][0]} to {ends['sink'][0]} is unknown")
    if (read, write) == (read_parquet, write_parquet):
        require("copyBehavior" in ends["sink"][0]["storeSettings"], "the files would stay apart")
    rows = read(scope, *ends["source"])
    write(scope, *ends["sink"], rows)
    return {"rowsRead": len(rows), "rowsCopied": len(rows), "errors": []}


def check_translator(own):
    """The service's default is to truncate, which is a loss that this interpreter will not hide."""
    translator = shaped(
        own.get("translator", {}), "translator", "type typeConversion typeConversionSettings"
    )
    settings = translator["typeConversionSettings"]
    shaped(settings, "typeConversionSettings", "allowDataTruncation", "treatBooleanAsNumber")
    require(settings["allowDataTruncation"] is False, "the Copy may truncate")


def check_staging(scope, own, sink):
    platform = scope.service.platform
    require(own.get("enableStaging") or sink.connector != "Warehouse", "a Warehouse needs staging")
    if own.get("enableStaging"):
        platform.check_staging(own.get("stagingSettings"))


def read_sql(scope, source, dataset):
    result = data.query(scope, source, dataset)
    folded = {name.lower() for name in result.names}
    if "" in folded or len(folded) < len(result.names):
        raise Failure(f"The source's columns need distinct names: {result.names}")
    interim.check_read(result)
    return result


def read_parquet(scope, source, dataset):
    shaped(source, "ParquetSource", "type storeSettings", "formatSettings")
    require(dataset.type == "Parquet", f"a ParquetSource on a {dataset.type}")
    _, paths = files.chosen(source, dataset)
    require(paths, "what a Copy of no files does is undocumented")
    return pyarrow.concat_tables(map(read_parquet_file, paths))


def read_parquet_file(path):
    table = parquet.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    utc = pyarrow.timestamp("us", "UTC")
    fields = [f.with_type(utc) if pyarrow.types.is_timestamp(f.type) else f for f in table.schema]
    return table.cast(pyarrow.schema(fields))


def read_lakehouse_table(scope, source, dataset):
    shaped(source, "LakehouseTableSource", "type")
    require(dataset.type == "LakehouseTable", f"a LakehouseTableSource on a {dataset.type}")
    if not data.path_of(dataset).exists():
        raise Failure(f"The table {dataset.properties} does not exist")
    return DeltaTable(data.path_of(dataset)).to_pyarrow_table()


def as_arrow(scope, rows):
    harsh = scope.service.platform.estate.harsh
    return rows if isinstance(rows, pyarrow.Table) else interim.to_arrow(rows, harsh)


def write_parquet(scope, sink, dataset, rows):
    shaped(sink, "ParquetSink", "type storeSettings formatSettings")
    require(dataset.type == "Parquet", f"a ParquetSink on a {dataset.type}")
    settings = files.store_settings(sink, dataset, "Write", "copyBehavior")
    require(settings.get("copyBehavior", "MergeFiles") == "MergeFiles", f"unknown {settings}")
    table = as_arrow(scope, rows)
    for name in table.column_names:
        if re.search(r"[\s,;{}()=]", name):
            raise Failure(f"ParquetInvalidColumnName: {name}")
    _, folder, name = files.locate(dataset)
    folder.mkdir(parents=True, exist_ok=True)
    parquet.write_table(
        table,
        folder / (name or f"data_{uuid.uuid4()}.parquet"),
        use_deprecated_int96_timestamps=scope.service.platform.estate.harsh,
        store_schema=False,
    )


def write_lakehouse_table(scope, sink, dataset, rows):
    shaped(sink, "LakehouseTableSink", "type tableActionOption", "partitionOption applyVOrder")
    require(dataset.type == "LakehouseTable", f"a LakehouseTableSink on a {dataset.type}")
    actions = {
        "Append": {"mode": "append"},
        scope.service.platform.spelling["overwrite"]: {
            "mode": "overwrite",
            "schema_mode": "overwrite",
        },
    }
    require(sink["tableActionOption"] in actions, f"unknown action {sink['tableActionOption']}")
    options = actions[sink["tableActionOption"]]
    write_deltalake(data.path_of(dataset), as_arrow(scope, rows), **options)


def write_sql(scope, sink, dataset, rows):
    """Columns are mapped by their exact names. The server refuses a value that is too long."""
    optional = "preCopyScript writeBehavior sqlWriterUseTableLock writeBatchTimeout"
    if dataset.connector == "Warehouse":
        optional += " allowCopyCommand copyCommandSettings"
    shaped(sink, "a SQL sink", "type", optional)
    require(sink["type"] == f"{data.type_stem(scope, dataset)}Sink", f"{sink['type']} is wrong")
    insert = "Insert" if dataset.connector == "Warehouse" else "insert"
    require(sink.get("writeBehavior", insert) == insert, "only inserts are known")
    require(not isinstance(rows, pyarrow.Table), "a Copy from files to SQL is unknown")
    database, table = dataset.store, data.table_of(dataset)
    if sink.get("preCopyScript"):
        database.run(sink["preCopyScript"])
    (empty,) = database.run(f"SELECT TOP 0 * FROM {table}")
    sink_types = dict(zip(empty.names, empty.types, strict=True))
    for name, source_type in zip(rows.names, rows.types, strict=True):
        if name not in sink_types:
            raise Failure(f"The column {name} is not in the table {table}")
        interim.check_conversion(name, source_type, sink_types[name])
    names = ", ".join(map(quoted, rows.names))
    for start in range(0, len(rows), ROWS_AT_ONCE):
        values = (", ".join(map(literal, row)) for row in rows[start : start + ROWS_AT_ONCE])
        database.run("".join(f"INSERT INTO {table} ({names}) VALUES ({v});\n" for v in values))


def copy_files(source, origin, sink, destination):
    shaped(source, "BinarySource", "type storeSettings", "formatSettings")
    shaped(sink, "BinarySink", "type storeSettings")
    kinds = origin.type, sink["type"], destination.type
    require(kinds == ("Binary", "BinarySink", "Binary"), f"a binary Copy of {kinds}")
    settings = files.store_settings(sink, destination, "Write", "copyBehavior")
    require(settings.get("copyBehavior", "PreserveHierarchy") == "PreserveHierarchy", settings)
    base, paths = files.chosen(source, origin)
    _, folder, name = files.locate(destination)
    require(not name or len(paths) == 1, "several files cannot take one name")
    for path in paths:
        target = folder / (name or path.relative_to(base))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    return {"filesRead": len(paths), "filesWritten": len(paths), "errors": []}


SQL_STEMS = ("SqlServer", "AzureSql", "FabricSqlDatabase", "DataWarehouse", "Warehouse")
READERS = {
    "ParquetSource": read_parquet,
    "LakehouseTableSource": read_lakehouse_table,
    **{f"{stem}Source": read_sql for stem in SQL_STEMS},
}
WRITERS = {
    "ParquetSink": write_parquet,
    "LakehouseTableSink": write_lakehouse_table,
    **{f"{stem}Sink": write_sql for stem in SQL_STEMS},
}
ACTIVITIES = {"Copy": copy}
