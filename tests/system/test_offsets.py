"""An offset moves a feature's windows back."""

import pytest

from tests.support.program import events_graph

COLUMNS = {"ts": "timestamp", "x": "int"}
# Each amount is a bit of its own, so a sum says which rows were in it.
DAYS = {"01": 1, "04": 2, "07": 4, "10": 8, "13": 16}


def declare(project, reduce, **settings):
    rows = "".join(f"1,2025-01-{day},{x}\n" for day, x in DAYS.items())
    project.write("events.csv", "k,ts,x\n" + rows)
    project.graph({**events_graph("events.csv", COLUMNS, reduce, date_key="ts"), **settings})


@pytest.mark.parametrize(
    ("closed", "wanted"),
    [("left", [8, 4, 2 + 4]), ("right", [16, 8, 4 + 8]), ("neither", [None, None, 4])],
)
def test_it_keeps_the_closed_end(project, closed, wanted):
    reduce = [
        {"select": "sum(x) as recent", "windows": ["3d"]},
        {"select": "sum(x) as earlier", "windows": ["3d"], "offset": "3d"},
        {"select": "sum(x) as rest", "offset": "3d"},
    ]
    declare(project, reduce, closed=closed, compute_period="9d")
    assert project.snapshot(cut="2025-01-13") == {1: wanted}


def test_a_family_takes_one(project):
    declare(project, [{"family": "trends", "columns": ["x"], "windows": ["4d"], "offset": "3d"}])
    assert project.snapshot(cut="2025-01-14") == {1: [4 + 8, 6.0]}
    assert "within 4d, up to 3d before the cut" in project.run("plan").stdout


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ({"windows": ["1d", "7d"], "offset": "3d"}, "the offset 3d and the window 7d together"),
        ({"offset": "9d"}, "the offset 9d leaves nothing of the compute_period"),
    ],
)
def test_it_must_fit_in_the_compute_period(project, times, message):
    declare(project, [{"select": "sum(x) as s", **times}], compute_period="9d")
    assert message in project.refusal("plan", status=2)


def test_it_needs_a_date_and_is_not_for_labels(project):
    moved = [{"select": "sum(x) as s", "offset": "1d"}]
    project.graph(events_graph("events.csv", {"x": "int"}, moved))
    assert "an offset needs a date_key on events" in project.refusal("plan", status=2)
    graph = events_graph("events.csv", COLUMNS, "count(*) as n", date_key="ts", labels=moved)
    project.graph({**graph, "label_period": "7d"})
    assert "offset" in project.refusal("plan", status=2)
