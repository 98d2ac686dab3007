"""The sink's topic ends up right after what no new record tells of."""

import random
import shutil

import pytest
from confluent_kafka.admin import AdminClient

from tests.kafka.test_sink import ago, wait_for_round
from tests.support.program import events_graph, table_graph
from tools.service import eventually


def counts(topic, key="int"):
    graph = events_graph("a.csv", {}, "count(*) as n", key)
    return {**graph, "sink": {"to": topic.source}}


def rows_of(*keys):
    return {str(key): {"t_id": key, "e_n": 1} for key in keys}


def write_keys(project, keys):
    project.write("a.csv", "k\n" + "".join(f"{key}\n" for key in keys))


def test_time_alone_takes_an_entity_out_and_lets_another_in(project, topic):
    graph = table_graph(
        "a.csv",
        {"opens": "timestamp", "closes": "timestamp"},
        post_join_filters="cut_date between opens and closes",
        exclude=["opens", "closes"],
    )
    project.graph({**graph, "sink": {"to": topic.source}})
    spans = {1: (9, -999), 2: (9, -5), 3: (-5, -999)}
    lines = [f"{key},{ago(opens)},{ago(closes)}\n" for key, (opens, closes) in spans.items()]
    project.write("a.csv", "id,opens,closes\n" + "".join(lines))
    service = project.serve()
    eventually(lambda: set(topic.last_rows()) == {"1", "3"})
    wait_for_round(service)
    sent = [(key, value is not None) for key, value in topic.messages()]
    assert sorted(sent) == [("1", True), ("2", False), ("2", True), ("3", True)]


def test_a_key_that_a_rebuild_loses_or_respells_gets_a_tombstone(project, topic):
    write_keys(project, ["1", "2", "007"])
    project.graph(counts(topic, "string"))
    service = project.serve()
    eventually(lambda: topic.last_rows() == rows_of("1", "2", "007"))
    service.stop()
    graph = counts(topic)
    graph["nodes"]["events"]["filters"] = "k <> 2"
    project.graph(graph)
    project.run("ingest", "--rebuild", "events")
    project.serve()
    eventually(lambda: topic.last_rows() == rows_of(1, 7))


@pytest.mark.parametrize("is_running", [True, False])
def test_a_topic_that_is_made_again_is_refilled(project, broker, new_topic, is_running):
    topic = new_topic(2)
    write_keys(project, range(160))
    project.graph(counts(topic))
    service = project.serve()
    eventually(lambda: topic.last_rows() == rows_of(*range(160)))
    wait_for_round(service)
    if not is_running:
        service.stop()
    admin = AdminClient({"bootstrap.servers": broker.address})
    admin.delete_topics([topic.name])[topic.name].result()
    eventually(lambda: topic.name not in admin.list_topics(timeout=30).topics)
    topic.create(2)
    project.write("a.csv", "160\n", "a")
    if not is_running:
        service = project.serve()
    eventually(lambda: topic.last_rows() == rows_of(*range(161)))
    assert service.events("sink_refilling")


def test_a_store_that_is_older_than_its_topic_does_not_trust_its_list(project, topic):
    graph = events_graph("a.csv", {"x": "int"}, "sum(x) as total")
    project.graph({**graph, "sink": {"to": topic.source}})
    project.write("a.csv", "k,x\n1,5\n")
    service = project.serve()
    eventually(lambda: topic.last_rows() == {"1": {"t_id": 1, "e_total": 5}})
    wait_for_round(service)
    project.run("backup", "copy")
    project.write("a.csv", "1,2\n", "a")
    eventually(lambda: topic.last_rows()["1"]["e_total"] == 7)
    service.stop()
    shutil.rmtree(project.folder / "store")
    project.run("restore", "copy")
    project.write("a.csv", "1,-2\n", "a")
    project.serve()
    eventually(lambda: topic.last_rows()["1"]["e_total"] == 5)


def test_a_row_over_the_topics_limit_is_named_and_the_others_go_on(project, new_topic):
    topic, rng = new_topic(1, {"max.message.bytes": "20000"}), random.Random(1)
    notes = {key: rng.randbytes(30000 if key == 17 else 200).hex() for key in range(300)}
    project.graph({**table_graph("a.csv", {"note": "string"}), "sink": {"to": topic.source}})
    project.write("a.csv", "id,note\n" + "".join(f"{key},{notes[key]}\n" for key in notes))
    service = project.serve()
    assert '"17"' in service.wait_for("sink_skipped")["message"]
    wait_for_round(service)
    got = {int(key): row["t_note"] for key, row in topic.last_rows().items()}
    assert got == {key: note for key, note in notes.items() if key != 17}
    assert service.get("/v1/status")["sink"]["skipped"] == 1
    assert "cutline_sink_skipped_total 1\n" in service.http.get("/metrics").text
    assert not service.events("sink_stalled")
    project.write("a.csv", "17,short\n", "a")
    eventually(lambda: topic.last_rows().get("17") == {"t_id": 17, "t_note": "short"})


def test_a_forgotten_key_leaves_the_list_of_sent_rows(project, topic):
    write_keys(project, ["stays", "a-key-to-erase"])
    project.graph(counts(topic, "string"))
    service = project.serve()
    eventually(lambda: len(topic.last_rows()) == 2)
    project.run("forget", "a-key-to-erase")
    eventually(lambda: topic.last_rows() == rows_of("stays"))
    wait_for_round(service)
    service.stop()
    files = [path for path in (project.folder / "store").rglob("*") if path.is_file()]
    assert not [path for path in files if b"a-key-to-erase" in path.read_bytes()]
