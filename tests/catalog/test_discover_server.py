import json

TABLES = [
    "CREATE SCHEMA sales",
    """CREATE TABLE sales.[Order Lines] (
        Id int NOT NULL, [No] varchar(12) NOT NULL, [Amount (LCY)] decimal(38,10), Fee money,
        Ratio float, Small real, Tiny tinyint, Done bit, Note nvarchar(max), Code char(3),
        Raw varbinary(8), Guid uniqueidentifier, Day date, At time(3), Made datetime,
        Zoned datetimeoffset(4), ModifiedAt datetime2(6) NOT NULL, Card varchar(20),
        CONSTRAINT pk_lines PRIMARY KEY ([No], Id))""",
    "CREATE TABLE dbo.Heap (u int NOT NULL, v int, CONSTRAINT uq_heap UNIQUE (u))",
    "CREATE VIEW dbo.Seen AS SELECT v FROM dbo.Heap",
]
ROWS = """
INSERT INTO sales.[Order Lines] VALUES
(1, '007', -9999999999999999999999999999.9999999999, 922337203685477.5807, 0.1, 0.1, 255, 1,
 N'NULL', 'a', 0x00FF, '6F9619FF-8B86-D011-B42D-00C04FC964FF', '0001-01-01', '23:59:59.997',
 '2024-01-02T03:04:05.003', '2024-01-01T01:00:00+02:00', '2024-01-02T03:04:05.123456', 'secret1'),
(2, '007', NULL, NULL, NULL, NULL, NULL, NULL, N'', NULL, NULL, NULL, NULL, NULL, NULL, NULL,
 '2024-01-01T00:00:00', 'secret2'),
(3, '008', NULL, NULL, NULL, NULL, NULL, NULL, N'late', NULL, NULL, NULL, NULL, NULL, NULL, NULL,
 '2024-01-01T00:00:00', 'secret3');
INSERT INTO dbo.Heap VALUES (1, 10), (2, 20), (3, 30)
"""


def set_up(project, server, tables):
    for statement in TABLES:
        server.execute(statement)
    project.spec(
        {
            "project": "shop",
            "connections": {"erp": "sqlserver", "lake": "lakehouse"},
            "environments": {
                "local": {"erp": {"fixtures": "../fixtures"}},
                "dev": {"erp": server.binding},
            },
            "pipelines": {"ingest": {"source": "erp", "target": "lake", "tables": tables}},
        }
    )


def discover(project, *options, **keywords):
    return project.mdpc("discover", "specs", "--env", "dev", *options, **keywords)


def test_discover_and_check(project, server):
    set_up(project, server, ["*.*"])
    discover(project)
    file = project.root / "specs/catalog/erp.json"
    text = file.read_text()
    heap, view, lines = json.loads(text)["tables"]
    assert heap == {
        "schema": "dbo",
        "name": "Heap",
        "suggested_keys": ["u"],
        "columns": {"u": "int not null", "v": "int"},
    }
    assert view["view"] and view["columns"] == {"v": "int"}
    assert (lines["primary_key"], lines["suggested_watermark"]) == (["No", "Id"], "ModifiedAt")
    assert list(lines["columns"].values()) == [
        *["int not null", "varchar(12) not null", "decimal(38,10)", "money", "float", "real"],
        *["tinyint", "bit", "nvarchar(max)", "char(3)", "varbinary(8)", "uniqueidentifier"],
        *["date", "time(3)", "datetime", "datetimeoffset(4)", "datetime2(6) not null"],
        "varchar(20)",
    ]
    discover(project, "--check")

    server.execute("ALTER TABLE dbo.Heap ADD w bit")
    assert "column dbo.Heap.w is new: bit" in discover(project, "--check", status=1).stderr
    failed = discover(project, status=1, MDPC_TEST_PASSWORD="not-the-password")
    assert "E505" in failed.stderr and "not-the-password" not in failed.output
    assert file.read_text() == text


def test_rowversion_and_collation(project, server):
    server.require("rowversion", "collations")
    set_up(project, server, ["*.*"])
    server.execute("CREATE TABLE dbo.A (v rowversion, c char(2) COLLATE Latin1_General_CS_AS)")
    discover(project)
    table = json.loads((project.root / "specs/catalog/erp.json").read_text())["tables"][0]
    assert table["columns"] == {"v": "rowversion not null", "c": "char(2) case sensitive"}
    assert table["suggested_watermark"] == "v"


def test_a_sample_loads_as_the_server_does_less_what_is_left_out(project, server):
    tables = {
        "sales.Order Lines": {"exclude": ["Card"]},
        "dbo.Heap": {"select": ["u"], "where": "u > 2"},
        "big": {"query": "SELECT u, v FROM dbo.Heap WHERE u = 1", "select": ["u"]},
    }
    set_up(project, server, tables)
    server.execute(ROWS)
    if not server.has("seventh_digit"):  # such a server does not pad a time that it casts to text
        server.execute("UPDATE sales.[Order Lines] SET At = NULL")
    discover(project, "--sample", "2")
    fixtures = project.root / "fixtures"
    names = {"sales.Order Lines.parquet", "dbo.Heap.parquet", "big.parquet"}
    assert {file.name for file in fixtures.iterdir()} == names

    project.run()
    project.run("--env", "dev")
    for table, rows, count in [
        ("sales.Order_Lines", "Id < 3", 2),
        ("dbo.Heap", "true", 1),
        ("big", "true", 1),
    ]:
        sql = f"SELECT t::VARCHAR AS v, typeof(t) AS type FROM {table} t WHERE {rows} ORDER BY 1"
        assert project.query(sql) == project.query(sql, "--env", "dev")
        assert project.query(f"SELECT count(*) n FROM {table}") == [{"n": count}]

    lines = "SELECT count(Card) n FROM 'fixtures/sales.Order Lines.parquet'"
    assert project.query(lines) == [{"n": 0}]
    assert project.query("FROM 'fixtures/dbo.Heap.parquet'") == [{"u": 3, "v": None}]
    assert project.query("FROM 'fixtures/big.parquet'") == [{"u": 1, "v": None}]

    before = (fixtures / "big.parquet").stat().st_mtime_ns
    assert "kept " in discover(project, "--sample", "1").stdout
    assert (fixtures / "big.parquet").stat().st_mtime_ns == before
