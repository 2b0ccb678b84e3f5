import json

import pytest

SPEC = """
    project: shop
    connections: {erp: sqlserver, lake: lakehouse}
    pipelines:
      ingest:
        source: erp
        target: lake
        tables:
          DBO.orders: {load: incremental, watermark: changed}
"""
CATALOG = """\
{
  "version": 1,
  "tables": [
    {
      "schema": "dbo",
      "name": "Orders",
      "primary_key": ["Id"],
      "columns": {
        "Id": "int not null",
        "Né \\"[x]\\"": "varchar(9) NOT NULL case sensitive",
        "Total": "unknown",
        "Changed": "datetime"
      }
    }
  ]
}
"""


def check(project, catalog, status):
    project.spec(SPEC)
    project.write("specs/catalog/erp.json", catalog.encode(errors="surrogateescape"))
    return project.mdpc("check", "specs", status=status).stderr


def test_keys_and_types_come_from_the_catalog_as_windows_saves_it(project):
    assert "error" not in check(project, "\ufeff" + CATALOG.replace("\n", "\r\n"), 0)


@pytest.mark.parametrize(
    ("old", "new", "place", "message"),
    [
        ('"version": 1', '"version": 2', "2:3", "this catalog has version 2"),
        ('"version": 1,', "", "1:1", '`"version": 1`'),
        ('"datetime"', '"datetme"', "12:9", "column `Changed` needs a SQL Server type"),
        ('"unknown"', "5", "11:9", "column `Total` needs a SQL Server type"),
        ('"Total"', '"Id"', "11:9", "column `Id` is listed twice"),
        ('["Id"]', '["Id", "No"]', "7:29", "names `No`, which is not a column"),
        ('["Id"]', '"Id"', "7:7", "has to be a list of column names"),
        ('"primary_key"', '"key"', "7:7", "has no key `key`"),
        ('"primary_key": ["Id"]', '"name": "x"', "7:7", "`name` is given twice"),
        ('"schema": "dbo",', "", "4:5", "a table needs `schema`, `name` and `columns`"),
        ('"unknown",', '"unknown"', "12:9", "this is not valid JSON"),
        ("Né", "N\udce9", "10:11", "has to be UTF-8 text"),
    ],
    ids=range(12),
)
def test_a_fault_is_reported_at_its_place(project, old, new, place, message):
    errors = check(project, CATALOG.replace(old, new), 1)
    assert f"specs/catalog/erp.json:{place}" in errors and message in errors


def test_a_table_listed_twice(project):
    catalog = json.loads(CATALOG)
    catalog["tables"] *= 2
    assert "table `dbo.Orders` is listed twice" in check(project, json.dumps(catalog), 1)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "7", "[" * 100_000, '{"version": 1, "tables": [1, [2], {"columns": []}]}'],
    ids=range(5),
)
def test_what_is_no_catalog(project, text):
    assert "E501" in check(project, text, 1)
