"""The features of the events at some cuts: frames ENGINE SOURCE OUTPUT CUT...

OUTPUT is a CSV file, or "arrow" to take every batch and print the number of rows. A peer loads
a CSV source into memory once. Cutline's source is a store, or a graph to ingest first."""

import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb
import polars

import cutline
from bench.peers.loading import READERS
from bench.peers.stopwatch import load_libraries, stopwatch

WINDOWS = (7, 30, 90)
SCHEMA = polars.Schema(
    {
        "user_id": polars.Int64(),
        "ts": polars.Datetime("us"),
        "amount": polars.Float64(),
        "kind": polars.String(),
    }
)


def features_sql(cut: datetime) -> str:
    """Only the events in the longest window go through the windowed aggregates."""
    windowed, shown = [], []
    for days in WINDOWS:
        recent = f"ts >= timestamp '{cut - timedelta(days)}'"
        amount = f"if({recent}, amount, null)" if days < max(WINDOWS) else "amount"
        windowed += [
            f"count({amount}) as n_{days}d",
            f"count(if({recent} and kind = 'paid', 1, null)) as paid_{days}d",
            *(f"{name}({amount}) as e_{name}_{days}d" for name in ("sum", "min", "max")),
        ]
        shown += [
            *(f"coalesce({name}_{days}d, 0) as e_{name}_{days}d" for name in ("n", "paid")),
            *(f"e_{name}_{days}d" for name in ("sum", "min", "max")),
            f"e_sum_{days}d / n_{days}d as e_avg_{days}d",
        ]
    return f"""select timestamp '{cut}' as cut_date, user_id, e_n, e_last_ts, {", ".join(shown)}
        from (select user_id, count(*) as e_n, max(ts) as e_last_ts
              from events where ts < '{cut}' group by user_id)
        left join (select user_id, {", ".join(windowed)} from events
                   where ts < '{cut}' and ts >= '{cut - timedelta(max(WINDOWS))}' group by user_id)
        using (user_id)"""


def features_frame(source: polars.LazyFrame, cut: datetime) -> polars.LazyFrame:
    time, amount = polars.col("ts"), polars.col("amount")
    events = source.filter(time < cut)
    inputs, windowed, shown = [], [], []
    for days in WINDOWS:
        recent = time >= cut - timedelta(days)
        inputs += [
            polars.when(recent).then(amount).alias(f"amount_{days}"),
            (recent & (polars.col("kind") == "paid")).cast(polars.UInt32).alias(f"paid_{days}"),
        ]
        values, count = polars.col(f"amount_{days}"), polars.col(f"e_n_{days}d")
        windowed += [
            values.count().alias(f"e_n_{days}d"),
            polars.col(f"paid_{days}").sum().alias(f"e_paid_{days}d"),
            values.sum().alias(f"e_sum_{days}d"),
            values.min().alias(f"e_min_{days}d"),
            values.max().alias(f"e_max_{days}d"),
        ]
        total = polars.when(count > 0).then(polars.col(f"e_sum_{days}d"))
        shown += [
            count.fill_null(0),
            polars.col(f"e_paid_{days}d").fill_null(0),
            total,
            (total / count).alias(f"e_avg_{days}d"),
        ]
    recent_events = events.filter(time >= cut - timedelta(max(WINDOWS))).with_columns(inputs)
    return (
        events.group_by("user_id")
        .agg(e_n=polars.len(), e_last_ts=time.max())
        .join(recent_events.group_by("user_id").agg(windowed), on="user_id", how="left")
        .with_columns(*shown, cut_date=polars.lit(cut))
    )


def with_duckdb(source: str, output: str, cuts: list[datetime]) -> Iterator[Any]:
    database = duckdb.connect(config={"preserve_insertion_order": False})
    database.execute("set enable_progress_bar = false; set parquet_metadata_cache = true")
    if source.endswith(".csv"):
        database.execute(f"create table events as from {READERS['.csv']}", [source])
    else:
        database.read_parquet(source).create_view("events")
    if output == "arrow":
        for cut in cuts:
            yield from database.sql(features_sql(cut)).to_arrow_reader()
    else:
        query = " union all ".join(map(features_sql, cuts))
        database.execute(f"copy ({query}) to ? (format csv)", [output])


def with_polars(source: str, output: str, cuts: list[datetime]) -> Iterator[Any]:
    is_csv = source.endswith(".csv")
    events = (
        polars.read_csv(source, schema=SCHEMA).lazy() if is_csv else polars.scan_parquet(source)
    )
    frames = [features_frame(events, cut) for cut in cuts]
    if output == "arrow":
        for frame in frames:
            yield frame.collect(engine="streaming")
    else:
        with open(output, "wb") as file:
            for frame in frames:
                frame.sink_csv(file, include_header=frame is frames[0], maintain_order=False)


def with_cutline(source: str, output: str, cuts: list[datetime]) -> Iterator[Any]:
    if source.endswith(".yaml"):
        graph, source = cutline.Graph.load(source), str(Path(source).with_name("whole"))
        graph.ingest(source)
    with cutline.Session(source) as session:
        yield from session.export(cuts)


EXPORTS = {"cutline": with_cutline, "duckdb": with_duckdb, "polars": with_polars}


def main(engine: str, source: str, output: str, *cuts: str) -> None:
    load_libraries()
    with stopwatch():
        batches = EXPORTS[engine](source, output, list(map(datetime.fromisoformat, cuts)))
        print(sum(map(len, batches)))


if __name__ == "__main__":
    main(*sys.argv[1:])
