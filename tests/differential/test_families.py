"""The families that describe an entity's recent rows, beside DuckDB."""

import json
import random
from datetime import datetime, timedelta

import duckdb
import pytest

COLUMNS = {"k": "int", "x": "float", "s": "string", "ts": "timestamp", "done": "timestamp"}
WANTED = """
select k as t_id, count(*) as e_count,
    epoch(timestamp '2024-03-01' - min(ts)) as e_seconds_since_first,
    epoch(timestamp '2024-03-01' - max(ts)) as e_seconds_since_last,
    count(*) filter (ts >= '2024-02-23') as e_count_7d,
    count(*) filter (ts >= '2024-01-31') as e_count_30d,
    e_count_7d / nullif(e_count_30d, 0) as e_count_7d_over_30d,
    sum(x) as e_x_sum, avg(x) as e_x_avg, min(x) as e_x_min, max(x) as e_x_max,
    arg_max(x, ts) as e_x_last, arg_max(s, ts) as e_s_last,
    avg(x) filter (age <= 5) as e_x_avg_last5, avg(x) filter (age <= 1) as e_x_avg_last1,
    max(s) filter (age = 1) as e_s_mode_last1,
    list_mode(list(s order by s) filter (age <= 5)) as e_s_mode_last5,
    nullif(regr_slope(x, epoch(ts) / 86400) filter (age <= 5), 'nan') as e_x_slope_last5,
    count(distinct x) filter (ts >= '2024-01-31') as e_x_nunique_30d,
    avg((x is null)::int) filter (age <= 3) as e_x_missing_share_last3,
    count(*) filter (s = 'a' and age <= 3) as e_s_a_count_last3,
    e_s_a_count_last3 / least(count(*), 3) as e_s_a_share_last3,
    count(*) filter (done is null) as e_done_pending,
    avg(epoch(done - ts)) as e_done_delay_avg, max(epoch(done - ts)) as e_done_delay_max
from (select *, row_number() over (partition by k order by ts desc) as age from read_json(?))
group by k order by k"""


def write_graph(project, reduce, **keys):
    events = {"source": "events.jsonl", "prefix": "e", "columns": COLUMNS, "reduce": reduce}
    things = {"prefix": "t", "primary_key": "id", "columns": {"id": "int"}}
    project.graph(
        {
            "parent": "things",
            "nodes": {"things": things, "events": events | keys},
            "edges": [{"from": "things.id", "to": "events.k"}],
        }
    )


def test_families_agree_with_duckdb(project):
    chance = random.Random(3)
    times = [datetime(2024, 1, 1) + timedelta(hours=n) for n in chance.sample(range(1400), 300)]
    records = [
        {
            "k": chance.randrange(30),
            "x": chance.choice([None, 2.5, chance.randrange(-40, 40) / 4]),
            "s": chance.choice([None, "a", "a", "b"]),
            "ts": time,
            "done": chance.choice([None, time + timedelta(minutes=chance.randrange(99))]),
        }
        for time in times
    ]
    project.write("events.jsonl", "".join(json.dumps(row, default=str) + "\n" for row in records))
    families = [
        {"family": "activity", "windows": ["7d", "30d"]},
        {"family": "summary", "columns": ["x"]},
        {"family": "recent", "columns": ["x", "s"], "last": [5, 1]},
        {"family": "distinct", "columns": ["x"], "windows": ["30d"]},
        {"family": "missing", "columns": ["x"], "last": [3]},
        {"family": "categories", "columns": ["s"], "values": ["a"], "last": [3]},
        {"family": "delays", "columns": ["done"]},
    ]
    write_graph(project, families, date_key="ts")
    project.run("ingest")
    got = sorted(project.rows("export", "--cut", "2024-03-01"), key=lambda row: row["t_id"])
    wanted = duckdb.sql(WANTED, params=[str(project.folder / "events.jsonl")])
    assert sorted(got[0]) == sorted(["cut_date", *wanted.columns])
    for row, values in zip(got, wanted.fetchall(), strict=True):
        by_name = dict(zip(wanted.columns, values, strict=True))
        assert {name: row[name] for name in by_name} == pytest.approx(by_name, abs=1e-9)


@pytest.mark.parametrize(
    ("family", "words"),
    [
        ({"family": "recent", "columns": ["x"]}, "the family recent needs a date_key on events"),
        ({"family": "delays", "columns": ["done"]}, "the family delays needs a date_key on events"),
        ({"family": "activity", "windows": ["7d"]}, "windows need a date_key on events"),
        ({"family": "summary", "columns": ["ts"]}, "takes numbers, bools and strings; remove e_ts"),
        ({"family": "missing"}, "columns"),
    ],
)
def test_a_family_that_does_not_fit_its_node_is_refused(project, family, words):
    write_graph(project, [family], static=True)
    assert words in project.refusal("plan", status=2)
