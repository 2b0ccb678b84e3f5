"""The same history of a source gives the same results locally and in the cloud."""

import pytest
from interop.cloud import history
from interop.cloud.deployment import EXHAUSTIVE, Deployment
from interop.cloud.history import BATCHES, CELLS, FEATURES, MODES, pipeline

TABLE_CELLS = [cell for cell in CELLS if not cell.only_copies]


def groups_for(cell):
    if cell.target == "files":
        return [BATCHES]
    if EXHAUSTIVE or cell.only_copies:
        return [MODES, *FEATURES]
    # Fabric and ADF run the same scripts at a SQL target, so each takes half of the modes.
    half = dict(list(MODES.items())[cell.platform == "adf" :: 2])
    modes = MODES if cell.target == "lakehouse" else half
    return [modes, *FEATURES[TABLE_CELLS.index(cell) :: len(TABLE_CELLS)]]


def cases():
    """Each cell once; or, exhaustively, in the other way too: with or without a catalog, or Git."""
    for number, cell in enumerate(CELLS):
        for other in (False, True) if EXHAUSTIVE else (number % 2 == 1,):
            route = "adf-git" if cell.platform == "adf" and other else cell.platform
            catalog = cell.needs_catalog or other
            if not (EXHAUSTIVE and other and route == "fabric" and cell.needs_catalog):
                name = f"{route}-{cell.target}" + "-catalog" * catalog
                yield pytest.param(cell, route, catalog, id=name)


@pytest.mark.parametrize(("cell", "route", "catalog"), list(cases()))
def test_same_history_same_results(project, server, cell, route, catalog):
    both = Deployment(project, server, cell, git=route == "adf-git")
    history.create(both)
    loads = cell.loads(groups_for(cell), server)
    both.deploy({"load": pipeline(loads)}, catalog)
    both.run_both()
    history.change(both, 0)
    both.run_both()
    if EXHAUSTIVE:
        # A Copy cannot tell that nothing has changed, so it writes and archives the table again.
        if str(cell) != "adf-lakehouse":
            both.run_both()
        history.change(both, 1)
        both.run_both()
    loaded = {load for load, _ in both.cloud.audit()}
    assert loaded == {f"s.{name}" for name in loads}
    assert bool(both.cloud.files()) == any(
        cell.target == "files" or "archive" in load for load in loads.values()
    )
    assert not list(both.folder.glob("Files/_mdpc/[!_]*"))
