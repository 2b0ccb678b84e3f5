"""A data factory, filled from a Git folder or from an ARM template."""

import json
from pathlib import Path

from . import arm
from .engine import bind
from .errors import require, shaped
from .estate import Dataset
from .expression import evaluate

FOLDERS = ("pipeline", "dataset", "linkedService", "trigger", "integrationRuntime")
PRINCIPAL = "tenant servicePrincipalId servicePrincipalCredentialType servicePrincipalCredential"
SQL_LOGIN = "encrypt trustServerCertificate userName password"
REST_SIGN_IN = (
    "enableServerCertificateValidation tenant servicePrincipalId servicePrincipalKey aadResourceId"
    " tokenEndpoint clientId clientSecret scope userName password authHeaders"
)
SECRETS = {
    "password",
    "servicePrincipalCredential",
    "accountKey",
    "servicePrincipalKey",
    "clientSecret",
}
# The connector, the properties that address a store, and those that only say how to sign in.
SERVICES = {
    "SqlServer": ("SqlServer", "server database", SQL_LOGIN),
    "AzureSqlDatabase": ("AzureSql", "server database", f"{SQL_LOGIN} {PRINCIPAL}"),
    "Warehouse": ("Warehouse", "endpoint artifactId", f"workspaceId {PRINCIPAL}"),
    "Lakehouse": ("Lakehouse", "workspaceId artifactId", PRINCIPAL),
    "RestService": ("Rest", "url", REST_SIGN_IN),
    "AzureBlobFS": ("AzureBlobFS", "url", f"accountKey {PRINCIPAL}"),
}


class Factory:
    activity_references = "linkedServiceName inputs outputs"
    spelling = {"warehouse": "Warehouse", "overwrite": "Overwrite"}

    def __init__(self, name, resources, estate):
        self.name, self.resources, self.estate = name, resources, estate
        self.pipelines = resources["pipelines"]
        missing = set(arm.references(resources)) - arm.names_of(resources)
        require(not missing, f"{missing} do not exist")

    @classmethod
    def from_git(cls, folder, estate):
        resources = {}
        for kind in FOLDERS:
            for file in sorted(Path(folder, kind).glob("*.json")):
                resource = shaped(json.loads(file.read_text()), file, "name properties", "type")
                require(resource["name"] == file.stem, f"{file} holds {resource['name']}")
                resources.setdefault(f"{kind}s", {})[file.stem] = resource["properties"]
        return cls("factory", resources, estate)

    @classmethod
    def from_templates(cls, templates, parameter_file, name, estate):
        entries = json.loads(Path(parameter_file).read_text())["parameters"]
        given = {key: entry["value"] for key, entry in entries.items()} | {"factoryName": name}
        resources = {}
        for template in templates:
            arm.deploy(json.loads(Path(template).read_text()), given, resources)
        return cls(name, resources, estate)

    def pipeline_named(self, reference):
        return shaped(reference, "a pipeline reference", "referenceName type")["referenceName"]

    def instance(self, reference, kind, root):
        """A dataset or linked service, with the arguments of a reference to it filled in."""
        name = shaped(reference, root, "referenceName type", "parameters")["referenceName"]
        definition = dict(self.resources[kind][name])
        values = bind(name, definition.pop("parameters", {}), reference.get("parameters", {}))
        for remark in ("annotations", "description", "folder"):
            definition.pop(remark, None)
        return evaluate(definition, {root: lambda: values})

    def dataset(self, scope, activity, role="dataset"):
        if role == "dataset":
            reference = activity["typeProperties"]["dataset"]
        else:
            (reference,) = activity["inputs" if role == "source" else "outputs"]
        dataset = self.instance(scope.value(reference), "datasets", "dataset")
        shaped(dataset, "a dataset", "type linkedServiceName", "schema typeProperties")
        found = self.connect(dataset["linkedServiceName"])
        return Dataset(dataset["type"], dataset.get("typeProperties", {}), *found)

    def database(self, scope, activity):
        require("database" not in activity["typeProperties"], "only Fabric takes a database here")
        return self.connect(scope.value(activity["linkedServiceName"]))[1]

    def connect(self, reference):
        service = self.instance(reference, "linkedServices", "linkedservice")
        kind = shaped(service, "a linked service", "type typeProperties", "connectVia version")[
            "type"
        ]
        require(kind in SERVICES, f"unknown linked service type {kind}")
        connector, address, sign_in = SERVICES[kind]
        own = shaped(service["typeProperties"], kind, address, f"authenticationType {sign_in}")
        for secret in SECRETS & set(own):
            self.check_secret(own[secret])
        for secret in own.get("authHeaders", {}).values():
            self.check_secret(secret)
        return connector, self.estate.find(connector, *(own[key] for key in address.split()))

    def check_staging(self, settings):
        reference = shaped(settings, "stagingSettings", "linkedServiceName path")[
            "linkedServiceName"
        ]
        require(self.connect(reference)[0] == "AzureBlobFS", "staging needs a storage account")

    def check_secret(self, secret):
        shaped(secret, "a secret", "type store secretName")
        vault = self.instance(secret["store"], "linkedServices", "linkedservice")
        address = (vault["typeProperties"]["baseUrl"].rstrip("/"), secret["secretName"])
        require(address in self.estate.secrets, f"no secret is at {address}")
