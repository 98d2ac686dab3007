"""Files that grow under a service, and readers beside it."""

import gzip
import io
import json
import os
import random
import subprocess
import threading
import time

import fastavro
import pytest

import cutline
from tests.support.program import RELEASE_PROGRAM, events_graph, table_graph
from tools.service import eventually

TOTALS = ["count(*) as n", "sum(x) as x", "last(s) as s"]
COLUMNS = {"x": "int", "s": "string"}
RECORDS = [{"k": 1, "x": 100 + i, "s": f"é\n{i}"} for i in range(12)]


def as_avro():
    fields = [
        {"name": name, "type": kind}
        for name, kind in (("k", "long"), ("x", "long"), ("s", "string"))
    ]
    file = io.BytesIO()
    fastavro.writer(
        file, {"type": "record", "name": "r", "fields": fields}, RECORDS, sync_interval=20
    )
    return file.getvalue()


CSV = "k,s,x\r\n" + "".join(f'1,"{each["s"]}",{each["x"]}\r\n' for each in RECORDS)
FILES = {
    "a.csv": CSV.encode(),
    "a.csv?encoding=utf-16": CSV.encode("utf-16"),
    "a.csv.gz": gzip.compress(CSV.encode(), 0),
    "a.jsonl": "".join(json.dumps(each) + "\n" for each in RECORDS).encode(),
    "a.avro": as_avro(),
}


def totals(service, **query):
    row = service.features(1, **query)
    return row["e_n"], row["e_x"], row["e_s"]


@pytest.mark.parametrize("source", FILES)
def test_a_file_written_in_any_pieces_counts_each_record_once_and_whole(project, source):
    rng, name, content = random.Random(source), source.split("?")[0], FILES[source]
    project.graph(events_graph(source, COLUMNS, TOTALS, on_error="quarantine"))
    project.write(name, b"")
    project.limits = {"follow_ms": 1}
    service = project.serve(until="started")
    prefixes = [(0, None, None)] + [
        (count, sum(each["x"] for each in RECORDS[:count]), RECORDS[count - 1]["s"])
        for count in range(1, len(RECORDS) + 1)
    ]
    ends = sorted(rng.sample(range(len(content)), 40))
    for step, (start, end) in enumerate(zip([0, *ends], [*ends, None], strict=True)):
        project.write(name, content[start:end], "a")
        time.sleep(0.03)
        assert totals(service, stale="ok") in prefixes
        if step == 30:
            service.kill()
            service = project.serve(until="started")
    eventually(lambda: totals(service) == prefixes[-1])
    assert service.node("events")["rejects"] == 0


def test_a_last_line_waits_for_its_end_in_a_service_but_not_in_an_ingest(project):
    project.graph(events_graph("a.csv", COLUMNS, TOTALS))
    project.write("a.csv", "k,s,x\n1,a,5\n1,b,7")
    service = project.serve()
    assert totals(service) == (1, 5, "a")
    service.stop()
    assert project.snapshot() == {1: [2, 12, "b"]}
    project.write("a.csv", "\n1,c,1\n", "a")
    assert totals(project.serve()) == (3, 13, "c")


def test_new_rotated_and_deleted_files_are_followed(project):
    project.graph(events_graph("logs", COLUMNS, TOTALS))
    logs = project.folder / "logs"
    logs.mkdir()
    service = project.serve()
    project.write("logs/now.csv", "k,s,x\n1,a,1\n")
    eventually(lambda: totals(service)[0] == 1)
    project.write("logs/now.csv", "1,b,2\n", "a")
    (logs / "now.csv").rename(logs / "before.csv")
    project.write("logs/now.csv", "k,s,x\n1,c,4\n")
    eventually(lambda: totals(service) == (3, 7, "c"))
    (logs / "before.csv").unlink()
    project.write("logs/then.csv", "k,s,x\n1,d,8\n")
    eventually(lambda: totals(service) == (4, 15, "d"))


def test_a_rewritten_table_is_read_again(project):
    project.graph(table_graph("a.csv", {"x": "int"}))
    project.write("a.csv", "id,x\n1,5\n")
    service = project.serve()
    project.write("a.csv", "id,x\n1,6\n2,7\n")
    eventually(lambda: [service.features(key)["t_x"] for key in (1, 2)] == [6, 7])


def test_a_bad_record_stalls_its_node_until_it_is_fixed(project):
    project.graph(events_graph("a.csv", COLUMNS, TOTALS))
    service = project.serve(until="source_stalled")
    assert service.http.get("/readyz").status_code == 503
    assert service.get("/healthz") == {"ok": True}
    project.write("a.csv", "k,s,x\n1,a,5\n")
    service.wait_for("ready")
    project.write("a.csv", "1,b,7\n1,c,oops\n", "a")
    eventually(lambda: "a.csv:4" in (service.node("events")["trouble"] or ""))
    assert totals(service) == (1, 5, "a")
    project.write("a.csv", "k,s,x\n1,a,5\n1,b,7\n1,c,1\n")
    eventually(lambda: totals(service) == (3, 13, "c") and not service.node("events")["trouble"])


