"""Columns and their types. A schema maps each column's name to Delta's name for its type."""

import re
from collections.abc import Iterable

from pyspark.sql import DataFrame

from .lake import LoadError, quote

# The type in the lake of each SQL Server type. mdpc fills it in.
LAKE_TYPES: dict[str, str] = {}
DELTA_NAMES = {"smallint": "short", "int": "integer", "bigint": "long", "tinyint": "byte"}


def lake_type(source_type: str) -> str | None:
    base, bracket, parameters = source_type.partition("(")
    name = LAKE_TYPES.get(base)
    return name + bracket + parameters if name == "decimal" else name


def delta_name(spark_type: str) -> str:
    return DELTA_NAMES.get(spark_type, spark_type)


def delta_types(rows: DataFrame) -> dict[str, str]:
    return {name: delta_name(kind) for name, kind in rows.dtypes}


def by_folded_name(names: Iterable[str]) -> dict[str, str]:
    return {name.lower(): name for name in names}


def shape_types(shape: str) -> list[str]:
    """The types in rows of the form ,(N'name',N'type')."""
    return re.findall(r",\(N'(?:[^']|'')*',N'([^']*)'\)", shape)


def project(rows: DataFrame, schema: dict[str, str]) -> DataFrame:
    """The rows in that schema, by name. A column that they lack is NULL."""
    present = by_folded_name(rows.columns)
    values = {name: quote(name) if name.lower() in present else "NULL" for name in schema}
    return rows.selectExpr(*(f"CAST({values[n]} AS {t}) AS {quote(n)}" for n, t in schema.items()))


def convert(rows: DataFrame, schema: dict[str, str]) -> DataFrame:
    """As project(), but fails unless each value comes back unchanged from its new type."""
    wanted = {name.lower(): kind for name, kind in schema.items()}
    changed = [
        (name, old, wanted[name.lower()])
        for name, old in delta_types(rows).items()
        if wanted.get(name.lower(), old) != old
    ]
    if changed:
        counts = rows.selectExpr(
            *(
                f"count_if(NOT try_cast(try_cast({quote(n)} AS {new}) AS {old}) <=> {quote(n)})"
                for n, old, new in changed
            )
        ).collect()[0]
        for (name, old, new), count in zip(changed, counts, strict=True):
            if count:
                raise LoadError(
                    f"The column {name} cannot go from {old} to {new}: "
                    f"{count} of its values would change."
                )
    return project(rows, schema)
