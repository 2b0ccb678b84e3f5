"""Deploys this build to a Fabric workspace and runs its set-up. Sign in with `az login` first."""

import json
import shutil
import tempfile
from pathlib import Path

import yaml
from azure.identity import AzureCliCredential
from fabric_cicd import FabricWorkspace, publish_all_items
from support import HERE, SETTINGS, DeployError, Json, Service, expand, main

ORIGIN = "https://api.fabric.microsoft.com"
ITEM_TYPES = ["Warehouse", "Lakehouse", "Notebook", "DataPipeline"]


def rules_for(environment: str) -> list[Json]:
    """parameter.yml with that environment's values alone."""
    file = yaml.safe_load((HERE.parent / "parameter.yml").read_text(encoding="utf-8"))
    return [
        {**rule, "replace_value": {environment: rule["replace_value"][environment]}}
        for rule in file["key_value_replace"]
    ]


def run_pipeline(api: Service, workspace: str, name: str) -> None:
    print(f"Running {name}")
    items = f"/v1/workspaces/{workspace}/items"
    pipelines = api.listed(f"{items}?type=DataPipeline", "continuationUri")
    ids = [item["id"] for item in pipelines if item["displayName"] == name]
    if not ids:
        raise DeployError(f"The workspace has no pipeline {name}.")
    jobs = f"{items}/{ids[0]}/jobs/instances"
    _, location = api.send("POST", f"{jobs}?jobType=Pipeline")
    job = api.wait(
        f"{jobs}/{location.rsplit('/', 1)[-1]}",
        lambda job: job["status"] not in ("NotStarted", "InProgress"),
    )
    if job["status"] != "Completed":
        raise DeployError(f"{name}: {job['status']}: {job.get('failureReason')}")


def deploy(environment: str, pipelines: list[str]) -> None:
    own, rules = expand([SETTINGS["environments"][environment], rules_for(environment)])
    credential = AzureCliCredential()
    with tempfile.TemporaryDirectory() as scratch:
        # A Lakehouse or Warehouse that the environment binds is its own, and is left alone.
        folder = Path(scratch, "items")
        shutil.copytree(HERE.parent, folder, ignore=shutil.ignore_patterns("deploy", *own["bound"]))
        parameters = json.dumps({"key_value_replace": rules}, indent=1, ensure_ascii=False)
        (folder / "parameter.yml").write_text(parameters, encoding="utf-8")
        publish_all_items(
            FabricWorkspace(
                workspace_id=own["workspace_id"],
                environment=environment,
                repository_directory=str(folder),
                item_type_in_scope=ITEM_TYPES,
                token_credential=credential,
            )
        )
    for name in pipelines:
        run_pipeline(Service(ORIGIN, credential), own["workspace_id"], name)


if __name__ == "__main__":
    main(__doc__, deploy)
