"""Ranges of cuts that step by months and years."""

import pytest

from tests.support.program import events_graph, table_graph


def cuts(project, zone, first, last, every):
    project.graph({**table_graph("a.csv", {}), "timezone": zone})
    project.write("a.csv", "id\n1\n")
    project.run("ingest")
    rows = project.rows("export", "--from", first, "--to", last, "--every", every)
    return [row["cut_date"].removesuffix(":00:00Z") for row in rows]


@pytest.mark.parametrize(
    ("first", "last", "every", "wanted"),
    [
        ("2024-01-31", "2024-04-29", "1mo", ["2024-01-31", "2024-02-29", "2024-03-31"]),
        ("2023-11-30", "2024-05-30", "3 months", ["2023-11-30", "2024-02-29", "2024-05-30"]),
        ("2024-02-29", "2028-03-01", "2y", ["2024-02-29", "2026-02-28", "2028-02-29"]),
        ("9999-11-15", "9999-12-31", "1mo", ["9999-11-15", "9999-12-15"]),
    ],
)
def test_each_cut_is_counted_from_the_first(project, first, last, every, wanted):
    assert cuts(project, "UTC", first, last, every) == [f"{day}T00" for day in wanted]


@pytest.mark.parametrize("first", ["2024-03-01", "2024-02-29T23:00:00Z"])
def test_months_are_those_of_the_graphs_zone(project, first):
    got = cuts(project, "Europe/Paris", first, "2024-05-01", "1mo")
    assert got == ["2024-02-29T23", "2024-03-31T22", "2024-04-30T22"]


def test_a_period_is_still_not_in_months(project):
    project.graph({**table_graph("a.csv", {}), "compute_period": "3mo"})
    assert "write 90 days" in project.refusal("plan", status=2)


def test_months_need_one_zone(project):
    graph = events_graph("a.csv", {"ts": "timestamp"}, "count(*) as n", date_key="ts")
    things = table_graph("a.csv", {"ts": "timestamp"}, date_key="ts", timezone="Asia/Tokyo")
    graph["nodes"] |= things["nodes"]
    project.graph(graph)
    project.write("a.csv", "id,k,ts\n1,1,2024-01-01\n")
    project.run("ingest")
    flags = "--from=2024-01-01T00:00Z", "--to=2024-03-01T00:00Z", "--every=1mo"
    assert "give the graph a `timezone`" in project.refusal("export", *flags, status=2)
