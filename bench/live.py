"""A running service under a steady stream: its lookups, its freshness, and its size over time."""

import contextlib
import http.client
import io
import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import fastavro
import yaml
from confluent_kafka import Producer

from bench import data, events
from bench.measure import BUILD, Bench, cutline, report
from tools.broker import Broker, free_ports
from tools.cost import run
from tools.registry import Registry
from tools.service import Service, eventually

RATE, ROUND_SECONDS, WARM_UP_SECONDS, SOAK_SECONDS = 100_000, 30, 30, 1200
CONNECTIONS, BURST_SECONDS = 256, 5
FIELDS: dict[str, Any] = {
    "user_id": "long",
    "ts": {"type": "long", "logicalType": "timestamp-millis"},
    "amount": "double",
    "kind": "string",
}


@contextlib.contextmanager
def running(*command: str | Path | int) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def serving(graph: Path) -> Iterator[Service]:
    service = Service([BUILD / "cutline", "run", graph, "--store", "live"], graph.parent)
    try:
        service.wait_for("ready")
        yield service
        service.stop()
    finally:
        service.kill()


@contextlib.contextmanager
def redis_server() -> Iterator[int]:
    """Yields its port."""
    [port] = free_ports(1)
    settings = ("--bind", "127.0.0.1", "--port", port, "--save", "", "--logfile", os.devnull)
    with running("redis-server", *settings):
        eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        yield port


def schema_of(fields: dict[str, Any]) -> dict[str, Any]:
    listed = [{"name": name, "type": kind} for name, kind in fields.items()]
    return {"type": "record", "name": "event", "fields": listed}


def make_topic(
    broker: Broker,
    folder: Path,
    name: str = "events",
    partitions: int = 4,
    fields: dict[str, Any] = FIELDS,
) -> str:
    broker.create_topic(name, partitions)
    (folder / "event.avsc").write_text(json.dumps(schema_of(fields)))
    shutil.rmtree(folder / "live", ignore_errors=True)
    return f"kafka://{broker.address}/{name}?schema=event.avsc"


def set_in_redis(port: int, rows: dict[str, Any]) -> None:
    words = ["MSET"]
    for key, row in rows.items():
        words += [key, json.dumps(row, separators=(",", ":"))]
    command = f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
    with socket.create_connection(("127.0.0.1", port)) as redis, redis.makefile("rb") as replies:
        redis.sendall(command.encode())
        assert replies.readline() == b"+OK\r\n"


def fill_redis(port: int, service: Service, entities: int) -> None:
    """With each entity's row as the service gives it, so that both send the same values."""
    for first in range(0, entities, 10_000):
        keys = list(range(first, min(first + 10_000, entities)))
        rows = service.http.post("/v1/features", json={"keys": keys}).json()["rows"]
        set_in_redis(port, {f"{row['user_id']:010}": row for row in rows})


def percentiles(samples: list[float]) -> tuple[float, float]:
    return statistics.median(samples), statistics.quantiles(samples, n=100)[98]


def time_client(name: str, *arguments: int | str) -> list[float]:
    """Our median and 99th percentile, and then Redis's, in µs."""
    with running(BUILD / "bench" / name, *arguments) as client:
        pairs = [list(map(float, line.split())) for line in client.communicate()[0].splitlines()]
    assert client.returncode == 0
    return [figure for times in zip(*pairs, strict=True) for figure in percentiles(list(times))]


def count_lookups(protocol: str, port: int, entities: int) -> int:
    """How many are answered a second."""
    client = BUILD / "bench" / "throughput_client"
    return int(
        run(client, protocol, *map(str, (port, entities, BURST_SECONDS, CONNECTIONS))).output
    )


def report_latencies(work: str, peer: str, rounds: list[list[float]]) -> None:
    median, tail, their_median, their_tail = map(statistics.median, zip(*rounds, strict=True))
    for name, ours, theirs in (("median", median, their_median), ("p99", tail, their_tail)):
        report(
            f"{work}, {name}",
            f"{ours:.0f} µs",
            peer,
            f"{theirs:.0f} µs",
            f"{ours / theirs:.2f} times its time",
        )


def time_freshness(broker: Broker, port: int, seconds: int) -> list[float]:
    """The ms from handing an event to a producer until a lookup shows it."""
    producer = Producer({"bootstrap.servers": broker.address, "linger.ms": 0, "log_level": 0})
    producer.list_topics("events")
    caller, rng, times = (
        http.client.HTTPConnection("127.0.0.1", port),
        random.Random(1),
        list[float](),
    )
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(rng.uniform(0, 0.02))
        key, value = -1 - len(times), io.BytesIO()
        event = {"user_id": key, "ts": int(time.time() * 1000), "amount": 1.0, "kind": "view"}
        fastavro.schemaless_writer(value, schema_of(FIELDS), event)
        start = time.perf_counter()
        producer.produce("events", value.getvalue(), str(key))
        is_known = False
        while not is_known:
            time.sleep(0.001)
            caller.request("GET", f"/v1/features?key={key}&columns=e_n")
            is_known = json.load(caller.getresponse())["rows"][0]["known"]
        times.append(1e3 * (time.perf_counter() - start))
    return times


