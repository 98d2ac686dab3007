"""Fields that a topic's messages lack, or have under a new name."""

from tests.support.program import events_graph
from tools.service import eventually


def declare(project, topic, amount):
    project.graph(events_graph(topic.source, {"amount": amount}, "sum(amount) as total"))


def test_a_field_that_no_message_has_stops_an_ingest_and_stalls_a_service(project, topic):
    topic.send({"k": 1, "amt": 5})
    declare(project, topic, "int")
    assert 'field "amount"; the source has "k", "amt"' in project.refusal("ingest")
    service = project.serve(until="source_stalled")
    assert "optional: true" in service.node("events")["trouble"]


def test_a_field_renamed_in_another_partition_is_noticed_after_a_restart(project, new_topic):
    topic = new_topic(2)
    topic.send({"k": 1, "amount": 1}, partition=1)
    declare(project, topic, "int")
    project.run("ingest")
    service = project.serve()
    topic.send({"k": 1, "amt": 2}, partition=0)
    (reject,) = eventually(lambda: project.rows("rejects"))
    assert "`path: [amount, amt]`" in reject["reason"]
    service.stop()
    declare(project, topic, {"type": "int", "path": ["amount", "amt"]})
    assert project.snapshot("--retry-rejects") == {1: [3]}


def test_a_topic_whose_first_messages_have_another_name_stops_though_it_quarantines(project, topic):
    topic.send({"k": 1, "amt": 5})
    declare(project, topic, "int")
    project.serve(until="source_stalled").stop()
    topic.send({"k": 1, "amount": 1})
    assert "`path: [amount, amt]`" in project.refusal("ingest")
    declare(project, topic, {"type": "int", "path": ["amount", "amt"]})
    assert project.snapshot("--rebuild", "events") == {1: [6]}
