"""Timing, and the lines of the report."""

import os
import resource
import shutil
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from tools.cost import Argument, Cost, run

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
PEERS = HERE.parent / ".cache" / "peers"


@dataclass(frozen=True)
class Bench:
    """One run's settings. `scale` multiplies every row count."""

    folder: Path
    scale: float
    rounds: int

    def rows(self, count: int) -> int:
        return round(count * self.scale)

    def at_most(self, rounds: int) -> "Bench":
        """For work that takes minutes."""
        return replace(self, rounds=min(self.rounds, rounds))

    def medians(self, *contenders: Callable[[], Cost]) -> list[Cost]:
        """The contenders take turns, so that a busy moment does not fall on one alone."""
        rounds = [[on_a_quiet_disk(each) for each in contenders] for _ in range(self.rounds)]
        return [
            Cost(
                statistics.median(cost.seconds for cost in costs),
                statistics.median(cost.cpu_seconds for cost in costs),
                max(cost.peak_mebibytes for cost in costs),
                costs[-1].output,
            )
            for costs in zip(*rounds, strict=True)
        ]


def on_a_quiet_disk(contender: Callable[[], Cost]) -> Cost:
    """Else one would wait for the disk to write what the one before had left in memory."""
    os.sync()
    return contender()


def remove_output(path: Path) -> None:
    """Freeing the last round's large file is slow, and is no part of the work."""
    path.unlink(missing_ok=True)
    os.sync()


def cutline(*arguments: Argument) -> Cost:
    return run(BUILD / "cutline", *arguments)


def ingest_anew(graph: Path, store: Path, *flags: str) -> Cost:
    shutil.rmtree(store, ignore_errors=True)
    return cutline("ingest", graph, "--store", store, *flags)


def cutline_to_csv(store: Path, path: Path, *flags: Argument) -> Cost:
    remove_output(path)
    return cutline("export", "--store", store, *flags, "-o", path)


def run_peer(python: Argument, name: str, *arguments: Argument) -> Cost:
    """A module of bench/peers, at the time that its own stopwatch shows."""
    whole = run(python, "-m", f"bench.peers.{name}", *arguments, cwd=HERE.parent)
    *output, reading = whole.output.splitlines()
    seconds, cpu_seconds = map(float, reading.split())
    return Cost(seconds, cpu_seconds, whole.peak_mebibytes, "\n".join(output))


def seconds_in_session(store: Path, cut: str, *arguments: Argument) -> list[float]:
    return [
        float(line)
        for line in run(BUILD / "bench" / "session_timer", store, cut, *arguments).output.split()
    ]


def duckdb_to_csv(database: duckdb.DuckDBPyConnection, query: str, path: Path) -> Cost:
    """Only the statement is timed: DuckDB is already loaded, and has no memory limit to keep."""
    remove_output(path)
    before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
    database.execute(f"copy ({query}) to ? (format csv)", [str(path)])
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    return Cost(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def bytes_on_disk(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def report(work: str, ours: object, peer: str, theirs: object, ratio: str) -> None:
    print(f"| {work} | {ours} | {peer}: {theirs} | {ratio} |", flush=True)


def report_speed(work: str, ours: Cost, peer: str, theirs: Cost) -> None:
    report(work, ours, peer, theirs, f"{theirs.seconds / ours.seconds:.2f} times its speed")


def report_size(work: str, ours: int, peer: str, theirs: int) -> None:
    report(work, megabytes(ours), peer, megabytes(theirs), f"{ours / theirs:.3g} times its size")


def megabytes(size: int) -> str:
    return f"{size / 1e6:.4g} MB"
