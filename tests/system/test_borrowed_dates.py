"""A node that is dated by a lookup: its watermark, its history, and what `plan` refuses."""

import pytest

from tests.support.races import GRAPH, columns_of, races_graph, with_teams, write_races

HISTORY = "select driver_id, count(*) as n from results group by driver_id"
VERSIONED = {
    "version_key": "at",
    "columns": {"id": "int", "date": "timestamp", "at": "timestamp"},
}
MOVED_RACE = (
    "id,date,at\n1,2025-03-01,2025-01-01\n2,2025-04-01,2025-01-01\n2,2025-08-01,2025-04-20\n"
)


@pytest.fixture
def races(project):
    write_races(project, races_graph())
    project.run("ingest")
    return project


def export(project, cut, *names):
    return columns_of(project.rows("export", "--cut", cut), "d_id", *names)


def watermark(project):
    return {node["name"]: node["watermark"] for node in project.status()["nodes"]}["results"]


def test_a_race_with_no_results_makes_no_label_final(races):
    assert watermark(races) == "2025-05-10T00:00:00Z"
    assert export(races, "2025-03-15", "res_best") == [(7, 4)]
    assert export(races, "2025-05-01", "res_best") == [(7, None), (8, None)]
    races.write("results.csv", "4,8,1,3\n", "a")
    races.run("ingest")
    assert export(races, "2025-05-01", "res_best") == [(7, 9), (8, None)]


def test_a_slice_has_the_same_watermark(project):
    write_races(project, races_graph())
    project.run("ingest", "--slice-keys", "8")
    assert watermark(project) == "2025-05-10T00:00:00Z"


def test_a_race_may_arrive_after_its_results_and_be_corrected(races):
    races.write("races.csv", "9,2025-02-01\n3,2025-04-05\n", "a")
    races.run("ingest")
    assert export(races, "2025-02-02", "res_n") == [(7, 1)]
    assert export(races, "2025-04-06", "res_n") == [(7, 4), (8, 1)]
    assert watermark(races) == "2025-04-05T00:00:00Z"


def test_a_label_and_the_automatic_features_read_the_date(project):
    labels = ["min(race_date) as next"]
    write_races(project, races_graph(results={"reduce": "auto", "labels": labels}))
    project.run("ingest")
    names = "race_date_max", "res_count_30d", "res_next"
    assert export(project, "2025-03-15", *names) == [(7, "2025-03-01", 1, "2025-04-01")]


def history(project, *flags):
    rows = project.rows("query", HISTORY, "--history", "--cut", "2025-12-01", *flags)
    return columns_of(rows, "driver_id", "cut_date", "n")


def changed(project, since):
    rows = project.rows("query", HISTORY, "--changed-since", since, "--cut", "2025-06-01")
    return columns_of(rows, "driver_id", "n")


def test_history_and_changes_go_by_the_borrowed_date(races):
    assert history(races) == [
        (7, "2025-03-01", 1),
        (7, "2025-04-01", 2),
        (7, "2025-05-10", 3),
        (8, "2025-04-01", 1),
    ]
    assert changed(races, "2025-04-02") == [(7, 3)]


def test_a_new_version_of_a_race_moves_its_results_from_then_on(project):
    write_races(project, races_graph(races=VERSIONED))
    project.write("races.csv", MOVED_RACE)
    project.run("ingest")
    assert history(project, "--slice-keys", "8") == [
        (8, "2025-04-01", 1),
        (8, "2025-04-20", 0),
        (8, "2025-08-01", 1),
    ]
    assert changed(project, "2025-04-02") == [(7, 1), (8, 0)]
    assert changed(project, "2025-04-21") == []


def test_a_label_does_not_wait_until_the_race_is_known(project):
    write_races(project, races_graph(races={"known_key": "at", "columns": VERSIONED["columns"]}))
    project.write(
        "races.csv",
        "id,date,at\n1,2025-03-01,2025-03-01\n2,2025-04-01,2025-09-01\n3,2025-05-10,2025-05-10\n",
    )
    project.run("ingest")
    assert export(project, "2025-03-15", "res_best") == [(7, 4)]
    assert export(project, "2025-06-01", "res_n") == [(7, 2)]


def team_results(**more):
    """The results again under each team, with the races again to date them."""
    shared = {"rows": "results", "prefix": "mate", "reduce": "count(*) as n", **more}
    graph = with_teams(mates=shared, days={"rows": "races", "prefix": "day"})
    graph["edges"] += [
        {"from": "teams.id", "to": "mates.team_id"},
        {"from": "mates.race_id", "to": "days.id", "reduce": False},
    ]
    return graph


def test_shared_rows_are_dated_by_a_lookup_of_their_own(project):
    write_races(project, team_results(date_key="days.date"))
    project.run("ingest")
    assert export(project, "2025-04-15", "res_team", "mate_n") == [(7, 2, 1), (8, 1, 2)]


def test_a_role_that_may_not_read_the_lookup_sees_no_row_that_it_dates(project):
    drivers = {"source": "teams.csv"}
    write_races(project, races_graph(drivers=drivers, races={"roles": ["staff"]}))
    project.run("ingest")
    assert list(project.rows("export", "--role", "fan")[0]) == ["cut_date", "d_id"]


def with_edge(**keys):
    graph = races_graph(races={"date_key": "date"})
    graph["edges"][1] |= keys
    return graph


def shared_labels():
    again = {"rows": "results", "prefix": "r", "date_key": "days.date", "labels": "count(*) as n"}
    graph = races_graph(again=again, days={"rows": "races", "prefix": "day"})
    graph["edges"] += [
        {"from": "drivers.id", "to": "again.driver_id"},
        {"from": "again.race_id", "to": "days.id", "reduce": False},
    ]
    return graph


RESULTS = {**GRAPH["nodes"]["results"], "primary_key": "place", "reduce": [], "labels": []}
OF_RESULTS = {
    "parent": "results",
    "nodes": {"results": RESULTS, "races": GRAPH["nodes"]["races"]},
    "edges": GRAPH["edges"][1:],
}


@pytest.mark.parametrize(
    ("words", "graph"),
    [
        ('races has no column "dat"', races_graph(results={"date_key": "races.dat"})),
        ("races.id is of type int", races_graph(results={"date_key": "races.id"})),
        ("does not look that node up", with_edge(reduce=True)),
        ("needs that date first", with_edge(as_of="event")),
        ("only a reduced or expanded node", OF_RESULTS),
        ("its own column, and not a lookup's", {**OF_RESULTS, "grain": "event"}),
        ("its date is that of a lookup", races_graph(results={"retention": "900d"})),
        ("remove `static`", races_graph(results={"static": True})),
        ("give mates a lookup of its own", team_results()),
        ("cannot date labels", shared_labels()),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_plan_refuses(project, words, graph):
    project.graph(graph)
    assert words in project.refusal("plan", status=2)
