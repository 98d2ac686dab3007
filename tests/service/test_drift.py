"""What a service says of its features: their NULLs, their drift, and the edges' match rates."""

import re
import socket
from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.discovery import write_tables
from tests.support.program import ROOT, table_graph
from tests.support.subscribers import Subscribers, report
from tools.service import eventually

NOW = datetime.now(UTC).replace(tzinfo=None)
WEEK = timedelta(7)


def recent_business(project, count=600, days=21):
    """Its orders run up to now, and its features look back a week."""
    business = Subscribers(project, count, NOW - timedelta(days), days)
    business.settings["compute_period"] = "7d"
    business.nodes["orders"]["reduce"] = [
        "count(*) as n, avg(amount) as mean, max(placed_at) as last_at, sum(item_worth) as worth"
    ]
    return business


def sampled(service):
    eventually(lambda: service.get("/v1/drift")["computed"])
    return service.get("/v1/drift")


def by_name(entries, member="name"):
    return {entry[member]: entry for entry in entries}


def metrics(service):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_steady_business_does_not_drift(project):
    recent_business(project, count=9000).write()
    drift = sampled(project.serve())
    assert 1000 <= drift["rows"] == drift["baseline_rows"] <= 4000
    assert datetime.fromisoformat(drift["cut"]) - datetime.fromisoformat(drift["baseline"]) == WEEK
    assert len(drift["features"]) == 6
    for feature in drift["features"]:
        assert feature["psi"] < 0.05
        assert feature["null_share"] == pytest.approx(feature["baseline_null_share"], abs=0.05)
    for edge in drift["edges"]:
        assert edge["match_rate"] == pytest.approx(edge["baseline_match_rate"], abs=0.05)


def test_faults_show_in_the_metrics_and_outlast_a_restart(project):
    business = recent_business(project)
    recent = {order["id"]: order for order in business.orders if order["placed_at"] > NOW - WEEK}
    for order in recent.values():
        order["amount"] *= 100
    for item in business.items:
        item["product_id"] += 1000 * (item["order_id"] in recent)
    business.write()
    for _ in range(2):
        service = project.serve()
        drift = sampled(service)
        shown = metrics(service)
        assert shown["cutline_feature_drift", "ord_mean"] > 1
        assert shown["cutline_feature_drift", "ord_n"] < 0.1
        assert shown["cutline_feature_null_ratio", "ord_worth"] == 1
        assert shown["cutline_feature_baseline_null_ratio", "ord_worth"] < 0.25
        assert shown["cutline_edge_match_ratio", "products"] < 0.01
        assert shown["cutline_edge_baseline_match_ratio", "products"] == 1
        service.stop()
    cuts = ["--cut", drift["baseline"], "--cut", drift["cut"], "--no-labels"]
    for column in report(project, "profile", *cuts)["columns"]:
        feature = by_name(drift["features"])[column["name"]]
        assert feature["psi"] == pytest.approx(column["cuts"][1]["psi"])


def test_old_rows_do_not_hide_a_join_that_has_just_broken(project):
    business = recent_business(project, days=60)
    business.settings["compute_period"] = "365d"
    recent = {order["id"] for order in business.orders if order["placed_at"] > NOW - WEEK}
    for item in business.items:
        item["product_id"] += 1000 * (item["order_id"] in recent)
    business.write()
    edge = by_name(sampled(project.serve())["edges"], "to")["products"]
    assert edge["days"] <= 7 and edge["match_rate"] < 0.01 and edge["baseline_match_rate"] == 1


def test_the_baseline_may_be_a_fixed_cut_and_new_records_are_seen(project):
    business = recent_business(project)
    business.write()
    fixed = f"{NOW - timedelta(10):%Y-%m-%d}T00:00:00Z"
    service = project.serve("--drift-baseline", fixed, "--drift-every", "1s")
    assert sampled(service)["baseline"] == fixed
    lines = "".join(f"{-i},{i},1e6,{NOW - timedelta(hours=1)}\n" for i in range(1, 600))
    project.write("data/orders.csv", lines, mode="a")
    eventually(lambda: metrics(service)["cutline_feature_drift", "ord_mean"] > 1)
    service.stop()
    assert "--drift-baseline" in project.refusal(
        "run", "--listen", "127.0.0.1:0", "--drift-baseline", "soon", status=2
    )


def test_there_is_no_baseline_before_the_data_begins(project):
    recent_business(project, days=3).write()
    drift = sampled(project.serve())
    assert drift["baseline"] is None and drift["rows"] == 600
    assert {feature["psi"] for feature in drift["features"]} == {None}


def test_an_event_graph_compares_its_latest_day(project):
    start = datetime(2024, 1, 1)
    rows = [
        {"id": i, 'a"b': i % 10 + 20 * (i >= 2700), "at": start + i * timedelta(1) / 300}
        for i in range(3000)
    ]
    write_tables(project, {"things": rows})
    graph = table_graph("data/things.csv", {'a"b': "int", "at": "timestamp"}, date_key="at")
    project.graph({**graph, "grain": "event"})
    service = project.serve()
    assert sampled(service)["rows"] == 300
    assert metrics(service)["cutline_feature_drift", 't_a"b'] > 1


def test_a_value_that_fails_stalls_only_the_sampling(project):
    project.write("things.csv", "id,x\n1,9223372036854775807\n2,1\n")
    project.graph(table_graph("things.csv", {"x": "int"}, post_join_annotations="x + 1 as y"))
    service = project.serve()
    assert "t_y" in sampled(service)["trouble"]
    assert metrics(service)["cutline_sampling_stalled",] == 1
    assert service.features(2)["t_y"] == 2


@pytest.fixture
def silent_port():
    """It is the test's own, and takes no connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_the_alert_rules_name_real_metrics(project, silent_port):
    business = recent_business(project)
    business.settings |= {
        "snapshots": {"to": "snapshots", "every": "1d"},
        "log": {"to": "served"},
        "sink": {"to": f"kafka://127.0.0.1:{silent_port}/features"},
    }
    business.write()
    service = project.serve()
    sampled(service)
    named = set(re.findall(r"cutline_\w+", (ROOT / "examples/prometheus-alerts.yml").read_text()))
    # tests/kafka/test_worker_answers.py sees the one that only a group has.
    assert named - {name for name, *_ in metrics(service)} == {"cutline_checkpoints_stalled"}
    service.stop()
