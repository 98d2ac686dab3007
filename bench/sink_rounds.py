"""Whether a sink's round costs as much as the entities that it affects, or as the tables."""

import json
from pathlib import Path

import yaml
from confluent_kafka import Consumer, TopicPartition

from bench import busy_keys, data
from bench.measure import BUILD, Bench, ingest_anew, report
from tools.broker import Broker
from tools.service import Service, eventually

CHANGES = 10
FEATURES = ["sum(quantity * p_price) as spend", "sum(i_weight) as weight"]


def cpu_seconds(service: Service) -> float:
    tasks = Path(f"/proc/{service.process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def change(service: Service, path: Path, line: str) -> None:
    sent = service.get("/v1/status")["sink"]["messages"]
    with path.open("a") as file:
        file.write(line)
    eventually(lambda: service.get("/v1/status")["sink"]["messages"] > sent)


def check_last_message(service: Service, broker: Broker, topic: str) -> None:
    consumer = Consumer({"bootstrap.servers": broker.address, "group.id": topic})
    _, end = consumer.get_watermark_offsets(TopicPartition(topic, 0))
    consumer.assign([TopicPartition(topic, 0, end - 1)])
    message = consumer.poll(30)
    consumer.close()
    assert message
    sent = json.loads(message.value() or b"")
    served = service.features(sent["user_id"])
    assert (sent["e_spend"], sent["e_weight"]) == (served["e_spend"], served["e_weight"])


def time_changes(bench: Bench, broker: Broker, count: int) -> dict[str, float]:
    """Each product is in about 20 rows, and each entity has about 10."""
    folder, topic = bench.folder / "rounds", f"rounds_{count}"
    data.write(folder, busy_keys.tables(count, count // 10, count // 20))
    broker.create_topic(topic)
    path = busy_keys.write_graph(folder, FEATURES)
    sink = {"to": f"kafka://{broker.address}/{topic}", "every": "1s"}
    path.write_text(yaml.safe_dump({**yaml.safe_load(path.read_text()), "sink": sink}))
    ingest_anew(path, folder / "store")
    service = Service([BUILD / "cutline", "run", path, "--store", "store"], folder)
    costs = {}
    try:
        service.wait_for("ready")
        eventually(lambda: service.get("/v1/status")["sink"]["cut"], 600)
        for name, file in (("a lookup", "products.csv"), ("a grandchild", "items.csv")):
            change(service, folder / file, "1,1000\n")  # The first one builds the index.
            before = cpu_seconds(service)
            for number in range(2, 2 + CHANGES):
                change(service, folder / file, f"{number},1000\n")
            costs[name] = (cpu_seconds(service) - before) / CHANGES
            check_last_message(service, broker, topic)
    finally:
        service.kill()
    return costs


def rounds(bench: Bench) -> None:
    """A service's CPU time for one change below 3M rows, and below a tenth of them."""
    with Broker() as broker:
        small, large = (time_changes(bench, broker, bench.rows(n)) for n in (300_000, 3_000_000))
    for name, cost in large.items():
        ours, theirs = (f"{each * 1e3:.0f} CPU ms" for each in (cost, small[name]))
        ratio = f"{cost / small[name]:.2f} times its time"
        report(
            f"a sink's round after a change to {name}", ours, "a tenth of the rows", theirs, ratio
        )
