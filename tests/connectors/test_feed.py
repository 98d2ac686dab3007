"""What the engine does with a connector's pieces and files."""

import _thread
import gzip
import json
import threading
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cutline
from cutline._connectors.connector import Connector, Download, Mark, Piece
from tests.connectors.support import SOURCE, Growing, features, ingest
from tests.support.program import events_graph
from tools.service import eventually

SUMS = events_graph(SOURCE, {"x": "int"}, ["count(*) as n", "sum(x) as total"])


def numbers(count):
    return pa.table({"k": [i % 7 for i in range(count)], "x": range(count)})


def sums(count):
    return {k: [len(range(k, count, 7)), sum(range(k, count, 7))] for k in range(7)}


def with_source(source, graph=SUMS, **more):
    events = {**graph["nodes"]["events"], "source": source, **more}
    return {**graph, "nodes": {**graph["nodes"], "events": events}}


def scripted(read):
    return type("Scripted", (Connector,), {"read": read})(None)


def test_a_later_run_starts_at_the_mark(tmp_path, plug):
    source = plug(Growing(numbers(5000)))
    assert ingest(tmp_path, SUMS).records == 5000
    source.table = numbers(5003)
    assert ingest(tmp_path, SUMS).records == 3
    assert source.readings[1].marks == [Mark("t", 0, 5001, "")]
    assert source.readings[1].columns == ["k", "x"]
    assert features(tmp_path) == sums(5003)


def test_a_slice_is_widened_by_a_replay(tmp_path, plug):
    source = plug(Growing(numbers(50)))
    ingest(tmp_path, SUMS, slice=cutline.EntityFilter([1]))
    source.table = numbers(60)
    ingest(tmp_path, SUMS, slice=cutline.EntityPercentFilter(100))
    assert [reading.replays for reading in source.readings] == [False, True, False]
    assert features(tmp_path) == sums(60)


@pytest.mark.filterwarnings("ignore:.*quarantined")
def test_a_bad_row_is_named_kept_and_retried(tmp_path, plug):
    source = plug(Growing(pa.table({"k": [1, 1, 1], "x": ["4", "five", "6"]})))
    with pytest.raises(cutline.DataError, match='t:2: column x: "five" is not an int'):
        ingest(tmp_path, SUMS)
    lenient = with_source(SOURCE, on_error="quarantine")
    assert ingest(tmp_path, lenient).rejects == 1
    [reject] = cutline.Session(tmp_path / "store").rejects().to_arrow().to_pylist()
    assert (reject["where"], json.loads(reject["record"])) == ("t:2", {"k": 1, "x": "five"})
    source.table = pa.table({"k": [1, 1, 1], "x": ["4", "5", "6"]})
    ingest(tmp_path, lenient, retry_rejects=True)
    assert features(tmp_path) == {1: [3, 15]}


def test_a_rebuild_notices_lost_rows_but_not_those_a_new_filter_leaves_out(tmp_path, plug):
    source = plug(Growing(numbers(14)))
    ingest(tmp_path, SUMS)
    source.table = numbers(7)
    with pytest.raises(cutline.DataError, match="now has 7 records, and the store has read 14"):
        ingest(tmp_path, SUMS, rebuild="events")
    plug(Growing(numbers(14), lambda row, asked: row["x"].as_py() < asked[0].values[0]))
    ingest(tmp_path, with_source(SOURCE, filters="x < 7"), rebuild="events")
    assert features(tmp_path) == sums(7)


def test_a_downloaded_file_gives_what_a_local_one_does(tmp_path, plug, monkeypatch):
    monkeypatch.setenv("CUTLINE_TEST_LIMITS", "source_rows=2,commit_ms=0")
    text = 'Sales\nK;Unit Price;Note\n1;2,5;""\n1;NA;\n2;1,25;"é;\n"\n2;4;x\n1;MEND;y\n'
    reduce = ["sum(unit_price) as spend", "count(note) as notes", "max(note) as last"]
    graph = events_graph("", {"unit_price": "float", "note": "string"}, reduce)
    options = "?encoding=latin1&decimal=comma"

    def read(self, reading):
        mark = reading.marks[0] if reading.marks else Mark("sales.csv", 0, 1, "begun")
        if mark.resume != "whole":
            (tmp_path / "copy").write_bytes(gzip.compress(text.encode("latin1")))
            with open(tmp_path / "copy", "rb") as copy:
                yield Download(copy, "csv", mark, "whole")

    plug(scripted(read))
    remote = with_source(f"s3://nowhere/sales.csv{options}", graph)
    with pytest.raises(cutline.DataError, match=r"sales\.csv:8: column unit_price"):
        ingest(tmp_path, remote)
    text = text.replace("MEND", "8")
    assert [ingest(tmp_path, remote).records for _ in range(2)] == [1, 0]
    (tmp_path / "sales.csv").write_bytes(text.encode("latin1"))
    ingest(tmp_path, with_source(f"sales.csv{options}", graph), "local")
    assert features(tmp_path) == features(tmp_path, "local")
    assert features(tmp_path) == {1: [10.5, 2, "y"], 2: [5.25, 2, "é;\n"]}


