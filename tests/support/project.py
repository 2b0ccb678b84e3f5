"""A project in a temporary folder, driven through the command line as a user would."""

import json
import os
import subprocess
import textwrap
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
MDPC = Path(os.environ.get("MDPC", REPOSITORY / "build" / "mdpc"))


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.lake = self.root / ".mdpc" / "local"
        self.dist = self.root / "dist"
        self.environment = {}

    def write(self, path, content):
        """Writes bytes as they are, text without its indent, and anything else as JSON."""
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        elif not isinstance(content, bytes):
            content = json.dumps(content, indent=1, ensure_ascii=False).encode()
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def spec(self, content):
        return self.write("specs/project.yaml", content)

    def mdpc(self, *arguments, status=0, **environment):
        """Runs mdpc and requires that exit status, unless it is None."""
        done = subprocess.run(
            [MDPC, *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, **self.environment, **environment},
            capture_output=True,
            text=True,
            timeout=300,
        )
        done.output = done.stdout + done.stderr
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.output
        return done

    def run(self, *arguments, **options):
        return self.mdpc("run", "specs", *arguments, **options)

    def query(self, sql, *arguments):
        """The rows of a query over the lake, as dictionaries."""
        return json.loads(self.mdpc("query", "specs", sql, "--format", "json", *arguments).stdout)
