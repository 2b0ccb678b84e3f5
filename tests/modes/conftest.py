import json

import pytest


class Loads:
    """A pipeline from the `server` fixture into the lake's schema dbo."""

    def __init__(self, project, server):
        self.project, self.server = project, server
        self.last = {}  # what the last run reported of each table

    def define(self, tables, cataloged=False, target="lakehouse", **defaults):
        pipeline = {"source": "erp", "target": "lake", "defaults": {"retry": 0} | defaults}
        spec = {
            "project": "modes",
            "platforms": ["local"],
            "connections": {"erp": "sqlserver", "lake": target},
            "environments": {"local": {"erp": self.server.binding}},
            "pipelines": {"ingest": pipeline | {"tables": tables}},
        }
        self.project.spec(spec)
        if cataloged:
            self.project.mdpc("discover", "specs")

    def run(self, *arguments, failing=()):
        """Requires just these tables to fail, and returns their errors."""
        done = self.project.run("--format", "json", *arguments, status=int(bool(failing)))
        self.last = {x["load"].removeprefix("dbo."): x for x in json.loads(done.stdout)["loads"]}
        errors = {name: load["error"] for name, load in self.last.items() if load.get("error")}
        assert set(errors) == set(failing), errors
        return errors

    def rows(self, table, columns="*"):
        found = self.project.query(f'SELECT {columns} FROM dbo."{table}" ORDER BY ALL')
        return [tuple(row.values()) for row in found]

    def columns(self, table):
        return list(self.project.query(f'SELECT * FROM dbo."{table}" LIMIT 1')[0])

    def versions(self, table):
        return len(list((self.project.lake / "Tables/dbo" / table).glob("_delta_log/*.json")))


@pytest.fixture
def loads(project, server):
    return Loads(project, server)


@pytest.fixture(params=[False, True], ids=["no catalog", "catalog"])
def cataloged(request):
    return request.param
