"""A bad message that changes a row stops its node, since the row would otherwise be stale."""

import json

import pytest

from tests.kafka.test_change_topics import send
from tests.support.program import table_graph

LATER = "2100-01-01"


@pytest.mark.parametrize("envelope", [{}, {"envelope": "debezium"}])
def test_a_bad_update_stops_the_ingest_unless_quarantine_is_asked_for(project, new_topic, envelope):
    topic = new_topic(1)
    for value in (5, "five"):
        send(topic, "u", 1, x=value) if envelope else topic.send({"id": 1, "x": value})
    project.graph(table_graph(topic.source, {"x": "int"}, **envelope))
    refusal = project.refusal("ingest")
    assert f"{topic.name}[0]@1" in refusal and "keeps its earlier version" in refusal
    project.graph(table_graph(topic.source, {"x": "int"}, on_error="quarantine", **envelope))
    assert project.snapshot(cut=LATER) == {1: [5]}


def test_a_message_that_names_no_row_is_quarantined(project, new_topic):
    topic = new_topic(1)
    send(topic, "c", 1, x=5)
    topic.send("hello")
    project.graph(table_graph(topic.source, {"x": "int"}, envelope="debezium"))
    assert project.snapshot(cut=LATER) == {1: [5]}
    assert f"{topic.name}[0]@1" in project.run("rejects").stdout


def test_a_stray_message_does_not_pass_for_a_flattened_row(project, new_topic):
    topic = new_topic(1)
    send(topic, "c", 1, x=5)
    topic.send({"id": 1})
    project.graph(table_graph(topic.source, {"x": "int"}, envelope="debezium"))
    assert "not one of Debezium's" in project.refusal("ingest")


def test_a_primary_key_that_is_a_part_of_the_tables_is_refused(project, new_topic):
    topic = new_topic(1)
    row = {"id": 1, "line": 2}
    topic.send({"op": "c", "ts_ms": 1, "after": row}, key=json.dumps(row))
    project.graph(table_graph(topic.source, {"line": "int"}, envelope="debezium"))
    refusal = project.refusal("ingest")
    assert 'the field "line"' in refusal and "key_check=off" in refusal
    unchecked = topic.source + "?key_check=off"
    project.graph(table_graph(unchecked, {"line": "int"}, envelope="debezium"))
    assert project.snapshot(cut=LATER) == {1: [2]}