def test_an_added_line_that_leaps_ahead_moves_the_watermark_once_others_bear_it_out(project):
    project.graph(events_graph("a.csv", {"ts": "timestamp"}, "count(*) as n", date_key="ts"))
    project.write("a.csv", "k,ts\n1,2020-12-31\n1,2021-01-01\n")
    service = project.serve()
    for rows, (day, watermark) in enumerate(
        [
            ("2022-01-01", "2021-01-01"),
            ("2021-01-02", "2021-01-02"),
            ("2022-01-02", "2021-01-02"),
            ("2022-01-03", "2022-01-03"),
        ],
        start=3,
    ):
        project.write("a.csv", f"1,{day}\n", "a")
        eventually(lambda rows=rows: service.node("events")["rows"] == rows)
        service.wait_for_a_look()
        assert service.node("events")["watermark"][:10] == watermark


def test_a_start_that_fails_says_so_in_the_log(project):
    project.graph(events_graph("a.csv", COLUMNS, TOTALS))
    project.write("a.csv", "k,s,x\n1,a,5\n")
    project.run("ingest")
    project.graph(events_graph("a.csv", COLUMNS, TOTALS, filters="x > 6"))
    service = project.serve(until="failed")
    assert "--rebuild events" in service.events("failed")[0]["message"]
    assert service.process.wait(60) == 2


def test_a_fault_in_the_graph_ends_the_service(project):
    project.graph(events_graph("${NO_SUCH_FOLDER}/a.csv", COLUMNS, TOTALS))
    assert "NO_SUCH_FOLDER is not set" in project.refusal(
        "run", "--listen", "127.0.0.1:0", status=2
    )


def test_every_reader_gets_one_consistent_view_of_a_busy_store(project):
    """Line i is of entity i % 7, so a view is sound only if it holds the first so many lines."""
    project.graph(events_graph("a.csv", {"x": "int"}, ["count(*) as n", "sum(x) as x"]))
    project.write("a.csv", "k,x\n" + "".join(f"{i},{i}\n" for i in range(7)))
    project.limits = {"follow_ms": 1, "flush_bytes": 200000, "merge_runs": 2, "history_rows": 50}
    service = project.serve()
    is_done = threading.Event()

    def append():
        for first in range(7, 10**6, 20):
            project.write("a.csv", "".join(f"{i % 7},{i}\n" for i in range(first, first + 20)), "a")
            if is_done.wait(0.005):
                return

    def count_lines(rows):
        count = sum(row["e_n"] for row in rows)
        assert {row["t_id"]: row["e_x"] for row in rows} == {
            key: sum(range(key, count, 7)) for key in range(7)
        }
        return count

    writer = threading.Thread(target=append)
    writer.start()
    try:
        with cutline.Session(project.folder / "store") as session:
            first = count_lines(session.export().to_arrow().to_pylist())
            counts = [first]
            for _ in range(5):
                counts.append(count_lines(project.rows("export")))
                counts.append(count_lines(project.rows("get", *range(7))))
                counts.append(count_lines(project.rows("query", "select * from features")))
                counts += [
                    count_lines(service.get("/v1/features", key=list(range(7)))["rows"])
                    for _ in range(20)
                ]
            assert counts == sorted(counts) and counts[-1] > first
            assert count_lines(session.export().to_arrow().to_pylist()) == first
            session.refresh()
            assert count_lines(session.export().to_arrow().to_pylist()) >= counts[-1]
            assert set(session.get(1, columns=["e_n"])) == {"cut_date", "t_id", "e_n", "known"}
        assert "e_n" in project.run("shell", input="select e_n from features;\n").stdout
        assert project.status()["writer"] == "run"
        assert "is sound" in project.run("verify").stdout
        assert "another process is writing" in project.refusal("ingest")
    finally:
        is_done.set()
        writer.join()
    eventually(lambda: os.listdir(project.folder / "store/views") == [])


def test_memory_and_files_level_off_as_new_keys_arrive(project):
    project.program = RELEASE_PROGRAM
    project.graph(events_graph("a.csv", {}, ["count(*) as n"]))
    project.write("a.csv", "k\n")
    service = project.serve("--memory", "256MiB")
    process, step, samples = f"/proc/{service.process.pid}", 500000, []
    for first in range(0, 16 * step, step):
        with (project.folder / "a.csv").open("a") as file:
            subprocess.run(["seq", str(first), str(first + step - 1)], stdout=file, check=True)
        eventually(lambda last=first + step - 1: service.features(last)["known"])
        with open(f"{process}/statm") as sizes:
            samples.append(
                (int(sizes.read().split()[1]) * 4096 >> 20, len(os.listdir(f"{process}/fd")))
            )
    assert max(mebibytes for mebibytes, _ in samples) < 256
    assert max(files for _, files in samples) < 100
