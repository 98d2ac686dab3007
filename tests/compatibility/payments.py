"""The records behind format_2/payments.tar.gz, which must never change, and their features."""

import json
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

from tests.compatibility.shop import moment

FORGOTTEN_CARD = "c3"


def payment(number, cents):
    return {
        "id": number,
        "card": f"c{number % 2 if number % 3 else number // 3 % 5}",
        "shop": number % 4,
        "ts": str(moment(number * 397 % 1601)),
        "amount": f"{cents / 100:.2f}",
        "kind": ["web", "till", "café"][number % 7 % 3],
    }


FIRST = [payment(number, 7 + number * 131) for number in range(80)]
# These come after rows were served: corrections, a repeat, and late payments.
SECOND = [payment(number, 5 * number) for number in (1, 8, 40, *range(80, 100))] + FIRST[2:3]
RECORDED = [payment(number, 99) for number in (200, 202)]
# The kept store has not read these. One is the source's record of a recorded payment.
UNREAD = [payment(number, 11 * number) for number in (4, 200, *range(100, 110))]
BASKETS = [
    {
        "card": f"c{i % 3}",
        "ts": str(moment(i * 70)),
        "items": [{"weight": i + j} for j in range(i % 4)],
    }
    for i in range(20)
]
ALERTS = [{"card": f"c{i % 2}", "ts": str(moment(i * 200))} for i in range(6)]
SERVED_IDS = [1, 5, 8, 43]


def write_sources(project, payments):
    for name, records in (("payments", payments), ("baskets", BASKETS)):
        project.write(f"{name}.jsonl", "".join(json.dumps(each) + "\n" for each in records))


def earlier(records, key, event):
    return [each for each in records if each[key] == event[key] and each["ts"] < event["ts"]]


def features_of(event, events):
    of_card = earlier(events, "card", event)
    start = str(datetime.fromisoformat(event["ts"]) - timedelta(days=10))
    of_shop = [each for each in earlier(events, "shop", event) if each["ts"] >= start]
    weights = [item["weight"] for each in earlier(BASKETS, "card", event) for item in each["items"]]
    return {
        "pay_amount": Decimal(event["amount"]),
        "card_n": len(of_card),
        "card_spent": sum(Decimal(each["amount"]) for each in of_card) if of_card else None,
        "card_shops": len({each["shop"] for each in of_card}),
        "card_kinds": dict(Counter(each["kind"] for each in of_card)),
        "shop_most_10d": max((Decimal(each["amount"]) for each in of_shop), default=None),
        "line_weight": sum(weights) if weights else None,
        "line_last": weights[-1] if weights else None,
        "alert_n": len(earlier(ALERTS, "card", event)),
    }


def features(later=()):
    """Of each payment, by its id. A later record takes the place of an earlier one."""
    stored = [each for each in FIRST if each["card"] != FORGOTTEN_CARD] + SECOND + RECORDED
    events = {each["id"]: each for each in [*stored, *later]}
    return {key: features_of(event, list(events.values())) for key, event in events.items()}
