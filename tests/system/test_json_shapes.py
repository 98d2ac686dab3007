"""JSON files that are arrays, and names in another case."""

import json

import pytest

from tests.support.program import events_graph, table_graph
from tools.service import eventually

RECORDS = [{"id": i, "s": 'a "]}, \\' * (i % 9), "more": [{"a": [i]}, "]"]} for i in range(9000)]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_gives_each_of_its_objects(project, indent):
    project.write("a.json", "\ufeff \n" + json.dumps(RECORDS, indent=indent))
    project.graph(table_graph("a.json", {"s": "string"}))
    assert project.snapshot() == {record["id"]: [record["s"]] for record in RECORDS}


def test_an_array_may_be_larger_than_a_record(project):
    project.write("a.json", json.dumps([{"k": 1, "padding": "x" * 2**16}] * 300))
    project.graph(events_graph("a.json", {}, "count(*) as n"))
    assert project.snapshot() == {1: [300]}


def test_a_bad_element_is_one_bad_record_at_its_line(project):
    project.write("a.json", '[\n{"id": 1},\n{"id":\n"x"},\n7,\n{"id": 2}\n]\n[]\n[{"id": 3}]')
    project.graph(table_graph("a.json", {}, on_error="quarantine"))
    assert set(project.snapshot()) == {1, 2, 3}
    assert [row["where"] for row in project.rows("rejects")] == ["a.json:3", "a.json:5"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[{"id": 1},\n{"id": 2', "a.json:2: the JSON array is cut off"),
        ('[{"id": 1}\n{"id": 2}]', "a.json:2: the JSON array is broken, since a comma"),
        ('[{"id": 1},,{"id": 2}]', "a.json:1: the JSON array is broken"),
        ('[{"id": "1},\n{"id": 2}]', "a.json:1: the JSON array is broken, since a quote"),
        ('[{"id": 1}]\n{"id": 2}', "more follows"),
    ],
)
def test_a_broken_array_stops_even_a_node_that_quarantines(project, text, words):
    project.write("a.json", text)
    project.graph(table_graph("a.json", {}, on_error="quarantine"))
    assert words in project.refusal("ingest")


def test_an_array_that_is_being_written_is_followed_across_a_restart(project):
    project.write("a.json", '[{"k": 1, "x": 1}, {"k": 1, "x": 2')
    project.graph(events_graph("a.json", {"x": "int"}, "sum(x) as x"))
    service = project.serve()
    assert service.features(1)["e_x"] == 1
    project.write("a.json", '0}, {"k"', "a")
    eventually(lambda: service.features(1)["e_x"] == 21)
    service.stop()
    project.write("a.json", ': 1, "x": 300}]', "a")
    assert project.snapshot() == {1: [321]}


def test_a_name_in_another_case_is_read_unless_the_exact_one_is_there(project):
    records = [
        {"ID": 1, "Home": {"CITY": "a"}},
        {"Id": 9, "id": 2, "home": {"City": "x", "city": "b"}},
        {"id": 3, "ID": "not an int", "home": {"city": None, "City": "x"}},
        {"id": 4, "home": {"City": "x", "CITY": "y"}},
    ]
    project.write("a.jsonl", "\n".join(map(json.dumps, records)))
    columns = {"city": {"type": "string", "path": "home.city"}}
    project.graph(table_graph("a.jsonl", columns, on_error="quarantine"))
    assert project.snapshot() == {1: ["a"], 2: ["b"], 3: [None]}
    (reject,) = project.rows("rejects")
    assert 'both "City" and "CITY"' in reject["reason"]


def test_columns_that_differ_only_in_case_do_not_take_each_others_values(project):
    project.write("a.jsonl", '{"id": 1, "x": 1}\n{"id": 2, "X": 2}\n')
    project.graph(table_graph("a.jsonl", {"x": "int", "big": {"type": "int", "path": "X"}}))
    assert project.snapshot() == {1: [1, None], 2: [None, 2]}
