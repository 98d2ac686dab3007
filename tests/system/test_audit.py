"""`audit` finds each kind of leak that is planted in a clean graph, and nothing else."""

import random
from datetime import datetime, timedelta

import duckdb
import pytest

from tests.support.discovery import write_tables
from tests.support.program import table_graph
from tests.support.subscribers import CUTS, START, Subscribers, report

CUT = datetime(2024, 4, 1)
LEAK, WARNING = True, False


@pytest.fixture
def business(project):
    return Subscribers(project)


def findings(project, *arguments):
    found = report(project, "audit", *arguments)["findings"]
    return {(finding["kind"], finding["column"], finding["leak"]) for finding in found}


def audit(business, *arguments):
    business.ingest()
    return findings(business.project, *(arguments or CUTS))


def audit_table(project, rows, types):
    """Of a parent alone, whose label is `y`."""
    write_tables(project, {"things": [{"id": i, **row} for i, row in enumerate(rows)]})
    project.graph(table_graph("data/things.csv", types, labels=["y"]))
    project.run("ingest")
    return report(project, "audit")


def test_a_clean_graph_has_no_finding(project, business):
    assert audit(business) == set()
    said = project.run("audit", *CUTS).stdout
    assert said.startswith("0 leaks and 0 warnings in 1800 rows at 3 cuts from 2024-")
    assert findings(project, "--cut", CUT, "--slice-percent", 20) == set()
    assert "no rows to audit" in project.refusal("audit", "--slice-keys", 9999, status=2)


def test_features_that_give_away_a_boolean_label(project, business):
    chance = business.chance
    planted = {
        "debt": ("float", lambda bad: chance.gauss(500 if bad else 0, 70)),
        "score": ("decimal(6,2)", lambda bad: chance.randrange(100) + (0 if bad else 100)),
        "status": ("string", lambda bad: chance.choice(["b", "y"] if bad else ["a", "m", "z"])),
        "code": ("int", lambda bad: chance.choice([2, 4] if bad else [1, 3, 5])),
        "middle": ("float", lambda bad: chance.random() + (1 if bad else chance.choice([0, 2]))),
        "note": ("string", lambda bad: f"case {chance.random()}" if bad else None),
        "mostly": ("bool", lambda bad: bad != (chance.random() < 0.005)),
    }
    for name, (declared, value_of) in planted.items():
        business.add_column(
            "customers", name, declared, lambda row, f=value_of: f(row["defaulted"])
        )
    # A strong feature is no leak.
    business.add_column(
        "customers", "risk", "float", lambda row: chance.gauss(row["defaulted"], 0.5)
    )
    assert audit(business) == {("predicts_label", f"cust_{name}", LEAK) for name in planted}
    done = project.run("audit", *CUTS, status=1)
    assert "leak (predicts_label): Whether cust_note is NULL alone predicts cust_de" in done.stdout
    assert "leak the future" in done.stderr
    assert findings(project, *CUTS, "--no-labels") == set()


def test_features_that_give_away_a_numeric_label(business):
    spend = {}
    for order in business.orders:
        if CUT <= order["placed_at"] < CUT + timedelta(30):
            spend[order["customer_id"]] = spend.get(order["customer_id"], 0) + order["amount"]

    def points(row):
        return spend.get(row["id"], 0) * business.chance.uniform(9.5, 10.5)

    business.add_column("customers", "points", "float", points)
    business.add_column("customers", "is_active", "bool", lambda row: row["id"] in spend)
    assert audit(business, "--cut", CUT) == {
        ("predicts_label", "cust_points", LEAK),
        ("predicts_label", "cust_is_active", LEAK),
    }
    unfinished = report(business.project, "audit", "--cut", "2024-06-20")
    assert "ord_next_spend, which is not final" in unfinished["skipped"][0]


def test_a_label_that_past_activity_settles_is_no_leak(project, business):
    """Most customers have left long ago, and nearly all of the others order every week."""
    days = {i: range(0, 180 if i < 150 else 90 if i < 153 else 20, 7) for i in range(600)}
    placed = [(i, START + timedelta(day - i % 3)) for i in days for day in days[i]]
    business.orders = [
        {**business.orders[number % 1000], "id": number, "customer_id": i, "placed_at": at}
        for number, (i, at) in enumerate(placed)
    ]
    [(kind, _, is_leak)] = audit(business, "--cut", CUT)
    assert (kind, is_leak) == ("predicts_label", WARNING)
    business.add_column("customers", "is_open", "bool", lambda row: row["id"] < 150)
    project.store = "second"
    leaks = {found for found in audit(business, "--cut", CUT) if found[2]}
    assert leaks == {("predicts_label", "cust_is_open", LEAK)}


