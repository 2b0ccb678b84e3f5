"""Spec edits that meet the rows of an earlier spec."""

import json

from modes.tables import BY_TIME, MERGED, create_orders


def test_a_keyed_write_refuses_rows_that_it_could_never_match(loads, server):
    edits = {
        "renamed": (MERGED, MERGED | {"columns": {"id": {"name": "order_id"}}}, "no value in"),
        "versioned": (MERGED, MERGED | {"write": "history"}, "_is_current"),
        "rekeyed": (MERGED | {"keys": ["id", "amount"]}, MERGED, "key of another"),
    }
    create_orders(server, *edits)
    loads.define({name: before for name, (before, _, _) in edits.items()})
    loads.run()
    server.execute("UPDATE rekeyed SET amount = 21 WHERE id = 2")
    loads.run("--table", "rekeyed")
    loads.define({name: after for name, (_, after, _) in edits.items()})
    errors = loads.run(failing=edits)
    assert all(cause in errors[name] for name, (_, _, cause) in edits.items()), errors
    assert [loads.versions(name) for name in edits] == [1, 1, 2]


def test_a_second_source_does_not_double_the_rows_of_the_first(loads, server):
    create_orders(server, "orders")
    loads.define({"orders": MERGED | {"start_at": "2024-01-15"}})
    loads.run()
    spec = json.loads((loads.project.root / "specs/project.yaml").read_text())
    spec["connections"]["shop"] = "sqlserver"
    spec["environments"]["local"]["shop"] = server.binding
    spec["pipelines"]["ingest"] |= {"source": ["erp", "shop"], "source_column": "origin"}
    loads.project.spec(spec)
    assert "origin" in loads.run(failing=["orders@erp", "orders@shop"])["orders@erp"]
    assert loads.rows("orders", "id") == [(2,)]


def test_a_write_under_other_settings_outdates_the_state(loads, server):
    """A backfill leaves no state of its own, just as a run that is killed after its commit."""
    create_orders(server, "ranges", "untouched")
    tables = {"ranges": BY_TIME | {"write": "window"}, "untouched": MERGED}
    loads.define(tables)
    loads.run()
    loads.define({name: table | {"where": "id > 1"} for name, table in tables.items()})
    loads.run("--from", "2024-01-01", "--to", "2024-03-01")
    loads.define(tables)
    loads.run()
    assert loads.rows("ranges", "id") == [(1,), (2,)]
    assert loads.last["untouched"]["rows_read"] == 1
    loads.run()
    assert loads.last["ranges"]["rows_read"] == 1
