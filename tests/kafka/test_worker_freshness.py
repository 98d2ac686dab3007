"""A group refuses and describes stale answers as one service does, however it is asked."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import cutline
from tests.kafka.test_workers import counting_graph, send_keyed
from tests.service.test_freshness import ask_every_way, assert_refused
from tests.support.program import events_graph
from tools.service import eventually

TOKEN = ("--token-file", "token")


def test_a_shard_that_is_behind_answers_only_those_who_allow_it(project, new_topic, group, workers):
    topic = new_topic(2)
    graph = counting_graph(topic, group)
    visits = {"source": "b.csv", "prefix": "v", "columns": {"k": "int"}, "reduce": "count(*) as n"}
    graph["nodes"]["visits"] = visits
    graph["edges"].append({"from": "things.id", "to": "visits.k"})
    project.graph(graph)
    send_keyed(topic, [1, 1])
    worker = workers.start("a")
    project.store = worker.url

    def session(**need):
        return cutline.Session(worker.url, token_file=workers.token_file, **need)

    eventually(lambda: worker.get("/v1/status")["shards"][0]["state"] == "catching up")
    eventually(lambda: worker.get("/v1/status")["shards"][1]["state"] == "catching up")
    eventually(lambda: worker.features(1, stale="ok")["e_n"] == 2)
    assert_refused(ask_every_way(worker), "stale=ok")
    for answer in ask_every_way(worker, stale="ok"):
        assert (answer.json()["rows"][0]["v_n"], answer.json()["age"]) == (0, None)
    for command in (["get", 1], ["export"]):
        assert "--stale" in project.refusal(*command, *TOKEN)
        assert project.rows(*command, *TOKEN, "--stale")[0]["e_n"] == 2
    with session() as strict, pytest.raises(cutline.SurroundingsError, match="stale=True"):
        strict.get(1)
    with session(stale=True) as lenient:
        assert lenient.get(1)["e_n"] == 2

    project.write("new", "k\n1\n").rename(project.folder / "b.csv")
    workers.settle()
    for answer in ask_every_way(worker, max_age="1h"):
        assert answer.json()["rows"][0]["v_n"] == 1 and 0 <= answer.json()["age"] < 3600

    project.write("b.csv", "one\n", "a")
    eventually(lambda: all(shard["age"] > 3 for shard in worker.get("/v1/status")["shards"]))
    assert worker.get("/v1/status")["age"] > 3
    assert_refused(ask_every_way(worker, max_age=1), "allowed is 1")
    assert all(answer.json()["age"] > 1 for answer in ask_every_way(worker))
    for command in (["get", 1], ["export"], ["export", "--per-shard", "-o", "parts"]):
        assert "seconds ago" in project.refusal(*command, *TOKEN, "--max-age", "1s")
    assert project.rows("get", 1, *TOKEN, "--max-age", "1h")[0]["v_n"] == 1
    with (
        session(max_age=timedelta(seconds=1)) as strict,
        pytest.raises(cutline.SurroundingsError, match="seconds ago"),
    ):
        strict.export().to_arrow()


def test_an_owner_stops_a_slow_key_and_says_when_it_is_busy(project, new_topic, group, workers):
    slow = "count(*) filter (where s ~ '[a-z]+[0-9]' or cut_date is null) as n"
    section = counting_graph(new_topic(1), group, shards=1)["workers"]
    project.graph({**events_graph("a.csv", {"s": "string"}, slow), "workers": section})
    project.write("a.csv", "k,s\n2,a1\n" + "".join(f"1,{'a' * (6000 + i)}\n" for i in range(2000)))
    project.limits |= {"request_ms": 3000, "heavy_lookups": 1}
    workers.variables = project.environment()
    worker = workers.start("a")
    workers.settle()
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: worker.http.get("/v1/features?key=1"), range(6))
        assert worker.features(2)["e_n"] == 1
        assert {answer.status_code for answer in answers} == {429, 503}