def test_the_gini_coefficient_is_that_of_the_roc_curve(project):
    chance = random.Random(1)
    rows = [{"y": i % 4 == 0, "x": round(chance.gauss(i % 4 == 0, 0.22), 1)} for i in range(800)]
    [finding] = audit_table(project, rows, {"x": "float", "y": "bool"})["findings"]
    table = f"'{project.folder}/data/things.csv'"
    pairs = f"select avg(sign(a.x - b.x)) from {table} a, {table} b where a.y and not b.y"
    [(gini,)] = duckdb.sql(pairs).fetchall()
    assert gini < 0.9995 and f"coefficient of {gini:.3f}," in finding["message"]


@pytest.mark.parametrize(("count", "positives"), [(12, 6), (60, 25), (3000, 3), (3000, 25)])
def test_chance_raises_no_alarm(project, count, positives):
    chance = random.Random(count)
    types = {"y": "bool", "token": "string", **{f"x{i}": "int" for i in range(40)}}
    rows = [
        {
            "y": i < positives,
            "token": f"token {i}",
            **{f"x{k}": chance.randrange(5 + k**3) for k in range(40)},
        }
        for i in range(count)
    ]
    answer = audit_table(project, rows, types)
    assert answer["findings"] == []
    assert bool(answer["skipped"]) == (positives < 20)


def test_a_label_too_rare_for_a_plain_sample(project):
    rows = [{"y": i % 2500 == 7, "x": i * 7919 % 1000, "z": i % 2500 == 7} for i in range(100_000)]
    answer = audit_table(project, rows, {"x": "int", "z": "bool", "y": "bool"})
    assert (answer["rows"], answer["sampled_rows"]) == (100_000, 20_000)
    assert "t_z" in [finding["column"] for finding in answer["findings"]]


def test_timestamps_after_the_cut(project, business):
    def later(row):
        return row["placed_at"] + timedelta(3)

    business.add_column(
        "customers", "seen_at", "timestamp", lambda row: START + timedelta(row["id"] % 170)
    )
    for name in ("shipped_at", "paid_at", "packed_at", "updated_at", "guarded_at"):
        business.add_column("orders", name, "timestamp", later)
    business.add_column("orders", "due_at", {"type": "timestamp", "known_at": "placed_at"}, later)
    business.nodes["orders"]["reduce"] += [
        "max(shipped_at) as last_shipped",
        "count(paid_at) as paid",
        "datediff('day', max(packed_at), cut_date) as days_unpacked",
        "count(*) filter (where guarded_at < cut_date) as guarded",
        "min(due_at) as first_due",
        "max(placed_at) + interval '90 days' as lapses_at",
    ]
    assert audit(business) == {
        ("future_timestamp", "cust_seen_at", LEAK),
        ("future_timestamp", "ord_last_shipped", LEAK),
        ("future_timestamp", "ord_paid_at", LEAK),
        ("future_timestamp", "ord_packed_at", LEAK),
        ("future_timestamp", "ord_updated_at", WARNING),
    }
    count = sum(order["placed_at"] < CUT < later(order) for order in business.orders)
    said = f"ord_paid_at is after the cut in {count} rows of orders that count at it, and ord_paid "
    assert said in project.run("audit", "--cut", CUT, status=1).stdout


@pytest.mark.parametrize(
    ("key", "use"),
    [
        ("post_join_annotations", "{} > cut_date as stays"),
        ("post_join_filters", "{} > cut_date"),
        ("post_join_filters", "{} < cut_date"),
    ],
)
def test_a_last_time_that_is_compared_with_the_cut(business, key, use):
    last = {row["customer_id"]: row["placed_at"] for row in sorted_by_date(business.orders)}
    business.add_column("customers", "seen_at", "timestamp", lambda row: last.get(row["id"]))
    business.nodes["customers"] |= {"exclude": ["seen_at"], key: use.format("seen_at")}
    assert ("compared_timestamp", "cust_seen_at", LEAK) in audit(business)


