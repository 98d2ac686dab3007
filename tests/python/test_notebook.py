"""Frames go through discover and export with no file to name."""

import tempfile
from datetime import date, datetime, timedelta, timezone

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pytest

import cutline
from tests.support.program import events_graph, table_graph

pytestmark = pytest.mark.filterwarnings("ignore::cutline.CutlineWarning")
CUT = "2024-06-01"


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def frames():
    random = numpy.random.default_rng(1)
    customers = pandas.DataFrame(
        {"tier": pandas.Categorical(random.choice(["gold", "basic", None], 40))},
        pandas.RangeIndex(101, 141, name="customer_id"),
    )
    hours = pandas.to_timedelta(random.integers(0, 24 * 360, 900), unit="h")
    orders = pandas.DataFrame(
        {
            "customer_id": random.choice([*customers.index, numpy.nan], 900),
            "amount": random.integers(1, 400, 900) / 4,
            "placed_at": pandas.Timestamp("2024-01-01", tz="Asia/Tokyo") + hours,
            "note": [1, "two", 3.5, None, date(2024, 1, 1), [6]] * 150,
        }
    )
    return {"customers": customers, "orders": orders.sample(frac=1, random_state=1)}


def expected_counts(orders):
    """Each customer's orders in the 30 days from the cut."""
    rows = duckdb.from_df(orders[["customer_id", "placed_at"]]).query(
        "orders",
        "select customer_id::int, count(*) filter (where placed_at >= '2024-06-01 00:00Z' and "
        "placed_at < '2024-07-01 00:00Z') from orders where customer_id is not null group by 1",
    )
    return dict(rows.fetchall())


def labels_of(result):
    (name,) = result.labels.columns
    return result.labels[name].droplevel("cut_date").to_dict()


def discover(frames):
    return cutline.discover(frames, parent="customers", label="orders", label_period="30d")


def test_pandas_frames_give_features_and_labels(frames):
    graph = discover(frames)
    result = graph.export(CUT, tables=frames)
    assert labels_of(result) == expected_counts(frames["orders"])
    assert result.features.index.equals(result.labels.index)
    parts = [*result.features.index.names, *result.features, *result.labels]
    assert sorted(parts) == sorted(result.to_pandas())
    (tier,) = [name for name in result.features if name.endswith("_tier")]
    tiers = result.features[tier].droplevel("cut_date").dropna().to_dict()
    assert tiers == frames["customers"]["tier"].dropna().to_dict()
    assert "index" not in graph.text and "frames://" not in graph.text


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.Table.from_pandas])
def test_polars_and_arrow_give_the_same(frames, convert):
    frames["orders"] = frames["orders"].drop(columns="note").reset_index(drop=True)
    others = {
        "customers": convert(frames["customers"].reset_index()),
        "orders": convert(frames["orders"]),
    }
    result = discover(others).export(CUT, tables=others)
    assert result.to_arrow() == discover(frames).export(CUT, tables=frames).to_arrow()


def test_an_edited_frame_is_read_afresh(frames):
    graph = discover(frames)
    before = labels_of(graph.export(CUT, tables=frames))
    orders = frames["orders"]
    orders.loc[orders.customer_id == 101, "placed_at"] = pandas.Timestamp("2024-06-02", tz="UTC")
    orders = frames["orders"] = orders[orders.amount <= 90]
    assert labels_of(graph.export(CUT, tables=frames)) == expected_counts(orders) != before


def test_a_frame_serves_every_node_that_is_made_of_it_and_may_be_spare():
    frames = {
        "Users": pandas.DataFrame({"user_id": [1, 2, 3]}),
        "Bank transfers & co": pandas.DataFrame(
            {
                "from_user_id": [1, 1, 2, 3],
                "to_user_id": [2, 2, 3, 2],
                "sent_at": pandas.date_range("2024-01-01", periods=4, freq="30D"),
            }
        ),
        "colours": pandas.DataFrame({"name": ["red"], 7: [0.5]}),
    }
    graph = cutline.discover(frames, parent="users")
    features = graph.export("2025-01-01", tables=frames).features.sort_index()
    counts = [list(features[name]) for name in features if name.endswith("_count")]
    assert [2, 1, 1] in counts and [0, 3, 1] in counts
    with pytest.raises(cutline.RequestError, match='reads the table "Users"'):
        graph.export(tables={"user": frames["Users"]})


