"""Unfinished labels and known times give in SQL what they give from a store."""

from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from tests.support.program import events_graph, table_graph

pytestmark = pytest.mark.xdist_group("pushdown")


def days(*numbers):
    times = [None if n is None else datetime(2020, 1, 1) + timedelta(n) for n in numbers]
    return pa.array(times, pa.timestamp("us"))


def labelled(database, numbers):
    table = pa.table({"k": [n % 2 for n in range(len(numbers))], "ts": days(*numbers)})
    labels = ["count(*) as next", {"select": "count(*) as next", "windows": ["2d"]}]
    source = database.put("events", table)
    graph = events_graph(source, {"ts": "timestamp"}, "count(*) as n", date_key="ts", labels=labels)
    graph["nodes"]["things"]["post_join_annotations"] = "coalesce(e_next, 0) = 0 as left_us"
    return {**graph, "label_period": "5d"}


def test_unfinished_labels_are_null_and_filter_nothing(database):
    graph = labelled(database, range(12))
    graph["nodes"]["things"]["post_join_filters"] = "e_next > 2"
    graph["nodes"]["events"].update(filters="ts < '2020-01-11'", lateness="1d")
    cuts = days(5, 6, 9).to_pylist()
    spine = pa.table({"id": [1, 1], "cut_date": days(9, 5)})
    by_watermark, stated, _ = database.check(
        graph, {"cut": cuts}, {"cut": cuts[2], "complete_until": "2020-01-12"}, {"spine": spine}
    )
    rows = by_watermark.sort_by([("cut_date", "ascending")]).to_pylist()
    assert [(row["e_next_2d"], row["t_left_us"]) for row in rows] == [
        (1, False),
        *[(1, None)] * 2,
        *[(None, None)] * 2,
    ]
    assert stated["e_next_2d"].null_count == 0 and stated["e_next"].null_count == 2


@pytest.mark.parametrize(
    ("numbers", "newest"),
    [
        ([*range(12), 60], 11),
        ([*range(12), 60, 61], 11),
        ([*range(12), 60, 61, 62], 62),
        ([0, 1, 2, 60], 60),
        ([0, 1, 2, 400], 2),
        ([*range(0, 400, 31)], 372),
        ([0, 1, 2, 3, 90000], 3),
    ],
)
def test_the_watermark_passes_over_the_same_outliers(database, numbers, newest):
    spine = pa.table({"id": [0, 0], "cut_date": days(newest - 5, newest - 4)})
    [rows] = database.check(labelled(database, numbers), {"spine": spine})
    assert rows["e_next"].is_null().to_pylist() == [False, True]


@pytest.mark.parametrize("as_of", ["cut", "event"])
def test_a_lookup_shows_its_latest_known_record(database, as_of):
    prices = pa.table(
        {
            "id": [1] * 5,
            "day": days(0, 1, 0, 1, 2),
            "seen": days(0, 7, 4, 1, None),
            "price": [10, 21, 11, 20, 30],
        }
    )
    sales = pa.table({"id": [1, 2, 3], "product": [1] * 3, "ts": days(0, 5, 7)})
    graph = table_graph(
        database.put("sales", sales), {"product": "int", "ts": "timestamp"}, date_key="ts"
    )
    columns = {"day": "timestamp", "seen": "timestamp", "price": "int"}
    keys = {"prefix": "p", "date_key": "day", "known_key": "seen"}
    graph["nodes"]["prices"] = table_graph(database.put("prices", prices), columns, **keys)[
        "nodes"
    ]["things"]
    graph["edges"] = [
        {"from": "things.product", "to": "prices.id", "reduce": False, "as_of": as_of}
    ]
    [rows] = database.check(graph, {"cut": days(6, 8).to_pylist()})
    ordered = rows.sort_by([("cut_date", "ascending"), ("t_id", "ascending")])
    wanted = [20, 20, 21, 21, 21] if as_of == "cut" else [10, 20, 10, 20, 21]
    assert ordered["p_price"].to_pylist() == wanted


def test_an_entity_with_no_source_leaves_once_its_rows_are_a_retention_old(database):
    times = [datetime(2025, 1, 1), datetime(2025, 1, 2), datetime(2025, 1, 12)]
    source = database.put("events", pa.table({"k": [1, 2, 3], "at": times}))
    graph = events_graph(
        source, {"at": "timestamp"}, "count(*) as n", date_key="at", retention="10d"
    )
    [rows] = database.check({**graph, "compute_period": "1d"}, {"cut": "2025-01-11"})
    assert rows["t_id"].to_pylist() == [2]


def test_a_record_that_fails_a_filter_moves_the_watermark_as_at_ingest(database):
    times = [datetime(2025, 1, day) for day in (1, 2, 9)]
    table = pa.table({"k": [1] * 3, "at": times, "s": ["paid", "paid", "open"]})
    graph = events_graph(
        database.put("events", table),
        {"at": "timestamp", "s": "string"},
        "count(*) as n",
        date_key="at",
        filters="s = 'paid'",
        labels="count(*) as next",
    )
    database.check({**graph, "label_period": "2d"}, {"cut": "2025-01-02"})
