"""A service that is killed again and again, while its broker and its registry are restarted."""

import json
import random
import re
import signal
import threading
import time
from collections import defaultdict
from datetime import datetime

import pytest
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

from tests.kafka.market import DAY, HOUR, by_key, iso, latest, total
from tools.service import eventually

KILLS, HOURS, PARTITIONS = 50, 480, 3
FIELDS = {
    "customers": ["id", "tier", "at"],
    "orders": ["id", "customer", "amount", "ts", "at"],
    "items": ["order_id", "product", "at"],
    "products": ["id", "price", "at"],
}
GRAPH = """
parent: customers
closed: left
compute_period: 9d
label_period: 2d
lateness: 3h
registry: {{url: "{registry}"}}
sink: {{to: "{features}"}}
snapshots: {{to: out, every: 1d, from: "{first_cut}", format: jsonl}}
nodes:
  customers:
    source: {customers}
    prefix: c
    primary_key: id
    date_key: at
    columns: {{id: int, tier: int, at: &time {{type: timestamp, unit: s}}}}
    exclude: [at]
    filters: tier > 0
  orders:
    source: {orders}
    prefix: o
    primary_key: id
    date_key: ts
    version_key: at
    deleted: amount = 0
    columns: {{id: int, customer: int, amount: int, ts: *time, at: *time}}
    reduce: [count(*) as n, sum(i_value) as value, {{select: sum(amount) as spend, windows: [3d]}}]
    labels: count(*) as next
  items:
    source: {items}
    prefix: i
    date_key: at
    columns: {{order_id: int, product: int, at: *time}}
    reduce: sum(p_price) as value
  products:
    source: {products}
    prefix: p
    primary_key: id
    date_key: at
    columns: {{id: int, price: int, at: *time}}
edges:
  - {{from: customers.id, to: orders.customer}}
  - {{from: orders.id, to: items.order_id}}
  - {{from: items.product, to: products.id, reduce: false}}
"""


def oracle(records, cut, labels=False):
    """The graph above, by hand."""
    prices = {key: each["price"] for key, each in latest(records["products"], cut).items()}
    values = defaultdict(list)
    for item in records["items"]:
        if cut - 9 * DAY <= item["at"] < cut:
            values[item["order_id"]].append(prices.get(item["product"]))

    def orders_between(start, end):
        found = defaultdict(list)
        for order in latest(records["orders"], end).values():
            if order["amount"] and start <= order["ts"] < end:
                found[order["customer"]].append(order)
        return found

    past, future = orders_between(cut - 9 * DAY, cut), orders_between(cut, cut + 2 * DAY)
    return {
        str(key): {
            "c_id": key,
            "c_tier": customer["tier"],
            "o_n": len(past[key]),
            "o_value": total(total(values[order["id"]]) for order in past[key]),
            "o_spend_3d": total(
                order["amount"] for order in past[key] if order["ts"] >= cut - 3 * DAY
            ),
            **({"o_next": len(future[key])} if labels else {}),
        }
        for key, customer in latest(records["customers"], cut).items()
        if customer["tier"] > 0
    }


class Shop:
    """Produces an hour at a time, up to half an hour ago, so no window's edge passes meanwhile."""

    def __init__(self, topics, registry):
        self.rng, self.topics = random.Random(5), topics
        self.start = int(time.time()) - HOURS * HOUR + HOUR // 2
        self.records = {name: [] for name in FIELDS}
        self.hours_due = 0
        self.producer = Producer(
            {
                "bootstrap.servers": topics["orders"].broker.address,
                "enable.idempotence": True,
                "reconnect.backoff.max.ms": 300,
                "log_level": 0,
            }
        )
        self.serializers = {}
        for name, fields in FIELDS.items():
            schema = {
                "type": "record",
                "name": name,
                "fields": [{"name": field, "type": "long"} for field in fields],
            }
            self.serializers[name] = topics[name].serializer(registry, schema)
            self.serializers[name](dict.fromkeys(fields, 0))  # It registers the schema.

    def send(self, name, now, *values):
        is_late = self.rng.random() < 0.03
        record = dict(zip(FIELDS[name], (*values, now - is_late * DAY), strict=True))
        value = self.serializers[name](record)
        record |= {"is_late": is_late, "partition": self.rng.randrange(PARTITIONS)}
        self.records[name].append(record)
        self.producer.produce(
            self.topics[name].name,
            value,
            partition=record["partition"],
            on_delivery=lambda _, message: record.update(offset=message.offset()),
        )

    def send_hour(self, now):
        pick, orders = self.rng.randrange, self.records["orders"]
        self.send("products", now, pick(40), pick(100))
        for _ in range(5):
            self.send("customers", now, pick(600), pick(6))
        for _ in range(30):
            self.send("orders", now, len(orders), min(pick(600), pick(600)), pick(1, 50), now)
        for changed in self.rng.choices(orders[-3000:], k=5):
            self.send("orders", now, changed["id"], pick(600), pick(3), changed["ts"])
        for order in self.rng.choices(orders[-500:], k=60):
            self.send("items", now, order["id"], pick(40))
        assert self.producer.flush(120) == 0

    def run(self):
        for hour in range(HOURS):
            while hour >= self.hours_due:
                time.sleep(0.01)
            self.send_hour(self.start + hour * HOUR)
            time.sleep(0.04)


