"""A group's snapshots past a failing entity, its quarantine, and its slice."""

import json

import pytest

from tests.kafka.test_worker_answers import in_any_order
from tests.kafka.test_worker_forget import TOKEN, remote, store_of
from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tests.support.program import Project, events_graph
from tools.service import eventually


def test_a_groups_snapshot_names_the_entity_that_it_lacks(project, new_topic, group, workers):
    topic = new_topic(2)
    graph = events_graph(
        topic.source, {"x": "int", "ts": "timestamp"}, "sum(x) as x", date_key="ts"
    )
    snapshots = {"to": "out", "every": "1d", "from": "2024-01-02", "format": "jsonl"}
    project.graph({**counting_graph(topic, group), **graph, "snapshots": snapshots})
    events = [(key, key) for key in range(8)] + [(3, 2**63 - 1)]
    topic.send(*({"k": key, "x": x, "ts": "2024-01-01"} for key, x in events), partition=0)
    for partition in range(2):
        topic.send({"k": 0, "x": 0, "ts": "2024-01-02T12:00"}, partition=partition)
    worker = workers.start("a")
    folder = project.folder / "out/features/20240102T000000Z"
    eventually(folder.exists)
    rows = map(json.loads, (folder / "rows.jsonl").read_text().splitlines())
    assert {row["t_id"]: row["e_x"] for row in rows} == {key: key for key in range(8) if key != 3}
    manifest = json.loads((folder / "manifest.json").read_text())
    assert [each["key"] for each in manifest["skipped_entities"]] == ["3"]
    eventually(lambda: worker.get("/v1/status")["snapshots"]["skipped"] >= 1)


def test_a_shards_next_owner_does_not_bring_cleared_records_back(project, topic, group, workers):
    project.graph(counting_graph(topic, group, 1))
    topic.send(b"card 4111")
    send_keyed(topic, [7])
    worker = workers.start("a")
    eventually(lambda: counts(worker, [7]) == [1])
    store = store_of(project, workers, group, "shard-0")
    eventually(lambda: len(store.rows("rejects")) == 1)
    assert store.run("rejects", "--clear").stdout == "erased 1 quarantined record\n"
    workers.kill("a")
    worker = workers.start("b")
    workers.settle()
    assert counts(worker, [7]) == [1]
    store.store = workers.folder("b") / "state" / group.name / "shard-0"
    assert not store.rows("rejects")


def test_rejects_are_listed_and_retried_for_the_whole_group(
    project, new_topic, group, workers, faulty_registry
):
    """A record whose schema is not known yet is bad. Its row may be another shard's."""
    topic, features = new_topic(2), new_topic()
    graph = counting_graph(topic, group, standbys=1)
    graph["nodes"]["events"]["source"] += f"?format=avro&registry={faulty_registry.url}"
    project.graph({**graph, "sink": {"to": features.source}})
    for key in range(8):
        topic.send(b"\0\0\0\0\1" + bytes([2 * key, 2]), partition=key // 4)
    topic.send(b"not Avro", partition=0)
    first = workers.start("a")
    eventually(lambda: first.node("events")["rejects"] == 9)
    asked = remote(project, first)
    places = [row["where"].partition("[")[2] for row in asked.rows("rejects", *TOKEN)]
    assert places == [f"0]@{offset}" for offset in range(5)] + [
        f"1]@{offset}" for offset in range(4)
    ]
    page = first.get("/v1/rejects", node="events", skip=4)
    assert (page["total"], len(page["rejects"]), page["rejects"][0]["record"]) == (9, 5, "not Avro")

    fields = [{"name": name, "type": "long"} for name in "kx"]
    topic.serializer(faulty_registry, {"type": "record", "name": "e", "fields": fields})(
        {"k": 0, "x": 0}
    )
    second = workers.start("b", "--retry-rejects")
    eventually(lambda: counts(first, range(8)) == [1] * 8)
    eventually(lambda: first.node("events")["rejects"] == 1)
    eventually(lambda: [row["e_n"] for row in features.last_rows().values()] == [1] * 8)
    workers.wait_for_standbys()
    workers.kill("a")
    assert counts(second, range(8)) == [1] * 8
    workers.settle()
    cleared = remote(project, second).run("rejects", "--clear", *TOKEN)
    assert cleared.stdout == "erased 1 quarantined record\n"


@pytest.mark.peers
def test_many_records_that_are_still_bad_are_each_kept_once(project, new_topic, group, workers):
    """Their reasons do not fit in one entry of the journal."""
    topic = new_topic(1)
    project.graph(counting_graph(topic, group))
    for _ in range(2000):
        topic.send(b'{"x": 1, "k": "%s"}' % (b"x" * 70), partition=0)
    first = workers.start("a")
    eventually(lambda: first.node("events")["rejects"] == 2000)
    workers.kill("a")
    again = workers.start("a", "--retry-rejects")
    assert "2000 of 2000" in again.wait_for("rejects_retried")["message"]
    workers.settle()
    assert again.node("events")["rejects"] == 2000


def test_a_sliced_group_answers_as_a_sliced_store(project, topic, group, workers):
    project.graph(counting_graph(topic, group))
    send_keyed(topic, range(40))
    project.write(
        "spine.csv", "id,cut_date\n" + "".join(f"{key},2030-01-01\n" for key in range(40))
    )
    half = ("--slice-percent", "50")
    project.run("ingest", *half)
    worker = workers.start("a", *half)
    eventually(lambda: worker.node("events")["rows"] == project.status()["nodes"][1]["rows"])
    workers.settle()
    asked, cut = remote(project, worker), ("--cut", "2030-01-01")
    for flags in (cut, (*cut, "--slice-percent", "20"), ("--spine", "spine.csv", *half)):
        rows = project.rows("export", *flags)
        assert 0 < len(rows) < 40
        assert in_any_order(asked.rows("export", *TOKEN, *flags)) == in_any_order(rows)
    outside = min(set(range(40)) - {row["t_id"] for row in rows})
    for verb, *flags in (
        ("get", outside),
        ("export", "--spine", "spine.csv"),
        ("export", "--slice-percent", "60"),
    ):
        assert "reaches outside it" in asked.refusal(verb, *TOKEN, *flags, status=2)
    other = Project(project.folder)
    other.store = "b"
    assert "another slice" in other.refusal("run", "--listen", "127.0.0.1:0", *TOKEN, status=2)


def test_a_group_holds_a_list_of_keys(project, new_topic, group, workers):
    topic = new_topic(2)
    project.graph(counting_graph(topic, group, keyed_by_entity=["events"], partitioner="crc32"))
    send_keyed(topic, range(10))
    worker = workers.start("a", "--slice-key", "3", "--slice-key", "4")
    eventually(lambda: counts(worker, [3, 4]) == [1, 1])
    workers.settle()
    assert sorted(row["t_id"] for row in remote(project, worker).rows("export", *TOKEN)) == [3, 4]
    assert worker.http.get("/v1/features", params={"key": 5}).status_code == 400
