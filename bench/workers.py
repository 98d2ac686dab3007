"""A group of three workers beside one service: what an event costs, and how soon it recovers."""

import os
import shutil
import signal
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from bench import data, live
from bench.events import ENTITIES, Events, write_events
from bench.measure import BUILD, Bench, cutline, report
from tools.broker import Broker
from tools.cost import Cost, run
from tools.produce import produce
from tools.registry import Registry
from tools.service import Service, eventually
from tools.workers import Workers

SHARDS, NAMES, LIVE_SECONDS = 12, "abc", 20
ALONE, IN_PLACE, REPARTITIONED = "alone", "read in place", "repartitioned"


@dataclass(frozen=True)
class Running:
    """One service, or a group's workers."""

    workers: Workers
    store: tuple[str | Path, ...]  # As an export takes it.

    def cost(self) -> Cost:
        """Of all the processes, so far."""
        ticks, peak = 0, 0
        for service in self.workers.running.values():
            process = Path("/proc") / str(service.process.pid)
            ticks += sum(map(int, (process / "stat").read_text().split()[13:15]))
            peak += int((process / "status").read_text().partition("VmHWM:")[2].split()[0])
        return Cost(time.perf_counter(), ticks / os.sysconf("SC_CLK_TCK"), peak / 1024)

    def cost_since(self, before: Cost) -> Cost:
        now = self.cost()
        return Cost(
            now.seconds - before.seconds, now.cpu_seconds - before.cpu_seconds, now.peak_mebibytes
        )

    @property
    def asked(self) -> Service:
        return self.workers.running[NAMES[0]]

    def wait_for_rows(self, count: int) -> None:
        def has_them() -> bool:
            time.sleep(0.2)  # Asking costs the service too.
            return bool(self.asked.node("events")["rows"] == count)

        eventually(has_them, 600)

    def check(self, events: Events) -> None:
        output = events.folder / "ours.csv"
        cutline("export", "--store", *self.store, "--cut", data.CUT, "-o", output)
        events.check(output)


@contextmanager
def running(
    events: Events, broker: Broker, source: str, way: str, standbys: int = 0
) -> Iterator[Running]:
    graph = events.graph(source=source)
    group = {
        "group": f"kafka://{broker.address}/{uuid.uuid4().hex}",
        "shards": SHARDS,
        "standbys": standbys,
        "checkpoints": "checkpoints",
        "checkpoint_every": "10s",
        "partitioner": "crc32",
        "keyed_by_entity": ["events"] if way == IN_PLACE else [],
    }
    if way != ALONE:
        graph.write_text(graph.read_text() + yaml.safe_dump({"workers": group}))
    workers = Workers([BUILD / "cutline"], graph)
    try:
        for name in NAMES[:1] if way == ALONE else NAMES:
            workers.start(name, until="listening")
        first = workers.running[NAMES[0]]
        remote = (first.url, "--token-file", workers.token_file)
        yield Running(workers, (workers.folder(NAMES[0]) / "state",) if way == ALONE else remote)
    finally:
        workers.kill_all()
        for name in (*NAMES, "checkpoints"):
            shutil.rmtree(events.folder / name, ignore_errors=True)


def read_backlog(events: Events, broker: Broker, source: str, way: str) -> Cost:
    start = Cost(time.perf_counter(), 0)
    with running(events, broker, source, way) as at:
        at.wait_for_rows(events.count)
        if way != ALONE:
            at.workers.settle()
        cost = at.cost_since(start)
        at.check(events)
    return cost


def follow_load(events: Events, broker: Broker, entities: int, way: str) -> Cost:
    topic = uuid.uuid4().hex
    with running(events, broker, live.make_topic(broker, events.folder, topic, SHARDS), way) as at:
        at.asked.wait_for("ready") if way == ALONE else at.workers.settle()
        before = at.cost()
        load = (BUILD / "bench" / "live_load", broker.address, topic)
        sent = run(*load, *map(str, (live.RATE, LIVE_SECONDS, entities, 0)))
        at.wait_for_rows(int(sent.output))
        return at.cost_since(before)


