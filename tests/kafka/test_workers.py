"""Small groups: how records reach their shards, checkpoints, and what a worker refuses."""

import json
import random
import re
import resource
import shutil
import sys

import pytest
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import NewPartitions
from pyarrow.fs import FileSelector

from tests.kafka.conftest import Topic
from tests.support.program import ROOT, events_graph
from tools import object_store
from tools.service import eventually
from tools.workers import Workers


def counting_graph(topic, group, /, shards=2, **more):
    graph = events_graph(topic.source, {"x": "int"}, "count(*) as n, sum(x) as x")
    section = {"group": group.source, "shards": shards, "checkpoints": "checkpoints"}
    return {**graph, "workers": {**section, "kafka": {"session.timeout.ms": 4000}, **more}}


def send_keyed(topic, keys):
    for key in keys:
        topic.send({"k": key, "x": key}, key=str(key))


def counts(worker, keys):
    return [row["e_n"] for row in worker.get("/v1/features", key=list(keys))["rows"]]


def test_three_events_count_as_three_after_a_worker_joins_and_one_dies(
    project, new_topic, group, workers
):
    topic, keys = new_topic(3), range(8)
    project.graph(counting_graph(topic, group))
    first = workers.start("a")
    send_keyed(topic, [*keys] * 3)
    topic.send("not JSON")
    eventually(lambda: counts(first, keys) == [3] * 8)
    second = workers.start("b")
    workers.settle()
    assert counts(second, keys) == [3] * 8

    workers.kill("a")
    project.store = second.url
    assert re.search(
        r"shard \d is missing",
        project.refusal("export", "--token-file", "token", "-o", "out.csv"),
    )
    assert not (project.folder / "out.csv").exists()
    workers.settle()
    assert counts(second, keys) == [3] * 8
    eventually(lambda: second.node("events")["rejects"] == 1)

    topic.broker.admin.create_partitions([NewPartitions(topic.name, 4)])[topic.name].result()
    eventually(
        lambda: len(topic.producer.list_topics(topic.name, 10).topics[topic.name].partitions) == 4
    )
    topic.send({"k": 0, "x": 0}, partition=3)
    eventually(lambda: counts(second, keys) == [4] + [3] * 7)


def why_it_stalls(worker):
    """On a busy machine, it may first say only that it waits for Kafka."""

    def reasons():
        messages = [event["message"] for event in worker.events("source_stalled")]
        return [message for message in messages if "@" in message or "retention" in message]

    return eventually(reasons)[0]


def test_a_topic_of_the_other_partitioner_is_not_read_in_place(project, new_topic, group, workers):
    topic, keys = new_topic(2), range(30)
    send_keyed(topic, keys)
    project.graph(counting_graph(topic, group, keyed_by_entity="events"))
    stalled = why_it_stalls(workers.start("a"))
    assert re.search(
        rf"{topic.name}\[\d\]@\d+: murmur2 puts this record's entity in partition", stalled
    )
    assert "use crc32" in stalled
    workers.stop("a")

    project.graph(counting_graph(topic, group, keyed_by_entity="events", partitioner="crc32"))
    assert "give the group a new name" in project.refusal(
        "run", "--token-file", "token", "--listen", "127.0.0.1:0", status=2
    )
    project.graph(counting_graph(topic, group, shards=3))
    assert "has 2 partitions" in project.refusal(
        "run", "--token-file", "token", "--listen", "127.0.0.1:0", status=2
    )
    project.graph(counting_graph(topic, group))
    worker = workers.start("a")
    workers.settle()
    assert counts(worker, keys) == [1] * 30


def test_history_in_files_is_sifted_and_an_idle_shard_holds_no_watermark_back(
    project, new_topic, group, workers
):
    topic = new_topic(2)
    project.write("old.csv", "k,at\n" + "".join(f"{key},2025-01-01\n" for key in range(10)))
    graph = counting_graph(topic, group, keyed_by_entity="events", partitioner="crc32")
    source = [{"uri": "old.csv", "until": "2025-01-02"}, topic.source]
    graph["nodes"] = events_graph(source, {"at": "timestamp"}, "count(*) as n", date_key="at")[
        "nodes"
    ]
    project.graph(graph)
    worker = workers.start("a")
    topic.send(*[{"k": 4, "at": "2025-01-02T00:01:00Z"}] * 2, key="4")
    eventually(lambda: worker.get("/v1/status")["watermark"] == "2025-01-02T00:00:00Z")
    assert counts(worker, range(10)) == [1, 1, 1, 1, 3, 1, 1, 1, 1, 1]


