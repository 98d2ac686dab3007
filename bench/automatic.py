"""Features that nobody wrote, over three tables, beside the tools that are made for that."""

import shutil
from functools import partial
from pathlib import Path

import duckdb

from bench import data
from bench.measure import (
    HERE,
    PEERS,
    Bench,
    cutline_to_csv,
    ingest_anew,
    report,
    report_speed,
    run_peer,
)
from tools.compare import require_equal
from tools.cost import Cost

# getML gives zeros for the last 5,000 rows of each thread, if those have a multiple of 5,000.
CUSTOMERS = 99_900
# Each tool chooses features in its own way. All make these: the key, the number of orders, their
# fees' sum, the highest price of an item, and the sum of all items' weights.
SHARED = {
    "cutline": ["cust_id", "ord_count", "ord_fee_sum", "item_price_max_max", "item_weight_sum_sum"],
    "featuretools": [
        "id",
        "COUNT(orders)",
        "SUM(orders.fee)",
        "MAX(items.price)",
        "SUM(items.weight)",
    ],
    "graphreduce_pandas": [
        "cust_id",
        "ord_id_count",
        "ord_fee_sum",
        "item_price_max_max",
        "item_weight_sum_sum",
    ],
    "graphreduce_duckdb": [
        "cust_id",
        "ord_id_count",
        "ord_fee_sum",
        "item_price_max_max",
        "item_weight_sum_sum",
    ],
    "getml": ["id", "feature_1_46", "feature_1_1", "feature_1_24", "feature_1_25"],
}
NAMES = {
    "featuretools": "Featuretools",
    "graphreduce_pandas": "GraphReduce on pandas",
    "graphreduce_duckdb": "GraphReduce on DuckDB",
    "getml": "getML's FastProp",
}
SHARED_SQL = f"""select customer_id as id, count(*) as n, sum(fee) as fee, max(price) as price,
        sum(weight) as weight
    from orders join (select order_id as id, max(price) as price, sum(weight) as weight
                      from items group by all) using (id)
    where ts < '{data.CUT}' and ts > timestamp '{data.CUT}' - interval 365 days group by all"""


def check(database: duckdb.DuckDBPyConnection, folder: Path, tool: str) -> int:
    """Returns how many columns the tool made."""
    wanted, got = database.sql(SHARED_SQL), database.read_csv(str(folder / f"{tool}.csv"))
    terms = (f'"{own}" as {name}' for own, name in zip(SHARED[tool], wanted.columns, strict=True))
    got.project(", ".join(terms)).filter("n > 0").write_csv(str(folder / "shared.csv"))
    require_equal(database, folder / "shared.csv", wanted, ["id"])
    return len(got.columns)


def make_with(tool: str, folder: Path) -> Cost:
    peer = ["fastprop"] if tool == "getml" else ["automatic", tool]
    return run_peer(PEERS / "python" / "bin" / "python", peer[0], *peer[1:], folder, data.CUT)


def automatic(bench: Bench) -> None:
    """From files to a table of automatic features, beside Featuretools, GraphReduce and getML."""
    folder = bench.folder / "automatic"
    database = data.write(folder, data.three_tables(bench.rows(CUSTOMERS)))
    graph = Path(shutil.copy(HERE / "automatic.yaml", folder))

    ingest, export = bench.medians(
        partial(ingest_anew, graph, folder / "store"),
        partial(cutline_to_csv, folder / "store", folder / "cutline.csv", "--cut", data.CUT),
    )
    both = Cost(
        ingest.seconds + export.seconds,
        ingest.cpu_seconds + export.cpu_seconds,
        max(ingest.peak_mebibytes, export.peak_mebibytes),
    )
    theirs = bench.at_most(1).medians(*(partial(make_with, tool, folder) for tool in NAMES))
    our_columns = check(database, folder, "cutline")
    for (tool, name), cost in zip(NAMES.items(), theirs, strict=True):
        columns = check(database, folder, tool)
        peer = f"{name}, {columns} columns"
        report_speed(f"{our_columns} automatic columns", export, peer, cost)
        ratio = cost.seconds / both.seconds
        ratios = f"{ratio:.2f} times its speed; {ratio * our_columns / columns:.2f} for a column"
        report("the same, with the ingest of CSV", both, peer, cost, ratios)
