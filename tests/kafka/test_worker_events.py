"""A group scores and records events, and takes pushed rows, as one service does."""

import json
import random

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

from tests.kafka.test_events import as_message
from tests.kafka.test_worker_answers import in_any_order
from tests.kafka.test_worker_forget import TOKEN, remote
from tests.kafka.test_workers import counting_graph, counts
from tests.support.payments import as_exported, exported, histories, payments_graph, record
from tools.service import eventually


def by_hand(requests):
    """For requests that were recorded one after another."""
    wanted = {}
    for number, request in enumerate(requests):
        card = [each["amount"] for each in requests[:number] if each["card"] == request["card"]]
        shop = sum(each["shop"] == request["shop"] for each in requests[:number])
        wanted[request["id"]] = [len(card), sum(card) if card else None, shop]
    return wanted


def test_events_are_scored_recorded_exported_and_erased(project, new_topic, group, workers):
    rng, topic, sink = random.Random(1), new_topic(3), new_topic()
    section = counting_graph(topic, group, checkpoint_every="1s")["workers"]
    graph = payments_graph({"source": topic.source}, entity="card", workers=section)
    project.graph({**graph, "sink": {"to": sink.source}})
    first, second = workers.start("a"), workers.start("b")
    workers.settle()
    requests = [
        {"id": id, "card": rng.randrange(4), "shop": rng.choice("ab"), "amount": float(id)}
        for id in range(40)
    ]
    served = [record(rng.choice([first, second]), request)[0] for request in requests[:20]]
    assert record(first, requests[5]) == record(second, requests[5]) == [served[5]]
    unrecorded = second.http.post("/v1/features", json={"rows": [requests[20]]}).json()["rows"]
    assert histories(unrecorded) == {20: by_hand(requests)[20]}
    assert first.http.post("/v1/features", json={"rows": [{}], "record": True}).status_code == 400

    workers.kill("a")
    served += [record(second, request)[0] for request in requests[20:30]]
    third = workers.start("c")
    workers.settle()
    served += [record(rng.choice([second, third]), request)[0] for request in requests[30:]]
    assert histories(served) == by_hand(requests)
    asked = remote(project, third)
    assert exported(asked, *TOKEN) == as_exported(served)
    eventually(lambda: histories(sink.last_rows().values()) == by_hand(requests))

    topic.send(*map(as_message, served))
    project.run("ingest")
    third.wait_for_a_look()
    project.write(
        "spine.csv",
        "card,shop,ts,amount,note\n1,a,2030-01-01,1,x\n2,b," + served[9]["pay_ts"] + ",2,y\n",
    )
    for verb, *flags in (
        ("export", "--from", served[10]["pay_ts"], "--to", served[20]["pay_ts"]),
        ("export", "--slice-key", 1),
        ("export", "--spine", "spine.csv"),
        ("query", "select pay_id, card_n from features order by card_n desc, pay_id limit 5"),
        (
            "query",
            "select card, count(*) from by_card group by card",
            "--cut",
            served[30]["pay_ts"],
        ),
        ("get", 7),
        ("get", "--row", json.dumps({"card": 1, "ts": served[30]["pay_ts"]})),
    ):
        rows = project.rows(verb, *flags)
        assert rows and asked.rows(verb, *TOKEN, *flags) == rows, flags
    assert [row["known"] for row in asked.rows("get", *TOKEN, 7, 99)] == [True, False]
    assert (
        json.loads(asked.run("explain", *TOKEN, 30, "card_n", "--format", "json").stdout)["value"]
        == served[30]["card_n"]
    )
    asked.run("export", *TOKEN, "--per-shard", "-o", "parts", "--format", "jsonl")
    lines = [line for part in project.folder.glob("parts/*.jsonl") for line in part.open()]
    assert in_any_order(map(json.loads, lines)) == in_any_order(project.rows("export"))

    order = ("--by", "payments.card", 1)
    assert asked.run("forget", *TOKEN, *order).stdout == project.run("forget", *order).stdout
    left = [request for request in requests if request["card"] != 1]
    assert histories(remote(project, second).rows("export", *TOKEN)) == by_hand(left)
    eventually(lambda: set(sink.last_rows()) == {str(request["id"]) for request in left})


def test_pushed_rows_show_at_once_and_outlast_every_disk(project, topic, group, workers):
    graph = counting_graph(topic, group, 3, checkpoint_every="1s")
    graph["nodes"]["events"]["source"] = "push://"
    project.graph(graph)
    first, second = workers.start("a"), workers.start("b")
    workers.settle()
    rows = [{"k": key, "x": 1} for key in range(8)]
    for count in range(1, 11):
        writer, reader = (first, second) if count % 2 else (second, first)
        assert writer.http.post("/v1/events/events", json={"rows": rows}).json() == {"recorded": 8}
        assert counts(reader, range(8)) == [count] * 8
    eventually(lambda: first.node("events")["records"] == 80)
    workers.kill_all()
    third = workers.start("c")
    workers.settle()
    assert counts(third, range(8)) == [10] * 8


@pytest.mark.peers
def test_a_worker_that_has_missed_deleted_entries_starts_from_a_checkpoint(
    project, topic, group, workers
):
    section = counting_graph(topic, group, 1, checkpoint_every="1s")["workers"]
    project.graph(payments_graph({"source": "push://"}, workers=section))
    requests = [{"id": id, "card": 1, "shop": "a", "amount": 1.0} for id in range(4)]
    first = workers.start("a")
    workers.settle()
    workers.start("b", until="joining")
    record(first, requests[0])
    workers.stop("b")
    record(first, requests[1])
    record(first, requests[2])

    def first_offset():
        asked = {TopicPartition(f"{group.name}.journal", 0): OffsetSpec.earliest()}
        [found] = group.broker.admin.list_offsets(asked).values()
        return found.result().offset

    eventually(lambda: first_offset() == 3, 300, pause=1)
    second = workers.start("b", until="joining")
    assert second.events("store_outdated")
    record(second, requests[3])
    assert histories(remote(project, second).rows("export", *TOKEN)) == by_hand(requests)