def test_retention_drops_a_shard_s_old_rows_and_a_changed_node_is_refused_before_joining(
    project, topic, group, workers
):
    topic.send(*({"k": day % 4, "at": day * 86400} for day in range(20000, 20200)))
    graph = {**counting_graph(topic, group), "compute_period": "10d"}
    columns = {"at": {"type": "timestamp", "unit": "s"}}
    graph["nodes"] = events_graph(
        topic.source, columns, "count(*) as n", date_key="at", retention="20d"
    )["nodes"]
    project.graph(graph)
    workers.variables = {
        **project.environment(),
        "CUTLINE_TEST_LIMITS": "follow_ms=200,flush_bytes=100",
    }
    worker = workers.start("a")
    workers.settle()
    eventually(lambda: worker.node("events")["rows"] < 40)
    rows = worker.get("/v1/features", key=[0, 1, 2, 3], cut="2025-04-21T12:00:00Z")["rows"]
    assert [row["e_n"] for row in rows] == [2, 2, 3, 3]
    assert "retention has dropped" in worker.http.get("/v1/features?key=1&cut=2025-01-01").text

    graph["nodes"]["events"]["filters"] = "k > 0"
    project.graph(graph)
    refusal = project.refusal("run", "--token-file", "token", "--listen", "127.0.0.1:0", status=2)
    assert "give the group a new name" in refusal and "joining" not in refusal


def wait_for_a_checkpoint(worker):
    def times():
        return [shard["checkpoint"] for shard in worker.get("/v1/status")["shards"]]

    for _ in range(2):  # The first may have begun already.
        before = times()
        eventually(lambda before=before: all(a != b for a, b in zip(times(), before, strict=True)))


def forget_the_start(topic):
    ends = [TopicPartition(topic.name, 0, OFFSET_END)]
    for deletion in topic.broker.admin.delete_records(ends).values():
        deletion.result()


def test_a_change_of_filter_is_refused_even_if_it_kept_no_row(project, topic, group, workers):
    send_keyed(topic, range(5))
    graph = counting_graph(topic, group, 1)
    graph["nodes"]["events"]["filters"] = "x > 9"
    project.graph(graph)
    workers.start("a")
    workers.settle()
    workers.stop("a")
    graph["nodes"]["events"]["filters"] = "x < 9"
    project.graph(graph)
    assert "give the group a new name" in workers.start("a").wait_for("failed")["message"]


def test_a_gap_is_noticed_when_a_topic_stops_being_read_in_place(
    project, new_topic, group, workers
):
    topic = new_topic(2)
    topic.send({"k": 4, "x": 4}, partition=0)
    section = {"partitioner": "crc32"}
    project.graph(counting_graph(topic, group, keyed_by_entity="events", **section))
    worker = workers.start("a")
    eventually(lambda: counts(worker, [4]) == [1])
    topic.send({"k": 1, "x": 1}, partition=0)
    assert "keyed_by_entity" in why_it_stalls(worker)
    workers.stop("a")
    forget_the_start(topic)
    project.graph(counting_graph(topic, group, **section))
    assert "retention deleted the offsets from 1 to 1" in why_it_stalls(workers.start("a"))
    workers.stop("a")

    topic.send({"k": 1, "x": 1}, {"k": 4, "x": 4}, partition=0)
    topic.source += "?on_gap=skip"
    project.graph(counting_graph(topic, group, **section))
    worker = workers.start("a")
    eventually(lambda: counts(worker, [1, 4]) == [1, 2])


