"""What a role gets does not depend on the records that it may not read."""

import itertools
import random

import httpx
import pytest

from tests.support.program import Project, events_graph

CUT = "2024-02-01"
COLUMNS = {
    "customers": {"id": "int", "v": "int"},
    "orders": {"id": "int", "up": "int", "product": "int", "v": "int", "at": "timestamp"},
    "items": {"up": "int", "v": "int", "at": "timestamp"},
    "products": {"id": "int", "v": "int"},
    "claims": {"up": "int", "v": "int", "at": "timestamp"},
}


def make_graph(hidden, shape):
    nodes = {
        name: {"source": f"{name}.csv", "prefix": name[:2], "columns": columns}
        | ({"date_key": "at"} if "at" in columns else {"primary_key": "id"})
        for name, columns in COLUMNS.items()
    }
    nodes["orders"]["reduce"] = ["count(*) as n", "sum(pr_v) as price", "sum(it_v) as weight"]
    nodes["items"] |= {"reduce": "sum(v) as v", "labels": "count(*) as next"}
    nodes["claims"] |= {"reduce": "sum(v) as v", "labels": "count(*) as next"}
    nodes["customers"]["post_join_annotations"] = "or_n + cl_v as both"
    nodes[hidden]["roles"] = ["risk", "audit"]
    edges = {
        "orders": {"from": "customers.id", "to": "orders.up"},
        "items": {"from": "orders.id", "to": "items.up"},
        "products": {"from": "orders.product", "to": "products.id", "reduce": False},
        "claims": {"from": "customers.id", "to": "claims.up"},
    }
    if shape == "filtered":
        nodes["customers"]["post_join_filters"] = "cl_v > 20"
        nodes["orders"]["post_join_filters"] = "pr_v > 2"
    if shape == "expanded":
        for name in ("items", "claims"):
            edges[name]["reduce"] = False
            del nodes[name]["reduce"]
    if shape == "sourceless":
        del nodes["customers"]["source"]
        nodes["customers"]["columns"] = {"id": "int"}
    return {
        "parent": "customers",
        "label_period": "30d",
        "nodes": nodes,
        "edges": [*edges.values()],
    }


def write_table(project, name, seed):
    draw = random.Random(f"{name} {seed}")
    rows = [
        [
            number
            if column == "id"
            else f"2024-0{draw.randint(1, 2)}-{draw.randint(10, 20)}"
            if column == "at"
            else draw.randrange(30)
            for column in COLUMNS[name]
        ]
        for number in range(draw.randint(20, 40) * (3 if "at" in COLUMNS[name] else 1))
    ]
    project.write(
        f"{name}.csv", "".join(f"{','.join(map(str, row))}\n" for row in [COLUMNS[name], *rows])
    )


def open_store(folder, hidden, shape, secret_seed=0):
    project = Project(folder)
    project.graph(make_graph(hidden, shape))
    for name in COLUMNS:
        write_table(project, name, secret_seed if name == hidden else 0)
    project.run("ingest")
    return project


def all_that_is_shown(project, *role):
    asked = ["--cut", CUT, *role]
    return [
        project.rows("export", *asked),
        project.rows("get", *asked, *range(30)),
        project.rows("export", "--cut=2024-01-15", "--cut=2024-01-21", "--final-only", *role),
        project.rows("query", *asked, "--changed-since", "2024-01-13", "select * from features"),
    ]


@pytest.mark.parametrize(
    "hidden, shape",
    [
        *itertools.product(["orders", "claims"], ["filtered", "expanded", "sourceless"]),
        ("items", "plain"),
        ("items", "expanded"),
        ("products", "plain"),
        ("products", "filtered"),
    ],
)
def test_hidden_records_change_nothing_that_a_role_gets(tmp_path, hidden, shape):
    one, other = (open_store(tmp_path / str(seed), hidden, shape, seed) for seed in (0, 1))
    shown = all_that_is_shown(one, "--role", "sales")
    assert all(shown) and shown == all_that_is_shown(other, "--role", "sales")
    whole = one.rows("export", "--cut", CUT)
    assert whole == one.rows("export", "--cut", CUT, "--role", "risk")
    assert whole != other.rows("export", "--cut", CUT)
    if "not those that others get" not in one.run("export", "--role", "sales").stderr:
        assert shown[0] == [{name: row[name] for name in shown[0][0]} for row in whole]


