"""Three workers and twelve shards under load, as workers come, die, freeze and lose disks."""

import json
import os
import random
import shutil
import signal
import threading
import time

import pytest

from tests.kafka.conftest import Topic
from tests.kafka.market import CUSTOMERS, DAY, Market, by_key, iso
from tests.support.program import RELEASE_PROGRAM
from tools.service import eventually

SHARDS, HOURS = 12, 200
SEED = int(os.environ.get("SEEDS", "1").partition(":")[0])


class Load(threading.Thread):
    """Sends the hours that are due, a few each second."""

    def __init__(self, market):
        super().__init__(daemon=True)
        self.market, self.due = market, 0

    def run(self):
        while self.market.hours_sent < HOURS:
            time.sleep(0.25 if self.due < HOURS else 0)
            if self.market.hours_sent < self.due:
                self.market.send_hour()

    def resume(self, rng):
        self.due = self.market.hours_sent + HOURS // 6
        time.sleep(rng.uniform(1, 3))


def others(workers, name):
    return [other for other in workers.running if other != name]


def kill_one(workers, name):
    workers.kill(name)
    asked = workers.running[others(workers, name)[0]]
    answer = asked.http.post("/v1/query", json={"sql": "select * from features"})
    assert answer.status_code == 503 and "is missing" in answer.text
    workers.settle()
    workers.start(name)


def freeze_one(workers, name):
    frozen = workers.running[name]
    lost_before = len(frozen.events("shard_lost"))
    frozen.process.send_signal(signal.SIGSTOP)
    workers.settle(*others(workers, name))
    time.sleep(1)
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: len(frozen.events("shard_lost")) == lost_before + SHARDS // 3)


def wipe_one(workers, name):
    workers.kill(name)
    shutil.rmtree(workers.folder(name))
    workers.start(name)
    workers.settle()
    assert len(workers.running[name].events("restored")) >= SHARDS // 3


def check_only_owners_published(directory):
    owners, checkpoints = {}, 0
    for message in directory.whole_messages():
        value = json.loads(message.value())
        if "claim" in value:
            owners[message.partition()] = value["worker"]
        if "worker" in value:
            assert value["worker"] == owners[message.partition()]
        checkpoints += message.key() == b"checkpoint"
    assert checkpoints > 3 * SHARDS


def check_no_row_went_back(features):
    """No order or visit leaves the window, so only a stale row could have fewer."""
    counts = {}
    for key, value in features.messages():
        if value:
            row, (orders, visits) = json.loads(value), counts.get(key, (0, 0))
            assert row["o_n"] >= orders and row["v_n"] >= visits
            counts[key] = row["o_n"], row["v_n"]


def check_snapshots(project, market):
    eventually(lambda: len(list(project.folder.glob("out/*/2*"))) == 8 + 7)
    for path in project.folder.glob("out/*/2*"):
        manifest = json.loads((path / "manifest.json").read_text())
        cut = next(
            at for at in range(market.start, int(time.time()), DAY) if iso(at) == manifest["cut"]
        )
        rows = [json.loads(line) for line in (path / "rows.jsonl").read_text().splitlines()]
        assert by_key(rows) == market.oracle(cut, manifest["labels"])


@pytest.mark.peers
def test_the_export_the_lookups_and_the_sink_end_up_as_one_process_s_and_the_oracle_s(
    project, broker, new_topic, group, workers
):
    rng, market, features = (
        random.Random(SEED),
        Market(new_topic, SHARDS, HOURS, SEED),
        new_topic(3),
    )
    outputs = f"""
sink: {{to: "{features.source}"}}
snapshots: {{to: out, every: 1d, from: "{iso(market.start + DAY)}", format: jsonl}}
"""
    project.graph(market.graph(group) + outputs)
    workers.program = [RELEASE_PROGRAM]  # Under the sanitizers, twelve shards are too slow.
    load = Load(market)
    load.start()
    workers.start("a"), workers.start("b")
    workers.settle()
    load.resume(rng)
    workers.start("c")
    workers.settle()
    for mishap in rng.sample([kill_one, freeze_one, wipe_one], 3):
        load.resume(rng)
        mishap(workers, rng.choice("abc"))
        workers.settle()
    load.due = HOURS
    load.join()

    wanted = market.oracle(time.time())
    eventually(lambda: features.last_rows() == wanted)
    eventually(lambda: features.last_rows(isolation="read_uncommitted") == wanted)
    for worker in workers.running.values():
        eventually(lambda worker=worker: market.is_stored_by(worker))
        rows = worker.http.post("/v1/features", json={"keys": list(range(CUSTOMERS))}).json()[
            "rows"
        ]
        assert by_key(row for row in rows if row["known"]) == wanted
    check_snapshots(project, market)
    check_no_row_went_back(features)
    check_only_owners_published(Topic(broker, f"{group.name}.shards"))

    project.run("ingest")
    assert by_key(project.rows("export", "--no-labels")) == wanted
    cuts = [market.start + day * DAY for day in (2, 7)]
    alone = [by_key(project.rows("export", "--cut", iso(cut))) for cut in cuts]
    project.store = workers.running["a"].url
    for cut, rows in zip(cuts, alone, strict=True):
        together = project.rows("export", "--cut", iso(cut), "--token-file", "token")
        assert len(together) == len(rows)
        assert by_key(together) == rows == market.oracle(cut, labels=True)
    for name in "abc":
        workers.stop(name)
