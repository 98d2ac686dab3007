"""Checks `explain` on a trial's store. The listed rows must be records of the sources, and DuckDB
must get the same value from them alone."""

import json

from tests.differential.event_oracle import EventOracle
from tests.differential.oracle import FACTS, Oracle, without
from tests.differential.shared_trial import FILES
from tests.differential.trial import TOLERANCE, draw_limits, key_text, plain
from tests.support.program import is_same


class WithoutWindows:
    """Counts every row that it is given, so a row that is listed needlessly changes the value."""

    def framed(self, rows, node, feature):
        return rows, "true"


class BareOracle(WithoutWindows, Oracle):
    pass


class BareEventOracle(WithoutWindows, EventOracle):
    def feature_rows(self, node):
        return Oracle.feature_rows(self, node)


def hold_same_values(got, wanted):
    """An expansion that the column does not read repeats its value, and lists no row."""
    pairs = [(got, wanted), (wanted, got)]
    return all(any(is_same(a, b, TOLERANCE) for b in to) for each, to in pairs for a in each)


class Explanations:
    def __init__(self, trial):
        self.trial, self.model, self.rng = trial, trial.model, trial.rng
        self.nodes = {node.name: node for node in self.model.nodes}
        self.records = trial.records_by_node()

    def explain(self, row, column):
        trial = self.trial
        trial.project.limits = draw_limits(self.rng)
        flags = [flag for flag in trial.time_flags() if not flag.startswith("--cut")]
        flags += [f"--cut={plain(row['cut_date'])}"] * (not trial.has_events)
        key = key_text([row[name] for name in trial.key_names])
        done = trial.project.run(
            "explain", "--format=json", "--limit=10000", *flags, "--", key, column
        )
        return json.loads(done.stdout)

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
        assert all(len(set(own)) == len(own) == counts.get(name, 0) for name, own in indexes.items())
        return {
            name: [self.record_at(self.nodes[name], index) for index in sorted(own)]
            for name, own in indexes.items()
        }

    def has_one_window_a_node(self, report):
        formulas = [report, *report["inputs"]]
        nodes = [each["node"] for each in formulas if each["kind"] in ("feature", "label")]
        filtered = any(node.late_filters or node.has_computed_key for node in self.model.nodes[1:])
        return len(set(nodes)) == len(nodes) and not filtered

    def values_from(self, records, row, column, is_bare):
        """Labels are final, or else they would list no rows."""
        trial, cut = self.trial, row["cut_date"]
        key = tuple(row[name] for name in trial.key_names)
        until = cut.replace(year=2100)
        if not trial.has_events:
            rows = (BareOracle if is_bare else Oracle)(self.model, records, until).rows([cut], [key])
        else:
            oracle = (BareEventOracle if is_bare else EventOracle)(self.model, records, until)
            oracle.table = lambda node, _: Oracle.table(oracle, node, records[node.name])
            oracle.asked, oracle.later = [0], []
            rows = oracle.rows([cut])
        own = [each for each in rows if tuple(map(each.get, trial.key_names)) == key]
        return [plain(each[column]) for each in own]

    def check(self, row, column):
        trial = self.trial
        report = self.explain(row, column)
        names = ["cut_date", *trial.key_names]
        alike = [each for each in trial.unfiltered if all(each[n] == row[n] for n in names)]
        got = report.get("values", [report["value"]])
        assert len(got) == len(alike), report
        assert hold_same_values(got, [plain(each[column]) for each in alike]), report
        if not report["final"]:
            assert report["rows"] == []
            return
        records = self.listed_records(report)
        for is_bare in {False, self.has_one_window_a_node(report)}:
            again = self.values_from(records, row, column, is_bare)
            assert hold_same_values(got, again), (is_bare, again, report)

    def check_some(self, count):
        rows = self.trial.unfiltered
        cells = [(row, name) for row in rows for name in without(row, FACTS)]
        # Most values rest on no row, and most columns are the parent's.
        own = self.model.parent.full("")
        weights = [
            (1 + 9 * bool(row[name])) * (1 + 9 * (not name.startswith(own) or "late" in name))
            for row, name in cells
        ]
        for row, column in self.rng.choices(cells, weights, k=count) if cells else []:
            self.check(row, column)
