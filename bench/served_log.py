"""What it costs a service to log every row that it serves, and what it costs to replay them."""

import contextlib
import json
import shutil
import statistics
from pathlib import Path

from bench import events
from bench.live import count_lookups, report_latencies, serving, time_client
from bench.measure import Bench, cutline, report
from tools.service import Service

ROUND_SECONDS = 4
LOG = "log: {to: served, megabytes: 10000}\n"


def prepare(written: events.Events, name: str, more: str) -> Path:
    """A graph and its store, in a folder of their own."""
    folder = written.folder / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    graph = folder / "graph.yaml"
    graph.write_text(written.graph(source="../events.csv").read_text() + more)
    cutline("ingest", graph, "--store", folder / "live")
    return graph


def port_of(service: Service) -> int:
    return service.http.base_url.port or 0


def time_replay(graph: Path) -> None:
    done = cutline("replay", "--store", graph.parent / "live", "--format", "json")
    found = json.loads(done.output)
    assert found["equal"] == found["rows"] > 0 == found["dropped"], found
    each = f"{1e6 * done.seconds / found['rows']:.0f} µs a row"
    report("Replay", f"{done.seconds:.1f} s", "rows", f"{found['rows']:,}", each)


def log(bench: Bench) -> None:
    """Lookups from a service that logs them all, beside one with no log; and their replay."""
    written = events.write_events(bench)
    entities = bench.rows(events.ENTITIES)
    graphs = [prepare(written, "logged", LOG), prepare(written, "plain", "")]
    with contextlib.ExitStack() as stack:
        ports = [port_of(stack.enter_context(serving(graph))) for graph in graphs]
        rates = [
            [count_lookups("http", port, entities) for port in ports] for _ in range(bench.rounds)
        ]
        rounds = [
            time_client("lookup_client", *ports, entities, ROUND_SECONDS, "http")
            for _ in range(bench.rounds)
        ]
    report_latencies("A lookup that is logged", "with no log", rounds)
    ours, plain = map(statistics.median, zip(*rates, strict=True))
    work = "Lookups a second, all logged"
    report(
        work, f"{ours:,.0f}", "with no log", f"{plain:,.0f}", f"{ours / plain:.2f} times as many"
    )
    time_replay(graphs[0])
