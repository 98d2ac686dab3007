"""A seeded graph with a feature of each type, and those features worked out in plain Python."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from tests.support.discovery import write_tables

START, END = datetime(2024, 1, 1, tzinfo=UTC), datetime(2025, 1, 1, tzinfo=UTC)
BIG_KEY, UNKNOWN_KEY = 2**62 + 1, 999
TOKEN, GUEST_TOKEN = "a-token-of-enough-letters", "a-token-for-the-guest-role"
GRAPH = """
parent: customers
timezone: America/New_York
label_period: 1d
log: {to: served}
nodes:
  customers:
    source: data/customers.csv
    prefix: cust
    primary_key: id
    columns: {id: int, name: string, is_member: bool, score: float}
  orders:
    source: data/orders.csv
    prefix: ord
    date_key: at
    roles: [sales]
    columns: {customer_id: int, at: timestamp, price: "decimal(12,2)", kind: string}
    reduce:
      - count(*) as n, sum(price) as spend, max(at) as last_at
      - last_k(price, 2) as prices, last_k(at, 2) as times
      - last_k(kind, 2) filter (where kind = 'rare') as rare
      - {select: count(*) as kinds, by: kind}
      - {select: "last_k(price, 1) filter (where price > 50) as dear", by: kind}
    labels: count(*) as next
edges:
  - {from: customers.id, to: orders.customer_id}
"""


class Visitors:
    def __init__(self, project):
        chance = random.Random(5)
        self.customers = [
            {
                "id": key,
                "name": chance.choice(["Ann", 'B"o\\', "Çem", "null", "7", None]),
                "is_member": chance.choice([True, False, None]),
                "score": chance.choice([0.0, 3.0, 0.1, 1e22, float("inf"), None]),
            }
            for key in [*range(30), BIG_KEY]
        ]
        self.orders = [
            {
                # The key 30 has orders, and is no customer.
                "customer_id": chance.choice([*range(5, 31), BIG_KEY]),
                "at": START + timedelta(hours=hour, microseconds=chance.choice([0, 999_999])),
                "price": Decimal(chance.randrange(10_000)).scaleb(-2),
                "kind": chance.choice(["food", "toys"] * 5 + ["rare"]),
            }
            for hour in range(150)
        ]
        self.keys = [*range(31), BIG_KEY, UNKNOWN_KEY]
        self.names = list(self.features(0))
        self.references = [f"customers:{name}" for name in self.names]
        write_tables(project, {"customers": self.customers, "orders": self.orders})
        project.graph(GRAPH)
        project.write("tokens", f"{TOKEN}\n{GUEST_TOKEN} guest\n")

    def features(self, key, cut=END, time_of=lambda time: time):
        """As Feast has them: a decimal is a float, and an empty list or map is None."""
        own = next((row for row in self.customers if row["id"] == key), {})
        orders = [row for row in self.orders[::-1] if row["customer_id"] == key and row["at"] < cut]
        kinds = [row["kind"] for row in orders]

        def dear(kind):
            rows = [row for row in orders if row["kind"] == kind and row["price"] > 50]
            return [float(row["price"]) for row in rows[:1]] or None

        return {
            **{f"cust_{name}": own.get(name) for name in ("name", "is_member", "score")},
            "ord_n": len(orders),
            "ord_spend": float(sum(row["price"] for row in orders)) if orders else None,
            "ord_last_at": time_of(orders[0]["at"]) if orders else None,
            "ord_prices": [float(row["price"]) for row in orders[:2]] or None,
            "ord_times": [time_of(row["at"]) for row in orders[:2]] or None,
            "ord_rare": [kind for kind in kinds if kind == "rare"][:2] or None,
            "ord_kinds": {kind: kinds.count(kind) for kind in sorted(kinds)} or None,
            "ord_dear": {kind: dear(kind) for kind in sorted(kinds)} or None,
        }

    def served(self, keys):
        """The columns of a lookup of now, whose times are whole seconds."""
        rows = [self.features(key, time_of=lambda time: int(time.timestamp())) for key in keys]
        return {name: [row[name] for row in rows] for name in self.names}
