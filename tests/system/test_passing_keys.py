"""Under retention, a parent with no source lets go of the keys that have stopped coming."""

import random
from datetime import datetime, timedelta

import pytest

from tests.support.program import events_graph

START, RETENTION, PERIOD = datetime(2024, 1, 1), timedelta(10), timedelta(3)


def use_graph(project, closed):
    graph = events_graph(
        "a.csv", {"ts": "timestamp"}, "count(*) as n", date_key="ts", retention="10d"
    )
    project.graph(graph | {"compute_period": "3d", "closed": closed})
    project.write("a.csv", "k,ts\n")


def add(project, events):
    project.write("a.csv", "".join(f"{key},{time}\n" for key, time in events), "a")
    project.run("ingest")


def expected(events, cut, closed):
    counts = {}
    for key, time in events:
        if cut - RETENTION < time and (time <= cut if closed == "right" else time < cut):
            is_inside = time >= cut - PERIOD if closed == "left" else time > cut - PERIOD
            counts[key] = counts.get(key, 0) + is_inside
    return counts


@pytest.mark.parametrize("closed", ["left", "neither", "right"])
def test_every_cut_is_right_or_refused(project, closed):
    rng = random.Random(closed)
    use_graph(project, closed)
    project.limits = {"batch_rows": 3, "block_rows": 3, "chunk_rows": 2, "history_rows": 2}
    events, answered = [], 0
    for first_day in range(0, 60, 15):
        days = [first_day + rng.randrange(15) for _ in range(25)]
        fresh = [(rng.choice([0, day // 4, day // 9]), START + timedelta(day)) for day in days]
        events += fresh
        add(project, fresh)
    for day in range(44, 72, 2):
        cut = START + timedelta(day)
        done = project.attempt("export", "--cut", cut)
        if done.returncode:
            assert "retention has dropped" in done.stderr and day <= 52
            continue
        rows = [line.split(",") for line in done.stdout.splitlines()[1:]]
        assert {int(key): int(n) for _, key, n in rows} == expected(events, cut, closed)
        answered += 1
    assert answered < 14


def test_the_rows_level_off_though_every_key_is_new(project):
    use_graph(project, "left")
    stored = []
    for first_day in range(0, 120, 30):
        days = range(first_day, first_day + 30)
        add(project, [(day * 10 + i, START + timedelta(day)) for day in days for i in range(10)])
        stored.append(project.status()["nodes"][1]["rows"])
    assert stored == [180] * 4
