"""Every operator and function, over awkward values, against DuckDB."""

import json
import random
from datetime import datetime, timedelta

import duckdb
import pyarrow

from tests.differential.trial import plain
from tests.support.program import events_graph, is_same, table_graph

UNITS = ["second", "minute", "hour", "day", "month", "quarter", "year"]
PARTS = [*UNITS, "week", "dow", "isodow", "doy", "isoyear", "millisecond", "microsecond"]

# A pair is our spelling and then DuckDB's, where the manual says that they differ.
EXPRESSIONS = [
    *("i + j", "i - j", "i * j", "-i", "x + i", "x * y", "s || u", "s || i"),
    ("i % j", "i % nullif(j, 0)"),
    ("i / j", "i / nullif(j, 0)"),
    ("x / y", "x / nullif(y, 0)"),
    ("x % y", "x % nullif(y, 0)"),
    *(
        f"{a} {operator} {b}"
        for a, b in ("ij", "xi", "su", "tv")
        for operator in ("=", "<>", "<", "<=", ">", ">=")
    ),
    *("b and c", "b or c", "not b", "b is null", "s is not null", "b is true", "b is not false"),
    *("i is distinct from j", "s is not distinct from u", "i in (1, -2, j)", "i not in (1, j)"),
    *("s in ('a', 'Straße')", "i between j and 5", "i not between -1 and j", "t > '2024-02-29'"),
    *("s like 'a%'", "s like '%_b%'", "s not like u", "s ilike '%ÉA%'", "s like 'a!%%' escape '!'"),
    *("case when b then i when c then j end", "case i when 1 then 'one' else s end"),
    *("i::float", "i::text", "b::int", "cast(i as bool)", "x::int", "'12'::int + i"),
    *("coalesce(i, j, 7)", "coalesce(x, i)", "nullif(i, j)", "greatest(i, j, 0)", "least(s, u)"),
    *("abs(i)", "abs(x)", "round(x)", "round(x, 1)", "floor(x)", "ceil(x)", "exp(x)", "sign(i)"),
    ("sqrt(x)", "case when x >= 0 then sqrt(x) end"),
    ("ln(x)", "case when x > 0 then ln(x) end"),
    ("log10(i)", "case when i > 0 then log10(i) end"),
    ("log2(x)", "case when x > 0 then log2(x) end"),
    ("power(x, 2)", "power(x, 2)"),
    *("length(s)", "lower(s)", "trim(s)", "ltrim(s)", "rtrim(s, ' b')", "substr(s, 2)"),
    ("upper(replace(s, 'ß', ''))",) * 2,
    *(
        "substr(s, abs(i), abs(j))",
        "substr(s, -1, abs(j))",
        "replace(s, 'a', u)",
        "split_part(s, ',', 2)",
        "split_part(s, 'a', -1)",
    ),
    *("starts_with(s, u)", "ends_with(s, u)", "contains(s, u)", "regexp_matches(s, '^a.?b|é$')"),
    ("word_count(s)", r"length(regexp_extract_all(s, '\S+'))"),
    *("d ->> 'a'", "d -> 'b' ->> 1", "(d ->> 'n')::int", "d -> 'a'"),
    *(
        "t + interval '36 hours'",
        "t - interval '1 month'",
        "t + interval '1 year 2 days'",
        "epoch(t)",
    ),
    *(f"extract({part} from t)" for part in PARTS),
    *(
        (f"date_trunc('{unit}', t)", f"date_trunc('{unit}', t)::timestamp")
        for unit in [*UNITS, "week"]
    ),
    *(f"datediff('{unit}', t, v)" for unit in UNITS),
]
# Pushdown refuses these.
UNPORTABLE = [
    *("sin(x)", "cos(x)", "tan(x)", "atan(x)", "atan2(x, y)", "radians(x)", "degrees(x) / pi()"),
    *((f"{name}(x)", f"case when abs(x) <= 1 then {name}(x) end") for name in ("asin", "acos")),
    (
        "distance_km(i, x, 60, 100 * y)",
        "6371.0088 * acos(sin(radians(i)) * sin(radians(60))"
        " + cos(radians(i)) * cos(radians(60)) * cos(radians(100 * y - x)))",
    ),
    *(
        (f"t at time zone {zone}", f"(t at time zone 'UTC') at time zone {zone}")
        for zone in (
            "'Australia/Lord_Howe'",
            "(case when b then 'Asia/Kolkata' when c then 'EST5EDT' end)",
        )
    ),
]
TYPES = dict(
    zip(
        "ijxysubctvd",
        [
            *["int"] * 2,
            *["float"] * 2,
            *["string"] * 2,
            *["bool"] * 2,
            *["timestamp"] * 2,
            "string",
        ],
        strict=True,
    )
)


