"""Values that became known later than their rows."""

import pytest

from tests.support.program import events_graph
from tests.support.races import columns_of

LATER = {"type": "int", "known_at": "back"}
COLUMNS = {"ts": "timestamp", "back": {"type": "timestamp", "known_at": "back"}, "fine": LATER}
RENTALS = (
    "id,k,ts,back,fine\n"
    "1,1,2025-01-01,2025-01-05,1\n2,1,2025-01-20,2025-02-10,8\n3,2,2025-01-02,,50\n"
)
FINES = "select k, count(*) as n, sum(fine) as fines from events group by k"


def rentals(columns=COLUMNS, **more):
    return events_graph("a.csv", columns, "sum(fine) as fines", **{"date_key": "ts", **more})


def ingest(project, graph):
    project.graph(graph)
    project.write("a.csv", RENTALS)
    project.run("ingest")


def ask(project, *flags):
    rows = project.rows("query", FINES, "--cut", "2025-06-01", *flags)
    return columns_of(rows, "k", *["cut_date"] * ("--history" in flags), "n", "fines")


def test_a_value_that_becomes_known_is_a_change(project):
    ingest(project, rentals())
    assert ask(project, "--history") == [
        (1, "2025-01-01", 1, None),
        (1, "2025-01-05", 1, 1),
        (1, "2025-01-20", 2, 1),
        (1, "2025-02-10", 2, 9),
        (2, "2025-01-02", 1, None),
    ]
    assert ask(project, "--changed-since=2025-02-01") == [(1, 2, 9)]
    assert ask(project, "--changed-since=2025-02-11") == []


def test_a_row_leaves_when_what_it_is_filtered_by_becomes_known(project):
    ingest(project, rentals(filters="back is null"))
    assert [row[2] for row in ask(project, "--history", "--slice-keys=1")] == [1, 0, 1, 0]
    assert ask(project, "--changed-since=2025-02-01") == [(1, 0, None)]


def test_known_at_is_added_to_a_store_and_its_summaries_with_no_source(project):
    project.limits = {"history_rows": 1, "chunk_rows": 1, "tail_rows": 0}
    ingest(project, rentals({"ts": "timestamp", "back": "timestamp", "fine": "int"}))
    assert project.snapshot(cut="2025-02-01") == {1: [9], 2: [50]}
    project.graph(rentals())
    assert project.snapshot(cut="2025-02-01") == {1: [1], 2: [None]}


def test_a_filter_that_was_applied_with_the_full_values_needs_a_rebuild(project):
    plain = {"ts": "timestamp", "back": "timestamp", "fine": "int"}
    ingest(project, rentals(plain, filters="back is null"))
    project.graph(rentals(filters="back is null"))
    assert "--rebuild events" in project.refusal("ingest", status=2)


def events(**more):
    columns = {"id": "int", "k": "int", **COLUMNS}
    parent = {"source": "a.csv", "prefix": "r", "primary_key": "id", "date_key": "ts"}
    return {
        "parent": "rentals",
        "grain": "event",
        "nodes": {
            "rentals": {**parent, "columns": columns, **more},
            "earlier": {"rows": "rentals", "prefix": "e", "reduce": "sum(fine) as fines"},
        },
        "edges": [{"from": "rentals.k", "to": "earlier.k"}],
    }


def test_later_events_read_a_label_once_it_is_known(project):
    ingest(project, events(labels=["fine"]))
    got = columns_of(project.rows("export"), "r_id", "r_back", "r_fine", "e_fines")
    assert got == [(1, None, 1, None), (2, None, 8, 1), (3, None, 50, None)]


def looked_up_again():
    graph = rentals(filters="back is null")
    graph["nodes"]["last"] = {"rows": "events", "prefix": "l", "primary_key": "k"}
    graph["edges"].append({"from": "things.id", "to": "last.k", "reduce": False})
    return graph


VERSIONED = {"primary_key": "k", "version_key": "ts"}


@pytest.mark.parametrize(
    ("words", "graph"),
    [
        ('did you mean "back"', rentals({**COLUMNS, "fine": {**LATER, "known_at": "bak"}})),
        ("cannot be the `to` of an edge", rentals({**COLUMNS, "k": LATER})),
        ("cannot be in the primary_key", rentals(primary_key="fine")),
        ("cannot be in the date_key", rentals({**COLUMNS, "ts": COLUMNS["back"]})),
        ("`deleted` cannot read", rentals(deleted="fine > 0", **VERSIONED)),
        ("which events there are", events(filters="fine > 0")),
        ("cannot take the rows of events", looked_up_again()),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_plan_refuses(project, words, graph):
    project.graph(graph)
    assert words in project.refusal("plan", status=2)
