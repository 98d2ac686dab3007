"""A versioned node with busy keys keeps its latest rows with summaries, through every change."""

import json
import os
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.differential.trial import draw_limits
from tests.support.program import events_graph
from tools.service import eventually

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:3").split(":")))
START = datetime(2025, 1, 1, tzinfo=UTC)
PLACEHOLDER = "__debezium_unavailable_value"
REDUCE = [
    "count(*) as n",
    "sum(x) as x",
    "max(note) as note",
    {"select": "sum(x) as x", "windows": "990d"},
    "last(x) as latest",
    "count(distinct x) as kinds",
]
CUT = START + timedelta(1000)


class Table:
    """A table in memory, whose changes go to a file."""

    def __init__(self, project, rng, is_debezium):
        self.project, self.rng, self.is_debezium = project, rng, is_debezium
        self.rows, self.count = {}, 0

    def declare(self, reduce=REDUCE, **more):
        columns = {"id": "int", "ts": "timestamp", "x": "int", "note": "string"}
        if self.is_debezium:
            more["envelope"] = "debezium"
        else:
            columns |= {"v": {"type": "timestamp", "unit": "ms"}, "is_gone": "bool"}
            more |= {"version_key": "v", "deleted": "is_gone"}
        graph = events_graph("log.jsonl", columns, reduce, date_key="ts", primary_key="id", **more)
        self.project.graph(graph)

    def write(self, op, row, is_late=False):
        self.count += 1
        time_ms = int(START.timestamp()) * 1000 + (0 if is_late else self.count)
        if self.is_debezium:
            side = "before" if op == "d" else "after"
            record = {"op": op, side: row, "ts_ms": time_ms, "source": {"ts_ms": time_ms}}
        else:
            record = {**row, "v": time_ms, "is_gone": op == "d"}
        self.project.write("log.jsonl", json.dumps(record, default=str) + "\n", "a")

    def draw_row(self, key):
        rng = self.rng
        row = {"id": key, "k": rng.choice([1, 1, 1, 2, 3, None]), "x": rng.randrange(50)}
        return row | {"ts": START + timedelta(rng.randrange(20)), "note": rng.choice("abcdefgh")}

    def change(self):
        key, kind = self.rng.randrange(150), self.rng.random()
        old, new = self.rows.get(key), self.draw_row(key)
        if old and kind < 0.15:
            self.write("d", self.rows.pop(key))
        elif old and kind < 0.25 and not self.is_debezium:
            self.write("u", new, is_late=True)
        elif old and kind < 0.4 and self.is_debezium:
            self.write("u", {**new, "note": PLACEHOLDER})
            self.rows[key] = {**new, "note": old["note"], "place": self.count}
        else:
            self.write("u" if old else "c", new)
            self.rows[key] = {**new, "place": self.count}

    def truncate(self):
        self.write("t", None)
        self.rows.clear()

    def wanted(self):
        results = {}
        for key in {row["k"] for row in self.rows.values()} - {None}:
            rows = [row for row in self.rows.values() if row["k"] == key]
            values = [row["x"] for row in rows]
            recent = [row["x"] for row in rows if row["ts"] >= CUT - timedelta(990)]
            latest = max(rows, key=lambda row: (row["ts"], row["place"]))
            totals = [len(rows), sum(values), max(row["note"] for row in rows)]
            results[key] = [*totals, sum(recent) if recent else None, latest["x"], len({*values})]
        return results


def values_by_key(rows):
    return {row["t_id"]: list(row.values())[2:8] for row in rows if row.get("known", True)}


def check_store(project, table):
    cut = f"--cut={CUT.isoformat()}"
    assert values_by_key(project.rows("export", cut)) == table.wanted()
    assert values_by_key(project.rows("get", cut, 1, 2, 3)) == table.wanted()
    # With an earlier cut beside it, the versions are read instead.
    both = project.rows("export", cut, "--cut=2020-01-01")
    assert values_by_key(both) == table.wanted()


def count_stored_aggregates(project):
    done = project.run("verify")
    return int(re.findall(r"(\d+) stored aggregates", done.stdout + done.stderr)[0])


def follow(project, table):
    service = project.serve()
    for _ in range(3):
        for _ in range(table.rng.choice([1, 30])):
            table.change()
        if table.is_debezium and table.rng.random() < 0.1:
            table.truncate()
        eventually(lambda: service.node("events")["records"] == table.count)
        rows = [service.features(key, cut=CUT.isoformat()) for key in (1, 2, 3)]
        assert values_by_key(rows) == table.wanted()
    table.rng.choice([service.stop, service.kill])()


@pytest.mark.parametrize("is_debezium", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_is_that_of_the_table(project, seed, is_debezium):
    rng = random.Random(seed)
    table = Table(project, rng, is_debezium)
    for round_ in range(5):
        project.limits = {**draw_limits(rng), "history_rows": 9, "tail_rows": 0, "source_rows": 50}
        more = [f"min(x + {rng.randrange(2)}) as least"]
        table.declare(REDUCE + more, annotations=f"{rng.randrange(2) * round_ // 3} as spare")
        for _ in range(rng.choice([1, 10, 100]) if round_ else 200):
            table.change()
        if round_ and rng.random() < 0.4:
            follow(project, table)
        project.run("ingest")
        check_store(project, table)
        assert count_stored_aggregates(project) > 0 or round_ > 0


def store_busy_table(project, is_debezium):
    table = Table(project, random.Random(1), is_debezium)
    table.declare()
    project.limits = {"history_rows": 9, "chunk_rows": 4, "tail_rows": 0}
    for _ in range(200):
        table.change()
    project.run("ingest")
    assert count_stored_aggregates(project) > 0
    return table


def test_a_service_makes_them_again_after_a_truncate(project):
    table = store_busy_table(project, is_debezium=True)
    service = project.serve()
    table.truncate()
    for _ in range(200):
        table.change()
    eventually(lambda: service.node("events")["records"] == table.count)
    eventually(lambda: count_stored_aggregates(project) > 0)
    check_store(project, table)


def test_a_cut_before_the_last_change_sees_the_version_of_its_time(project):
    table = store_busy_table(project, is_debezium=False)
    before = table.wanted()
    row = next(row for row in table.rows.values() if row["k"] == 1)
    record = {**row, "v": int(CUT.timestamp()) * 1000, "is_gone": True}
    project.write("log.jsonl", json.dumps(record, default=str) + "\n", "a")
    project.run("ingest")
    assert values_by_key(project.rows("get", f"--cut={CUT.isoformat()}", 1, 2, 3)) == before
    later = CUT + timedelta(microseconds=1)
    assert project.rows("get", f"--cut={later.isoformat()}", 1)[0]["e_n"] == before[1][0] - 1


def test_a_row_that_lacks_a_value_is_still_refused(project):
    table = store_busy_table(project, is_debezium=True)
    table.write("u", {**table.draw_row(999), "k": 1, "note": PLACEHOLDER})
    project.run("ingest")
    assert "no earlier value" in project.refusal("get", f"--cut={CUT.isoformat()}", 1)


def test_a_forgotten_entity_leaves_no_latest_row(project):
    table = store_busy_table(project, is_debezium=False)
    project.run("forget", 1)
    assert count_stored_aggregates(project) == 0
    table.rows = {key: row for key, row in table.rows.items() if row["k"] != 1}
    check_store(project, table)
    project.run("ingest")
    check_store(project, table)
