"""The sink's topic ends up right after what no new record tells of."""

import random
import shutil
import time

import pytest
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
)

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


@pytest.mark.parametrize("kind", ["condition", "filter", "days"])
def test_a_value_that_time_changes_in_a_step_is_sent_though_a_neighbour_fails(project, topic, kind):
    step = int(time.time()) + 5
    is_due = f"epoch(cut_date) >= {step}"
    days = f"datediff('day', max(ts), cut_date + interval '{-step % 86400} seconds')"
    reduce, more, wanted = {
        "condition": (f"count(*) filter (where {is_due})", {}, 1),
        "filter": ("count(*)", {"post_join_filters": is_due}, 1),
        "days": (days, {}, (step + -step % 86400) // 86400),
    }[kind]
    columns = {"x": "int", "ts": "timestamp"}
    reduce = [f"{reduce} as n", "sum(x) as total"]
    graph = events_graph("a.csv", columns, reduce, date_key="ts", **more)
    graph["nodes"]["things"]["post_join_filters"] = "coalesce(e_total, 0) >= 0"
    project.graph({**graph, "sink": {"to": topic.source}})
    project.write("a.csv", "k,x,ts\n1,1,1970-01-01\n" + f"2,{2**62},1970-01-01\n" * 2)
    service = project.serve()
    eventually(lambda: topic.last_rows() == {"1": {"t_id": 1, "e_n": wanted, "e_total": 1}})
    wait_for_round(service)
    count = len(topic.messages())
    wait_for_round(service)
    assert len(topic.messages()) == count
    assert service.get("/v1/status")["sink"]["skipped"] == 1


def test_a_row_that_can_no_longer_be_computed_is_withdrawn_until_it_can(project, topic):
    graph = events_graph("a.csv", {"x": "int"}, "sum(x) as total")
    project.graph({**graph, "sink": {"to": topic.source}})
    project.write("a.csv", f"k,x\n1,{2**62}\n2,5\n")
    service = project.serve()
    eventually(lambda: len(topic.last_rows()) == 2)
    project.write("a.csv", f"1,{2**62}\n2,1\n", "a")
    eventually(lambda: topic.last_rows() == {"2": {"t_id": 2, "e_total": 6}})
    assert service.wait_for("sink_skipped")["message"].startswith('"1" has a tombstone')
    project.write("a.csv", "1,-1\n", "a")
    eventually(lambda: topic.last_rows().get("1") == {"t_id": 1, "e_total": 2**63 - 1})


def test_an_entity_that_retention_lets_go_gets_a_tombstone_even_across_a_stop(project, topic):
    graph = events_graph(
        "a.csv", {"ts": "timestamp"}, "count(*) as n", date_key="ts", retention="60s"
    )
    project.graph({**graph, "compute_period": "1s", "sink": {"to": topic.source}})
    project.write("a.csv", f"k,ts\n1,{ago(48)}\n2,{ago(56)}\n")
    project.write("a.csv", "".join(f"3,{ago(seconds)}\n" for seconds in range(-600, 50, 10)), "a")
    service = project.serve()
    eventually(lambda: "3" in topic.last_rows() and "2" not in topic.last_rows())
    service.stop()
    project.run("ingest")
    project.serve()
    eventually(lambda: set(topic.last_rows()) == {"3"})


def test_a_new_store_deletes_the_rows_that_its_filter_leaves_out(project, topic):
    write_keys(project, [1, 2])
    graph = counts(topic)
    project.graph(graph)
    service = project.serve()
    eventually(lambda: topic.last_rows() == rows_of(1, 2))
    service.stop()
    shutil.rmtree(project.folder / "store")
    graph["nodes"]["things"]["post_join_filters"] = "id <> 2"
    project.graph(graph)
    project.serve()
    eventually(lambda: topic.last_rows() == rows_of(1))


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


def test_a_row_over_the_topics_limit_is_named_and_the_others_go_on(project, broker, new_topic):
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

    project.write("a.csv", f"17,{notes[17]}\n", "a")
    eventually(lambda: "17" not in topic.last_rows())
    wait_for_round(service)
    service.stop()
    limit = ConfigEntry("max.message.bytes", "99000", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", topic.name, incremental_configs=[limit])
    admin = AdminClient({"bootstrap.servers": broker.address})
    admin.incremental_alter_configs([resource])[resource].result()
    project.serve()
    eventually(lambda: topic.last_rows().get("17") == {"t_id": 17, "t_note": notes[17]})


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


@pytest.mark.parametrize("changes_graph", [False, True])
def test_a_topic_that_gains_partitions_stalls_until_it_is_made_again(
    project, broker, new_topic, changes_graph
):
    topic = new_topic(1)
    write_keys(project, range(20))
    project.graph(counts(topic))
    service = project.serve()
    eventually(lambda: topic.last_rows() == rows_of(*range(20)))
    wait_for_round(service)
    service.stop()
    admin = AdminClient({"bootstrap.servers": broker.address})
    admin.create_partitions([NewPartitions(topic.name, 3)])[topic.name].result()
    eventually(lambda: len(admin.list_topics(timeout=30).topics[topic.name].partitions) == 3)
    graph = counts(topic)
    if changes_graph:
        graph = {**events_graph("a.csv", {}, "count(k) as n", "int"), "sink": graph["sink"]}
    project.graph(graph)
    service = project.serve()
    eventually(lambda: "grown from 1 to 3 partitions" in str(service.get("/v1/status")))
    admin.delete_topics([topic.name])[topic.name].result()
    eventually(lambda: topic.name not in admin.list_topics(timeout=30).topics)
    topic.create(3)
    eventually(lambda: topic.last_rows() == rows_of(*range(20)))
