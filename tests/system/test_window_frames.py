"""Windows by rows, by session and by the calendar."""

from datetime import datetime, timedelta

import pytest

from tests.support.program import events_graph

COLUMNS = {"ts": "timestamp", "x": "int"}
SMALL = {"block_rows": 40, "history_rows": 20, "chunk_rows": 8}


def declare(project, reduce, times, node=None, **settings):
    """Each row's x is a bit of its own, so a sum says which of up to 60 rows were in it."""
    rows = "".join(f"1,{time},{1 << i % 60}\n" for i, time in enumerate(times))
    project.write("events.csv", "k,ts,x\n" + rows)
    graph = events_graph("events.csv", COLUMNS, reduce, date_key="ts", **(node or {}))
    project.graph({**graph, **settings})


def test_last_goes_by_date_then_source_order_and_before_a_filter(project):
    reduce = [
        {"select": "sum(x) as s", "last": [1, 3]},
        {"select": "sum(x) filter (where x > 1) as later", "last": 2},
        {"select": "sum(x) as s", "last": 3, "windows": "2d"},
        {"select": "sum(x) as old", "last": 1, "offset": "2d"},
    ]
    declare(project, reduce, ["2025-01-09", "2025-01-01", "2025-01-05", "2025-01-05"])
    assert project.snapshot(cut="2025-01-10") == {1: [1, 1 + 4 + 8, 8, 1, 8]}
    assert "e_s_2d_last3" in project.run("plan").stdout


@pytest.mark.parametrize(
    ("cut", "wanted"),
    [("10:15:00", 1), ("10:30:00", None), ("11:10:00", 2 + 4), ("11:29:00", None)],
)
def test_a_gap_as_long_as_the_session_ends_it(project, cut, wanted):
    times = [f"2025-01-01 {time}" for time in ("10:00", "10:30", "10:59")]
    declare(project, [{"select": "sum(x) as s", "session": "30m"}], times)
    assert project.snapshot(cut=f"2025-01-01 {cut}") == {1: [wanted]}


@pytest.mark.parametrize("closed", ["left", "right", "neither"])
def test_a_period_has_its_first_instant_and_outreaches_the_compute_period(project, closed):
    reduce = [{"select": "sum(x) as s", "since": ["day", "week", "month", "year"]}, "sum(x) as s"]
    starts = ["2024-12-31T23:00Z", "2025-09-30T22:00Z", "2025-10-19T22:00Z", "2025-10-25T22:00Z"]
    edges = [datetime.fromisoformat(start) for start in starts]
    times = [edge - timedelta(microseconds=early) for edge in edges for early in (1, 0)]
    declare(project, reduce, times, timezone="Europe/Berlin", compute_period="1d", closed=closed)
    # That day has 25 hours.
    assert project.snapshot(cut="2025-10-26T22:59Z") == {1: [128, 224, 248, 254, None]}


def test_a_day_whose_midnight_is_skipped_starts_when_the_clocks_jump(project):
    times = ["2018-11-04T02:59:59Z", "2018-11-04T03:00:00Z"]
    declare(
        project, [{"select": "sum(x) as s", "since": "day"}], times, timezone="America/Sao_Paulo"
    )
    assert project.snapshot(cut="2018-11-04T12:00Z") == {1: [2]}


@pytest.mark.parametrize("limits", [{}, SMALL])
def test_a_busy_key_with_bursts_and_long_silences(project, limits):
    times, time = [], datetime(2025, 1, 1)
    for i in range(2000):
        time += (
            timedelta(days=40)
            if i % 700 == 0
            else timedelta(minutes=i * i % 7 * (i % 90 == 0 or 0.1) * 20)
        )
        times.append(time)
    entries = [{"last": 150}, {"session": "30m"}, {"since": "day"}]
    select = "count(*) as n, count(distinct x) as d"
    declare(project, [{"select": select, **entry} for entry in entries], times)
    project.limits = limits
    project.run("ingest")

    def wanted(cut):
        seen = [i for i, time in enumerate(times) if time < cut]
        ends = [*(times[i] for i in seen), cut]
        gaps = [i + 1 for i in seen if ends[i + 1] - ends[i] >= timedelta(minutes=30)]
        today = [i for i in seen if times[i].date() == cut.date()]
        frames = (seen[-150:], seen[max(gaps, default=0) :], today)
        return [count for rows in frames for count in (len(rows), min(len(rows), 60))]

    cuts = sorted({time + timedelta(minutes=late) for time in times[::37] for late in (0, 1, 9999)})
    project.write("spine.csv", "t_id,cut_date\n" + "".join(f"1,{cut}\n" for cut in cuts))
    rows = project.rows("export", "--spine", "spine.csv")
    assert [list(row.values())[2:] for row in rows] == [wanted(cut) for cut in cuts]
    rows = project.rows("export", *(f"--cut={cut}" for cut in cuts[3:]))
    got = sorted(list(row.values()) for row in rows)
    assert [row[2:] for row in got] == [wanted(cut) for cut in cuts[3:]]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"last": "7d"}, "for a duration, use windows"),
        ({"last": 0}, "from 1 to 100000"),
        ({"last": []}, "empty"),
        ({"since": "hour"}, "day, week, month, year"),
        ({"since": "day", "last": 3}, "only one of last, session and since"),
        ({"since": "day", "offset": "1d"}, "no windows or offset"),
        ({"since": "month"}, "the retention of events drops; keep them for 32d"),
    ],
)
def test_a_frame_that_cannot_be_met_is_refused(project, entry, message):
    reduce = [{"select": "sum(x) as s", **entry}]
    declare(project, reduce, [], {"retention": "30d"}, compute_period="30d")
    assert message in project.refusal("plan", status=2)


@pytest.mark.parametrize(("key", "value"), [("last", 3), ("since", "day"), ("session", "1h")])
def test_a_frame_needs_a_date_and_a_store(project, key, value):
    reduce = [{"select": "sum(x) as s", key: value}]
    project.graph(events_graph("events.csv", {"x": "int"}, reduce))
    assert f"`{key}` needs a date_key on events" in project.refusal("plan", status=2)
    declare(project, reduce, [])
    said = project.refusal("plan", "--format", "sql", "--dialect", "duckdb", status=2)
    assert f"cannot express `{key}`" in said
