"""Each of our rules, broken alone; violations together; and rules that users write."""

import re

import pytest

from tests.support.program import ROOT

SOUND = """\
parent: customers
compute_period: 365d
label_period: 30d
nodes:
  customers:
    source: customers.csv
    prefix: cust
    primary_key: id
    columns: {id: int, email: {type: string, tags: pii}}
  orders:
    source: orders.csv
    prefix: ord
    date_key: at
    columns: {id: int, customer: int, product: int, amount: float, at: timestamp}
    reduce:
      - {select: sum(amount * prod_price) as spend, windows: [7d]}
    labels: count(*) as next
  products:
    source: products.csv
    prefix: prod
    primary_key: id
    columns: {id: int, price: float}
edges:
  - {from: customers.id, to: orders.customer}
  - {from: orders.product, to: products.id, reduce: false}
"""
EXTRA_NODE = "  extra: {source: e.csv, prefix: e, columns: {k: int}}\nedges:\n"


def adding(node_line, prefix):
    return f"prefix: {prefix}\n", f"prefix: {prefix}\n    {node_line}\n"


def adding_edge(ends):
    return "reduce: false}\n", f"reduce: false}}\n  - {{{ends}}}\n"


# A rule, text of the line that it blames, words of its message, and the edits that break it.
BREAKS = [
    ("known_nodes", "oders", '"orders"', ("to: orders.", "to: oders.")),
    ("known_nodes", "parent:", '"customers"', ("parent: customers", "parent: customer")),
    ("single_root", "to: customers", "swap", adding_edge("from: products.id, to: customers.id")),
    ("no_cycle", "from: products", "line 24", adding_edge("from: products.id, to: orders.id")),
    ("no_cycle", "from: orders.id", "line 24", adding_edge("from: orders.id, to: orders.id")),
    ("no_unreachable_node", "extra:", "to extra", ("edges:\n", EXTRA_NODE)),
    ("unique_prefixes", "ORD", "orders and products", ("prefix: prod", "prefix: ORD")),
    ("plain_prefixes", "1st", "digit", ("prefix: prod", "prefix: 1st")),
    ("sources_given", "products:", "`source`", ("    source: products.csv\n", "")),
    (
        "edge_ends_match",
        "orders.id]",
        "same number",
        ("to: orders.customer", "to: [orders.customer, orders.id]"),
    ),
    ("primary_keys_given", "customers:", "is the parent", ("cust\n    primary_key: id", "cust")),
    ("primary_keys_given", "orders:", "has versions", adding("version_key: at", "ord")),
    (
        "handover_is_dated",
        "products:",
        "several sources",
        ("source: products.csv", "source: [{uri: a.csv, until: 2024-01-01}, b.csv]"),
    ),
    (
        "dates_can_be_borrowed",
        "date_key",
        "that node is above it",
        ("date_key: at", "date_key: customers.joined"),
        ("{id: int, email", "{id: int, joined: timestamp, email"),
    ),
    (
        "known_at_is_possible",
        "amount: {",
        "ord_id is of type int",
        ("amount: float", "amount: {type: float, known_at: id}"),
    ),
    ("columns_exist", "amont", '"amount"', ("(amount *", "(amont *")),
    ("columns_exist", "date_key", '"at"', ("date_key: at", "date_key: att")),
    ("columns_exist", "to: products", "no column", ("products.id,", "products.number,")),
    (
        "columns_exist",
        "post_join",
        "products makes it",
        adding("post_join_annotations: prod_price as price", "cust"),
    ),
    ("types_agree", "select:", "(float, string)", ("price: float", "price: string")),
    ("types_agree", "to: orders", "customers.id is of type int", ("mer: int", "mer: string")),
    ("types_agree", "date_key", "must be a timestamp", ("at: timestamp", "at: int")),
    ("types_agree", "primary_key: a", "an int, a string or", adding("primary_key: amount", "ord")),
    ("types_agree", "filters", "must be a bool", adding("filters: amount", "ord")),
    ("no_label_leak", "select:", "ord_next is a label", ("* prod_price", "* ord_next")),
    ("no_label_leak", "filters", "leak", adding("post_join_filters: ord_next > 0", "prod")),
    ("labels_look_ahead", "labels", "no label_period", ("label_period: 30d\n", "")),
    ("labels_look_ahead", "as n\n", "is the parent", adding("labels: count(*) as n", "cust")),
    ("labels_look_ahead", "as n\n", "is a lookup", adding("labels: count(*) as n", "prod")),
    ("as_of_is_possible", "as_of", "that is looked up", ("false}", "false, as_of: event}")),
    ("as_of_is_possible", "as_of", "needs a lookup", (".customer}", ".customer, as_of: event}")),
    ("settings_suit_role", "as n\n", "not reduced", adding("reduce: count(*) as n", "prod")),
    ("settings_suit_role", "deleted", "version_key", adding("deleted: amount < 0", "ord")),
    ("sourceless_parent", "customers:", "only the columns", ("    source: customers.csv\n", "")),
    (
        "sourceless_parent",
        "customers:",
        "whole primary_key",
        ("    source: customers.csv\n", ""),
        ("cust\n    primary_key: id", "cust\n    primary_key: [id, email]"),
    ),
    ("windows_fit", "select:", "longer than the compute_period", ("[7d]", "[366d]")),
    (
        "windows_fit",
        "select:",
        "need a date_key",
        ("    date_key: at\n", "    static: true\n"),
        ("    labels: count(*) as next\n", ""),
    ),
    (
        "rows_are_dated",
        "extra:",
        "static: true",
        ("edges:\n", EXTRA_NODE + "  - {from: customers.id, to: extra.k}\n"),
    ),
    (
        "times_have_one_zone",
        "until",
        "has no offset",
        ("source: orders.csv", "source: [{uri: a.csv, until: 2024-01-01}, b.csv]"),
        adding("timezone: Asia/Tokyo", "ord"),
    ),
    ("retention_is_safe", "orders:", "too short", adding("retention: 394d", "ord")),
    ("retention_is_safe", "products:", "any age", adding("retention: 999d", "prod")),
    (
        "sink_has_one_row",
        "sink:",
        "edge to extra",
        ("edges:\n", EXTRA_NODE + "  - {from: customers.id, to: extra.k, reduce: false}\n"),
        ("{k: int}", "{k: int}, static: true"),
        ("nodes:", "sink: {to: 'kafka://k/out'}\nnodes:"),
    ),
    ("sliced_by_entity_key", "slice:", "is a lookup", adding("slice: required", "prod")),
    (
        "keyed_nodes_are_topics",
        "workers:",
        "is a lookup",
        (
            "nodes:",
            "workers: {group: g, shards: 2, checkpoints: c, keyed_by_entity: products}\nnodes:",
        ),
    ),
    ("no_literal_secret", "kafka:", "${NAME}", ("nodes:", "kafka: {sasl.password: x}\nnodes:")),
    (
        "types_agree",
        "date_key",
        "must be a timestamp",
        ("at: timestamp", "at: int"),
        ("    reduce:\n", "    reduce:\n      - auto\n      - {family: gaps}\n"),
    ),
    (
        "known_nodes",
        "parent:",
        "no node",
        ("parent: customers", "parent: customer"),
        ("    source: customers.csv\n", ""),
    ),
    (
        "retention_is_safe",
        "orders:",
        "labels below it",
        adding("retention: 999d", "ord"),
        ("edges:\n", EXTRA_NODE + "  - {from: orders.id, to: extra.k}\n"),
        ("{k: int}", "{k: int, t: timestamp}, date_key: t, labels: count(*) as later"),
    ),
    ("events_are_plain", "grain", "date_key", ("nodes:", "grain: event\nnodes:")),
    ("events_are_plain", "entity", "`grain: event`", ("nodes:", "entity: id\nnodes:")),
    ("pushed_rows_stand_alone", "push", "just push://", ("orders.csv", "push://orders")),
    (
        "labels_are_known_first",
        "others:",
        "`offset`",
        ("{id: int, email", "{id: int, bad: int, at: timestamp, email"),
        adding("labels: [bad]\n    date_key: at", "cust"),
        ("edges:\n", "  others: {rows: customers, prefix: o, reduce: sum(bad) as n}\nedges:\n"),
        adding_edge("from: customers.email, to: others.email"),
    ),
    ("no_literal_secret", "@", "${NAME}", ("orders.csv", "kafka://k/t?registry=http://me:x@r")),
    ("no_stored_secret", "@", "${NAME}", ("orders.csv", "postgresql://me:x@h/db?table=t")),
]


