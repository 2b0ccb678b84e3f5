"""What the probe and a SQL target's scripts take from a server's own catalog."""

import pytest
from interop.cloud import history
from interop.cloud.deployment import Deployment
from interop.cloud.history import CUSTOMERS, Cell, pipeline
from standin.values import collation

CONTAINED = "Latin1_General_100_CI_AS_KS_WS_SC"
COLUMNS = """
SELECT COLUMN_NAME, DATA_TYPE, NUMERIC_SCALE FROM INFORMATION_SCHEMA.COLUMNS
WHERE TABLE_SCHEMA = 's' AND TABLE_NAME = 'lines' ORDER BY COLUMN_NAME
"""


@pytest.mark.parametrize("cell", [Cell("adf", "azuresql"), Cell("fabric", "warehouse")], ids=str)
def test_a_column_of_unknown_type_gets_the_type_that_the_run_finds(project, server, cell):
    both = Deployment(project, server, cell)
    both.at_source("CREATE TABLE dbo.lines (id int PRIMARY KEY, [Line Total] decimal(9,2), n int)")
    both.at_source("INSERT INTO dbo.lines VALUES (1, 1.25, 1), (2, 2.5, 2)")
    columns = {"id": "int not null", "Line Total": "unknown", "n": "int"}
    table = {"schema": "dbo", "name": "lines", "primary_key": ["id"], "columns": columns}
    lines = {"lines": {"from": "dbo.lines", "write": "merge"}}
    both.deploy({"load": pipeline(lines)}, catalog={"version": 1, "tables": [table]})
    both.run_both()
    both.at_source("UPDATE dbo.lines SET [Line Total] = 9.75 WHERE id = 2")
    both.run_both()
    target = both.servers["out"]
    assert ("Line_Total", "decimal", 2) in map(tuple, target.rows(COLUMNS))
    assert sorted(total for (total,) in target.rows("SELECT Line_Total FROM s.lines")) == [
        1.25,
        9.75,
    ]


def test_a_catalog_may_have_another_collation_than_its_database(project, server, monkeypatch):
    """Azure SQL's has one of its own by default, as has that of a contained database."""
    both = Deployment(project, server, Cell("adf", "azuresql"))
    for each in both.servers.values():
        database = server.standin.instance.databases[each.database.lower()]
        monkeypatch.setattr(database, "catalog_collation", collation.named(CONTAINED))
    history.create(both)
    both.deploy({"load": pipeline({"customers": CUSTOMERS | {"keys": "code"}})})
    both.run_both()
    history.change(both, 0)
    both.run_both()
    assert "s.customers" in both.cloud.tables()
