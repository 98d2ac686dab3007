"""Erasing an entity from a running shard, and what the next owner and the sink then have."""

from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tests.support.program import Project, events_graph
from tools.service import eventually


def store_of(project, workers, group, name):
    store = Project(project.folder)
    store.store = workers.folder("a") / "state" / group.name / name
    return store


def test_forget_erases_from_a_running_shard_for_good(project, new_topic, group, workers):
    topic, features = new_topic(), new_topic()
    graph = counting_graph(topic, group, checkpoint_every="1h")
    graph["nodes"] = events_graph(topic.source, {"s": "string"}, "count(s) as n")["nodes"]
    project.graph({**graph, "sink": {"to": features.source}})
    topic.send(*({"k": key, "s": "text"} for key in range(4)))
    workers.start("a")
    eventually(lambda: len(features.last_rows()) == 4)
    workers.stop("a")
    worker = workers.start("a")
    workers.settle()

    refusal = store_of(project, workers, group, "copied").refusal("forget", "1", status=2)
    own = int(refusal.partition("is in shard ")[2][0])
    other = store_of(project, workers, group, f"shard-{1 - own}")
    assert f"{group.name}/shard-{own}" in other.refusal("forget", "1", status=2)
    assert counts(worker, range(4)) == [1, 1, 1, 1]

    done = store_of(project, workers, group, f"shard-{own}").run("forget", "1")
    assert "events: erased 1 row" in done.stdout
    assert counts(worker, range(4)) == [1, 0, 1, 1]
    workers.kill("a")
    archive = project.folder / "checkpoints" / group.name / f"shard-{own}"
    assert sum(path.name.endswith("CURRENT") for path in archive.iterdir()) == 1
    worker = workers.start("b")
    workers.settle()
    assert counts(worker, range(4)) == [1, 0, 1, 1]
    eventually(lambda: set(features.last_rows()) == {"0", "2", "3"})


def test_forget_fails_if_a_copied_node_keeps_rows_of_the_entity(project, topic, group, workers):
    project.write("notes.csv", "event,x\n7,1\n")
    graph = counting_graph(topic, group, 1)
    graph["nodes"]["events"]["primary_key"] = "x"
    graph["nodes"]["notes"] = {
        "source": "notes.csv",
        "prefix": "n",
        "columns": {"event": "int"},
        "reduce": "count(*) as n",
    }
    graph["edges"].append({"from": "events.x", "to": "notes.event"})
    project.graph(graph)
    send_keyed(topic, [7])
    worker = workers.start("a")
    eventually(lambda: counts(worker, [7]) == [1])
    refusal = store_of(project, workers, group, "shard-0").refusal("forget", "7")
    assert "not those of notes, which is copied to every worker" in refusal
    assert counts(worker, [7]) == [0]
