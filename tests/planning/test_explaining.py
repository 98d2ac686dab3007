"""The physical plan, lineage and pictures."""

import json
from xml.etree import ElementTree

from tests.support.program import ROOT, events_graph, table_graph

GRAPH = """\
parent: customers
compute_period: 90d
sink: {to: "kafka://localhost:9092/features"}
nodes:
  customers:
    source: customers.csv
    prefix: cust
    primary_key: id
    columns: {id: int}
    post_join_annotations: ord_spend_7d > 10 as is_big
  orders:
    source: kafka://localhost:9092/orders?registry=http://me:sesame@localhost:8081
    prefix: ord
    date_key: at
    columns:
      customer: {type: int, path: $key}
      product: int
      count: {type: int, path: line.count, tags: [money, pii]}
      at: timestamp
    annotations: count * 2 as double
    filters: count > 0
    reduce: [{select: sum(double * prod_price + count) as spend, windows: [7d]}]
  products:
    source: products.csv
    prefix: prod
    roles: buyers
    primary_key: id
    columns: {id: int, price: float}
edges:
  - {from: customers.id, to: orders.customer}
  - {from: orders.product, to: products.id, reduce: false}
"""


def draw(project, *flags):
    return project.run("plan", "--format", "svg", *flags).stdout


def texts_in(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [each.text.replace("\xa0", " ").strip() for each in found]


def test_the_physical_plan_has_the_systems_steps_and_what_is_pushed_down(project):
    project.graph(GRAPH)
    said = project.run("plan", "--format", "json").stdout
    customers, orders, products = json.loads(said)["nodes"]
    assert " ".join(f"{step['stage']}:{step['step']}" for step in orders["steps"]) == (
        "ingest:read ingest:decode ingest:slice ingest:annotate ingest:filter ingest:fold "
        "cut:window cut:spill cut:join cut:spill cut:reduce"
    )
    assert orders["pushed_down"] == {
        "fields": ["$key", "product", "line.count", "at"],
        "filters": ["ord_count > 0"],
    }
    assert customers["steps"][-1]["step"] == "sink"
    assert [node["sliced"] for node in (customers, orders, products)] == [True, True, False]
    assert "sesame" not in said + project.run("plan", "--lineage", "ord_count").stdout


def test_lineage_has_each_step_with_its_type(project):
    project.graph(GRAPH)
    steps = json.loads(project.run("plan", "--lineage", "CUST_is_big", "--format", "json").stdout)
    assert [(each["depth"], each["name"], each["type"], each["line"]) for each in steps] == [
        (0, "cust_is_big", "bool", 10),
        (1, "ord_spend_7d", "float", 22),
        (2, "ord_double", "int", 20),
        (3, "ord_count", "int", 18),
        (2, "prod_price", "float", 28),
        (2, "ord_count", "int", 18),
    ]
    assert (steps[0]["tags"], steps[0]["roles"]) == (["money", "pii"], ["buyers"])
    assert (steps[2]["roles"], steps[4]["tags"]) == (None, [])
    shown = project.run("plan", "--lineage", "cust_is_big").stdout
    assert "within 7d" in shown and "= price in products.csv" in shown
    assert shown.endswith("    ord_count: int, as above\n")
    assert '"cust_is_big"' in project.refusal("plan", "--lineage", "cust_isbig", status=2)


def test_a_lineage_that_doubles_at_each_step_stays_short(project):
    chain = [f"v{number} + v{number + 1} as v{number + 2}" for number in range(200)]
    project.graph(table_graph("t.csv", {"v0": "float", "v1": "float"}, annotations=chain))
    assert len(project.run("plan", "--lineage", "t_v201").stdout.splitlines()) < 700


def test_a_picture_shows_tables_keys_roles_windows_and_slicing(project):
    project.graph(GRAPH)
    assert project.run("plan", "--format", "dot").stdout.count(" -> ") == 2
    assert {
        "orders",
        "primary key",
        "date key",
        "reduced",
        "looked up",
        "int #money #pii",
        "roles: buyers",
        "1 feature, 90d back; windows 7d",
        "sliced to 1%",
        "kept whole in a slice",
    } <= set(texts_in(draw(project, "--slice-percent", "1")))


def test_names_stay_text_in_a_picture(project):
    names = ["<b>&amp;</b>", 'say "é" ]]>', r"\N \G \l", "<script>", "a--b", "&#60;"]
    project.graph(events_graph("e.csv", dict.fromkeys(names, "int"), "count(*) as n"))
    assert set(names) <= set(texts_in(draw(project)))


def test_only_a_picture_needs_graphviz(project):
    project.graph(events_graph("e.csv", {"x": "int"}, "count(*) as n"))
    project.variables = {"PATH": str(project.folder)}
    assert "install its package, graphviz" in project.refusal("plan", "--format", "svg")
    assert project.run("plan", "--format", "dot").stdout.startswith("digraph")


def test_the_readmes_picture_is_of_its_graph(project):
    project.graph((ROOT / "README.md").read_text().split("```yaml\n")[1].split("```")[0])
    assert texts_in(draw(project)) == texts_in((ROOT / "docs/plan.svg").read_text())
