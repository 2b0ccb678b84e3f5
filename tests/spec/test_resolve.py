"""Defaults, wildcards, names and marks, as `mdpc plan` shows them."""

import json
import random
import re

import pytest
from support.specs import codes, faults, loads, write_pipeline


def test_the_defaults_of_the_language(project):
    write_pipeline(
        project, "tables: [dbo.log, {dbo.Orders: {load: incremental, watermark: modifiedat}}]"
    )
    log, orders = loads(project)["dbo.Log"], loads(project)["dbo.Orders"]
    assert (log["load"], log["write"]) == ("full", "replace")
    assert (log["retry"], log["timeout"]) == ("2 more, 30s apart", "43200s")
    assert (orders["write"], orders["keys"]) == ("merge", "Id")
    assert (orders["watermark"], orders["overlap"]) == ("ModifiedAt", "7200s")


def test_each_table_inherits_only_what_has_an_effect(project):
    write_pipeline(
        project,
        """
        defaults:
          load: incremental
          watermark: ModifiedAt
          prune_days: 2
          start_at: 2024-01-31
          deletes: soft
          where: 1 = 1
        tables:
          dbo.Log: {load: full, where: null}
          dbo.Customers: {overlap: 1h30m}
          dbo.Orders:
          by_id: {from: dbo.Orders, name: by_id, watermark: Id, overlap: 10, write: append}
          by_version: {from: dbo.Orders, name: by_version, watermark: Version}
        """,
    )
    plan = loads(project)
    assert not {"watermark", "overlap", "start_at", "where"} & set(plan["dbo.Log"])
    assert plan["dbo.Customers"]["overlap"] == "5400s"
    assert plan["dbo.Orders"]["overlap"] == "172800s"
    assert plan["dbo.Orders"]["start_at"] == "2024-01-31T00:00:00"
    assert plan["dbo.by_id"]["overlap"] == "10"
    assert "start_at" not in plan["dbo.by_id"] and "start_at" not in plan["dbo.by_version"]
    assert [name for name, load in plan.items() if load.get("deletes") == "soft"] == [
        "dbo.Customers",
        "dbo.Orders",
        "dbo.by_version",
    ]


def test_a_tables_exclude_does_not_let_the_inherited_ones_through(project):
    write_pipeline(
        project,
        """
        defaults: {exclude: Email, retry: {interval: 1m}}
        tables: {dbo.Customers: {exclude: Notes, retry: 7}, dbo.Log: }
        """,
    )
    customers = loads(project)["dbo.Customers"]
    assert re.findall(r"(\w+)[^;]* excluded", customers["columns"]) == ["Email", "Notes"]
    assert customers["retry"] == "7 more, 60s apart"


def test_wildcards(project):
    write_pipeline(
        project,
        """
        exclude_tables: [r*s, dbo.Log]
        tables:
          "*.*": {retry: 1}
          DBO.*s: {retry: 2}
          dbo.orders: {retry: 3}
        """,
    )
    assert {name: load["retry"][0] for name, load in loads(project).items()} == {
        "ref.Countries": "1",
        "dbo.Customers": "2",
        "dbo.Orders": "3",
    }


def test_a_key_is_not_taken_for_another_column_renamed_to_its_name(project):
    table = "dbo.Orders: {write: merge, select: CustomerId, columns: {CustomerId: Id}}"
    write_pipeline(project, f"tables: {{{table}}}")
    assert codes(project) == ["E303"]


@pytest.mark.parametrize(
    "label, settings, table, target",
    [
        ("[Acme Inc$Item$4d-8f]", "", "[dbo].[Acme Inc$Item$4d-8f]", "Acme_Inc_Item_4d_8f"),
        ("[a.b].[c]]d]", "schema: dbo", "[a.b].[c]]d]", "c_d"),
        ("dbo.O'Brien @{x}", "", "[dbo].[O'Brien @{x}]", "O_Brien___x_"),
        ("dbo.[what?]", "", "[dbo].[what?]", "what_"),
        ("dbo.[../../etc]", "", "[dbo].[../../etc]", "______etc"),
        ("dbo.T", "name: ../x", "[dbo].[T]", "___x"),
        ("dbo.Größe", "name: 'AW_{schema}_{table}'", "[dbo].[Größe]", "AW_dbo_Größe"),
        ("dbo.XMLOrderLine2B", "naming: snake_case", "[dbo].[XMLOrderLine2B]", "xml_order_line2_b"),
    ],
)
def test_table_names(project, label, settings, table, target):
    write_pipeline(project, f'tables:\n  "{label}": {{{settings}}}', catalog=False)
    assert f"FROM {table} " in loads(project)[f"dbo.{target}"]["sql"]


def test_names_collide_whatever_their_case_beyond_ascii(project):
    write_pipeline(project, "tables: {dbo.É: {select: [Ü 1, ü_1]}, dbo.é: }", catalog=False)
    assert codes(project) == ["E306", "E305"]


def test_column_names_against_a_model(project):
    rng = random.Random(1)
    names = {"".join(rng.choices("abXY01 _(é-", k=6)) + f"z{i}" for i in range(200)}
    columns = {name: "int" for name in sorted(names)}
    write_pipeline(project, "tables: {T: {naming: snake_case}}")
    catalog = {"version": 1, "tables": [{"schema": "dbo", "name": "T", "columns": columns}]}
    project.write("specs/catalog/erp.json", catalog)
    project.write("specs/hooks.yaml", "hooks: names.lua")
    project.write(
        "specs/names.lua",
        """
        return {check = function(plan)
          for _, c in ipairs(plan.pipelines[1].tables[1].columns) do print(c.source, c.name) end
        end}
        """,
    )
    found = dict(line.split("\t") for line in project.mdpc("plan").stderr.splitlines())

    def model(name):
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
        return "_".join(re.findall(r"[A-Za-z0-9é]+", name)).lower()

    assert found == {name: model(name) for name in names}


