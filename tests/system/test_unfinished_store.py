"""A store that lacks some of its sources' records gives features only to those who ask for that."""

import pytest

import cutline
from tests.support.program import events_graph

READERS = [("export",), ("get", 1), ("query", "select * from features"), ("shell",)]


@pytest.fixture
def finished(project):
    project.graph(events_graph("a.csv", {"x": "int"}, "sum(x) as x"))
    project.write("a.csv", "k,x\n1,5\n")
    project.run("ingest")
    return project


def stop_at_a_bad_record(project):
    project.write("a.csv", "1,six\n1,7\n", "a")
    project.refusal("ingest")


def test_an_ingest_that_stopped_at_a_bad_record_has_not_finished(finished):
    stop_at_a_bad_record(finished)
    for command in READERS:
        refused = finished.run(*command, status=1, input="")
        assert "did not finish" in refused.stderr and "--stale" in refused.stderr
        assert not refused.stdout
        assert finished.run(*command, "--stale", input="").stderr == ""
    assert finished.rows("get", 1, "--stale")[0]["e_x"] == 5
    for command in (("status",), ("rejects",), ("verify",), ("backup", "copy")):
        finished.run(*command)
    finished.write("a.csv", "k,x\n1,5\n1,6\n1,7\n")
    assert finished.snapshot() == {1: [18]}


def test_a_session_is_refused_and_a_refused_refresh_keeps_the_view(finished):
    store = finished.folder / "store"
    with cutline.Session(store) as session:
        stop_at_a_bad_record(finished)
        for attempt in (session.refresh, lambda: cutline.Session(store)):
            with pytest.raises(cutline.SurroundingsError, match="stale=True"):
                attempt()
        assert session.get(1)["e_x"] == 5
    with cutline.Session(store, stale=True) as session:
        session.refresh()
        assert not session.status()["finished"]


def test_an_ingest_that_was_refused_leaves_the_store_readable(finished):
    finished.graph(events_graph("a.csv", {"x": "string"}, "max(x) as x"))
    assert "--rebuild" in finished.refusal("ingest", status=2)
    assert finished.rows("export")[0]["e_x"] == 5


def test_a_service_is_readable_once_it_has_caught_up_and_after_it_stops(project):
    project.graph(events_graph("a.csv", {"x": "int"}, "sum(x) as x"))
    service = project.serve(until="source_stalled")
    assert "catching up" in project.refusal("export")
    assert project.rows("export", "--stale") == []
    project.write("new", "k,x\n1,5\n").rename(project.folder / "a.csv")
    service.wait_for("ready")
    assert project.rows("export")[0]["e_x"] == 5
    service.stop()
    assert project.rows("export")[0]["e_x"] == 5
