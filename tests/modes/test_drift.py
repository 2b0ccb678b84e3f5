"""A source whose columns change between runs."""

from modes.tables import MERGED, add_order, create_orders


def test_by_default_added_columns_flow_and_other_drift_stops_its_table(loads, server, cataloged):
    names = ["added", "removed", "retyped", "widened", "renamed_secret", "dropped"]
    create_orders(server, *names)
    tables = dict.fromkeys(names, MERGED) | {"renamed_secret": MERGED | {"exclude": ["note"]}}
    loads.define(tables, cataloged)
    loads.run()
    marks = {name: row["hi"] for name, row in loads.last.items()}
    for name in names:
        add_order(server, name, 3)
    server.execute("""
        ALTER TABLE added ADD region varchar(9) NOT NULL DEFAULT 'north';
        ALTER TABLE removed DROP COLUMN note;
        ALTER TABLE retyped ALTER COLUMN amount decimal(12,4);
        ALTER TABLE widened ALTER COLUMN note varchar(200);
        DROP TABLE dropped""")
    server.execute("EXEC sp_rename 'renamed_secret.note', 'remark', 'COLUMN'")

    errors = loads.run(failing=["removed", "retyped", "renamed_secret", "dropped"])

    assert "note was removed" in errors["removed"]
    assert "amount changed from decimal(9,2) to decimal(12,4)" in errors["retyped"]
    assert "note, which is to be excluded" in errors["renamed_secret"]
    assert "dropped" in errors["dropped"]
    # Row 1 is long before the mark, yet has a value in the new column.
    assert loads.rows("added", "id, region") == [(1, "north"), (2, "north"), (3, "north")]
    assert loads.rows("widened", "id") == [(1,), (2,), (3,)]
    assert loads.columns("renamed_secret") == ["id", "amount", "at"]
    assert [loads.versions(name) for name in errors] == [1] * 4
    state = loads.project.mdpc("state", "specs", "--table", "removed").stdout
    assert marks["removed"] in state


def test_drift_settings(loads, server, cataloged):
    drift = {
        "stops": {"added": "stop"},
        "ignores": {"added": "ignore"},
        "loses": {"removed": "allow"},
        "retypes": {"retyped": "allow"},
    }
    create_orders(server, *drift)
    tables = {name: MERGED | {"drift": drift[name]} for name in drift}
    if not cataloged:
        tables["ignores"]["select"] = ["id", "amount", "note", "at"]
    loads.define(tables, cataloged)
    loads.run()
    server.execute("""
        ALTER TABLE stops ADD extra int NULL;
        ALTER TABLE ignores ADD extra int NULL;
        ALTER TABLE loses DROP COLUMN note;
        ALTER TABLE retypes ALTER COLUMN amount decimal(12,4)""")
    server.execute("UPDATE retypes SET amount = 1.2345 WHERE id = 2")
    for name in drift:
        add_order(server, name, 3)

    for _ in range(2):  # what a run has accepted or ignored must not trouble the next
        assert "extra was added" in loads.run(failing=["stops"])["stops"]

    assert loads.columns("ignores") == ["id", "amount", "note", "at"]
    assert loads.rows("loses", "id") == [(1,), (2,), (3,)]
    amounts = loads.rows("retypes", "id, amount::varchar")
    assert amounts == [(1, "10.0000"), (2, "1.2345"), (3, "5.0000")]
    loads.run("--full", "--table", "ignores")
    assert "extra" not in loads.columns("ignores")


def test_a_query_that_gains_a_column_is_read_in_full(loads, server):
    create_orders(server, "orders")
    loads.define({"wide": MERGED | {"query": "SELECT * FROM orders"}})
    loads.run()
    server.execute("ALTER TABLE orders ADD region varchar(9) NOT NULL DEFAULT 'north'")
    loads.run()
    loads.run()
    assert loads.rows("wide", "id, region") == [(1, "north"), (2, "north")]


def test_a_query_remembers_its_columns_over_a_run_with_no_change(loads, server):
    server.require("rowversion")
    server.execute("CREATE TABLE r (id int PRIMARY KEY, v rowversion); INSERT r (id) VALUES (1)")
    mark = {"column": "v", "type": "rowversion"}
    loads.define({"r": MERGED | {"query": "SELECT * FROM r", "watermark": mark}})
    loads.run()
    loads.run()
    server.execute("ALTER TABLE r ADD n int NOT NULL DEFAULT 7")
    server.execute("INSERT r (id) VALUES (2)")
    loads.run()
    loads.run()
    assert loads.rows("r", "id, n") == [(1, 7), (2, 7)]
