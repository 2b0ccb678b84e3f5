"""Every diagnostic code has a line in the docs and a case: input beside expected text.

A case under cases/ is a series of sections. `--- PATH` writes the lines below it to that file, and
`--- PATH < NAME` copies cases/shared/NAME there. `--- $ mdpc ARGUMENTS` runs a command, whose
output has to be the lines below it. MDPC_UPDATE=1 rewrites those lines, for you to review.
"""

import os
import re
import shlex
from pathlib import Path

import pytest
from support.project import REPOSITORY

FOLDER = Path(__file__).parent / "cases"
CASES = sorted(FOLDER.glob("*.txt"))
CODES = re.findall(
    r'^DIAGNOSTIC\(\w+, "(\w+)"', (REPOSITORY / "compiler/base/diagnostics.def").read_text(), re.M
)


def play(project, header, body):
    """Carries out one section, and returns the body that it should have."""
    if header.startswith("$ mdpc "):
        done = project.mdpc(*shlex.split(header)[2:], status=None)
        assert done.returncode == bool(re.search(r"\berror\b", done.output)), done.output
        return done.output.rstrip("\n") + "\n"
    path, _, shared = header.partition(" < ")
    project.write(path, (FOLDER / "shared" / shared).read_bytes() if shared else body.encode())
    return body


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(project, case):
    expected = case.read_text(encoding="utf-8")
    sections = re.findall(r"^--- (.*)\n((?:(?!--- ).*\n)*)", expected, re.M)
    actual = "".join(f"--- {header}\n{play(project, header, body)}" for header, body in sections)
    if os.environ.get("MDPC_UPDATE"):
        case.write_text(actual, encoding="utf-8")
    else:
        assert actual == expected


def test_each_code_has_a_case():
    text = "".join(case.read_text(encoding="utf-8") for case in CASES)
    assert set(re.findall(r"^(?:error|warning)\[(\w+)\]", text, re.M)) == set(CODES)


def test_each_code_has_one_line_in_the_docs():
    page = (REPOSITORY / "docs/diagnostics.md").read_text()
    assert (
        sorted(re.findall(r"^\| ([EW]\d+) \|", page, re.M)) == sorted(set(CODES)) == sorted(CODES)
    )
