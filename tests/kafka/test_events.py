"""Recorded requests that then come from Kafka, and the sinks of events and of shared rows."""

import json
import random

import pytest
import yaml

from tests.kafka.test_sink import wait_for_round
from tests.support.payments import as_exported, exported, histories, payments_graph, record
from tests.system.test_erasing_shared_rows import TRANSFERS
from tools.service import eventually


def as_message(row):
    return {name: row[f"pay_{name}"] for name in ("id", "card", "shop", "ts", "amount")}


@pytest.mark.parametrize("closed", ["left", "right"])
def test_a_burst_equals_a_later_export_through_a_kill_and_its_messages(project, new_topic, closed):
    rng, topic, served = random.Random(1), new_topic(3), []
    project.graph(payments_graph({"source": topic.source}, closed=closed))
    project.limits = {"flush_bytes": 8000, "history_rows": 20, "chunk_rows": 8, "block_rows": 50}
    service, delivered = project.serve(), 0
    for number in range(200):
        request = {"id": number, "card": 17, "shop": rng.choice("ab"), "amount": rng.random() * 99}
        if number % 10 == 9:  # A tie, which only the order of recording can settle.
            request["ts"] = served[-1]["pay_ts"]
        served += record(service, request)
        if number % 45 == 44:
            late = rng.sample(served[delivered:], len(served) - delivered)
            topic.send(*map(as_message, late))
            delivered = len(served)
        if number % 70 == 69:
            service.kill()
            service = project.serve()
    topic.send(*map(as_message, served))
    eventually(lambda: service.node("payments")["records"] == 400 + delivered)
    assert served[-2]["card_n"] == 198 + (closed == "right")
    assert exported(project) == as_exported(served)
    service.stop()
    project.run("verify")


def test_the_sink_gets_each_event_once(project, new_topic):
    source, sink = new_topic(2), new_topic()
    project.graph(payments_graph({"source": source.source}, sink={"to": sink.source}))
    first = {"id": 1, "card": 17, "shop": "a", "ts": "2025-01-02", "amount": 1.0}
    source.send(first, key="17")
    service = project.serve()
    eventually(sink.messages)
    [second] = record(service, {**first, "id": 2, "ts": "2025-01-03"})
    eventually(lambda: len(sink.messages()) == 2)
    wait_for_round(service)
    service.stop()

    source.send(as_message(second), {**first, "amount": 5.0}, key="17")
    source.send({**first, "id": 3, "ts": "2025-01-01"})
    service = project.serve()
    wait_for_round(service)
    sent = [json.loads(value) for _, value in sink.messages()]
    assert list(histories(sent).items()) == [(1, [0, None, 0]), (2, [1, 1.0, 1]), (3, [0, None, 0])]
    assert len(sent) == 3

    project.run("forget", "--by", "payments.card", 17)
    eventually(lambda: sink.last_rows() == {})


def test_an_entity_s_row_is_sent_for_recorded_and_erased_rows_that_it_shares(project, topic):
    graph = yaml.safe_load(TRANSFERS.replace("transfers.csv", "push://"))
    project.graph({**graph, "sink": {"to": topic.source}})
    service = project.serve()
    wait_for_round(service)

    def counts():
        return {key: [row["out_n"], row["in_n"]] for key, row in topic.last_rows().items()}

    rows = [{"id": i, "payer": i, "payee": i + 1, "ts": "2025-01-01"} for i in (1, 2)]
    assert service.http.post("/v1/events/sent", json={"rows": rows}).status_code == 200
    eventually(lambda: counts() == {"1": [1, 0], "2": [1, 1], "3": [0, 1]})
    project.run("forget", 2)
    eventually(lambda: counts() == {})
