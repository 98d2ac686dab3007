"""What a service logs of the rows that it serves."""

import json
import os
import resource
import shutil

import pytest

from tests.support.payments import open_payments, record
from tests.support.program import events_graph
from tests.support.served_log import (
    LOG,
    log_files,
    logged_rows,
    metric,
    replay,
    verdicts,
    wait_until_logged,
)
from tools.service import eventually


def open_events(project, source="e.csv", **log):
    graph = events_graph(source, {"x": "int"}, "sum(x) as x") | {"log": {"to": "served", **log}}
    project.graph(graph)
    project.write("e.csv", "k,x\n1,5\n2,6\n70001,7\n")
    return graph


def ask(service, keys):
    return service.http.post("/v1/features", json={"keys": list(keys)}).json()["rows"]


def test_each_key_has_a_line_with_what_was_sent_and_its_commit(project):
    open_events(project)
    service = project.serve()
    sent = [*ask(service, [2, "01", 9]), service.features(1, columns="e_x", cut="2025-01-01")]
    assert service.http.get("/v1/features?key=1&key=x").status_code == 400
    service.stop()
    rows = logged_rows(project)
    assert [(row["key"], row["rows"]) for row in rows] == [(str(r["t_id"]), [r]) for r in sent]
    assert (rows[3]["cut"], rows[3]["columns"]) == ("2025-01-01T00:00:00Z", ["e_x"])
    commit = json.loads(log_files(project)[0].read_text().split("\n")[0])
    assert commit["plan"] in service.events("started")[0]["message"]
    assert [node["next"] for node in commit["nodes"]] == [[], [5]]


def test_a_recorded_request_is_logged_once_and_a_refused_one_never(project):
    open_payments(project, **LOG)
    service = project.serve()
    [sent] = record(service, {"id": 5, "card": 17, "shop": 'a"\n', "amount": 1e300})
    assert service.http.post("/v1/features", json={"rows": [{"card": 1}], "record": True}).is_error
    service.stop()
    [row] = logged_rows(project)
    assert (row["key"], row["rows"], row["cut"]) == ("5", [sent], sent["cut_date"])
    assert row["request"]["pay_shop"] == 'a"\n'
    assert verdicts(replay(project)) == {"equal": 1}


def test_a_percent_logs_the_keys_of_that_slice_each_time(project):
    open_events(project, percent=30)
    project.write("e.csv", "k,x\n" + "".join(f"{k},1\n" for k in range(200)))
    service = project.serve()
    ask(service, [*range(200)] * 2)
    service.stop()
    sliced = [str(row["t_id"]) for row in project.rows("export", "--slice-percent", 30)]
    assert sorted(row["key"] for row in logged_rows(project)) == sorted(sliced * 2) != []


def test_old_files_go_once_the_log_is_full_or_they_are_past_keep(project):
    open_events(project, megabytes=0.1, keep="1d")
    stale = project.write("served/served-20200101T000000.000000Z.jsonl", "")
    os.utime(stale, (0, 0))
    other = project.write("served/notes.txt", "mine")
    service = project.serve()
    eventually(lambda: not stale.exists())
    for count in range(1, 15):
        ask(service, range(60))
        wait_until_logged(service, 60 * count)
    assert 50_000 < sum(path.stat().st_size for path in log_files(project)) <= 100_000
    assert other.exists() and 0 < len(logged_rows(project)) < 60 * 14
    assert verdicts(replay(project)) == {"equal": len(logged_rows(project))}


def test_rows_that_find_the_queue_full_are_counted_and_told_of(project):
    open_events(project, megabytes=0.1)
    service = project.serve()
    sent = 0
    while not metric(service, "log_dropped_rows_total"):
        sent += sum(len(ask(service, range(100))) for _ in range(10))
    dropped = metric(service, "log_dropped_rows_total")
    wait_until_logged(service, sent - dropped)
    service.wait_for("served_rows_dropped")
    eventually(lambda: replay(project)["dropped"] > 0)