def edited(*edits):
    text = SOUND
    for old, new in edits:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def violations(project, text):
    """Each as its rule, the line of the graph that it blames, and its message."""
    project.graph(text)
    said = project.refusal("plan", "--save", "plan", status=2).removeprefix("cutline: ")
    assert not (project.folder / "plan").exists()
    found = [re.fullmatch(r"graph.yaml:(\d+): (.*) \[(.*)\]", line) for line in said.splitlines()]
    assert all(found), said
    return [(each[3], text.splitlines(True)[int(each[1]) - 1], each[2]) for each in found]


def test_every_rule_is_broken_below_and_listed_in_the_manual():
    rules = {path.stem for path in (ROOT / "graph/rules").glob("*/*.sql")}
    assert rules == {rule for rule, *_ in BREAKS}
    assert rules <= set(re.findall(r"`(\w+)`", (ROOT / "docs/planning.md").read_text()))


def test_a_graph_at_the_edge_of_each_rule_is_sound(project):
    project.graph(
        edited(
            ("[7d]", "[365d]"),
            adding("retention: 395d\n    slice: required", "ord"),
            adding("post_join_annotations: [ord_next = 0 as gone, not gone as stays]", "cust"),
            ("nodes:", "kafka: {sasl.password: '${P}'}\nsink: {to: 'kafka://k/out'}\nnodes:"),
        )
    )
    assert "cust_stays (label)" in project.run("plan", "--save", "plan").stdout


