"""Files that are copied, rotated, overwritten and removed between ingests."""

import gzip
import os
import shutil
from datetime import datetime, timedelta

import pytest

from tests.support.program import events_graph, table_graph
from tools.service import eventually

TOTALS = ["count(*) as n", "sum(x) as x"]
DATED = {"columns": {"ts": "timestamp", "x": "int"}, "reduce": TOTALS, "date_key": "ts"}


def lines(days, x=1):
    return "".join(f"1,{datetime(2024, 1, 1) + timedelta(days=day)},{x}\n" for day in days)


def log(days, x=1):
    return "k,ts,x\n" + lines(days, x)


def remove(project, *names):
    for name in names:
        (project.folder / name).unlink()


def exported(project):
    return [list(row.values())[2:] for row in project.rows("export", "--cut", "2030-01-01")]


def assert_asks(project, *mentions, node="events"):
    before = exported(project)
    message = project.refusal("ingest")
    wanted = (*mentions, f"--rebuild {node}", f"--keep-both {node}")
    assert [word for word in wanted if word not in message] == [], message
    assert exported(project) == before


@pytest.fixture
def dated(project):
    project.graph(events_graph("data", **DATED))
    return project


@pytest.fixture
def undated(project):
    project.graph(events_graph("data", {"x": "int"}, TOTALS))
    return project


@pytest.fixture
def table(project):
    project.graph(table_graph("data", {"x": "int"}))
    return project


@pytest.mark.parametrize("copy", [shutil.copy, os.link, os.symlink])
@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_copy_or_a_link_counts_once(dated, copy, is_read_first):
    original = dated.write("data/b.csv", log([1, 2]))
    if is_read_first:
        dated.run("ingest")
    copy(original, dated.folder / "data/a.csv")
    assert dated.snapshot() == {1: [2, 2]}
    dated.write("data/a.csv", lines([3]), "a")
    assert dated.snapshot() == {1: [3, 3]}


def test_a_copy_that_is_under_way_counts_once_and_may_overtake(dated):
    dated.write("data/a.csv", log([1, 2, 3]))
    whole = log([1, 2, 3, 4])
    for size, count in [(3, 3), (len(log([1])) + 5, 3), (len(whole), 4)]:
        dated.write("data/b.csv", whole[:size] if size > 3 else "")
        assert dated.snapshot() == {1: [count, count]}


def test_copies_that_grow_apart_share_their_start(dated):
    dated.write("data/a.csv", log([1, 2]))
    dated.write("data/b.csv", log([1, 2]))
    dated.run("ingest", "--slice-keys", 2)
    dated.write("data/a.csv", lines([3], 10), "a")
    dated.write("data/b.csv", lines([4], 100), "a")
    dated.run("ingest")
    assert dated.snapshot("--slice-percent", 100) == {1: [4, 112]}
    assert dated.snapshot("--rebuild", "events") == {1: [4, 112]}


def test_files_that_only_start_alike_both_count(undated):
    for name, text in {"a": "1,1\n1,2\n", "b": "1,1\n1,3\n", "c": "", "d": "1,15\n"}.items():
        undated.write(f"data/{name}.csv", "k,x\n" + text)
    assert undated.snapshot() == {1: [5, 22]}


def test_many_files_with_one_first_record_are_told_apart(undated):
    for number in range(600):
        undated.write(f"data/{number}.csv", f"k,x\n1,0\n1,{number % 300}\n")
    assert undated.snapshot() == undated.snapshot() == {1: [600, sum(range(300))]}


OVERWRITES = {
    "corrected": ([log([1, 9])], [log([2, 9], 6)]),
    "one date": ([log([1, 1])], [log([1, 1], 6)]),
    "split": ([log(range(8))], [log([day], 6) for day in range(8)]),
    "filtered": ([log(range(40))], [log([5, 7], 6)]),
    "compacted": ([log([1, 2]), log([3, 4]), log([5, 6])], [log(range(6, 0, -1))]),
    "run together": ([log([1, 2]), log([3, 4])], [log(range(1, 5))]),
    "a later window": ([log(range(5))], [log(range(3, 9))]),
    "a file dropped": ([log([1, 2]), log([5, 6])], [log([1, 2], 6)]),
}