def test_sliced_batches_and_values_that_are_no_cells(tmp_path, plug):
    times = pa.array([0, 1, 2, 2**62], pa.timestamp("us", "UTC"))
    rows = pa.record_batch({"k": [9, 1, 1, 1], "x": [9, float("nan"), 2, 3], "at": times})
    graph = events_graph(
        SOURCE, {"x": "float", "at": "timestamp"}, ["count(x) as n", "min(at) as a"], static=True
    )
    plug(scripted(lambda self, reading: [Piece(rows[1:3], Mark("t", 0, 3, ""))]))
    ingest(tmp_path, graph)
    assert features(tmp_path) == {1: [1, datetime(1970, 1, 1, 0, 0, 0, 1, UTC)]}
    plug(scripted(lambda self, reading: [Piece(rows[3:], Mark("t", 0, 4, ""))]))
    with pytest.raises(cutline.DataError, match=r"t:3: column at: .* not a time of the years"):
        ingest(tmp_path, graph)


@pytest.mark.parametrize(
    "rows, message",
    [
        (numbers(32769), "not one batch of at most 32768 rows"),
        (pa.table({"k": [1], "xx": [1]}), 't: the table has no column "x"'),
        (pa.table({"k": [1], "x": [[1]]}), "is not a bool, a number, a string or a time"),
    ],
)
def test_a_piece_that_does_not_fit_is_refused(tmp_path, plug, rows, message):
    plug(scripted(lambda self, reading: [Piece(rows.to_batches()[0], Mark("t", 0, 99999, ""))]))
    with pytest.raises(cutline.CutlineError, match=message):
        ingest(tmp_path, SUMS)


def test_a_failure_in_mid_read_names_the_node(tmp_path, plug):
    def read(self, reading):
        yield from Growing(numbers(9)).read(reading)
        raise cutline.SurroundingsError("the line went dead")

    plug(scripted(read))
    with pytest.raises(cutline.SurroundingsError, match="the source of events: the line went dead"):
        ingest(tmp_path, SUMS)


def test_ctrl_c_does_not_wait_for_a_driver(tmp_path, plug):
    answers, is_closed = threading.Event(), threading.Event()

    def read(self, reading):
        try:
            _thread.interrupt_main()
            answers.wait(120)
            yield from Growing(numbers(9)).read(reading)
        finally:
            is_closed.set()

    plug(scripted(read))
    with pytest.raises(KeyboardInterrupt):
        ingest(tmp_path, SUMS)
    assert not is_closed.is_set()
    answers.set()
    assert is_closed.wait(60)


KILLED = """
import os
from cutline._connectors import bridge
answer, answers = bridge.Job._answer, []
def answer_or_die(*given):
    answers.append(answer(*given))
    if len(answers) == 6:
        os.kill(os.getpid(), 9)
bridge.Job._answer = answer_or_die
"""


def test_a_kill_loses_and_doubles_nothing(installed):
    (installed.folder / "lake").mkdir()
    for part in range(3):
        rows = numbers(900)[part * 300 : part * 300 + 300]
        pq.write_table(rows, installed.folder / f"lake/{part}.parquet", row_group_size=130)
    installed.graph(with_source("lake"))
    installed.limits, installed.prelude = {"source_rows": 64, "commit_ms": 0}, KILLED
    for _ in range(2):
        installed.run("ingest", status=-9)
    assert 0 < ingest(installed.folder, with_source("lake")).records < 700
    assert features(installed.folder) == sums(900)


def test_a_service_hands_over_and_follows(installed):
    def days(*given):
        return pa.table({"k": [1] * len(given), "at": [datetime(2025, 1, day) for day in given]})

    pq.write_table(days(1, 2, 3), installed.folder / "old.parquet")
    (installed.folder / "new").mkdir()
    pq.write_table(days(2, 3, 4), installed.folder / "new/1.parquet")
    sources = [{"uri": "old.parquet", "until": "2025-01-03"}, "new"]
    graph = events_graph(sources, {"at": "timestamp"}, "count(*) as n", date_key="at")
    assert ingest(installed.folder, graph).rows == 4
    (installed.folder / "old.parquet").unlink()
    installed.graph(graph)
    service = installed.serve()
    assert service.features(1)["e_n"] == 4
    pq.write_table(days(5), installed.folder / "next")
    (installed.folder / "next").rename(installed.folder / "new/2.parquet")
    eventually(lambda: service.features(1)["e_n"] == 5)
    eventually(lambda: service.node("events")["watermark"] == "2025-01-05T00:00:00Z")


def test_a_service_waits_for_a_folders_first_file(installed):
    (installed.folder / "lake").mkdir()
    installed.graph(with_source("lake"))
    service = installed.serve()
    pq.write_table(numbers(8), installed.folder / "first")
    (installed.folder / "first").rename(installed.folder / "lake/1.parquet")
    eventually(lambda: service.features(0)["e_total"] == 7)


@pytest.mark.parametrize(
    "source, install",
    [
        ("lake", "pip install ."),
        ("s3://nowhere/a?format=delta", "pip install '.[delta]'"),
        (SOURCE, "pip install '.[postgres]'"),
    ],
)
def test_the_plain_program_names_the_install(project, source, install):
    project.write("lake/day=1/0.parquet", b"PAR1")
    project.graph(with_source(source))
    assert project.refusal("ingest", status=2).strip().endswith(install)


def test_files_of_text_need_no_pyarrow(installed):
    installed.write("a.csv", "k,x\n1,2\n")
    installed.graph(with_source("a.csv"))
    installed.prelude = "import sys; sys.modules['pyarrow'] = None"
    installed.run("ingest")
    assert features(installed.folder) == {1: [1, 2]}
