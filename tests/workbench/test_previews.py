"""A preview must show what an ingest and an export of the same text would."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.program import events_graph, is_same
from tests.support.shop import CUT, GRAPH

ALL = "select * from features"
# What to replace, with what, and whether the stored rows will still do.
EDITS = [
    ("count(*) as n\n", "median(amount) as middle\n", True),
    ("windows: [30d]", "windows: [3d, 60d], offset: 1d", True),
    ("label_period: 20d", "label_period: 5d\ncompute_period: 40d", True),
    ("closed: left", "closed: right", True),
    ("prefix: cust", "prefix: cust\n    post_join_filters: ord_n > 3", True),
    ("prefix: ord", "prefix: ord\n    post_join_annotations: ret_n * 2 as twice", True),
    ("prefix: ord", "prefix: ord\n    filters: amount > 50", False),
    ("prefix: ord", "prefix: ord\n    lateness: 30d", False),
    ("source: returns.csv", "source: few_returns.csv", False),
    ("    primary_key: id\n    date_key: ts", "    date_key: ts", False),
    ("to: orders.customer_id", "to: orders.id", False),
    ("name: string}", "label: {type: string, path: name}}", False),
]


def preview_stores(project):
    return set((project.folder / "temporary").glob("*/preview-*"))


def exported(project, text, name, *flags):
    project.graph(text)
    project.store = name
    project.run("ingest")
    return project.rows("export", "--cut", CUT, *flags)


def test_each_edit_gives_an_exports_rows_and_reads_sources_only_if_it_must(project, shop):
    project.write("few_returns.csv", "order_id,ts\n1,2024-01-05\n")
    project.write("orders.csv", "7000,3,9.5,2024-03-30\n" * 2, "a")
    base = GRAPH.replace("count(*) as n\n", "count(*) as n\n      - sum(ret_n) as returned\n", 1)
    workbench = project.open_workbench("edited.yaml")
    for number, (old, new, keeps_rows) in enumerate(EDITS):
        workbench.preview(base)
        before = preview_stores(project)
        text = base.replace(old, new, 1)
        assert text != base and workbench.preview(text)["problems"] == []
        assert len(preview_stores(project)) == 1
        assert (preview_stores(project) == before) == keeps_rows, new
        rows = workbench.post("/v1/query", sql=ALL, cut=CUT)["rows"]
        assert is_same(rows, exported(project, text, f"store-{number}")), new


def test_new_aggregates_of_a_busy_key_do_not_read_the_old_ones_summaries(project):
    project.limits = {"history_rows": 8, "chunk_rows": 4, "tail_rows": 1}
    rng = random.Random(1)
    lines = (f"{i % 2},{rng.randrange(99)},2024-03-{1 + i % 28:02}\n" for i in range(400))
    project.write("a.csv", "k,x,ts\n" + "".join(lines))
    workbench = project.open_workbench("edited.yaml")
    for number, reduce in enumerate(["sum(x) as v", "max(x) as v", "sum(x + 1) as v"]):
        graph = events_graph("a.csv", {"x": "int", "ts": "timestamp"}, reduce, date_key="ts")
        workbench.preview(json.dumps(graph))
        rows = workbench.post("/v1/query", sql=ALL, cut=CUT)["rows"]
        assert rows == exported(project, json.dumps(graph), f"store-{number}")


def test_a_given_store_serves_until_an_edit_needs_other_rows(project, shop):
    workbench = project.open_workbench("graph.yaml", "--store", "store")
    (project.folder / "orders.csv").rename(project.folder / "away.csv")
    assert workbench.preview(GRAPH.replace("sum(amount)", "avg(amount)"))["problems"] == []
    assert workbench.get("/v1/workbench")["mode"] == "store" and not preview_stores(project)

    wider = GRAPH.replace("amount: float,", "amount: float, text: {type: string, path: amount},")
    answer = workbench.preview(wider)
    assert "orders.csv" in answer["problems"][0]["message"] and answer["plan"]
    assert workbench.get("/v1/workbench")["mode"] == "store" and not preview_stores(project)
    (project.folder / "away.csv").rename(project.folder / "orders.csv")
    assert workbench.preview(wider)["problems"] == []
    assert workbench.get("/v1/workbench")["mode"] == "preview"


def test_a_given_stores_rows_are_converted_with_no_source(project, shop):
    workbench = project.open_workbench("graph.yaml", "--store", "store")
    filtered = GRAPH.replace("prefix: ord", "prefix: ord\n    filters: amount > 50")
    annotated = filtered.replace("filters:", "annotations: amount * 2 as twice\n    filters:")
    texts = [filtered, filtered.replace("sum(", "max("), annotated.replace("(amount)", "(twice)")]
    expected = [exported(project, text, f"store-{number}") for number, text in enumerate(texts)]
    (project.folder / "orders.csv").unlink()
    for text, rows in zip(texts, expected, strict=True):
        assert workbench.preview(text)["problems"] == []
        assert is_same(workbench.post("/v1/query", sql=ALL, cut=CUT)["rows"], rows)


def test_an_edit_is_compared_with_the_saved_file(project, shop):
    def with_least(amount):
        return GRAPH.replace("prefix: ord", f"prefix: ord\n    filters: amount > {amount}")

    project.graph(with_least(50))
    workbench = project.open_workbench("graph.yaml")
    # The rows of the saved graph do for the first edit, and the second needs the source.
    for least, between in (
        (90, "amount > 50 and amount <= 90"),
        (49, "amount > 49 and amount <= 50"),
    ):
        serial = workbench.preview(with_least(least))["data"]["serial"]
        diff = workbench.post("/v1/workbench/diff", graph=with_least(least), cut=CUT)
        [(count,)] = shop.sql(
            f"select count(distinct customer_id) from earlier where {between} and customer_id < 200"
        ).fetchall()
        assert {each["column"]: each["rows"] for each in diff["changed"]}["ord_n"] == count
        assert workbench.get("/v1/workbench")["loaded"]["serial"] == serial


def test_a_slice_and_new_records_are_read_when_asked_for(project, shop):
    workbench = project.open_workbench("graph.yaml", "--slice-percent", 20)
    assert workbench.preview(GRAPH)["data"]["slice"] == "20%"
    rows = workbench.post("/v1/query", sql=ALL, cut=CUT)["rows"]
    assert is_same(rows, project.rows("export", "--cut", CUT, "--slice-percent", 20))
    assert workbench.preview(GRAPH, slice_percent=100)["data"]["rows"] == [200, 1500, 200]
    project.write("returns.csv", "1,2024-01-01\n", "a")
    assert workbench.preview(GRAPH, reread=True)["data"]["rows"] == [200, 1500, 201]


def test_a_large_source_gets_a_slice_by_itself(project):
    project.write("a.csv", "k\n" + "".join(f"{key}\n" for key in range(1000)) * 700)
    graph = events_graph("a.csv", {}, "count(*) as n", static=True)
    workbench = project.open_workbench("edited.yaml")
    assert workbench.preview(json.dumps(graph))["data"]["slice"] == "50%"
    rows = workbench.post("/v1/query", sql=ALL)["rows"]
    assert 400 < len(rows) < 600 and {row["e_n"] for row in rows} == {700}


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ("sum(amount)", "sum(amont)", 21, 'did you mean "amount"'),
        ("prefix: ord", "prefix: [ord", 15, ""),
        ("name: string", "nome: string", None, "nome"),
    ],
)
def test_a_fault_has_its_line_and_leaves_the_last_graph(project, shop, old, new, line, reason):
    workbench = project.open_workbench("graph.yaml")
    serial = workbench.preview(GRAPH)["data"]["serial"]
    [problem] = workbench.preview(GRAPH.replace(old, new))["problems"]
    assert problem["line"] == line and reason in problem["message"]
    assert workbench.get("/v1/workbench")["loaded"]["serial"] == serial


def test_requests_go_on_while_the_graph_is_replaced(project, shop):
    workbench = project.open_workbench("graph.yaml")
    workbench.preview(GRAPH)
    [(count,)] = shop.sql("select ord_n from features where cust_id = 3").fetchall()

    def edit_and_look_up(number):
        text = GRAPH.replace("prefix: ret", f"prefix: ret\n    filters: order_id > {number // 4}")
        response = workbench.http.post("/v1/workbench/preview", json={"text": f"{text}#{number}"})
        assert response.status_code == 409 or response.json()["problems"] == []
        assert workbench.get("/v1/features", key=3, cut=CUT)["rows"][0]["ord_n"] == count

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(edit_and_look_up, range(24)))
    assert len(preview_stores(project)) == 1