@pytest.mark.parametrize(("old", "new"), OVERWRITES.values(), ids=OVERWRITES)
def test_an_overwrite_stops_until_it_is_rebuilt(dated, old, new):
    for number, text in enumerate(old):
        dated.write(f"data/old-{number}.csv", text)
    dated.run("ingest")
    shutil.rmtree(dated.folder / "data")
    for number, text in enumerate(new):
        dated.write(f"data/new-{number}.csv", text)
    assert_asks(dated, "data/old-", "data/new-0.csv")
    values = [int(line.split(",")[2]) for text in new for line in text.splitlines()[1:]]
    assert dated.snapshot("--rebuild", "events") == {1: [len(values), sum(values)]}


@pytest.mark.parametrize("is_removed_first", [True, False])
def test_an_overwrite_may_be_seen_in_two_steps(dated, is_removed_first):
    dated.write("data/other.csv", log([20], 100))
    dated.write("data/old.csv", log([1, 2]))
    steps = [
        lambda: dated.write("data/new.csv", log([1, 2], 6)),
        lambda: remove(dated, "data/old.csv"),
    ]
    for step in reversed(steps) if is_removed_first else steps:
        dated.run("ingest")
        step()
    assert_asks(dated, "old.csv", "new.csv")
    assert dated.snapshot("--rebuild", "events") == {1: [3, 112]}


def test_keeping_both_is_asked_once_and_guards_the_old_records(dated):
    dated.write("data/a.csv", log([1, 2]))
    dated.run("ingest")
    remove(dated, "data/a.csv")
    dated.write("data/b.csv", log([1, 2], 6))
    assert dated.snapshot("--keep-both", "events") == {1: [4, 14]}
    dated.write("data/b.csv", lines([2]), "a")
    assert dated.snapshot() == {1: [5, 15]}
    assert "a.csv, which was read before, is gone" in dated.refusal("ingest", "--rebuild", "events")


ROTATIONS = {
    "later": ([1, 2], [3, 4]),
    "touching": ([1, 2], [2, 3]),
    "mostly on the last day": ([1, 2], [2, 2, 2, 3]),
    "only on the last day": ([1, 2], [2, 2]),
    "late records": (range(100), [*range(100, 200), 97, 98, 50]),
    "earlier": ([2, 3], [1, 2]),
}


@pytest.mark.parametrize(("old", "new"), ROTATIONS.values(), ids=ROTATIONS)
def test_rotation_goes_on_unasked_and_its_history_is_not_rebuilt_away(dated, old, new):
    dated.write("data/a.csv", log(old))
    dated.run("ingest")
    remove(dated, "data/a.csv")
    dated.write("data/b.csv", log(new, 2))
    assert dated.snapshot() == {1: [len(old) + len(new), len(old) + 2 * len(new)]}
    remove(dated, "data/b.csv")
    dated.write("data/c.csv", log(new, 3))
    assert "a.csv, which was read before, is gone" in dated.refusal("ingest", "--rebuild", "events")


EDITS = {
    "a later row": log([1, 2]) + lines([3], 8),
    "the first row": log([1], 8) + lines([2, 3]),
}


