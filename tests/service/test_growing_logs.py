"""What logrotate and a careless writer do to a file that a service follows."""

import json
import shutil
import subprocess

import pytest

from tests.support.program import events_graph
from tools.service import eventually

ROWS = 60000


def lines(kind, first, count):
    numbers = range(first, first + count)
    if kind == "csv":
        return "".join(f"1,{number},2024-01-01\n" for number in numbers)
    return "".join(json.dumps({"k": 1, "x": each, "ts": "2024-01-01"}) + "\n" for each in numbers)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize("copies", [False, True])
def test_rotation_with_gzip_counts_each_row_once(project, kind, copies):
    """Each rotation comes with no pause, so it meets rows that are read and rows that are not."""
    columns, reduce = {"x": "int", "ts": "timestamp"}, "count(*) as n, sum(x) as x"
    project.graph(events_graph("logs", columns, reduce, date_key="ts"))
    header = "k,x,ts\n" if kind == "csv" else ""
    log = project.write(f"logs/log.{kind}", header + lines(kind, 0, ROWS))
    project.limits = {"follow_ms": 5}
    service, count = project.serve(), ROWS
    for turn in range(3):
        project.write(log, lines(kind, count, ROWS), "a")
        for number in range(turn, 0, -1):
            log.with_name(f"{log.name}.{number}.gz").rename(f"{log}.{number + 1}.gz")
        (shutil.copy if copies else shutil.move)(log, f"{log}.1")
        project.write(log, header + lines(kind, count + ROWS, 10))
        subprocess.run(["gzip", f"{log}.1"], check=True)
        count += ROWS + 10
        eventually(lambda count=count: service.features(1)["e_n"] >= count)
    project.write(log, lines(kind, count, 1), "a")
    wanted = [count + 1, sum(range(count + 1))]
    eventually(lambda: [service.features(1)[name] for name in ("e_n", "e_x")] == wanted)
    service.stop()
    assert project.snapshot() == {1: wanted}


@pytest.mark.parametrize("on_error", ["fail", "quarantine"])
def test_a_quote_that_is_never_closed_is_not_waited_for_in_silence(project, on_error):
    columns = {"note": "string", "x": "int"}
    project.graph(events_graph("a.csv", columns, "sum(x) as x", on_error=on_error))
    project.write("a.csv", "k,note,x\n1,a,1\n")
    service = project.serve()
    project.write("a.csv", '1,"open,2\n1,b,4\n', "a")
    if on_error == "fail":
        assert "a.csv:3" in service.wait_for("source_stalled")["message"]
        assert 'cutline_source_stalled{node="events"} 1' in service.http.get("/metrics").text
        return
    assert "a.csv:3" in service.wait_for("quarantined")["message"]
    project.write("a.csv", '1,"two\nlines",8\n1,c,16\n', "a")
    eventually(lambda: service.features(1)["e_x"] == 29)
    assert 'cutline_rejected_records{node="events"} 1' in service.http.get("/metrics").text