@pytest.mark.parametrize("fault", ["no folder", "a short write"])
def test_a_failing_disk_is_counted_and_told_of_and_lookups_go_on(project, fault):
    open_events(project)
    service = project.serve()
    folder, limits = project.folder / "served", resource.getrlimit(resource.RLIMIT_FSIZE)
    ask(service, [1])
    wait_until_logged(service, 1)
    if fault == "no folder":
        shutil.rmtree(folder)
        folder.write_text("")
    else:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (200_000, limits[1]))
    assert len(ask(service, range(3000))) == 3000
    assert "served" in service.wait_for("served_log_failed")["message"]
    assert (
        metric(service, "log_dropped_rows_total")
        == 3000
        <= 3000 * metric(service, "log_faults_total")
    )
    if fault == "no folder":
        folder.unlink()
    ask(service, [2])
    wait_until_logged(service, 2)
    report = replay(project)
    assert (report["dropped"], report["torn_lines"]) == (3000, 0)
    assert verdicts(report) == {"equal": 1 if fault == "no folder" else 2}


@pytest.mark.parametrize(
    ("folder", "source", "words"),
    [
        ("store", "e.csv", "inside the store"),
        ("store/served", "e.csv", "inside the store"),
        ("data/served", "data", "the source of events"),
        ("data", "data/*.jsonl", "the source of events"),
        ("e.csv", "e.csv", "e.csv"),
        ("${NO_SUCH_FOLDER}", "e.csv", "NO_SUCH_FOLDER"),
    ],
)
def test_a_log_may_not_lie_in_a_store_or_a_source(project, folder, source, words):
    open_events(project, source, to=folder)
    project.write("data/e.jsonl", '{"k": 1, "x": 1}\n')
    done = project.attempt("run", "--listen", "127.0.0.1:0", timeout=60)
    assert done.returncode and "log: " in done.stderr and words in done.stderr
    assert not list(project.folder.rglob("served*"))


def test_plan_refuses_what_a_log_cannot_do(project):
    for more, words in (
        ({"log": {"to": "kafka://localhost:9092/served"}}, "give `to` a path"),
        ({"log": {"to": "served", "percent": 0}}, "percent must be a number from 0.1 to 100"),
        ({"log": {"percent": 5}}, "to"),
    ):
        project.graph(open_events(project) | more)
        assert words in project.refusal("plan", status=2)


@pytest.mark.parametrize("is_running", [True, False])
def test_forget_takes_an_entity_out_of_the_log(project, is_running):
    open_events(project)
    service = project.serve()
    ask(service, [1, 70001, 2, 70001, 80002])
    if not is_running:
        service.stop()
        project.write(
            f"served/{log_files(project)[0].name}", '{"served_at":"2025","key":"70001', "a"
        )
    assert "log of served rows: erased 2 rows\n" in project.run("forget", 70001).stdout
    assert "log of served rows: erased 1 row\n" in project.run("forget", 80002).stdout
    assert [row["key"] for row in logged_rows(project)] == ["1", "2"]
    assert not any('"70001' in path.read_text() for path in (project.folder / "served").iterdir())
    assert verdicts(replay(project)) == {"equal": 2}


def test_forget_by_a_column_takes_its_requests_and_events_out_of_the_log(project):
    open_payments(project, **LOG)
    service = project.serve()
    requests = [{"card": card, "shop": "c", "ts": "2025-02-01"} for card in (17, 18)]
    service.http.post("/v1/features", json={"rows": requests, "columns": ["card_n"]})
    service.get("/v1/features", key=[1, 2], columns="shop_n")
    said = project.run("forget", "--by", "payments.card", 17).stdout
    assert "erased 2 rows, and kept 2 of others" in said
    assert [row.get("key") or row["request"]["pay_card"] for row in logged_rows(project)] == [
        18,
        "2",
    ]
    # The second payment's shop has lost an earlier one.
    assert verdicts(replay(project)) == {"equal": 1, "forget": 1}
