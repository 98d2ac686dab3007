"""An entity has changed when it loses a row, as well as when it gains one."""

import random

import pytest

from tests.support.program import events_graph

VERSIONED = {"primary_key": "id", "version_key": "at", "deleted": "op = 'd'"}
COLUMNS = {"id": "int", "at": "timestamp", "op": "string"}


def changed(project, sql, since="2025-02-01", *more):
    rows = project.rows("query", sql, "--changed-since", since, "--cut", "2025-06-01", *more)
    return sorted(tuple(row.values()) for row in rows)


@pytest.fixture
def orders(project):
    graph = events_graph("a.csv", COLUMNS, "count(*) as n", **VERSIONED)
    project.graph({**graph, "compute_period": "7d"})
    project.write(
        "a.csv",
        "id,k,at,op\n"
        "10,1,2025-01-01,c\n11,1,2025-01-01,c\n11,,2025-02-01,d\n"  # Deleted.
        "20,2,2025-01-01,c\n20,3,2025-02-02,u\n"  # Moved, and 2 has no other.
        "40,4,2025-01-01,c\n41,4,2025-01-01,c\n41,,2025-01-31,d\n"  # Deleted too early.
        "50,5,2025-01-01,c\n50,,2025-06-01,d\n"  # Deleted too late.
        "60,6,2025-01-01,c\n60,,2025-01-02,d\n60,7,2025-03-01,c\n",  # It had already left 6.
    )
    project.run("ingest")
    return project


@pytest.mark.parametrize(
    "sql", ["select t_id, e_n from features", "select k, count(*) from events group by k"]
)
def test_an_entity_that_lost_a_row_has_changed(orders, sql):
    assert changed(orders, sql) == [(1, 1), (2, 0), (3, 1), (7, 1)]
    assert changed(orders, sql, "2025-02-01", "--slice-keys", "2,4") == [(2, 0)]


def test_a_departure_counts_only_at_later_cuts_and_adds_no_column(orders):
    cuts = ("--cut", "2025-02-01", "--cut", "2025-02-02")
    assert orders.rows("query", "select * from features", "--changed-since=2025-02-01", *cuts) == [
        {"cut_date": "2025-02-02T00:00:00Z", "t_id": 1, "e_n": 1}
    ]


def draw_versions(rng, rows, owners):
    """For each row, its versions in order: the day of the month, and its owner or None."""
    return {
        row: [
            (day, rng.choice([None, *rng.sample(range(owners), 3)]))
            for day in sorted(rng.sample(range(1, 29), rng.choice([1, 1, 2, 12])))
        ]
        for row in range(rows)
    }


def as_csv(versions):
    return "id,region,owner,at,op\n" + "".join(
        f"{row},a|b,{owner or 0},2025-01-{day:02},{'d' if owner is None else 'u'}\n"
        for row, history in versions.items()
        for day, owner in history
    )


def owner_before(history, cut):
    return next((owner for day, owner in reversed(history) if day < cut), None)


def touched_owners(versions, since, cut):
    return {
        owner
        for history in versions.values()
        for (_, before), (day, after) in zip([(0, None), *history], history, strict=False)
        for owner in (before, after)
        if since <= day < cut and owner is not None
    }


def test_changes_at_any_depth_agree_with_a_replay_of_the_versions(project):
    rng = random.Random(5)
    orders, items = draw_versions(rng, 150, 200), draw_versions(rng, 200, 150)
    project.write("people.csv", "id,region\n" + "".join(f"{id},a|b\n" for id in range(200)))
    project.write("orders.csv", as_csv(orders))
    project.write("items.csv", as_csv(items))
    child = {"columns": {**COLUMNS, "region": "string", "owner": "int"}, **VERSIONED}
    people = {"columns": {"id": "int", "region": "string"}, "primary_key": ["region", "id"]}
    project.graph(
        {
            "parent": "people",
            "nodes": {
                "people": {"source": "people.csv", "prefix": "p", **people},
                "orders": {"source": "orders.csv", "prefix": "o", "reduce": "count(*) as n"}
                | child,
                "items": {"source": "items.csv", "prefix": "i", "reduce": "count(*) as n"} | child,
            },
            "edges": [
                {"from": ["people.region", "people.id"], "to": ["orders.region", "orders.owner"]},
                {"from": "orders.id", "to": "items.owner"},
            ],
        }
    )
    project.limits = {"history_rows": 4, "chunk_rows": 4, "block_rows": 8, "sort_bytes": 1000}
    project.run("ingest")
    for since, cut in [(10, 11), (20, 23), (27, 30)]:
        lifted = {owner_before(orders[order], cut) for order in touched_owners(items, since, cut)}
        wanted = touched_owners(orders, since, cut) | lifted - {None}
        times = (f"--changed-since=2025-01-{since}", f"--cut=2025-01-{cut}")
        rows = project.rows("query", "select p_id from features", *times)
        assert sorted(row["p_id"] for row in rows) == sorted(wanted)
        assert 10 < len(wanted) < 190


def test_a_store_of_one_shard_lists_only_its_own_entities(orders):
    parts = []
    for shard in range(3):
        orders.store = f"shard-{shard}"
        orders.run("ingest", "--shard", f"{shard}/3")
        parts += changed(orders, "select t_id, e_n from features")
    assert sorted(parts) == [(1, 1), (2, 0), (3, 1), (7, 1)]
