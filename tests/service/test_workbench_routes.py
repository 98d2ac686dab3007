"""The routes that the workbench's screens are drawn from."""

import csv
import io
import json
import socket

import fastavro
import yaml

from tests.support.program import events_graph, table_graph
from tests.support.shop import CUT, GRAPH
from tools.service import eventually

FULL, NARROW = "a-token-that-reads-all", "a-token-with-one-role"


def test_a_catalog_and_a_lineage_show_a_role_only_what_it_may_read(project, shop):
    graph = yaml.safe_load(GRAPH)
    graph["nodes"]["returns"]["roles"] = ["risk"]
    graph["nodes"]["orders"]["reduce"].append("sum(ret_n) as returned")
    project.graph(graph)
    project.write("token", f"{FULL}\n{NARROW} sales\n")
    service = project.serve("--token-file", "token")
    for path in ("/v1/catalog", "/v1/lineage", "/v1/history", "/v1/rejects"):
        assert service.http.get(path).status_code == 401

    service.http.headers["Authorization"] = f"Bearer {FULL}"
    catalog = service.get("/v1/catalog")
    features = {feature["name"]: feature for feature in catalog["features"]}
    assert ["cut_date", "cust_id", *features] == list(project.rows("export")[0])
    assert features["ord_spend_30d"]["sql"] == "sum(ord_amount), within 30d"
    assert [name for name, feature in features.items() if feature["is_label"]] == ["ord_next"]
    [table] = catalog["tables"]
    assert (table["name"], table["key"]) == ("orders", [{"name": "customer_id", "type": "int"}])
    assert (catalog["oldest"][:10], catalog["newest"][:10]) == ("2024-01-01", "2024-04-29")
    traced = project.run("plan", "--lineage", "ord_returned", "--format", "json").stdout
    assert service.get("/v1/lineage", column="ord_returned")["steps"] == json.loads(traced)

    service.http.headers["Authorization"] = f"Bearer {NARROW}"
    seen = {feature["name"] for feature in service.get("/v1/catalog")["features"]}
    assert seen == set(features) - {"ord_returned"}
    assert service.http.get("/v1/lineage?column=ord_returned").status_code == 400
    steps = service.get("/v1/lineage", column="ord_spend_30d")["steps"]
    assert "ord_amount" in [step["name"] for step in steps] and ".csv" not in json.dumps(steps)
    for path in ("/v1/history", "/v1/rejects?node=orders"):
        assert service.http.get(path).status_code == 403
    hidden = {"sql": "select ord_returned from features"}
    assert service.http.post("/v1/query/preview", json=hidden).status_code == 400
    assert service.http.post("/v1/query/download", json=hidden | {"format": "csv"}).is_client_error


def test_a_preview_and_a_download_have_the_rows_of_an_export(project, shop):
    http = project.serve().http
    asked = {"sql": "select * from features", "from": "2024-02-01", "to": "2024-05-01"}
    asked["every"] = "10d"
    flags = ["--from", asked["from"], "--to", asked["to"], "--every", asked["every"]]
    wanted = project.rows("export", *flags)
    preview = http.post("/v1/query/preview", json=asked).json()
    assert [column["name"] for column in preview["columns"]] == list(wanted[0])
    assert preview["rows"] == [list(row.values()) for row in wanted[:1000]] and preview["has_more"]
    exactly = {**asked, "sql": "select cust_id from features order by 1 limit 1000"}
    preview = http.post("/v1/query/preview", json=exactly).json()
    assert preview["rows"][-1] == [99] and not preview["has_more"]

    lines = http.post("/v1/query/download", json={**asked, "format": "jsonl"})
    assert [json.loads(line) for line in lines.text.splitlines()] == wanted
    assert int(lines.headers["Content-Length"]) == len(lines.content)
    assert "not final" in json.loads(lines.headers["Cutline-Warnings"])[0]
    final = http.post("/v1/query/download", json={**asked, "format": "avro", "final_only": True})
    labels = [row["ord_next"] for row in fastavro.reader(io.BytesIO(final.content))]
    assert labels == [row["ord_next"] for row in wanted if row["ord_next"] is not None] != []
    nothing = {"sql": "select * from features limit 0", "cut": CUT, "format": "jsonl"}
    assert http.post("/v1/query/download", json=nothing).content == b""
    for body, reason in (
        (asked, "needs `format`"),
        ({**asked, "format": "xls"}, "jsonl"),
        ({"sql": "select 1 from x", "format": "csv"}, "no table"),
    ):
        assert reason in http.post("/v1/query/download", json=body).json()["error"]


