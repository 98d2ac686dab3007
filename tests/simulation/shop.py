"""A graph of entities over three levels, with versions, late records and recorded rows; and its
oracle. A variant of the graph can be told from the names of its columns."""

import re
import time
from collections import defaultdict
from typing import NamedTuple

from tests.kafka.market import HOUR, latest, total
from tests.simulation.differences import assert_same
from tests.simulation.topics import PARTITIONS

CUSTOMERS, PRODUCTS = 20, 6
PERIOD_HOURS, LABEL_HOURS = 40, 6
TIME = {"type": "timestamp", "unit": "s"}


class Variant(NamedTuple):
    spend_hours: int  # A reduction.
    least_page: int | None  # A filter, which needs a rebuild; or with None, no such node.
    has_authors: bool  # An index of the recorded rows.


class Shop:
    key, has_labels = "c_id", True
    nodes = ("customers", "orders", "items", "products", "visits")

    def __init__(self, rng, topics, is_group):
        self._rng, self._topics, self._is_group = rng, topics, is_group
        self.records = {name: [] for name in (*self.nodes, "notes")}

    def draw_variant(self, rng):
        variant = Variant(rng.choice([2, 5, 11]), rng.choice([None, 0, 0, 3]), rng.random() < 0.5)
        return variant._replace(least_page=0, has_authors=False) if self._is_group else variant

    @staticmethod
    def variant_of(row):
        names = " ".join(row)
        page = re.search(r"v_from_(\d)", names)
        hours = int(re.search(r"o_spend_(\d+)h", names)[1])
        return Variant(hours, page and int(page[1]), "a_n" in row)

    def _node(self, name, numbers, **more):
        source = "push://" if name == "notes" else self._topics.address(name)
        columns = dict.fromkeys(numbers.split(), "int") | {"at": TIME} | more.pop("columns", {})
        return {"source": source, "prefix": name[0], "date_key": "at", "columns": columns, **more}

    def graph(self, variant):
        spend = {"select": "sum(amount) as spend", "windows": [f"{variant.spend_hours}h"]}
        nodes = {
            "customers": self._node(
                "customers", "id tier", primary_key="id", exclude=["at"], filters="tier > 0"
            ),
            "orders": self._node(
                "orders",
                "id customer amount",
                columns={"ts": TIME},
                primary_key="id",
                date_key="ts",
                version_key="at",
                deleted="amount = 0",
                reduce=["count(*) as n, sum(i_value) as value", spend],
                labels="count(*) as next",
            ),
            "items": self._node("items", "order_id product", reduce="sum(p_price) as value"),
            "products": self._node("products", "id price", primary_key="id"),
        }
        edges = [
            {"from": "customers.id", "to": "orders.customer"},
            {"from": "orders.id", "to": "items.order_id"},
            {"from": "items.product", "to": "products.id", "reduce": False},
        ]
        if variant.least_page is not None:
            nodes["visits"] = self._node(
                "visits",
                "customer page",
                filters=f"page >= {variant.least_page}",
                reduce=f"count(*) as from_{variant.least_page}",
            )
            edges.append({"from": "customers.id", "to": "visits.customer"})
        nodes["notes"] = self._node(
            "notes", "id customer author", primary_key="id", reduce="count(*) as n"
        )
        edges.append({"from": "customers.id", "to": "notes.customer"})
        if variant.has_authors:
            nodes["authors"] = {"rows": "notes", "prefix": "a", "reduce": "count(*) as n"}
            edges.append({"from": "customers.id", "to": "authors.author"})
        periods = {"compute_period": f"{PERIOD_HOURS}h", "label_period": f"{LABEL_HOURS}h"}
        return {"parent": "customers", "closed": "left", **periods, "nodes": nodes, "edges": edges}

    def _send(self, node, now, **record):
        """A group's snapshots do not say which records they have, so none of its own is late."""
        is_late = self._rng.random() < 0.05 and not self._is_group
        record["at"] = now - is_late * 10 * HOUR
        self._topics.send(node, record, self._rng.randrange(PARTITIONS))
        record["is_late"] = is_late
        self.records[node].append(record)

    def send_hour(self, now):
        pick, orders = self._rng.randrange, self.records["orders"]
        self._send("products", now, id=pick(PRODUCTS), price=pick(100))
        for _ in range(2):
            self._send("customers", now, id=pick(CUSTOMERS), tier=pick(6))
        for _ in range(4):
            customer = min(pick(CUSTOMERS), pick(CUSTOMERS))
            self._send("orders", now, id=len(orders), customer=customer, amount=pick(1, 50), ts=now)
        old = self._rng.choice(orders[-60:])
        self._send(
            "orders", now, id=old["id"], customer=pick(CUSTOMERS), amount=pick(3), ts=old["ts"]
        )
        for order in self._rng.choices(orders[-30:], k=6):
            self._send("items", now, order_id=order["id"], product=pick(PRODUCTS))
        for _ in range(6):
            self._send("visits", now, customer=min(pick(CUSTOMERS), pick(9)), page=pick(6))

    def draw_request(self, now):
        """Returns the path, the body, and what to call with the answer."""
        pick, notes = self._rng.randrange, self.records["notes"]
        row = {"id": len(notes), "customer": pick(CUSTOMERS), "author": pick(CUSTOMERS), "at": now}
        notes.append(note := row | {"is_late": False})

        def take(answer):
            assert answer == {"recorded": 1}
            note["since"] = time.monotonic()

        return "/v1/events/notes", {"rows": [row]}, take

    def keys(self):
        return list(range(CUSTOMERS))

    @staticmethod
    def _counts(variant, records, cut):
        """The columns that only grow as records come."""

        def count(node, column, passes=lambda _: True):
            found = defaultdict(int)
            for each in filter(passes, records[node]):
                found[each[column]] += cut - PERIOD_HOURS * HOUR <= each["at"] < cut
            return found

        counts = {"n_n": count("notes", "customer")}
        if (least := variant.least_page) is not None:
            counts[f"v_from_{least}"] = count(
                "visits", "customer", lambda each: each["page"] >= least
            )
        return counts | ({"a_n": count("notes", "author")} if variant.has_authors else {})

    def rows(self, variant, records, cut, labels=False):
        """The graph, by hand."""
        start = cut - PERIOD_HOURS * HOUR
        prices = {key: each["price"] for key, each in latest(records["products"], cut).items()}
        values = defaultdict(list)
        for item in records["items"]:
            if start <= item["at"] < cut:
                values[item["order_id"]].append(prices.get(item["product"]))

        def orders_between(first, end):
            found = defaultdict(list)
            for order in latest(records["orders"], end).values():
                if order["amount"] and first <= order["ts"] < end:
                    found[order["customer"]].append(order)
            return found

        past, future = orders_between(start, cut), orders_between(cut, cut + LABEL_HOURS * HOUR)
        recent = orders_between(cut - variant.spend_hours * HOUR, cut)
        counts = self._counts(variant, records, cut)
        return {
            str(key): {
                "c_id": key,
                "c_tier": customer["tier"],
                "o_n": len(past[key]),
                "o_value": total(total(values[order["id"]]) for order in past[key]),
                f"o_spend_{variant.spend_hours}h": total(each["amount"] for each in recent[key]),
                **{name: counted[key] for name, counted in counts.items()},
                **({"o_next": len(future[key])} if labels else {}),
            }
            for key, customer in latest(records["customers"], cut).items()
            if customer["tier"] > 0
        }

    def snapshot_rows(self, variant, records, _previous_cut, cut, labels):
        return self.rows(variant, records, cut, labels)

    def check_unsettled(self, rows, promised, cut):
        """An answer has at least the records that it promises, and none twice."""
        for row in filter(lambda row: row["known"], rows):
            variant = self.variant_of(row)
            least = self._counts(variant, promised, cut)
            for name, most in self._counts(variant, self.records, cut).items():
                assert least[name][row["c_id"]] <= row[name] <= most[row["c_id"]], (name, row)

    def check_sink(self, last_rows, variant, cut):
        live = {key: row for key, row in last_rows.items() if row}
        assert_same(live, self.rows(variant, self.records, cut))