def marked(project, kind, value):
    overlap = ", overlap: 0" if "date" not in kind else ""
    watermark = f"watermark: {{column: w, type: '{kind}'}}, start_at: {value}{overlap}"
    write_pipeline(project, f"tables: {{T: {{load: incremental, keys: k, {watermark}}}}}", False)


@pytest.mark.parametrize(
    "kind, value, mark",
    [
        ("date", "2024-02-29", "2024-02-29T00:00:00"),
        ("datetime", "2024-01-31 09:05", "2024-01-31T09:05:00"),
        ("datetime2", "0001-01-01T00:00:00.1234567Z", "0001-01-01T00:00:00.1234567"),
        ("datetimeoffset", "2024-01-01T00:30:00.5+01:00", "2023-12-31T23:30:00.5"),
        ("bigint", "-9223372036854775808", "-9223372036854775808"),
        ("decimal(38,2)", "12.50", "12.50"),
        ("rowversion", "0x7d1", "0x00000000000007D1"),
    ],
)
def test_start_at_becomes_a_mark(project, kind, value, mark):
    marked(project, kind, value)
    assert loads(project)["dbo.T"]["start_at"] == mark


@pytest.mark.parametrize(
    "kind, value",
    [
        ("date", "01/02/2024"),
        ("datetime", "2024-01-31T09:00:00+02:00"),
        ("datetime2", "2024-01-31T24:30:00"),
        ("int", "1.5"),
        ("int", "1 OR 1=1"),
        ("rowversion", "0x00000000000000001F0000000000000000"),
    ],
)
def test_a_start_at_that_could_mean_something_else_is_refused(project, kind, value):
    marked(project, kind, value)
    assert codes(project) == ["E202"]


def test_an_environment_overrides_start_at(project):
    write_pipeline(
        project,
        """
        defaults: {load: incremental, watermark: ModifiedAt}
        tables: {dbo.Customers: , dbo.Orders: , dbo.Log: {load: full}}
        """,
    )
    project.write(
        "specs/dev.yaml",
        """
        environments:
          dev:
            erp: {host: db, password: {key_vault: "https://v.vault.azure.net", secret: erp}}
            pipelines:
              load: {start_at: 2024-01-01, tables: {dbo.Orders: {start_at: 2025-01-01}}}
        """,
    )
    assert [load.get("start_at in dev") for load in loads(project).values()] == [
        "2024-01-01T00:00:00",
        "2025-01-01T00:00:00",
        None,
    ]


def test_constants_keep_their_type_unless_quoted(project):
    added = "{a: {value: 5}, b: {value: '5'}, c: {value: -1.50}, d: {value: true}, e: {value: 007}}"
    write_pipeline(project, f"tables: {{dbo.Log: {{add_columns: {added}}}}}")
    types = re.findall(r" AS (\w+)[^ ]*\) AS \[[a-e]\]", loads(project)["dbo.Log"]["sql"])
    assert types == ["bigint", "nvarchar", "decimal", "bit", "nvarchar"]


def test_several_sources_use_the_first_catalog_there_is(project):
    write_pipeline(project, "source_column: site\ntables: ref.C*", source="[erp_us, erp]")
    assert list(loads(project)) == ["ref.Countries@erp_us", "ref.Countries@erp"]


def test_a_files_target_takes_only_batch(project):
    write_pipeline(project, "defaults: {archive: true}\ntables: dbo.Log", target="drop")
    assert loads(project)["dbo.Log"]["write"] == "batch"
    write_pipeline(
        project, "defaults: {write: merge}\ntables: [dbo.Log, dbo.Orders]", target="drop"
    )
    assert codes(project) == ["E206"]


def test_a_fault_in_defaults_is_reported_once(project):
    write_pipeline(project, "defaults: {load: incremntal, watermark: At}\ntables: dbo.*")
    assert [fault["help"] for fault in faults(project)] == ["did you mean `incremental`?"]


def test_a_catalogs_names_cannot_hold_holes(project):
    write_pipeline(project, "tables: dbo.*")
    table = {"schema": "dbo", "name": "{{run}}", "columns": {"{{now}}": "int"}}
    project.write("specs/catalog/erp.json", {"version": 1, "tables": [table]})
    assert codes(project) == ["E207", "E207"]


def test_sources_whose_keys_or_tables_differ(project):
    body = "source_column: site\ntables: {ref.C*: {write: merge}}"
    write_pipeline(project, body, source="[erp, erp_us]")
    catalog = json.loads((project.root / "specs/catalog/erp.json").read_text())
    (countries,) = [table for table in catalog["tables"] if table["name"] == "Countries"]
    countries["primary_key"].append("Full Name")
    catalog["tables"].append({**countries, "name": "Counties"})
    project.write("specs/catalog/erp_us.json", catalog)
    assert [fault["message"] for fault in faults(project)] == [
        "`ref.Countries` has another primary key in source `erp_us`",
        "source `erp` has no table `ref.Counties`, which `erp_us` has",
    ]


def test_two_spellings_of_a_renamed_column(project):
    write_pipeline(project, "tables: {dbo.Log: {columns: {At: a, AT: b}}}")
    assert codes(project) == ["E103"]


def test_a_fault_that_many_tables_share_does_not_flood_the_terminal(project):
    tables = "".join(f"  t{i}:\n" for i in range(25))
    write_pipeline(project, f"defaults: {{add_columns: {{_op: run_id}}}}\ntables:\n{tables}", False)
    text = project.mdpc("check", status=1).stderr
    assert text.count("error[E306]") == 10 and "and 15 more of E306" in text
    assert len(faults(project)) == 25
