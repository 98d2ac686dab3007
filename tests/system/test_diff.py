"""`cutline diff` on the shop: what it says, where it gets its rows, and what it refuses."""

import hashlib
import json

import pytest
import yaml

from tests.support.diffs import assert_reports_differences
from tests.support.program import events_graph
from tests.support.shop import GRAPH


def diff(project, graph, *flags):
    project.write("new.yaml", graph if isinstance(graph, str) else yaml.safe_dump(graph))
    return json.loads(
        project.run("diff", "new.yaml", "--format=json", "--limit=10000", *flags).stdout
    )


def with_orders(**settings):
    graph = yaml.safe_load(GRAPH)
    graph["nodes"]["orders"].update(settings)
    return graph


def digests(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def test_stored_rows_answer_with_no_source_and_the_store_stays_as_it_is(project, shop):
    wanted = shop.sql("""
        select customer_id, count(*), count(*) filter (amount > 0) from earlier
        where customer_id < 200 group by all having bool_or(amount <= 0)""").fetchall()
    for path in project.folder.glob("*.csv"):
        path.unlink()
    before = digests(project.folder / "store")
    report = diff(project, with_orders(filters="amount > 0", annotations="amount * 2 as twice"))
    counts = next(each for each in report["changed"] if each["column"] == "ord_n")
    assert sorted((e["key"], e["old"], e["new"]) for e in counts["examples"]) == sorted(wanted)
    assert (report["rebuilt"], report["rows"], counts["rows"]) == ([], 200, len(wanted))
    assert digests(project.folder / "store") == before

    same = diff(project, GRAPH)
    assert (same["changed"], same["changed_rows"], same["unchanged"]) == ([], 0, 5)


def test_examples_stay_within_the_memory_budget(project, shop):
    project.write("new.yaml", yaml.safe_dump(with_orders(filters="amount > 50")))
    flags = ["new.yaml", "--from=2024-03-01", "--to=2024-04-01", "--every=1d", "--memory=64MiB"]
    assert "give a lower --limit" in project.refusal("diff", *flags, "--limit=10000", status=2)
    assert "Of the 6400 rows" in project.run("diff", *flags).stdout


def test_the_text_names_the_columns_and_some_entities(project):
    project.write("e.csv", "k,x\n1,5\n1,7\n2,4\n3,-1\n")
    project.graph(events_graph("e.csv", {"x": "int"}, ["min(x) as v", "count(*) as n"]))
    project.run("ingest")
    new = events_graph("e.csv", {"x": "int"}, ["max(x) as v", "sum(x) as s"], filters="x > 0")
    project.write("new.yaml", yaml.safe_dump(new))
    assert project.run("diff", "new.yaml", "--cut=2025-01-01").stdout == (
        "e_s is added\n"
        "e_n is removed\n"
        "e_v changes in 1 row\n"
        "  was min(e_x)\n"
        "  now max(e_x)\n"
        "    1 at 2025-01-01T00:00:00Z: 5 becomes 7\n"
        "Only the old graph gives 1 row\n"
        "    3 at 2025-01-01T00:00:00Z\n"
        "Of the 2 rows that both graphs give at the cut 2025-01-01T00:00:00Z, 1 would change. "
        "0 columns stay the same.\n"
    )


def test_the_least_change_counts_and_a_number_is_the_same_in_any_type(project):
    project.write("e.csv", f"k,x,y\n1,{2**53 + 1},1700000000\n2,30,0\n")
    columns = {"x": "int", "y": "float"}
    project.graph(events_graph("e.csv", columns, ["max(x) as x", "max(y) as y"]))
    project.run("ingest")
    new = events_graph("e.csv", columns, ["max(x)::float as x", "max(y * (1 + 1e-15)) as y"])
    changed = diff(project, new)["changed"]
    assert [(each["column"], [e["key"] for e in each["examples"]]) for each in changed] == [
        ("e_x", [1]),
        ("e_y", [1]),
    ]
    assert (changed[0]["old_type"], changed[0]["new_type"]) == ("int", "float")


EVENTS = "k,x,y\n1,5,1\n1,-7,2\n2,4,3\n"
OLD = events_graph("e.csv", {"x": "int"}, "sum(x) as v", filters="x > 0")


@pytest.mark.parametrize(
    ("new", "reason", "values"),
    [
        (events_graph("e.csv", {"x": "int"}, "sum(x) as v"), "its filters changed", [(5, -2)]),
        (
            events_graph("e.csv", {"x": "int", "y": "int"}, "sum(y) as v", filters="x > 0"),
            "its column y is new",
            [(4, 3), (5, 1)],
        ),
        (
            events_graph(
                "e.csv", {"x": {"type": "int", "path": ["y", "x"]}}, "sum(x) as v", filters="x > 0"
            ),
            "its column x has a new path",
            [(4, 3), (5, 3)],
        ),
        (
            events_graph("other.csv", {"x": "int"}, "sum(x) as v", filters="x > 0"),
            "its source changed",
            [(4, 9)],
        ),
    ],
)
def test_what_was_not_stored_is_read_again_or_refused_with_its_cause(project, new, reason, values):
    project.write("e.csv", EVENTS)
    project.write("other.csv", EVENTS.replace("2,4", "2,9"))
    project.graph(OLD)
    project.run("ingest")
    (project.folder / "temporary").mkdir()
    project.variables["TMPDIR"] = str(project.folder / "temporary")
    report = diff(project, new)
    assert [each["node"] for each in report["rebuilt"]] == ["events"]
    assert reason in report["rebuilt"][0]["reason"]
    assert sorted((e["old"], e["new"]) for e in report["changed"][0]["examples"]) == values

    project.write("e.csv", "k,x,y\n2,4,3\n")
    refusal = project.refusal("diff", "new.yaml")
    assert reason in refusal and "now has 1 records, and the store has read 3" in refusal
    assert list((project.folder / "temporary").iterdir()) == []


def test_a_graph_in_another_folder_reads_its_own_files_if_it_has_any(project):
    project.write("e.csv", EVENTS)
    project.graph(OLD)
    project.run("ingest")
    project.write("other/graph.yaml", yaml.safe_dump(OLD))
    for changed_rows in (0, 1):
        done = project.run("diff", "other/graph.yaml", "--format=json")
        assert json.loads(done.stdout)["changed_rows"] == changed_rows
        project.write("other/e.csv", EVENTS.replace("2,4", "2,9"))


def test_it_refuses_other_entities_and_a_formula_that_fails(project):
    project.write("e.csv", EVENTS)
    project.graph(OLD)
    project.run("ingest")
    project.write("new.yaml", yaml.safe_dump(events_graph("e.csv", {}, "auto", key="string")))
    assert "another type of key" in project.refusal("diff", "new.yaml", status=2)
    failing = {"filters": "x > 0", "annotations": f"x * {2**62} as big"}
    new = events_graph("e.csv", {"x": "int"}, "max(big) as v", **failing)
    project.write("new.yaml", yaml.safe_dump(new))
    assert "the node events fails on a stored row" in project.refusal("diff", "new.yaml")


def test_a_window_that_retention_has_thinned_is_refused(project):
    days = "".join(f"1,2025-01-{day:02}\n" for day in range(1, 29))
    project.write("e.csv", f"k,ts\n{days}")
    graph = events_graph("e.csv", {"ts": "timestamp"}, "count(*) as n", date_key="ts")
    graph["nodes"]["events"]["retention"] = "5d"
    project.graph({**graph, "compute_period": "3d"})
    project.limits = {"tail_rows": 0}
    project.run("ingest")
    del graph["nodes"]["events"]["retention"]
    project.write("new.yaml", yaml.safe_dump({**graph, "compute_period": "20d"}))
    refusal = project.refusal("diff", "new.yaml", "--cut=2025-01-29", status=2)
    assert "under the new graph" in refusal and "retention" in refusal


def test_a_service_diffs_its_stored_rows_for_each_role_and_opens_nothing(project, shop):
    graph = yaml.safe_load(GRAPH)
    graph["nodes"]["returns"]["roles"] = ["risk"]
    graph["nodes"]["orders"]["reduce"].append("sum(ret_n) as returned")
    project.graph(graph)
    tokens = {role: f"a-long-token-of-{role}" for role in ("sales", "all")}
    project.write("tokens", f"{tokens['sales']} sales\n{tokens['all']}\n")
    project.variables["SECRET"] = "not-for-clients"
    service = project.serve("--token-file", "tokens")

    def post(role, node="returns", **settings):
        nodes = {**graph["nodes"], node: {**graph["nodes"][node], **settings}}
        text = yaml.safe_dump({**graph, "nodes": nodes, "rules": ["absent.sql"]})
        headers = {"Authorization": f"Bearer {tokens[role]}"}
        return service.http.post("/v1/diff", json={"graph": text, "limit": 999}, headers=headers)

    narrower = {"filters": "order_id % 2 = 0"}
    answer = post("all", **narrower).json()
    assert [each["column"] for each in answer["changed"]] == ["ord_returned"]
    old_rows = project.rows("export")
    for hidden in (narrower, {"annotations": f"order_id * {2**62} as big"}, {"source": "x.csv"}):
        narrow = post("sales", **hidden)
        assert narrow.json()["changed_rows"] == 0 and "ret" not in narrow.text
    opened = post("sales", roles=["risk", "sales"])
    assert opened.status_code == 400 and "returns" in opened.json()["error"]

    for source in ("tokens", "${SECRET}.csv"):
        refused = post("all", "orders", source=source)
        assert refused.status_code == 400
        assert "its source changed: a service reads no source" in refused.json()["error"]
        assert "not-for-clients" not in refused.text

    graph["nodes"]["returns"].update(narrower)
    project.store = "fresh"
    project.graph(graph)
    project.run("ingest")
    assert_reports_differences(answer, old_rows, project.rows("export"), ["cust_id"])
