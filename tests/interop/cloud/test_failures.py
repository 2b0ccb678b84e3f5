"""Each activity fails in turn, before or after its effect, and the run is repeated."""

import random

import pytest
from interop.cloud import history
from interop.cloud.deployment import EXHAUSTIVE, Deployment, assert_same, first_errors
from interop.cloud.history import CUSTOMERS, KEYED, ORDERS, PARTS, Cell, pipeline
from interop.cloud.interpreter.engine import Cancelled, Fault
from interop.cloud.interpreter.errors import Failure

# The others have no effect outside the run, and nothing outside it can make them fail.
EFFECTS = "Lookup Script Copy GetMetadata Delete TridentNotebook ExecutePipeline".split()
WAYS = [("before", Failure), ("after", Failure), ("after", Cancelled)]
CHECKED = {"reconcile": True, "retry": 1}
KEPT = {"archive": {"keep_days": 1}}
WRITTEN = KEYED | {"write": "history", "deletes": "soft"} | KEPT
# A cell for each kind of worker, its load, and how many faults a run that is not exhaustive tries.
WORKERS = [
    (Cell("fabric", "lakehouse"), WRITTEN, 0),
    (Cell("fabric", "warehouse"), WRITTEN, 2),
    (Cell("fabric", "files"), ORDERS | PARTS, 3),
    (Cell("adf", "azuresql"), WRITTEN | PARTS, 2),
    (Cell("adf", "lakehouse"), {"from": "dbo.orders"} | KEPT, 3),
]


def move_source(both, step):
    """An update, an insert and a delete."""
    time = f"DATEADD(day, {step}, CAST('2024-02-01' AS datetime2))"
    both.at_source(f"""
        UPDATE dbo.orders SET amount = {step}, modified = {time} WHERE id = 1;
        INSERT INTO dbo.orders VALUES ({100 + step}, 'ace', N'open', 1, '2024-02-01', {time});
        DELETE FROM dbo.orders WHERE id = {99 + step}""")


def batch_rows(side):
    """A batch may arrive twice."""
    return {row for path, each in side.files().items() if "load=" in path for row in each.rows}


def watermarks(side):
    return {load: row["hi"] for (load, _), row in sorted(side.audit().items()) if "hi" in row}


@pytest.mark.parametrize(("cell", "load", "share"), WORKERS, ids=[str(w[0]) for w in WORKERS])
def test_a_repeated_run_mends_any_failure(project, server, cell, load, share):
    if not share and not EXHAUSTIVE:
        pytest.skip("Spark is too slow for this without MDPC_TEST_EXHAUSTIVE")
    both = Deployment(project, server, cell)
    history.create(both)
    both.deploy({"load": pipeline({"orders": load | CHECKED})})
    both.run_both()
    move_source(both, 0)
    (clean,) = both.run_both()
    activities = sorted({(e.pipeline, e.name) for e in clean.trace if e.type in EFFECTS})
    faults = [(activity, *way) for activity in activities for way in WAYS]
    chosen = faults if EXHAUSTIVE else random.Random(str(cell)).sample(faults, share)

    for step, (activity, moment, error) in enumerate(chosen, 1):
        print(activity, moment, error.__name__)
        old = both.cloud.tables()
        move_source(both, step)
        assert both.local.run().returncode == 0
        new = both.local.tables()

        fault = Fault(lambda e, activity=activity: (e.pipeline, e.name) == activity, moment, error)
        (broken,) = both.repeat_in_cloud(0, observer=fault)
        assert fault.hits
        assert both.cloud.tables() in ([new] if broken.status == "Succeeded" else [old, new])
        if broken.status == "Succeeded":
            assert watermarks(both.cloud) == watermarks(both.local)

        (repeated,) = both.repeat_in_cloud(0.001)
        assert repeated.status == "Succeeded", first_errors([repeated])
        both.assert_same_tables()
        assert watermarks(both.cloud) == watermarks(both.local)
        assert batch_rows(both.local) == batch_rows(both.cloud)
        if "archive" in load:
            assert old["s.orders"].rows in [each.rows for each in both.cloud.files().values()]
        assert not list(both.folder.glob("Files/_mdpc/[!_]*"))


@pytest.mark.parametrize("cell", [Cell("adf", "sqlserver"), Cell("fabric", "files")], ids=str)
def test_retries_hide_a_passing_failure(project, server, cell):
    """The first attempt of everything that is retried takes effect, but is reported as failed."""
    both = Deployment(project, server, cell)
    history.create(both)
    load = CUSTOMERS if cell.only_copies else WRITTEN
    both.deploy({"load": pipeline({"orders": load | CHECKED})}, set_up=False)
    fault = Fault(lambda event: event.attempt < min(event.retries, 1), "after")
    assert both.service.run(both.setup_pipeline, observer=fault).status == "Succeeded"
    for step in range(2):
        move_source(both, step)
        assert both.local.run().returncode == 0
        runs = both.repeat_in_cloud(0, observer=fault)
        assert runs[0].status == "Succeeded", first_errors(runs)
        assert_same(both.local.results(), both.cloud.results())
    assert fault.hits > 10


@pytest.mark.parametrize("platform", ["fabric", "adf"])
def test_a_failed_set_up_leaves_nothing_that_runs(project, server, platform):
    both = Deployment(project, server, Cell(platform, "files"))
    history.create(both)
    both.deploy({"load": pipeline({"first": CUSTOMERS})})
    both.run_both()
    both.deploy({"load": pipeline({"second": CUSTOMERS})}, set_up=False)
    trace = both.service.run(both.setup_pipeline).trace
    activities = [(event.pipeline, event.name) for event in trace if event.type in EFFECTS]
    for number, activity in enumerate(activities):
        both.deploy({"load": pipeline({"first": CUSTOMERS, f"t{number}": ORDERS})}, set_up=False)
        fault = Fault(lambda e, activity=activity: (e.pipeline, e.name) == activity)
        assert both.service.run(both.setup_pipeline, observer=fault).status == "Failed"
        (run,) = both.repeat_in_cloud(0)
        assert run.status == "Failed" and "set-up" in run.error
    both.set_up()
    both.run_both()
