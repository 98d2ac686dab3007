"""A node below a child may be reduced for all its keys beforehand. The values stay the same."""

import json
import random

import duckdb
import pytest

import cutline
from cutline._library import Progress, library
from tests.support.program import events_graph

HUGE = 2**63 - 1
CUT, EARLIER_CUT = "2024-03-01", "2024-02-01"
ITEM_FEATURES = "count(*) as n, sum(cents) as total, max(weight) as heaviest, min(name) as name"
ORDER_FEATURES = (
    "count(*) as n, sum(i_n) as items, sum(i_total) as total, min(i_heaviest) as weight,"
    " max(i_name) as name, count(i_total) as filled, sum(i_parts) as parts"
)
ORACLE = """
with by_item as (select k, count(*) as n from 'parts.csv' group by k),
by_order as (
    select items.k, count(*) as n, sum(cents) as total, max(weight) as heaviest, min(name) as name,
        sum(coalesce(by_item.n, 0)) as parts
    from 'items.csv' as items left join by_item on by_item.k = items.id
    where $is_static or ts <= $cut::timestamp group by items.k)
select orders.k, count(*), sum(coalesce(n, 0)), sum(total), min(heaviest), max(name), count(total),
    sum(parts)
from 'orders.csv' as orders left join by_order on by_order.k = orders.id
group by orders.k order by 1
"""


@pytest.fixture
def activities(monkeypatch):
    """What the progress of each request names."""
    seen, observe = set(), library.cutline_options_observe
    progress = Progress(lambda _, activity, *__: seen.add(activity.decode()) or True)
    monkeypatch.setattr(
        library, "cutline_options_observe", lambda *given: observe(*given[:-1], progress)
    )
    return seen


def write_tables(project, key_type):
    draw = random.Random(key_type)
    keys = [f"order {n}" if key_type == "string" else n * 7919 - 10**6 for n in range(1500)]

    def or_null(value):
        return "" if draw.random() < 0.1 else value

    def draw_item(number):
        cents, weight = (
            draw.randrange(-(10**15), 10**15),
            draw.randrange(10**5) / draw.choice([3, 4]),
        )
        values = [draw.choice(keys), cents, weight, f"name {draw.randrange(50)}"]
        day = f"2024-0{draw.randint(1, 3)}-{draw.randint(10, 28)}"
        return [number, day, *map(or_null, values)]

    def write(name, header, rows):
        project.write(name, "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows]))

    write("orders.csv", "k,id", [[n % 400, or_null(draw.choice(keys[100:]))] for n in range(2000)])
    write("items.csv", "id,ts,k,cents,weight,name", map(draw_item, range(3000)))
    write("parts.csv", "k", [[draw.randrange(3500)] for _ in range(4000)])
    return keys


def ingest(project, key_type, is_static):
    def node(*arguments, **more):
        return events_graph(*arguments, **more)["nodes"]["events"]

    graph = events_graph("orders.csv", {"id": key_type}, ORDER_FEATURES, static=True)
    columns = {"id": "int", "ts": "timestamp", "cents": "int", "weight": "float", "name": "string"}
    dating = {"static": True} if is_static else {"date_key": "ts"}
    reduce = ITEM_FEATURES + ", sum(p_n) as parts"
    graph["nodes"]["items"] = node("items.csv", columns, reduce, key_type, prefix="i", **dating)
    graph["nodes"]["parts"] = node("parts.csv", {}, "count(*) as n", prefix="p", static=True)
    graph["edges"] += [
        {"from": "events.id", "to": "items.k"},
        {"from": "items.id", "to": "parts.k"},
    ]
    project.graph(graph)
    project.run("ingest")


def check_export(project, monkeypatch, limits, cuts, is_static=False):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("CUTLINE_TEST_LIMITS", limits)
    with cutline.Session("store") as session:
        session.write("out.jsonl", cut=cuts)
    lines = (project.folder / "out.jsonl").read_text().splitlines()
    rows = [tuple(json.loads(line).values()) for line in lines]
    for cut in cuts:
        wanted = duckdb.execute(ORACLE, {"cut": cut, "is_static": is_static}).fetchall()
        assert sorted(row[1:] for row in rows if row[0].startswith(cut)) == wanted


@pytest.mark.parametrize("key_type", ["int", "string"])
@pytest.mark.parametrize(
    ("cuts", "is_static", "reduced"),
    [
        ([CUT], False, {"items", "parts"}),
        ([EARLIER_CUT, CUT], True, {"items", "parts"}),
        ([EARLIER_CUT, CUT], False, {"parts"}),
    ],
)
def test_four_levels_equal_duckdb(
    project, monkeypatch, activities, key_type, cuts, is_static, reduced
):
    write_tables(project, key_type)
    ingest(project, key_type, is_static)
    check_export(project, monkeypatch, "batch_rows=100", cuts, is_static)
    assert {name.split()[1] for name in activities if name.startswith("reducing")} == reduced


@pytest.mark.parametrize("spill_bytes", [0, 20000])
def test_with_too_little_memory_the_rows_are_sorted(project, monkeypatch, spill_bytes):
    write_tables(project, "string")
    ingest(project, "string", False)
    check_export(project, monkeypatch, f"batch_rows=100,spill_bytes={spill_bytes}", [CUT])


def test_only_a_key_that_is_asked_about_can_fail(project, monkeypatch):
    unasked = write_tables(project, "int")[0]
    project.write("items.csv", f"-1,2024-01-01,{unasked},{HUGE},1,a\n" * 3, "a")
    ingest(project, "int", False)
    check_export(project, monkeypatch, "batch_rows=100", [CUT])

    project.write("orders.csv", f"77,{unasked}\n", "a")
    project.run("ingest")
    with pytest.raises(cutline.DataError, match=f"entity 77, e_id {unasked}, cut .*overflows"):
        check_export(project, monkeypatch, "batch_rows=100", [CUT])
