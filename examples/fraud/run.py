"""Simulated card payments go from a real broker to a training set, a model and live scoring."""

import argparse
import json
import os
import random
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import lightgbm
import pandas as pd
from confluent_kafka import Producer
from sklearn.metrics import average_precision_score

from examples.fraud.simulate import Payment, Record, Town, as_records, as_request
from tools.broker import Broker
from tools.service import Service, eventually

HERE = Path(__file__).resolve().parent
PROGRAM, GRAPH = HERE.parents[1] / "build" / "cutline", HERE / "graph.yaml"
NOT_FEATURES = ["cut_date", "pay_id", "pay_card_id", "pay_shop_id", "pay_ts", "cb_fraud", "known"]


def send(broker: Broker, topic: str, records: list[Record], key: str) -> None:
    producer = Producer({"bootstrap.servers": broker.address, "log_level": 0})
    for count, record in enumerate(records, 1):
        producer.produce(topic, json.dumps(record), str(record[key]))
        if (count % 50_000 == 0 or count == len(records)) and producer.flush(60) > 0:
            raise RuntimeError(f"the broker did not take the messages of {topic}")


def export(store: Path, *flags: str) -> list[Record]:
    command: list[str | Path] = [PROGRAM, "export", "--store", store, "--format", "jsonl", *flags]
    return list(map(json.loads, subprocess.check_output(command).splitlines()))


def features_of(rows: list[Record]) -> pd.DataFrame:
    return pd.DataFrame(rows).drop(columns=NOT_FEATURES, errors="ignore").astype(float)


def train(rows: list[Record]) -> lightgbm.Booster:
    """On the earlier three quarters, so that the test is of the future, as live scoring is."""
    rows = sorted(rows, key=lambda row: row["pay_id"])
    features, labels = features_of(rows), pd.Series([row["cb_fraud"] for row in rows])
    split = len(rows) * 3 // 4
    settings = {"objective": "binary", "verbose": -1, "learning_rate": 0.05, "lambda_l2": 10}
    model = lightgbm.train(settings, lightgbm.Dataset(features[:split], labels[:split]), 200)
    precision = average_precision_score(labels[split:], model.predict(features[split:]))
    print(f"The training set has {len(rows):,} payments and {features.shape[1]} features.")
    guess = labels[split:].mean()
    print(f"Average precision on its last quarter: {precision:.2f}; a guess gives {guess:.2f}.")
    return model


def score_live(service: Service, payments: list[Payment], first_id: int) -> list[Record]:
    """Each request has no date, so the service gives it the present moment."""
    served = []
    for number, payment in enumerate(payments, first_id):
        body = {"rows": [as_request(number, payment)], "record": True}
        served += service.http.post("/v1/features", json=body).raise_for_status().json()["rows"]
    return served


def deliver_again(broker: Broker, service: Service, served: list[Record]) -> None:
    """The payment system sends the same payments to the topic, as it does all others."""
    names = ["id", "card_id", "shop_id", "amount", "ts"]
    records = service.node("payments")["records"]
    send(
        broker,
        "payments",
        [{name: row[f"pay_{name}"] for name in names} for row in served],
        "card_id",
    )
    eventually(lambda: service.node("payments")["records"] == records + len(served))


def show_scores(model: lightgbm.Booster, payments: list[Payment], served: list[Record]) -> None:
    risks = pd.Series(model.predict(features_of(served)))
    is_fraud = pd.Series([each.is_fraud for each in payments])
    print(
        f"Scored {len(served)} live payments. The mean risk is {risks[is_fraud].mean():.2f} for "
        f"stolen cards, and {risks[~is_fraud].mean():.3f} for the others."
    )


def compare(store: Path, served: list[Record]) -> None:
    exported = export(store, "--no-labels", "--from", served[0]["cut_date"])
    trained = [{**row, "known": True} for row in sorted(exported, key=lambda row: row["pay_id"])]
    if trained != served:
        raise SystemExit("The served rows differ from the exported ones.")
    print(f"Served equals trained: all {len(served)} rows are the same in a later export.")


def run(broker: Broker, folder: Path, count: int) -> None:
    rng, now, store = random.Random(1), datetime.now(UTC), folder / "store"
    town = Town(rng)
    payments, chargebacks = as_records(town.history(now, count), now, rng)
    for topic, records in (("payments", payments), ("chargebacks", chargebacks)):
        broker.create_topic(topic, 3)
        send(broker, topic, records, "shop_id" if records is chargebacks else "card_id")
    print(f"Sent {len(payments):,} payments and {len(chargebacks):,} chargebacks.", flush=True)

    os.environ["BROKER"] = broker.address
    subprocess.run([PROGRAM, "ingest", GRAPH, "--store", store], check=True)
    model = train(export(store, "--final-only"))

    live = [town.ordinary(now) for _ in range(400)]
    for place in range(0, len(live), 40):
        live[place:place] = town.theft(now)
    service = Service([PROGRAM, "run", GRAPH, "--store", store], folder)
    try:
        service.wait_for("ready")
        served = score_live(service, live, len(payments))
        show_scores(model, live, served)
        deliver_again(broker, service, served)
        compare(store, served)
    finally:
        service.process.terminate()
        service.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser("./dev fraud", description=__doc__)
    parser.add_argument("--payments", type=int, default=200_000, help="about how many there are")
    count = parser.parse_args().payments
    print("Starting a Kafka broker...", flush=True)
    with Broker() as broker, tempfile.TemporaryDirectory(prefix="cutline-fraud-") as folder:
        run(broker, Path(folder), count)


if __name__ == "__main__":
    main()
