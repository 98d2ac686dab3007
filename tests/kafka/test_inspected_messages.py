"""`explain` and `diff` on a store of a topic."""

import json

from tests.support.program import events_graph


def test_places_are_offsets_and_a_diff_reads_what_was_not_stored(project, new_topic):
    topic = new_topic(2)
    topic.send({"k": 2, "x": 1, "y": 1}, {"k": 1, "x": 2, "y": 20}, partition=0)
    topic.send({"k": 1, "x": 3, "y": 30}, partition=1)
    project.graph(events_graph(topic.source, {"x": "int"}, "sum(x) as v"))
    project.run("ingest")
    rows = json.loads(project.run("explain", "--format=json", 1, "e_v").stdout)["rows"]
    assert [(row["place"], row["partition"], row["offset"]) for row in rows] == [
        (f"{topic.name}[0]@1", 0, 1),
        (f"{topic.name}[1]@0", 1, 0),
    ]

    project.write("new.yaml", json.dumps(events_graph(topic.source, {"y": "int"}, "sum(y) as v")))
    [changed] = json.loads(project.run("diff", "--format=json", "new.yaml").stdout)["changed"]
    assert [(each["key"], each["old"], each["new"]) for each in changed["examples"]] == [(1, 5, 50)]
