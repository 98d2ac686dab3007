"""With known_key, a parent or a lookup shows the latest of its records that were known."""

import random
from datetime import datetime, timedelta

import pytest

from tests.support.program import table_graph

START = datetime(2024, 1, 1)
COLUMNS = {"day": "timestamp", "seen": "timestamp", "value": "int"}
SMALL_BLOCKS = {"block_rows": 8, "history_rows": 8, "chunk_rows": 4}


def day(number):
    return START + timedelta(number)


def write_prices(project):
    """Ties of date and of known time, corrections, records known early, and some never known."""
    rng = random.Random(5)
    records = []
    for value in range(150):
        date = rng.randrange(20)
        seen = None if value % 11 == 0 else day(date + rng.choice([-2, 0, 0, 1, 5, 15, 30]))
        records.append((rng.choice([1, 1, 1, 1, 2, 3]), day(date), seen, value))
    lines = (
        ",".join(str(part or "") for part in record[:3]) + f",{record[3]}" for record in records
    )
    project.write("prices.csv", "id,day,seen,value\n" + "\n".join(lines) + "\n")
    return records


def latest(records, key, before, is_dated=True):
    known = [
        (date if is_dated else START, seen, value)
        for each, date, seen, value in records
        if each == key and seen and seen < before and (date < before or not is_dated)
    ]
    return max(known)[2] if known else None


@pytest.mark.parametrize("limits", [{}, SMALL_BLOCKS], ids=["short keys", "long keys"])
@pytest.mark.parametrize("clock", ["date_key", "version_key", None])
def test_a_parent_shows_its_latest_known_record(project, limits, clock):
    project.limits = limits
    records = write_prices(project)
    keys = {clock: "day"} if clock else {}
    project.graph(table_graph("prices.csv", COLUMNS, known_key="seen", **keys))
    project.run("ingest")
    pairs = [(key, day(number)) for key in (1, 2, 3) for number in range(55)]
    wanted = [latest(records, key, cut, bool(clock)) for key, cut in pairs]

    rows = project.rows("export", "--from", day(0), "--to", day(54), "--every", "1d")
    rows.sort(key=lambda row: (row["t_id"], row["cut_date"]))
    assert [row["t_value"] for row in rows] == [value for value in wanted if value is not None]
    project.write("spine.csv", "id,cut_date\n" + "".join(f"{key},{cut}\n" for key, cut in pairs))
    assert [row["t_value"] for row in project.rows("export", "--spine", "spine.csv")] == wanted
    assert project.rows("get", "--cut", day(30), 1)[0]["t_value"] == wanted[30]


@pytest.mark.parametrize("limits", [{}, SMALL_BLOCKS], ids=["short keys", "long keys"])
@pytest.mark.parametrize("as_of", ["cut", "event"])
def test_a_lookup_shows_what_was_known_at_the_cut_or_the_event(project, limits, as_of):
    project.limits = limits
    records = write_prices(project)
    sales = {number: (number % 3 + 1, day(number)) for number in range(30)}
    lines = "".join(f"{id_},{product},{at}\n" for id_, (product, at) in sales.items())
    project.write("sales.csv", "id,product,ts\n" + lines)
    graph = table_graph("sales.csv", {"product": "int", "ts": "timestamp"}, date_key="ts")
    prices = table_graph("prices.csv", COLUMNS, prefix="p", date_key="day", known_key="seen")
    graph["nodes"]["prices"] = prices["nodes"]["things"]
    graph["edges"] = [
        {"from": "things.product", "to": "prices.id", "reduce": False, "as_of": as_of}
    ]
    project.graph(graph)
    project.run("ingest")
    rows = project.rows("export", "--cut", day(12), "--cut", day(31))
    assert len(rows) == 12 + 30
    for row in rows:
        product, at = sales[row["t_id"]]
        cut = datetime.fromisoformat(row["cut_date"][:-1])
        before = cut if as_of == "cut" else at + timedelta(microseconds=1)
        assert row["p_value"] == latest(records, product, before)
