"""`replay`, against what a service has really served."""

import json
import random
import shutil

import pytest

import cutline
from tests.support.payments import open_payments, record
from tests.support.program import events_graph
from tests.support.served_log import (
    LOG,
    late_places,
    log_files,
    replay,
    verdicts,
)
from tests.system.test_change_streams import TINY, Table, at, write

CUT = "2025-01-10"
MERGING = {"flush_bytes": 1, "merge_runs": 2, "tail_rows": 0}
COLUMNS = {"id": "int", "at": "timestamp", "x": "int"}


def orders_graph(reduce="sum(x) as x, count(*) as n", **more):
    graph = events_graph("e/*.csv", COLUMNS, reduce, date_key="at", primary_key="id", **more)
    return graph | {"compute_period": "7d"} | LOG


def add(project, *lines, name="e/b.csv"):
    header = [] if (project.folder / name).exists() else ["k,id,at,x"]
    project.write(name, "".join(f"{line}\n" for line in [*header, *lines]), "a")


def serve_orders(project, graph=None):
    """Serves the keys 1 and 2, and stops."""
    project.graph(graph or orders_graph())
    add(project, "1,1,2025-01-05,10", "1,2,2025-01-06,20", "2,3,2025-01-06,40")
    service = project.serve()
    service.get("/v1/features", key=[1, 2], cut=CUT)
    service.stop()


def test_a_clean_run_is_silent(project):
    serve_orders(project)
    add(project, "1,4,2025-01-11,1", "1,5,2024-12-01,1", "3,6,2025-01-05,1")
    project.run("ingest")
    done = project.run("replay", "served")
    assert (done.stdout, done.stderr) == ("Served rows: 2\nEqual as of their commit: 2\n", "")
    assert replay(project)["differences"] == []
    (project.folder / "empty").mkdir()
    for nothing in (["empty"], ["--to", "2020-01-01"]):
        assert "nothing was checked" in project.refusal("replay", *nothing)


@pytest.mark.parametrize(
    ("sent", "planted"),
    [
        ('"e_x":30', '"e_x":31'),
        ('"e_x":30', '"e_x":null'),
        ('"e_x":30', '"e_x":"30"'),
        ('"e_x":30', '"e_x":thirty'),
        ('"e_x":30,', ""),
        ('"e_x":30', '"e_x":30,"e_secret":1'),
        ('"e_n":2,"known":true}', '"e_n":2,"known":true},{}'),
    ],
)
def test_a_wrong_value_is_caught(project, sent, planted):
    serve_orders(project)
    [path] = log_files(project)
    assert sent in path.read_text()
    path.write_text(path.read_text().replace(sent, planted))
    report = replay(project, status=1)
    assert verdicts(report) == {"equal": 1, "wrong": 1}
    assert [(each["key"], each["line"]) for each in report["differences"]] == [
        ("1", f"{path.name}:2")
    ]


@pytest.mark.parametrize(
    ("column", "factor", "verdict"),
    [
        ("e_twice", 1 + 1e-14, "equal"),
        ("e_twice", 1 + 1e-7, "wrong"),
        ("e_mean", 1 + 1e-14, "wrong"),
    ],
)
def test_only_what_rests_on_the_grouping_of_rows_may_round_otherwise(
    project, column, factor, verdict
):
    serve_orders(
        project, orders_graph("2 * decayed_sum(x, interval '3 days') as twice, avg(x) as mean")
    )
    commit, line, _ = map(json.loads, log_files(project)[0].read_text().splitlines())
    line["rows"][0][column] *= factor
    copy = write_lines(project, [commit, line])
    assert verdicts(replay(project, copy, status=int(verdict == "wrong"))) == {verdict: 1}


def test_a_value_that_is_right_only_today_was_wrong(project):
    serve_orders(project)
    add(project, "1,4,2025-01-07,5")
    project.run("ingest")
    [path] = log_files(project)
    path.write_text(path.read_text().replace('"e_x":30', '"e_x":35'))
    done = project.run("replay", path, status=1)
    assert "e_x: served 35, as of its commit 30, today 35\n" in done.stdout
    assert "late record of events: e/b.csv:5\n" in done.stdout
    assert "1 of the 2 served rows differs" in done.stderr


def test_only_the_late_records_behind_a_difference_are_named(project):
    serve_orders(project, orders_graph("max(x) as x"))
    add(
        project, "1,4,2025-01-07,5", "1,5,2025-01-07,99", "1,6,2025-01-10,100", "1,7,2025-01-01,101"
    )
    add(project, "1,8,2025-01-08,99", name="e/a.csv")
    project.run("ingest")
    with cutline.Session(project.folder / "store") as session:
        [difference] = session.replay()["differences"]
    assert difference["columns"] == [
        {"column": "e_x", "row": 0, "served": 20, "then": 20, "today": 99}
    ]
    assert late_places(difference) == [("events", "e/a.csv:2"), ("events", "e/b.csv:6")]


