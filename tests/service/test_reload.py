"""A service takes on a new graph without stopping."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.support.payments import as_exported, exported, open_payments
from tests.support.reloads import (
    Ledger,
    Variant,
    features_of,
    graph_of,
    hang_up,
    look_up,
    reload,
    reload_state,
    variant_of,
)
from tests.support.served_log import LOG, metric, replay, verdicts, wait_until_logged
from tools.service import TRUSTS_NOBODY, eventually

# With a commit for every few rows, a build lasts long enough for much to happen meanwhile.
SLOW_BUILDS = {"source_rows": 5, "commit_ms": 0}


@contextmanager
def repeating(service, *steps):
    """Each step runs over and over, with a thread and a connection of its own."""
    has_ended = threading.Event()

    def repeat(step):
        with httpx.Client(
            base_url=service.url, timeout=60, trust_env=False, verify=TRUSTS_NOBODY
        ) as http:
            while not has_ended.wait(0.01):
                step(http)

    with ThreadPoolExecutor(len(steps)) as pool:
        runs = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            has_ended.set()
        for run in runs:
            run.result()


def begin_build(service):
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: reload_state(service)["rows"] > 0, pause=0.005)


def copies(project):
    store = project.folder / "store"
    return [*store.glob("db"), *store.glob("reload.*/db")]


def test_under_load_no_request_fails_and_each_record_counts_once(project):
    project.limits = {"flush_bytes": 4000, "merge_runs": 2, "history_rows": 8, "chunk_rows": 4}
    ledger = Ledger(project)
    service = project.serve()
    seen, shown_sales = set(), 0

    def check_answer(http):
        """It must be right for some start of the file, which is no shorter than the last one's."""
        nonlocal shown_sales
        acknowledged = ledger.notes - 1
        rows = look_up(http)
        seen.add(variant := variant_of(rows[0]))
        notes = sum(row["n_n"] for row in rows)
        assert acknowledged <= notes <= ledger.notes
        while rows != features_of(variant, shown_sales, notes, ledger.visits):
            shown_sales += 1
            assert shown_sales <= ledger.sales, rows

    changes = [
        (Variant(has_most=True), []),
        (Variant(has_doubled=True, has_visits=True), []),
        (Variant(has_doubled=True, least=4, has_authors=True), ["sales"]),
        (Variant(has_most=True, has_visits=True, has_authors=True), ["sales", "notes"]),
        (Variant(), []),
    ]
    with repeating(service, check_answer, ledger.add_note, lambda _: ledger.add_sales(2)):
        for variant, rebuilt in changes:
            ledger.write(variant)
            refused = reload(service, rebuild=rebuilt)["refused"] if rebuilt else hang_up(service)
            assert refused == {}
            assert variant_of(look_up(service.http)[0]) == variant
            eventually(lambda wanted=variant: wanted in seen)
    ledger.wait_until_served(service)
    assert ledger.exported() == ledger.features()
    assert metric(service, 'http_responses_total{code="5xx"}') == 0
    assert service.get("/v1/history")["points"]
    eventually(lambda: len(copies(project)) == 1)
    project.run("backup", "copy")
    service.stop()
    project.run("verify")
    assert ledger.exported() == ledger.features()
    project.run("ingest")
    assert copies(project) == [project.folder / "store/db"]
    assert ledger.exported() == ledger.features()


def test_a_bad_graph_is_refused_and_the_old_one_goes_on(project):
    ledger = Ledger(project)
    service = project.serve()
    ledger.add_note(service.http)
    project.write("bad.csv", "k\n1\nmany\n")
    good, visits = graph_of(Variant()), graph_of(Variant(has_visits=True))

    def with_node(graph, name, **changes):
        return graph | {"nodes": graph["nodes"] | {name: graph["nodes"][name] | changes}}

    without_notes = good | {"edges": good["edges"][:1]}
    without_notes["nodes"] = {name: good["nodes"][name] for name in ("things", "sales")}
    for graph, reason in [
        ("nodes: [", "graph.yaml"),
        (with_node(good, "sales", reduce="sum(y) as total"), "y"),
        (graph_of(Variant(least=3)), "rebuild="),
        (with_node(visits, "visits", source="absent.csv"), "absent.csv"),
        (with_node(visits, "visits", source="bad.csv"), "many"),
        (with_node(good, "sales", source="things.csv"), "no longer reads"),
        (without_notes, "notes"),
        (good | {"log": {"to": "sales.csv/served"}}, "log"),
        (good | {"snapshots": {"to": "sales.csv/snapshots", "every": "1d"}}, "snapshots"),
    ]:
        project.graph(graph)
        assert reason in reload(service, 422)["error"]
        assert metric(service, 'reload_refused{part="graph"}') == 1
        ledger.add_sales(3)
        ledger.add_note(service.http)
        ledger.wait_until_served(service)
    ledger.write(Variant(has_most=True))
    assert "absent" in reload(service, 422, rebuild=["absent"])["error"]
    assert "no field" in reload(service, 400, graph="parent: x")["error"]
    assert "array" in reload(service, 400, rebuild=[1])["error"]
    from_page = service.http.post("/v1/reload", headers={"Origin": "https://shop.example"})
    assert from_page.status_code == 403
    assert hang_up(service) == {}
    assert metric(service, 'reload_refused{part="graph"}') == 0
    ledger.wait_until_served(service)
    eventually(lambda: len(copies(project)) == 1)


def test_an_entity_that_is_forgotten_during_a_build_is_in_no_copy(project):
    project.limits = dict(SLOW_BUILDS)
    ledger = Ledger(project, visits=5000)
    service = project.serve()
    ledger.write(Variant(has_visits=True))
    begin_build(service)
    project.run("forget", 2)
    assert not service.events("reloaded")
    service.wait_for("reloaded")
    wanted = [row for row in ledger.features() if row["t_id"] != 2]
    assert ledger.exported() == wanted
    assert service.node("sales")["rows"] == sum(row["s_from_0"] for row in wanted)


@pytest.mark.parametrize("then", ["another graph", "the old graph", "a stop"])
def test_a_build_gives_way_to_what_is_asked_next(project, then):
    project.limits = dict(SLOW_BUILDS)
    ledger = Ledger(project, visits=500000)
    service = project.serve()
    ledger.write(Variant(has_visits=True))
    begin_build(service)
    ledger.add_note(service.http)
    ledger.write(Variant(has_most=then == "another graph"))
    if then == "a stop":
        service.stop()
    else:
        assert reload(service)["refused"] == {}
    assert ledger.exported() == ledger.features()
    eventually(lambda: len(copies(project)) == 1)


def test_events_that_are_scored_through_reloads_equal_an_export_and_replay(project):
    open_payments(project, {"source": "push://"}, **LOG)
    graph = (project.folder / "graph.yaml").read_text()
    service = project.serve()
    served, count = {}, 0

    def score(http):
        """Each payment is corrected twice, and each time in a commit of its own."""
        nonlocal count
        row = {"id": count // 3, "card": count // 3 % 2, "amount": count}
        answer = http.post("/v1/features", json={"rows": [row], "record": True})
        assert answer.status_code == 200, answer.text
        served[row["id"]] = answer.json()["rows"][0]
        count += 1

    with repeating(service, score):
        for hours in range(1, 4):
            project.graph(f"{graph}lateness: {hours}h\n")
            assert hang_up(service) == {}
    assert len(service.events("reloaded")) == 3
    assert exported(project) == as_exported(served.values())
    wait_until_logged(service, count)
    assert verdicts(replay(project)) == {"equal": count}