def sorted_by_date(orders):
    return sorted(orders, key=lambda row: row["placed_at"])


def test_an_end_that_is_compared_with_the_cut_needs_a_known_at(business):
    def end(row):
        return START + timedelta(row["id"] % 170)

    business.add_column("customers", "ended_at", "timestamp", end)
    business.add_column("customers", "left_at", {"type": "timestamp", "known_at": "left_at"}, end)
    business.add_column("customers", "seen", "string", lambda row: str(end(row)))
    business.nodes["customers"] |= {
        "exclude": ["ended_at", "left_at"],
        "post_join_annotations": "ended_at < cut_date as ended, left_at < cut_date as gone",
    }
    assert audit(business) == {
        ("compared_timestamp", "cust_ended_at", WARNING),
        ("future_timestamp", "cust_seen", WARNING),
    }


def test_more_cuts_do_not_hide_a_leak_at_one(project, business):
    end = CUT + timedelta(30)
    active = {row["customer_id"] for row in business.orders if CUT <= row["placed_at"] < end}
    business.add_column("customers", "is_active", "bool", lambda row: row["id"] in active)
    cuts = ["--cut", CUT - timedelta(30), "--cut", CUT, "--cut", end]
    assert audit(business, *cuts) == {("predicts_label", "cust_is_active", LEAK)}
    assert "at the cut 2024-04-01T00:00:00Z, so" in project.run("audit", *cuts, status=1).stdout


def test_the_default_cut_of_old_data_is_within_it(project, business):
    business.ingest()
    newest = max(row["placed_at"] for row in business.orders)
    answer = report(project, "audit")
    [cut] = answer["cuts"]
    assert answer["skipped"] == []
    assert timedelta(30) <= newest - datetime.fromisoformat(cut[:-1]) < timedelta(33)
    for command in (["audit"], ["profile"], ["diff", "graph.yaml"]):
        done = project.run(*command)
        assert cut in done.stdout and f"so the cut is {cut}" in done.stderr


def test_explain_names_a_known_at(project, business):
    business.add_column("orders", "paid_at", "timestamp", lambda row: datetime(2030, 1, 1))
    business.add_column("orders", "fee", {"type": "int", "known_at": "paid_at"}, lambda row: 1)
    business.nodes["orders"]["reduce"].append("sum(fee) as fees")
    business.ingest()
    key = next(row["customer_id"] for row in business.orders if row["placed_at"] < CUT)
    said = project.run("explain", "--cut", CUT, key, "ord_fees").stdout
    assert "ord_fee is NULL until its known_at, ord_paid_at" in said
    assert "passed over for a value that was not yet known" in said


def test_values_that_late_records_change(project, business):
    project.limits = {"history_rows": 4, "chunk_rows": 2, "flush_bytes": 20000}
    business.add_column(
        "orders", "loaded_at", "timestamp", lambda row: row["placed_at"] + timedelta(row["id"] % 4)
    )
    business.nodes["orders"]["known_key"] = "loaded_at"
    changed = {"ord_n_30d", "ord_spend_30d", "ord_last_at", "ord_worth"}
    assert audit(business) == {("known_time", name, WARNING) for name in changed}
    late = {
        row["customer_id"] for row in business.orders if row["placed_at"] < CUT <= row["loaded_at"]
    }
    assert (
        f"ord_n_30d changes in {len(late)} of 600 rows" in project.run("audit", "--cut", CUT).stdout
    )
    assert findings(project, "--cut", "2024-07-10") == set()


def test_a_late_correction_of_a_lookup(business):
    business.add_column("products", "since", "timestamp", lambda row: START)
    business.add_column("products", "loaded_at", "timestamp", lambda row: START)
    business.products.append(
        {**business.products[0], "price": 1, "loaded_at": datetime(2025, 1, 1)}
    )
    business.nodes["products"] |= {"date_key": "since", "known_key": "loaded_at"}
    assert audit(business) == {("known_time", "ord_worth", WARNING)}


