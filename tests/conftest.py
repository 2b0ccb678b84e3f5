import os
from pathlib import Path

import pytest
from support.project import Project
from support.server import real_host, server  # noqa: F401 (fixtures)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def reference():
    """The folder of Microsoft's schemas, real exports and catalogs."""
    folder = os.environ.get("MDPC_REFERENCE")
    if not folder:
        pytest.skip("MDPC_REFERENCE is not set")
    return Path(folder)
