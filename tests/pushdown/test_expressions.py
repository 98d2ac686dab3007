"""Every function and aggregate, over awkward values, against a store of the same source."""

import json
import math
import random
import re
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute
import pytest

import cutline
from tests.differential.test_expressions import EXPRESSIONS, TYPES, draw
from tests.pushdown.databases import Translated
from tests.support import cases
from tests.support.program import events_graph, is_same, table_graph

pytestmark = pytest.mark.xdist_group("pushdown")
UNITS = ["microsecond", "millisecond", "week"]
FRAGMENTS = [
    *(each if isinstance(each, str) else each[0] for each in EXPRESSIONS),
    *("x + y", "x - y * 2", "x * 0 + y", "x * i / y", "- -x", "+i", "i - -1", "-(i - j)", "1 / 0"),
    *("ln(0) + x", "i % 0", "x / 0", "i % -1", "sign(x)", "power(x, y)", "power(0.5, abs(j))"),
    *("exp(j)", "round(x, -1)", "round(x, 2)", "round(j, -2)", "round(i, 1)", "round(i)"),
    *("length(s) * 2000000000", "case when b then 2000000000 else 1 end * 2", "7", "'seven'"),
    *("null", "0.1 + x", "x < 'inf'::float", "(i > 0) = b", "b < c", "not (b and c) or b is null"),
    *("x::text", "(x * 1e15)::text", "(x / 1e6)::text", "b::text", "t::text", "b::float"),
    *("x::bool", "(i || '.0')::int", "(i || 'e-1')::float", "' Yes'::bool and b::text::bool"),
    *("t::text::timestamp", "(t::text || '-03:30')::timestamp", "t::date", "greatest(x)"),
    *("greatest(s, u, 'B')", "case when b then 'a' else 'B' end < 'Z'", "s between 'B' and u"),
    *("greatest(t, v)", "least(b, c)", "coalesce(s)", "upper(s)", "lower(upper(s)) = lower(u)"),
    *("substr(s, i)", "substr(s, i, j % 4)", "substr(s, 0, 2)", "trim(s, u)", "ltrim(s, u)"),
    *("replace(s, u, '-')", r"s like '%\%'", r"s ilike u escape '\'", r"s || '\''' || E'\n'"),
    *(r"s ~ '^\w+\s\w'", r"s ~ '[^\d\s.]{2,3}?$'", r"s ~ '(?:a|\\)\W'", "s ~ '^.*$'", "s ~ ''"),
    *("d ->> 'r'", "d -> 'b' ->> -1", "d ->> 'none'", "d ->> 0", "t - interval '1.5 seconds'"),
    *(f"datediff('{unit}', t, v)" for unit in UNITS),
    *(f"date_trunc('{unit}', t)" for unit in UNITS),
]
AWKWARD = {
    "float": [math.inf, -math.inf, math.nan, 0.49999999999999994, 2.5, -0.5, 2.675],
    "string": ["B", "a\\b", "it's", "a b\n", "\ta\x0bb", "ΟΔΟΣ İ", "a "],
    "timestamp": [datetime(1969, 12, 31, 23, 59, 59, 500), datetime(1, 2, 3), datetime(2021, 1, 3)],
}
# What each dialect refuses, as docs/pushdown.md lists it.
WAREHOUSE = r"->|\bx\b.*::text"
REFUSED = {
    "duckdb": r"-> 'a'",
    "postgres": r"x % y|-> 'a'",
    "redshift": rf"{WAREHOUSE}|x % y|text::bool|split_part.*-1",
    "snowflake": WAREHOUSE,
    "databricks": WAREHOUSE,
}


def draw_value(rng, name):
    if name == "d":
        return json.dumps({**json.loads(draw(rng, name)), "r": rng.choice([1.0, 1e20, True])})
    is_awkward = TYPES[name] in AWKWARD and rng.random() < 0.25
    return rng.choice(AWKWARD[TYPES[name]]) if is_awkward else draw(rng, name)


def draw_table(types, count, draw_row):
    schema = pa.schema((name, cases.TYPES[kind]) for name, kind in types.items())
    return cases.numbered(pa.Table.from_pylist([draw_row(row) for row in range(count)], schema))


def draw_things():
    rng = random.Random(1)
    return draw_table(
        {"id": "int", **TYPES}, 200, lambda id: {"id": id, **{n: draw_value(rng, n) for n in TYPES}}
    )


