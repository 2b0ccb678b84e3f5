"""What SQL Server answers, asked of whichever server is in use: a real one checks the stand-in."""

import datetime
import uuid
from decimal import Decimal

import pytest

from standin.errors import SqlError

SCENE = """
CREATE TABLE t (id int PRIMARY KEY, name varchar(10) NULL, amount decimal(9,2) NULL,
    g int NOT NULL);
INSERT t VALUES (1, 'abc', 1.5, 1), (2, 'ABC ', 2.25, 1), (3, NULL, NULL, 2), (4, 'é', -1, 2);
CREATE TABLE u (id int NOT NULL, t_id int NULL);
INSERT u VALUES (10, 1), (11, 1), (12, 9), (13, NULL);
"""
# An expression, its value, and the feature of the server that this takes.
VALUES = [
    ("7 / 2", 3),
    ("-7 / 2", -3),
    ("-7 % 3", -1),
    ("1.0 / 3", Decimal("0.333333"), "exact"),
    ("CAST(2.5 AS int)", 2),
    ("CAST(2.345 AS decimal(5,2))", Decimal("2.35")),
    (
        "CAST('99999999999999999999999999999999999999' AS decimal(38,0)) - 1",
        Decimal("9" * 37 + "8"),
    ),
    ("CAST(-922337203685477.5808 AS money)", Decimal("-922337203685477.5808")),
    ("CAST(1.5 AS real)", 1.5),
    ("CAST(255 AS tinyint)", 255),
    ("CAST(5 AS bit)", True),
    ("CONVERT(varchar(30), CAST(0.1 AS float), 3)", "1.0000000000000001e-001", "exact"),
    ("CAST(CAST(1234567.0 AS float) AS varchar(30))", "1.23457e+006", "exact"),
    ("CONVERT(varchar(30), CAST(1.2345 AS money), 2)", "1.2345", "exact"),
    ("CASE WHEN 'abc' = 'ABC  ' THEN 1 ELSE 0 END", 1),
    ("CASE WHEN 'e' = 'é' THEN 1 ELSE 0 END", 0),
    ("CASE WHEN 'a' = 'A' COLLATE Latin1_General_CS_AS THEN 1 ELSE 0 END", 0),
    ("CASE WHEN 'a' = 'a ' COLLATE Latin1_General_BIN2 THEN 1 ELSE 0 END", 1),
    ("CASE WHEN 'a_c' LIKE 'A[_]%' AND 'abc' NOT LIKE 'a[_]%' THEN 1 ELSE 0 END", 1),
    ("CASE WHEN 1 NOT IN (2, NULL) THEN 1 ELSE 0 END", 0),
    ("CAST(N'aж' AS varchar(5))", "a?", "exact"),
    ("N'ж😀'", "ж😀"),
    ("LEN(N'😀 ')", 2, "exact"),
    ("DATALENGTH(N'ab ')", 6, "exact"),
    ("CAST('ab' AS char(4))", "ab  "),
    ("CAST('abcdef' AS varchar(3))", "abc"),
    ("ISNULL(CAST(NULL AS varchar(2)), 'abc')", "ab", "exact"),
    ("COALESCE(CAST(NULL AS varchar(2)), 'abc')", "abc"),
    ("'a' + NULL", None),
    ("CONCAT('a', NULL, 1)", "a1"),
    ("LEN(REPLICATE('a', 5000) + REPLICATE('b', 5000))", 8000, "exact"),
    ("LEN(REPLICATE(CAST('a' AS varchar(max)), 9000))", 9000),
    ("REPLACE('aXbx', 'x', '-')", "a-b-"),
    ("TRANSLATE('a-b c', '- ', '__')", "a_b_c"),
    ("SUBSTRING('abcdef', 0, 3)", "ab"),
    ("STUFF('abcdef', 2, 3, 'X')", "aXef"),
    ("CHARINDEX('C', 'abcabc', 4)", 6),
    ("PATINDEX('%[0-9]%', 'ab3')", 3),
    ("QUOTENAME('a]b')", "[a]]b]"),
    ("QUOTENAME('a''b', '''')", "'a''b'"),
    ("UNICODE(N'é')", 233),
    ("STRING_ESCAPE('a\"/', 'json')", 'a\\"\\/'),
    ("JSON_VALUE(JSON_MODIFY('{\"a\":1}', '$.a', '[x]'), '$.a')", "[x]"),
    ('JSON_VALUE(\'{"a":[1,{"b":"x"}]}\', \'$.a[1].b\')', "x"),
    (
        "CONVERT(varchar(18), CAST(CAST(255 AS bigint) AS binary(8)), 1)",
        "0x" + "0" * 14 + "FF",
        "exact",
    ),
    ("CONVERT(binary(2), '0x01FF', 1)", b"\x01\xff", "exact"),
    (
        "CAST('6F9619FF-8B86-D011-B42D-00C04FC964FF' AS uniqueidentifier)",
        uuid.UUID("6F9619FF-8B86-D011-B42D-00C04FC964FF"),
    ),
    ("CAST(CAST(5 AS int) AS sql_variant)", 5),
    ("CAST(N'x' AS sql_variant)", "x"),
    ("CAST('<a/>' AS xml)", "<a/>"),
    ("CAST('é' AS text)", "é"),
    ("CAST('0001-01-01' AS date)", datetime.date.min),
    ("CAST('2024-01-31T23:59:59.999' AS datetime)", datetime.datetime(2024, 2, 1), "exact"),
    (
        "CONVERT(varchar(30), CAST('2024-05-01T10:00:00.005' AS datetime), 121)",
        "2024-05-01 10:00:00.007",
        "exact",
    ),
    (
        "CONVERT(varchar(30), CAST('2024-05-01T10:00:00' AS datetime), 126)",
        "2024-05-01T10:00:00",
        "exact",
    ),
    (
        "CAST(CAST(CAST('2024-05-01T10:00:00.003' AS datetime) AS datetime2) AS varchar(30))",
        "2024-05-01 10:00:00.0033333",
        "seventh_digit",
    ),
    (
        "CAST('2024-05-01T10:00:29.999' AS smalldatetime)",
        datetime.datetime(2024, 5, 1, 10, 1),
        "exact",
    ),
    (
        "CONVERT(varchar(19), CAST('2024-05-01T10:00:00.9' AS datetime2), 120)",
        "2024-05-01 10:00:00",
    ),
    ("DATEADD(month, 1, CAST('2024-01-31' AS date))", datetime.date(2024, 2, 29)),
    ("DATEDIFF(day, '2024-01-01T23:59:59', '2024-01-02T00:00:00')", 1),
    (
        "CAST(SWITCHOFFSET(CAST('2024-05-01T01:00:00+02:00' AS datetimeoffset), '+00:00')"
        " AS datetime2)",
        datetime.datetime(2024, 4, 30, 23),
    ),
    ("CAST('12:34:56.5' AS time(1))", datetime.time(12, 34, 56, 500000)),
    ("CAST('/1/2/' AS hierarchyid).ToString()", "/1/2/", "hierarchyid"),
    ("TRY_CAST('x' AS int)", None),
]
QUERIES = [
    ("SELECT id FROM t WHERE name = 'abc' ORDER BY id DESC", [(2,), (1,)]),
    (
        "SELECT COUNT(*), COUNT(name), COUNT(DISTINCT name), SUM(amount) FROM t",
        [(4, 3, 2, Decimal("2.75"))],
    ),
    ("SELECT COUNT(*), MAX(id) FROM t WHERE id > 9", [(0, None)]),
    ("SELECT g + 1, MIN(id) FROM t GROUP BY g + 1 HAVING SUM(id) > 3", [(3, 3)]),
    ("SELECT TOP (2) id FROM t ORDER BY amount", [(3,), (4,)]),
    (
        "SELECT STRING_AGG(CAST(id AS varchar(9)), ',') WITHIN GROUP (ORDER BY id DESC) FROM t",
        [("4,3,2,1",)],
    ),
    (
        "SELECT t.id, u.id FROM t LEFT JOIN u ON u.t_id = t.id WHERE t.id < 3 ORDER BY 1, 2",
        [(1, 10), (1, 11), (2, None)],
    ),
    ("SELECT COUNT(*), COUNT(t.id), COUNT(u.id) FROM t FULL JOIN u ON u.t_id = t.id", [(7, 5, 4)]),
    ("SELECT COUNT(*) FROM t RIGHT JOIN u ON u.t_id = t.id WHERE t.id IS NULL", [(2,)]),
    ("SELECT id FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE t_id = t.id) AND g = 1", [(2,)]),
    ("SELECT id FROM t WHERE id NOT IN (SELECT t_id FROM u)", []),
    (
        "SELECT id, (SELECT COUNT(*) FROM u WHERE t_id = t.id) FROM t WHERE g = 1 ORDER BY id",
        [(1, 2), (2, 0)],
    ),
    (
        "SELECT x.n FROM t OUTER APPLY (SELECT TOP 1 id FROM u"
        " WHERE t_id = t.id ORDER BY id DESC) x(n) WHERE g = 1 ORDER BY t.id",
        [(11,), (None,)],
    ),
    (
        "WITH a(n) AS (SELECT 1 UNION ALL SELECT 1), b AS (SELECT n FROM a UNION SELECT 2)"
        " SELECT n FROM b ORDER BY n",
        [(1,), (2,)],
    ),
    ("SELECT t_id FROM u EXCEPT SELECT id FROM t ORDER BY 1", [(None,), (9,)]),
    ("SELECT t_id FROM u INTERSECT SELECT NULL", [(None,)]),
    (
        "SELECT ROW_NUMBER() OVER (PARTITION BY g ORDER BY id DESC), COUNT(*) OVER ()"
        " FROM t ORDER BY id",
        [(2, 4), (1, 4)] * 2,
    ),
    ("SELECT b FROM (VALUES (1, 'x'), (2, 'yy')) v(a, b) WHERE a = 2", [("yy",)]),
    (
        'SELECT a, b FROM OPENJSON(\'[{"a":1,"c":{"d":"x"}},{}]\')'
        " WITH (a int, b varchar(5) '$.c.d')",
        [(1, "x"), (None, None)],
    ),
    (
        "SELECT COLUMN_NAME, DATA_TYPE, NUMERIC_SCALE FROM INFORMATION_SCHEMA.COLUMNS"
        " WHERE TABLE_NAME = 't' AND ORDINAL_POSITION = 3",
        [("amount", "decimal", 2)],
    ),
    (
        "SELECT name, max_length FROM sys.columns"
        " WHERE object_id = OBJECT_ID('dbo.[t]') AND column_id = 2",
        [("name", 10)],
    ),
    (
        "DECLARE @n int = 1; WHILE @n < 5 SET @n += 2; IF @n = 5 SELECT 'yes' ELSE SELECT 'no'",
        [("yes",)],
    ),
    (
        "DECLARE @n int; EXEC sp_executesql N'SET @b = @a + 1',"
        " N'@a int, @b int OUTPUT', 2, @n OUTPUT; SELECT @n",
        [(3,)],
    ),
    (
        "BEGIN TRAN; UPDATE t SET g = u.id FROM t JOIN u ON u.t_id = t.id;"
        " SELECT @@ROWCOUNT; ROLLBACK",
        [(1,)],
    ),
    (
        "BEGIN TRAN; DELETE x FROM t x WHERE g = 1; TRUNCATE TABLE u; ROLLBACK;"
        " SELECT COUNT(*) FROM t, u",
        [(16,)],
    ),
    (
        "BEGIN TRY INSERT t (id, g) VALUES (7, 1), (1, 1) END TRY BEGIN CATCH"
        " SELECT ERROR_NUMBER(), MAX(id) FROM t END CATCH",
        [(2627, 4)],
    ),
    (
        "SELECT id INTO #copy FROM t WHERE g = 2; SELECT SUM(id) FROM #copy; DROP TABLE #copy",
        [(7,)],
    ),
]
ERRORS = [
    ("SELECT id, FROM t", 156),
    ("SELECT nothing FROM t", 207),
    ("SELECT 1 FROM nothing", 208),
    ("SELECT id FROM t, u", 209),
    ("SELECT nothing(1)", 195),
    ("SELECT @nothing", 137),
    ("SELECT name, COUNT(*) FROM t", 8120),
    ("SELECT 1 / 0", 8134),
    ("SELECT 2147483647 + 1", 8115),
    ("SELECT CAST('x' AS int)", 245),
    ("SELECT CAST('2024-05-01T10:00:00.0033' AS datetime)", 241, "exact"),
    ("SELECT DATEADD(day, -1, CAST('17530101' AS datetime))", 517),
    ("SELECT (SELECT id FROM t)", 512),
    ("SELECT * FROM (SELECT 1) x", 8155, "exact"),
    ("SELECT SUM((SELECT 1)) FROM t", 130, "exact"),
    ("SELECT STRING_AGG(REPLICATE('a', 3000), ',') FROM t", 9829, "exact"),
    ("INSERT t (id, g) VALUES (1, 1)", 2627),
    ("INSERT t (id) VALUES (8)", 515),
    ("UPDATE t SET name = 'more than ten letters'", 2628),
    ("ALTER TABLE u ADD extra int; SELECT extra FROM u", 207, "exact"),
    ("THROW 50001, 'no', 1", 50001),
]


