"""The payments' training set as Arrow: windows ENGINE SOURCE. It prints the number of rows."""

import sys
from collections.abc import Iterator
from typing import Any

import duckdb
import polars

import cutline
from bench.data import PAYMENT_KEYS
from bench.peers.stopwatch import stopwatch

WINDOWS, DAY_MS = (1, 7, 30), 86_400_000


def training_sql() -> str:
    columns = [f"{name} as pay_{name}" for name in ("id", "ts", "amount", *PAYMENT_KEYS)]
    for key in PAYMENT_KEYS:
        for days in WINDOWS:
            frame = (
                f"range between interval {days} days preceding and interval 1 microsecond preceding"
            )
            window = f"over (partition by {key} order by ts {frame})"
            columns.append(f"count(*) {window} as {key}_n_{days}d")
            columns.append(f"avg(amount) {window} as {key}_mean_{days}d")
    return f"select ts as cut_date, {', '.join(columns)} from payments"


def with_duckdb(source: str) -> Iterator[Any]:
    database = duckdb.connect(config={"preserve_insertion_order": False})
    database.execute("set enable_progress_bar = false")
    database.read_parquet(source).create_view("payments")
    yield from database.sql(training_sql()).to_arrow_reader()


def history_by(payments: polars.DataFrame, key: str) -> polars.DataFrame:
    """Each key gets its own stretch of one axis, which is several times as fast as `over(key)`."""
    axis = polars.col(key) * 500 * DAY_MS + polars.col("ts").dt.epoch("ms")
    rows = payments.select("amount", axis=axis, one=polars.lit(1, polars.Int32)).with_row_index()
    rows = rows.sort("axis")
    features = {}
    for days in WINDOWS:
        count, total = (
            polars.col(name).rolling_sum_by("axis", f"{days * DAY_MS}i", closed="left")
            for name in ("one", "amount")
        )
        features[f"{key}_n_{days}d"] = count.fill_null(0)
        features[f"{key}_mean_{days}d"] = polars.when(count > 0).then(total / count)
    places = polars.zeros(len(rows), polars.UInt32, eager=True)
    places.scatter(rows["index"], polars.int_range(len(rows), dtype=polars.UInt32, eager=True))
    return rows.lazy().select(**features).collect()[places]


def with_polars(source: str) -> Iterator[Any]:
    payments = polars.read_parquet(source)
    own = payments.select(polars.all().name.prefix("pay_"), cut_date="ts")
    yield polars.concat(
        [own, *(history_by(payments, key) for key in PAYMENT_KEYS)], how="horizontal"
    )


def with_cutline(source: str) -> Iterator[Any]:
    with cutline.Session(source) as session:
        yield from session.export()


EXPORTS = {"cutline": with_cutline, "duckdb": with_duckdb, "polars": with_polars}


def main(engine: str, source: str) -> None:
    import pyarrow  # noqa: F401  Else the first batch would pay for loading it.

    with stopwatch():
        print(sum(map(len, EXPORTS[engine](source))))


if __name__ == "__main__":
    main(*sys.argv[1:])
