"""Snapshots, beside DuckDB and Polars reading Parquet."""

import sys
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.compute
import yaml

from bench import data
from bench.events import Events, features_sql, write_events
from bench.measure import (
    Bench,
    bytes_on_disk,
    cutline_to_csv,
    duckdb_to_csv,
    ingest_anew,
    remove_output,
    report_size,
    report_speed,
    run_peer,
)
from bench.peers import frames
from examples.complete_journey import run as journey
from tools.compare import require_equal
from tools.cost import Cost

PEERS = {"duckdb": "DuckDB", "polars": "Polars"}


def source_of(engine: str, events: Events) -> Path:
    return events.folder / ("whole" if engine == "cutline" else "events.parquet")


def export_with(engine: str, events: Events, form: str, cuts: list[str]) -> Cost:
    source, output = source_of(engine, events), events.folder / f"{engine}.csv"
    if form == "Arrow":
        return run_peer(sys.executable, "frames", engine, source, "arrow", *cuts)
    if engine == "cutline":
        return cutline_to_csv(source, output, *(f"--cut={cut}" for cut in cuts))
    remove_output(output)
    return run_peer(sys.executable, "frames", engine, source, output, *cuts)


def sampled(cuts: list[str]) -> list[str]:
    """Every value is checked at the last cut, and at one in the middle."""
    return sorted({cuts[0], cuts[len(cuts) // 2]})


def check_sample(events: Events, got: duckdb.DuckDBPyRelation, cuts: list[str]) -> None:
    sample = events.folder / "sample.csv"
    got.write_csv(str(sample))
    wanted = events.database.sql(" union all ".join(map(features_sql, sampled(cuts))))
    require_equal(events.database, sample, wanted, ["cut_date", "user_id"])


def check_arrow(engine: str, events: Events, source: Path, cuts: list[str]) -> None:
    """Exports again, since a timed run keeps no batch. The peers compute each cut by itself."""
    chosen = list(map(datetime.fromisoformat, sampled(cuts)))
    asked = list(map(datetime.fromisoformat, cuts)) if engine == "cutline" else chosen
    batches = frames.EXPORTS[engine](str(source), "arrow", asked)
    tables = (pyarrow.table(batch) for batch in batches)
    if asked != chosen:
        is_chosen = pyarrow.compute.field("cut_date").cast("timestamp[us]").isin(chosen)
        tables = (table.filter(is_chosen) for table in tables)
    check_sample(events, events.database.from_arrow(pyarrow.concat_tables(tables)), cuts)


def check_csv(engine: str, events: Events, cuts: list[str], rows: int) -> None:
    output = events.folder / f"{engine}.csv"
    got = events.database.read_csv(str(output), all_varchar=True)
    assert got.count("*").fetchall() == [(rows,)]
    check_sample(events, got.filter(f"cut_date[:10] in {sampled(cuts)}"), cuts)
    remove_output(output)


def compare(bench: Bench, events: Events, count: int, days_apart: int) -> None:
    last = datetime.fromisoformat(data.CUT)
    cuts = [str((last - timedelta(days_apart * back)).date()) for back in range(count)]
    engines = ["cutline", *PEERS]

    def measure(form: str) -> list[Cost]:
        return bench.medians(*(partial(export_with, each, events, form, cuts) for each in engines))

    costs = {form: measure(form) for form in ("Arrow", "CSV")}
    [rows] = {int(cost.output) for cost in costs["Arrow"]}
    for engine in engines:
        check_arrow(engine, events, source_of(engine, events), cuts)
        check_csv(engine, events, cuts, rows)
    for form, (ours, *theirs) in costs.items():
        work = f"{count} cut{'s' * (count > 1)} to {form}, {events.keys.name}"
        for name, cost in zip(PEERS.values(), theirs, strict=True):
            report_speed(work, ours, name, cost)


def export(bench: Bench) -> None:
    """Twenty features at one cut, to Arrow and to CSV; and the size of the state."""
    for keys in (data.UNIFORM_INTS, data.ZIPF_UUIDS):
        events = write_events(bench, keys)
        size, parquet = bytes_on_disk(events.ingest()), events.folder / "events.parquet"
        compare(bench, events, 1, 0)
        report_size(f"state on disk, {keys.name}", size, "Snappy Parquet", parquet.stat().st_size)


def cuts(bench: Bench) -> None:
    """The same at 12 cuts and at 52."""
    events = write_events(bench)
    events.ingest()
    compare(bench.at_most(3), events, 12, 28)
    compare(bench.at_most(1), events, 52, 6)


def ingest_journey(folder: Path, database: duckdb.DuckDBPyConnection) -> None:
    graph = yaml.safe_load((journey.HERE / "graph.yaml").read_text())
    graph.pop("registry", None)
    for table in journey.MESSAGE_KEYS:
        database.table(table).write_csv(str(folder / f"{table}.csv"))
        graph["nodes"][table]["source"] = f"{table}.csv"
    (folder / "graph.yaml").write_text(yaml.safe_dump(graph, sort_keys=False))
    ingest_anew(folder / "graph.yaml", folder / "store")


def real(bench: Bench) -> None:
    """The churn set of examples/complete_journey, at its nine cuts."""
    folder, database = bench.folder / "journey", journey.open_data()
    folder.mkdir(exist_ok=True)
    ingest_journey(folder, database)
    query, output = (journey.HERE / "reference.sql").read_text(), folder / "ours.csv"
    ours, theirs = bench.medians(
        lambda: cutline_to_csv(folder / "store", output, *(f"--cut={cut}" for cut in journey.CUTS)),
        lambda: duckdb_to_csv(database, query, folder / "theirs.csv"),
    )
    require_equal(database, output, database.sql(query), ["cut_date", "hh_id"])
    report_speed("real sales at 9 cuts", ours, "DuckDB", theirs)
