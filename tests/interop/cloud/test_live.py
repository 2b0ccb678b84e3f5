"""Deploys a project to a real tenant and runs it. docs/evidence.md says how to ask for that."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.project import MDPC

NAMES = ("SPECS", "PLATFORM", "ENVIRONMENT", "PIPELINE")
LIVE = {name: os.environ.get(f"MDPC_LIVE_{name}") for name in NAMES}


@pytest.mark.skipif(not all(LIVE.values()), reason="the MDPC_LIVE_ variables are not set")
def test_deploy_and_run_twice(tmp_path):
    """The second deployment meets an existing control store, and its run an existing state."""
    subprocess.run([MDPC, "build", LIVE["SPECS"], "--out", tmp_path / "dist"], check=True)
    folder = Path(tmp_path, "dist", LIVE["PLATFORM"], "deploy")
    assert LIVE["ENVIRONMENT"] in json.loads((folder / "settings.json").read_text())["environments"]
    python = os.environ.get("MDPC_LIVE_PYTHON", sys.executable)
    for _ in range(2):
        # The script waits for each pipeline, and exits with 1 unless the service says it succeeded.
        deploy = [python, folder / "deploy.py", LIVE["ENVIRONMENT"], "--run", LIVE["PIPELINE"]]
        assert subprocess.run(deploy).returncode == 0