def allowed(database, source):
    """A graph of the fragments that the dialect takes, having seen that it refuses the others."""
    refused = [each for each in FRAGMENTS if re.search(REFUSED[database.dialect], each)]
    for fragment in refused:
        with pytest.raises(cutline.RequestError, match="cannot express"):
            database.sql(table_graph(source, TYPES, annotations=f"{fragment} as e"))
    # Infinity is no int.
    taken = {
        f"t_e{i}": each.replace("x::int", "greatest(least(x, 99), -99)::int")
        for i, each in enumerate(FRAGMENTS)
        if each not in refused
    }
    annotations = [f"{fragment} as {name[2:]}" for name, fragment in taken.items()]
    return table_graph(source, TYPES, annotations=annotations), taken


def differences(got, wanted, names, key):
    found = {}
    rows = (table.sort_by(key).to_pylist() for table in (got, wanted))
    for ours, theirs in zip(*rows, strict=True):
        for name, fragment in names.items():
            if not is_same(cases.plain(ours[name]), cases.plain(theirs[name])):
                found[fragment] = (theirs[key], ours[name], theirs[name])
    return found


def test_functions_agree_with_a_store(database):
    graph, taken = allowed(database, database.put("things", draw_things()))
    [wanted] = database.from_store(graph, {"cut": "2030-01-01"})
    assert len(wanted) == 200
    assert differences(database.run(graph, cut="2030-01-01"), wanted, taken, "t_id") == {}


@pytest.mark.parametrize("dialect", ["redshift", "snowflake", "databricks"])
def test_functions_parse_in_the_other_dialects(dialect, tmp_path):
    warehouse = Translated(tmp_path, dialect)
    graph, taken = allowed(warehouse, "things.csv")
    assert set(taken) < set(warehouse.parse(graph).named_selects)


REDUCTIONS = [
    *(
        f"{function}({column})"
        for function in ("count", "min", "max", "first", "last", "mode")
        for column in "ixsbt"
    ),
    *(f"{function}({column}, 2)" for function in ("top_k", "last_k") for column in "ixsbt"),
    *(
        f"{function}({column})"
        for function in ("sum", "avg", "median", "variance", "stddev", "skewness", "kurtosis")
        for column in ("i", "x", "b", "x + 1e12", "i + 9007199254740993")
    ),
    *("count(distinct s)", "count(distinct x)", "quantile(x, 0)", "quantile(i, 0.35)", "sum(y)"),
    *("min_gap(t)", "max_gap(ts)", "stddev_gap(t)", "decayed_sum(x, interval '1 minute')"),
    *("max(case when b then 'a' else 'B' end)", "first(s) filter (where i > 0)", "avg(y)"),
    *("coalesce(max(i), -1) + count(*)", "count(*) = 0", "sum(i) / count(x)", "count(null)"),
]


def draw_events():
    rng = random.Random(2)
    types = {"k": "int", "ts": "timestamp", **{name: TYPES[name] for name in "ixysbt"}}
    return types, draw_table(
        types,
        300,
        lambda _: {
            "k": min(rng.randrange(40), rng.randrange(40)),
            "ts": datetime(2024, 1, 1, tzinfo=UTC) + timedelta(rng.randrange(9)),
            "x": draw(rng, "x"),
            **{name: draw_value(rng, name) for name in "iysbt"},
        },
    )


def reductions_graph(source, types, fragments):
    reduce = [f"{fragment} as r{i}" for i, fragment in enumerate(fragments)]
    names = {f"e_r{i}": fragment for i, fragment in enumerate(fragments)}
    return events_graph(source, types, reduce, date_key="ts"), names


def test_aggregates_agree_with_a_store(database):
    types, table = draw_events()
    graph, names = reductions_graph(database.put("events", table), types, REDUCTIONS)
    asked = {"spine": pa.table({"id": range(42), "cut_date": ["2024-01-09T00:01:00Z"] * 42})}
    [wanted] = database.from_store(graph, asked)
    assert differences(database.run(graph, **asked), wanted, names, "t_id") == {}


def test_redshift_s_aggregates_agree_with_a_store_in_translation(duck):
    types, table = draw_events()
    # Redshift ignores the spaces that end a string, so its SQL refuses them.
    trimmed = pyarrow.compute.utf8_rtrim(table["s"], " ")
    table = table.set_column(table.column_names.index("s"), "s", trimmed)
    fragments = [each for each in REDUCTIONS if "_k(" not in each]
    graph, names = reductions_graph(duck.put("events", table), types, fragments)
    [wanted] = duck.from_store(graph, {"cut": "2024-01-09T00:01:00Z"})
    warehouse = Translated(duck.folder, "redshift")
    graph["nodes"]["events"]["source"] = warehouse.put("events", table)
    got = warehouse.run(graph, cut="2024-01-09T00:01:00Z")
    assert differences(got, wanted, names, "t_id") == {}
