"""A graph of events, some of which are recorded as they are scored; and its oracle."""

import re
import time
from typing import NamedTuple

from tests.kafka.market import HOUR, iso, total
from tests.simulation.differences import assert_same
from tests.simulation.shop import TIME
from tests.simulation.topics import PARTITIONS

CARDS, MERCHANTS, PERIOD_HOURS = 8, 3, 20
FIELDS = ("id", "card", "merchant", "amount", "at")


class Variant(NamedTuple):
    spend_hours: int  # A reduction.
    has_merchants: bool  # An index.


class Payments:
    """Even cards pay through Kafka, in one partition each. Odd ones are recorded, and some of those
    come through Kafka afterwards. So a card's own history is whole whenever it is asked for."""

    key, has_labels = "p_id", False
    nodes = ("payments",)

    def __init__(self, rng, topics, _is_group):
        self._rng, self._topics = rng, topics
        self.records = {"payments": []}
        self._to_send_again = []

    @staticmethod
    def draw_variant(rng):
        return Variant(rng.choice([2, 5, 11]), rng.random() < 0.5)

    @staticmethod
    def variant_of(row):
        return Variant(int(re.search(r"c_spend_(\d+)h", " ".join(row))[1]), "m_n" in row)

    def graph(self, variant):
        spend = {"select": "sum(amount) as spend", "windows": [f"{variant.spend_hours}h"]}
        nodes = {
            "payments": {
                "source": self._topics.address("payments"),
                "prefix": "p",
                "primary_key": "id",
                "date_key": "at",
                "columns": dict.fromkeys(FIELDS, "int") | {"at": TIME},
                "exclude": list(FIELDS[1:]),
            },
            "cards": {"rows": "payments", "prefix": "c", "reduce": ["count(*) as n", spend]},
        }
        edges = [{"from": "payments.card", "to": "cards.card"}]
        if variant.has_merchants:
            nodes["merchants"] = {"rows": "payments", "prefix": "m", "reduce": "count(*) as n"}
            edges.append({"from": "payments.merchant", "to": "merchants.merchant"})
        settings = {"parent": "payments", "grain": "event", "compute_period": f"{PERIOD_HOURS}h"}
        return settings | {"nodes": nodes, "edges": edges}

    def _draw(self, now, is_odd):
        pick, payments = self._rng.randrange, self.records["payments"]
        at = max(now, payments[-1]["at"] + 1) if payments else now
        values = (len(payments), pick(is_odd, CARDS, 2), pick(MERCHANTS), pick(1, 99), at)
        payments.append(dict(zip(FIELDS, values, strict=True)))
        return payments[-1]

    def send_hour(self, now):
        for payment in [self._draw(now, is_odd=False) for _ in range(4)] + self._to_send_again:
            self._topics.send("payments", payment, payment["card"] % PARTITIONS)
        self._to_send_again = []

    def draw_request(self, now):
        payment = self._draw(now, is_odd=True)
        body = {"rows": [payment.copy()], "record": True}
        self._to_send_again += [payment.copy() for _ in range(self._rng.randrange(3))]

        def take(answer):
            self._check_card(answer["rows"][0])
            payment["since"] = time.monotonic()

        return "/v1/features", body, take

    def keys(self):
        return [payment["id"] for payment in self.records["payments"]]

    def _row(self, variant, payment):
        """The graph, by hand."""
        earlier = self.records["payments"][: payment["id"]]

        def history(column, hours):
            start = payment["at"] - hours * HOUR
            return [e for e in earlier if e["at"] >= start and e[column] == payment[column]]

        return {
            "p_id": payment["id"],
            "c_n": len(history("card", PERIOD_HOURS)),
            f"c_spend_{variant.spend_hours}h": total(
                each["amount"] for each in history("card", variant.spend_hours)
            ),
            **({"m_n": len(history("merchant", PERIOD_HOURS))} if variant.has_merchants else {}),
        }

    def snapshot_rows(self, variant, _records, previous_cut, cut, _labels):
        payments = (each for each in self.records["payments"] if previous_cut <= each["at"] < cut)
        return {str(each["id"]): self._row(variant, each) for each in payments}

    def rows(self, variant, records, cut, labels=False):
        return self.snapshot_rows(variant, records, 0, cut, labels)

    def _check_card(self, row):
        """A merchant's history may lack the payments of other partitions."""
        payment = self.records["payments"][row["p_id"]]
        assert row.get("cut_date", iso(payment["at"])) == iso(payment["at"])
        wanted = self._row(self.variant_of(row)._replace(has_merchants=False), payment)
        assert_same({name: row[name] for name in wanted}, wanted, row)

    def check_unsettled(self, rows, promised, _cut):
        known = [row for row in rows if row["known"]]
        lost = {each["id"] for each in promised["payments"]} - {row["p_id"] for row in known}
        assert not lost, lost
        for row in known[-30:]:
            self._check_card(row)

    def check_sink(self, last_rows, _variant, _cut):
        assert not (differing := set(last_rows) ^ set(map(str, self.keys()))), differing
        for row in last_rows.values():
            self._check_card(row)
