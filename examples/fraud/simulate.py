"""Card payments with two kinds of fraud: stolen cards, and shops whose terminal is compromised."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

CARDS, SHOPS, DAYS = 1000, 300, 90
Record = dict[str, Any]


@dataclass(frozen=True)
class Payment:
    card: int
    shop: int
    time: datetime
    amount: float
    is_fraud: bool = False


class Town:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.means = [rng.uniform(10, 120) for _ in range(CARDS)]
        self.usual_shops = [rng.sample(range(SHOPS), 8) for _ in range(CARDS)]

    def ordinary(self, time: datetime) -> Payment:
        rng = self.rng
        card = rng.randrange(CARDS)
        shop = rng.choice(self.usual_shops[card]) if rng.random() < 0.85 else rng.randrange(SHOPS)
        return Payment(card, shop, time, round(self.means[card] * rng.lognormvariate(0, 0.6), 2))

    def theft(self, start: datetime) -> list[Payment]:
        """A burst of large payments with one card, at shops that it may never have used."""
        rng = self.rng
        card = rng.randrange(CARDS)
        return [
            Payment(
                card,
                rng.randrange(SHOPS),
                start + timedelta(minutes=10 * turn),
                round(self.means[card] * rng.lognormvariate(0.7, 0.6), 2),
                is_fraud=True,
            )
            for turn in range(rng.randint(2, 7))
        ]

    def history(self, end: datetime, count: int) -> list[Payment]:
        rng = self.rng

        def some_time() -> datetime:
            return end - timedelta(days=DAYS * rng.random(), hours=2)

        compromised = {shop: some_time() for shop in rng.sample(range(SHOPS), 12)}
        payments = [each for _ in range(count // 600) for each in self.theft(some_time())]
        for each in (self.ordinary(some_time()) for _ in range(count)):
            since = each.time - compromised.get(each.shop, end)
            is_fraud = timedelta(0) < since < timedelta(28) and rng.random() < 0.5
            payments.append(Payment(each.card, each.shop, each.time, each.amount, is_fraud))
        return sorted(payments, key=lambda each: each.time)


def as_request(number: int, payment: Payment) -> Record:
    return {
        "id": number,
        "card_id": payment.card,
        "shop_id": payment.shop,
        "amount": payment.amount,
    }


def as_records(
    payments: list[Payment], end: datetime, rng: random.Random
) -> tuple[list[Record], list[Record]]:
    """The payments, and the chargebacks that have been filed by `end`, each 1 to 12 days late."""
    records, chargebacks = [], []
    for number, each in enumerate(payments):
        records.append({**as_request(number, each), "ts": each.time.isoformat()})
        filed = each.time + timedelta(rng.uniform(1, 12))
        if each.is_fraud and filed < end:
            chargebacks.append(
                {"payment_id": number, "shop_id": each.shop, "ts": filed.isoformat()}
            )
    return records, sorted(chargebacks, key=lambda each: each["ts"])
