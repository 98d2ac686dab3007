"""Messages that come after a handover with an earlier date, and messages with no key."""

import struct

from confluent_kafka import Consumer, TopicPartition

from tests.kafka.test_workers import counting_graph
from tests.support.program import events_graph
from tools.service import eventually

COLUMNS = {"id": "int", "at": "timestamp", "x": "int"}
HANDOVER_MS = 1_748_736_000_000


def after_history(project, topic, **more):
    project.write("old.csv", "k,id,at,x\n" + "".join(f"{n},{n},2025-05-10,1\n" for n in range(8)))
    source = [{"uri": "old.csv", "until": "2025-06-01"}, topic.source]
    return events_graph(source, COLUMNS, "sum(x) as x", date_key="at", **more)


def test_with_no_primary_key_a_message_produced_after_the_handover_is_quarantined(project, topic):
    project.graph(after_history(project, topic))
    topic.send({"k": 1, "id": 9, "at": "2025-05-10", "x": 2}, timestamp=HANDOVER_MS - 1)
    topic.send({"k": 1, "at": "2025-05-11", "x": 4}, timestamp=HANDOVER_MS)
    topic.send({"k": 1, "at": "2025-06-01", "x": 8}, timestamp=HANDOVER_MS)
    assert project.snapshot()[1] == project.snapshot("--retry-rejects")[1] == [9]
    [reject] = project.rows("rejects")
    assert reject["where"].endswith("@1") and "produced after" in reject["reason"]


def test_a_group_looks_up_late_messages_and_counts_keyless_ones(project, new_topic, group, workers):
    topic = new_topic(3)
    graph = after_history(project, topic, primary_key="id")
    project.write("old.csv", ",50,2025-05-10,1\n", "a")
    project.graph(graph | {"workers": counting_graph(topic, group)["workers"]})
    for partition in range(3):
        topic.send({"id": 60 + partition, "at": "2025-06-02"}, partition=partition)
    for n in range(16):
        topic.send({"k": (n + 1) % 8, "id": n, "at": f"2025-05-{10 + n}", "x": 10}, partition=n % 3)
    topic.send({"k": 0, "id": 70, "at": "2026-06-01", "x": 0}, partition=0)
    worker = workers.start("a")
    workers.settle()
    assert [row["e_x"] for row in worker.get("/v1/features", key=list(range(8)))["rows"]] == [
        11
    ] * 8
    eventually(lambda: worker.node("events")["keyless"] == 4)
    eventually(lambda: worker.node("events")["watermark"] == "2025-06-01T23:59:00Z")


def test_a_gap_in_a_relay_stalls_its_node_until_the_rows_come(
    project, broker, new_topic, group, workers
):
    topic = new_topic(1)
    project.graph(counting_graph(topic, group, shards=1))
    topic.send({"k": 1, "x": 1})
    worker = workers.start("a")
    eventually(lambda: worker.node("events")["rows"] == 1)
    topics = broker.admin.list_topics().topics
    [relay] = [name for name in topics if name.startswith(f"{group.name}.events.")]
    reader = Consumer({"bootstrap.servers": broker.address, "group.id": relay})
    reader.assign([TopicPartition(relay, 0, 0)])
    parcel = bytearray(reader.poll(30).value())
    reader.close()
    # The same rows, as if they came from offset 2 and the parcel before them was lost.
    struct.pack_into("<qq", parcel, 16, 2, 3)
    topic.producer.produce(relay, bytes(parcel), partition=0)
    topic.producer.flush()
    eventually(lambda: "lacks the rows" in (worker.node("events")["trouble"] or ""))
    topic.send({"k": 1, "x": 2}, {"k": 1, "x": 4})
    eventually(lambda: not worker.node("events")["trouble"])
    eventually(lambda: worker.features(1)["e_x"] == 7)
