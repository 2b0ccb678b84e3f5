"""Copy's interim types, which lie between those of a source and a sink."""

import datetime
import re
from decimal import Decimal

import pyarrow

from .errors import Failure, require

SQL_TYPES = {
    "Boolean": "bit",
    "Int16": "tinyint smallint",
    "Int32": "int",
    "Int64": "bigint",
    "Single": "real",
    "Double": "float",
    "Decimal": "decimal numeric money smallmoney",
    "String": "char varchar nchar nvarchar text ntext xml",
    "Guid": "uniqueidentifier",
    "Bytes": "binary varbinary image timestamp",
    "DateTime": "date datetime datetime2 smalldatetime",
    "DateTimeOffset": "datetimeoffset",
    "TimeSpan": "time",
}
INTERIM = {name: interim for interim, names in SQL_TYPES.items() for name in names.split()}
ARROW = {
    **{"Boolean": "bool", "Int16": "int16", "Int32": "int32", "Int64": "int64"},
    **{"Single": "float32", "Double": "float64", "String": "string", "Guid": "string"},
    "Bytes": "binary",
}
WIDENINGS = {("Int16", "Int32"), ("Int16", "Int64"), ("Int32", "Int64"), ("Single", "Double")}
FROM_TEXT = {("String", "TimeSpan"), ("String", "Guid")}
MONEY = {"money": (19, 4), "smallmoney": (10, 4)}
MOST_DIGITS = 28


def interim_type(sql_type):
    base = sql_type.partition("(")[0]
    require(base in INTERIM, f"Copy has no type for {sql_type}")
    return INTERIM[base]


def check_read(result):
    for row in result:
        for name, value in zip(result.names, row, strict=True):
            if isinstance(value, Decimal):
                if len(f"{value:f}".replace(".", "").strip("-0")) > MOST_DIGITS:
                    raise Failure(f"Conversion overflows in the column {name}")


def check_conversion(name, source_type, sink_type):
    pair = interim_type(source_type), interim_type(sink_type)
    require(
        pair[0] == pair[1] or pair in WIDENINGS | FROM_TEXT,
        f"{name}: {source_type} into {sink_type}",
    )


def arrow_column(sql_type, values, harsh):
    interim = interim_type(sql_type)
    if interim in ARROW:
        values = [str(value) if value and interim == "Guid" else value for value in values]
        return pyarrow.array(values, pyarrow.type_for_alias(ARROW[interim]))
    if interim == "Decimal":
        precision, scale = MONEY.get(sql_type) or map(int, re.findall(r"\d+", sql_type))
        if harsh and precision - scale <= 20 and scale <= 18:
            precision, scale = 38, 18
        return pyarrow.array(values, pyarrow.decimal128(precision, scale))
    require(interim != "TimeSpan", "what Copy writes to Parquet for a time is undocumented")
    if sql_type == "date" and not harsh:
        return pyarrow.array(values, pyarrow.date32())
    if sql_type == "date":
        values = [day and datetime.datetime.combine(day, datetime.time()) for day in values]
    return pyarrow.array(values, pyarrow.timestamp("us", "UTC"))


def to_arrow(result, harsh):
    columns = [
        arrow_column(sql_type, [row[at] for row in result], harsh)
        for at, sql_type in enumerate(result.types)
    ]
    return pyarrow.table(columns, names=result.names)
