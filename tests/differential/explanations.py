"""Checks `explain` on a trial's store. It must list just the records that DuckDB counts, each at
its place, and DuckDB must get the same value from those alone."""

import json

from tests.differential.event_oracle import EventOracle
from tests.differential.oracle import FACTS, Oracle, without
from tests.differential.provenance import TracingEventOracle, TracingOracle
from tests.differential.shared_trial import FILES
from tests.differential.trial import TOLERANCE, draw_limits, key_text, plain
from tests.support.program import is_same


def hold_same_values(got, wanted):
    """An expansion that the column does not read repeats its value, and lists no row."""
    pairs = [(got, wanted), (wanted, got)]
    return all(any(is_same(a, b, TOLERANCE) for b in to) for each, to in pairs for a in each)


class Explanations:
    def __init__(self, trial):
        self.trial, self.model, self.rng = trial, trial.model, trial.rng
        self.nodes = {node.name: node for node in self.model.nodes}
        self.records = trial.records_by_node()
        self.checked = {}  # The places that were found right, by key, cut and column.

    def key_of(self, row):
        return tuple(row[name] for name in self.trial.key_names)

    def ask(self, verb, row, *arguments):
        trial = self.trial
        trial.project.limits = draw_limits(self.rng)
        cut = [f"--cut={plain(row['cut_date'])}"] * (not trial.has_events)
        *flags, last = arguments
        return trial.project.attempt(verb, *cut, *flags, "--", key_text(self.key_of(row)), *last)

    def explain(self, row, column, *flags):
        until = [flag for flag in self.trial.time_flags() if not flag.startswith("--cut")]
        return self.ask("explain", row, "--format=json", "--limit=10000", *until, *flags, [column])

    def index_of(self, listed):
        """Of the record at a listed row's place."""
        node = self.nodes[listed["node"]]
        folder, name = listed["file"].split("/")
        assert (folder, listed["place"]) == (node.base().name, f"{listed['file']}:{listed['line']}")
        first = len(self.records[node.name]) * int(name.removesuffix(".jsonl")) // FILES
        return first + listed["line"] - 1

    def record_at(self, node, index):
        """An event has the place of its first record, and the values of its last."""
        records = self.records[node.name]
        if not node.holds_events:
            return records[index]
        key = [records[index][name] for name in self.model.parent.key]
        same = [each for each in records if [each[name] for name in self.model.parent.key] == key]
        assert same[0] is records[index]
        return same[-1]

    def listed_records(self, report):
        indexes = {name: [] for name in self.records}
        for listed in report["rows"]:
            node, index = self.nodes[listed["node"]], self.index_of(listed)
            indexes[node.name].append(index)
            for name, value in self.record_at(node, index).items():
                shown = listed["values"].get(node.full(name), plain(value))
                assert is_same(shown, plain(value)) or (shown is None and name in node.delayed())
        counts = {each["node"]: each["rows"] for each in report["nodes"]}
        assert all(
            len(set(own)) == len(own) == counts.get(name, 0) for name, own in indexes.items()
        )
        return {
            name: [self.record_at(self.nodes[name], index) for index in sorted(own)]
            for name, own in indexes.items()
        }

    def counted_places(self, row, column):
        """Each as a node's name and the index of a record. An event's is that of its first."""
        trial, key = self.trial, self.key_of(row)
        kind = TracingEventOracle if trial.has_events else TracingOracle
        oracle = kind(self.model, self.records, trial.complete_until, column)
        if trial.has_events:
            keys = [
                tuple(map(each.get, trial.parent.key)) for each in self.records[trial.parent.name]
            ]
            events = list(dict.fromkeys(keys))
            rows = oracle.rows_of(oracle.stored_events, [events.index(key)])
        else:
            rows = oracle.rows([row["cut_date"]], [key])
        tags = {tag for each in rows if self.key_of(each) == key for tag in each["tags"]}
        return {
            (name, keys.index(events[int(at)]) if self.nodes[name].holds_events else int(at))
            for name, at in (tag.split(":") for tag in tags)
        }

    def values_from(self, records, row, column):
        """Labels are final, or else they would list no rows."""
        trial, cut = self.trial, row["cut_date"]
        key = tuple(row[name] for name in trial.key_names)
        until = cut.replace(year=2104)
        if not trial.has_events:
            rows = Oracle(self.model, records, until).rows([cut], [key])
        else:
            oracle = EventOracle(self.model, records, until)
            oracle.table = lambda node, _: Oracle.table(oracle, node, records[node.name])
            oracle.asked, oracle.later = [0], []
            rows = oracle.rows([cut])
        own = [each for each in rows if tuple(map(each.get, trial.key_names)) == key]
        return [plain(each[column]) for each in own]

    def check_value(self, report, row, column):
        names = ["cut_date", *self.trial.key_names]
        alike = [each for each in self.trial.unfiltered if all(each[n] == row[n] for n in names)]
        got = report.get("values", [report["value"]])
        assert hold_same_values(got, [plain(each[column]) for each in alike]), report
        return got

    def check_rows(self, report, row, column):
        if not report["final"]:
            assert report["rows"] == []
            return
        listed = {(each["node"], self.index_of(each)) for each in report["rows"]}
        cell = (self.key_of(row), row["cut_date"], column)
        if cell in self.checked:
            assert listed == self.checked[cell], report
            return
        self.checked[cell] = listed
        assert listed == self.counted_places(row, column), (column, report)
        again = self.values_from(self.listed_records(report), row, column)
        assert hold_same_values(report.get("values", [report["value"]]), again), (again, report)

    def check(self, row, column, *flags):
        """It answers where `get` does, and for a label. Returns its report, if there is one."""
        done, served = self.explain(row, column, *flags), self.ask("get", row, *flags, [])
        rows = [json.loads(line) for line in served.stdout.split("\n")[:-1]]
        if done.returncode:
            assert flags or served.returncode, done.stderr
            assert done.returncode == 2 and not any(column in each for each in rows), done.stderr
            return None
        assert served.returncode == 0, served.stderr
        report = json.loads(done.stdout)
        got = self.check_value(report, row, column)
        if not report["is_label"]:
            assert is_same(got, [each[column] for each in rows]), (rows, report)
            assert report["known"] == any(each["known"] for each in rows)
        self.check_rows(report, row, column)
        return report

    def draw_cells(self, count):
        """Each is a row and a column."""
        rows = self.trial.unfiltered
        cells = [(row, name) for row in rows for name in without(row, [*FACTS, "cut_date"])]
        # Most values rest on no row, and most columns are the parent's.
        own = self.model.parent.full("")
        weights = [
            (1 + 9 * bool(row[name])) * (1 + 9 * (not name.startswith(own) or "late" in name))
            for row, name in cells
        ]
        return self.rng.choices(cells, weights, k=count) if cells else []
