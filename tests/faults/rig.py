"""A small store whose right values are known after any number of records, and ways to harm it."""

import json
import re
import shutil
import statistics
from contextlib import contextmanager

from tests.faults.disk import Disk
from tests.support.program import RELEASE_PROGRAM, ROOT, Project, events_graph

LIBRARY = ROOT / "build/tests/faults/libfaults.so"
EVENTS = [(i * i % 7, i * 7919 % 1009, f"word {i % 13}") for i in range(160)]
HALF = len(EVENTS) // 2
REDUCE = "count(*) as n, sum(x) as x, last(s) as s, median(x) as middle"
# So that these few rows reach a tail, folds, merges, histories and a temporary file.
LIMITS = {
    "source_rows": 20,
    "commit_ms": 0,
    "flush_bytes": 4000,
    "merge_runs": 2,
    "history_rows": 8,
    "chunk_rows": 4,
    "fanout": 4,
    "spill_bytes": 0,
}
EXPORT = ("export", "--cut", "2030-01-01", "--format", "jsonl")


def features_after(count):
    groups = {}
    for key, x, word in EVENTS[:count]:
        groups.setdefault(key, []).append((x, word))
    return {
        key: [
            len(rows),
            sum(x for x, _ in rows),
            rows[-1][1],
            statistics.median(x for x, _ in rows),
        ]
        for key, rows in groups.items()
    }


def features_in(text):
    rows = [list(json.loads(line).values()) for line in text.splitlines()]
    assert len({row[1] for row in rows}) == len(rows)
    return {row[1]: row[2:] for row in rows}


def records_in(features):
    """How many records these features are of. They must be right for that many."""
    count = sum(values[0] for values in features.values())
    assert features == features_after(count)
    return count


def assert_clear(done):
    """It ended with one of the program's own errors, and not with a crash."""
    assert done.returncode in (1, 2), (done.returncode, done.stderr)
    assert re.search(r"^cutline: (?!warning|internal)\S", done.stderr, re.MULTILINE), done.stderr


class Rig(Project):
    def __init__(self, base):
        super().__init__(base / "project")
        self.base = base
        self.program = RELEASE_PROGRAM
        self.limits = dict(LIMITS)
        self.variables = {"TMPDIR": str(self.folder)}
        self.graph(events_graph("a.csv", {"x": "int", "s": "string"}, REDUCE))

    def write_events(self, first, end):
        lines = "".join(f"{key},{x},{word}\n" for key, x, word in EVENTS[first:end])
        self.write("a.csv", lines if first else "k,x,s\n" + lines, "a")

    def keep(self):
        shutil.copytree(self.folder, self.base / "kept", ignore=shutil.ignore_patterns("socket"))

    def reset(self):
        """Brings back the folder as it was kept."""
        shutil.rmtree(self.folder)
        shutil.copytree(self.base / "kept", self.folder)

    def watch_disk(self):
        return Disk(self.folder, self.base / "disk")

    @contextmanager
    def fault(self, kind, at):
        """What starts within it fails at that call of the kind, or at none with 0."""
        (self.base / "calls").write_bytes(bytes(8))
        before = self.variables
        self.variables = {
            **before,
            "LD_PRELOAD": str(LIBRARY),
            "FAULT": kind,
            "FAULT_AT": str(at),
            "FAULT_FOLDER": str(self.folder),
            "FAULT_CALLS": str(self.base / "calls"),
            **({"FAULT_DISK": str(self.base / "disk")} if (self.base / "disk").exists() else {}),
        }
        try:
            yield
        finally:
            self.variables = before

    def calls(self):
        return int.from_bytes((self.base / "calls").read_bytes(), "little")

    def attempt(self, *command, timeout=120, **how):
        return super().attempt(*command, timeout=timeout, **how)

    def trials(self, kind, command, rng, count):
        """Runs a command with a fault at some of its calls, each time on the folder as it is now.
        It yields how each run ended, and the disk that lay under it."""
        self.keep()
        self.watch_disk().lose_all_unsynced()
        with self.fault(kind, 0):
            self.run(*command)
        calls = range(1, self.calls() + 1)
        assert calls
        for at in rng.sample(calls, min(count, len(calls))):
            print(f"a fault at call {at} of {len(calls)}")
            self.reset()
            disk = self.watch_disk()
            with self.fault(kind, at):
                done = self.attempt(*command)
            yield done, disk

    def features(self):
        return features_in(self.run(*EXPORT).stdout)

    def records(self):
        """How many records the store answers for, rightly; 0 if it is yet to be made."""
        done = self.attempt(*EXPORT, "--stale")
        if "there is no store" in done.stderr:
            return 0
        assert done.returncode == 0, done.stderr
        return records_in(features_in(done.stdout))

    def recover(self):
        self.run("ingest")
        assert self.records() == len(EVENTS)
