"""Records with no value for their edge's key join nothing, and are counted."""

import pytest

from tests.support.program import events_graph

COLUMNS = {"id": "int", "ts": "timestamp", "x": "int"}
LINES = "k,id,ts,x\n1,1,2025-01-01,1\n,2,2025-01-02,2\n,3,2025-01-03,4\n,4,2025-01-04,0\n"


def summing(project, **more):
    more = {"date_key": "ts", "filters": "x > 0", **more}
    project.graph(events_graph("a.csv", COLUMNS, "sum(x) as x", **more))
    project.write("a.csv", LINES)


@pytest.mark.parametrize("more", [{}, {"primary_key": "id", "version_key": "ts"}])
def test_the_summary_and_the_status_count_them(project, more):
    summing(project, **more)
    assert "2 of the records had no key" in project.run("ingest").stderr
    assert "no key" not in project.run("ingest").stderr
    assert project.snapshot() == {1: [1]}
    assert [node["keyless"] for node in project.status()["nodes"]] == [0, 2]
    heading, _, events = project.run("status").stdout.splitlines()[-3:]
    assert events[: heading.index("no key") + len("no key")].endswith(" 2")


def test_widening_a_slice_does_not_count_them_again(project):
    summing(project)
    project.run("ingest", "--slice-keys", 7)
    project.run("ingest", "--slice-percent", 100)
    assert project.status()["nodes"][1]["keyless"] == 2


def test_a_service_shows_them(project):
    summing(project)
    service = project.serve()
    assert service.node("events")["keyless"] == 2
    assert 'cutline_keyless_records_total{node="events"} 2' in service.http.get("/metrics").text
