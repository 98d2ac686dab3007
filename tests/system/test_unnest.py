"""`unnest`: a row for each item of an array, in every kind of source."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cutline
from tests.differential.trial import draw_limits
from tests.support.program import events_graph, is_same

COLUMNS = {
    "ts": "timestamp",
    "sku": {"type": "string", "path": "items.sku"},
    "price": {"type": "decimal(18,2)", "path": "items.price"},
    "due": {"type": "timestamp", "path": "items.delivery.due"},
}
REDUCE = [
    "count(*) as n",
    "sum(price)::text as spend",
    "first(sku) as first_sku",
    "last_k(sku, 3) as latest",
    "epoch(max(due)) as due",
    {"select": "count(sku) as named", "last": 4},
]
WANTED = """
    with lines as (
        select k, row_number() over (partition by k order by ts desc, line desc, place desc) as age,
            item.sku, item.price, item.delivery.due
        from (select *, unnest(items) as item, generate_subscripts(items, 1) as place from orders))
    select k, count(*), sum(price)::text, arg_max(sku, age),
        (list(sku order by age) filter (sku is not null))[:3], epoch(max(due)),
        count(sku) filter (age <= 4)
    from lines group by k"""
TIME = {"type": "long", "logicalType": "timestamp-micros"}
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 18, "scale": 2}


def avro_record(name, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


ITEM = avro_record("item", sku=["null", "string"], price=PRICE, delivery=avro_record("d", due=TIME))
ORDER = avro_record(
    "order",
    k="long",
    ts=TIME,
    line="long",
    items=["null", {"type": "array", "items": ["null", ITEM]}],
)


def draw_orders(rng):
    def time():
        return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(rng.randrange(5))

    def item():
        price = Decimal(rng.choice([250, 250, -1, 10**15 + 1, 9007199254740993])) / 100
        sku = rng.choice(['a"b', "é", "c", "c", None])
        return (
            {"sku": sku, "price": price, "delivery": {"due": time()}}
            if rng.random() < 0.95
            else None
        )

    def items():
        return [item() for _ in range(rng.choice([0, 1, 2, 9]))] if rng.random() < 0.9 else None

    return [{"k": rng.randrange(6), "ts": time(), "line": i, "items": items()} for i in range(80)]


def as_lines(orders):
    return "".join(json.dumps(order, default=str) + "\n" for order in orders)


def as_csv(orders):
    text = io.StringIO()
    rows = ([each["k"], each["ts"], json.dumps(each["items"], default=str)] for each in orders)
    csv.writer(text).writerows([["k", "ts", "items"], *rows])
    return text.getvalue()


def as_avro(orders):
    fastavro.writer(data := io.BytesIO(), ORDER, orders)
    return data.getvalue()


def declare(project, source, columns=COLUMNS, reduce=REDUCE, **more):
    graph = events_graph(source, columns, reduce, date_key="ts", unnest="items", **more)
    return project.graph(graph)


def check_against_duckdb(project, orders):
    database = duckdb.connect()
    database.register("orders", pa.Table.from_pylist(orders))
    wanted = {key: rest for key, *rest in database.sql(WANTED).fetchall()}
    rows = [list(row.values()) for row in project.rows("export", "--cut", "2030-01-01")]
    assert is_same(dict(sorted((row[1], row[2:]) for row in rows)), dict(sorted(wanted.items())))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "encode"), [("jsonl", as_lines), ("csv", as_csv), ("avro", as_avro)]
)
def test_a_file_gives_what_duckdb_unnests(project, name, encode, seed):
    rng = random.Random(seed)
    orders = draw_orders(rng)
    declare(project, f"orders/*.{name}")
    for number, part in ((1, orders[40:]), (0, orders[:40])):
        project.write(f"orders/{number}.{name}", encode(part))
        project.limits = draw_limits(rng)
        project.run("ingest")
    check_against_duckdb(project, orders)


@pytest.mark.parametrize("source", ["orders.parquet", "arrow://"])
def test_a_table_gives_what_duckdb_unnests(project, source):
    orders = draw_orders(random.Random(7))
    table = pa.Table.from_pylist([orders[0], *orders]).slice(1)
    pq.write_table(table, project.folder / "orders.parquet")
    graph = cutline.Graph.load(declare(project, source))
    graph.ingest(project.folder / "store", {"events": table} if source == "arrow://" else None)
    check_against_duckdb(project, orders)


def write_items(project, *arrays, **settings):
    orders = [{"k": 1, "ts": "2025-01-01", "items": items} for items in arrays]
    project.write("orders.jsonl", as_lines(orders))
    columns = {"ts": "timestamp", "x": {"type": "int", "path": settings.pop("path", "items.x")}}
    declare(project, "orders.jsonl", columns, ["count(*) as n", "sum(x) as x"], **settings)


def test_plain_values_are_read_by_the_path_of_the_array(project):
    write_items(project, [1, None, 2], path="items")
    assert project.snapshot() == {1: [3, 3]}


def test_each_item_may_spell_a_name_in_its_own_case_or_by_another_path(project):
    write_items(project, [{"x": 1}, {"X": 2}, {"y": 4}], path=["items.x", "items.y"])
    assert project.snapshot() == {1: [3, 7]}


def test_equal_items_count_and_a_record_that_comes_again_does_not(project):
    write_items(project, [{"x": 1}, {"x": 1}], [{"x": 1}, {"x": 1}], primary_key="k")
    assert project.snapshot() == {1: [2, 2]}


@pytest.mark.parametrize("bad", ["oops", 2**62])
def test_one_bad_item_quarantines_its_whole_record_once(project, bad):
    items = [{"x": 1}, {"x": bad}, {"x": bad}]
    write_items(project, items, [{"x": 5}], on_error="quarantine", annotations="x * 2 as twice")
    assert project.snapshot() == {1: [1, 5]}
    assert len(project.rows("rejects")) == 1


@pytest.mark.parametrize(
    ("arrays", "settings", "message"),
    [
        ([[], [{"y": 1}]], {}, 'has the field "items.x"'),
        ([{"x": 1}], {}, "not an array"),
        ([[1]], {}, "`path: items`"),
        ([[{"x": 1}] * 100_001], {}, "over 100000 items"),
    ],
)
def test_records_that_do_not_fit_are_refused(project, arrays, settings, message):
    write_items(project, *arrays, **settings)
    assert message in project.refusal("ingest")


def test_a_misspelled_array_or_field_of_a_frame_is_refused(project):
    write_items(project, [{"x": 1}])
    project.write("orders.jsonl", '{"k": 1, "ts": "2025-01-01", "lines": [{"x": 1}]}\n')
    assert '"lines"' in project.refusal("ingest")
    table = pa.Table.from_pylist([{"k": 1, "ts": "2025-01-01", "items": [{"y": 1}]}])
    with pytest.raises(cutline.DataError, match=r"items\.x"):
        cutline.Graph.load(project.folder / "graph.yaml").ingest(
            project.folder / "s", {"events": table}
        )


def test_versions_cannot_be_unnested(project):
    write_items(project, [], primary_key="k", version_key="ts")
    assert "cannot have `unnest`" in project.refusal("plan", status=2)


def test_a_slice_goes_by_a_key_in_the_items_and_can_be_widened(project):
    project.write("orders.jsonl", '{"ts": "2025-01-01", "items": [{"k": 1}, {"k": 2}, {"k": 1}]}\n')
    columns = {"k": {"type": "int", "path": "items.k"}, "ts": "timestamp"}
    declare(project, "orders.jsonl", columns, "count(*) as n")
    assert project.snapshot("--slice-keys", "1") == {1: [2]}
    assert project.snapshot("--slice-percent", "100") == {1: [2], 2: [1]}
