"""Records that reach a node's stream late, with a date from before the handover."""

import pytest

from tests.support.program import events_graph, table_graph
from tools.service import eventually

SOURCES = [{"uri": "dump", "until": "2025-06-01"}, "stream"]
COLUMNS = {"id": "int", "ts": "timestamp", "x": "int"}


def summing(project, columns=COLUMNS, sources=SOURCES, **more):
    project.graph(events_graph(sources, columns, "sum(x) as x", date_key="ts", **more))


def write(project, name, *lines, header="k,id,ts,x"):
    project.write(f"{name}.csv", "\n".join([header, *lines, ""]))


def test_spans_go_by_the_known_time_and_else_by_the_date(project):
    graph = events_graph(
        SOURCES,
        COLUMNS | {"seen": "timestamp"},
        "sum(x) as x",
        date_key="ts",
        known_key="seen",
        primary_key="id",
        labels="sum(x) as next",
    )
    project.graph(graph | {"label_period": "30d"})
    header = "k,id,ts,x,seen"
    both = ["1,1,2025-05-10,1,2025-05-20", "1,2,2025-05-11,2,2025-06-02", "1,3,2025-05-12,4,"]
    write(project, "dump/a", *both, "1,4,2025-06-05,8,2025-05-30", header=header)
    write(project, "stream/a", *both, "1,5,2025-05-13,16,", "2,6,2025-08-01,0,", header=header)
    assert project.snapshot(cut="2025-07-01")[1][0] == 1 + 2 + 8
    [row] = project.rows("export", "--cut=2025-05-11")[:1]
    assert (row["t_id"], row["e_next"]) == (1, 2 + 4 + 8 + 16)


@pytest.mark.parametrize("primary_key", ["id", ["id", "part"]])
def test_a_late_record_counts_unless_the_history_has_its_key(project, primary_key):
    annotations = "'a|b' as part"
    summing(project, primary_key=primary_key, filters="x > 0", annotations=annotations)
    history = ["1,1,2025-05-10,1", "1,2,2025-05-11,0", ",3,2025-05-12,1", "1,4,2025-06-02,64"]
    write(project, "dump/a", *history)
    write(project, "stream/a", "1,9,2025-06-03,2")
    assert project.snapshot() == {1: [3]}
    (project.folder / "dump/a.csv").unlink()
    (project.folder / "dump").rmdir()
    changed = ["1,1,2025-05-09,128", "1,2,2025-05-11,128", "1,3,2025-05-12,128"]
    write(project, "stream/b", *changed, "1,4,2025-05-30,4", "1,5,2025-05-31,8")
    assert project.snapshot() == {1: [15]}
    project.run("verify")


def test_a_history_larger_than_memory_is_searched_on_disk(project):
    project.limits = {"sort_bytes": 2048, "segment_bytes": 512, "page_rows": 3, "source_rows": 300}
    project.limits |= {"flush_bytes": 20000, "history_rows": 4, "chunk_rows": 2}
    summing(project, primary_key="id", filters="id % 7 > 0")
    write(project, "dump/a", *(f"{n % 3},{n},2025-05-10,1" for n in range(0, 6000, 2)))
    write(project, "stream/a", *(f"{n % 3},{n},2025-05-11,10000" for n in range(6000)))
    kept = [n for n in range(6000) if n % 7]
    wanted = {k: [sum(10000 if n % 2 else 1 for n in kept if n % 3 == k)] for k in range(3)}
    assert project.snapshot() == wanted
    assert project.snapshot("--rebuild", "events") == wanted


def test_a_slice_and_its_widening_know_the_keys_of_other_entities(project):
    summing(project, primary_key="id")
    write(project, "dump/a", "1,1,2025-05-10,1", "2,2,2025-05-10,2")
    late = ["1,2,2025-05-10,64", "2,1,2025-05-10,64", "1,3,2025-05-11,4", "2,4,2025-05-11,8"]
    write(project, "stream/a", *late)
    assert project.snapshot("--slice-keys", 1) == {1: [5]}
    assert project.snapshot("--slice-percent", 100) == {1: [5], 2: [10]}


def test_a_history_that_gets_a_late_record_too_does_not_repeat_it(project):
    summing(project, primary_key="id")
    write(project, "dump/a", "1,1,2025-05-10,1")
    write(project, "stream/a", "1,2,2025-05-11,2")
    assert project.snapshot() == {1: [3]}
    write(project, "dump/b", "1,2,2025-05-11 00:00:01,2", "1,3,2025-05-12,4")
    assert project.snapshot() == {1: [7]}


