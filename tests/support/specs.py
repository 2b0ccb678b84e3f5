"""Small specs over one catalog, and what the compiler makes of them."""

import json
import textwrap

from support.project import REPOSITORY

SHARED = REPOSITORY / "tests/spec/cases/shared"


def write_pipeline(project, body, catalog=True, source="erp", target="lake"):
    """One pipeline, `load`, whose further keys are `body`."""
    project.write("specs/base.yaml", (SHARED / "base.yaml").read_bytes())
    if catalog:
        project.write("specs/catalog/erp.json", (SHARED / "erp.json").read_bytes())
    head = f"pipelines:\n  load:\n    source: {source}\n    target: {target}\n"
    project.spec(head + textwrap.indent(textwrap.dedent(body).lstrip("\n"), "    "))


def loads(project, folder="specs", **environment):
    """The settings of each load, by its name in the target, with its SQL as `sql`."""
    plan = json.loads(project.mdpc("plan", folder, "--format", "json", **environment).stdout)
    return {
        load["id"]: {
            **load["settings"],
            "sql": "\n".join(step.get("sql", "") for step in load["steps"]),
        }
        for load in plan["loads"]
    }


def faults(project, folder="specs"):
    """The diagnostics of a spec that has to be refused."""
    return json.loads(project.mdpc("check", folder, "--format", "json", status=1).stdout)


def codes(project):
    return [fault["code"] for fault in faults(project)]
