"""Many fixtures in one spec, since each run of a changed spec compiles a program."""

import re

from support.project import Project


class FixtureLake:
    def __init__(self, root):
        self.project = Project(root)
        self.bindings, self.tables, self.catalogs = {}, {}, {}
        self.output = ""

    def add(self, name, content, types=None, settings=None, file=None, **binding):
        """One table. `types` are all of its columns, which go into a catalog."""
        key = (bool(types), tuple(sorted(binding.items())))
        source = self.bindings.setdefault(key, f"source{len(self.bindings)}")
        label = name if "query" in (settings or {}) else f"dbo.{name}"
        self.tables.setdefault(source, {})[label] = settings or {}
        if types:
            self.catalogs.setdefault(source, []).append(
                {"schema": "dbo", "name": name, "columns": types}
            )
        if content is not None:
            content = content.encode() if isinstance(content, str) else content
            self.project.write(f"fixtures/{file or label + '.csv'}", content)

    def run(self):
        for source, tables in self.catalogs.items():
            self.project.write(f"specs/catalog/{source}.json", {"version": 1, "tables": tables})
        bindings = {
            source: {"fixtures": "../fixtures", **dict(binding)}
            for (_, binding), source in self.bindings.items()
        }
        self.project.spec(
            {
                "project": "fixtures",
                "platforms": ["local"],
                "connections": {"lake": "lakehouse", **dict.fromkeys(bindings, "sqlserver")},
                "environments": {"local": bindings},
                "pipelines": {
                    source: {"source": source, "target": "lake", "tables": tables}
                    for source, tables in self.tables.items()
                },
            }
        )
        self.output = self.project.run(status=None).output
        return self

    def rows(self, name):
        """Each value as DuckDB prints it."""
        assert self.has(name), self.errors(name) or self.output
        rows = self.project.query(f'SELECT CAST(COLUMNS(*) AS VARCHAR) FROM dbo."{name}"')
        return [list(row.values()) for row in rows]

    def types(self, name):
        columns = self.project.query(f'DESCRIBE dbo."{name}"')
        return {column["column_name"]: column["column_type"] for column in columns}

    def has(self, name):
        return (self.project.lake / "Tables" / "dbo" / name / "_delta_log").exists()

    def errors(self, name):
        return "\n".join(re.findall(rf".*\bdbo\.{name}\b.*", self.output))
