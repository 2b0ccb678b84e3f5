"""A run that is killed, or whose disk fails it, loses and doubles nothing once it is run again.

MDPC_KILLS=1000 asks for that many kills, and MDPC_FAULTS=all for a fault at every single call."""

import os
import random
import shutil
import subprocess
import time

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from support import lake
from support.project import REPOSITORY

BEFORE = [(1, "a", 1), (2, "b", 2), (3, "c", 3)]
AFTER = [(1, "a", 1), (3, "C", 3), (4, "d", 5)]
OLD, NEW = [(1, "a"), (2, "b"), (3, "c")], [(1, "a"), (3, "C"), (4, "d")]
MODES = {  # the settings, and the rows after both loads
    "replace": ({"archive": {"keep_days": 9}}, NEW),
    "merge": (lake.MERGE | {"deletes": "hard"}, NEW),
    "history": (lake.MERGE | {"write": "history"}, sorted(OLD + NEW[1:])),
    "window": (lake.INCREMENTAL | {"write": "window"}, OLD[:2] + NEW[1:]),
    "batch": (lake.INCREMENTAL | {"write": "batch"}, sorted(OLD + NEW[1:])),
}
KILLS = int(os.environ.get("MDPC_KILLS", 20)) // len(MODES)
FAULTS = 10**6 if os.environ.get("MDPC_FAULTS") == "all" else 3


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "faults.so"
    code = REPOSITORY / "tests/support/faults.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, code, "-ldl"], check=True)
    return library


class Trial:
    """One load, a table's first or its second, to be broken again and again."""

    def __init__(self, project, shim, mode, first):
        self.project, self.mode, self.saved = project, mode, project.root / "saved"
        settings, after = MODES[mode]
        lake.lake_spec(project, {"t": settings}, target="files" if mode == "batch" else "lakehouse")
        lake.source(project, "t", *BEFORE)
        shutil.rmtree(project.lake, ignore_errors=True)
        project.lake.mkdir(parents=True)
        self.old, self.new, self.day = ([], OLD, 3) if first else (OLD, after, 5)
        if not first:
            project.run()
            lake.source(project, "t", *AFTER)
        shutil.copytree(project.lake, self.saved, dirs_exist_ok=True)
        self.faulty = {
            "LD_PRELOAD": str(shim),
            "FAULT_FOLDER": str(project.lake.resolve()),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        log = project.root / f"calls-{first}"
        project.run(FAULT_LOG=str(log), **self.faulty)
        self.calls = log.read_text().split()
        assert {"write", "fsync", "link"} <= set(self.calls)
        assert self.rows() == self.new

    def rows(self):
        if self.mode == "batch":
            tables = [pq.ParquetFile(file).read() for file in lake.files(self.project)]
        elif lake.commits(self.project, "t"):
            tables = [DeltaTable(lake.table_folder(self.project, "t")).to_pyarrow_table()]
        else:
            tables = []
        return sorted((row["id"], row["name"]) for table in tables for row in table.to_pylist())

    def reset(self):
        shutil.rmtree(self.project.lake)
        shutil.copytree(self.saved, self.project.lake)

    def break_at(self, call, kind):
        self.reset()
        done = self.project.run(status=None, FAULT_AT=str(call), FAULT_KIND=kind, **self.faulty)
        where = f"{kind} at call {call}, {self.calls[call - 1]}: {done.output}"
        assert done.returncode in ((0, -9) if kind == "kill" else (0, 1)), where
        assert done.returncode != 1 or "error: " in done.stderr, where
        assert done.returncode != 0 or self.rows() == self.new, where
        self.recover(where)
        return done

    def kill_after(self, seconds):
        self.reset()
        run = lake.start_run(self.project)
        time.sleep(seconds)
        run.kill()
        run.communicate()
        self.recover(f"a kill after {seconds} s")

    def recover(self, where):
        assert self.rows() in (self.old, self.new), where
        outcome = lake.loads(self.project)["t"]
        expected = self.new
        if self.mode == "batch" and outcome["lo"] and f"-0{self.day}T" in outcome["lo"]:
            # The broken run had succeeded, so this is the next batch: the overlap alone.
            expected = sorted(self.new + [(3, "c") if self.day == 3 else (4, "d")])
        assert self.rows() == expected, where
        assert self.mode == "replace" or outcome["hi"].startswith(f"2024-01-0{self.day}T12"), where
        assert not list((self.project.lake / ".scratch").iterdir()), where
        if self.mode == "replace" and self.old:
            archives = [pq.read_table(file)["name"] for file in lake.files(self.project)]
            assert archives and all(names.to_pylist() == list("abc") for names in archives), where


def trials(project, shim, mode):
    return (Trial(project, shim, mode, first) for first in (True, False))


@pytest.mark.parametrize("mode", MODES)
def test_kills(project, shim, mode):
    dice = random.Random(f"{mode} {KILLS}")
    for trial in trials(project, shim, mode):
        for number in range(KILLS // 2):
            if number % 4 == 3:
                trial.kill_after(dice.uniform(0, 0.2))
            else:
                trial.break_at(dice.randint(1, len(trial.calls)), "kill")


@pytest.mark.parametrize("mode", MODES)
def test_a_failed_write_sync_or_rename(project, shim, mode):
    dice = random.Random(mode)
    for trial in trials(project, shim, mode) if FAULTS > 3 else [Trial(project, shim, mode, False)]:
        calls = range(1, len(trial.calls) + 1)
        for call in dice.sample(calls, min(FAULTS, len(calls))):
            trial.break_at(call, "fail")


def test_a_full_disk(project, shim):
    trial = Trial(project, shim, "merge", False)
    for name in "write", "link":
        done = trial.break_at(trial.calls.index(name) + 1, "full")
        assert done.returncode == 1 and "No space left on device" in done.stderr
