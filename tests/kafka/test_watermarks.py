"""A service that follows a real broker: event time, and topics that change under it."""

import json

from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.support.program import events_graph
from tools.broker import PASSWORD, USER
from tools.service import eventually


def counting(project, source, **more):
    more = {"date_key": "ts", "lateness": "1h", **more}
    project.graph(events_graph(source, {"ts": "timestamp"}, ["count(*) as n"], **more))


def at(*times):
    return [{"k": 1, "ts": time if time[4] == "-" else f"2020-01-{time}:00"} for time in times]


def watermark(service):
    return (service.node("events")["watermark"] or "none").removeprefix("2020-01-")[:5]


def count(service):
    return service.features(1, cut="9999-01-01")["e_n"]


def test_a_quiet_partition_does_not_hold_the_watermark_and_late_rows_count(project, new_topic):
    topic = new_topic(3)
    counting(project, topic.source)
    topic.send(*at("01T00", "01T01"), partition=0)
    service = project.serve()
    topic.send(*at("01T00", "02T05"), partition=1)
    eventually(lambda: watermark(service) == "02T04")
    assert [each["watermark"][8:13] for each in service.node("events")["partitions"]] == [
        "02T04"
    ] * 3
    late = service.node("events")["late"]
    topic.send(*at("02T03", "02T04"), partition=2)
    eventually(lambda: count(service) == 6)
    assert service.node("events")["late"] == late + 1
    assert 'cutline_lag_offsets{node="events",partition="2"} 0' in service.http.get("/metrics").text
    service.stop()
    assert project.status()["nodes"][1]["watermark"] == "2020-01-02T04:00:00Z"


def test_a_partition_with_a_backlog_holds_the_watermark(project, new_topic):
    topic = new_topic(2)
    counting(project, topic.source)
    topic.send(*at("20T00", "20T01"), partition=0)
    topic.send(*at(*(f"{1 + i // 4000:02}T00" for i in range(40000))), partition=1)
    project.limits = {"source_rows": 2, "follow_ms": 10}
    service = project.serve(until="started")
    nodes = []
    eventually(lambda: nodes.append(service.node("events")) or nodes[-1]["records"] == 40002)
    behind = [node for node in nodes if 5000 < node["records"] < 39000]
    assert behind and all("2019-12-31" < node["watermark"] < "2020-01-10" for node in behind)
    eventually(lambda: watermark(service) == "20T00")
    assert service.node("events")["late"] == 0


def test_one_record_from_years_ahead_closes_no_cut(project, topic):
    graph = events_graph(topic.source, {"ts": "timestamp"}, ["count(*) as n"], date_key="ts")
    project.graph(
        {**graph, "lateness": "1h", "snapshots": {"to": "out", "every": "1d", "from": "2020-01-02"}}
    )
    service = project.serve()
    for wild, day in (("2024-01-01", "01"), ("2999-01-01", "02"), ("2023-01-01", "03")):
        before = count(service), watermark(service)
        topic.send(*at(wild))
        eventually(lambda before=before: count(service) == before[0] + 1)
        service.wait_for_a_look()
        assert watermark(service) == before[1]
        topic.send(*at(*(f"{day}T{hour:02}" for hour in range(2, 12))))
        eventually(lambda day=day: watermark(service) == f"{day}T10")
    eventually(lambda: len(service.events("snapshot_written")) == 2)
    assert (count(service), service.node("events")["late"]) == (33, 0)
    assert sorted(path.name[:8] for path in project.folder.glob("out/features/*")) == [
        "20200102",
        "20200103",
    ]


def test_a_partition_added_while_running_is_read_from_its_start(project, broker, new_topic):
    topic = new_topic(1)
    counting(project, topic.source, kafka={"group.id": topic.name})
    topic.send(*at("01T00"))
    service = project.serve()
    broker.admin.create_partitions([NewPartitions(topic.name, 2)])[topic.name].result()
    eventually(
        lambda: len(topic.producer.list_topics(topic.name).topics[topic.name].partitions) == 2
    )
    topic.send(*at("01T01", "01T02"), partition=1)
    eventually(lambda: count(service) == 3)
    monitor = Consumer({"bootstrap.servers": broker.address, "group.id": topic.name})
    eventually(lambda: monitor.committed([TopicPartition(topic.name, 1)], 30)[0].offset == 2)
    monitor.close()