def report_costs(bench: Bench, work: str, count: int, measure: Callable[[str], Cost]) -> None:
    ways = (ALONE, IN_PLACE, REPARTITIONED)
    alone, *groups = bench.medians(*(partial(measure, way) for way in ways))

    def describe(cost: Cost) -> str:
        return f"{cost.cpu_seconds * 1e6 / count:.2f} µs, {cost.peak_mebibytes:.0f} MiB in all"

    for way, cost in zip(ways[1:], groups, strict=True):
        ratio = f"{cost.cpu_seconds / alone.cpu_seconds:.2f} times its CPU time"
        report(f"3 workers, {work}, {way}", describe(cost), "one service", describe(alone), ratio)


def time_recovery(events: Events, broker: Broker, source: str, how: str) -> Cost:
    """From the signal until the others answer for every shard."""
    with running(events, broker, source, IN_PLACE) as at:
        at.wait_for_rows(events.count)
        eventually(lambda: all(shard["checkpoint"] for shard in at.workers.settle()))
        start = time.perf_counter()
        (at.workers.kill if how == "killed" else at.workers.stop)(NAMES[-1])
        at.workers.settle()
        seconds = time.perf_counter() - start
        at.check(events)
    return Cost(seconds, 0)


def time_failover(
    events: Events, broker: Broker, source: str, how: signal.Signals, standbys: int
) -> Cost:
    """The longest wait for a lookup of all shards, from the signal until the group has
    settled. A frozen worker stands for a machine that has gone: it refuses no connection."""
    with running(events, broker, source, IN_PLACE, standbys) as at:
        at.wait_for_rows(events.count)
        eventually(lambda: all(shard["checkpoint"] for shard in at.workers.settle()))
        if standbys:
            at.workers.wait_for_standbys()
        asked = {"keys": list(range(100)), "cut": data.CUT}
        wanted = at.asked.http.post("/v1/features", json=asked).json()["rows"]
        victim = at.workers.running[NAMES[-1]]
        victim.process.send_signal(how)
        answered, longest, has_settled = time.perf_counter(), 0.0, False
        while not has_settled:
            shards = at.asked.get("/v1/status")["shards"]
            answer = at.asked.http.post("/v1/features", json=asked)
            if answer.status_code == 200:
                assert answer.json()["rows"] == wanted
                now = time.perf_counter()
                answered, longest = now, max(longest, now - answered)
                has_settled = all(
                    each["state"] == "ready" and each["worker"] != victim.url for each in shards
                )
            time.sleep(0.01)
    return Cost(longest, 0)


@contextmanager
def filled_topic(events: Events) -> Iterator[tuple[Broker, str]]:
    with Broker(is_timed=True) as broker, Registry() as registry:
        table = events.database.table("events").to_arrow_table()
        produce(broker, registry.url, "events", table, "user_id", SHARDS)
        yield broker, f"kafka://{broker.address}/events?format=avro&registry={registry.url}"


def failover(bench: Bench) -> None:
    """How long lookups stop when one of three workers dies, with a standby and with none."""
    events, bench = write_events(bench), bench.at_most(3)
    with filled_topic(events) as (broker, source):
        for name, how in (("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP)):
            ours, plain = bench.medians(
                *(partial(time_failover, events, broker, source, how, count) for count in (1, 0))
            )
            work = f"longest gap in lookups, once one of 3 workers is {name}"
            ratio = f"{plain.seconds / ours.seconds:.0f} times shorter"
            report(work, f"{ours.seconds:.2f} s", "no standby", f"{plain.seconds:.2f} s", ratio)


def workers(bench: Bench) -> None:
    """Three workers beside one service: CPU time for an event, and the time to recover."""
    events, bench = write_events(bench), bench.at_most(3)
    with filled_topic(events) as (broker, source):
        report_costs(
            bench, "a backlog", events.count, partial(read_backlog, events, broker, source)
        )
        following = partial(follow_load, events, broker, bench.rows(ENTITIES))
        report_costs(bench, "100,000 events a second", live.RATE * LIVE_SECONDS, following)
        for how in ("stopped", "killed"):
            [cost] = bench.medians(partial(time_recovery, events, broker, source, how))
            print(
                f"| recovery, once one of 3 workers is {how} | {cost.seconds:.1f} s | | |",
                flush=True,
            )