def test_checkpoints_are_incremental_and_checked(project, topic, group, workers):
    send_keyed(topic, range(5))
    project.graph(counting_graph(topic, group, 1, keyed_by_entity="events", checkpoint_every="1s"))
    workers.start("a")
    workers.settle()
    workers.stop("a")
    worker = workers.start("a")
    workers.settle()
    assert not worker.events("restored")
    for _ in range(2):
        wait_for_a_checkpoint(worker)
    workers.stop("a")
    directory = Topic(topic.broker, f"{group.name}.shards").messages()
    manifests = [json.loads(value)["files"] for key, value in directory if key == "checkpoint"]
    names = [{file["name"] for file in files.values()} for files in manifests]
    assert names[-1] & names[-2] and all(name.endswith(".sst") for name in names[-1] & names[-2])
    archive = project.folder / "checkpoints" / group.name / "shard-0"
    kept = {path.name for path in archive.iterdir()}
    assert names[-1] <= kept < set().union(*names)

    forget_the_start(topic)
    table = archive / max(name for name in names[-1] if name.endswith(".sst"))
    sound = table.read_bytes()
    table.write_bytes(b"?" + sound[1:])
    worker = workers.start("b")
    assert f"{table.name} is damaged" in worker.wait_for("shard_stalled")["message"]
    assert worker.http.get("/v1/features?key=1").status_code == 503
    table.write_bytes(sound)
    workers.settle()
    assert counts(worker, range(5)) == [1] * 5


def test_a_checkpoint_that_does_not_fit_leaves_nothing_behind(project, topic, group, workers):
    bits = random.Random(1).getrandbits
    project.write("events.csv", "k,x\n" + "".join(f"{key},{bits(50)}\n" for key in range(80_000)))
    topic.source = "events.csv"
    project.graph(counting_graph(topic, group, 1, checkpoint_every="1s"))
    workers.start("a")
    workers.settle()
    workers.stop("a")
    archive = project.folder / "checkpoints" / group.name / "shard-0"
    worker = workers.start("a")
    workers.settle()
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (200_000, resource.RLIM_INFINITY))
    shutil.rmtree(archive)
    eventually(lambda: len(worker.events("checkpoints_stalled")) >= 3)
    eventually(lambda: len({path.name[:16] for path in archive.iterdir()}) <= 1, 10)


@pytest.mark.peers
def test_checkpoints_go_to_s3(project, topic, group):
    send_keyed(topic, range(5))
    section = {
        "keyed_by_entity": "events",
        "checkpoints": "s3://lake/kept",
        "checkpoint_every": "1s",
    }
    graph = project.graph(counting_graph(topic, group, 1, **section))
    with object_store.ObjectStore() as lake:
        variables = {**project.environment(), **lake.variables, "PYTHONPATH": str(ROOT / "python")}
        workers = Workers([sys.executable, "-m", "cutline"], graph, variables)
        try:
            worker = workers.start("a")
            workers.settle()
            for _ in range(2):
                wait_for_a_checkpoint(worker)
            workers.stop("a")
            kept = lake.files.get_file_info(FileSelector(f"lake/kept/{group.name}/shard-0"))
            assert 0 < sum(file.path.endswith("CURRENT") for file in kept) <= 3
            forget_the_start(topic)
            worker = workers.start("b")
            workers.settle()
            assert counts(worker, range(5)) == [1] * 5
        finally:
            workers.kill_all()


@pytest.mark.parametrize(
    ("flags", "change", "message"),
    [
        ([], {}, "give each the same --token-file"),
        (
            ["--token-file", "token", "--keep-both", "events"],
            {},
            "takes no --rebuild or --keep-both",
        ),
        (["--token-file", "token"], {"standbys": 5}, "from 0 to 4"),
        (["--token-file", "token", "--advertise", "there"], {}, "write HOST:PORT"),
        (["--token-file", "token"], {"group": "kafka://127.0.0.1:1/a b"}, "`group` must be"),
        (["--token-file", "token"], {"kafka": {"group.instance.id": "a"}}, "static members"),
        (["--token-file", "token"], {"shards": 0}, "from 1 to 1024"),
        (["--token-file", "token"], {"keyed_by_entity": "event"}, 'there is no node "event"'),
    ],
)
def test_a_worker_refuses_what_it_cannot_do(
    project, broker, group, workers, flags, change, message
):
    project.graph(counting_graph(Topic(broker), group, **change))
    assert message in project.refusal("run", "--listen", "127.0.0.1:0", *flags, status=2)
