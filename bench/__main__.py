"""Runs benchmarks, and prints their medians as a Markdown table."""

import argparse
import os
import tempfile
from pathlib import Path

import duckdb

from bench import (
    automatic,
    busy_keys,
    exports,
    feast,
    growth,
    ingest,
    live,
    loading,
    models,
    payments,
    planning,
    served_log,
    sessions,
    shop,
    sink_rounds,
    widths,
    workbench,
    workers,
)
from bench.measure import Bench

BENCHMARKS = {
    each.__name__: each
    for each in (
        loading.load,
        loading.whole,
        ingest.ingest,
        ingest.protobuf,
        ingest.streams,
        exports.export,
        exports.cuts,
        exports.real,
        automatic.automatic,
        models.models,
        sessions.lookup,
        sessions.slices,
        sessions.history,
        busy_keys.families,
        busy_keys.spines,
        widths.batch,
        widths.columns,
        sink_rounds.rounds,
        growth.growth,
        shop.graph,
        payments.training,
        payments.scoring,
        feast.feast,
        planning.plan,
        live.live,
        live.soak,
        served_log.log,
        workers.workers,
        workers.failover,
        workbench.workbench,
    )
}

# With --quick: those that need no broker and no other environment, at their full size.
HEADLINES = ("load", "whole", "export", "graph", "lookup")


def main() -> None:
    listing = "\n".join(f"  {name:11}{each.__doc__}" for name, each in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "./dev bench",
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run; else all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
    parser.add_argument("--rounds", type=int, default=5, help="how many runs each median is of")
    parser.add_argument("--quick", action="store_true", help="run the headline ones, once each")
    parser.add_argument("--keep", type=Path, help="a folder to leave the data and the stores in")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}; choose among {', '.join(BENCHMARKS)}")

    print(
        f"{len(os.sched_getaffinity(0))} cores, DuckDB {duckdb.__version__}, "
        f"scale {arguments.scale}\n"
    )
    print("| Work | Cutline | Beside | Ratio |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="cutline-bench-") as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        rounds = 1 if arguments.quick else arguments.rounds
        for name in arguments.names or (HEADLINES if arguments.quick else BENCHMARKS):
            BENCHMARKS[name](Bench(folder, arguments.scale, rounds))


if __name__ == "__main__":
    main()
