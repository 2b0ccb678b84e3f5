"""The Fabric folder against Microsoft's schemas, and its pipelines against real exports."""

import json
import re

import jsonschema
import yaml
from support import cloud
from support.project import REPOSITORY

NAMED = {"parameters", "variables"}


def test_items_pass_their_schemas(dist, reference):
    files = [*dist.glob("fabric/*/.platform"), *dist.glob("fabric/*/.schedules")]
    assert {file.name for file in files} == {".platform", ".schedules"}
    for content in map(cloud.read, files):
        schema = reference / "schemas" / content["$schema"].split("/json-schemas/")[1]
        jsonschema.validate(content, cloud.read(schema))


def test_logical_ids_are_distinct_and_never_change(dist):
    items = {file.parent.name: cloud.read(file) for file in dist.glob("fabric/*/.platform")}
    for folder, item in items.items():
        assert folder == "{displayName}.{type}".format(**item["metadata"])
    ids = {folder: item["config"]["logicalId"] for folder, item in items.items()}
    assert len(set(ids.values())) == len(ids)
    # Another value would make every deployed workspace see a new item.
    assert ids["drop.Lakehouse"] == "2db5bf63-8808-4484-8f41-f512bce787a3"
    stores = {folder for folder in items if folder.endswith("house")}
    assert stores == {"drop.Lakehouse", "shop_archives.Lakehouse", "shop_control.Warehouse"}


def shapes(value, path):
    """Each key path, with the value where it is a `type`. A dataset's paths start anew, as the
    same settings serve in any activity, and so do those of a source or a sink."""
    if isinstance(value, list):
        for each in value:
            yield from shapes(each, path)
    elif isinstance(value, dict) and value.get("type") != "Expression":
        if "dependsOn" in value or path.endswith(("datasetSettings", "source", "sink")):
            path = value.get("type", "")
            yield path
        for key, each in value.items():
            named = path.rsplit(".", 1)[-1] in NAMED and "direction" not in value
            inner = f"{path}.{'*' if named else key}".replace(".typeProperties", "")
            if key == "type" and "." in path and isinstance(each, str):
                yield f"{inner}={each.lower()}"
            elif key != "type":
                yield inner
                yield from shapes(each, inner)


def test_every_shape_is_in_a_real_export_or_listed_in_the_docs(dist, reference):
    files = reference.glob("fabric-exports/*/*/pipeline-content.json")
    exports = [json.loads(file.read_text(encoding="utf-8-sig"))["properties"] for file in files]
    emitted = set(shapes([*cloud.pipelines(dist, "fabric").values()], "pipeline"))
    unseen = emitted - set(shapes(exports, "pipeline"))
    outermost = {s for s in unseen if not any(s.startswith(f"{other}.") for other in unseen)}

    section = (REPOSITORY / "docs/cloud.md").read_text().split("### Shapes")[1].split("\n#")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    assert all(row[2].strip() for row in rows)
    assert outermost == {shape for row in rows for shape in re.findall("`(.*?)`", row[1])}


def rules(dist):
    found = yaml.safe_load((dist / "fabric/parameter.yml").read_text())["key_value_replace"]
    return {(rule["find_key"], rule.get("item_name")): rule["replace_value"] for rule in found}


def test_each_setting_has_a_value_in_each_environment(dist):
    replaced = {path.split(".")[3]: v for (path, _), v in rules(dist).items() if "default" in path}
    assert all(values.keys() == {"dev", "prod"} for values in replaced.values())
    for name, pipeline in cloud.pipelines(dist, "fabric").items():
        for key, each in pipeline.get("parameters", {}).items():
            if "defaultValue" in each and key not in ("tables", "full", "from", "to", "resume"):
                first = replaced[key]["dev"]
                assert first == each["defaultValue"] or first.startswith("$"), name
    assert {key: replaced[key]["prod"] for key in replaced if re.match("erp|dw|drop", key)} == {
        "erp_fabric_id": cloud.GUID(51),
        "erp_database": "Live",
        "dw_workspace_id": "$workspace.$id",
        "dw_item_id": cloud.GUID(55),
        "dw_host": "dw50.example.com",
        "drop_workspace_id": "$workspace.$id",
        "drop_item_id": "$items.Lakehouse.drop.$id",
    }


def test_schedules_are_off_until_an_environment_turns_them_on(dist):
    (own,) = cloud.read(dist / "fabric/to_dw.DataPipeline/.schedules")["schedules"]
    assert not own["enabled"] and own["configuration"]["interval"] == 120
    replaced = rules(dist)["$.schedules", "to_dw"]
    (weekly,) = replaced["prod"]
    assert replaced["dev"] == [own] and weekly["enabled"]
    when = weekly["configuration"]
    assert (when["type"], when["weekdays"], when["times"]) == ("Weekly", ["Sunday"], ["02:15"])


def test_a_build_with_no_environment_lists_what_a_deployment_supplies(project):
    output = cloud.build(project, cloud.spec({"dbo.a": {}}, "lake")).stdout
    assert (
        "fabric: a deployment to `default` has to supply FABRIC_WORKSPACE_ID, ERP_FABRIC_ID\n"
        in (output)
    )
