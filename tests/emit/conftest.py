import jsonschema
import pytest
from support import cloud
from support.project import Project


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """A build with every kind of source and target, in two environments."""
    project = Project(tmp_path_factory.mktemp("every_target"))
    cloud.build(project, cloud.every_target())
    return project.dist


@pytest.fixture(params=["fabric", "adf"])
def platform(request):
    return request.param


@pytest.fixture(scope="session")
def validate(reference):
    """Holds a file of the ADF folder against Microsoft's schema."""
    definitions = cloud.read(reference / "schemas/adf/adf-strict.schema.json")["definitions"]

    def check(kind, file):
        schema = {"$ref": f"#/definitions/file.{kind}", "definitions": definitions}
        jsonschema.Draft7Validator(schema).validate(file)

    return check