def draw(rng, name):
    if name == "d":
        return json.dumps(
            {
                "a": rng.choice(["x", 'q"é', 4, None]),
                "b": [1, rng.choice(["y", 2.5])],
                "n": rng.randint(-9, 9),
            }
        )
    choices = {
        "int": [rng.randint(-6, 6), rng.randint(-(10**9), 10**9) if name == "j" else 0],
        "float": [rng.randint(-40, 40) / 4, rng.uniform(-30, 30), 0.0],
        "string": ["", "a", "ab", " a,b ", "a%b", "Straße", "Éa é", "日本,語", "%", "b a  c"],
        "bool": [True, False],
        "timestamp": [
            datetime(2024, 1, 31) + timedelta(rng.randint(-400, 400)),
            datetime(1971, 1, 1) + timedelta(microseconds=rng.randrange(2 * 10**15)),
        ],
    }
    return None if rng.random() < 0.1 else rng.choice(choices[TYPES[name]])


def test_expressions_agree_with_duckdb(project):
    rng = random.Random(1)
    records = [{"id": number, **{name: draw(rng, name) for name in TYPES}} for number in range(600)]
    pairs = [(each, each) if isinstance(each, str) else each for each in EXPRESSIONS + UNPORTABLE]
    project.write(
        "things.jsonl", "".join(json.dumps(record, default=str) + "\n" for record in records)
    )
    project.graph(
        table_graph(
            "things.jsonl",
            TYPES,
            annotations=[f"{ours} as e{i}" for i, (ours, _) in enumerate(pairs)],
        )
    )
    got = project.snapshot()

    database = duckdb.connect()
    database.register("things", pyarrow.Table.from_pylist(records))
    wanted = database.sql(
        f"select {', '.join(theirs for _, theirs in pairs)} from things order by id"
    ).fetchall()
    differences = {
        ours: (record, ours_value, theirs_value)
        for record, row in zip(records, wanted, strict=True)
        for (ours, _), ours_value, theirs_value in zip(
            pairs, got[record["id"]][len(TYPES) :], row, strict=True
        )
        if not is_same(ours_value, plain(theirs_value))
    }
    assert differences == {}


def test_families_agree_with_duckdb(project):
    rng = random.Random(2)
    start = datetime(2024, 1, 1)
    records = [
        {
            "k": rng.randrange(30),
            "x": draw(rng, "x"),
            "s": draw(rng, "s"),
            "ts": start + timedelta(hours=rng.randrange(1400)),
        }
        for _ in range(300)
    ]
    project.write(
        "events.jsonl", "".join(json.dumps(record, default=str) + "\n" for record in records)
    )
    families = [
        {"family": "trends", "columns": ["x"], "windows": ["7d", "30d"]},
        {"family": "gaps"},
        {"family": "categories", "columns": ["s"], "values": ["ab"]},
        {"family": "text", "columns": ["s"]},
    ]
    project.graph(
        events_graph(
            "events.jsonl",
            {"x": "float", "s": "string", "ts": "timestamp"},
            families,
            date_key="ts",
        )
    )
    project.run("ingest")
    got = sorted(project.rows("export", "--cut", "2024-03-01"), key=lambda row: row["t_id"])

    trends = [
        f"""{function}(x) filter (ts >= '2024-02-23') as e_x_{function}_7d,
        {function}(x) filter (ts >= '2024-01-31') as e_x_{function}_30d,
        e_x_{function}_7d / nullif(e_x_{function}_30d, 0) as e_x_{function}_7d_over_30d"""
        for function in ("sum", "avg")
    ]
    gaps = [f"{function}(gap) as e_gap_{function}" for function in ("avg", "min", "max", "stddev")]
    texts = [
        f"{function}({name}) as e_s_{name}_{function}"
        for name in ("length", "words")
        for function in ("sum", "avg", "max")
    ]
    database = duckdb.connect()
    database.register("events", pyarrow.Table.from_pylist(records))
    wanted = database.sql(rf"""
        select k as t_id, {", ".join(trends + gaps + texts)},
            count(*) filter (s = 'ab') as e_s_ab_count, e_s_ab_count / count(*) as e_s_ab_share
        from (select *, epoch(ts - lag(ts) over (partition by k order by ts)) as gap,
              length(s) as length, length(regexp_extract_all(s, '\S+')) as words from events)
        group by k order by k""")
    assert sorted(got[0]) == sorted(["cut_date", *wanted.columns])
    for row, values in zip(got, wanted.fetchall(), strict=True):
        assert is_same([row[name] for name in wanted.columns], plain(list(values)))
