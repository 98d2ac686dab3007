"""Frames that take the place of earlier ones, or of files."""

import pyarrow
import pytest

import cutline
from tests.support.program import events_graph, table_graph


def ingest(project, graph, node, columns, **how):
    graph.ingest(project.folder / "store", {node: pyarrow.table(columns)}, **how)
    return [list(row.values())[1:] for row in project.rows("export", "--cut", "2030-01-01")]


def test_a_frame_replaces_the_table_of_its_name(project):
    graph = cutline.Graph.load(project.graph(table_graph("arrow://", {})))

    def keys(ids, **how):
        return sorted(row[0] for row in ingest(project, graph, "things", {"id": ids}, **how))

    assert keys([1, 2, 3]) == [1, 2, 3]
    assert keys([1, 3]) == [1, 3]
    assert keys([7], batch="more") == [1, 3, 7]
    assert keys([2], keep_both="things") == [1, 2, 3, 7]
    assert keys([4]) == [1, 3, 4, 7]


def test_a_frame_of_events_is_known_by_every_value_and_may_be_rebuilt_shorter(project):
    graph = cutline.Graph.load(
        project.graph(events_graph("arrow://", {"a": "string", "b": "string"}, "count(*) as n"))
    )
    ingest(project, graph, "events", {"k": [1, 1], "a": ["x", ""], "b": ["y", None]})
    for a, b in [(["xy", ""], ["", None]), (["x", None], ["y", ""])]:
        with pytest.raises(cutline.DataError, match="rebuild"):
            ingest(project, graph, "events", {"k": [1, 1], "a": a, "b": b})
    shorter = {"k": [1], "a": ["x"], "b": ["y"]}
    assert ingest(project, graph, "events", shorter, rebuild="events") == [[1, 1]]


def test_a_change_between_a_file_and_a_frame_is_asked_about(project):
    project.write("a.csv", "k\n1\n1\n")
    graph = cutline.Graph.load(project.graph(events_graph("a.csv", {}, "count(*) as n")))
    project.run("ingest")
    with pytest.raises(cutline.DataError, match=r"a\.csv.*rebuild.*keep_both"):
        ingest(project, graph, "events", {"k": [1]})
    assert ingest(project, graph, "events", {"k": [1]}, rebuild="events") == [[1, 1]]
    assert "arrow://table" in project.refusal("ingest")
    assert project.snapshot("--keep-both", "events") == project.snapshot() == {1: [3]}


def test_a_rebuild_drops_other_batches_only_when_it_is_told_to(project):
    graph = cutline.Graph.load(project.graph(events_graph("arrow://", {"x": "int"}, "sum(x) as x")))

    def total(*values, **how):
        return ingest(project, graph, "events", {"k": [1] * len(values), "x": values}, **how)[0][1]

    assert total(100, batch="2003") == 100
    assert total(1, batch="2004") == total(1, batch="2004") == 101
    with pytest.raises(cutline.DataError, match=r'"2003", with rebuild="events" and batch="\*"'):
        total(2, 3, batch="2004")
    for batch in ("2004", "2005", None):
        with pytest.raises(cutline.DataError, match=r'"2003".*batch="\*"'):
            total(2, 3, batch=batch, rebuild="events")
    assert total(1, batch="again") == 102
    assert total(100, 2, batch="*", rebuild="events") == 102
    assert total(100, 2, 3) == 105


def test_an_empty_frame_clears_a_node_so_that_its_batches_can_be_given_again(project):
    graph = cutline.Graph.load(project.graph(events_graph("arrow://", {}, "count(*) as n")))
    for batch in "ab":
        ingest(project, graph, "events", {"k": [1, 1]}, batch=batch)
    nothing = {"k": pyarrow.array([], "int64")}
    assert ingest(project, graph, "events", nothing, batch="*", rebuild="events") == []
    assert ingest(project, graph, "events", {"k": [1]}, batch="a") == [[1, 1]]


def test_a_rebuild_does_not_drop_the_other_batches_of_a_parent(project):
    graph = cutline.Graph.load(project.graph(table_graph("arrow://", {})))
    ingest(project, graph, "things", {"id": [1]}, batch="a")
    with pytest.raises(cutline.DataError, match='"a"'):
        ingest(project, graph, "things", {"id": [2]}, batch="b", rebuild="things")