@pytest.mark.parametrize("case", BREAKS, ids=lambda case: f"{case[0]}-{case[2]}")
def test_a_rule_is_broken_alone(project, case):
    rule, blamed, words, *edits = case
    [(broken, line, message)] = violations(project, edited(*edits))
    assert broken == rule and blamed in line and words in message


def test_a_phase_reports_all_its_violations_and_stops_the_next(project):
    logical = [
        ("(amount *", "(amont *"),
        ("mer: int", "mer: string"),
        adding("post_join_filters: ord_next > 0", "prod"),
        # It reads a column that could not be made, which is no second fault.
        adding("post_join_annotations: upper(ord_spend_7d) as loud", "cust"),
    ]
    assert [rule for rule, *_ in violations(project, edited(*logical))] == [
        "columns_exist",
        "no_label_leak",
        "types_agree",
    ]
    schema = [("prefix: prod", "prefix: ord"), ("edges:\n", EXTRA_NODE)]
    assert [rule for rule, *_ in violations(project, edited(*logical, *schema))] == [
        "unique_prefixes",
        "no_unreachable_node",
    ]


@pytest.mark.parametrize(
    "setting, is_secret",
    [
        ("source: kafka://b:${PORT}/t?registry=https://me:hunter${X}@r", True),
        ("source: kafka://b/t?registry=https%3A%2F%2Fme%3Ahunter%40r", True),
        ("source: kafka://b/t?format=json&sasl.password=hunter", True),
        ("source: kafka://me:hunter@b/t", True),
        ("source: t.csv\n    registry: {url: 'me:hunter@r:8081'}", True),
        ("source: t.csv\n    registry: {url: 'https://hunter@r'}", True),
        ("source: t.csv\n    kafka: {sasl.password: '${A}hunter${B}'}", True),
        ("source: t.csv\n    kafka: {sasl.password: '${A:-hunter}'}", True),
        ("source: kafka://b:9092/t?registry=https://${WHO}@r:8081", False),
        ("source: kafka://b:9092/t?registry=https%3A%2F%2Fme%3A${WORD}%40r", False),
        ("source: file:///data/me@home.csv", False),
    ],
)
def test_a_secret_that_is_written_out_is_neither_saved_nor_shown(project, setting, is_secret):
    project.graph(edited(("source: orders.csv", setting)))
    said = project.run("plan", "--save", "plan", status=2 if is_secret else 0).stderr
    assert ("no_literal_secret" in said) == is_secret
    assert "hunter" not in said + project.run("plan").stdout