def test_a_topic_made_again_while_running_stalls_its_node(project, broker, topic):
    counting(project, topic.source)
    topic.send(*at("01T00", "01T01"))
    service = project.serve()
    broker.admin.delete_topics([topic.name])[topic.name].result()
    service.wait_for("source_stalled")
    topic.create().send(*at("02T00", "02T01", "02T02"))
    eventually(lambda: "deleted and made again" in service.node("events")["trouble"])
    assert count(service) == 2


def test_files_hand_over_to_kafka(project, topic):
    counting(project, [{"uri": "old.csv", "until": "2020-01-03"}, topic.source])
    project.write("old.csv", "k,ts\n" + "".join(f"1,2020-01-0{day}\n" for day in (1, 2, 3, 4)))
    topic.send(*at("02T00", "03T00", "04T00"))
    service = project.serve()
    assert count(service) == 4
    topic.send(*at("05T00"))
    eventually(lambda: (count(service), watermark(service)) == (5, "04T23"))


def test_a_rebuild_is_refused_once_retention_has_taken_its_start(project, broker, topic):
    counting(project, topic.source)
    topic.send(*at("01T00", "01T01"))
    project.run("ingest")
    topic.send(*at("01T02", "01T03"))
    for done in broker.admin.delete_records([TopicPartition(topic.name, 0, 1)]).values():
        done.result()
    assert "offsets from 0 to 0 before they were read again" in project.refusal(
        "ingest", "--rebuild", "events"
    )
    assert project.snapshot() == {1: [4]}


def test_a_message_is_retried_from_the_store_once_its_schema_is_there(
    project, broker, topic, faulty_registry
):
    columns = {"at": {"type": "timestamp", "path": "$timestamp"}}
    project.graph(
        events_graph(
            f"{topic.source}?registry={faulty_registry.url}",
            columns,
            "max(at) as at",
            date_key="at",
        )
    )
    topic.send(b"\0\0\0\0\1\x02", timestamp=86400000, key="1")
    topic.send(b"bad", key="1")
    topic.send(b"bad", key="2")
    assert project.snapshot() == {}
    for done in broker.admin.delete_records([TopicPartition(topic.name, 0, 3)]).values():
        done.result()
    schema = {"type": "record", "name": "r", "fields": [{"name": "k", "type": "long"}]}
    faulty_registry.register("other", {"schema": json.dumps(schema)})
    assert project.serve("--retry-rejects").features(1)["e_at"] == "1970-01-02T00:00:00Z"
    assert "quarantine: erased 1, and kept 1" in project.run("forget", 1).stdout
    assert [reject["key"] for reject in project.rows("rejects")] == ["2"]


def test_no_secret_reaches_the_log_or_the_status(project, broker, topic, faulty_registry):
    project.variables = {"PASSWORD": PASSWORD + "-wrong"}
    kafka = {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(broker.certificate),
        "sasl.mechanism": "PLAIN",
        "sasl.username": USER,
        "sasl.password": "${PASSWORD}",
    }
    graph = events_graph(
        f"kafka://{broker.secure_address}/{topic.name}", {}, ["count(*) as n"], kafka=kafka
    )
    url = faulty_registry.url.replace("//", "//me:${PASSWORD}@")
    project.graph({**graph, "sink": {"to": topic.source, "registry": {"url": url}}})
    faulty_registry.failures_left = 1000
    service = project.serve(until="source_stalled")
    service.wait_for("sink_stalled")
    eventually(lambda: "uthentication" in service.node("events")["trouble"])
    assert PASSWORD not in service.log() + service.http.get("/v1/status").text
    service.stop()
    assert all(json.loads(line)["time"] for line in service.log().splitlines())
    counting(project, "kafka://me:${PASSWORD}@" + broker.address + "/a")
    message = project.refusal("ingest", status=2)
    assert "takes no user or password" in message and PASSWORD not in message
