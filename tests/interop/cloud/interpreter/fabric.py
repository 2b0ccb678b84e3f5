"""A Fabric workspace, filled from a Git-integration folder in the way of fabric-cicd."""

import json
import re
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import yaml

from .errors import require, shaped
from .estate import Dataset

ZERO = "00000000-0000-0000-0000-000000000000"
OWN_WORKSPACE = re.compile(
    rf'("(?:workspaceId|workspace|default_lakehouse_workspace_id)"\s*:\s*"){ZERO}'
)
DYNAMIC = re.compile(r"\$items\.(\w+)\.(.+)\.\$(id|sqlendpoint)")
JSON_STEP = re.compile(r'(\.\.?)(\w+)|\[\?\(@\.(\w+)\s*==\s*["\'](.*?)["\']\)\]|\[(\*|\d+)\]')
CONNECTORS = {"SqlServerTable": "SqlServer", "AzureSqlTable": "AzureSql", "RestResource": "Rest"}


@dataclass
class Item:
    type: str
    name: str
    logical_id: str
    id: str
    folder: Path

    @property
    def sqlendpoint(self):
        return f"{self.id}.datawarehouse.fabric.example"


class Workspace:
    activity_references = "externalReferences linkedService connectionSettings"
    spelling = {"warehouse": "DataWarehouse", "overwrite": "OverwriteSchema"}

    def __init__(self, folder, environment, workspace_id, estate, deployed):
        """`deployed` is a folder for the items' files as the workspace would hold them."""
        self.folder, self.environment, self.name = Path(folder), environment, workspace_id
        self.estate, self.deployed = estate, Path(deployed)
        self.items = [self.read_item(file) for file in sorted(self.folder.rglob(".platform"))]
        ids = {item.logical_id for item in self.items}
        require(len(ids) == len(self.items), "two items have one logicalId")
        file = self.folder / "parameter.yml"
        rules = yaml.safe_load(file.read_text()) if file.exists() else None
        self.rules = shaped(rules or {}, file.name, optional="find_replace key_value_replace")
        for item in self.items:
            self.publish(item)
        self.pipelines = {
            item.name: json.loads(self.file(item, "pipeline-content.json").read_text())[
                "properties"
            ]
            for item in self.items
            if item.type == "DataPipeline"
        }

    def read_item(self, file):
        platform = json.loads(file.read_text())
        kind, name = platform["metadata"]["type"], platform["metadata"]["displayName"]
        require(file.parent.name == f"{name}.{kind}", f"{file} is in the wrong folder")
        deployed_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self.name}/{kind}/{name}"))
        return Item(kind, name, platform["config"]["logicalId"], deployed_id, file.parent)

    def item(self, kind, **by):
        ((key, value),) = by.items()
        found = [item for item in self.items if item.type == kind and getattr(item, key) == value]
        require(len(found) == 1, f"{len(found)} {kind} items have the {key} {value}")
        return found[0]

    def file(self, item, name):
        return self.deployed / item.folder.name / name

    def publish(self, item):
        for file in item.folder.rglob("*"):
            if file.is_file() and file.name != ".platform":
                copy = self.file(item, file.relative_to(item.folder))
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(self.parameterised(item, file))

    def parameterised(self, item, file):
        text = file.read_text()
        for other in self.items:
            text = text.replace(other.logical_id, other.id)
        for rule, value in self.rules_for("key_value_replace", "find_key", item, file):
            document = json.loads(text)
            for holder, key in places(document, rule["find_key"]):
                holder[key] = value
            text = json.dumps(document)
        for rule, value in self.rules_for("find_replace", "find_value", item, file):
            text = text.replace(rule["find_value"], value)
        return OWN_WORKSPACE.sub(rf"\g<1>{self.name}", text)

    def rules_for(self, section, finder, item, file):
        path = PurePosixPath("/", file.relative_to(self.folder))
        for rule in self.rules.get(section) or []:
            shaped(rule, section, f"{finder} replace_value", "item_type item_name file_path")
            values = rule["replace_value"]
            value = values.get(self.environment, values.get("_ALL_"))
            if (
                value is not None
                and item.type in listed(rule.get("item_type", item.type))
                and item.name in listed(rule.get("item_name", item.name))
                and any(map(path.match, listed(rule.get("file_path", "*"))))
                and (finder == "find_value" or file.read_text().startswith("{"))
            ):
                yield rule, self.dynamic(value)

    def dynamic(self, value):
        if not isinstance(value, str) or not value.startswith("$"):
            return value
        if value == "$workspace.$id":
            return self.name
        found = DYNAMIC.fullmatch(value)
        require(found, f"unknown dynamic value {value}")
        return getattr(self.item(found[1], name=found[2]), found[3])

    def pipeline_named(self, reference):
        shaped(reference, "a pipeline reference", "referenceName type")
        return self.item("DataPipeline", id=reference["referenceName"]).name

    def notebook(self, workspace_id, notebook_id):
        require(workspace_id == self.name, f"no notebook is in the workspace {workspace_id}")
        return self.file(self.item("Notebook", id=notebook_id), "notebook-content.py")

    def dataset(self, scope, holder, role="dataset"):
        """`holder` is an activity, and `role` says which of its datasets is meant."""
        own = holder["typeProperties"]
        settings = (own if role == "dataset" else own[role])["datasetSettings"]
        references = self.activity_references
        shaped(
            settings, "datasetSettings", "type", f"annotations schema typeProperties {references}"
        )
        settings = scope.value(settings)
        properties = settings.get("typeProperties", {})
        connector = CONNECTORS.get(settings["type"])
        found = self.connect(settings, [connector], properties.pop("database", None))
        return Dataset(settings["type"], properties, *found)

    def database(self, scope, activity):
        references = {
            key: activity[key] for key in self.activity_references.split() if key in activity
        }
        name = scope.value(activity["typeProperties"].get("database"))
        return self.connect(scope.value(references), CONNECTORS.values(), name)[1]

    def check_staging(self, settings):
        require(settings is None, "only the workspace's own staging is known")

    def connect(self, holder, connectors, database):
        """The connector and the store. A bare connection is of one of `connectors`."""
        forms = [key for key in self.activity_references.split() if key in holder]
        require(len(forms) == 1, f"one reference is needed, not {forms}")
        if forms == ["externalReferences"]:
            connection = shaped(holder[forms[0]], forms[0], "connection")["connection"]
            known = [c for c in connectors if (c, connection, database) in self.estate.stores]
            connector = [*known, *connectors][0]
            return connector, self.estate.find(connector, connection, database)
        service = shaped(holder[forms[0]], forms[0], "name properties")["properties"]
        shaped(service, forms[0], "type typeProperties", "annotations externalReferences")
        kind, own = service["type"], service["typeProperties"]
        if kind == "Lakehouse":
            shaped(own, kind, "workspaceId artifactId rootFolder")
            root = "Tables" if holder["type"] == "LakehouseTable" else "Files"
            require(own["rootFolder"] == root, f"a {holder['type']} is not in {own['rootFolder']}")
            return kind, self.estate.find(kind, own["workspaceId"], own["artifactId"])
        if kind == "DataWarehouse":
            shaped(own, kind, "workspaceId artifactId endpoint")
            return "Warehouse", self.estate.find("Warehouse", own["endpoint"], own["artifactId"])
        require(kind == "FabricSqlDatabase", f"unknown connector {kind}")
        shaped(own, kind, "workspaceId artifactId")
        connection = service["externalReferences"]["connection"]
        return kind, self.estate.find(kind, connection, own["artifactId"])


def listed(value):
    return value if isinstance(value, list) else [value]


def places(document, path):
    """(holder, key) for each match of a JSONPath of names, indexes and equality filters."""
    require(path.startswith("$") and not JSON_STEP.sub("", path[1:]), f"unknown JSONPath {path}")
    found = [([document], 0)]
    for dots, name, field, text, index in JSON_STEP.findall(path):
        inner = [at for holder, key in found for at in members(holder[key], deep=dots == "..")]
        if field:
            found = [(h, k) for h, k in inner if isinstance(h[k], dict) and h[k].get(field) == text]
        else:
            found = [(h, k) for h, k in inner if (name or index) in ("*", str(k))]
    return found


def members(value, deep):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        if deep:
            yield from members(value[key], deep)
