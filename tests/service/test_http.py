"""The service's routes, guards and limits."""

import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.program import events_graph, table_graph
from tests.support.shop import CUT
from tools.certificate import make_certificate
from tools.service import eventually

TOKEN = "a-token-of-enough-letters"


def refusal(response, status):
    assert response.status_code == status, response.text
    return response.json()["error"]


def connect(service):
    return socket.create_connection(("127.0.0.1", service.http.base_url.port), 30)


def test_lookups_and_queries_give_what_the_command_line_does(project, shop):
    service = project.serve()
    wanted = project.rows("get", "--cut", CUT, 3, 999, 5)
    assert service.get("/v1/features", key=[3, 999, 5], cut=CUT)["rows"] == wanted
    batch = service.http.post("/v1/features", json={"keys": [3, "999", 5], "cut": CUT})
    assert batch.json()["rows"] == wanted
    [(count,)] = shop.sql("select ord_n from features where cust_id = 3").fetchall()
    chosen = {"cut_date": f"{CUT}T00:00:00Z", "cust_id": 3, "ord_n": count, "known": True}
    assert service.features(3, cut=CUT, columns="ord_n") == chosen
    assert project.rows("get", "--cut", CUT, "--columns", "ORD_N, cust_id", 3) == [chosen]
    assert service.features(3)["cut_date"] > "2026"

    sql = "select customer_id, max(amount) from orders group by 1"
    for asked, flags in (
        ({"slice_percent": 12.5}, ["--slice-percent", 12.5]),
        ({"slice_keys": [3, "5"], "history": True}, ["--slice-keys", "3,5", "--history"]),
    ):
        answer = service.http.post("/v1/query", json={"sql": sql, **asked}).json()
        assert answer["rows"] == project.rows("query", *flags, sql) != []
    assert service.http.post("/v1/query", json={"sql": sql, "slice_keys": []}).json()["rows"] == []
    unfinished = {"sql": "select ord_next from features limit 1", "cut": "2030-01-01"}
    assert "not final" in service.http.post("/v1/query", json=unfinished).json()["warnings"][0]


def test_answers_fit_the_openapi_description(project, shop):
    project.write("graph.yaml", "log: {to: served}\n", "a")
    service = project.serve()
    description = service.get("/openapi.json")
    bodies = {"/v1/features": {"keys": [1, "2"]}, "/v1/query": {"sql": "select * from features"}}
    bodies["/v1/explain"] = {"key": 1, "column": "ord_spend_30d"}
    bodies["/v1/diff"] = {"graph": (project.folder / "graph.yaml").read_text()}
    bodies["/get-online-features"] = {"features": ["customers:ord_n"], "entities": {"id": [1]}}
    bodies["/v1/timeline"] = {"key": 1}
    bodies["/v1/reload"] = {"rebuild": []}
    bodies["/v1/events/{node}"] = {"rows": []}
    bodies["/v1/replay"] = {"limit": 5}
    bodies["/v1/profile"] = bodies["/v1/audit"] = {"cut": ["2024-02-01", CUT]}
    bodies["/v1/query/preview"] = bodies["/v1/query"]
    bodies["/v1/query/download"] = {**bodies["/v1/query"], "format": "csv"}
    queries = {"/v1/features": {"key": 1}, "/v1/lineage": {"column": "ord_n"}}
    queries["/v1/rejects"] = {"node": "orders"}

    def check(value, place):
        schema = place["content"]["application/json"]["schema"]
        jsonschema.validate(value, {**schema, "components": description["components"]})

    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            body = bodies[path] if method == "post" else None
            if body:
                check(body, operation["requestBody"])
            query = queries.get(path) if method == "get" else None
            response = service.http.request(
                method, path.format(node="orders"), json=body, params=query
            )
            assert response.status_code == 200
            if path not in ("/metrics", "/v1/query/download"):
                check(response.json(), operation["responses"]["200"])


def test_bad_requests_say_what_is_wrong(project, shop):
    http = project.serve().http
    for query, reason in {
        "": "needs `key`",
        "key=x": "is not an int",
        "key=1%002": "no NUL",
        "key=%FF": "not UTF-8",
        "key=1&cut=soon": "is not a time",
        "key=1&cut=now&cut=2020-01-01": "one cut",
        "key=1&colums=a": "columns",
        "key=1&columns=ord_m": "ord_n",
        "key=1&columns=ord_next": "is a label",
    }.items():
        assert reason in refusal(http.get(f"/v1/features?{query}"), 400)
    for body, reason in {
        b"": "JSON object",
        b"[1]": "it is an array",
        b'{"keys": [1.5]}': "whole number",
        b'{"keys": [null]}': "whole number",
        b'{"keys": [' + b"1," * 10000 + b"1]}": "10000 keys",
        b"[" * 100000: "depth",
    }.items():
        assert reason in refusal(http.post("/v1/features", content=body), 400)
    assert "no table" in refusal(http.post("/v1/query", json={"sql": "select 1 from x"}), 400)
    assert "path" in refusal(http.get("/v2"), 404)
    for path, methods in {
        "/v1/features": "GET, HEAD, POST",
        "/v1/query": "POST",
        "/healthz": "GET, HEAD",
    }.items():
        assert "method" in refusal(answer := http.delete(path), 405)
        assert answer.headers["Allow"] == methods
    assert "localhost" in refusal(http.get("/v1/status", headers={"Host": "shop.example"}), 403)
    assert http.get("/v1/status", headers={"Host": "localhost:1"}).status_code == 200


