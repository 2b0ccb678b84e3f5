"""Runs a build's scripts for a SQL target, with rows put into the stage by hand."""

import json

from support.control_rows import control_texts

NOW = "2027-03-10T08:00:00.000000"
HOLES = {"now": NOW, "whole": "1", "from": "", "to": "", "limit": "", "lo": "", "hi": ""}
HOLES |= {"last": ""}


class SqlTarget:
    """`tables` maps a name to its columns, as a catalog lists them, and to its settings."""

    def __init__(self, project, server, kind, tables, **more):
        self.server, self.dialect = server, "warehouse" if kind == "warehouse" else "tsql"
        catalog = [
            {"schema": "dbo", "name": name, "primary_key": list(columns)[:1], "columns": columns}
            for name, (columns, _) in tables.items()
        ]
        project.write("specs/catalog/erp.json", {"version": 1, "tables": catalog})
        pipeline = {
            "source": "erp",
            "target": {"connection": "dw", "schema": "s"},
            "tables": {f"dbo.{name}": settings for name, (_, settings) in tables.items()},
        }
        connections = {"erp": {"type": "sqlserver", "database": "Erp"}, "dw": {"type": kind}}
        if kind != "warehouse":
            connections["dw"]["database"] = "Dw"
        spec = {"connections": connections, "pipelines": {"ingest": pipeline}}
        project.spec({"project": "shop", "platforms": ["fabric"], **spec, **more})
        project.mdpc("build", "specs")
        self.texts = control_texts(project.dist / "fabric")
        self.runs = 0

    def script(self, table, name):
        start = self.texts[f"s.{table}"][name]
        sql = start.replace("{{holes}}", json.dumps(self.holes).replace("'", "''"))
        sql += self.texts[""][f"{name}_{self.dialect}"]
        return (
            sql
            if self.server.has("collations")
            else sql.replace("_UTF8", "").replace("_100_CI_AS_KS_WS_SC", "_CI_AS")
        )

    def answer(self, table, script):
        ((answer,),) = (
            result.dicts() for result in self.server.execute(self.script(table, script)).results
        )
        return answer

    def stage(self, table, rows, keys=None, **holes):
        """`rows` and `keys` are the rows of a VALUES."""
        self.runs += 1
        self.holes = {**HOLES, "run": f"run-{self.runs}", **holes}
        self.server.execute(self.script(table, "prepare"))
        texts = self.texts[f"s.{table}"]
        for stage, values in (("stage_name", rows), ("keys_stage_name", keys)):
            if values:
                name = f"{texts['stage_schema']}.[{texts[stage]}]"
                self.server.execute(f"INSERT INTO {name} VALUES {values}")

    def load(self, table, rows, **options):
        """The last answer, with the `changes` of the first."""
        self.stage(table, rows, **options)
        checked = self.answer(table, "check")
        return checked | self.answer(table, "apply") if checked["status"] == "ok" else checked

    def loaded(self, table, rows, **options):
        answer = self.load(table, rows, **options)
        assert answer["status"] == "ok", answer
        return answer

    def rows(self, table, columns="*"):
        return list(self.server.rows(f"SELECT {columns} FROM s.[{table}] ORDER BY 1"))

    def types(self, table):
        found = self.server.rows(f"SELECT * FROM s.[{table}] WHERE 1 = 0")
        return dict(zip(map(str.lower, found.names), found.types, strict=True))
