"""From raw files: into a store beside DuckDB's own file, and all the way to a training set."""

import shutil
import sys
from datetime import datetime, timedelta
from functools import partial

from bench import data
from bench.events import Events, write_events
from bench.exports import PEERS, check_arrow
from bench.measure import Bench, remove_output, report_speed, run_peer
from tools.cost import Cost

FORMATS = {"CSV": "events.csv", "JSON Lines": "events.jsonl", "Parquet": "events.parquet"}


def load_with(engine: str, events: Events, name: str) -> Cost:
    store, database = events.folder / "whole", events.folder / "events.duckdb"
    if engine == "duckdb":
        remove_output(database)
        return run_peer(sys.executable, "loading", engine, events.folder / name, database)
    shutil.rmtree(store, ignore_errors=True)
    return run_peer(sys.executable, "loading", engine, events.graph(source=name), store)


def load(bench: Bench) -> None:
    """CSV, JSON Lines and Parquet into a store, beside DuckDB sorting them into its own file."""
    events = write_events(bench)
    lines = str(events.folder / "events.jsonl")
    events.database.execute("copy events to ? (format json, preserve_order true)", [lines])
    for form, name in FORMATS.items():
        ours, theirs = bench.medians(
            *(partial(load_with, engine, events, name) for engine in ("cutline", "duckdb"))
        )
        events.check_store(events.folder / "whole")
        report_speed(f"{form} into a store", ours, "DuckDB", theirs)


def train_with(engine: str, events: Events, cuts: list[str]) -> Cost:
    if engine == "cutline":
        shutil.rmtree(events.folder / "whole", ignore_errors=True)
    source = events.graph() if engine == "cutline" else events.folder / "events.csv"
    return run_peer(sys.executable, "frames", engine, source, "arrow", *cuts)


def whole(bench: Bench) -> None:
    """From CSV to 12 cuts in Arrow, with the ingest, beside DuckDB and Polars."""
    events, last = write_events(bench), datetime.fromisoformat(data.CUT)
    cuts = [str((last - timedelta(28 * back)).date()) for back in range(12)]
    engines = ["cutline", *PEERS]
    ours, *theirs = bench.at_most(3).medians(
        *(partial(train_with, engine, events, cuts) for engine in engines)
    )
    assert {cost.output for cost in theirs} == {ours.output}
    check_arrow("cutline", events, events.folder / "whole", cuts)
    for (engine, name), cost in zip(PEERS.items(), theirs, strict=True):
        check_arrow(engine, events, events.folder / "events.csv", cuts)
        report_speed("from CSV to 12 cuts in Arrow", ours, name, cost)
