"""The stores and the saved plans that each release wrote still give their values."""

import json
import shutil
import subprocess
from decimal import Decimal

import pytest

from tests.compatibility import alike, payments
from tests.compatibility.make import KEPT, SMALL
from tests.compatibility.make_format_2 import FORMAT_2
from tests.compatibility.shop import (
    BAD_ORDER,
    CUTS,
    ORDERS,
    PERCENT,
    STORED_ORDERS,
    features,
    write_sources,
)
from tests.support.program import is_same
from tests.support.served_log import replay


@pytest.fixture(params=[KEPT, FORMAT_2], ids=lambda folder: folder.name)
def kept(project, request):
    subprocess.run(["tar", "xzf", request.param / "shop.tar.gz"], cwd=project.folder, check=True)
    write_sources(project, STORED_ORDERS)
    return project


def assert_right(project):
    for cut in CUTS:
        exported = project.rows("export", "--cut", cut, "--complete-until", "2030-01-01")
        rows = [list(row.values())[1:] for row in exported]
        wanted = [[key, *values] for key, values in features(project.folder, cut).items()]
        assert 1 < len(rows) < 10 and is_same(sorted(rows), sorted(wanted)), (rows, wanted)


@pytest.mark.parametrize("limits", [{}, {"block_rows": 1}], ids=["from rows", "from summaries"])
def test_the_store_gives_its_values(kept, limits):
    kept.limits = limits
    assert_right(kept)


def test_the_store_keeps_its_rows_rejects_and_slice(kept):
    assert "170 rows" in kept.run("verify").stdout
    assert [(row["where"], row["record"]) for row in kept.rows("rejects")] == [
        ("orders.csv:2", BAD_ORDER + "\n")
    ]
    assert kept.status()["generations"] == 2
    assert f"{PERCENT}%" in kept.refusal("export", "--slice-percent", 100, status=2)


def test_an_ingest_reads_on_from_the_stores_positions(kept):
    shutil.copy(KEPT / "graph.yaml", kept.folder)
    write_sources(kept, len(ORDERS))
    kept.limits = {"tail_rows": 0}
    report = kept.run("ingest", "--slice-percent", PERCENT).stderr
    assert f"read {len(ORDERS) - STORED_ORDERS} new records" in report
    assert_right(kept)
    kept.run("verify")


def test_aggregates_that_were_stored_under_the_wrong_column_are_not_used(project):
    subprocess.run(["tar", "xzf", KEPT / "alike.tar.gz"], cwd=project.folder, check=True)
    project.limits = {**SMALL, "block_rows": 1}
    [row] = project.rows("export", "--cut", "2030-01-01")
    assert {row["t_id"]: list(row.values())[2:]} == alike.FEATURES
    assert "60 rows and 0 stored aggregates" in project.run("verify").stdout
    assert (project.folder / "store/CUTLINE").read_text() == "cutline store format 1\n"

    # The first writer works them out again from the stored rows.
    alike.write_sources(project)
    assert project.snapshot() == alike.FEATURES
    assert "60 rows and 132 stored aggregates" in project.run("verify").stdout
    assert (project.folder / "store/CUTLINE").read_text() == "cutline store format 2\n"


def test_the_saved_plan_runs_with_its_slice(kept):
    kept.store = "new"
    done = subprocess.run(
        [kept.program, "ingest", "shop.plan", "--store", kept.store],
        cwd=kept.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert_right(kept)


@pytest.fixture
def kept_payments(project):
    subprocess.run(["tar", "xzf", FORMAT_2 / "payments.tar.gz"], cwd=project.folder, check=True)
    return project


def assert_payments_right(project, later=()):
    lines = project.run("export", "--format=jsonl").stdout.splitlines()
    rows = [json.loads(line, parse_float=Decimal) for line in lines]
    wanted = payments.features(later)
    assert len(rows) == len(wanted)
    for row in rows:
        assert row | wanted[row["pay_id"]] == row


@pytest.mark.parametrize("limits", [{}, {"block_rows": 1}], ids=["from rows", "from summaries"])
def test_a_store_of_events_gives_its_values(kept_payments, limits):
    kept_payments.limits = limits
    assert_payments_right(kept_payments)
    kept_payments.run("verify")


def test_a_store_of_events_reads_on_and_replays_its_log(kept_payments):
    shutil.copy(FORMAT_2 / "payments.yaml", kept_payments.folder / "graph.yaml")
    payments.write_sources(kept_payments, payments.FIRST + payments.SECOND + payments.UNREAD)
    assert f"read {len(payments.UNREAD)} new records" in kept_payments.run("ingest").stderr
    assert_payments_right(kept_payments, payments.UNREAD)
    report = replay(kept_payments, "served")
    assert report["equal"] == len(payments.SERVED_IDS) and report["changed"] > 0


def test_text_in_a_graph_of_format_1_is_no_variable_and_no_escape(project):
    subprocess.run(["tar", "xzf", KEPT / "dollars.tar.gz"], cwd=project.folder, check=True)
    wanted = {"t_one": "${HOME}", "t_two": "$${HOME}"}
    assert project.rows("query", "select t_one, t_two from features") == [wanted]
    [row] = project.rows("export")
    assert row | wanted == row