@pytest.mark.parametrize("limits", [{}, MERGING, MERGING | TINY | {"sort_bytes": 30}])
def test_a_row_still_counts_once_a_later_copy_has_taken_its_place(project, limits):
    project.limits = limits
    serve_orders(project, orders_graph("sum(x) as x, last(x) as last_x"))
    add(project, "1,4,2025-01-06,7", name="e/c.csv")
    service = project.serve()
    assert service.features(1, cut=CUT)["e_last_x"] == 7
    service.stop()
    add(project, "3,9,2025-01-06,1", "1,4,2025-01-06,7", "1,1,2025-01-05,10", name="e/a.csv")
    project.run("ingest")
    report = replay(project)
    assert verdicts(report) == {"equal": 3, "changed": 2}
    assert late_places(report["differences"][1]) == [("events", "e/a.csv:3")]


@pytest.mark.parametrize("limits", [{}, MERGING | TINY])
def test_events_are_seen_as_they_were_before_each_correction(project, limits):
    project.limits = limits
    open_payments(project, **LOG)
    service = project.serve()
    later = {"card": 17, "shop": "a", "ts": "2025-01-20"}
    record(service, {"id": 5, "card": 17, "shop": "a", "ts": "2025-01-05", "amount": 16})
    spent = []
    for line in ("5,17,a,2025-01-05,32", "5,18,a,2025-01-05,32", "1,17,a,2025-01-01,64", None):
        [row] = service.http.post("/v1/features", json={"rows": [later]}).json()["rows"]
        spent.append(row["card_spend"])
        if line:
            project.write("payments.csv", f"{line}\n", "a")
            service.wait_for_a_look()
    assert spent == [29, 45, 13, 76]
    service.stop()
    project.run("ingest")
    report = replay(project)
    assert verdicts(report) == {"equal": 5, "changed": 4}
    assert late_places(report["differences"][-1]) == [("payments", "payments.csv:8")]


@pytest.mark.parametrize("seed", range(2))
def test_a_change_stream_is_seen_without_its_later_changes_and_truncates(project, seed):
    dice = random.Random(seed)
    table = Table(dice)
    columns = {"id": "int", "x": "int", "note": "string"}
    reduce = "count(*) as n, sum(x + length(note)) as total"
    graph = events_graph("t.jsonl", columns, reduce, envelope="debezium", primary_key="id")
    project.graph(graph | LOG)
    project.limits = MERGING | (TINY if seed else {})
    write(project)
    service = project.serve()
    for _ in range(8):
        table.events.clear()
        for _ in range(12):
            table.change()
        write(project, *table.events, mode="a")
        service.wait_for_a_look()
        service.get("/v1/features", key=[0, 1, 2], cut=at(table.second + 20))
    write(project, {"op": "t", "ts_ms": table.events[-1]["ts_ms"] + 1000, "source": {}}, mode="a")
    service.wait_for_a_look()
    service.stop()
    report = replay(project)
    assert report["equal"] == 24 and report["changed"] > 12
    assert ("events", f"t.jsonl:{len((project.folder / 't.jsonl').read_text().splitlines())}") in (
        late_places(report["differences"][-1])
    )


def test_rows_of_an_earlier_graph_are_computed_by_that_graph(project):
    serve_orders(project)
    project.graph(orders_graph("max(x) as x"))
    service = project.serve()
    assert service.features(1, cut=CUT)["e_x"] == 20
    service.stop()
    assert verdicts(replay(project)) == {"equal": 3}


def change_the_rows_that_are_stored(project):
    project.graph(orders_graph(filters="x > 10"))
    project.run("ingest", "--rebuild", "events")


def run_with_no_log(project):
    project.graph({key: value for key, value in orders_graph().items() if key != "log"})
    project.run("ingest")
    project.graph(orders_graph())
    project.run("ingest")


def make_another_store(project):
    shutil.rmtree(project.folder / "store")
    project.run("ingest")


def let_retention_drop_rows(project):
    add(project, *(f"1,{day + 10},2025-06-{day:02},1" for day in range(1, 20)))
    project.graph(orders_graph(retention="10d"))
    project.limits = MERGING
    project.run("ingest")
    project.run("ingest")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (change_the_rows_that_are_stored, "plan"),
        (lambda project: project.run("ingest", "--rebuild", "events"), "rebuild"),
        (run_with_no_log, "rebuild"),
        (make_another_store, "rebuild"),
        (let_retention_drop_rows, "retention"),
    ],
)
def test_a_past_that_is_lost_is_neither_equal_nor_wrong(project, change, cause):
    serve_orders(project)
    change(project)
    assert verdicts(replay(project)) == {cause: 2}
    done = project.run("replay", status=1)
    assert f"Unknown ({cause}): 2, since " in done.stdout
    assert "2 of the 2 served rows are unknown" in done.stderr and f"({cause})" in done.stderr


def test_a_copy_of_the_log_has_rows_that_were_erased_or_are_too_old(project):
    serve_orders(project)
    text = log_files(project)[0].read_text()
    project.run("forget", 1)
    assert verdicts(replay(project, project.write("copy", text))) == {"equal": 1, "forget": 1}
    lines = [json.loads(line) for line in text.splitlines()]
    assert verdicts(replay(project, write_lines(project, lines))) == {"equal": 1, "forget": 1}
    aged = [line | {"served_at" if "rows" in line else "commit": "1970-01-01"} for line in lines]
    assert replay(project, write_lines(project, aged))["unknown"] == 2


