"""A service whose graph changes while it runs, and the features that each graph must give."""

import json
import signal
from collections import defaultdict
from typing import NamedTuple

from tools.service import eventually

KEYS = list(range(7))


class Variant(NamedTuple):
    """Each of these changes a graph in another way."""

    has_most: bool = False  # A reduction.
    has_doubled: bool = False  # An annotation, for which stored rows are converted.
    least: int = 0  # A filter, which needs a rebuild.
    has_visits: bool = False  # A node with a source of its own.
    has_authors: bool = False  # An index of the recorded rows.


def variant_of(row):
    least = next(int(name.split("_")[-1]) for name in row if name.startswith("s_from_"))
    return Variant("s_most" in row, "s_doubled" in row, least, "v_n" in row, "a_n" in row)


def graph_of(variant):
    sales = {"source": "sales.csv", "prefix": "s", "columns": {"k": "int", "x": "int"}}
    sales["reduce"] = [f"count(*) as from_{variant.least}", "sum(x) as total"]
    sales["filters"] = f"x >= {variant.least}"
    notes = {"source": "push://", "prefix": "n", "reduce": "count(*) as n"}
    nodes = {
        "things": {"source": "things.csv", "prefix": "t", "primary_key": "id"},
        "sales": sales,
        "notes": notes | {"columns": {"k": "int", "author": "int"}},
    }
    nodes["things"]["columns"] = {"id": "int"}
    edges = ["sales.k", "notes.k"]
    if variant.has_most:
        sales["reduce"].append("max(x) as most")
    if variant.has_doubled:
        sales["annotations"] = "x * 2 as twice"
        sales["reduce"].append("sum(twice) as doubled")
    if variant.has_visits:
        nodes["visits"] = {"source": "visits.csv", "prefix": "v", "columns": {"k": "int"}}
        nodes["visits"]["reduce"] = "count(*) as n"
        edges.append("visits.k")
    if variant.has_authors:
        nodes["authors"] = {"rows": "notes", "prefix": "a", "reduce": "count(*) as n"}
        edges.append("authors.author")
    edges = [{"from": "things.id", "to": to} for to in edges]
    return {"parent": "things", "nodes": nodes, "edges": edges}


def sale(number):
    return number * number % 7, number * 7919 % 10


def note(number):
    return {"k": number % 7, "author": number * 3 % 5}


def features_of(variant, sales, notes, visits):
    """After so many records of each kind."""
    amounts = defaultdict(list)
    for key, amount in map(sale, range(sales)):
        amounts[key] += [amount] * (amount >= variant.least)
    rows = []
    for key in KEYS:
        total = sum(amounts[key]) if amounts[key] else None
        row = {"t_id": key, f"s_from_{variant.least}": len(amounts[key]), "s_total": total}
        row["n_n"] = len(range(key, notes, 7))
        if variant.has_most:
            row["s_most"] = max(amounts[key], default=None)
        if variant.has_doubled:
            row["s_doubled"] = total and 2 * total
        if variant.has_visits:
            row["v_n"] = len(range(key, visits, 7))
        if variant.has_authors:
            row["a_n"] = sum(note(number)["author"] == key for number in range(notes))
        rows.append(row)
    return rows


def bare(rows):
    return [{name: row[name] for name in row if name not in ("cut_date", "known")} for row in rows]


class Ledger:
    """The files of such a graph, and how many records each node has been given."""

    def __init__(self, project, sales=100, visits=50, **settings):
        self.project, self.settings = project, settings
        self.sales, self.notes, self.visits = 0, 0, visits
        project.write("things.csv", "id\n" + "".join(f"{key}\n" for key in KEYS))
        project.write("visits.csv", "k\n" + "".join(f"{i % 7}\n" for i in range(visits)))
        project.write("sales.csv", "k,x\n")
        self.add_sales(sales)
        self.write(Variant())

    def write(self, variant):
        self.variant = variant
        self.project.graph(graph_of(variant) | self.settings)

    def add_sales(self, count):
        lines = [f"{key},{x}\n" for key, x in map(sale, range(self.sales, self.sales + count))]
        self.sales += count
        self.project.write("sales.csv", "".join(lines), "a")

    def add_note(self, http):
        self.notes += 1
        answer = http.post("/v1/events/notes", json={"rows": [note(self.notes - 1)]})
        assert answer.json() == {"recorded": 1}

    def features(self):
        return features_of(self.variant, self.sales, self.notes, self.visits)

    def wait_until_served(self, service):
        def is_served():
            assert look_up(service.http) == self.features()
            return True

        eventually(is_served)

    def exported(self, *flags):
        return sorted(bare(self.project.rows("export", *flags)), key=lambda row: row["t_id"])


def look_up(http):
    answer = http.post("/v1/features", json={"keys": KEYS})
    assert answer.status_code == 200, answer.text
    return bare(answer.json()["rows"])


def reload(service, status=200, **body):
    answer = service.http.post("/v1/reload", content=json.dumps(body) if body else None)
    assert answer.status_code == status, answer.text
    return answer.json()


def reload_state(service):
    return service.get("/v1/status")["reload"]


def hang_up(service):
    """Sends SIGHUP, and returns the reasons for what was refused."""
    count = reload_state(service)["count"]
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: reload_state(service)["count"] > count, pause=0.02)
    return reload_state(service)["refused"]
