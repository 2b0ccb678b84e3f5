"""Deploys this build to a data factory and runs its set-up. Sign in with `az login` first."""

import json
from typing import Any

from azure.identity import AzureCliCredential
from support import HERE, SETTINGS, DeployError, Json, Service, expand, main

ORIGIN = "https://management.azure.com"
GROUP = "/subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/${AZURE_RESOURCE_GROUP}"
VERSION = "?api-version=2018-06-01"


def read(name: str) -> Any:
    return json.loads((HERE.parent / "arm" / name).read_text(encoding="utf-8"))


class Factory:
    def __init__(self, group: str, name: str) -> None:
        self.api = Service(ORIGIN, AzureCliCredential())
        self.group = group
        self.path = f"{group}/providers/Microsoft.DataFactory/factories/{name}"

    def resources(self, kind: str) -> list[Json]:
        return self.api.listed(f"{self.path}/{kind}{VERSION}", "nextLink")

    def switch_trigger(self, name: str, action: str, state: str) -> None:
        print(f"{action.capitalize()} {name}")
        path = f"{self.path}/triggers/{name}"
        self.api.send("POST", f"{path}/{action}{VERSION}")
        self.api.wait(path + VERSION, lambda found: found["properties"]["runtimeState"] == state)

    def stop_triggers(self) -> None:
        """A started trigger cannot be deployed. One that the spec no longer has stays stopped."""
        for trigger in self.resources("triggers"):
            own = SETTINGS["annotation"] in trigger["properties"].get("annotations", [])
            if own and trigger["properties"]["runtimeState"] == "Started":
                self.switch_trigger(trigger["name"], "stop", "Stopped")

    def apply(self, template: str, parameters: Json) -> None:
        print(f"Deploying {template}")
        name = f"{SETTINGS['setup'][:40]}-{template.removesuffix('.json')}"
        path = (
            f"{self.group}/providers/Microsoft.Resources/deployments/{name}?api-version=2021-04-01"
        )
        properties = {"mode": "Incremental", "template": read(template), "parameters": parameters}
        self.api.send("PUT", path, {"properties": properties})
        ends = ("Succeeded", "Failed", "Canceled")
        done = self.api.wait(path, lambda found: found["properties"]["provisioningState"] in ends)
        if done["properties"]["provisioningState"] != "Succeeded":
            raise DeployError(f"{template}: {done['properties'].get('error')}")

    def run(self, pipeline: str) -> None:
        print(f"Running {pipeline}")
        started, _ = self.api.send("POST", f"{self.path}/pipelines/{pipeline}/createRun{VERSION}")
        run = self.api.wait(
            f"{self.path}/pipelineruns/{started['runId']}{VERSION}",
            lambda run: run["status"] in ("Succeeded", "Failed", "Cancelled"),
        )
        if run["status"] != "Succeeded":
            raise DeployError(f"{pipeline}: {run['status']}: {run.get('message')}")


def deploy(environment: str, pipelines: list[str]) -> None:
    group, parameters = expand([GROUP, read(f"parameters.{environment}.json")["parameters"]])
    factory = Factory(group, parameters["factoryName"]["value"])
    # A runtime that is already there may be shared from another factory, and is left alone.
    present = {runtime["name"] for runtime in factory.resources("integrationRuntimes")}
    runtimes = parameters["runtimes"]
    runtimes["value"] = [name for name in runtimes["value"] if name not in present]

    setup, *others = pipelines
    factory.stop_triggers()
    try:
        for template in SETTINGS["templates"]:
            factory.apply(template, parameters)
        factory.run(setup)
    except DeployError as error:
        raise DeployError(
            f"{error}\nThe triggers stay stopped until a deployment succeeds."
        ) from error
    for trigger in SETTINGS["environments"][environment]["triggers"]:
        factory.switch_trigger(trigger, "start", "Started")
    for pipeline in others:
        factory.run(pipeline)


if __name__ == "__main__":
    main(__doc__, deploy)