def wait_for_the_sink(service):
    """So that later kills find rows in the topic to put right, however slow the machine is."""
    eventually(lambda: re.search(r"sink_messages_total [1-9]", service.http.get("/metrics").text))


def kill_again_and_again(project, shop, broker, registry):
    """Returns the snapshots' manifests, as each was when first seen."""
    rng, manifests, restarts = random.Random(7), {}, []
    for kill in range(KILLS):
        shop.hours_due = (kill + 1) * HOURS // KILLS
        project.limits = {
            "flush_bytes": rng.choice([50000, 10**6]),
            "merge_runs": 3,
            "history_rows": 30,
        }
        service = project.serve(until="ready" if kill % 3 == 0 or kill in (20, 35) else None)
        if kill == 20:
            broker.kill()
            restarts.append(threading.Thread(target=broker.start))
            restarts[0].start()
        if kill == 35:
            broker.kill()
            broker.start()
            eventually(
                lambda service=service: service.node("items")["records"] == 60 * shop.hours_due
            )
        if kill in (6, 15, 39, 45):
            wait_for_the_sink(service)
        if kill % 9 == 1:
            registry.stop()
        time.sleep(rng.uniform(0, 1))
        if kill % 9 == 1:
            registry.start()
            time.sleep(rng.uniform(0, 0.5))
        service.kill()
        assert service.process.returncode == -signal.SIGKILL, service.log()
        for path in project.folder.glob("out/*/2*/manifest.json"):
            manifests.setdefault(path, path.read_text())
    restarts[0].join()
    return manifests


def check_snapshot(path, records):
    manifest = json.loads((path / "manifest.json").read_text())
    cut = datetime.fromisoformat(manifest["cut"]).timestamp()
    end = cut + 2 * DAY * manifest["labels"]
    seen = {}
    for name, streams in manifest["positions"].items():
        ends = {stream["number"]: stream["next"] for stream in streams}
        seen[name] = [each for each in records[name] if each["offset"] < ends[each["partition"]]]
        on_time = [
            sum(each["at"] < end and not each["is_late"] for each in some)
            for some in (seen[name], records[name])
        ]
        assert on_time[0] == on_time[1]
    rows = [json.loads(line) for line in (path / manifest["file"]).read_text().splitlines()]
    assert by_key(rows) == oracle(seen, cut, manifest["labels"])
    assert len(rows) == manifest["rows"] > 0


@pytest.mark.peers
def test_the_store_the_sink_and_the_snapshots_end_up_as_the_oracle_s(
    project, broker, faulty_registry, new_topic
):
    topics = {name: new_topic(PARTITIONS) for name in [*FIELDS, "features"]}
    shop = Shop(topics, faulty_registry)
    sources = {name: topic.source for name, topic in topics.items()}
    project.graph(
        GRAPH.format(registry=faulty_registry.url, first_cut=iso(shop.start + DAY), **sources)
    )
    load = threading.Thread(target=shop.run, daemon=True)
    load.start()
    manifests = kill_again_and_again(project, shop, broker, faulty_registry)
    load.join()
    assert len(manifests) > 10

    service = project.serve()
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": faulty_registry.url}))
    wanted = oracle(shop.records, time.time())
    eventually(lambda: topics["features"].last_rows(deserialize) == wanted)
    eventually(lambda: len(list(project.folder.glob("out/*/2*"))) == 19 + 17)
    service.stop()

    assert {path: path.read_text() for path in manifests} == manifests
    for path in project.folder.glob("out/*/2*"):
        check_snapshot(path, shop.records)
    for day in (3, 11, 19):
        cut = shop.start + day * DAY
        rows = project.rows("export", "--cut", iso(cut), "--complete-until", iso(cut + 2 * DAY))
        assert by_key(rows) == oracle(shop.records, cut, True)
    counts = {node["name"]: (node["rows"], node["rejects"]) for node in project.status()["nodes"]}
    assert counts == {name: (len(records), 0) for name, records in shop.records.items()}
    project.run("verify")
