"""What the random graphs do not reach: limits, refusals, and values that DuckDB cannot give."""

import pytest

from tests.support.program import events_graph

COLUMNS = {"ts": "timestamp", "x": "int", "s": "string"}


def open_events(project, reduce, lines=""):
    project.graph(events_graph("a.csv", COLUMNS, reduce, date_key="ts"))
    project.write("a.csv", "k,ts,x,s\n" + lines)


def test_a_decayed_mean_of_very_old_rows_is_still_their_mean(project):
    lines = "1,2000-01-01 00:00,3,a\n1,2000-01-01 01:00,6,a\n"
    open_events(project, "decayed_avg(x, interval '1 hour') as mean", lines)
    assert project.snapshot() == {1: [5.0]}


def test_a_list_past_the_limit_names_its_entity(project):
    lines = "".join(f"{key},2025-01-01,{x},a\n" for key in (1, 2) for x in range(9999 + key))
    open_events(project, "len(array_agg(distinct x)) as n", lines)
    project.run("ingest")
    assert project.rows("get", 1)[0]["e_n"] == 10000
    said = project.refusal("export")
    assert "10000 items, the limit" in said and "entity 2," in said, said


@pytest.mark.parametrize("limits", [{}, {"block_rows": 40, "history_rows": 20, "chunk_rows": 8}])
def test_long_lists_slide_over_a_busy_key(project, limits):
    times = [f"2025-01-01 {i // 3600:02}:{i // 60 % 60:02}:{i % 60:02}" for i in range(3000)]
    values = [i * 7919 % 3001 for i in range(3000)]
    reduce = "(last_k(x, 1000))[-1] as old, (max_k(x, 1000))[-1] as low, nth_last(x, 90) as nth"
    open_events(
        project, reduce, "".join(f"1,{t},{x},a\n" for t, x in zip(times, values, strict=True))
    )
    project.limits = limits
    project.run("ingest")
    project.write("spine.csv", "id,cut_date\n" + "".join(f"1,{time}\n" for time in times[2000::3]))
    got = [list(row.values())[2:] for row in project.rows("export", "--spine", "spine.csv")]
    ends = range(2000, 3000, 3)
    assert got == [[values[n - 1000], sorted(values[:n])[-1000], values[n - 90]] for n in ends]


@pytest.mark.parametrize(
    ("fragment", "words"),
    [
        ("array_agg(x)", "array_agg(distinct x)"),
        ("arg_max(x)", "arg_max(x, by)"),
        ("corr(x, s)", "needs numbers"),
        ("nth_last(x, 0)", "from 1 to 1000"),
        ("(max_k(x, 2))[1:2]", "one item"),
        ("(max_k(x, 2))[0]", "its first is x[1]"),
        ("count(*) filter (where ts at time zone 'Asia/Tokyo' < cut_date)", "mixes a local time"),
        ("datediff('day', (last_k(ts at time zone s, 2))[1], cut_date)", "mixes a local time"),
        ("arg_max(ts at time zone s, x) filter (where x > 0) < max(ts)", "mixes a local time"),
        ("max(ts at time zone 'Mars/Olympus')", "unknown time zone"),
    ],
)
def test_a_call_that_is_wrong_says_how_to_write_it(project, fragment, words):
    open_events(project, f"{fragment} as y")
    assert words in project.refusal("plan", status=2)


def test_a_latitude_past_a_pole_is_an_error(project):
    open_events(project, "max(distance_km(x, 0, 0, 0)) as km", "1,2025-01-01,120,a\n")
    project.run("ingest")
    assert "latitude" in project.refusal("export")


@pytest.mark.parametrize(
    ("fragment", "name"),
    [
        ("arg_max(s, x)", "arg_max"),
        ("entropy(s)", "entropy"),
        ("max(sin(x))", "sin"),
        ("len(last_k(x, 2))", "len"),
    ],
)
@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_pushdown_refuses_what_it_has_no_phrase_for(project, fragment, name, dialect):
    source = {"duckdb": "a.csv", "postgres": "postgresql://localhost/db?table=a"}[dialect]
    project.graph(events_graph(source, COLUMNS, f"{fragment} as y", date_key="ts"))
    assert name in project.refusal("plan", "--format", "sql", "--dialect", dialect, status=2)


def open_in_new_york(project, reduce, date_key="ts"):
    local = "ts at time zone 'America/New_York' as here"
    graph = events_graph("a.csv", COLUMNS, reduce, date_key=date_key, annotations=local)
    project.graph({**graph, "timezone": "America/New_York"})
    project.write("a.csv", "k,ts,x,s\n1,2013-06-01T15:59Z,1,a\n1,2013-06-02T03:59Z,3,a\n")


def test_a_local_time_meets_quoted_ones_as_local_and_turns_back_into_an_instant(project):
    midnight = "date_trunc('day', max(here)) at time zone 'America/New_York'"
    reduce = [
        "sum(x) filter (where here >= '2013-06-01 12:00') as late",
        f"datediff('minute', {midnight}, max(ts)) as minutes",
        "var_samp(x) + len(min(s)) as names",
    ]
    open_in_new_york(project, reduce)
    assert project.snapshot() == {1: [3, 23 * 60 + 59, 3.0]}


def test_a_local_time_dates_no_row(project):
    open_in_new_york(project, "count(*) as n", date_key="here")
    assert "is a local time" in project.refusal("plan", status=2)