@pytest.mark.parametrize("edited", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("is_copy_seen_first", [False, True])
def test_a_file_that_is_edited_beside_its_backup_stops_ingest(dated, edited, is_copy_seen_first):
    original = dated.write("data/a.csv", log([1, 2, 3]))
    dated.run("ingest")
    shutil.copy(original, dated.folder / "data/a_old.csv")
    if is_copy_seen_first:
        dated.run("ingest")
    dated.write("data/a.csv", edited)
    assert_asks(dated, "data/a.csv repeats records of data/a_old.csv")
    assert "move it out of the source" in dated.refusal("ingest", "--rebuild", "events")
    remove(dated, "data/a_old.csv")
    assert dated.snapshot("--rebuild", "events") == {1: [3, 10]}


def test_a_rotated_log_that_starts_with_the_same_record_may_be_kept(undated):
    undated.write("data/a.csv", "k,x\n1,1\n1,2\n")
    undated.run("ingest")
    (undated.folder / "data/a.csv").rename(undated.folder / "data/a.csv.1")
    undated.write("data/a.csv", "k,x\n1,1\n1,4\n")
    assert_asks(undated, "a.csv.1")
    assert undated.snapshot("--keep-both", "events") == undated.snapshot() == {1: [4, 8]}


def test_logs_that_start_with_the_same_title_rotate_unasked(dated):
    dated.write("data/a.csv", "Sales\n" + log([1, 3]))
    dated.run("ingest")
    (dated.folder / "data/a.csv").rename(dated.folder / "data/a.csv.1")
    dated.write("data/a.csv", "Sales\n" + log([2, 4]))
    assert dated.snapshot() == {1: [4, 4]}


def test_under_a_primary_key_the_rows_of_a_backup_count_once(project):
    project.graph(events_graph("data", **DATED, primary_key="x"))
    original = project.write("data/a.csv", log([1]) + lines([2], 2))
    project.run("ingest")
    shutil.copy(original, project.folder / "data/a_old.csv")
    project.write("data/a.csv", log([1]) + lines([3], 4))
    assert project.snapshot() == {1: [3, 7]}


def test_the_logs_of_two_hosts_may_be_deleted_apart(dated):
    dated.write("data/a.csv", log([1, 2]))
    dated.write("data/b.csv", log([1, 2], 2))
    dated.run("ingest")
    remove(dated, "data/a.csv")
    assert dated.snapshot() == {1: [4, 6]}


@pytest.mark.parametrize("are_both_seen", [False, True])
def test_an_export_is_overwritten_from_a_partition_that_no_column_reads(dated, are_both_seen):
    dated.write("data/export=1/a.csv", log([1, 2]))
    dated.run("ingest")
    dated.write("data/export=2/a.csv", log([1, 2, 3]))
    if are_both_seen:
        assert dated.snapshot() == {1: [5, 5]}
    shutil.rmtree(dated.folder / "data/export=1")
    assert_asks(dated, "export=1/a.csv", "export=2/a.csv")
    assert dated.snapshot("--rebuild", "events") == {1: [3, 3]}
    shutil.rmtree(dated.folder / "data/export=2")
    dated.write("data/export=3/a.csv", log([4, 5]))
    assert dated.snapshot() == {1: [5, 5]}


def test_only_the_same_partition_can_overwrite_a_file(dated):
    dated.graph(events_graph("data", **DATED | {"columns": {**DATED["columns"], "shop": "int"}}))
    dated.write("data/shop=1/a.csv", log([1, 2]))
    dated.run("ingest")
    remove(dated, "data/shop=1/a.csv")
    dated.write("data/shop=2/a.csv", log([1, 2]))
    assert dated.snapshot() == {1: [4, 4]}
    dated.write("data/shop=1/b.csv", log([1, 2], 6))
    assert_asks(dated, "shop=1/a.csv", "shop=1/b.csv")


def test_with_no_dates_rotation_leaves_a_file_and_repeats_no_last_record(undated):
    for value in (1, 2, 4):
        undated.write(f"data/{value}.csv", f"k,x\n1,{value}\n")
    undated.run("ingest")
    remove(undated, "data/1.csv")
    undated.write("data/8.csv", "k,x\n1,8\n")
    assert undated.snapshot() == {1: [4, 15]}
    remove(undated, "data/2.csv", "data/4.csv")
    undated.write("data/both.csv", "k,x\n1,2\n1,4\n")
    assert_asks(undated, "4.csv", "both.csv")
    remove(undated, "data/8.csv", "data/both.csv")
    undated.write("data/all.csv", "k,x\n1,50\n")
    assert_asks(undated, "8.csv", "all.csv")


def test_a_rewritten_log_may_be_rebuilt_shorter_unless_it_was_rotated(dated):
    dated.write("data/a.csv", log([1, 2, 3]))
    dated.run("ingest")
    dated.write("data/a.csv", log([4]))
    assert_asks(dated, "a.csv was rewritten")
    assert "an earlier data/a.csv" in dated.refusal("ingest", "--rebuild", "events")
    dated.write("data/a.csv", log([1, 3], 2))
    assert dated.snapshot("--rebuild", "events") == {1: [2, 4]}
    dated.write("data/a.csv", log([4]))
    assert dated.snapshot("--keep-both", "events") == dated.snapshot() == {1: [3, 5]}


def test_a_refusal_comes_before_any_other_node_is_stored(project):
    graph = events_graph("data", **DATED)
    graph["nodes"]["things"]["source"] = "things.csv"
    project.graph(graph)
    project.limits = {"commit_ms": 0}
    project.write("things.csv", "id\n1\n")
    project.write("data/a.csv", log([1, 2]))
    project.run("ingest")
    project.write("things.csv", "2\n", "a")
    remove(project, "data/a.csv")
    project.write("data/b.csv", log([1, 2], 6))
    assert_asks(project, "a.csv")
    project.refusal("ingest", "--rebuild", "things")
    assert exported(project) == [[2, 2]]


@pytest.mark.parametrize(("answer", "totals"), [("--rebuild", [1, 6]), ("--keep-both", [2, 7])])
def test_a_source_with_other_records_stops_whatever_their_dates(project, answer, totals):
    project.write("2024.csv", log([1]))
    project.write("2025.csv", log([400], 6))
    project.graph(events_graph("2024.csv", **DATED))
    project.run("ingest")
    project.graph(events_graph("2025.csv", **DATED))
    assert_asks(project, "2024.csv")
    assert project.snapshot(answer, "events") == project.snapshot() == {1: totals}


def test_the_same_records_go_on_at_a_new_address_but_not_at_a_narrower_one(dated):
    for day in (1, 2, 3):
        dated.write(f"data/{day}.csv", log([day]))
    dated.run("ingest")
    remove(dated, "data/1.csv")
    (dated.folder / "data").rename(dated.folder / "moved")
    dated.write("moved/3.csv", lines([4]), "a")
    dated.graph(events_graph(f"{dated.folder}/moved/{{2,3}}.csv", **DATED))
    assert dated.snapshot() == {1: [4, 4]}
    dated.graph(events_graph("moved/3.csv", **DATED))
    assert_asks(dated, "moved/2.csv")


def test_a_rewritten_table_replaces_the_old_one(table):
    versions = [{1: 1, 2: 2, 3: 3}, {1: 1, 2: 2}, {2: 5}, {1: 1, 2: 2, 3: 3}, {}, {4: 4}]
    for version in versions:
        table.write("data/a.csv", "id,x\n" + "".join(f"{k},{x}\n" for k, x in version.items()))
        assert table.snapshot() == {key: [x] for key, x in version.items()}
    assert table.snapshot("--rebuild", "things") == {4: [4]}


@pytest.mark.parametrize("nothing", [b"", b"\n", gzip.compress(b"", mtime=0)], ids=len)
@pytest.mark.parametrize(
    ("name", "rows", "no_rows"),
    [("a.csv", "id,x\n1,1\n", "id,x\n"), ("a.jsonl", '{"id":1,"x":1}\n', "[]")],
)
def test_an_empty_file_does_not_erase_a_table(table, nothing, name, rows, no_rows):
    table.write(f"data/{name}", rows)
    table.run("ingest")
    table.write(f"data/{name}", nothing)
    assert f"data/{name} had rows and is now empty" in table.refusal("ingest")
    assert exported(table) == [[1]]
    table.write(f"data/{name}", no_rows)
    assert table.snapshot() == {}
    table.write(f"data/{name}", rows)
    assert table.snapshot() == {1: [1]}
    table.write(f"data/{name}", nothing)
    assert table.snapshot("--rebuild", "things") == {}


def test_a_service_keeps_a_table_while_its_file_is_empty(table):
    table.write("data/a.csv", "id,x\n1,1\n")
    service = table.serve()
    table.write("data/a.csv", "")
    service.wait_for("source_stalled")
    assert [row["t_x"] for row in table.rows("get", "--stale", 1)] == [1]
    table.write("data/a.csv", "id,x\n1,2\n")
    service.wait_for("ready")
    eventually(lambda: service.features(1)["t_x"] == 2)


def test_a_rewritten_table_may_be_widened_and_forgotten_from(table):
    table.write("data/a.csv", "id,x\n1,1\n2,2\n3,3\n")
    table.run("ingest", "--slice-keys", 1)
    table.write("data/a.csv", "id,x\n1,5\n3,3\n")
    table.run("ingest")
    assert table.snapshot("--slice-percent", 100) == {1: [5], 3: [3]}
    table.run("forget", 1)
    assert table.snapshot() == {3: [3]}


def test_a_tables_old_rows_go_once_the_new_file_is_read_to_its_end(table):
    table.limits = {"source_rows": 1, "commit_ms": 0}
    table.write("data/a.csv", "id,x\n1,1\n2,2\n3,3\n")
    table.run("ingest")
    table.write("data/a.csv", "id,x\n1,5\n2,oops\n")
    table.refusal("ingest")
    assert [row["t_x"] for row in table.rows("get", "--stale", 1, 2, 3)] == [5, 2, 3]
    table.write("data/a.csv", "id,x\n1,5\n2,6\n")
    assert table.snapshot() == {1: [5], 2: [6]}


def test_a_table_may_be_written_again_under_new_names(table):
    table.write("data/day=1/a.csv", "id,x\n1,1\n2,2\n")
    table.write("data/day=2/a.csv", "id,x\n3,3\n")
    table.run("ingest")
    remove(table, "data/day=1/a.csv")
    table.write("data/day=1/b.csv", "id,x\n1,5\n")
    assert table.snapshot() == {1: [5], 3: [3]}
    shutil.rmtree(table.folder / "data")
    table.write("data/c.csv", "id,x\n3,4\n4,4\n")
    assert table.snapshot() == {3: [4], 4: [4]}


@pytest.mark.parametrize(("answer", "keys"), [("--rebuild", [2]), ("--keep-both", [1, 2])])
def test_a_file_that_is_removed_from_a_table_stops_ingest(table, answer, keys):
    table.write("data/a.csv", "id,x\n1,1\n")
    table.write("data/b.csv", "id,x\n2,2\n")
    table.run("ingest")
    remove(table, "data/a.csv")
    assert_asks(table, "a.csv", node="things")
    assert table.snapshot(answer, "things") == table.snapshot() == {key: [key] for key in keys}


def test_a_small_file_does_not_replace_a_table_unasked(table):
    table.write("data/all.csv", "id,x\n" + "".join(f"{key},0\n" for key in range(9)))
    table.run("ingest")
    remove(table, "data/all.csv")
    table.write("data/changes.csv", "id,x\n1,1\n")
    assert_asks(table, "all.csv", node="things")


def test_the_earlier_versions_in_a_rewritten_file_stay_as_history(project):
    project.graph(table_graph("a.csv", {"x": "int", "at": "timestamp"}, version_key="at"))
    for version in ("1,1,2024-01-01", "1,2,2024-02-01"):
        project.write("a.csv", f"id,x,at\n{version}\n")
        project.run("ingest")
    assert [project.snapshot(cut=cut)[1][0] for cut in ("2024-01-15", "2024-02-15")] == [1, 2]
    assert "an earlier a.csv" in project.refusal("ingest", "--rebuild", "things")