@pytest.mark.parametrize("is_widened", [False, True])
def test_a_record_known_after_the_handover_hides_none_of_the_history(project, is_widened):
    summing(project, COLUMNS | {"seen": "timestamp"}, known_key="seen", primary_key="id")
    header = "k,id,ts,x,seen"
    write(project, "dump/a", "1,1,2025-05-10,1,2025-05-10", header=header)
    write(project, "stream/a", "1,2,2025-05-11,2,2025-06-02", header=header)
    if not is_widened:
        project.run("ingest")
    write(project, "dump/b", "2,2,2025-05-11,4,2025-05-11", header=header)
    if is_widened:
        project.run("ingest", "--slice-keys", 1)
    assert project.snapshot("--slice-percent", 100) == {1: [3], 2: [4]}


def test_each_source_is_the_history_of_those_after_it(project):
    summing(project, sources=[{"uri": "old", "until": "2025-01-01"}, *SOURCES], primary_key="id")
    write(project, "old/a", "1,1,2024-05-10,1")
    write(project, "dump/a", "1,1,2024-05-10,64", "1,2,2024-06-10,2")
    write(project, "stream/a", "1,1,2024-05-10,64", "1,2,2024-06-10,64", "1,3,2024-07-10,4")
    assert project.snapshot() == {1: [7]}


def test_a_late_version_counts_unless_the_history_has_that_version(project):
    project.graph(table_graph(SOURCES, {"ts": "timestamp", "x": "int"}, version_key="ts"))
    write(project, "dump/a", "1,2025-05-10,1", "2,2025-05-10,2", header="id,ts,x")
    write(project, "stream/a", "1,2025-05-10,64", "2,2025-05-20,3", header="id,ts,x")
    assert {key: row[-1] for key, row in project.snapshot().items()} == {1: 1, 2: 3}
    assert project.snapshot(cut="2025-05-15")[2][-1] == 2


@pytest.mark.parametrize("keys", [{}, {"primary_key": "id"}])
def test_with_no_key_a_line_that_the_history_lacks_is_quarantined(project, keys):
    summing(project, filters="x > 0", **keys)
    write(project, "dump/a", "1,,2025-05-10,1")
    lines = ["1,,2025-05-10,1", "1,,2025-05-11,2", "1,,2025-05-12,0", "1,,2025-06-01,4"]
    write(project, "stream/a", *lines)
    assert project.snapshot() == project.snapshot("--retry-rejects") == {1: [5]}
    [reject] = project.rows("rejects")
    assert (reject["where"], reject["record"].strip()) == ("stream/a.csv:3", lines[1])
    assert "`primary_key` or a `known_key`" in reject["reason"]

    summing(project, filters="x > 0", on_error="fail", **keys)
    assert "stream/a.csv:3: it is dated before" in project.refusal("ingest", "--rebuild", "events")
    summing(project, filters="x > 0", known_key="ts", **keys)
    assert "--rebuild events" in project.refusal("ingest", status=2)
    assert (project.snapshot("--rebuild", "events"), project.rows("rejects")) == ({1: [5]}, [])


def test_a_retried_record_is_looked_up_in_the_history(project):
    def graph(stream):
        sources = [SOURCES[0], stream]
        summing(project, COLUMNS | {"x": "float"}, sources, primary_key="id", on_error="quarantine")

    graph("stream?decimal=point")
    write(project, "dump/a", "1,1,2025-05-10,1")
    write(project, "stream/a", '1,1,2025-05-10,"64,5"', '1,2,2025-05-11,"2,5"')
    assert project.snapshot() == {1: [1.0]}
    graph("stream?decimal=comma")
    assert project.snapshot("--retry-rejects", "--keep-both", "events") == {1: [3.5]}


def test_a_service_looks_up_late_records(project):
    summing(project, primary_key="id", filters="x > 0")
    write(project, "dump/a", "1,1,2025-05-10,1", "1,2,2025-05-10,0")
    write(project, "stream/a", "1,3,2025-06-10,2")
    service = project.serve()
    write(project, "stream/b", "1,1,2025-05-10,64", "1,2,2025-05-10,64", "1,4,2025-05-11,4")
    eventually(lambda: service.node("events")["records"] == 6)
    assert service.features(1)["e_x"] == 7
