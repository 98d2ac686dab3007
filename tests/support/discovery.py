"""Runs `cutline discover`, and makes up a shop's tables for it."""

import csv
import io
import random
from datetime import datetime, timedelta

import yaml


class Discovered:
    def __init__(self, text, doubts):
        self.text = text
        self.doubts = doubts
        self.graph = yaml.safe_load(text)
        self.nodes = self.graph["nodes"]
        self.edges = {
            (str(edge["from"]), str(edge["to"])): edge.get("reduce", True)
            for edge in self.graph.get("edges", [])
        }
        self.comments = " ".join(
            line.strip()[2:] for line in text.splitlines() if line.strip().startswith("#")
        )

    def has_doubt(self, words):
        """It must be both said and written."""
        return words in self.doubts and words in self.comments


def discover(project, *arguments):
    (project.folder / "graph.yaml").unlink(missing_ok=True)
    done = project.run("discover", *arguments, "-o", "graph.yaml")
    return Discovered((project.folder / "graph.yaml").read_text(), done.stderr)


def training_set(project):
    """The other two commands. Only final labels are exported."""
    project.run("ingest")
    return project.rows("export", "--final-only")


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def shop_tables():
    chance = random.Random(1)
    start = datetime(2024, 1, 1)
    customers = [
        {
            "id": number,
            "zip": f"{chance.randrange(3000):05}",
            "birth_date": f"{1950 + number}-03-04",
            "signed_up_at": start - timedelta(days=number),
            "last_login": start + timedelta(days=300 + number),
            "is_member": chance.choice(["yes", "no"]),
        }
        for number in range(1, 41)
    ]
    products = [{"sku": f"P-{number}", "price": number + 0.5} for number in range(12)]
    times = sorted(start + timedelta(minutes=chance.randrange(400 * 1440)) for _ in range(300))
    orders = [
        {
            "order_id": 1000 + number,
            "customer_id": chance.randint(1, 38),
            "shipped_at": time + timedelta(days=2),
            "placed_at": time,
            "amount": chance.randrange(100, 9000) / 100,
        }
        for number, time in enumerate(times)
    ]
    items = [
        {
            "order_id": order["order_id"],
            "line_no": line,
            "sku": chance.choice(products)["sku"],
            "quantity": chance.randint(1, 5),
        }
        for order in orders
        for line in range(1, chance.randint(2, 4))
    ]
    return {"customers": customers, "orders": orders, "order_items": items, "products": products}


def write_tables(project, tables, folder="data"):
    for name, rows in tables.items():
        project.write(f"{folder}/{name}.csv", as_csv(rows))
