"""Deploys an ARM template: its resources, with the parameters and expressions worked out."""

from .errors import require, shaped
from .expression import Parser, compute
from .validate import size_of

TYPES = {
    "string": str,
    "securestring": str,
    "int": int,
    "bool": bool,
    "object": dict,
    "array": list,
}
KINDS = {
    "PipelineReference": "pipelines",
    "DatasetReference": "datasets",
    "LinkedServiceReference": "linkedServices",
    "IntegrationRuntimeReference": "integrationRuntimes",
}
FACTORIES = "Microsoft.DataFactory/factories/"


def deploy(template, given, resources):
    """Adds to `resources`, which is {kind: {name: properties}}. `given` has the parameters."""
    declared = template["parameters"]
    require(size_of(template) <= 4_000_000, "the template is over 4 MB")
    require(len(template["resources"]) <= 800 and len(declared) <= 256, "the template is too large")
    shaped(given, "the parameter file", " ".join(declared))
    for name, value in given.items():
        require(type(value) is TYPES[declared[name]["type"].lower()], f"{name} is {value!r}")
    roots = {
        "parameters": given.__getitem__,
        "createobject": lambda *pairs: dict(zip(pairs[::2], pairs[1::2], strict=True)),
        "variables": lambda name: expand(template["variables"][name], roots),
    }
    prefix, earlier = f"{FACTORIES}{given['factoryName']}/", names_of(resources)
    listed = {path_of(each): each for each in expand(template["resources"], roots)}
    for path, resource in listed.items():
        shaped(resource, path, "name type apiVersion properties", "dependsOn condition")
        require(resource["name"].startswith(f"{given['factoryName']}/"), f"{path} is elsewhere")
        waits_for = {each.removeprefix(prefix) for each in resource.get("dependsOn", [])}
        require(waits_for <= set(listed), f"{path} waits for what the template lacks")
        missing = set(references(resource["properties"])) - waits_for - earlier
        require(not missing, f"{path} does not wait for {missing}")
        if resource.get("condition", True):
            kind, name = path.split("/")
            resources.setdefault(kind, {})[name] = resource["properties"]


def path_of(resource):
    return f"{resource['type'].removeprefix(FACTORIES)}/{resource['name'].partition('/')[2]}"


def names_of(resources):
    return {f"{kind}/{name}" for kind, named in resources.items() for name in named}


def expand(value, roots):
    if isinstance(value, dict):
        members = ((key, expand(each, roots)) for key, each in value.items())
        return {key: each for key, each in members if each is not None}
    if isinstance(value, list):
        return [expand(each, roots) for each in value]
    if not (isinstance(value, str) and value.startswith("[") and value.endswith("]")):
        return value
    if value.startswith("[["):
        return value[1:]
    require(len(value) <= 24576, "an ARM expression is too long")
    parser = Parser(value[:-1], 1)
    tree = parser.expression()
    require(parser.at == len(value) - 1, f"text after the ARM expression {value!r}")
    return compute(tree, roots)


def references(value):
    """kind/name of each resource that the JSON refers to."""
    if isinstance(value, dict) and "referenceName" in value:
        yield f"{KINDS[value['type']]}/{value['referenceName']}"
    if isinstance(value, (dict, list)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from references(each)
