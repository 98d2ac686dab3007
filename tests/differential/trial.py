"""One seed's tree, names, files and cuts, with the checks of each way of asking."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import xxhash
import yaml

from tests.differential.former_graph import former
from tests.differential.graph_file import graph_file
from tests.differential.model import Model
from tests.differential.naming import Naming
from tests.differential.omissions import list_omissions
from tests.differential.oracle import FACTS, Oracle, exported, names, without
from tests.differential.reading import ZONES, Reading
from tests.differential.records import csv_line, draw_key_part, draw_time
from tests.differential.sources import Handover, Log, draw_source
from tests.support.program import is_same

# Sizes so small that a hundred records reach every path that a billion would.
LIMITS = {
    "threads": [1, 3],
    "source_rows": [1, 7, 50],
    "commit_ms": [0, 0, 5000],
    "flush_bytes": [1, 30000],
    "tail_rows": [0, 10**6],
    "merge_runs": [2, 3, 12],
    "page_rows": [1, 5, 100],
    "history_rows": [2, 9],
    "chunk_rows": [1, 2, 5],
    "fanout": [2, 3],
    "batch_rows": [1, 3, 20],
    "block_rows": [3, 12, 500],
    "segment_bytes": [1, 2000],
    "sort_bytes": [300, 3000],
    "spill_bytes": [0, 5000],
    "lookup_bytes": [0, 9000],
}
# DuckDB's higher moments lose about this much to cancellation.
TOLERANCE = 1e-7


def draw_limits(rng):
    limits = {name: rng.choice(values) for name, values in LIMITS.items() if rng.random() < 0.7}
    # A fold after every record takes ten times as long as anything else, so it is seldom drawn.
    if limits.get("source_rows") == limits.get("flush_bytes") == 1 and rng.random() < 0.85:
        limits["source_rows"] = 20
    return limits


def plain(value):
    if isinstance(value, datetime):
        return value.isoformat() + "Z"
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {map_key(key): plain(item) for key, item in value.items()}
    return float(value) if isinstance(value, Decimal) else value


def map_key(key):
    return str(key).lower() if isinstance(key, bool) else key_part(key)


def key_part(part):
    return plain(part) if isinstance(part, datetime) else str(part)


def exact_part(values):
    return repr([value for value in values if not isinstance(value, float | list | dict)])


def assert_same_rows(got, wanted):
    """In any order."""
    assert len(got) == len(wanted), f"{len(got)} rows, and not {len(wanted)}"
    columns = sorted(wanted[0]) if wanted else []
    assert not got or sorted(got[0]) == columns, f"other columns: {got[0].keys() ^ columns}"
    unmatched = {}
    for row in got:
        values = [row[name] for name in columns]
        unmatched.setdefault(exact_part(values), []).append(values)
    for row in wanted:
        values = [plain(row[name]) for name in columns]
        alike = unmatched.get(exact_part(values), [])
        match = next((other for other in alike if is_same(other, values, TOLERANCE)), None)
        if match is None:
            others = [other for group in unmatched.values() for other in group]
            nearest = max(others, key=lambda other: sum(map(is_same, other, values)))
            triples = zip(columns, nearest, values, strict=True)
            wrong = [each for each in triples if not is_same(*each[1:], TOLERANCE)]
            raise AssertionError(f"(column, got, wanted): {wrong}\nin {row}")
        alike.remove(match)


def key_text(parts):
    escaped = (key_part(part).replace("\\", "\\\\").replace("|", "\\|") for part in parts)
    return key_part(parts[0]) if len(parts) == 1 else "|".join(escaped)


class Trial:
    def __init__(self, project, seed, is_served=False):
        self.rng = rng = random.Random(seed)
        self.project, self.seed, self.is_served = project, seed, is_served
        self.model = Model(rng)
        self.parent = self.model.parent
        self.naming = Naming(rng, self.model)
        self.zone = rng.choice(ZONES) if rng.random() < 0.25 or self.model.has_calendar() else None
        self.model.zone = self.zone or "UTC"
        self.rounds = 3 if is_served else rng.randint(1, 3)
        self.is_sliced = not is_served and rng.random() < 0.15
        needs = ["can_be_followed"] * is_served + ["keeps_what_was_read"] * self.is_sliced
        self.sources = {
            node: self.draw_source(node, needs) for node in self.model.nodes if node.has_source
        }
        self.postponed = self.draw_postponed() if not is_served and rng.random() < 0.3 else []
        self.cuts = sorted({draw_time(rng) for _ in range(rng.choice([1, 2, 6]))})
        self.keys = sorted({self.draw_key() for _ in range(rng.choice([3, 30]))})
        self.complete_until = None
        if rng.random() < 0.5:
            self.complete_until = rng.choice(self.cuts) + timedelta(rng.choice([4, 9, 50, 50]))
        self.graph_cut = self.spell(self.cuts[0]) if rng.random() < 0.5 else None
        self.no_key = (None,) * len(self.parent.key)
        self.key_names = list(map(self.naming.output, names(self.parent, self.parent.key)))
        records = {node.name: source.records for node, source in self.sources.items()}
        repeats = {node.name: source.repeats for node, source in self.sources.items()}
        oracle = Oracle(self.model, records, self.complete_until, repeats)
        self.unfiltered = self.naming.renamed(oracle.rows(self.cuts, [*self.keys, self.no_key]))
        self.wanted = exported(self.unfiltered)

    def draw_source(self, node, needs):
        reading = Reading(self.rng, node, self.naming, self.zone)
        return draw_source(self.rng, reading, self.naming.node(node), self.rounds, needs)

    def draw_postponed(self):
        """Features that nothing reads, and that only the last ingest's graph has."""
        text = str(self.model.graph(lambda _: None))
        features = [each for node in self.model.nodes for each in node.features[1:]]
        return [
            each for each in features if each.column.name not in text and self.rng.random() < 0.6
        ]

    def draw_key(self):
        kinds = [self.parent.columns[name] for name in self.parent.key]
        return tuple(draw_key_part(self.rng, kind, len(kinds)) for kind in kinds)

    def draw_keys(self, count):
        return self.rng.choices(self.keys, k=count)

    def write_graph(self, round_, omission=None):
        left_out = self.postponed if round_ < self.rounds - 1 else []
        graph = graph_file(
            self.model, lambda node: self.sources[node].address(round_), self.naming, left_out
        )
        for node, source in self.sources.items():
            graph["nodes"][self.naming.node(node)].update(source.reading.section())
        graph.update({"timezone": self.zone} if self.zone else {})
        graph.update({"cut_date": self.graph_cut} if self.graph_cut else {})
        if omission:
            omission.remove(graph["nodes"][self.naming.node(omission.node)])
        if round_ < self.rounds - 1 and not self.is_served:
            graph = former(graph, f"{self.seed} {round_}")
        self.project.graph(
            yaml.dump(graph, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
        )

    def change_files(self, round_):
        for source in self.sources.values():
            for action, path, *arguments in source.changes[round_]:
                action(self.project.folder / path, *arguments)

    def draw_omission(self):
        sources = self.sources.values()
        omissions = [each for source in sources for each in list_omissions(self.model, source)]
        return self.rng.choice(omissions) if omissions and self.rng.random() < 0.25 else None

    def ingest_without(self, omission, arguments):
        """Then gives the setting, and does what the messages say."""
        self.write_graph(0, omission)
        done = self.project.attempt("ingest", *arguments)
        if done.returncode or omission.must_stop:
            assert done.returncode in (1, 2), f"without {omission.setting}: {done.stderr}"
            assert omission.is_named_in(done.stderr), f"without {omission.setting}: {done.stderr}"
        self.write_graph(0)
        done = self.project.attempt("ingest", *arguments, "--retry-rejects")
        if done.returncode:
            assert omission.setting in ("path", "decimal"), done.stderr
            assert "--rebuild" in done.stderr, done.stderr
            self.project.run("ingest", *arguments, f"--rebuild={self.naming.node(omission.node)}")

    def ingest_round(self, round_, arguments):
        self.change_files(round_)
        self.project.limits = draw_limits(self.rng)
        if round_ == 0 and (omission := self.draw_omission()):
            self.ingest_without(omission, arguments)
            return
        self.write_graph(round_)
        remedies = [
            f"{source.remedy}={self.naming.node(node)}"
            for node, source in self.sources.items()
            if source.refused_round == round_
        ]
        if remedies:
            refusal = self.project.refusal("ingest", *arguments)
            assert "--rebuild" in refusal, refusal
        self.ingest_vouching_for_logs(*arguments, *remedies)

    def ingest_vouching_for_logs(self, *arguments):
        """A rotated log whose records repeat by chance looks like a backup, so ingest asks."""
        logs = [node for node, source in self.sources.items() if isinstance(source, Log)]
        done = self.project.attempt("ingest", *arguments)
        if done.returncode == 0:
            return
        names = map(self.naming.node, logs)
        asked = [name for name in names if done.stderr.endswith(f"--keep-both {name}\n")]
        assert asked and "If that is a backup" in done.stderr, done.stderr
        self.ingest_vouching_for_logs(*arguments, f"--keep-both={asked[0]}")

    def ingest(self):
        """Sometimes into a slice, which is widened on the way."""
        percents = sorted(self.rng.choice([20, 60]) for _ in range(self.rounds))
        for round_ in range(self.rounds):
            self.ingest_round(round_, [f"--slice-percent={percents[round_]}"] * self.is_sliced)
        if self.is_sliced:
            assert_same_rows(self.export(), self.within(percents[-1]))
            self.project.run("ingest", "--slice-percent", 100)

    def dated_zones(self):
        lenders = [node.date_path[-1] for node in self.model.nodes if node.borrows_date]
        return {
            source.reading.zone
            for node, source in self.sources.items()
            if node.has_times() or node.known_at or node in lenders
        }

    def cut_zone(self):
        """The zone of a cut that has no offset, if there is one."""
        zones = self.dated_zones()
        return self.zone or (zones.pop() if len(zones) == 1 else None)

    def spell(self, time):
        zone = self.cut_zone()
        if zone and self.rng.random() < 0.7:
            return str(time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None))
        return time.isoformat() + "Z"

    def rows(self, *arguments):
        self.project.limits = draw_limits(self.rng)
        return self.project.rows(*arguments)

    def completeness(self):
        until = self.complete_until
        return [f"--complete-until={self.spell(until)}"] if until else []

    def cut_flags(self):
        return [*(f"--cut={self.spell(cut)}" for cut in self.cuts), *self.completeness()]

    def export(self, *arguments):
        return self.rows("export", *self.cut_flags(), *arguments)

    def key_of(self, row):
        parts = zip(map(row.get, self.key_names), self.parent.key, strict=True)
        return tuple(
            datetime.fromisoformat(part.removesuffix("Z"))
            if isinstance(part, str) and self.parent.columns[name] == "timestamp"
            else part
            for part, name in parts
        )

    def within(self, percent):
        limit = 2**64 * percent // 100
        return [
            row
            for row in self.wanted
            if xxhash.xxh3_64_intdigest(key_text(self.key_of(row)).encode()) < limit
        ]

    def rows_at(self, key, cut):
        return [
            row for row in self.unfiltered if row["cut_date"] == cut and self.key_of(row) == key
        ]

    def without_labels(self, row):
        parent = self.parent
        labels = [each.column.name for node in self.model.nodes for each in node.labels]
        computed = [name for name, formula in parent.late_annotations.items() if formula.labels]
        labels += names(parent, parent.targets + computed)
        return without(row, {*FACTS, *map(self.naming.output, labels)})

    def check_export(self):
        assert_same_rows(self.export(), self.wanted)

    def check_export_without_labels(self):
        rows = [row for row in self.unfiltered if row["is_entity"] and row["passes_without_labels"]]
        assert_same_rows(self.export("--no-labels"), list(map(self.without_labels, rows)))

    def check_final_cuts(self):
        final = [row for row in self.unfiltered if row["is_final"]]
        assert_same_rows(self.export("--final-only"), exported(final))

    def check_unsaid_cuts_and_offsets(self):
        if not self.zone and len(self.dated_zones()) > 1:
            assert "timezone" in self.project.refusal("export", f"--cut={self.cuts[0]}", status=2)
        if self.graph_cut:
            wanted = [row for row in self.wanted if row["cut_date"] == self.cuts[0]]
            assert_same_rows(self.rows("export", *self.completeness()), wanted)

    def check_keyless_counts(self):
        """Of the nodes that keep every record that has a key."""
        counts = {each["name"]: each["keyless"] for each in self.project.status()["nodes"]}
        for node, source in self.sources.items():
            if not (node.replaces() or node.filters or isinstance(source, Handover)):
                keyless = sum(None in map(record.get, node.key) for record in source.records)
                # In CSV such a record may be a blank row, which is skipped.
                blank = sum(all(each is None for each in r.values()) for r in source.records)
                name = self.naming.node(node)
                assert keyless - blank <= counts[name] <= keyless, (counts, name, keyless)

    def check_percent_slice(self):
        percent = self.rng.choice([15, 24, 70])
        assert_same_rows(self.export("--slice-percent", percent), self.within(percent))

    def check_key_slice(self):
        keys = self.draw_keys(4)
        assert_same_rows(
            self.export(*(f"--slice-key={key_text(key)}" for key in keys)),
            [row for row in self.wanted if self.key_of(row) in keys],
        )

    def check_query(self):
        columns = sorted(without(self.unfiltered[0], FACTS))
        chosen = self.rng.sample(columns, min(len(columns), self.rng.randint(1, 4)))
        picks = ", ".join('"' + name.replace('"', '""') + '"' for name in chosen)
        got = self.rows("query", *self.cut_flags(), f"select {picks} from features")
        assert_same_rows(
            [{name: row[name] for name in chosen} for row in got],
            [{name: row[name] for name in chosen} for row in self.wanted],
        )

    def check_chosen_columns(self):
        first = ["cut_date", *self.key_names]
        others = sorted(without(self.unfiltered[0], [*FACTS, *first]))
        others = [name for name in others if "," not in name and name == name.strip()]
        chosen = self.rng.sample(others, min(len(others), self.rng.randint(1, 4))) or first[:1]
        got = self.export("--columns=" + ",".join(chosen))
        assert all(list(row) == list(dict.fromkeys(first + chosen)) for row in got)
        assert_same_rows(got, [{name: row[name] for name in first + chosen} for row in self.wanted])

    def check_spine(self):
        pairs = [(key, self.rng.choice(self.cuts)) for key in self.draw_keys(len(self.keys) * 2)]
        pairs.append((self.no_key, self.cuts[0]))
        bare = [self.naming.bare(self.parent, name) for name in self.parent.key]
        lines = [[*self.rng.choice([bare, self.key_names]), "cut_date", "spine_row"]]
        lines += [
            [*map(plain, key), self.spell(cut), place] for place, (key, cut) in enumerate(pairs)
        ]
        self.project.write("spine.csv", "".join(map(csv_line, lines)))
        got = self.rows("export", "--spine", "spine.csv", *self.completeness())
        places = [int(row["spine_row"]) for row in got]
        assert places == sorted(places), "the rows are not in the spine's order"
        wanted = [
            {**without(row, FACTS), "spine_row": str(place)}
            for place, pair in enumerate(pairs)
            for row in self.rows_at(*pair)
        ]
        assert_same_rows(got, wanted)

    def look_up(self, cut, keys):
        return self.rows("get", f"--cut={cut}", "--", *keys)

    def check_lookups(self, look_up=None):
        keys, cut = self.draw_keys(4), self.rng.choice(self.cuts)
        got = (look_up or self.look_up)(self.spell(cut), list(map(key_text, keys)))
        rows = [row for key in keys for row in self.rows_at(key, cut)]
        assert_same_rows(
            [without(row, ["known"]) for row in got], list(map(self.without_labels, rows))
        )
        known = {self.key_of(row) for row in got if row["known"]}
        held = {
            self.key_of(row) for row in rows if row["is_entity"] and row["passes_without_labels"]
        }
        assert known == held, f"known: {known}, and not {held}"

    def other_checks(self):
        """The ways of asking beside a whole export."""
        return [
            self.check_export_without_labels,
            self.check_final_cuts,
            self.check_unsaid_cuts_and_offsets,
            self.check_keyless_counts,
            self.check_percent_slice,
            self.check_key_slice,
            self.check_query,
            self.check_chosen_columns,
            self.check_spine,
            self.check_lookups,
        ]