def live(bench: Bench) -> None:
    """Lookups beside Redis, and the time from produce to visible, under 100,000 events a second."""
    written = events.write_events(bench)
    folder = written.folder
    entities = bench.rows(events.ENTITIES)
    with Broker(is_timed=True) as broker, redis_server() as redis_port:
        history = {"uri": "events.csv", "until": "2026-01-01"}
        graph = written.graph(source=[history, make_topic(broker, folder)])
        cutline("ingest", graph, "--store", folder / "live")
        with serving(graph) as service:
            port = service.http.base_url.port or 0
            fill_redis(redis_port, service, entities)
            rates = [
                [
                    count_lookups("http", port, entities),
                    count_lookups("redis", redis_port, entities),
                ]
                for _ in range(bench.rounds)
            ]
            freshness_seconds = bench.rounds * ROUND_SECONDS // 2
            seconds = WARM_UP_SECONDS + bench.rounds * ROUND_SECONDS + freshness_seconds + 5
            with running(
                BUILD / "bench" / "live_load", broker.address, "events", RATE, seconds, entities, 0
            ) as load:
                time.sleep(WARM_UP_SECONDS)
                rounds = [
                    time_client("lookup_client", port, redis_port, entities, ROUND_SECONDS)
                    for _ in range(bench.rounds)
                ]
                fresh = time_freshness(broker, port, freshness_seconds)
                assert load.poll() is None, "the load ended before the measurement did"
                produced = int(load.communicate()[0]) + len(fresh)
            eventually(
                lambda: service.node("events")["rows"] == bench.rows(events.EVENTS) + produced, 5
            )
            written.check_store(folder / "live")

    ours, theirs = map(statistics.median, zip(*rates, strict=True))
    work = f"lookups a second on {CONNECTIONS} connections"
    report(work, f"{ours:,.0f}", "Redis", f"{theirs:,.0f}", f"{ours / theirs:.2f} times its speed")
    report_latencies("live lookup", "Redis", rounds)
    median, tail = percentiles(fresh)
    print(
        f"| from produce to visible | median {median:.0f} ms, p99 {tail:.0f} ms | | |", flush=True
    )


def measure_size(service: Service, store: Path) -> list[int]:
    process = Path("/proc") / str(service.process.pid)
    pages = int((process / "statm").read_text().split()[1])
    return [
        pages * os.sysconf("SC_PAGE_SIZE") >> 20,
        len(os.listdir(process / "fd")),
        len(os.listdir(store / "db")),
    ]


def measure_delay(service: Service) -> int:
    """The ms by which the watermark trails the clock, past the minute of lateness."""
    watermark = service.node("events")["watermark"]
    if not watermark:
        return 0
    return int(1e3 * (time.time() - 60 - datetime.fromisoformat(watermark).timestamp()))


def soak(bench: Bench) -> None:
    """Memory and files through 20 minutes of new keys, with lookups, a sink and snapshots."""
    folder = bench.folder / "soak"
    folder.mkdir(exist_ok=True)
    seconds, drift, samples = bench.rows(SOAK_SECONDS), 2000, []
    with Broker(is_timed=True) as broker, Registry() as registry:
        broker.create_topic("features", 4, {"retention.ms": "60000", "segment.ms": "60000"})
        graph = events.write_graph(folder, data.UNIFORM_INTS, source=make_topic(broker, folder))
        outputs = {
            "sink": {
                "to": f"kafka://{broker.address}/features?registry={registry.url}",
                "every": "10s",
            },
            "snapshots": {"to": "out", "every": "5m", "format": "avro"},
        }
        graph.write_text(graph.read_text() + yaml.safe_dump(outputs))
        load_command = (
            BUILD / "bench" / "live_load",
            broker.address,
            "events",
            RATE,
            seconds,
            100_000,
            drift,
        )
        with serving(graph) as service, running(*load_command) as load:
            start = time.monotonic()
            while load.poll() is None:
                first = int(drift * (time.monotonic() - start))
                service.get("/v1/features", key=list(range(first, first + 100)))
                samples.append([*measure_size(service, folder / "live"), measure_delay(service)])
                time.sleep(1)
            produced = int(load.communicate()[0])
            eventually(lambda: service.node("events")["rows"] == produced, 10)
            status = service.get("/v1/status")
    assert status["sink"]["messages"] > 0 and not status["sink"]["trouble"]

    quarters = [samples[i * len(samples) // 4 : (i + 1) * len(samples) // 4] for i in range(4)]
    for index, name in enumerate(
        ("MiB of memory", "open files", "files in the store", "ms behind")
    ):
        peaks = ", ".join(f"{max(sample[index] for sample in quarter):,}" for quarter in quarters)
        print(
            f"| soak of {produced:,} events: {name}, at most, by quarter | {peaks} | | |",
            flush=True,
        )
