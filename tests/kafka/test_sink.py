"""Feature rows on a topic, as their entities change."""

import json
import os
import random
import re
import signal
import time
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

from tests.differential.model import Model
from tests.differential.oracle import names
from tests.differential.records import START, draw_records
from tests.differential.trial import assert_same_rows, draw_limits, key_text
from tests.support.program import events_graph
from tools.service import eventually

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:3").split(":")))
SHOP = """
parent: customers
sink: {to: "%s"}
nodes:
  customers:
    source: customers.csv
    prefix: c
    primary_key: id
    columns: {id: int, active: bool}
    filters: active
    exclude: [active]
  orders:
    source: orders.csv
    prefix: o
    primary_key: id
    date_key: ts
    columns: {id: int, customer: int, ts: timestamp}
    reduce: [sum(i_value) as value, {select: count(*) as n, windows: [3s]}]
  items:
    source: items.csv
    prefix: i
    columns: {order_id: int, product: string}
    reduce: sum(p_price) as value
  products:
    source: products.csv
    prefix: p
    primary_key: id
    columns: {id: string, price: int, note: string}
edges:
  - {from: customers.id, to: orders.customer}
  - {from: orders.id, to: items.order_id}
  - {from: items.product, to: products.id, reduce: false}
"""


def ago(seconds):
    return (datetime.now(UTC) - timedelta(seconds=seconds)).isoformat()