def write_lines(project, lines):
    return project.write("copy", "".join(json.dumps(line) + "\n" for line in lines))


def test_a_rewritten_parent_is_a_cause(project):
    graph = orders_graph()
    graph["nodes"]["things"]["source"] = project.write("things.csv", "id\n1\n2\n").name
    serve_orders(project, graph)
    project.write("things.csv", "id\n2\n")
    project.run("ingest")
    assert verdicts(replay(project)) == {"rewritten": 2}


def test_a_record_that_leaves_quarantine_is_a_cause(project):
    def sum_up(x):
        project.graph(events_graph("t.jsonl", {"x": x}, "sum(x) as x", on_error="quarantine") | LOG)

    sum_up("int")
    write(project, *[{"k": 1, "x": 1}] * 2000)
    service = project.serve()
    write(project, {"k": 1, "y": 2}, mode="a")
    service.wait_for_a_look()
    assert (service.features(1)["e_x"], service.node("events")["rejects"]) == (2000, 1)
    service.stop()
    sum_up({"type": "int", "path": ["x", "y"]})
    service = project.serve()
    assert service.features(1)["e_x"] == 2000
    service.stop()
    project.run("ingest", "--retry-rejects")
    assert verdicts(replay(project)) == {"plan": 1, "retry": 1}


def test_a_restored_store_never_had_the_commits_after_its_backup(project):
    open_payments(project, {"source": "push://"}, **LOG)
    service = project.serve()
    record(service, {"id": 1, "card": 17, "amount": 1})
    project.run("backup", "saved")
    record(service, {"id": 2, "card": 17, "amount": 2})
    service.stop()
    project.store = "saved"
    assert verdicts(replay(project)) == {"equal": 1, "store": 1}
    service = project.serve()
    record(service, {"id": 2, "card": 17, "amount": 4})
    service.stop()
    assert verdicts(replay(project)) == {"equal": 2, "store": 1}


def test_a_torn_last_line_is_passed_over_and_a_damaged_one_is_named(project):
    serve_orders(project)
    [path] = log_files(project)
    whole = path.read_text()
    path.write_text(whole[:-9])
    report = replay(project)
    assert (verdicts(report), report["torn_lines"]) == ({"equal": 1}, 1)
    for text, words in (
        (whole[:-9] + "\n", ":3: this is no line"),
        (whole.split("\n", 1)[1], ":1: no commit comes before"),
        (whole.replace('"key":"2"', '"key":"two"'), ":3: "),
    ):
        path.write_text(text)
        assert path.name + words in project.refusal("replay")
    assert "there is no log at" in project.refusal("replay", "elsewhere", status=2)


def test_slices_and_times_choose_rows(project):
    open_payments(project, entity="card", **LOG)
    service = project.serve()
    service.get("/v1/features", key=[1, 2, 3], columns="shop_n")
    service.http.post("/v1/features", json={"rows": [{"card": 18}, {"shop": "a"}]})
    service.stop()
    assert [replay(project, "--slice-key", card)["rows"] for card in (17, 18, 19)] == [2, 2, 0]
    report = replay(project)
    assert replay(project, "--to", report["first_served"])["rows"] == 3
    assert replay(project, "--from", report["last_served"])["rows"] == 2


def test_a_role_replays_only_what_it_was_served_and_may_still_see(project):
    graph = orders_graph(roles=["risk", "sales"])
    graph["nodes"]["things"]["source"] = project.write("things.csv", "id\n1\n").name
    project.graph(graph)
    add(project, "1,1,2025-01-05,10")
    tokens = {role: f"a-long-token-of-{role}" for role in ("risk", "sales", "all")}
    project.write("tokens", "".join(f"{t} {r * (r != 'all')}\n" for r, t in tokens.items()))

    def post(service, role, path, **body):
        headers = {"Authorization": f"Bearer {tokens[role]}"}
        return service.http.post(path, json=body, headers=headers)

    service = project.serve("--token-file", "tokens")
    for role in tokens:
        post(service, role, "/v1/features", keys=[1], cut=CUT)
    service.stop()
    add(project, "1,2,2025-01-05,777")
    graph["nodes"]["events"]["roles"] = ["risk"]
    graph["nodes"]["things"]["roles"] = ["risk", "sales"]
    project.graph(graph)
    service = project.serve("--token-file", "tokens")
    reports = {role: post(service, role, "/v1/replay") for role in tokens}
    assert [each.json()["equal"] for each in reports.values()] == [1, 1, 3]
    assert all(word in reports["risk"].text for word in ("787", "e_x", "b.csv"))
    assert not any(word in reports["sales"].text for word in (":787", "e_x", "b.csv"))
    assert post(service, "all", "/v1/replay", log="/").status_code == 400


def test_a_graph_with_no_log_says_so(project):
    open_payments(project)
    response = project.serve().http.post("/v1/replay", json={})
    assert response.status_code == 400 and "the graph has no log" in response.text
