"""A shop that is open now: orders go to a real broker, and a service keeps their features fresh."""

import argparse
import contextlib
import json
import os
import random
import shutil
import signal
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from confluent_kafka import Producer

from tools.broker import Broker
from tools.service import Service

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "build" / "cutline"
CUSTOMERS = 500
PRICES = {"tea": 4.5, "jam": 3.25, "bread": 2.1, "cheese": 7.8}


def write_tables(folder: Path, rng: random.Random) -> None:
    customers = [f"{key},{rng.choice(['BR', 'DE', 'IN', 'JP'])}" for key in range(CUSTOMERS)]
    products = [f"{name},{price}" for name, price in PRICES.items()]
    (folder / "customers.csv").write_text("\n".join(["id,country", *customers, ""]))
    (folder / "products.csv").write_text("\n".join(["name,price", *products, ""]))
    shutil.copy(HERE / "graph.yaml", folder)


def place_order(producer: Producer, rng: random.Random) -> None:
    """Low numbers are the regulars, and one order in fifty is reported a minute late."""
    customer = int(CUSTOMERS * rng.random() ** 3)
    placed_at = datetime.now(UTC) - timedelta(minutes=rng.random() < 0.02)
    order = {
        "customer_id": customer,
        "product": rng.choice(list(PRICES)),
        "quantity": rng.randint(1, 4),
        "placed_at": placed_at.isoformat(),
    }
    producer.produce("orders", json.dumps(order), str(customer))
    producer.poll(0)


def keep_shop(broker: Broker, service: Service, rng: random.Random, seconds: int) -> None:
    producer = Producer({"bootstrap.servers": broker.address, "log_level": 0})
    for _ in range(0, seconds, 2):
        for _ in range(100):
            place_order(producer, rng)
            time.sleep(0.02)
        row, status = service.features(1), service.get("/v1/status")
        spend, sent = row["ord_spend_5m"] or 0, status["sink"]["messages"]
        print(
            f"customer 1: {row['ord_count_10s']} orders in 10 s, {spend:.2f} spent in 5 min; "
            f"{sent} rows sent, {status['snapshots']['written']} snapshots",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser("./dev live", description=__doc__)
    parser.add_argument("--seconds", type=int, default=3600, help="how long to run; else an hour")
    seconds, rng = parser.parse_args().seconds, random.Random(1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="cutline-live-"))
    write_tables(folder, rng)
    print("Starting a Kafka broker...", flush=True)
    with contextlib.suppress(KeyboardInterrupt), Broker() as broker:
        broker.create_topic("orders", 3)
        broker.create_topic("features", 3, {"cleanup.policy": "compact"})
        command: list[str | Path] = [PROGRAM, "run", "graph.yaml", "--store", "store"]
        service = Service(command, folder, {**os.environ, "BROKER": broker.address})
        try:
            service.wait_for("ready")
            print(
                f"The workbench is at {service.url}, and the topics `orders` and `features` are "
                f"on {broker.address}. Ctrl-C stops it. Try:\n"
                f"  curl '{service.url}/v1/features?key=1'\n"
                f"  build/cutline export --store {folder}/store\n"
                f"  echo tea,100 >> {folder}/products.csv\n"
                f"  ls {folder}/snapshots/*\n",
                flush=True,
            )
            keep_shop(broker, service, rng, seconds)
        finally:
            service.process.terminate()
            service.process.wait()
    print(f"The store, the snapshots and the log stay in {folder}")


if __name__ == "__main__":
    main()