PARIS = timezone(timedelta(hours=1))


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([1, numpy.nan, 3], "int", [1, None, 3]),
        ([1, "2", None], "int", [1, 2, None]),
        ([7.0, "b", 2**70], "string", ["7", "b", str(2**70)]),
        (pandas.Categorical([1, "b", None]), "string", ["1", "b", None]),
        (pandas.cut([1, 5, 9], [0, 4, 8]), "string", ["(0, 4]", "(4, 8]", None]),
        (numpy.array([0.5, 1, 2], "float16"), "float", [0.5, 1, 2]),
        (pandas.arrays.SparseArray([0, 0, 4]), "int", [0, 0, 4]),
        (pandas.period_range("2024-01", periods=1, freq="M"), "timestamp", ["2023-12-31 15:00"]),
        (
            [date(2024, 1, 2), datetime(2024, 1, 2, 10), datetime(2024, 1, 2, 10, tzinfo=PARIS)],
            "timestamp",
            ["2024-01-01 15:00", "2024-01-02 01:00", "2024-01-02 09:00"],
        ),
    ],
)
def test_awkward_columns_keep_their_values(values, kind, expected):
    graph = table_graph("arrow://", {"x": kind}, timezone="Asia/Tokyo")
    frame = pandas.DataFrame({"x": values, "unused": object()}).rename_axis("id")
    rows = cutline.Graph.from_dict(graph).export(CUT, tables={"things": frame}).to_arrow()
    if kind == "timestamp":
        expected = [pandas.Timestamp(time, tz="UTC") for time in expected]
    assert rows.sort_by("t_id")["t_x"].to_pylist() == expected


def test_maps_are_dicts_and_a_spines_columns_are_not_features():
    reduce = [{"select": "max(x) as top", "by": "shop"}]
    graph = events_graph("arrow://", {"shop": "string", "x": "int"}, reduce, static=True)
    events = polars.DataFrame({"k": 1, "shop": ["a", "b"], "x": [2**60 + 1, None]})
    spine = pandas.DataFrame({"id": [1], "cut_date": CUT, "outcome": True})
    result = cutline.Graph.from_dict(graph).export(tables={"events": events.lazy()}, spine=spine)
    assert result.to_pandas()["e_top"][0] == {"a": 2**60 + 1, "b": None}
    assert list(result.features) == ["e_top"] and list(result.labels) == []


def test_dates_in_an_unnamed_index_are_refused_and_count_once_named():
    customers = pandas.DataFrame({"customer_id": [1, 2]})
    times = pandas.to_datetime(["2024-01-01", "2025-01-01", "2024-01-02"])
    orders = pandas.DataFrame({"customer_id": [1, 1, 2], "amount": [1.5, 2.5, 4.5]}, times)
    for index in (times, times.date, times.astype(str), [[0, 1, 2], times]):
        with pytest.raises(cutline.RequestError, match="the index of orders has no name"):
            cutline.discover({"customers": customers, "orders": orders.set_axis(index)})
    named = {"customers": customers, "orders": orders.rename_axis("ordered_at")}
    graph = cutline.discover(named)
    past = named | {"orders": named["orders"].iloc[[0, 2]]}
    whole, known = (graph.export("2024-06-01", tables=each).features for each in (named, past))
    assert whole.shape[0] == 2 and whole.shape[1] > 0 and whole.equals(known)
    with (
        pytest.warns(cutline.CutlineWarning, match="the index of orders has no name"),
        pytest.raises(cutline.CutlineError, match="ordered_at"),
    ):
        graph.export("2024-06-01", tables=named | {"orders": orders})


def test_what_cannot_be_read_is_named(frames):
    with pytest.raises(cutline.RequestError, match="each frame needs a name"):
        cutline.discover(frames["orders"])
    with pytest.raises(cutline.RequestError, match="only once"):
        cutline.discover({"things": pyarrow.table({"id": [1]}).to_reader()})
    with pytest.raises(cutline.RequestError, match="the index of things has no name"):
        cutline.discover({"things": pandas.DataFrame({"id": [1, 2]}, ["a", "b"])})
    graph = cutline.Graph.from_dict(table_graph("arrow://", {"x": "int"}))
    with pytest.raises(cutline.DataError, match="oops"):
        graph.export(tables={"things": pandas.DataFrame({"id": [1, 2], "x": [1, "oops"]})})
    with pytest.raises(cutline.RequestError, match='two columns called "id"'):
        graph.export(tables={"things": pandas.DataFrame([[1, 2, 3]], columns=["id", "id", "x"])})


def test_an_edited_frame_is_never_passed_over(frames, tmp_path_factory):
    graph = cutline.discover(frames, parent="customers", label="orders")
    with pytest.raises(cutline.RequestError, match='no table "order"; did you mean "orders"'):
        graph.export(CUT, tables=frames | {"order": frames["orders"]})
    assert len(graph.export(CUT, tables=frames | {"weather": frames["orders"]}).features) == 40

    twice = events_graph("e.csv", {}, "count(*) as n", static=True)
    twice["nodes"]["again"] = twice["nodes"]["events"] | {"prefix": "a"}
    twice["edges"].append({"from": "things.id", "to": "again.k"})
    graph = cutline.Graph.from_dict(twice, tmp_path_factory.mktemp("files"))
    edited = pandas.DataFrame({"k": [1, 1]})
    with pytest.raises(cutline.RequestError, match="again has the same source as events"):
        graph.export(CUT, tables={"events": edited})
    result = graph.export(CUT, tables={"events": edited, "again": edited})
    assert result.features.values.tolist() == [[2, 2]]