def test_a_download_is_safe_in_a_spreadsheet_and_is_whole_or_refused(project):
    project.graph(table_graph("a.csv", {"note": "string", "x": "int"}))
    project.write("a.csv", f"id,note,x\n1,=1+1,-5\n2,{'w' * 2**20},{2**63 - 1}\n")
    service = project.serve()

    def download(sql, **more):
        return service.http.post("/v1/query/download", json={"sql": sql, "format": "csv", **more})

    sql = 'select t_note as "=a", t_x from features where t_id = 1'
    assert download(sql).text.splitlines() == ["=a,t_x", "=1+1,-5"]
    text = download(sql, format="spreadsheet").text
    assert list(csv.reader(io.StringIO(text))) == [["'=a", "t_x"], ["'=1+1", "-5"]]
    assert download("select t_x + 1 from features").status_code == 422
    days = {"from": "2024-01-01", "every": "1d"}
    assert "256 MiB" in download("select * from features", **days, to="2024-12-01").json()["error"]

    body = json.dumps(
        {"sql": "select * from features", "format": "csv", "to": "2024-01-12", **days}
    )
    head = f"POST /v1/query/download HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    slow_readers = []
    for _ in range(4):
        slow_readers.append(socket.create_connection(("127.0.0.1", service.http.base_url.port), 30))
        slow_readers[-1].sendall(f"{head}\r\n\r\n{body}".encode())
        assert slow_readers[-1].recv(12) == b"HTTP/1.1 200"
    assert download("select t_id from features").status_code == 429
    for reader in slow_readers:
        reader.close()
    eventually(lambda: download("select t_id from features").status_code == 200)


def test_a_running_service_lists_its_rejects_and_remembers_its_progress(project):
    columns = {"x": "int", "ts": "timestamp"}
    graph = events_graph("a.csv", columns, "sum(x) as x", date_key="ts", on_error="quarantine")
    project.graph(graph)
    project.write("a.csv", "k,x,ts\n" + "1,1,2024-01-01\n" * 2000)
    service = project.serve()
    assert service.get("/v1/rejects", node="events") == {"total": 0, "rejects": []}
    project.write("a.csv", "".join(f"1,bad{i},2024-01-01\n" for i in range(120)), "a")
    project.write("a.csv", f"1,x{'é' * 2000},2024-01-01\n".encode() + b"1,\xff,2024-01-01\n", "a")
    eventually(lambda: service.get("/v1/rejects", node="events")["total"] == 122)
    first, second = (service.get("/v1/rejects", node="events", skip=n)["rejects"] for n in (0, 100))
    assert len(first) == 100
    for got, wanted in zip(first + second, project.rows("rejects"), strict=True):
        assert all(got[name] == wanted[name] for name in ("where", "reason", "encoding"))
        assert got["record"] == wanted["record"] or got["bytes"] > 2048
    assert second[-2]["record"] == "1,x" + "é" * 1022 and second[-1]["encoding"] == "hex"
    for query in ("", "node=event", "node=events&skip=-1", "node=events&limit=1"):
        assert service.http.get(f"/v1/rejects?{query}").status_code == 400

    def newest_point(**query):
        project.write("a.csv", "1,1,2024-03-01\n", "a")
        return (service.get("/v1/history", **query)["points"] or [{}])[-1]

    eventually(lambda: newest_point(node="events").get("rate"))
    assert newest_point(span="24h")["watermark"] == "2024-03-01T00:00:00Z"
    assert service.get("/v1/history", node="things")["points"] == []
    assert "24h" in service.http.get("/v1/history?span=1y").json()["error"]
