"""Erasing from a running group, and what the next owner, the checkpoints and the sink then have."""

from tests.kafka.test_workers import counting_graph, counts
from tests.support.program import Project, events_graph
from tools.service import eventually

TOKEN = ("--token-file", "token")


def store_of(project, workers, group, name):
    store = Project(project.folder)
    store.store = workers.folder("a") / "state" / group.name / name
    return store


def remote(project, worker):
    group = Project(project.folder)
    group.store = worker.url
    return group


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

    done = store_of(project, workers, group, "copied").run("forget", "1")
    assert done.stdout == "events: erased 1 row\n"
    assert counts(worker, range(4)) == [1, 0, 1, 1]
    assert "nothing was erased" in remote(project, worker).refusal("forget", *TOKEN, "1")
    workers.kill("a")
    for archive in (project.folder / "checkpoints" / group.name).glob("shard-*"):
        assert sum(path.name.endswith("CURRENT") for path in archive.iterdir()) == 1
    worker = workers.start("b")
    workers.settle()
    assert counts(worker, range(4)) == [1, 0, 1, 1]
    eventually(lambda: set(features.last_rows()) == {"0", "2", "3"})


def test_forget_reaches_copied_nodes_standbys_and_a_worker_that_was_away(
    project, topic, group, workers
):
    """Event 50 has been two entities', so its note stays while either does."""
    events = [(key, key) for key in range(8)] + [(key, 50) for key in range(8)]
    project.write("notes.csv", "event\n" + "".join(f"{x}\n" for x in [*range(8), 50]))
    graph = counting_graph(topic, group, standbys=1)
    graph["nodes"]["events"] |= {"primary_key": "x", "reduce": "count(*) as n, sum(n_n) as notes"}
    graph["nodes"]["notes"] = {
        "source": "notes.csv",
        "prefix": "n",
        "columns": {"event": "int"},
        "reduce": "count(*) as n",
    }
    graph["edges"].append({"from": "events.x", "to": "notes.event"})
    project.graph(graph)
    topic.send(*({"k": key, "x": x} for key, x in events))
    project.run("ingest")
    for name in "abc":
        workers.start(name)
    workers.settle()
    workers.stop("c")
    workers.wait_for_standbys()
    asked = remote(project, workers.running["a"])

    for order in (["0", "1", "2", "3", "4", "5"], ["--by", "events.x", "6"]):
        assert asked.run("forget", *TOKEN, *order).stdout == project.run("forget", *order).stdout
    wanted = project.rows("get", "--cut", "2030-01-01", *range(8))
    assert [row["e_notes"] for row in wanted] == [None] * 6 + [1, 2]
    workers.kill("a")
    assert (
        workers.running["b"].get("/v1/features", key=[*range(8)], cut="2030-01-01")["rows"]
        == wanted
    )
    workers.kill("b")
    returned = workers.start("c")
    workers.settle()
    assert returned.get("/v1/features", key=[*range(8)], cut="2030-01-01")["rows"] == wanted
    assert returned.node("notes")["rows"] == 2
