"""Three levels and a lookup: customers, their orders, the orders' items, the items' products."""

import shutil
from dataclasses import replace
from datetime import datetime, timedelta

from bench import data
from bench.measure import (
    HERE,
    Bench,
    cutline_to_csv,
    duckdb_to_csv,
    ingest_anew,
    report,
    report_speed,
)
from tools.compare import require_equal
from tools.cost import Argument, Cost

CUSTOMERS = 1_000_000
LAST_CUT = datetime.fromisoformat(data.CUT)

# Items have no date, so DuckDB totals each order once, however many cuts there are. It runs
# these faster with `if` than with `filter`.
ORDERS = """
    totals as (
        select order_id, sum(quantity * price) as total,
            count(if(category = 'food', 1, null)) as food
        from items left join products on product_id = products.id group by order_id
    ), full_orders as (
        select customer_id, ts, total, coalesce(food, 0) as food
        from orders left join totals on order_id = orders.id
        where ts >= timestamp '{first}' - interval 180 days and ts < '{last}'
    )"""
IN_WINDOW = "ts < cut_date and ts >= cut_date - interval 180 days"
REDUCTIONS = """
    max(total) as ord_largest, sum(food)::bigint as ord_food,
    count(if(ts >= cut_date - interval 30 days, 1, null)) as n_30d, count(ts) as n_180d,
    sum(if(ts >= cut_date - interval 30 days, total, null)) as ord_spend_30d,
    sum(total) as ord_spend_180d"""
COLUMNS = """
    country as cust_country, ord_largest, ord_food, coalesce(n_30d, 0) as ord_n_30d,
    coalesce(n_180d, 0) as ord_n_180d, ord_spend_30d, ord_spend_180d"""


def one_cut_sql(cut: datetime) -> str:
    reduced = f"select customer_id, {REDUCTIONS} from full_orders where {IN_WINDOW} group by all"
    return f"""select timestamp '{cut}' as cut_date, id as cust_id, {COLUMNS} from customers
        left join ({reduced.replace("cut_date", f"timestamp '{cut}'")}) on customer_id = id"""


def cuts_sql(cuts: list[datetime]) -> str:
    """A union of one query for each cut is faster than a range join to a table of the cuts."""
    shared = ORDERS.format(first=min(cuts), last=max(cuts))
    return f"with {shared} {' union all '.join(map(one_cut_sql, cuts))}"


SPINE_SQL = f"""with {ORDERS.format(first="2025-02-01", last="2025-11-28")},
    reduced as (
        select number, {REDUCTIONS}
        from spine join full_orders on customer_id = cust_id and {IN_WINDOW} group by number
    )
    select cut_date, cust_id, number, {COLUMNS}
    from spine left join customers on id = cust_id left join reduced using (number)
    order by number"""


def measure(bench: Bench) -> dict[str, list[Cost]]:
    folder, store = bench.folder / "shop", bench.folder / "shop" / "store"
    database = data.write(folder, data.shop(bench.rows(CUSTOMERS)))
    shutil.copy(HERE / "shop.yaml", folder)
    ingest_anew(folder / "shop.yaml", store)

    def compare(query: str, keys: list[str], *flags: Argument) -> list[Cost]:
        costs = bench.medians(
            lambda: cutline_to_csv(store, folder / "ours.csv", *flags),
            lambda: duckdb_to_csv(database, query, folder / "theirs.csv"),
        )
        require_equal(database, folder / "ours.csv", database.sql(query), keys)
        return costs

    def compare_cuts(count: int) -> list[Cost]:
        cuts = [LAST_CUT - timedelta(days=28 * back) for back in range(count)]
        return compare(cuts_sql(cuts), ["cut_date", "cust_id"], *(f"--cut={cut}" for cut in cuts))

    return {
        "at one cut": compare_cuts(1),
        "at 12 cuts": compare_cuts(12),
        "along a spine": compare(SPINE_SQL, ["number"], "--spine", folder / "spine.csv"),
    }


def graph(bench: Bench) -> None:
    """The graph at one cut, at 12 and along a spine, beside DuckDB and a tenth of the data."""
    tenth = measure(replace(bench, scale=bench.scale / 10))
    for work, (ours, theirs) in measure(bench).items():
        report_speed(f"three levels {work}", ours, "DuckDB", theirs)
        small = tenth[work][0]
        report(
            "the same",
            f"{ours.seconds:.2f} s",
            "a tenth of the data",
            f"{small.seconds:.2f} s",
            f"{ours.seconds / small.seconds:.1f} times its time",
        )
