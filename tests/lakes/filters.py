"""Random rows and filters, checked against DuckDB."""

import os
from datetime import UTC, date, datetime, timedelta

import duckdb
import pyarrow as pa

from tests.support.program import events_graph

START = datetime(2025, 1, 1, tzinfo=UTC)
SEEDS = range(*map(int, os.environ.get("SEEDS", "0:1").split(":")))
DECLARED = {
    "n": "int",
    "x": "float",
    "s": "string",
    "t": "timestamp",
    "day": "timestamp",
    "b": "bool",
}
TEXTS = ["", "A", "a", "ab", "z", "é", "😀"]


def draw_rows(rng, count=40):
    """Each column rises, so that a few rows together have a narrow range."""

    def rising(draw):
        values = sorted(draw() for _ in range(count))
        return [None if rng.random() < 0.1 else value for value in values]

    return pa.table(
        {
            "k": range(count),
            "n": pa.array(
                rising(lambda: rng.randrange(-5, 5)), rng.choice([pa.int8(), pa.int64()])
            ),
            "x": [
                rng.choice([x] * 9 + [float("nan")]) for x in rising(lambda: rng.randrange(10) / 2)
            ],
            "s": rising(lambda: rng.choice(TEXTS)),
            "t": pa.array(
                rising(lambda: START + timedelta(days=rng.randrange(10))),
                pa.timestamp(rng.choice(["ms", "us", "ns"]), rng.choice([None, "UTC"])),
            ),
            "day": rising(lambda: date(2025, 1, 1 + rng.randrange(10))),
            "b": rising(lambda: rng.random() < 0.5),
        }
    )


def draw_filter(rng):
    def a_time():
        return f"timestamp '2025-01-{1 + rng.randrange(10):02}'"

    draws = {
        "n": lambda: rng.randrange(-5, 5),
        "x": lambda: rng.randrange(10) / 2,
        "s": lambda: f"'{rng.choice(TEXTS)}'",
        "t": a_time,
        "day": a_time,
        "b": lambda: rng.choice(["true", "false"]),
    }
    column, draw = rng.choice(list(draws.items()))
    tests = [f"{test} {draw()}" for test in ("=", "<>", "<", "<=", ">", ">=")]
    return f"{column} {rng.choice([*tests, f'in ({draw()}, {draw()})', 'is not null', 'is null'])}"


def check_filters(lake, rng, source, rows, count):
    """Returns the share of the rows that were read."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("set TimeZone = 'UTC'")
    database.register("rows", rows)
    filters = [draw_filter(rng) for _ in range(count)]
    graph = events_graph(source, DECLARED, "count(*) as count", static=True)
    node = graph["nodes"].pop("events")
    graph["edges"] = [{"from": "things.id", "to": f"e{i}.k"} for i in range(count)]
    for i, text in enumerate(filters):
        graph["nodes"][f"e{i}"] = {**node, "prefix": f"e{i}", "filters": text}
    counts = lake.values(graph)
    cleaned = "select * replace (if(isnan(x), null, x) as x) from rows"
    for i, text in enumerate(filters):
        keys = database.sql(f"select k from ({cleaned}) where {text} order by k").fetchall()
        assert sorted((key,) for key in counts if counts[key][i]) == keys, text
    return lake.records / (count * len(rows))
