"""A group's snapshots go on past a failing entity, and its quarantine can be emptied."""

import json

from tests.kafka.test_worker_forget import store_of
from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tests.support.program import events_graph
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
