"""The JSON Schema and the reference page, which come from the table of keys."""

import json
import re

import jsonschema
import pytest
import yaml
from support.project import REPOSITORY
from support.specs import loads

PAGE = REPOSITORY / "docs/spec.md"
EXAMPLE = re.search(r"```yaml\n(.*?)```", PAGE.read_text(), re.S)[1]


@pytest.fixture
def validator(project):
    schema = json.loads(project.mdpc("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def as_an_editor_reads(text):
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def test_the_reference_page_is_fresh(project):
    page = project.mdpc("schema", "--format", "markdown").stdout
    assert page == PAGE.read_text(), "run `mdpc schema --format markdown > docs/spec.md`"


def test_the_pages_example_compiles(project, validator):
    validator.validate(as_an_editor_reads(EXAMPLE))
    project.spec(EXAMPLE)
    assert len(loads(project)) == 4


def test_the_specs_of_the_repository_pass_the_schema(validator):
    files = [*REPOSITORY.glob("specs/**/*.yaml"), *REPOSITORY.glob("examples/*/specs/**/*.yaml")]
    assert files
    for file in files:
        validator.validate(as_an_editor_reads(file.read_text()))


@pytest.mark.parametrize(
    "right, wrong",
    [
        ("load: incremental", "load: sometimes"),
        ("exclude:", "exlude:"),
        ("parallel: 16", "parallel: 51"),
        ('"${ERP_PASSWORD}"', "hunter2"),
        ("every: 7d", "every: weekly"),
        ("{column: ModifiedAt, type", "{type"),
        ("[OrderId]", "[]"),
        ("project: sales", "project: my sales"),
    ],
)
def test_the_schema_and_the_compiler_refuse_the_same(project, validator, right, wrong):
    text = EXAMPLE.replace(right, wrong)
    assert not validator.is_valid(as_an_editor_reads(text))
    project.spec(text)
    project.mdpc("check", status=1)
