"""Repartitioned rows reach their shard once, whatever the relay's topic loses or limits."""

import json
import random

from confluent_kafka import OFFSET_END, Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.kafka.conftest import Topic
from tests.kafka.test_workers import counting_graph, counts, forget_the_start
from tests.support.program import events_graph
from tools.service import eventually

KEYS = range(6)


def relay_of(group):
    topics = group.broker.admin.list_topics().topics
    [name] = [name for name in topics if name.startswith(f"{group.name}.events.")]
    return Topic(group.broker, name)


def send_round(topic):
    """Two good records for each key, a bad one and one with no key."""
    for partition in (0, 1):
        topic.send(*({"k": key, "x": 1} for key in KEYS), partition=partition)
    topic.send("not JSON", {"k": None, "x": 1}, partition=1)


def wait_for_rounds(worker, rounds):
    def totals():
        node = worker.node("events")
        return node["rows"], node["rejects"], node["keyless"], node["trouble"]

    eventually(lambda: totals() == (2 * len(KEYS) * rounds, rounds, rounds, None))
    eventually(lambda: counts(worker, KEYS) == [2 * rounds] * len(KEYS))


def roll_shard_0_back(project, group, workers, topic):
    """Its last checkpoint has one round, and the relay's topic has lost the second."""
    project.graph(counting_graph(topic, group, checkpoint_every="1h"))
    send_round(topic)
    wait_for_rounds(workers.start("a"), 1)
    workers.stop("a")
    worker = workers.start("a")
    send_round(topic)
    wait_for_rounds(worker, 2)
    workers.kill("a")
    relay = relay_of(group)
    for deletion in group.broker.admin.delete_records(
        [TopicPartition(relay.name, 0, OFFSET_END)]
    ).values():
        deletion.result()


def test_rows_that_a_relay_has_lost_are_read_again(project, new_topic, group, workers):
    topic = new_topic(2)
    roll_shard_0_back(project, group, workers, topic)
    worker = workers.start("b")
    assert "has lost its messages" in worker.wait_for("source_stalled")["message"]
    wait_for_rounds(worker, 2)
    send_round(topic)
    wait_for_rounds(worker, 3)

    relay = relay_of(group)
    group.broker.admin.delete_topics([relay.name])[relay.name].result()
    send_round(topic)
    wait_for_rounds(worker, 4)


def test_a_shard_stalls_if_the_source_has_lost_those_rows_too(project, new_topic, group, workers):
    topic = new_topic(2)
    roll_shard_0_back(project, group, workers, topic)
    forget_the_start(topic)
    worker = workers.start("b")
    eventually(lambda: "retention deleted the offsets from 6 to 11" in worker.log())
    assert worker.http.post("/v1/query", json={"sql": "select * from features"}).status_code == 503


def set_largest_message(topic, size):
    entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", topic.name, incremental_configs=[entry])
    topic.broker.admin.incremental_alter_configs([resource])[resource].result()


def test_only_a_single_record_can_be_over_the_limit_on_a_message(
    project, new_topic, group, workers
):
    topic = new_topic(1, {"max.message.bytes": "4000000"})
    graph = counting_graph(topic, group, 1)
    graph["nodes"] = events_graph(topic.source, {"s": "string"}, "count(s) as n")["nodes"]
    project.graph(graph)
    workers.start("a")
    workers.settle()
    workers.stop("a")
    set_largest_message(relay_of(group), 1 << 20)
    noise = random.Random(1).randbytes
    topic.send(*({"k": 1, "s": noise(20_000).hex()} for _ in range(100)))
    worker = workers.start("a")
    eventually(lambda: counts(worker, [1]) == [100])

    large = Producer({"bootstrap.servers": topic.broker.address, "message.max.bytes": 4000000})
    large.produce(topic.name, json.dumps({"k": 1, "s": noise(1 << 20).hex()}))
    assert large.flush(60) == 0
    eventually(lambda: "Broker: Message size too large" in worker.log())
    assert "raise the topic's max.message.bytes" in worker.log()
    set_largest_message(relay_of(group), 4 << 20)
    eventually(lambda: counts(worker, [1]) == [101])