def test_a_role_loses_only_what_descends_from_a_hidden_node(tmp_path):
    project = open_store(tmp_path, "products", "plain")
    whole, shown = (project.rows("export", *role)[0] for role in ([], ["--role", "sales"]))
    assert set(whole) - set(shown) == {"or_price"}
    assert "or_price (roles: risk, audit)" in project.run("plan").stdout
    for verb, *asked in (
        ("get", "--columns", "or_price", 1),
        ("query", "select cu_id from features where or_price > 1"),
        ("query", "select cu_id from features order by or_price"),
        ("query", "select up, max(pr_v) from orders group by up"),
        ("query", "select up, count(*) from orders where pr_v > 1 group by up"),
        ("query", "select up, count(*) from orders group by up order by max(pr_v)"),
    ):
        said = project.refusal(verb, "--role", "sales", *asked, status=2)
        assert "may not read or_price" in said or "may not read pr_v" in said
        assert project.rows(verb, "--role", "audit", *asked)
    assert project.rows("query", "--role", "sales", "select up, max(v) from orders group by up")


def test_a_hidden_node_cannot_be_queried_and_a_hidden_parent_hides_all(tmp_path):
    project = open_store(tmp_path / "claims", "claims", "plain")
    for flags in ([], ["--history"]):
        asked = ["--role", "sales", *flags, "select up, count(*) from claims group by up"]
        assert "may not read claims" in project.refusal("query", *asked, status=2)
    project = open_store(tmp_path / "customers", "customers", "plain")
    for verb, *asked in (["export"], ["get", 1], ["query", "select up from orders group by up"]):
        assert "may not read customers" in project.refusal(verb, "--role", "x", *asked, status=2)


def test_a_hidden_nodes_watermark_and_retention_cost_a_role_no_cut(project):
    graph = make_graph("claims", "plain") | {"compute_period": "30d"}
    graph["nodes"]["claims"]["retention"] = "60d"
    project.graph(graph)
    for name in COLUMNS:
        write_table(project, name, 0)
    project.write("items.csv", "".join(f"1,1,2024-06-0{day}\n" for day in "123"), "a")
    project.run("ingest")
    asked = ["--cut", CUT, "--final-only"]
    assert project.rows("export", *asked) == []
    shown = project.rows("export", *asked, "--role", "sales")
    assert shown
    project.write("claims.csv", "".join(f"1,1,2025-06-0{day}\n" for day in "123"), "a")
    project.run("ingest")
    assert "retention has dropped" in project.refusal("export", *asked, status=2)
    assert project.rows("export", *asked, "--role", "sales") == shown


def test_roles_that_are_left_empty_let_no_role_in(project):
    project.write("events.csv", "k\n1\n")
    project.graph(events_graph("events.csv", {}, "count(*) as n", roles=None))
    assert project.snapshot() == {1: [1]}
    assert "may not read" in project.refusal("export", "--role", "any", status=2)


def test_a_token_carries_its_role(project):
    open_store(project.folder, "claims", "plain")
    tokens = {role: f"{role}-and-some-more-letters" for role in ("", "sales", "risk")}
    project.write("tokens", "".join(f"{token}  {role}\r\n\n" for role, token in tokens.items()))
    service = project.serve("--token-file", "tokens")
    with httpx.Client(base_url=service.url, trust_env=False) as http:
        # Twice, since the service reuses what it has prepared for the caller before.
        for role, token in [*tokens.items()] * 2:
            http.headers["Authorization"] = f"Bearer {token}"
            flags = ["--cut", CUT, *(["--role", role] if role else [])]
            rows = http.get("/v1/features", params={"key": 3, "cut": CUT}).json()["rows"]
            assert rows == project.rows("get", *flags, 3)
            assert ("cl_v" in rows[0]) == (role != "sales")
            answer = http.post("/v1/query", json={"sql": "select cl_v from features"})
            assert answer.status_code == (400 if role == "sales" else 200)
            assert http.get("/v1/features?key=3&role=risk").status_code == 400
            for path in ("/v1/status", "/metrics"):
                assert http.get(path).status_code == (403 if role else 200)
    service.stop()
    for text, words in (
        (f"{tokens['']} sales risk\n", "tokens:1: a line"),
        (f"{tokens['']} sales\n{tokens['']}\n", "tokens:2: this token is given twice"),
        ("####################\n", "one token at least"),
    ):
        project.write("tokens", text)
        assert words in project.refusal("run", "--token-file", "tokens", status=2)
