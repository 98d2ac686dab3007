"""An event's rows in all of its nodes, and a store's first write in format 2, through any fault."""

import random
import subprocess

import pytest

from tests.compatibility.make import KEPT
from tests.compatibility.shop import ORDERS, write_sources
from tests.compatibility.test_formats import assert_right
from tests.faults.test_disk_faults import settle
from tests.support.payments import HEADER, histories, payments_graph

FIRST = "".join(f"{i},{i % 3},s{i % 2},2025-01-{1 + i % 20:02},{i}\n" for i in range(60))
CORRECTED = "".join(f"{i},{i % 4},s0,2025-01-{1 + i % 25:02},{i}\n" for i in range(30, 90))


def true_histories(text):
    rows = {line.split(",")[0]: line.split(",") for line in text.splitlines()}.values()
    found = {}
    for key, card, shop, date, _ in rows:
        spent = [float(row[4]) for row in rows if row[1] == card and row[3] < date]
        visits = sum(row[2] == shop and row[3] < date for row in rows)
        found[int(key)] = [len(spent), sum(spent) if spent else None, visits]
    return found


@pytest.mark.parametrize("kind", ["write", "sync", "power"])
def test_an_ingest_of_corrections_ends_right_after_any_fault(rig, trials, kind):
    rng = random.Random(kind)
    rig.graph(payments_graph())
    rig.write("payments.csv", HEADER + FIRST)
    rig.run("ingest")
    rig.write("payments.csv", CORRECTED, "a")
    right = [true_histories(FIRST), true_histories(FIRST + CORRECTED)]
    for done, disk in rig.trials(kind, ["ingest"], rng, trials):
        settle(kind, done, disk, rng)
        if rig.attempt("export").returncode == 0:
            assert histories(rig.rows("export")) in right
        rig.run("ingest")
        assert histories(rig.rows("export")) == right[1]
        rig.run("verify")


@pytest.mark.parametrize("kind", ["write", "sync", "power"])
def test_a_store_of_format_1_is_whole_after_any_fault_in_its_first_write(rig, trials, kind):
    rng = random.Random(kind)
    subprocess.run(["tar", "xzf", KEPT / "shop.tar.gz"], cwd=rig.folder, check=True)
    rig.write("graph.yaml", (KEPT / "graph.yaml").read_text())
    write_sources(rig, len(ORDERS))
    for done, disk in rig.trials(kind, ["ingest"], rng, trials):
        settle(kind, done, disk, rng)
        rig.run("export", "--stale")
        rig.run("ingest")
        assert_right(rig)
        rig.run("verify")
