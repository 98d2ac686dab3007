"""One seed's tree, records and cuts, with the checks of each way of asking."""

import random
from datetime import datetime
from decimal import Decimal

import pytest
import xxhash

from tests.differential.model import Model
from tests.differential.oracle import Oracle, names
from tests.differential.records import (
    csv_line,
    draw_deliveries,
    draw_key_part,
    draw_records,
    draw_time,
)
from tests.support.program import is_same

# Sizes so small that a hundred records reach every path that a billion would.
LIMITS = {
    "threads": [1, 3],
    "source_rows": [1, 7, 50],
    "commit_ms": [0, 0, 5000],
    "fold_bytes": [1, 30000],
    "tail_rows": [0, 10**6],
    "merge_runs": [2, 3, 12],
    "page_rows": [1, 5, 100],
    "history_rows": [2, 9],
    "chunk_rows": [1, 2, 5],
    "fanout": [2, 3],
    "batch_rows": [1, 3, 20],
    "block_rows": [3, 12, 500],
    "segment_bytes": [1, 2000],
    "sort_bytes": [300, 3000],
    "spill_bytes": [0, 5000],
    "lookup_bytes": [0, 9000],
}


def draw_limits(rng):
    return {name: rng.choice(values) for name, values in LIMITS.items() if rng.random() < 0.7}


def plain(value):
    if isinstance(value, datetime):
        return value.isoformat() + "Z"
    if isinstance(value, list):
        return [plain(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value


def assert_same_rows(got, wanted):
    assert len(got) == len(wanted)
    columns = sorted(wanted[0]) if wanted else []
    assert not got or sorted(got[0]) == columns
    unmatched = [[row[name] for name in columns] for row in got]
    for row in wanted:
        values = [plain(row[name]) for name in columns]
        # DuckDB's higher moments lose about this much to cancellation.
        match = next((other for other in unmatched if is_same(other, values, 1e-7)), None)
        if match is None:
            nearest = max(unmatched, key=lambda other: sum(map(is_same, other, values)))
            pairs = zip(columns, nearest, values, strict=True)
            pytest.fail(f"{row}\n{[pair for pair in pairs if not is_same(*pair[1:], 1e-7)]}")
        unmatched.remove(match)


def key_text(parts):
    escaped = (str(part).replace("\\", "\\\\").replace("|", "\\|") for part in parts)
    return str(parts[0]) if len(parts) == 1 else "|".join(escaped)


class Trial:
    def __init__(self, project, seed):
        self.rng = rng = random.Random(seed)
        self.project = project
        self.model = Model(rng)
        self.parent = self.model.parent
        self.nodes = [node for node in self.parent.walk() if node.has_source]
        self.records = {node.name: draw_records(rng, node) for node in self.nodes}
        self.oracle = Oracle(self.model, self.records)
        self.cuts = sorted({draw_time(rng) for _ in range(rng.choice([1, 2, 6]))})
        self.wanted = [row for cut in self.cuts for row in self.oracle.snapshot(cut)]
        project.graph(self.model.graph(lambda node: node.name))

    def rows(self, *arguments):
        self.project.limits = draw_limits(self.rng)
        return self.project.rows(*arguments)

    def export(self, *arguments):
        return self.rows("export", *(f"--cut={cut}" for cut in self.cuts), *arguments)

    def key_of(self, row):
        return key_text([row[name] for name in names(self.parent, self.parent.key)])

    def draw_key(self):
        return [
            draw_key_part(self.rng, self.parent.columns[name], len(self.parent.key))
            for name in self.parent.key
        ]

    def within(self, percent):
        return [
            row
            for row in self.wanted
            if xxhash.xxh3_64_intdigest(self.key_of(row).encode()) < 2**64 * percent // 100
        ]

    def ingest(self):
        """Sometimes into a slice, which is widened on the way."""
        rounds = self.rng.randint(1, 3)
        percents = (
            sorted(self.rng.choice([20, 60]) for _ in range(rounds))
            if self.rng.random() < 0.3
            else []
        )
        for round_, pieces in enumerate(
            draw_deliveries(self.rng, self.records, self.nodes, rounds)
        ):
            for name, piece in pieces:
                self.project.write(name, piece, "a")
            self.project.limits = draw_limits(self.rng)
            self.project.run("ingest", *(["--slice-percent", percents[round_]] if percents else []))
        if percents:
            assert_same_rows(self.export(), self.within(percents[-1]))
            self.project.run("ingest", "--slice-percent", 100)

    def check_slices(self):
        percent = self.rng.choice([15, 24, 70])
        assert_same_rows(self.export("--slice-percent", percent), self.within(percent))
        keys = {key_text(self.draw_key()) for _ in range(4)}
        assert_same_rows(
            self.export(*(f"--slice-key={key}" for key in keys)),
            [row for row in self.wanted if self.key_of(row) in keys],
        )

    def check_spine(self):
        pairs = [
            (self.draw_key(), self.rng.choice(self.cuts)) for _ in range(self.rng.choice([3, 30]))
        ]
        pairs.append(([None] * len(self.parent.key), self.cuts[0]))
        lines = [csv_line([*key, cut, row]) for row, (key, cut) in enumerate(pairs)]
        self.project.write(
            "spine.csv", csv_line([*self.parent.key, "cut_date", "row"]) + "".join(lines)
        )
        got = self.rows("export", "--spine", "spine.csv")
        assert [int(row["row"]) for row in got] == sorted(int(row["row"]) for row in got)
        wanted = []
        for cut in self.cuts:
            rows = self.oracle.spine([key for key, _ in pairs], cut)
            wanted += [
                {**row, "row": str(row["row"])} for row in rows if pairs[row["row"]][1] == cut
            ]
        assert_same_rows(got, wanted)

    def look_up(self, cut, keys):
        return self.rows("get", f"--cut={cut}", "--", *keys)

    def check_lookups(self, look_up):
        keys, cut = [self.draw_key() for _ in range(4)], self.rng.choice(self.cuts)
        got = look_up(cut, list(map(key_text, keys)))
        assert not any("label" in name for name in got[0])
        assert_same_rows(
            [{name: value for name, value in row.items() if name != "known"} for row in got],
            [
                {name: row[name] for name in got[0] if name != "known"}
                for row in self.oracle.spine(keys, cut)
            ],
        )
        exported = {self.key_of(row) for row in self.rows("export", f"--cut={cut}", "--no-labels")}
        assert {self.key_of(row) for row in got if row["known"]} == exported & set(
            map(key_text, keys)
        )
