"""A name is data, wherever it goes."""

from support.server import literal, quoted

TABLE = "Acme Inc$Item$437dbf0e-84ff-417a-965d-ed2bb9650972"
KEPT_AND_SNAKE = {
    "No_": ("No_", "no"),
    "Amount (LCY)": ("Amount__LCY_", "amount_lcy"),
    "End": ("End", "end"),
    "@{x}": ("@_x_", "x"),
    "Größe": ("Größe", "größe"),
    "cost$": ("cost$", "cost"),
    "50%": ("50%", "50"),
    "a.b\\c": ("a.b\\c", "a_b_c"),
    "HTTPStatus2Code": ("HTTPStatus2Code", "http_status2_code"),
    "--;DROP": ("--_DROP", "drop"),
}


def test_odd_names_arrive_the_same_with_and_without_a_catalog(loads, server, cataloged):
    # Babelfish cannot parse a doubled bracket, and its QUOTENAME doubles quotation marks.
    bracket, apostrophe, quote = "]'\"" if server.has("exact") else "^~!"
    keys, watermark = [f"a{bracket}b", f"it{apostrophe}s"], f"Last {apostrophe}Changed{bracket}"
    names = KEPT_AND_SNAKE | {keys[0]: (keys[0], "a_b"), keys[1]: (keys[1], "it_s")}
    names[f"say {quote}hi"] = f"say_{quote}hi", "say_hi"
    columns = "".join(f"{quoted(name)} nvarchar(30) NOT NULL, " for name in names)
    values = "".join(f"{literal(name)}, " for name in names)
    server.execute(f"CREATE TABLE {quoted(TABLE)} ({columns}{quoted(watermark)} int NULL)")
    server.execute(f"INSERT {quoted(TABLE)} VALUES ({values}1)")
    settings = {
        "from": f"dbo.{quoted(TABLE)}",
        "load": "incremental",
        "watermark": {"column": watermark, "type": "int"},
        "overlap": 0,
        "keys": keys,
        "deletes": "hard",
    }
    tables = {"kept": settings | {"name": "kept"}}
    tables["snake"] = settings | {"name": "snake", "naming": "snake_case"}
    loads.define(tables | {f"dbo.{quoted(TABLE)}": {}}, cataloged)
    loads.run()
    server.execute(f"UPDATE {quoted(TABLE)} SET [End] = 'later', {quoted(watermark)} = 2")
    loads.run()

    kept, snake = map(list, zip(*names.values(), strict=True))
    assert loads.columns("kept") == [*kept, watermark.replace(" ", "_")]
    assert loads.columns("snake") == [*snake, "last_changed"]
    row = (*("later" if name == "End" else name for name in names), 2)
    for table in ("kept", "snake", "Acme_Inc_Item_437dbf0e_84ff_417a_965d_ed2bb9650972"):
        assert loads.rows(table) == [row]


def test_columns_that_would_share_a_name_stop_the_table(loads, server):
    server.execute("""
        CREATE TABLE spaces ([a b] int NULL, a_b int NULL); INSERT spaces VALUES (1, 2);
        CREATE TABLE humps (OrderId int NULL, order_id int NULL); INSERT humps VALUES (1, 2)""")
    loads.define({"spaces": {}, "humps": {"naming": "snake_case"}})
    errors = loads.run(failing=["spaces", "humps"])
    assert "a_b" in errors["spaces"] and "order_id" in errors["humps"]


def test_a_database_of_another_collation(loads, server):
    """Its catalog compares names by case, and its varchar is Cyrillic."""
    loads.server = other = server.another_database("Cyrillic_General_CS_AS")
    other.execute("""
        CREATE TABLE Goods (Code varchar(9) PRIMARY KEY, [Цена] int NULL, Version int NULL);
        INSERT Goods VALUES (N'ж', 1, 1), (N'Ж', 2, 1)""")
    watermark = {"column": "Version", "type": "int"}
    settings = {"load": "incremental", "watermark": watermark, "overlap": 0, "keys": ["Code"]}
    loads.define({"Goods": settings}, cataloged=True)
    loads.run()
    other.execute("UPDATE Goods SET [Цена] = 3, Version = 2 WHERE Code = N'ж'")
    loads.run()
    assert loads.rows("Goods", 'Code, "Цена"') == [("Ж", 2), ("ж", 3)]
