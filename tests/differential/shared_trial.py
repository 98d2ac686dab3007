"""One seed's graph with shared rows, or with events, and the checks of each way of asking."""

import json
import random
from datetime import timedelta

import xxhash
import yaml

from tests.differential.event_oracle import EventOracle, settled
from tests.differential.former_graph import former
from tests.differential.oracle import FACTS, Oracle, exported, names, without
from tests.differential.records import (
    START,
    changed,
    csv_line,
    draw_record,
    draw_records,
    draw_time,
)
from tests.differential.shared_model import SharedModel
from tests.differential.trial import assert_same_rows, draw_limits, key_text, plain

FILES = 3


def as_json(record):
    return json.dumps({name: plain(value) for name, value in record.items()})


class SharedTrial:
    """An entity graph. Its files arrive in any order, and its sharers may come after them."""

    has_events = False

    def __init__(self, project, seed, asks_duckdb=True):
        self.rng = rng = random.Random(seed)
        self.project, self.seed = project, seed
        self.model = SharedModel(rng, self.has_events)
        self.parent = self.model.parent
        self.records = {base.name: self.draw_records(base) for base in self.model.bases}
        self.cuts = sorted({draw_time(rng) for _ in range(3)})
        self.complete_until = rng.choice([None, self.cuts[-1] + timedelta(9)])
        self.key_names = names(self.parent, self.parent.key)
        if asks_duckdb:
            self.compute_wanted()

    def draw_records(self, node):
        return draw_records(self.rng, node)

    def records_by_node(self):
        nodes = [node for node in self.model.nodes if node.has_source]
        return {node.name: self.records[node.base().name] for node in nodes}

    def compute_wanted(self):
        oracle = Oracle(self.model, self.records_by_node(), self.complete_until)
        self.unfiltered = oracle.rows(self.cuts)

    def write_files(self, number):
        for name, records in self.records.items():
            part = records[len(records) * number // FILES : len(records) * (number + 1) // FILES]
            self.project.write(f"{name}/{number}.jsonl", "".join(as_json(r) + "\n" for r in part))

    def ingest(self):
        graph = self.model.graph(lambda node: f"{node.name}/*.jsonl")
        for count, number in enumerate(self.rng.sample(range(FILES), FILES), 1):
            now = graph if count == FILES else former(graph, f"{self.seed} {count}")
            self.project.graph(yaml.dump(now, Dumper=yaml.CSafeDumper, sort_keys=False))
            self.write_files(number)
            if count == FILES or self.rng.random() < 0.5:
                self.project.limits = draw_limits(self.rng)
                self.project.run("ingest")
        if self.rng.random() < 0.3:
            self.rebuild(self.rng.choice([node for node in self.model.nodes if node.has_source]))

    def rebuild(self, node):
        done = self.project.attempt("ingest", "--rebuild", node.name)
        if done.returncode:
            assert f"{node.name} needs its records with no" in done.stderr, done.stderr
            self.project.run("ingest", "--rebuild", node.base().name)

    def rows(self, *arguments):
        self.project.limits = draw_limits(self.rng)
        return self.project.rows(*arguments)

    def time_flags(self):
        cuts = [] if self.has_events else [f"--cut={plain(cut)}" for cut in self.cuts]
        return cuts + [f"--complete-until={plain(self.complete_until)}"] * bool(self.complete_until)

    def export(self, *arguments):
        return self.rows("export", *self.time_flags(), *arguments)

    def entity_of(self, row):
        return tuple(map(row.get, names(self.parent, self.model.entity or self.parent.key)))

    def check_export(self):
        assert_same_rows(self.export(), exported(self.unfiltered))

    def check_percent_slice(self):
        wanted = [
            row
            for row in exported(self.unfiltered)
            if None not in self.entity_of(row)
            and xxhash.xxh3_64_intdigest(key_text(self.entity_of(row)).encode()) < 2**63
        ]
        assert_same_rows(self.export("--slice-percent=50"), wanted)

    def check_chosen_columns(self):
        first = ["cut_date", *self.key_names]
        others = sorted(without(self.unfiltered[0], [*FACTS, *first])) if self.unfiltered else []
        chosen = self.rng.sample(others, min(len(others), 2)) or first[:1]
        wanted = [{name: row[name] for name in first + chosen} for row in exported(self.unfiltered)]
        assert_same_rows(self.export("--columns=" + ",".join(chosen)), wanted)

    def check_slice_of_all(self):
        assert_same_rows(self.export("--slice-percent=100"), exported(self.unfiltered))

    def other_checks(self):
        return [self.check_percent_slice, self.check_slice_of_all, self.check_chosen_columns]


class EventTrial(SharedTrial):
    has_events = True

    def draw_event(self):
        """Most have a key of their own. The others are what nodes that hang on events have."""
        record = draw_record(self.rng, self.parent)
        if self.rng.random() < 0.7:
            name, number = self.parent.key[0], self.rng.randrange(100, 10**6)
            own = {"int": number, "string": f"e{number}", "timestamp": START + timedelta(0, number)}
            record[name] = own[self.parent.columns[name]]
        return record

    def draw_like(self, records):
        """A new event, one that comes again, or a correction."""
        kind = self.rng.random()
        if not records or kind < 0.75:
            return self.draw_event()
        earlier = self.rng.choice(records)
        return dict(earlier) if kind < 0.82 else changed(self.rng, self.parent, earlier)

    def draw_records(self, node):
        if not node.holds_events:
            return super().draw_records(node)
        records = []
        for _ in range(self.rng.randint(10, 70)):
            records.append(self.draw_like(records))
        return records

    def compute_wanted(self):
        self.oracle = EventOracle(self.model, self.records_by_node(), self.complete_until)
        self.unfiltered = self.oracle.all_rows()

    def label_names(self):
        parent = self.parent
        computed = [name for name, formula in parent.late_annotations.items() if formula.labels]
        return [*self.oracle.labels, *names(parent, parent.targets + computed)]

    def check_dates(self):
        first, last = self.cuts[0], self.cuts[-1]
        wanted = [row for row in exported(self.unfiltered) if first <= row["cut_date"] <= last]
        assert_same_rows(self.export(f"--from={plain(first)}", f"--to={plain(last)}"), wanted)

    def check_final_events(self):
        final = [row for row in self.unfiltered if row["is_final"]]
        assert_same_rows(self.export("--final-only"), exported(final))

    def assert_served(self, got, wanted):
        hidden = [*FACTS, *self.label_names()]
        served = [without(row, ["known"]) for row in got]
        assert_same_rows(served, [without(row, hidden) for row in wanted])
        assert any(row["known"] for row in got) == any(r["passes_without_labels"] for r in wanted)

    def check_stored_events(self):
        for row in self.rng.sample(self.unfiltered, min(3, len(self.unfiltered))):
            key = [row[name] for name in self.key_names]
            wanted = [
                each for each in self.unfiltered if list(map(each.get, self.key_names)) == key
            ]
            self.assert_served(self.rows("get", "--", key_text(key)), wanted)

    def draw_requests(self, count):
        """With their rows. Those that the parent's filters drop have none, and are left out."""
        stored = self.oracle.stored_events
        drawn = [
            changed(self.rng, self.parent, self.rng.choice(stored))
            if self.rng.random() < 0.5
            else self.draw_like(stored)
            for _ in range(count)
        ]
        if self.rng.random() < 0.5:
            drawn[0] = {**drawn[0], self.rng.choice(self.parent.key): None}
        return [(each, rows) for each in drawn if (rows := self.oracle.rows_of_request(each))]

    def check_requests(self):
        for request, wanted in self.draw_requests(3):
            self.assert_served(self.rows("get", "--row", as_json(request)), wanted)

    def check_spine_of_requests(self):
        requests = self.draw_requests(5)
        columns = list(self.parent.columns)
        lines = [[*map(plain, map(each.get, columns)), i] for i, (each, _) in enumerate(requests)]
        self.project.write("spine.csv", "".join(map(csv_line, [[*columns, "spine_row"], *lines])))
        got = self.export("--spine", "spine.csv")
        places = [int(row["spine_row"]) for row in got]
        assert places == sorted(places), "the rows are not in the spine's order"
        wanted = [
            {**without(row, FACTS), "spine_row": str(place)}
            for place, (_, rows) in enumerate(requests)
            for row in rows
        ]
        assert_same_rows(got, wanted)

    def check_forgetting(self):
        """It changes the store, so it comes last. What hangs on the erased rows goes too."""
        parent = self.parent
        name = self.rng.choice(sorted(parent.key_sizes))
        events = settled(parent, self.records[parent.name])
        value = self.rng.choice(events)[name]
        if not isinstance(value, int | str) or any(map(self.hangs_on_events, self.model.nodes[1:])):
            return
        self.project.run("forget", f"--by={parent.name}.{name}", "--", value)
        self.oracle.stored_events = [each for each in events if each[name] != value]
        self.unfiltered = self.oracle.all_rows()
        self.check_export()

    def hangs_on_events(self, node):
        above = node.above
        return above.holds_events and not node.holds_events and node.above_key == above.primary_key

    def other_checks(self):
        return [
            *super().other_checks(),
            self.check_dates,
            self.check_final_events,
            self.check_stored_events,
            self.check_requests,
            self.check_spine_of_requests,
            self.check_forgetting,
        ]
