"""Feature rows on a topic, as their entities change."""

import json
from datetime import UTC, datetime, timedelta

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

from tests.support.program import events_graph
from tools.service import eventually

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
    [(_, value), withdrawn] = sorted(topic.messages(), key=lambda message: message[0])
    assert withdrawn == ("big", None)
    row = deserialize(value)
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
