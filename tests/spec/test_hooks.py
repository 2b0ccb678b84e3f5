"""Lua hooks: what they can do, and what they cannot."""

import random
import re
import shutil

import pytest
from support.project import REPOSITORY
from support.specs import codes, faults, loads, write_pipeline


def hook(project, lua, body="tables: dbo.Log"):
    write_pipeline(project, body)
    project.write("specs/hooks.yaml", "hooks: hook.lua")
    project.write("specs/hook.lua", lua)


def printed(project, lua):
    hook(project, f"{lua}\nreturn {{}}")
    return project.mdpc("plan").stderr.split()


def test_the_example(project):
    shutil.copytree(REPOSITORY / "examples/hooks", project.root, dirs_exist_ok=True)
    project.run()
    assert project.query("SELECT no, company FROM nav.nordlys_as_item") == [
        {"no": "2000", "company": "Nordlys AS"}
    ]
    columns = project.query("SELECT * FROM nav.sales_person")[0]
    assert list(columns) == ["code", "commission_lcy", "_loaded_at"]

    spec = project.root / "specs/project.yaml"
    spec.write_text(spec.read_text().replace("exclude: [E-Mail, Birth Date]", "exclude: E-Mail"))
    assert [fault["message"] for fault in faults(project)] == [
        "dbo.tblSalesPerson loads the personal column Birth Date"
    ]


def test_table_edits_in_place_and_by_assignment(project):
    hook(
        project,
        """
        return {table = function(t)
          assert(t.retry.attempts == 4 and t.enabled == true and t.pipeline.name == "load")
          table.insert(t.exclude, "Notes")
          t.watermark.column = t.catalog.columns[#t.catalog.columns].name
          t.keys = t.catalog.primary_key
          t.where = nil
          t.tests = {}
          t.name = t.source_schema .. "_" .. t.source_name
          t.name = t.name:upper()
        end}
        """,
        """
        defaults: {load: incremental, watermark: Wrong, where: 1 = 1, retry: 4}
        tables: {dbo.customers: {exclude: Email, enabled: yes}}
        """,
    )
    load = loads(project)["dbo.DBO_CUSTOMERS"]
    assert (load["watermark"], load["keys"]) == ("ModifiedAt", "Id") and "where" not in load
    assert re.findall(r"(\w+)[^;]* excluded", load["columns"]) == ["Email", "Notes"]


def test_reading_every_setting_changes_nothing(project):
    body = """
        defaults:
          watermark: ModifiedAt
          exclude: Email
          add_columns: {z: {value: 1}, a: {value: "1"}, m: run_id}
          reconcile: true
          tests: {row_count: {min: 1}}
        tables: [dbo.Log, dbo.Customers]
        """
    hook(project, "return {}", body)
    before = loads(project)
    hook(project, "return {table = function(t) for k, v in pairs(t) do t[k] = v end end}", body)
    assert loads(project) == before


def test_added_tables_take_defaults_and_later_hooks(project):
    hook(
        project,
        """
        return {
          tables = function() return {"dbo.Orders", {["ref.C*"] = {retry = 9}}} end,
          table = function(t) t.schema = "raw" end,
        }
        """,
        "defaults: {retry: 1}",
    )
    assert {name: load["retry"][0] for name, load in loads(project).items()} == {
        "raw.Orders": "1",
        "raw.Countries": "9",
    }


def test_a_fault_is_placed_where_the_value_was_written(project):
    hook(
        project,
        """
        local function name()
          return "Missing"
        end
        return {table = function(t)
          t.select = name()
          t.add_columns.extra = "run_id"
        end}
        """,
        "tables: {dbo.Log: {add_columns: {_op: run_id}}}",
    )
    assert [(fault["file"], fault["line"], fault["code"]) for fault in faults(project)] == [
        ("specs/hook.lua", 5, "E303"),
        ("specs/project.yaml", 5, "E306"),
    ]


def test_iteration_is_sorted(project):
    keys = [f"k{n}" for n in random.Random(1).sample(range(1000), 300)]
    table = (
        "local t = {[true] = 1, [10] = 1, [2.5] = 1, " + ", ".join(f"{k} = 1" for k in keys) + "}"
    )
    for iterator in ["pairs(t)", "next, t"]:
        found = printed(project, f"{table} for k in {iterator} do t[k] = nil print(k) end")
        assert found == ["true", "2.5", "10", *sorted(keys)]


def test_sort_is_stable(project):
    rng = random.Random(2)
    rows = [(rng.randrange(9), i) for i in range(500)]
    lua = "local t = {" + ", ".join(f"{{{a}, {b}}}" for a, b in rows) + "}"
    lua += " table.sort(t, function(a, b) return a[1] < b[1] end) for _, r in ipairs(t) do print(r[2]) end"  # noqa: E501
    assert printed(project, lua) == [str(i) for _, i in sorted(rows)]


def test_no_address_shows(project):
    lua = "print({}, tostring(print), ('%s %5s'):format({}, next), ('100%%p %d'):format(1))"
    assert printed(project, lua) == ["table", "function", "table", "function", "100%p", "1"]


@pytest.mark.parametrize(
    "lua, cause",
    [
        *[(f"local _ = {name}", "not available") for name in "io os load require debug".split()],
        ("math.random()", "not available"),
        ("setmetatable({}, {__gc = print})", "not available"),
        ("('%-5p'):format('x')", "address"),
        ("pairs({[{}] = 1})", "no stable order"),
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("error({})", "raised an error"),
        ("t.label = 'x'", "read-only"),
        ("t.catalog.name = 'x'", "read-only"),
        ("t.keys = {} t.keys[1] = t.keys", "holds itself"),
        ("t.name = '\\xff'", "not UTF-8"),
        ("t.name = print", "a function"),
        ("return {name = 'x'}", "is not used"),
        ("if kept then print(kept.name) end kept = t", "only during its call"),
    ],
)
def test_refused(project, lua, cause):
    hook(project, f"return {{table = function(t) {lua} end}}", "tables: [dbo.Log, dbo.Orders]")
    (fault,) = faults(project)
    assert (fault["code"], fault["line"]) == ("E401", 1) and cause in fault["message"]


@pytest.mark.parametrize(
    "lua",
    [
        "local s = 'x' while true do pcall(function() s = s .. s end) end",
        "xpcall(error, function() while true do end end)",
        "pcall(string.find, ('a'):rep(99), ('a*'):rep(40) .. 'b')",
        "local a = {'x'} for _ = 1, 40 do a = {a, a} end t.keys = a",
    ],
    ids=["memory", "handler", "pattern", "bomb"],
)
def test_runaways_end(project, lua):
    hook(project, f"return {{table = function(t) {lua} end}}", "tables: [dbo.Log, dbo.Orders]")
    assert codes(project) == ["E402"]


@pytest.mark.parametrize("lua", ["", "return {tabel = print}", "return {table = 1}", "\x1bLua"])
def test_a_file_that_is_no_hook(project, lua):
    hook(project, lua)
    assert codes(project) == ["E401"]


def test_a_hook_saved_on_windows(project):
    hook(project, b"\xef\xbb\xbfreturn {\r\n  table = function(t) t.name = 'x' end,\r\n}\r\n")
    assert list(loads(project)) == ["dbo.x"]