def test_edges_that_match_few_rows(project, business):
    for item in business.items[::3] + business.items[1::3]:
        item["product_id"] += 1000
    for item in business.items[::10]:
        item["product_id"] = None
    for order in business.orders[:2400]:
        order["customer_id"] += 10_000
    # It hides the rows that found no product, but not from the audit.
    business.nodes["items"]["post_join_filters"] = "prod_price is not null"
    assert audit(business) == {
        ("low_match_rate", "prod_id", WARNING),
        ("low_match_rate", "ord_customer_id", WARNING),
    }
    database = duckdb.connect()
    for name in business.nodes:
        database.execute(f"create table {name} as from '{project.folder}/data/{name}.csv'")
    counts = database.sql(f"""
        with seen as (
            from orders where placed_at < '{CUT}' and customer_id in (select id from customers))
        select 'orders', count(*), count_if(id in (select customer_id from seen)) from customers
        union all select 'items', count(*), count_if(id in (select order_id from items)) from seen
        union all select 'products', count(product_id), count_if(product_id < 1000)
        from items where order_id in (select id from seen)""").fetchall()
    edges = report(project, "audit", "--cut", CUT)["edges"]
    assert [(edge["to"], edge["rows"], edge["matched"]) for edge in edges] == counts


def test_a_rare_child_is_no_bad_edge_but_an_undated_one_is_named(business):
    business.tickets = [{"customer_id": i} for i in range(12)]
    business.nodes["tickets"] = {
        "prefix": "tic",
        "static": True,
        "columns": {"customer_id": "int"},
        "reduce": "count(*) as n",
    }
    business.edges.append({"from": "customers.id", "to": "tickets.customer_id"})
    assert audit(business) == {("undated_node", "tic_customer_id", WARNING)}


@pytest.mark.parametrize("memory", ["512MiB", "64MiB"])
def test_constant_and_duplicate_columns(business, memory):
    """With little memory, the columns are surveyed in several passes."""
    business.add_column("customers", "country", "string", lambda row: "fr")
    business.add_column("customers", "fax", "string", lambda row: None)
    business.add_column(
        "customers", "nearly", "string", lambda row: "x" * 200 + str(row["id"] == 5)
    )
    business.add_column("customers", "tier", "string", lambda row: row["plan"])
    business.add_column("customers", "close", "string", lambda row: row["id"] and row["plan"])
    business.nodes["orders"]["reduce"].append({"select": "count(id) as ids", "windows": ["30d"]})
    assert audit(business, *CUTS, "--memory", memory) == {
        ("constant", "cust_country", WARNING),
        ("constant", "cust_fax", WARNING),
        ("duplicate", "cust_tier", WARNING),
        ("duplicate", "ord_ids_30d", WARNING),
    }


def test_a_role_learns_nothing_of_what_it_may_not_read(project, business):
    business.add_column("orders", "paid_at", "timestamp", lambda row: datetime(2030, 1, 1))
    business.nodes["orders"]["reduce"].append("max(paid_at) as last_paid")
    business.nodes["orders"]["roles"] = ["finance"]
    assert ("future_timestamp", "ord_last_paid", LEAK) in audit(business)
    assert findings(project, *CUTS, "--role", "finance") == findings(project, *CUTS)
    for verb in ("audit", "profile"):
        told = project.run(verb, *CUTS, "--role", "guest", "--format", "json").stdout
        assert not [name for name in ("ord", "item", "prod") if name in told]


def test_an_event_graph(project, business):
    """A customer's orders share a label, which her id must not be found to predict."""
    for order in business.orders:
        order["customer_id"] %= 40
    business.add_column("orders", "fraud", "bool", lambda row: row["customer_id"] % 4 == 0)
    business.add_column("orders", "refund", "float", lambda row: row["amount"] * row["fraud"])
    orders = business.nodes["orders"]
    del orders["reduce"]
    orders |= {"source": "data/orders.csv", "primary_key": "id", "labels": ["fraud"]}
    write_tables(project, {"orders": business.orders})
    history = {"rows": "orders", "prefix": "his", "reduce": "avg(amount) as mean"}
    project.graph(
        {
            "parent": "orders",
            "grain": "event",
            "nodes": {"orders": orders, "history": history},
            "edges": [{"from": "orders.customer_id", "to": "history.customer_id"}],
        }
    )
    project.run("ingest")
    assert findings(project) == {("predicts_label", "ord_refund", LEAK)}
    assert findings(project, "--from", CUT) == {("predicts_label", "ord_refund", LEAK)}
