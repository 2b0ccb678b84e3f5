"""Discovery and loads against an OData v4 server by others: SAP's, from npm."""

import json
import subprocess
import urllib.request
from pathlib import Path

import pytest
from deltalake import DeltaTable
from support.project import REPOSITORY
from support.web import metadata

MODULES = REPOSITORY / ".deps/odata/node_modules"
ITEM = {
    "*id": "Int32",
    "name": "String",
    "price": 'Decimal Precision="9" Scale="2"',
    "changed": "DateTimeOffset",
}


def item(number, day):
    name = "it's hidden" if number == 2 else f"né & {number}"
    return {"id": number, "name": name, "price": 1.25, "changed": f"2024-03-{day:02}T10:00:00Z"}


@pytest.fixture
def url(project):
    folder = project.write("served/metadata.xml", metadata({"Items": ITEM})).parent
    project.write("served/Items.json", [item(1, 1), item(2, 9), item(3, 5), item(4, 3)])
    command = ["node", Path(__file__).with_name("odata_server.js"), MODULES, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(line.split()[1] for line in server.stdout if line.startswith("port "))
            yield f"http://127.0.0.1:{port}/data"
        finally:
            server.kill()


def test_incremental_load(project, url):
    table = {"load": "incremental", "watermark": "changed", "where": "id ne 2", "retry": 0}
    project.spec(
        {
            "project": "others",
            "platforms": ["local"],
            "connections": {"api": "odata", "lake": "lakehouse"},
            "environments": {"local": {"api": {"url": url}}},
            "pipelines": {"load": {"source": "api", "target": "lake", "tables": {"Items": table}}},
        }
    )
    project.mdpc("discover", "specs")
    assert "3 rows read, 3 written" in project.run().output

    added = json.dumps(item(5, 7)).encode()
    request = urllib.request.Request(f"{url}/Items", added, {"Content-Type": "application/json"})
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
    assert "2 rows read, 1 written" in project.run().output
    rows = DeltaTable(project.lake / "Tables/dbo/Items").to_pyarrow_table().to_pylist()
    assert sorted((r["id"], r["name"], str(r["price"]), r["changed"].day) for r in rows) == [
        (number, f"né & {number}", "1.25", day) for number, day in ((1, 1), (3, 5), (4, 3), (5, 7))
    ]
