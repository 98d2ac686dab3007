"""A group has the defaults of one store, by each way that records reach their shard."""

import json

import pytest

from tests.kafka.test_workers import counting_graph
from tests.support.program import events_graph
from tools.service import eventually

KEYS = range(4)


@pytest.mark.parametrize("way", ["in place", "repartitioned", "by each shard"])
def test_equal_records_keyless_ones_and_unfinished_labels(project, new_topic, group, workers, way):
    topic = new_topic(2)
    records = [
        {"k": key, "id": 10 * key + day, "at": f"2025-01-0{day}T12:00:00Z"}
        for key in KEYS
        for day in (1, 2)
    ]
    # Only one shard has a record from which to learn that the second day is over.
    records += [{"k": 0, "id": 3, "at": "2025-01-03T12:00:00Z"}]
    records = [*records, *records, {"k": None, "id": 4, "at": "2025-01-01T12:00:00Z"}]
    for number, record in enumerate(records):
        where = {"key": str(record["k"])} if way == "in place" else {"partition": number % 2}
        topic.send(record, **where)
    project.write("events.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    graph = counting_graph(topic, group, partitioner="crc32")
    if way == "in place":
        graph["workers"]["keyed_by_entity"] = "events"
    graph["nodes"] = events_graph(
        "events.jsonl" if way == "by each shard" else topic.source,
        {"id": "int", "at": "timestamp"},
        "count(*) as n",
        primary_key="id",
        date_key="at",
        labels="count(*) as next",
    )["nodes"]
    project.graph({**graph, "label_period": "1d"})
    worker = workers.start("a")
    workers.settle()
    eventually(lambda: "2025-01-03" in (worker.node("events")["watermark"] or ""))
    assert worker.node("events")["keyless"] == 1

    project.store = worker.url
    for cut, wanted in [("2025-01-02", (1, 1)), ("2025-01-03", (2, None))]:
        rows = project.rows("export", "--token-file", "token", "--cut", cut)
        assert [(row["e_n"], row["e_next"]) for row in rows] == [wanted] * len(KEYS)
    rows = project.rows("export", "--token-file=token", "--cut=2025-01-02", "--columns=e_next")
    assert [list(row.items())[2:] for row in rows] == [[("e_next", 1)]] * len(KEYS)


def test_a_rewritten_table_replaces_the_old_one_in_every_shard(project, topic, group, workers):
    project.write("things.csv", "id\n" + "".join(f"{key}\n" for key in range(8)))
    graph = counting_graph(topic, group)
    graph["nodes"]["things"]["source"] = "things.csv"
    project.graph(graph)
    worker = workers.start("a")

    def known():
        rows = worker.get("/v1/features", key=list(range(10)))["rows"]
        return [row["t_id"] for row in rows if row["known"]]

    eventually(lambda: known() == list(range(8)))
    project.write("things.csv", "id\n9\n")
    eventually(lambda: known() == [9])


def test_a_spine_is_not_respelled_away_from_the_shards_keys(project, topic, group, workers):
    project.write("events.csv", "k\n7.0\n")
    graph = counting_graph(topic, group)
    graph["nodes"] = events_graph("events.csv?keys=text", {}, "count(*) as n", "string")["nodes"]
    project.graph(graph)
    worker = workers.start("a")
    workers.settle()
    eventually(lambda: worker.node("events")["rows"] == 1)

    project.store = worker.url
    project.write("spine.csv", "id,cut_date\n7.0,2030-01-01\n")
    asked = ("export", "--token-file", "token", "--spine")
    assert "?keys=text" in project.refusal(*asked, "spine.csv", status=2)
    assert [row["e_n"] for row in project.rows(*asked, "spine.csv?keys=text")] == [1]