@pytest.mark.parametrize(("kind", "key"), [("int", 2**53 + 1), ("string", 'a/b +&%é"\n')])
def test_a_key_keeps_every_digit_and_letter(project, kind, key):
    project.graph(events_graph("a.csv", {}, ["count(*) as n"], key=kind))
    quoted = str(key).replace('"', '""')
    project.write("a.csv", f'k\n"{quoted}"\n9007199254740992\n"{quoted}"\n')
    service = project.serve()
    rows = service.http.post("/v1/features", json={"keys": [key, str(key)]}).json()["rows"]
    assert [(row["t_id"], row["e_n"]) for row in [*rows, service.features(key)]] == [(key, 2)] * 3


def test_beyond_loopback_it_needs_a_token(project, shop):
    assert "--token-file" in project.refusal("run", "--listen", "0.0.0.0:0", status=2)
    assert "is not an address" in project.refusal("run", "--listen", "7070", status=2)
    project.write("token", "short\n")
    assert "at least 16" in project.refusal("run", "--token-file", "token", status=2)


def test_a_token_and_tls_guard_all_that_shows_the_store(project, shop):
    certificate, both = make_certificate(project.folder)
    assert "both" in project.refusal("run", "--tls-cert", certificate, status=2)
    wrong = ["--tls-cert", certificate, "--tls-key", certificate, "--listen", "127.0.0.1:0"]
    assert "its own key" in project.refusal("run", *wrong, status=2)
    project.write("token", f"\ufeff{TOKEN}\r\n")
    service = project.serve("--token-file", "token", "--tls-cert", certificate, "--tls-key", both)
    trusting = ssl.create_default_context(cafile=certificate)
    with httpx.Client(base_url=service.url, verify=trusting, trust_env=False) as http:
        for path in ("/v1/features?key=1", "/v1/status", "/metrics"):
            for token in ("x", TOKEN[:-1], TOKEN[:-1] + "?", TOKEN + "s"):
                refusal(http.get(path, headers={"Authorization": f"Bearer {token}"}), 401)
            refusal(http.get(path), 401)
            assert http.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        refusal(http.post("/v1/query", json={}), 401)
        assert [http.get(path).status_code for path in ("/", "/healthz", "/readyz")] == [200] * 3
    assert service.url.startswith("https") and TOKEN not in service.log()


def test_size_and_time_are_bounded(project, shop):
    project.limits = {"request_ms": 500}
    service = project.serve()
    for head, status in (
        (b"POST /v1/query HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n", b"413"),
        (b"POST /v1/query HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", b"501"),
    ):
        with connect(service) as caller:
            caller.sendall(head)
            assert status in caller.recv(100)
    with connect(service) as slow, pytest.raises(ConnectionError):
        slow.sendall(b"GET / HTTP/1.1\r\nX: ")
        for _ in range(300):
            slow.sendall(b"x")
            time.sleep(0.1)


def test_a_chunked_body_is_read_up_to_the_limit(project, shop):
    service = project.serve()

    def post(size):
        body = b'{"keys": [3, 5]}'.rjust(size)
        pieces = (body[first : first + 5000] for first in range(0, size, 5000))
        answer = service.http.post("/v1/features", content=pieces)
        assert answer.request.headers["Transfer-Encoding"] == "chunked"
        return answer

    assert "1 MiB" in refusal(post(2**20 + 1), 413)
    for size in (16, 2**20):
        assert [row["cust_id"] for row in post(size).json()["rows"]] == [3, 5]


def test_a_long_query_is_stopped_and_only_two_run_at_once(project):
    project.graph(table_graph("a.csv", {"x": "int"}))
    project.write("a.csv", "id,x\n" + "".join(f"{i},{i}\n" for i in range(100000)))
    project.limits = {"request_ms": 1500}
    service = project.serve()
    cuts = [f"{year}-01-01" for year in range(1000, 9999)]
    endless = {"sql": "select t_id from features where ln(t_x + epoch(cut_date)) < -1", "cut": cuts}
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: service.http.post("/v1/query", json=endless), range(3))
        assert service.features(7)["t_x"] == 7
        assert sorted(answer.status_code for answer in answers) == [429, 503, 503]
    service.stop()
    project.limits = {}
    large = {"sql": "select * from features", "cut": cuts}
    assert "16 MiB" in refusal(project.serve().http.post("/v1/query", json=large), 400)


def test_metrics_are_in_prometheus_format(project):
    graph = events_graph(
        "a.csv", {"ts": "timestamp"}, ["count(*) as n"], date_key="ts", on_error="quarantine"
    )
    name = 'odd "name\\'
    graph["nodes"][name] = graph["nodes"].pop("events")
    graph["edges"][0]["to"] = f"{name}.k"
    project.graph(graph)
    project.write("a.csv", "k,ts\n2,2024-01-01\n1,2024-01-02\nx,2024-01-02\n")
    service = project.serve()
    eventually(lambda: service.node(name)["watermark"])
    project.write("a.csv", "1,2024-01-01\n", "a")
    eventually(lambda: service.node(name)["records"] == 4)
    assert service.features(1)["e_n"] == 2

    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    of_node = {each.name[8:]: each.value for each in samples if each.labels == {"node": name}}
    assert of_node == {
        "records_total": 4,
        "late_records_total": 1,
        "keyless_records_total": 0,
        "rejected_records": 1,
        "rows": 3,
        "node_watermark_seconds": 1704153600,
        "lag_bytes": 0,
        "source_stalled": 0,
    }
    whole = {each.name[8:]: each.value for each in samples if not each.labels}
    assert whole["ready"] == whole["lookup_seconds_count"] == 1
    assert whole["age_seconds"] >= 0
    assert whole["commit_seconds_count"] > 1 and whole["store_bytes"] > 0
