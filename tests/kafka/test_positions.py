"""Where reading starts and ends, on a real broker."""

import ctypes
import random
import signal
import time

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import (
    NewPartitions,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from tests.support.program import events_graph
from tools.broker import PASSWORD, USER, free_ports
from tools.service import eventually

TOTALS = ["count(*) as n", "sum(x) as x"]


def count_events(project, source, **more):
    project.graph(events_graph(source, {"x": "int"}, TOTALS, **more))


def events(first, end):
    return [{"k": 1, "x": x} for x in range(first, end)]


def test_a_rerun_reads_only_new_offsets_and_new_partitions(project, new_topic):
    topic = new_topic(2)
    count_events(project, topic.source)
    assert project.snapshot() == {}
    topic.send(*events(0, 10), partition=0)
    assert project.snapshot() == project.snapshot() == {1: [10, 45]}
    topic.broker.admin.create_partitions([NewPartitions(topic.name, 3)])[topic.name].result()
    eventually(
        lambda: len(topic.producer.list_topics(topic.name).topics[topic.name].partitions) == 3
    )
    for partition in range(3):
        topic.send({"k": 1, "x": 100}, partition=partition)
    assert project.snapshot() == {1: [13, 345]}


def test_only_committed_transactions_count(project, topic):
    count_events(project, topic.source)
    topic.producer = Producer(
        {"bootstrap.servers": topic.broker.address, "transactional.id": topic.name, "log_level": 0}
    )
    topic.producer.init_transactions()
    for end in (
        topic.producer.abort_transaction,
        topic.producer.commit_transaction,
        topic.producer.abort_transaction,
    ):
        topic.producer.begin_transaction()
        topic.send(*events(0, 5))
        end()
    topic.producer.begin_transaction()
    topic.send({"k": 1, "x": 100})
    assert project.snapshot() == {1: [5, 10]}
    topic.producer.commit_transaction()
    # The marker reaches the partition just after the commit returns.
    eventually(lambda: topic.end_offset() >= 20)
    assert project.snapshot() == project.snapshot() == {1: [6, 110]}


def test_gaps_in_a_compacted_topic_are_passed(project, new_topic):
    topic = new_topic(
        1, {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    )
    topic.send(*events(0, 50), key="same")
    count_events(project, topic.source)

    def is_compacted():
        topic.send({"k": 2, "x": 0}, key="other")
        return [key for key, _ in topic.messages()].count("same") == 1

    eventually(is_compacted)
    assert project.snapshot()[1] == [1, 49]


def refill(topic, records):
    topic.broker.admin.delete_topics([topic.name])[topic.name].result()
    eventually(lambda: topic.name not in topic.broker.admin.list_topics(timeout=10).topics)
    topic.create().send(*records)


def test_a_topic_that_was_made_again_is_refused(project, topic):
    topic.send(*events(0, 99))
    count_events(project, topic.source)
    project.run("ingest")
    for count in (150, 99, 20):
        refill(topic, events(1000, 1000 + count))
        message = project.refusal("ingest")
        assert "deleted and made again" in message and "--rebuild events" in message
    assert project.rows("get", 1)[0]["e_n"] == 99
    assert project.snapshot("--rebuild", "events") == {1: [20, 20190]}


def test_records_lost_to_retention_are_never_skipped_silently(project, topic):
    topic.send(*events(0, 10))
    count_events(project, topic.source)
    project.run("ingest", "--slice-keys", 1)
    topic.send(*events(10, 20))
    for deleted in topic.broker.admin.delete_records([TopicPartition(topic.name, 0, 15)]).values():
        deleted.result()
    assert "offsets from 10 to 14" in project.refusal("ingest")
    assert "cannot widen" in project.refusal("ingest", "--slice-percent", 100)
    count_events(project, topic.source + "?on_gap=skip")
    assert project.snapshot() == {1: [15, 130]}


def test_widening_reads_the_missing_entities_again(project, new_topic):
    topic = new_topic(3)
    topic.send(*({"k": k, "x": k} for k in range(300)), {"k": "bad"})
    count_events(project, topic.source)
    assert 10 < len(project.snapshot("--slice-percent", 10)) < 60
    topic.send(*({"k": k, "x": 1} for k in range(300)))
    assert project.snapshot("--slice-percent", 100) == {k: [2, k + 1] for k in range(300)}
    assert len(project.rows("rejects")) == 1


def test_killing_an_ingest_loses_and_repeats_nothing(project, new_topic):
    topic, rng = new_topic(3), random.Random(1)
    topic.send(*({"k": x % 7, "x": x} for x in range(30000)))
    count_events(project, topic.source)
    project.limits = {"source_rows": 20, "commit_ms": 0, "flush_bytes": 200000, "merge_runs": 3}
    kills = 0
    for _ in range(8):
        ingest = project.start("ingest")
        time.sleep(rng.uniform(0.1, 0.4))
        ingest.kill()
        kills += ingest.wait() == -signal.SIGKILL
    project.limits = {}
    assert kills > 0
    assert project.snapshot() == {
        k: [len(range(k, 30000, 7)), sum(range(k, 30000, 7))] for k in range(7)
    }


def count_securely(project, topic, mechanism):
    settings = {
        "security.protocol": "sasl_ssl",
        "ssl.ca.location": str(topic.broker.certificate),
        "sasl.mechanism": mechanism,
        "sasl.username": USER,
        "sasl.password": "${SECRET}",
    }
    count_events(project, f"kafka://{topic.broker.secure_address}/{topic.name}", kafka=settings)


def test_settings_reach_librdkafka_for_sasl_over_tls(project, topic):
    topic.send(*events(0, 3))
    count_securely(project, topic, "PLAIN")
    project.variables = {"SECRET": "wrong"}
    assert "Authentication failed" in project.refusal("ingest")
    project.variables = {"SECRET": PASSWORD}
    assert project.snapshot() == {1: [3, 3]}
    assert not any(
        PASSWORD.encode() in path.read_bytes()
        for path in (project.folder / "store").rglob("*")
        if path.is_file()
    )


def test_scram_works_or_the_library_that_cannot_is_named(project, topic):
    how = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096)
    admin = topic.broker.admin
    upsertion = UserScramCredentialUpsertion(USER, how, PASSWORD.encode())
    admin.alter_user_scram_credentials([upsertion])[USER].result()
    eventually(lambda: USER in admin.describe_user_scram_credentials().result())
    count_securely(project, topic, "SCRAM-SHA-256")
    project.variables = {"SECRET": PASSWORD}
    if ctypes.CDLL("librdkafka.so.1").rd_kafka_version() < 0x020601FF:
        assert "librdkafka before 2.6.1" in project.refusal("ingest")
    else:
        project.run("ingest")


def test_the_graphs_settings_do_not_displace_a_sources_address_or_sizes(project, topic):
    topic.send(*events(0, 3))
    settings = {"bootstrap.servers": f"127.0.0.1:{free_ports(1)[0]}", "message.max.bytes": 20 << 20}
    count_events(project, topic.source, kafka=settings)
    assert project.snapshot() == {1: [3, 3]}


def test_a_named_group_is_told_the_offsets(project, topic):
    topic.send(*events(0, 4))
    count_events(project, topic.source, kafka={"group.id": topic.name})
    project.run("ingest")
    monitor = Consumer({"bootstrap.servers": topic.broker.address, "group.id": topic.name})
    assert monitor.committed([TopicPartition(topic.name, 0)], 30)[0].offset == 4
    monitor.close()


def test_a_wrong_topic_setting_or_address_is_named(project, topic):
    count_events(project, topic.source + "-typo")
    assert f"{topic.name}-typo" in project.refusal("ingest")
    count_events(project, topic.source, kafka={"sasl.usrname": "x"})
    assert "sasl.usrname" in project.refusal("ingest", status=2)
    address = f"127.0.0.1:{free_ports(1)[0]}"
    count_events(project, f"kafka://{address}/events")
    assert f"cannot reach Kafka at {address}" in project.refusal("ingest")
