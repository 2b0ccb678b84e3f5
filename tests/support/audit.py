"""Made-up audit logs, and the three places where one can be kept."""

import csv
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from support.server import literal

NOW = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
COLUMNS = (
    "load_id seq kind status run_id started_at ended_at hi shape rows_read rows_written "
    "rows_deleted rows_rejected step error warnings"
).split()
SHAPE = ",(N'id',N'int'),(N'name',N'nvarchar(40)'),(N'at',N'datetime2(7)')"
FAILURES = [
    ("probe", "cannot connect to erp.example.com,1433: the connection was refused"),
    ("extract", "Transaction (Process ID 71) was deadlocked on lock resources"),
    ("test unique(id)", "3 rows failed the test unique(id)"),
    ("probe", "drift: column name was removed. Mend the source or the spec"),
]
WARNING = "12 rows failed the test not_null(name)"


def row(load, seq, hours_ago, status="ok", seconds=2, **more):
    ended = NOW - timedelta(seconds=round(hours_ago * 3600))
    given = {"load_id": load, "seq": seq, "kind": "load", "status": status, "run_id": f"run-{seq}"}
    given |= {"started_at": ended - timedelta(seconds=round(seconds, 3)), "ended_at": ended}
    if status == "ok":
        given |= {"shape": SHAPE, "hi": ended.isoformat(), "rows_read": 10, "rows_written": 9}
    return dict.fromkeys(COLUMNS) | given | more


def history(loads, days, runs_a_day, seed=1):
    """Runs in order. Volumes follow the week, and some tables fail, warn, drift or stop."""
    dice = random.Random(seed)
    sizes = [int(10 ** dice.uniform(2, 6)) for _ in loads]
    runs = days * runs_a_day
    for run in range(runs):
        hours_ago = (runs - 1 - run) * 24 / runs_a_day + 0.5
        weekend = (NOW - timedelta(hours=hours_ago)).weekday() > 4
        for number, (load, size) in enumerate(zip(loads, sizes, strict=True)):
            if number % 211 == 100 and hours_ago < 24 * (3 + number % 9):
                continue
            broken = number % 131 == 1 and hours_ago < 30
            if broken or dice.random() < 0.02 / runs_a_day * (run + 1 < runs):
                step, error = FAILURES[(number + 1) % 4] if broken else dice.choice(FAILURES[:2])
                yield row(load, run + 2, hours_ago, "failed", step=step, error=error)
                continue
            rows = int(size * dice.uniform(0.8, 1.2) * (1 + run / runs) * (0.3 if weekend else 1))
            more = {"rows_read": rows, "rows_written": rows, "seconds": dice.uniform(5, 9)}
            more["seconds"] += rows / 20000
            if number % 53 == 2 and hours_ago < 24 * (2 + number % 40):
                more["shape"] = SHAPE + ",(N'region',N'varchar(8)')"
            if number % 173 == 2:
                more["warnings"] = WARNING
            yield row(load, run + 2, hours_ago, **more)


def estate(project, count):
    """A spec of that many tables in up to six pipelines, some with parents. Returns their ids."""
    names = ["customers", "orders", "order_lines", "products", "invoices", "payments", "stores"]
    areas = ["sales", "finance", "stock", "people", "fleet", "service"]
    pipelines, ids = {}, []
    for number in range(count):
        area, place = areas[number // 150 % 6], number % 150
        name = names[place % 7] + (f"_{number // 7:03}" if count > 7 else "")
        target = {"connection": "lake", "schema": area}
        source = "crm" if area in ("people", "service") else "erp"
        schedule = {"daily": ["05:00"]}
        pipeline = {"source": source, "target": target, "schedule": schedule, "tables": {}}
        tables = pipelines.setdefault(f"load_{area}", pipeline)["tables"]
        tests = [{"unique": ["id"]}, {"not_null": ["name"], "action": "warn"}]
        if place % 21 in (1, 2):
            parent = {"columns": ["id"], "table": list(tables)[-1], "to": ["id"]}
            tests.append({"references": parent})
        tables[f"dbo.{name}"] = {"tests": tests}
        ids.append(f"{area}.{name}")
    connections = {"erp": "sqlserver", "crm": "sqlserver", "lake": "lakehouse"}
    spec = {"project": "shop", "platforms": ["local"], "connections": connections}
    local = dict.fromkeys(["erp", "crm"], {"fixtures": "."})
    project.spec(spec | {"environments": {"local": local}, "pipelines": pipelines})
    return ids


def as_text(value):
    return value.isoformat(timespec="microseconds") if isinstance(value, datetime) else value


def write_lake(project, rows, table="*"):
    """A reset makes the state. It is the first row of that table's loads, so `seq` starts at 2."""
    project.mdpc("state", "specs", "reset", table)
    local = {"load_id": "load", "run_id": "run", "started_at": "started", "ended_at": "ended"}
    names = ", ".join(local.get(name, name) for name in COLUMNS)
    values = (
        [*map(as_text, each.values()), each["status"] == "ok" and each["kind"] != "backfill"]
        for each in rows
    )
    with closing(sqlite3.connect(project.lake / "state.sqlite")) as state, state:
        holes = "?, " * len(COLUMNS)
        state.executemany(f"INSERT INTO audit ({names}, is_state) VALUES ({holes}?)", values)


def write_csv(path, rows, **dialect):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_control(server, rows):
    def value(cell):
        return "NULL" if cell is None else literal(str(as_text(cell)))

    values = ", ".join(f"({', '.join(map(value, each.values()))})" for each in rows)
    server.execute(f"INSERT INTO mdpc.audit ({', '.join(COLUMNS)}) VALUES {values}")
