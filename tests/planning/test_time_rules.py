"""What planning makes of undated nodes, and of times that are written with no offset."""

import json

import pytest

from tests.support.program import events_graph

TIMED = {"ts": "timestamp"}
TOKYO = "Asia/Tokyo"


def counted(columns=TIMED, source="a.csv", **more):
    return events_graph(source, columns, "count(*) as n", **more)


def with_child(graph, reduce=True, **more):
    graph["nodes"]["more"] = counted(prefix="m", **more)["nodes"]["events"]
    graph["edges"].append({"from": "events.k", "to": "more.k"})
    if not reduce:
        del graph["nodes"]["events"]["reduce"]
        graph["nodes"]["events"]["primary_key"] = "k"
        graph["nodes"]["things"]["source"] = "things.csv"
        graph["edges"][0]["reduce"] = False
    return graph


@pytest.mark.parametrize(
    ("graph", "node"),
    [
        (counted(), "events"),
        (counted({"day": "string"}, annotations="day::timestamp as ts"), "events"),
        ({**counted({}), "compute_period": "1d"}, "events"),
        ({**counted({}), "label_period": "1d"}, "events"),
        (with_child(counted({}), date_key="ts"), "events"),
        (with_child(counted(date_key="ts"), reduce=False, columns={}), "more"),
    ],
)
def test_an_undated_node_must_say_that_it_is_static(project, graph, node):
    project.graph(graph)
    refusal = project.refusal("plan", status=2)
    assert f"{node} has no date_key" in refusal and "static: true" in refusal
    graph["nodes"][node]["static"] = True
    project.graph(graph)
    project.run("plan")


@pytest.mark.parametrize(
    "graph",
    [counted({}), counted(primary_key="k", version_key="ts"), with_child(counted(date_key="ts"))],
)
def test_rows_that_have_a_time_or_need_none_are_not_refused(project, graph):
    project.graph(graph)
    project.run("plan")


def test_a_dated_node_is_not_static(project):
    project.graph(counted(date_key="ts", static=True))
    assert "remove `static`" in project.refusal("plan", status=2)


@pytest.mark.parametrize("zone_on", ["graph", "node"])
def test_the_graph_s_cut_is_as_local_as_its_rows(project, zone_on):
    project.write("a.csv", "k,ts\n1,2024-02-29 23:59\n1,2024-03-01 00:00\n")
    graph = {**counted(date_key="ts"), "cut_date": "2024-03-01"}
    (graph if zone_on == "graph" else graph["nodes"]["events"])["timezone"] = TOKYO
    project.graph(graph)
    project.run("ingest")
    assert project.rows("export") == [{"cut_date": "2024-02-29T15:00:00Z", "t_id": 1, "e_n": 1}]


@pytest.mark.parametrize(
    "setting",
    [lambda at: {"cut_date": at}, lambda at: {"snapshots": {"to": "s", "every": "1d", "from": at}}],
)
def test_a_cut_between_two_zones_needs_its_offset(project, setting):
    graph = with_child(counted(date_key="ts"), date_key="ts", timezone=TOKYO)
    project.graph({**graph, **setting("2024-03-01")})
    assert f"more is in {TOKYO}" in project.refusal("plan", status=2)
    for settled in (setting("2024-03-01T00:00:00Z"), {**setting("2024-03-01"), "timezone": "UTC"}):
        project.graph({**graph, **settled})
        project.run("plan")


def test_a_handover_is_in_the_graph_s_zone_and_not_in_a_node_s_alone(project):
    sources = [{"uri": "a.csv", "until": "2024-03-01"}, "b.csv"]
    project.graph({**counted(source=sources, date_key="ts"), "timezone": TOKYO})
    steps = json.loads(project.run("plan", "--format", "json").stdout)["nodes"][1]["steps"]
    assert "2024-02-29T15:00:00Z" in steps[0]["text"]
    project.graph(counted(source=sources, date_key="ts", timezone=TOKYO))
    assert 'until "2024-03-01" has no offset' in project.refusal("plan", status=2)


def test_a_quoted_time_in_a_graph_with_a_zone_needs_its_offset(project):
    project.graph({**counted(date_key="ts", filters="ts >= '2024-03-01'"), "timezone": TOKYO})
    assert "'2024-02-29T15:00:00Z' for the local one" in project.refusal("plan", status=2)
    with_offset = counted(date_key="ts", filters="ts >= '2024-03-01 00:00+09:00'")
    project.graph({**with_offset, "timezone": TOKYO})
    project.run("plan")


def test_a_node_s_zone_alone_asks_for_the_offset_too(project):
    project.graph(counted(date_key="ts", filters="ts >= '2024-03-01'", timezone=TOKYO))
    refusal = project.refusal("plan", status=2)
    assert f"events is in {TOKYO}" in refusal and "'2024-02-29T15:00:00Z' for the local" in refusal


def test_an_event_s_date_does_not_reach_past_a_lookup_to_rows_that_have_times(project):
    graph = counted({**TIMED, "product": "int"}, date_key="ts")
    graph["nodes"]["products"] = {
        "source": "products.csv",
        "prefix": "p",
        "primary_key": "id",
        "columns": {"id": "int"},
    }
    reviews = graph["nodes"]["reviews"] = counted(prefix="r")["nodes"]["events"]
    graph["edges"] += [
        {"from": "events.product", "to": "products.id", "reduce": False},
        {"from": "products.id", "to": "reviews.k"},
    ]
    project.graph(graph)
    assert "reviews has no date_key" in project.refusal("plan", status=2)
    for settled in ({"date_key": "ts"}, {"static": True}, {"columns": {"k": "int"}}):
        graph["nodes"]["reviews"] = {**reviews, **settled}
        project.graph(graph)
        project.run("plan")


@pytest.mark.parametrize(
    "sql",
    [
        "select t_id from features where e_last >= '{}'",
        "select k, count(*) from events where ts >= '{}' group by k",
    ],
)
@pytest.mark.parametrize("is_the_node_s", [False, True])
def test_a_quoted_time_in_a_query_needs_its_offset_too(project, sql, is_the_node_s):
    project.write("a.csv", "k,ts\n1,2024-03-01 00:30\n2,2024-02-29 23:30\n")
    graph = events_graph("a.csv", TIMED, "max(ts) as last", date_key="ts")
    (graph["nodes"]["events"] if is_the_node_s else graph)["timezone"] = TOKYO
    project.graph(graph)
    project.run("ingest")
    refusal = project.refusal("query", sql.format("2024-03-01"), status=2)
    assert "'2024-02-29T15:00:00Z' for the local one" in refusal
    assert len(project.rows("query", sql.format("2024-03-01 00:00+09:00"))) == 1
