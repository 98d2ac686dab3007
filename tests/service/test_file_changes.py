"""Files that are copied, overwritten and rewritten under a service."""

import gzip
import lzma
import os
import time

from tests.support.program import events_graph, table_graph
from tools.service import eventually

COLUMNS = {"ts": "timestamp", "x": "int"}
LOG = "k,ts,x\n1,2024-01-01,1\n1,2024-01-02,2\n"


def events(project, *arguments, until="ready"):
    project.graph(events_graph("data", COLUMNS, "sum(x) as x", date_key="ts"))
    return project.serve(*arguments, until=until)


def wait_for_total(service, total):
    eventually(lambda: service.features(1)["e_x"] == total)


def trouble(service, node="events"):
    return service.node(node)["trouble"] or ""


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_a_log_that_is_copied_truncated_and_packed_counts_once(project):
    project.write("data/log.csv", LOG)
    service = events(project)
    copy = project.write("data/log.csv.1", LOG)
    project.write("data/a.csv", "k,ts,x\n1,2024-01-03,4\n")
    wait_for_total(service, 7)
    project.write("data/log.csv", "k,ts,x\n1,2024-01-04,8\n")
    wait_for_total(service, 15)
    packed = gzip.compress(LOG.encode())
    project.write("data/log.csv.1.gz", packed[:-15])
    project.write("data/log.csv", "1,2024-01-05,16\n", "a")
    wait_for_total(service, 31)
    project.write("data/log.csv.1.gz", packed[-15:], "a")
    copy.unlink()
    project.write("data/log.csv", "1,2024-01-06,32\n", "a")
    wait_for_total(service, 63)


def test_an_overwrite_stalls_its_node_until_both_are_kept(project):
    old = project.write("data/a.csv", LOG)
    service = events(project)
    old.unlink()
    project.write("data/b.csv", LOG.replace(",1\n", ",10\n"))
    eventually(lambda: "a.csv was read before" in trouble(service))
    assert service.features(1)["e_x"] == 3
    service.stop()
    wait_for_total(events(project, "--keep-both", "events"), 15)


def test_a_last_line_with_no_ending_stalls_after_a_minute_and_is_read_after_an_hour(project):
    path = project.write("data/a.csv", LOG.rstrip())
    service = events(project)
    assert service.features(1)["e_x"] == 1
    age(path, 100)
    eventually(lambda: "a.csv ends within a record" in trouble(service))
    age(path, 4000)
    wait_for_total(service, 3)


def test_an_archive_is_waited_for_and_then_stalls_if_it_stays_cut_off(project):
    packed = lzma.compress(LOG.encode())
    path = project.write("data/a.csv.xz", packed[:-20])
    service = events(project)
    age(path, 100)
    eventually(lambda: "a.csv.xz" in trouble(service))
    project.write("data/a.csv.xz", packed[-20:], "a")
    wait_for_total(service, 3)


def test_a_half_written_table_loses_no_row_until_it_is_quiet(project):
    project.graph(table_graph("a.csv", {"x": "int"}))
    project.write("a.csv", "id,x\n1,1\n2,2\n3,3\n")
    project.limits = {"follow_ms": 10**6}
    project.run("ingest")
    project.write("a.csv", "id,x\n1,5\n")
    service = project.serve()
    assert [service.features(key)["t_x"] for key in (1, 2, 3)] == [5, 2, 3]
    service.kill()
    project.write("a.csv", "2,6", "a")
    project.limits = {}
    service = project.serve()
    eventually(lambda: [service.features(key)["t_x"] for key in (1, 2, 3)] == [5, 6, None])