def test_very_many_violations_are_counted(project):
    filters = "".join(f"\n      - missing_{number} > 0" for number in range(150))
    project.graph(edited(adding(f"filters:{filters}", "ord")))
    *listed, last = project.refusal("plan", status=2).splitlines()
    assert last == f"and {150 - len(listed)} more"


NO_PII = "select line, name || ' is personal' as message from output_tags where tag = 'pii';"


def test_a_users_rule_follows_a_tag_to_the_output(project):
    project.write("rules/no pii.sql", f"\ufeff-- Nothing personal.\r\n{NO_PII}\r\n")
    with_rule = ("nodes:", "rules: rules/no pii.sql\nnodes:")
    hidden = adding("exclude: email", "cust")
    derived = adding("annotations: [lower(email) as low, length(low) as size]", "cust")
    found = violations(project, edited(with_rule, hidden, derived))
    assert [(rule, message) for rule, _, message in found] == [
        ("rules/no pii.sql", "cust_low is personal"),
        ("rules/no pii.sql", "cust_size is personal"),
    ]
    assert all("annotations" in line for _, line, _ in found)
    project.graph(edited(with_rule, hidden))
    assert "email" not in project.run("plan").stdout.split("output")[1]


@pytest.mark.parametrize(
    "sql, words",
    [
        (
            "select node, uri from sources where node = 'orders'",
            "node is orders, uri is orders.csv",
        ),
        ("select 1 where false; select 'second' as message", "second"),
        ("delete from nodes", "may only read"),
        ("attach 'other.db' as other", "may only read"),
        ("vacuum into 'other.db'", "cannot run"),
        ("pragma query_only = off", "may only read"),
        ("select load_extension('other')", "cannot run"),
        ("select * from node", "no such table: node"),
        ("-- Later.", "has no query"),
        ("select printf('%.*c', 2000000000, 'x')", "function: printf"),
        ("select zeroblob(1e9)", "too big"),
        ("with recursive n(i) as (select 1 union all select i from n) select max(i) from n", "2 s"),
    ],
)
def test_a_users_rule_may_only_read_and_must_end(project, sql, words):
    project.write("rule.sql", sql)
    [(rule, line, message)] = violations(project, SOUND + "rules: [rule.sql]\n")
    assert (rule, line) == ("rule.sql", "rules: [rule.sql]\n") and words in message
    assert not (project.folder / "other.db").exists()


def test_a_rule_that_cannot_be_read_is_no_pass(project):
    project.graph(SOUND + "rules: rule.sql\n")
    assert "graph.yaml:26: rules: cannot open rule.sql" in project.refusal("plan", status=2)
    project.write("rule.sql", NO_PII.encode("utf-16"))
    assert "UTF-16" in project.refusal("plan", status=2)
    project.write("rule.sql", f"-- règle\n{NO_PII}".encode("cp1252"))
    assert "not UTF-8" in project.refusal("plan", status=2)
