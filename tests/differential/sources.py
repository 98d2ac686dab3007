"""Draws what happens to a node's files before each ingest, and says which records must count.

Each kind of source fills in `changes`, and leaves in `records` those that count in the end, in
source order: by the name under which their file was first read, and then by line.
"""

import shutil
from datetime import timedelta
from itertools import pairwise
from urllib.parse import quote

from tests.differential.formats import PACKERS, JsonArray, JsonLines, draw_layout, draw_packing
from tests.differential.records import changed, draw_record, draw_records, draw_time


def append(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(content)


def overwrite(path, content):
    path.write_bytes(content)


def remove(path):
    path.unlink()


def rename(path, name):
    path.rename(path.with_name(name))


def copy(path, name):
    shutil.copyfile(path, path.with_name(name))


def link(path, name):
    path.with_name(name).symlink_to(path.name)


def pack(path, extension):
    packed = PACKERS[extension](path.read_bytes(), path.name)
    path.with_name(f"{path.name}.{extension}").write_bytes(packed)


class Source:
    keeps_what_was_read = True  # So that a slice can be widened.
    can_be_followed = True  # By a service, up to `counts`.

    def __init__(self, rng, reading, folder, rounds):
        self.rng, self.reading, self.node = rng, reading, reading.node
        self.folder, self.rounds = folder, rounds
        self.options = dict(reading.options)
        self.changes = [[] for _ in range(rounds)]  # Each is a function, a path and arguments.
        self.counts = [0] * rounds  # The records that each round adds, bad ones included.
        self.refused_round = None  # The one in which an ingest must stop, without the remedy.
        self.remedy = "--rebuild"
        self.repeats = []
        self.records = self.draw_records()
        self.draw_changes()

    @staticmethod
    def suits(reading, rounds):
        return True

    def draw_changes(self):
        raise NotImplementedError

    def chance(self, probability):
        return self.rng.random() < probability

    def draw_records(self):
        records = draw_records(self.rng, self.node)
        has_outlier = self.chance(0.5 if "retention" in self.reading.keys else 0.05)
        if records and self.node.is_dated and has_outlier:
            self.rng.choice(records)["ts"] += timedelta(days=self.rng.choice([45, 365]))
        return self.reading.fit(records)

    def uri(self, path):
        options = "&".join(f"{name}={value}" for name, value in self.options.items())
        return f"{path}?{options}" if options else path

    def address(self, round_):
        """The node's `source` in the graph of that round."""
        return self.uri(self.folder)

    def change(self, round_, action, name, *arguments):
        self.changes[round_].append((action, f"{self.folder}/{name}", *arguments))

    def write(self, round_, name, layout, records, is_start=True, action=append):
        before = layout.record_count
        self.change(round_, action, name, layout.encode(records, is_start))
        self.counts[round_] += layout.record_count - before

    def add_file(self, stem, records, first, last, left_out=()):
        """It appears in the round `first`, and may grow in `last`. Returns its name."""
        layout = draw_layout(self.rng, self.reading, records, left_out=left_out)
        name = f"{stem}.{layout.extension}"
        if self.chance(0.2):
            extension = draw_packing(self.rng)
            content = PACKERS[extension](layout.encode(records, True), name)
            self.change(first, append, f"{name}.{extension}", content)
            self.counts[first] += layout.record_count
            return f"{name}.{extension}"
        middle = self.rng.randint(1, len(records)) if layout.can_grow and records else len(records)
        self.write(first, name, layout, records[:middle])
        if records[middle:]:
            self.write(last, name, layout, records[middle:], is_start=False)
        return name

    def draw_rounds(self):
        first = self.rng.randrange(self.rounds)
        return first, self.rng.randrange(first, self.rounds)

    def first_seen(self):
        """Where a file may start: one that began like another would be taken for its copy."""
        places = {}
        for place, record in enumerate(self.records):
            if any(value is not None for value in record.values()):
                places.setdefault(tuple(record.values()), place)
        return list(places.values())[1:]

    def split(self, starts, count):
        chosen = sorted(self.rng.sample(starts, min(count, len(starts))))
        return [self.records[a:b] for a, b in pairwise([0, *chosen, len(self.records)])]


class Parts(Source):
    """A folder whose files come in any order, grow, and are packed, copied, linked and renamed."""

    def draw_changes(self):
        parts = self.split(self.first_seen(), self.rng.randint(0, 3))
        parts += [[]] * self.chance(0.1)
        early = self.rng.randrange(len(parts))
        for number, records in enumerate(parts):
            first, last = self.draw_rounds()
            name = self.add_file(f"part-{number}", records, 0 if number == early else first, last)
            if self.chance(0.3):
                self.draw_chore(name, last)

    def draw_chore(self, name, last):
        """Every new name sorts beside the old one."""
        rng, when = self.rng, self.rng.randrange(last, self.rounds)
        other = name.replace(".", " (2).", 1)
        chore = rng.choice([pack, pack, copy, link, rename])
        if chore is not pack:
            self.change(when, chore, name, other)
        elif name.count(".") == 1:
            self.change(when, pack, name, draw_packing(rng))
            removed = rng.randint(when, self.rounds)
            if removed < self.rounds:
                self.change(removed, remove, name)


class Moved(Parts):
    """The same files at a new address, before the last ingest."""

    can_be_followed = False

    @staticmethod
    def suits(reading, rounds):
        return rounds > 1

    def draw_changes(self):
        self.rounds -= 1
        super().draw_changes()
        self.changes[-1].append((rename, self.folder, f"{self.folder} moved"))

    def address(self, round_):
        return self.uri(self.folder + " moved" * (round_ == len(self.changes) - 1))


class Log(Source):
    """A file that is rotated by renaming, or by copying and truncating. Old ones are gzipped, and
    may be deleted where dates show that the new ones do not take their place."""

    keeps_what_was_read = False

    @staticmethod
    def suits(reading, rounds):
        return rounds > 1

    def address(self, round_):
        return self.uri(f"{self.folder}/log.txt*")

    def draw_changes(self):
        starts, clock = None, self.node.clock()
        deletes = bool(clock) and self.chance(0.5)
        if deletes:
            clock = "ts" if self.node.is_dated else clock
            self.records.sort(key=lambda record: record[clock])
            times = [record[clock] for record in self.records]
            starts = [place for place in range(1, len(times)) if times[place - 1] < times[place]]
        logs = self.split(starts if deletes else self.first_seen(), self.rounds - 1)
        layout = draw_layout(self.rng, self.reading, self.records, ["csv", "jsonl"])
        self.options["format"] = layout.extension
        old, unwritten = [], []
        for round_, records in enumerate(logs):
            if round_ > 0:
                self.write(round_, "log.txt", layout, unwritten, is_start=False)
                old = self.rotate(round_, old, deletes)
            is_last = round_ == len(logs) - 1
            count = (
                len(records) if is_last or self.chance(0.5) else self.rng.randint(1, len(records))
            )
            self.write(round_, "log.txt", layout, records[:count])
            unwritten = records[count:]

    def rotate(self, round_, old, deletes):
        """`old` has each earlier log's extension, the newest first. Returns the new list."""
        for number, extension in reversed(list(enumerate(old, 1))):
            name = f"log.txt.{number}{extension}"
            if deletes:
                self.change(round_, remove, name)
            else:
                self.change(round_, rename, name, f"log.txt.{number + 1}{extension}")
        old = [] if deletes else old
        if self.chance(0.5):
            self.change(round_, rename, "log.txt", "log.txt.1")
        else:
            self.change(round_, copy, "log.txt", "log.txt.1")
            self.change(round_, overwrite, "log.txt", b"")
        if self.chance(0.5):
            return ["", *old]
        self.change(round_, pack, "log.txt.1", "gz")
        self.change(round_, remove, "log.txt.1")
        return [".gz", *old]


class Rewritten(Source):
    """A file that is written again, beside one that stays as it is."""

    keeps_what_was_read = can_be_followed = False

    @staticmethod
    def suits(reading, rounds):
        return rounds > 1

    def draw_earlier(self, records):
        """Records that the new ones do not merely add to."""
        rng, node = self.rng, self.node
        more = [draw_record(rng, node) for _ in range(rng.randint(1, 5))]
        if node.is_table() and self.chance(0.3):
            return records + self.reading.fit(more)
        kept = [changed(rng, node, each) if self.chance(0.2) else each for each in records]
        return self.reading.fit(more + kept)

    def looks_rotated(self, earlier, table):
        """A file that is emptied or has only later dates is a log, whose history no rebuild may
        lose."""
        if not table or not self.node.is_dated:
            return not table
        return min(each["ts"] for each in table) > max(each["ts"] for each in earlier)

    def draw_changes(self):
        table, *others = self.split(self.first_seen(), self.rng.randint(0, 1))
        for records in others:
            self.add_file("unchanged", records, *self.draw_rounds())
        earlier = self.draw_earlier(table)
        layout = draw_layout(self.rng, self.reading, earlier + table)
        name, when = f"table.{layout.extension}", self.rng.randrange(1, self.rounds)
        self.write(0, name, layout, earlier)
        self.write(when, name, layout, table, action=overwrite)
        if not self.node.replaces():
            self.refused_round = when
            if self.looks_rotated(earlier, table) or self.chance(0.3):
                self.remedy, self.records = "--keep-both", earlier + self.records
        elif not self.node.is_table():
            self.records = earlier + self.records
        elif not table and isinstance(layout, JsonLines) and not isinstance(layout, JsonArray):
            self.refused_round = when  # It has no bytes, as after a dump that failed.


class Overwritten(Source):
    """A job deletes its files, and writes the same dates again under new names."""

    keeps_what_was_read = can_be_followed = False

    @staticmethod
    def suits(reading, rounds):
        node = reading.node
        return rounds > 1 and node.is_dated and not node.replaces()

    def draw_changes(self):
        when = self.rng.randrange(1, self.rounds)
        earlier = self.reading.fit(
            [{**draw_record(self.rng, self.node), "ts": each["ts"]} for each in self.records]
        )
        name = self.add_file("part-0-a1", earlier, 0, 0)
        self.change(when, remove, name)
        for number, records in enumerate(self.split(self.first_seen(), self.rng.randint(0, 2))):
            self.add_file(f"part-{number}-b2", records, when, when)
        self.refused_round = when if earlier else None
        if self.chance(0.3):
            self.remedy, self.records = "--keep-both", earlier + self.records


class Removed(Source):
    """A table with no dates loses one of its files."""

    keeps_what_was_read = can_be_followed = False

    @staticmethod
    def suits(reading, rounds):
        return rounds > 1 and reading.node.is_table()

    def draw_changes(self):
        self.refused_round = self.rng.randrange(1, self.rounds)
        lost = self.reading.fit([draw_record(self.rng, self.node) for _ in range(5)])
        self.add_file("kept", self.records, 0, 0)
        self.change(self.refused_round, remove, self.add_file("lost", lost, 0, 0))
        if self.chance(0.3):
            self.remedy, self.records = "--keep-both", self.records + lost


class Replaced(Source):
    """The graph is pointed at other records."""

    keeps_what_was_read = can_be_followed = False

    @staticmethod
    def suits(reading, rounds):
        return rounds > 1

    def address(self, round_):
        return self.uri(f"{self.folder}/{'draft' if round_ < self.refused_round else 'final'}")

    def draw_changes(self):
        self.refused_round = when = self.rng.randrange(1, self.rounds)
        draft = self.reading.fit([draw_record(self.rng, self.node) for _ in range(20)])
        self.add_file("draft/all", draft, 0, when - 1)
        self.add_file("final/all", self.records, when, self.rounds - 1)


class Hive(Source):
    """Folders named after the values of one or two columns, which their files lack."""

    @staticmethod
    def partitionable(reading):
        return [
            name
            for name, each in reading.fields.items()
            if each.type in ("int", "string", "bool") and not each.settings
            if each.name.isidentifier() and each.name[0] != "_"
        ]

    @staticmethod
    def suits(reading, rounds):
        has_header = "header" not in reading.options
        return len(Hive.partitionable(reading)) > 1 and has_header

    def partition(self, record, names):
        def text(value):
            return "__HIVE_DEFAULT_PARTITION__" if value is None else quote(str(value), safe="")

        return "".join(f"{self.reading.fields[name].name}={text(record[name])}/" for name in names)

    def draw_changes(self):
        candidates = self.partitionable(self.reading)
        names = self.rng.sample(candidates, 2 if len(candidates) > 2 and self.chance(0.15) else 1)
        partitions = {}
        for record in self.records:
            # Hive has one spelling for NULL and for the empty string.
            record.update({name: "empty" for name in names if record[name] == ""})
            partitions.setdefault(self.partition(record, names), []).append(record)
        self.records = []
        for number, folder in enumerate(sorted(partitions)):
            first, last = self.draw_rounds()
            records = partitions[folder]
            self.add_file(f"{folder}data", records, first if number else 0, last, names)
            self.records += records
        if not partitions:
            self.add_file("empty", [], 0, 0)


class Handover(Source):
    """A dump, and then a stream that overlaps it."""

    can_be_followed = False

    @staticmethod
    def suits(reading, rounds):
        return bool(reading.node.clock())

    def address(self, round_):
        history = {"uri": self.uri(f"{self.folder}/dump"), "until": f"{self.until.isoformat()}Z"}
        return [history, self.uri(f"{self.folder}/stream")]

    def is_early(self, record):
        return (record.get("kn") or record[self.node.clock()]) < self.until

    def identity(self, record):
        names = self.node.primary_key + [self.node.clock()] * self.node.replaces()
        return tuple(record[name] for name in names)

    def draw_changes(self):
        self.until = draw_time(self.rng)
        # Without a primary key, an early record that the dump lacks would be a bad one.
        may_be_missed = bool(self.node.primary_key)
        dump, stream = [], []
        for record in self.records:
            is_early = self.is_early(record)
            in_dump = not (may_be_missed and self.chance(0.2)) if is_early else self.chance(0.3)
            dump += [record] * in_dump
            stream += [record] * (not is_early or not in_dump or self.chance(0.3))
        self.add_file("dump/all", dump, 0, 0)
        self.add_file("stream/all", stream, 0, self.rng.randrange(self.rounds))
        self.records = [record for record in dump if self.is_early(record)]
        dumped = set(map(self.identity, self.records))
        for record in stream:
            is_missed = (
                may_be_missed and not record.get("kn") and self.identity(record) not in dumped
            )
            if is_missed or not self.is_early(record):
                self.records.append(record)
            elif not record.get("kn"):
                self.repeats.append(record)


KINDS = [*[Parts] * 5, Moved, Log, Log, Rewritten, Overwritten, Removed, Replaced, Hive, Handover]


def draw_source(rng, reading, folder, rounds, needs=()):
    """`needs` names the attributes of Source that must be true."""
    kinds = [
        kind
        for kind in KINDS
        if kind.suits(reading, rounds) and all(getattr(kind, need) for need in needs)
    ]
    return rng.choice(kinds)(rng, reading, folder, rounds)
