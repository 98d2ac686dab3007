"""A seeded business with no leak, in whose tables and graph a test plants one."""

import json
import random
from datetime import datetime, timedelta

from tests.support.discovery import write_tables

START = datetime(2024, 1, 1)
CUTS = ["--from", "2024-03-01", "--to", "2024-05-01", "--every", "1mo"]


class Subscribers:
    """Customers place orders, of items, of products. About a third of them default."""

    def __init__(self, project, count=600, start=START, days=180):
        self.project = project
        self.chance = chance = random.Random(7)
        self.products = [{"id": i, "price": chance.randrange(100, 9000) / 100} for i in range(30)]
        self.customers = [
            {
                "id": i,
                "name": f"customer {i}",
                "plan": chance.choice(["basic", "basic", "plus", "family", ""]),
                "defaulted": chance.random() < 0.3,
            }
            for i in range(count)
        ]
        self.orders = [
            {
                "id": i,
                "customer_id": chance.randrange(count),
                "amount": round(chance.lognormvariate(3, 1), 2),
                "placed_at": start + timedelta(minutes=chance.randrange(days * 1440)),
            }
            for i in range(6 * count)
        ]
        self.items = [
            {"order_id": order["id"], "product_id": chance.randrange(30)}
            for order in self.orders
            for _ in range(chance.randint(1, 2))
        ]
        self.nodes = {
            "customers": {
                "prefix": "cust",
                "primary_key": "id",
                "columns": {"id": "int", "name": "string", "plan": "string", "defaulted": "bool"},
                "labels": ["defaulted"],
            },
            "orders": {
                "prefix": "ord",
                "date_key": "placed_at",
                "columns": {
                    "id": "int",
                    "customer_id": "int",
                    "amount": "float",
                    "placed_at": "timestamp",
                },
                "reduce": [
                    {"select": "count(*) as n, sum(amount) as spend", "windows": ["30d"]},
                    "max(placed_at) as last_at",
                    "sum(item_worth) as worth",
                ],
                "labels": ["sum(amount) as next_spend"],
            },
            "items": {
                "prefix": "item",
                "columns": {"order_id": "int", "product_id": "int"},
                "reduce": ["sum(prod_price) as worth"],
            },
            "products": {
                "prefix": "prod",
                "primary_key": "id",
                "columns": {"id": "int", "price": "float"},
            },
        }
        self.edges = [
            {"from": "customers.id", "to": "orders.customer_id"},
            {"from": "orders.id", "to": "items.order_id"},
            {"from": "items.product_id", "to": "products.id", "reduce": False},
        ]
        self.settings = {"label_period": "30d"}

    def add_column(self, node, name, declared, value_of):
        self.nodes[node]["columns"][name] = declared
        for row in getattr(self, node):
            row[name] = value_of(row)

    def write(self):
        write_tables(self.project, {name: getattr(self, name) for name in self.nodes})
        nodes = {name: {"source": f"data/{name}.csv", **node} for name, node in self.nodes.items()}
        graph = {"parent": "customers", **self.settings, "nodes": nodes, "edges": self.edges}
        self.project.graph(graph)

    def ingest(self):
        self.write()
        self.project.run("ingest")


def report(project, verb, *arguments):
    """An audit's exit status must say whether it found a leak."""
    done = project.attempt(verb, "--format", "json", *arguments)
    assert done.stdout, done.stderr
    answer = json.loads(done.stdout)
    assert done.returncode == (answer.get("leaks", 0) > 0), done.stderr
    return answer
