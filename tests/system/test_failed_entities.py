"""A value that cannot be computed is an error that names its entity and its cut."""

import pytest

from tests.support.program import events_graph

HUGE = 2**63 - 1
CUTS = ["--cut", "2024-01-02", "--cut", "2024-02-01"]
PLACE = "entity 77, cut 2024-02-01T00:00:00Z: "


def stock(project, reduce="sum(x) as total", **parent):
    lines = [f"{key},1,2024-01-01" for key in range(3000)] + [f"77,{HUGE},2024-01-15"]
    project.write("events.csv", "k,x,ts\n" + "\n".join(lines) + "\n")
    graph = events_graph("events.csv", {"x": "int", "ts": "timestamp"}, reduce, date_key="ts")
    graph["nodes"]["things"].update(parent)
    project.graph(graph)
    project.run("ingest")


@pytest.mark.parametrize(
    ("reduce", "parent"),
    [
        ("sum(x) as total", {}),
        ("max(x * 2) as total", {}),
        ("max(x) + 1 as total", {}),
        ("max(x) as top", {"post_join_annotations": "e_top + 1 as total"}),
    ],
)
def test_every_way_of_asking_names_it(project, reduce, parent):
    stock(project, reduce, **parent)
    project.write("spine.csv", "id,cut_date\n77,2024-01-02\n5,2024-02-01\n77,2024-02-01\n")
    column = "t_total" if parent else "e_total"
    for request in (
        ["export", *CUTS],
        ["export", "--spine", "spine.csv"],
        ["get", "--cut", "2024-02-01", 5, 77],
        ["query", *CUTS, f"select {column} from features"],
    ):
        assert column in project.refusal(*request).partition(PLACE)[2]


@pytest.mark.parametrize("reduce", ["sum(x) as total", "max(x * 2) as total"])
def test_a_key_with_stored_aggregates_is_named_with_its_column(project, reduce):
    project.limits = {"history_rows": 8, "chunk_rows": 4, "tail_rows": 0, "block_rows": 1}
    project.write("events.csv", "k,x,ts\n" + "77,1,2024-01-01\n" * 50 + f"77,{HUGE},2024-01-15\n")
    project.graph(
        events_graph("events.csv", {"x": "int", "ts": "timestamp"}, reduce, date_key="ts")
    )
    project.run("ingest")
    assert "e_total" in project.refusal("export", *CUTS).partition(PLACE)[2]


@pytest.mark.parametrize(
    "sql", ["select e_top + 1 from features", "select k, sum(x) from events group by k"]
)
def test_a_query_s_own_formula_names_it(project, sql):
    stock(project, "max(x) as top")
    assert PLACE in project.refusal("query", *CUTS, sql)


def test_a_deeper_node_also_names_the_row_above_it(project):
    project.write("orders.csv", "k,id\nann,8\nbo,9\n")
    project.write("items.csv", f"k,x\n8,1\n9,{HUGE}\n9,1\n")
    graph = events_graph("orders.csv", {"id": "int"}, "max(i_total) as top", key="string")
    items = events_graph("items.csv", {"x": "int"}, "sum(x) as total", prefix="i")
    graph["nodes"]["items"] = items["nodes"]["events"]
    graph["edges"].append({"from": "events.id", "to": "items.k"})
    project.graph(graph)
    project.run("ingest")
    for request in (["export"], ["get", "bo"]):
        assert 'entity "bo", e_id 9, cut' in project.refusal(*request)
