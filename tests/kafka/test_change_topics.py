"""What a broker, a service and a group do with change events. test_debezium.py has real ones."""

import json
import time

import pytest

from tests.kafka.changing_tables import NO_ROW, compact, wait_until
from tests.support.program import table_graph
from tools.service import eventually

UNCHANGED = "__debezium_unavailable_value"


def send(topic, op, key=None, partition=0, headers=None, time_ms=None, **row):
    side = {"before" if op == "d" else "after": key and {"id": key, **row}}
    event = {"op": op, "ts_ms": time_ms or time.time_ns() // 10**6, **side}
    key_text = key and json.dumps({"id": key})
    topic.send(event, key=key_text, partition=partition, headers=headers or {})


def delete(topic, key):
    send(topic, "d", key)
    topic.send(None, key=json.dumps({"id": key}))


def keys_in(project, *arguments):
    return sorted(project.snapshot(*arguments, cut="2100-01-01"))


def read_two_rows(project, new_topic):
    topic = new_topic(1, {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0"})
    project.graph(table_graph(topic.source, {}, envelope="debezium"))
    send(topic, "c", 1)
    send(topic, "c", 2)
    assert keys_in(project) == [1, 2]
    return topic


def test_a_tombstone_deletes_when_compaction_has_left_nothing_else(project, new_topic):
    topic = read_two_rows(project, new_topic)
    delete(topic, 1)
    compact(topic)
    assert [value for key, value in topic.messages() if key == '{"id": 1}'] == [None]
    assert keys_in(project) == [2]


def lose_a_delete(topic):
    topic.broker.alter_topic(topic.name, {"delete.retention.ms": "5000", "segment.ms": "1"})
    delete(topic, 1)

    def has_lost_the_delete():
        topic.send(None, key=NO_ROW)
        return '{"id": 1}' not in dict(topic.messages())

    wait_until(has_lost_the_delete, "the tombstone to go")


def test_a_reader_that_may_have_missed_a_tombstone_stops(project, new_topic):
    topic = read_two_rows(project, new_topic)
    lose_a_delete(topic)
    refusal = project.refusal("ingest")
    assert f"{topic.name}[0]: the offsets from 2 to" in refusal
    assert "delete.retention.ms (5000)" in refusal and "--rebuild things" in refusal
    project.run("backup", "behind")
    project.graph(table_graph(topic.source + "?on_gap=skip", {}, envelope="debezium"))
    assert "may have dropped deletes" in project.run("ingest").stderr
    assert keys_in(project) == [1, 2]
    project.graph(table_graph(topic.source, {}, envelope="debezium"))
    project.store = "behind"
    assert keys_in(project, "--rebuild", "things") == [2]


def test_a_service_stalls_where_it_may_have_missed_a_tombstone(project, new_topic):
    topic = read_two_rows(project, new_topic)
    lose_a_delete(topic)
    service = project.serve(until="source_stalled")
    assert "may have dropped deletes" in eventually(lambda: service.node("things")["trouble"])
    assert service.http.get("/v1/features?key=1").status_code == 503


@pytest.mark.parametrize("deleted", [None, {"id": 1, "__deleted": "true"}])
def test_a_flattened_delete_needs_no_envelope(project, topic, deleted):
    def wrapped(payload):
        return json.dumps({"schema": {"type": "struct"}, "payload": payload})

    for key, row in ((1, {"id": 1}), (2, {"id": 2}), (1, deleted)):
        topic.send(wrapped(row), key=wrapped({"id": key}))
    project.graph(table_graph(topic.source, {}))
    assert keys_in(project) == [2]


def test_the_sink_follows_truncates_and_old_keys_in_other_partitions(project, new_topic):
    topic, sink = new_topic(2), new_topic()
    graph = table_graph(topic.source, {"note": "string"}, envelope="debezium")
    project.graph({**graph, "sink": {"to": sink.source}})

    def wait_for(**notes):
        wanted = {key[1:]: {"t_id": int(key[1:]), "t_note": note} for key, note in notes.items()}
        wait_until(lambda: sink.last_rows() == wanted, wanted)

    send(topic, "c", 1, note="first", time_ms=1000)
    project.serve()
    wait_for(k1="first")
    old_key = {"__debezium.oldkey": '{"id":1}'}
    send(topic, "c", 2, partition=1, headers=old_key, note=UNCHANGED, time_ms=3000)
    wait_for(k1="first", k2="first")
    send(topic, "u", 1, note="second", time_ms=3000)
    wait_for(k1="second", k2="first")
    send(topic, "d", 1, headers={"__debezium.newkey": '{"id":2}'}, time_ms=3000)
    wait_for(k2="second")
    send(topic, "t", time_ms=time.time_ns() // 10**6 + 1500)
    wait_for()


def test_a_truncate_reaches_every_shard(project, new_topic, group, workers):
    topic = new_topic(2)
    for key in range(1, 9):
        send(topic, "c", key, partition=key % 2, time_ms=1000)
    send(topic, "t", time_ms=2000)
    send(topic, "c", 3, partition=1, time_ms=3000)
    graph = table_graph(topic.source, {}, envelope="debezium")
    project.graph(
        {**graph, "workers": {"group": group.source, "shards": 2, "checkpoints": "checkpoints"}}
    )
    project.store = workers.start("a").url
    workers.settle()

    def keys_at(cut):
        rows = project.rows("export", "--cut", cut, "--token-file", workers.token_file)
        return sorted(row["t_id"] for row in rows)

    eventually(lambda: keys_at("1970-01-01T00:00:02Z") == list(range(1, 9)))
    eventually(lambda: keys_at("2000-01-01") == [3])
