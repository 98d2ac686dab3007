"""No answer is half built unless the request allows it, and each says how fresh it is."""

import time

import pytest

from tests.support.program import events_graph
from tools.service import eventually

QUERY = "select * from features"


def ask_every_way(service, **need):
    http = service.http
    return [
        http.get("/v1/features", params={"key": 1, **need}),
        http.post("/v1/features", json={"keys": [1], **need}),
        http.post("/v1/features", json={"keys": [1]}, params=need),
        http.post("/v1/query", json={"sql": QUERY, **need}),
        http.post("/v1/query", json={"sql": QUERY}, params=need),
    ]


def assert_refused(answers, words):
    for answer in answers:
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1"), answer.text
        assert words in answer.json()["error"]


def counting_graph():
    return events_graph("a.csv", {"ts": "timestamp"}, "count(*) as n", date_key="ts")


@pytest.fixture
def events(project):
    project.graph(counting_graph())
    project.write("a.csv", "k,ts\n1,2024-01-01\n1,2024-01-02\n")
    return project


def test_no_answer_of_a_backfill_has_only_some_of_the_records(project):
    project.graph(events_graph("a.csv", {}, "count(*) as n"))
    project.write("a.csv", "k\n" + "1\n" * 100000)
    project.limits = {"source_rows": 16}
    service = project.serve(until="listening")
    while (answer := service.http.get("/v1/features?key=1")).status_code == 503:
        assert service.process.poll() is None
    assert answer.json()["rows"][0]["e_n"] == 100000


def test_a_new_node_is_waited_for_unless_a_stale_answer_will_do(events):
    events.run("ingest")
    graph = counting_graph()
    visits = {"source": "b.csv", "prefix": "v", "columns": {"k": "int"}, "static": True}
    graph["nodes"]["visits"] = {**visits, "reduce": "count(*) as n"}
    graph["edges"].append({"from": "things.id", "to": "visits.k"})
    events.graph(graph)
    service = events.serve(until="source_stalled")
    assert_refused(ask_every_way(service), "stale=ok")
    assert_refused(ask_every_way(service, stale="ok", max_age="1d"), "catching up")
    for answer in ask_every_way(service, stale="ok"):
        [row] = answer.json()["rows"]
        assert (row["e_n"], row["v_n"], answer.json()["age"]) == (2, 0, None)
    assert service.get("/v1/status")["age"] is None

    events.write("new", "k\n1\n").rename(events.folder / "b.csv")
    service.wait_for("ready")
    eventually(lambda: service.get("/v1/status")["watermark"] == "2024-01-02T00:00:00Z")
    for answer in ask_every_way(service, max_age="1d"):
        assert answer.json()["rows"][0]["v_n"] == 1
        assert answer.json()["watermark"] == "2024-01-02T00:00:00Z"
        assert 0 <= answer.json()["age"] < 86400


def test_a_quiet_source_stays_fresh_and_a_stalled_one_ages(events):
    service = events.serve()

    def is_fresh_as_of(moment):
        age = service.get("/v1/features", key=1)["age"]
        return age < time.monotonic() - moment - 0.5

    ready_at = time.monotonic()
    eventually(lambda: is_fresh_as_of(ready_at))

    events.write("a.csv", "1,soon\n", "a")
    service.wait_for("source_stalled")
    stalled_at = time.monotonic()
    eventually(lambda: service.http.get("/v1/features?key=1&max_age=1.5").status_code == 503)
    eventually(lambda: service.get("/v1/status")["age"] > 1.5)
    assert_refused(ask_every_way(service, max_age=1.5), "allowed is 1.5")
    assert_refused(ask_every_way(service, max_age="1s", stale="ok"), "allowed is 1")
    stalled_for = time.monotonic() - stalled_at
    for answer in ask_every_way(service):
        assert answer.json()["rows"][0]["e_n"] == 2 and answer.json()["age"] >= stalled_for

    events.write("new", "k,ts\n1,2024-01-01\n1,2024-01-02\n1,2024-01-03\n").rename(
        events.folder / "a.csv"
    )
    eventually(lambda: service.features(1, max_age=1.5)["e_n"] == 3)


def test_a_need_that_cannot_be_read_is_refused(events):
    service = events.serve()
    for need, words in (
        ({"stale": "yes"}, 'must be "ok"'),
        ({"max_age": 0}, "is not an age"),
        ({"max_age": -1.5}, "is not an age"),
        ({"max_age": "nan"}, "is not an age"),
        ({"max_age": [1, 2]}, "twice"),
    ):
        for answer in ask_every_way(service, **need):
            assert answer.status_code == 400 and words in answer.json()["error"]
    both = service.http.post("/v1/features?max_age=5", json={"keys": [1], "max_age": 9})
    assert both.status_code == 400 and "twice" in both.text
    assert "is a folder" in events.refusal("get", "--max-age", "5s", 1, status=2)