def answer(server, sql):
    try:
        return list(server.rows(sql))
    except SqlError as error:
        return error


def wrong_answers(server, cases):
    server.execute(SCENE)
    possible = [case[:2] for case in cases if all(map(server.has, case[2:]))]
    return [(sql, got) for sql, expected in possible if (got := answer(server, sql)) != expected]


def test_expressions(server):
    cases = [(f"SELECT {sql}", [(value,)], *needs) for sql, value, *needs in VALUES]
    assert wrong_answers(server, cases) == []


def test_queries(server):
    assert wrong_answers(server, QUERIES) == []


def test_errors(server):
    server.execute(SCENE)
    for sql, number, *needs in ERRORS:
        if all(map(server.has, needs)):
            with pytest.raises(SqlError) as caught:
                server.execute(sql)
            assert caught.value.number == number or not server.has("error_numbers"), sql


def test_textsize_cuts_long_values(server):
    server.require("exact")
    assert server.value("SET TEXTSIZE 10; SELECT CAST(N'abcdefgh' AS nvarchar(max))") == "abcde"


def test_an_open_transaction_holds_the_rowversion_bound_back(server):
    server.require("rowversion")
    server.execute("CREATE TABLE r (id int PRIMARY KEY, v rowversion)")
    slow = server.connect()
    held = slow.value("BEGIN TRAN; INSERT r (id) VALUES (1); SELECT v FROM r")
    server.execute("INSERT r (id) VALUES (2)")
    assert server.value("SELECT MIN_ACTIVE_ROWVERSION()") == held
    slow.execute("COMMIT")
    assert server.value("SELECT COUNT(*) FROM r WHERE v < MIN_ACTIVE_ROWVERSION()") == 2


def test_change_tracking_gives_the_net_change_of_each_key(server):
    server.execute(SCENE)
    server.track_changes("t")
    since = server.value("SELECT CHANGE_TRACKING_CURRENT_VERSION()")
    server.execute("""
        UPDATE t SET id = 5 WHERE id = 1; UPDATE t SET g = 9 WHERE id IN (2, 5);
        DELETE t WHERE id = 3; INSERT t (id, g) VALUES (3, 0)""")
    changes = f"SELECT id, SYS_CHANGE_OPERATION FROM CHANGETABLE(CHANGES t, {since}) c ORDER BY id"
    assert server.rows(changes) == [(1, "D"), (2, "U"), (3, "U"), (5, "I")]
    server.execute("TRUNCATE TABLE t")
    assert server.value("SELECT CHANGE_TRACKING_MIN_VALID_VERSION(OBJECT_ID('t'))") > since