def wait_for_round(service):
    """Returns once a round has ended that began after now."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    eventually(lambda: (service.get("/v1/status")["sink"]["cut"] or "") > now)


class Tail:
    def __init__(self, topic):
        self.topic, self.seen = topic, 0

    def news(self, count):
        eventually(lambda: len(self.topic.messages()) >= self.seen + count)
        messages = self.topic.messages()[self.seen :]
        self.seen += len(messages)
        return sorted(
            (key, value and list(json.loads(value).values())[2:]) for key, value in messages
        )


def test_a_row_is_sent_for_each_kind_of_change_and_no_other(project, topic):
    project.graph(SHOP % topic.source)
    project.write("customers.csv", "id,active\n1,true\n2,true\n3,false\n")
    project.write("orders.csv", f"id,customer,ts\n10,1,{ago(99)}\n20,2,{ago(99)}\n30,3,{ago(99)}\n")
    project.write("items.csv", "order_id,product\n10,tea\n30,tea\n")
    project.write("products.csv", "id,price,note\ntea,5,\njam,7,\n")
    service, tail = project.serve(), Tail(topic)
    assert tail.news(2) == [("1", [5, 0]), ("2", [None, 0])]

    project.write("items.csv", "20,jam\n20,jam\n20,jam\n", "a")
    project.write("products.csv", "tea,5,no feature reads this\n", "a")
    assert tail.news(1) == [("2", [21, 0])]
    project.write("products.csv", "tea,6,\n", "a")
    project.write("orders.csv", f"21,2,{ago(-1)}\n", "a")
    assert tail.news(3) == [("1", [6, 0]), ("2", [21, 0]), ("2", [21, 1])]
    assert topic.last_rows()["2"] == {"c_id": 2, "o_value": 21, "o_n_3s": 0}
    project.write("customers.csv", "1,false\n", "a")
    assert tail.news(1) == [("1", None)]

    # What changes while it is stopped is sent when it is back, and nothing else is.
    wait_for_round(service)
    service.stop()
    project.write("customers.csv", "3,true\n", "a")
    project.run("ingest")
    project.run("forget", 2)
    service = project.serve()
    assert tail.news(2) == [("2", None), ("3", [6, 0])]
    project.run("forget", 3)
    assert tail.news(1) == [("3", None)]


def test_avro_rows_follow_a_changed_graph_and_time_alone_sends_none(project, topic, registry):
    def use(reduce):
        graph = events_graph(
            "a.csv", {"x": "int", "ts": "timestamp"}, reduce, "string", date_key="ts"
        )
        project.graph({**graph, "registry": {"url": registry.url}, "sink": {"to": topic.source}})

    use(["auto"])
    project.write("a.csv", f"k,x,ts\nann,4,{ago(99)}\n" + f"big,{2**62},{ago(99)}\n" * 2)
    service = project.serve()
    assert '"big"' in service.wait_for("sink_skipped")["message"]
    wait_for_round(service)
    wait_for_round(service)
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    [row] = {value: deserialize(value) for _, value in topic.messages()}.values()
    served = service.features("ann", cut=row["cut_date"].isoformat())
    assert 99 < row["e_seconds_since_last"] + 1 == served["e_seconds_since_last"] + 1
    service.stop()

    use(["max(x) as most"])
    project.serve()
    wanted = {"ann": {"t_id": "ann", "e_most": 4}, "big": {"t_id": "big", "e_most": 2**62}}
    eventually(lambda: topic.last_rows(deserialize) == wanted)


def test_a_missing_topic_stalls_the_sink_until_it_is_made(project, broker, topic):
    topic.name += "-later"
    project.graph(
        {**events_graph("a.csv", {}, ["count(*) as n"]), "sink": {"to": topic.source + "-later"}}
    )
    project.write("a.csv", "k\n1\n")
    service = project.serve()
    assert "create it" in service.wait_for("sink_stalled")["message"]
    topic.create()
    service.wait_for("sink_recovered")
    assert topic.last_rows() == {"1": {"t_id": 1, "e_n": 1}}


def draw_steady_tree(rng):
    """One with a row for each entity, that only events and windows change. Its days are seconds."""
    while True:
        model = Model(rng)
        text = json.dumps(model.graph(lambda node: f"{node.name}.jsonl"))
        repeats = any(
            node.role == "expanded" and all(step.role != "reduced" for step in node.path())
            for node in model.parent.walk()
        )
        if not repeats and not re.search("cut_date|decayed|auto", text) and model.count > 3:
            return model, json.loads(
                re.sub(
                    r'"(\d+)d"',
                    r'"\1s"',
                    re.sub(r"(_f\d+_\d+)d", r"\1s", re.sub(r"(_label\d+_\d+)d", r"\1s", text)),
                )
            )


def pause_after_round(service):
    """Returns the cut of the round that it has just ended."""
    while True:
        wait_for_round(service)
        cut = service.get("/v1/status")["sink"]["cut"]
        service.process.send_signal(signal.SIGSTOP)
        if time.time() < datetime.fromisoformat(cut).timestamp() + 0.95:
            return cut
        service.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("seed", SEEDS)
def test_on_random_trees_the_topic_is_the_export_at_its_cut(project, new_topic, seed):
    rng, topic = random.Random(seed), new_topic(2)
    model, graph = draw_steady_tree(rng)
    project.graph({**graph, "sink": {"to": topic.source}})
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=22)

    def as_text(time):
        return (
            start + timedelta(seconds=(time - START).days, microseconds=time.microsecond)
        ).isoformat()

    nodes = [node for node in model.parent.walk() if node.has_source]
    lines = {
        node.name: [
            json.dumps(record, default=as_text) + "\n" for record in draw_records(rng, node)
        ]
        for node in nodes
    }

    def add_lines(name, count):
        project.write(f"{name}.jsonl", "".join(lines[name][:count]), "a")
        del lines[name][:count]

    for name in lines:
        add_lines(name, len(lines[name]) // 2)
    project.limits = {**draw_limits(rng), "agenda_cuts": rng.choice([2, 100])}
    service, checks = project.serve(), []
    for step in range(5):
        add_lines(rng.choice(nodes).name, rng.choice([0, 1, 3, 20]))
        if step == 3:
            service.kill()
            service = project.serve()
        for node in service.get("/v1/status")["nodes"][not model.parent.has_source :]:
            count = (project.folder / f"{node['name']}.jsonl").read_text().count("\n")
            eventually(
                lambda node=node, count=count, service=service: (
                    service.node(node["name"])["records"] == count
                )
            )
        cut = pause_after_round(service)
        rows = topic.last_rows()
        service.process.send_signal(signal.SIGCONT)
        asked = {"sql": "select * from features", "cut": cut, "no_labels": True}
        checks.append((rows, service.http.post("/v1/query", json=asked).json()["rows"]))

    for rows, wanted in checks:
        assert_same_rows(
            list(rows.values()),
            [{name: row[name] for name in row if name != "cut_date"} for row in wanted],
        )
        assert list(rows) == [
            key_text([row[name] for name in names(model.parent, model.parent.key)])
            for row in rows.values()
        ]
    if len({json.dumps(rows) for rows, _ in checks}) == 1:
        pytest.skip("no row of this tree changed")
