"""What a service would refuse, or run wrongly, although its schema lets it through."""

import re

import pytest
from support import cloud

CONTAINERS = {"ForEach": "loop", "IfCondition": "branch", "Switch": "branch"}


def expressions(value):
    """Without their literals, but for the names of activities and variables."""
    literals = re.compile(r"((?:activity|variables)\('[^']*'\))|'(?:[^']|'')*'")
    for text in cloud.strings(value):
        if text.startswith("@"):
            assert len(text) <= 8192
            yield literals.sub(lambda found: found[1] or "_", text)


def own_part(activity):
    properties = activity["typeProperties"]
    inner = (*cloud.BODIES, "cases")
    return {**activity, "typeProperties": {k: v for k, v in properties.items() if k not in inner}}


def check_block(block, visible=frozenset(), inside=()):
    earlier = {}
    for activity in block:
        name, kind = activity["name"], CONTAINERS.get(activity["type"])
        assert re.fullmatch(r"\w[\w ]{0,54}", name)
        parents = [entry["activity"] for entry in activity["dependsOn"]]
        earlier[name] = set(parents).union(*(earlier[parent] for parent in parents))
        for text in expressions(own_part(activity)):
            assert text.count("(") == text.count(")") and text.count("'") % 2 == 0, text
            assert set(re.findall(r"activity\('(.*?)'\)", text)) <= visible | earlier[name], name
            assert "item()" not in text or "loop" in inside, name
        assert not kind or inside in ((), ("loop",) * (kind == "branch")), name
        assert activity["type"] != "SetVariable" or "loop" not in inside, name
        for body in cloud.blocks(activity):
            assert body, name
            check_block(body, visible | earlier[name], (*inside, kind))


def test_activities_use_only_what_is_there_before_them(dist, platform):
    for pipeline in cloud.pipelines(dist, platform).values():
        names = [activity["name"].lower() for activity in cloud.activities(pipeline["activities"])]
        assert len(set(names)) == len(names)
        check_block(pipeline["activities"])
        used = " ".join(expressions(pipeline["activities"]))
        assert set(re.findall(r"\)\.parameters\.(\w+)", used)) == {*pipeline.get("parameters", {})}
        assert set(re.findall(r"variables\('(\w+)'\)", used)) == {*pipeline.get("variables", {})}


def test_a_call_gives_each_parameter_that_has_no_default(dist, platform):
    found = cloud.pipelines(dist, platform)
    if platform == "fabric":
        ids = {n: cloud.read(dist / f"fabric/{n}.DataPipeline/.platform") for n in found}
        found = {ids[name]["config"]["logicalId"]: each for name, each in found.items()}
    for pipeline in found.values():
        for activity in cloud.activities(pipeline["activities"]):
            call = activity["typeProperties"]
            if activity["type"] == "ExecutePipeline":
                declared = found[call["pipeline"]["referenceName"]]["parameters"]
                needed = {name for name, each in declared.items() if "defaultValue" not in each}
                assert set(call.get("parameters", ())) == needed and call["waitOnCompletion"]


def test_a_script_gets_every_variable_that_it_does_not_declare(dist, platform):
    for pipeline in cloud.pipelines(dist, platform).values():
        for activity in cloud.activities(pipeline["activities"]):
            for block in activity["typeProperties"].get("scripts", []):
                if isinstance(block["text"], str):
                    sql = re.sub(r"--.*|'(?:[^']|'')*'", "", block["text"])
                    declared = re.findall(r"(?:DECLARE|,) @(\w+) (?:n?varchar|int|bigint)", sql)
                    given = {each["name"] for each in block.get("parameters", [])}
                    assert set(re.findall(r"@(\w+)", sql)) - set(declared) == given


def test_a_handled_failure_still_fails_its_pipeline(dist, platform):
    def follows(activity, name, conditions):
        entries = [entry for entry in activity["dependsOn"] if entry["activity"] == name]
        return any(entry["dependencyConditions"] == conditions for entry in entries)

    for pipeline in cloud.pipelines(dist, platform).values():
        everything = list(cloud.activities(pipeline["activities"]))
        fails = [activity for activity in everything if activity["type"] == "Fail"]
        for handler in everything:
            if any(each["dependencyConditions"] == ["Failed"] for each in handler["dependsOn"]):
                assert handler in fails or any(
                    follows(fail, handler["name"], ["Completed"]) for fail in fails
                )


def test_no_copy_truncates_and_no_controller_overlaps(dist, platform):
    found = cloud.pipelines(dist, platform)
    everything = [
        a for pipeline in found.values() for a in cloud.activities(pipeline["activities"])
    ]
    copies = [each["typeProperties"] for each in everything if each["type"] == "Copy"]
    assert {c["translator"]["typeConversionSettings"]["allowDataTruncation"] for c in copies} == {
        False
    }
    assert {found[f"to_{target}"]["concurrency"] for target in cloud.TARGETS} == {1}


def test_builds_are_the_same_anywhere(dist, project):
    def files(folder):
        found = [file for name in ("fabric", "adf") for file in (folder / name).rglob("*")]
        return {file.relative_to(folder): file.read_bytes() for file in found if file.is_file()}

    environment = {"TZ": "Pacific/Auckland", "LC_ALL": "tr_TR.UTF-8", "SQL_PASSWORD": "hunter2"}
    cloud.build(project, cloud.every_target(), **environment)
    assert files(project.dist) == files(dist)


@pytest.mark.parametrize("target", cloud.TARGETS)
def test_adding_a_table_changes_only_the_rows_and_what_pins_them(project, target):
    def built(tables):
        cloud.build(project, cloud.spec(tables, target))
        return [cloud.pipelines(project.dist, platform) for platform in ("fabric", "adf")]

    added = {"partition": {"column": "id", "count": 4}, "reconcile": True, "timeout": "1h"}
    added |= {"retry": 5, "archive": target != "drop"}
    for old, new in zip(built({"dbo.a": {}}), built({"dbo.a": {}, "dbo.b": added}), strict=True):
        changed = {name for name in new if new[name] != old.get(name)}
        assert changed == {"ingest", "shop_setup", "shop_rows_001"}
