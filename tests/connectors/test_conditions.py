"""What a source may leave out. The oracle is the same table, read with nothing left out."""

import math
import operator
import os
import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

import cutline
from cutline._connectors.connector import Condition
from tests.connectors.support import SOURCE, Growing, features, ingest
from tests.support.program import events_graph, table_graph

COLUMNS = {"n": "int", "x": "float", "s": "string", "b": "bool", "at": "timestamp"}
DAY = datetime(2025, 1, 2, tzinfo=UTC)
DAY_NS = int(DAY.timestamp()) * 10**9
COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def passes(row, condition):
    """As a database would judge it: NaN is a value, and times have nanoseconds."""
    cell, values = row[condition.column], condition.values
    if not cell.is_valid:
        return condition.keeps_null
    value = cell.value if condition.column == "at" else cell.as_py()
    if condition.column == "at":
        values = [DAY_NS + (time - DAY) // timedelta(microseconds=1) * 1000 for time in values]
    if condition.operator in COMPARISONS:
        return COMPARISONS[condition.operator](value, values[0])
    return condition.operator == "is not null" or value in values


def obeying(row, conditions):
    return all(passes(row, condition) for condition in conditions)


def random_table(chance):
    def draw(*choices):
        return [chance.choice([*choices, None]) for _ in range(150)]

    times = draw(*(DAY_NS + step for step in (-1000, -1, 0, 1, 999, 1000)))
    return pa.table(
        {
            "k": range(150),
            "n": draw(1, 2, 3),
            "x": draw(1.0, 2.0, 2.5, math.nan),
            "s": draw("", "a", "B", "é", "it's"),
            "b": draw(True, False),
            "at": pa.array(times, pa.timestamp("ns", "UTC")),
        }
    )


def random_filter(chance, depth=1):
    values = {"n": "2", "x": "2", "s": chance.choice(["'a'", "'it''s'"]), "at": "'2025-01-02'"}
    name = chance.choice([*values, "at"])
    value, sign = values[name], chance.choice(list(COMPARISONS))
    forms = [f"{name} {sign} {value}", f"{value} {sign} {name}"] * 2 + [
        f"{name} between {value} and {value}",
        f"{name} {chance.choice(['in', 'not in'])} ({value}, {chance.choice([value, 'null'])})",
        f"{name} {chance.choice(['is null', 'is not null'])}",
        chance.choice(["b", "not b", "n < 2.5"]),
    ]
    if depth:
        left, right = random_filter(chance, 0), random_filter(chance, 0)
        forms += [f"{left} and {right}", f"{left} or {right}", f"not ({left})"]
    return chance.choice(forms)


@pytest.mark.filterwarnings("ignore:.*quarantined")
def test_no_condition_changes_a_result(tmp_path, plug):
    spared = 0
    for seed in range(int(os.environ.get("SEEDS", 25))):
        chance = random.Random(seed)
        table, test = random_table(chance), random_filter(chance)
        graph = events_graph(SOURCE, COLUMNS, "count(*) as rows", filters=test, static=True)
        plug(Growing(table))
        ingest(tmp_path, graph, f"all{seed}")
        plug(Growing(table, obeying))
        spared += len(table) - ingest(tmp_path, graph, f"some{seed}").records
        assert features(tmp_path, f"some{seed}") == features(tmp_path, f"all{seed}"), test
    assert spared > 500


def asked(tmp_path, plug, graph):
    source = plug(Growing(pa.table({})))
    ingest(tmp_path, graph)
    return [reading.conditions for reading in source.readings]


def dated(source=SOURCE, columns=COLUMNS, **more):
    return events_graph(source, columns, "count(*) as rows", date_key="at", **more)


def test_filters_go_down_by_their_paths_and_are_shown(tmp_path, plug):
    columns = {**COLUMNS, "s": {"type": "string", "path": "shop.Kind"}}
    graph = dated(columns=columns, filters=["s in ('a', 'b') and 2 < x", "at >= '2025-01-02'"])
    assert asked(tmp_path, plug, graph) == [
        [
            Condition("shop.Kind", "in", ["a", "b"]),
            Condition("x", ">", [2.0]),
            Condition("at", ">=", [DAY], keeps_null=True),
        ]
    ]
    shown = 'asking only for shop.Kind in "a", "b" and x > 2.0 and at >= 2025-01-02T00:00:00Z'
    assert shown in " ".join(cutline.Graph.from_dict(graph).plan().split())


def test_a_handover_goes_down_even_where_records_replace_each_other(tmp_path, plug):
    sources = [{"uri": SOURCE, "until": "2025-01-02"}, SOURCE]
    graph = table_graph(sources, COLUMNS, version_key="at", filters="n > 1")
    assert asked(tmp_path, plug, graph) == [
        [Condition("at", "<", [DAY], keeps_null=True)],
        [],
    ]


def test_only_a_known_time_lets_a_later_source_skip_old_records(tmp_path, plug):
    sources = [{"uri": SOURCE, "until": "2025-01-02"}, SOURCE]
    graph = dated(known_key="at", primary_key="n", filters="n > 1")
    graph["nodes"]["events"]["source"] = sources
    assert asked(tmp_path, plug, graph) == [
        [Condition("at", "<", [DAY], keeps_null=True)],
        [Condition("at", ">=", [DAY], keeps_null=True), Condition("n", ">", [1])],
    ]


AFTER = "at > '2025-01-02T00:00:00Z'"
UNSAFE = {
    "a later record may fail it": table_graph(SOURCE, COLUMNS, filters="n > 1"),
    "labels": {**dated(filters="n > 1", labels="count(*) as next"), "label_period": "1d"},
    "retention": {**dated(filters="n > 1", retention="9d"), "compute_period": "1d"},
    "snapshots": {**dated(filters="n > 1"), "snapshots": {"to": "out", "every": "1d"}},
    "a time zone": dated(filters=AFTER, timezone="Asia/Tokyo"),
    "a unit": dated(columns={"at": {"type": "timestamp", "unit": "s"}}, filters=AFTER),
    "an annotation": dated(annotations="n + 1 as m", filters="m > 1"),
    "a missing date": dated(filters="at is not null"),
}


@pytest.mark.parametrize("reason", UNSAFE)
def test_a_filter_stays_here(tmp_path, plug, reason):
    assert asked(tmp_path, plug, UNSAFE[reason]) == [[]]
