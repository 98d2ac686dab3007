"""Compares a simulation's lookups, sink, snapshots and store with its oracle."""

import json
import time
from contextlib import suppress
from datetime import datetime

import httpx

from tests.kafka.market import HOUR, iso
from tests.simulation.differences import assert_same
from tests.simulation.shop import LABEL_HOURS

SNAPSHOT_HOURS, LATENESS_HOURS = 12, 2
# In a group, or while a service starts or stops.
UNAVAILABLE = 503


def without_cut(row):
    return row and {name: row[name] for name in row if name not in ("cut_date", "known")}


class Checks:
    def __init__(self, workload, topics, snapshots, start):
        self._workload, self._topics = workload, topics
        self._snapshots, self._start = snapshots, start
        self._sink_rows, self._snapshots_seen = {}, {}

    def _by_key(self, rows):
        by_key = {str(row[self._workload.key]): without_cut(row) for row in rows}
        assert len(by_key) == len(rows)
        return by_key

    def _look_up(self, machine, **options):
        answer = machine.service.http.post(
            "/v1/features", json={"keys": self._workload.keys(), **options}, timeout=20
        )
        is_excused = answer.status_code == UNAVAILABLE or machine.may_fail
        assert answer.status_code == 200 or is_excused, answer.text
        return answer

    def unsettled_lookup(self, machine, now):
        """Whatever is failing, an answer has every row that was acknowledged, and every record that
        is older than its age."""
        asked = time.monotonic()
        with suppress(httpx.TransportError):
            answer = self._look_up(machine, stale="ok")
            if answer.status_code != 200:
                return
            age = answer.json()["age"]

            def is_promised(record):
                is_recorded = "offset" not in record
                before = asked if is_recorded else 0 if age is None else asked - age
                return record.get("since", asked) < before

            records = self._workload.records
            promised = {node: list(filter(is_promised, records[node])) for node in records}
            self._workload.check_unsettled(answer.json()["rows"], promised, now)

    def lookup(self, machine, variant, now):
        try:
            answer = self._look_up(machine)
        except httpx.TransportError as error:
            raise AssertionError(error) from None
        assert answer.status_code == 200, answer.text
        rows = self._by_key([row for row in answer.json()["rows"] if row["known"]])
        assert_same(rows, self._workload.rows(variant, self._workload.records, now))

    def sink(self, variant, now):
        self._sink_rows |= {key: without_cut(row) for key, row in self._topics.new_sink_rows()}
        self._workload.check_sink(self._sink_rows, variant, now)

    def _records_of(self, manifest, end):
        """Those that it says it has, which must include all that came on time."""

        def has(node, record):
            streams = manifest.get("positions", {}).get(node)
            if streams is None or "offset" not in record:
                return True
            ends = {
                stream["number"]: stream["next"]
                for stream in streams
                if stream["name"] != "push://"
            }
            is_read = record["offset"] < ends.get(record["partition"], 0)
            assert is_read or record.get("is_late") or record["at"] >= end, (node, record, manifest)
            return is_read

        records = self._workload.records
        return {node: [each for each in records[node] if has(node, each)] for node in records}

    def _check_snapshot(self, name, manifest, text):
        cut = int(datetime.fromisoformat(name).timestamp())
        rows = [json.loads(line) for line in text.splitlines()]
        assert len(rows) == manifest["rows"] and manifest["skipped"] == 0
        variant = self._workload.variant_of(rows[0])
        records = self._records_of(manifest, cut + LABEL_HOURS * HOUR * manifest["labels"])
        wanted = self._workload.snapshot_rows(
            variant, records, cut - SNAPSHOT_HOURS * HOUR, cut, manifest["labels"]
        )
        assert_same(self._by_key(rows), wanted, manifest)

    def snapshots(self):
        """Each is right when it appears, and never changes."""
        for folder in sorted(self._snapshots.glob("*/2*")):
            manifest = (folder / "manifest.json").read_text()
            found = (manifest, (folder / "rows.jsonl").read_text())
            if folder not in self._snapshots_seen:
                self._check_snapshot(folder.name, json.loads(manifest), found[1])
            assert self._snapshots_seen.setdefault(folder, found) == found

    def allow_for_power_cut(self):
        """It takes back a snapshot that could be seen, but was not durable yet."""
        self._snapshots_seen = {
            folder: found for folder, found in self._snapshots_seen.items() if folder.exists()
        }

    def no_snapshot_is_missing(self, last_hour):
        watermark = last_hour - LATENESS_HOURS * HOUR
        ends = {"features": watermark, "labelled": watermark - LABEL_HOURS * HOUR}
        for kind in list(ends)[: 1 + self._workload.has_labels]:
            for cut in range(
                self._start + SNAPSHOT_HOURS * HOUR, ends[kind], SNAPSHOT_HOURS * HOUR
            ):
                name = iso(cut).replace("-", "").replace(":", "")
                assert (self._snapshots / kind / name).exists(), (kind, name)

    def export(self, machine, store, variant, cut):
        has_labels = self._workload.has_labels
        when = ["--complete-until", "2100-01-01", "--cut"] if has_labels else ["--to"]
        text = machine.command("export", *store, "--format", "jsonl", *when, iso(cut))
        rows = self._by_key([json.loads(line) for line in text.splitlines()])
        assert_same(rows, self._workload.rows(variant, self._workload.records, cut, has_labels))
