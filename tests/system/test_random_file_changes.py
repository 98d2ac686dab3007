"""Random things that happen to a folder of logs between ingests, against the set of its records."""

import gzip
import itertools
import lzma
import os
import random
from datetime import datetime, timedelta

import pytest

from tests.support.program import events_graph

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:5").split(":")))
PACKERS = {"": bytes, ".gz": gzip.compress, ".xz": lzma.compress}


class Logs:
    """A record is its minute and its value, and no two are equal. A log is a list of them, which
    some files hold in whole or in part. The last log is being written, as log.csv."""

    def __init__(self, project, rng):
        self.project, self.rng = project, rng
        self.numbers = itertools.count(1)
        self.as_json = rng.random() < 0.3
        self.extension = "jsonl" if self.as_json else "csv"
        self.logs = []
        self.stored = set()
        self.start_log()

    def text(self, records, header="k,ts,x\n"):
        line = '{{"k":1,"ts":"{}","x":{}}}\n' if self.as_json else "1,{},{}\n"
        start = datetime(2024, 1, 1)
        lines = [line.format(start + timedelta(minutes=at), x) for at, x in records]
        return (("" if self.as_json else header) + "".join(lines)).encode()

    def new_path(self, packing=""):
        name = f"{self.rng.choice('az')}{next(self.numbers)}.{self.extension}{packing}"
        return self.project.folder / "data" / name

    def start_log(self):
        self.current = self.project.write(f"data/log.{self.extension}", self.text([]))
        self.logs.append({"records": [], "paths": [self.current], "links": []})

    def old_log(self):
        return self.rng.choice(self.logs[:-1]) if len(self.logs) > 1 else None

    def append(self):
        records = [(at, at) for at in itertools.islice(self.numbers, self.rng.randint(1, 4))]
        self.logs[-1]["records"] += records
        with self.current.open("ab") as file:
            file.write(self.text(records, header=""))

    def rotate(self):
        log = self.logs[-1]
        self.unlink(log)
        log["paths"][0] = self.new_path()
        if self.rng.random() < 0.5:
            self.current.rename(log["paths"][0])
        else:
            log["paths"][0].write_bytes(self.current.read_bytes())
        self.start_log()

    def link(self):
        log, path = self.logs[-1], self.new_path()
        self.rng.choice([os.link, os.symlink])(self.current, path)
        log["links"].append(path)

    def unlink(self, log):
        while log["links"]:
            log["links"].pop().unlink()

    def copy(self):
        """One that is under way, or that the log then outgrows."""
        log, packing = self.rng.choice(self.logs), self.rng.choice(list(PACKERS))
        count = self.rng.randint(0, len(log["records"]))
        log["paths"].append(self.new_path(packing))
        log["paths"][-1].write_bytes(PACKERS[packing](self.text(log["records"][:count])))

    def pack(self):
        log, packing = self.old_log(), self.rng.choice([".gz", ".xz"])
        if not log or log["paths"][0].suffix in PACKERS:
            return
        plain = log["paths"][0]
        packed = PACKERS[packing](plain.read_bytes())
        log["paths"][0] = plain.with_name(plain.name + packing)
        log["paths"][0].write_bytes(packed[: self.rng.randint(0, len(packed))])
        self.ingest()
        log["paths"][0].write_bytes(packed)
        plain.unlink()

    def delete(self, log):
        self.logs = [other for other in self.logs if other is not log]
        for path in log["paths"]:
            path.unlink()

    def remove(self):
        """One that goes while it is still known as log.csv would look rewritten."""
        if log := self.old_log():
            self.ingest()
            self.delete(log)

    def overwrite(self):
        log = self.old_log()
        if not log or not log["records"]:
            return
        self.ingest()
        has_lost_history = self.stored != self.records()
        self.delete(log)
        if self.rng.random() < 0.5:
            self.ingest()
        records, path = [(at, x + 1000) for at, x in log["records"]], self.new_path()
        path.write_bytes(self.text(records))
        self.logs.insert(0, {"records": records, "paths": [path]})
        assert path.name in self.project.refusal("ingest")
        if has_lost_history:
            assert "is gone" in self.project.refusal("ingest", "--rebuild", "events")
        if has_lost_history or self.rng.random() < 0.3:
            self.ingest("--keep-both", "events")
        else:
            self.stored = set()
            self.ingest("--rebuild", "events")

    def records(self):
        return {record for log in self.logs for record in log["records"]}

    def ingest(self, *arguments):
        self.stored |= self.records()
        totals = [len(self.stored), sum(x for _, x in self.stored)]
        assert self.project.snapshot(*arguments) == ({1: totals} if self.stored else {})


@pytest.mark.parametrize("seed", SEEDS)
def test_each_record_counts_once_whatever_happens_to_its_files(project, seed):
    rng = random.Random(seed)
    columns, totals = {"ts": "timestamp", "x": "int"}, ["count(*) as n", "sum(x) as x"]
    project.graph(events_graph("data", columns, totals, date_key="ts"))
    project.limits = {"source_rows": rng.choice([1, 3, 1000])}
    logs = Logs(project, rng)
    weights = {
        logs.append: 8,
        logs.rotate: 4,
        logs.copy: 4,
        logs.ingest: 4,
        logs.link: 1,
        logs.pack: 2,
        logs.remove: 2,
        logs.overwrite: 1,
    }
    for step in rng.choices(list(weights), list(weights.values()), k=30):
        step()
    logs.ingest()
