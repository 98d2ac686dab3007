"""Time zones, against Python's own reading of the system's database."""

import random
import zoneinfo
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.program import table_graph

COLUMNS = {"zone": "string", "t": "timestamp"}
BOTH_WAYS = ["t at time zone zone as shown", "t at time zone 'UTC' at time zone zone as meant"]


def convert(project, cases):
    """For each zone and time: what its clocks show at that instant, and when they show it."""
    project.graph(table_graph("t.csv", COLUMNS, annotations=BOTH_WAYS))
    lines = [f"{number},{zone},{time.isoformat()}Z\n" for number, (zone, time) in enumerate(cases)]
    project.write("t.csv", "id,zone,t\n" + "".join(lines))
    rows = project.snapshot()
    return [
        tuple(datetime.fromisoformat(text[:-1]) for text in rows[number][-2:])
        for number in range(len(cases))
    ]


def expected(name, time):
    zone = zoneinfo.ZoneInfo(name)
    both = time.replace(tzinfo=UTC).astimezone(zone), time.replace(tzinfo=zone).astimezone(UTC)
    return tuple(each.replace(tzinfo=None) for each in both)


def test_every_zone_agrees_with_python(project):
    dice = random.Random(1)
    cases = [
        (name, datetime(year, 1, 1) + timedelta(minutes=30 * dice.randrange(17000)))
        for name in sorted(zoneinfo.available_timezones() - {"localtime"})
        for year in (2, 1890, 1943, 1985, 2023, 2024, 2025, 2026, 2040, 9000)
    ]
    # Each half hour of the days on which some clocks change, by rule and by a later law.
    for name, day in (
        ("Europe/Dublin", "2024-10-27"),
        ("Australia/Lord_Howe", "2050-10-01"),
        ("Pacific/Apia", "2011-12-30"),
        ("Asia/Almaty", "2024-02-29"),
        ("America/Nuuk", "2040-03-24"),
    ):
        start = datetime.fromisoformat(day)
        cases += [(name, start + timedelta(minutes=30 * step)) for step in range(96)]
    assert convert(project, cases) == [expected(*case) for case in cases]


def test_mexico_city_has_had_no_summer_time_since_2022(project):
    [(shown, _)] = convert(project, [("America/Mexico_City", datetime(2024, 7, 1, 12))])
    assert shown == datetime(2024, 7, 1, 6)


@pytest.mark.parametrize("name", ["localtime", "Europe", "Europe/../UTC", "right/UTC", "PST"])
def test_a_name_that_is_no_zone_is_refused(project, name):
    project.graph(table_graph("t.csv", COLUMNS, timezone=name))
    assert "unknown time zone" in project.refusal("plan", status=2)
