"""Generated tables, the same in every run: as CSV for Cutline, and Snappy Parquet for DuckDB."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

CUT = "2025-12-15"
YEAR_MS = 365 * 86_400_000


def _moment(count: int) -> str:
    """Row i of `count`, through 2025 in arrival order, with one in twenty up to a day late."""
    late = "if(hash(i, 'late') % 20 = 0, hash(i, 'by') % 86400000, 0)::bigint"
    return f"timestamp '2025-01-01' + to_milliseconds(i * {YEAR_MS} // {count} - {late})"


def _pick(salt: str, count: int) -> str:
    return f"(hash(i, '{salt}') % {count})::bigint"


def _one_of(salt: str, *words: str) -> str:
    return f"{list(words)}[1 + {_pick(salt, len(words))}]"


@dataclass(frozen=True)
class Keys:
    """How events are spread over entities, and what their keys look like."""

    name: str
    is_zipf: bool
    type: str


UNIFORM_INTS, ZIPF_UUIDS = Keys("uniform ints", False, "int"), Keys("Zipf UUIDs", True, "string")


def events(count: int, entities: int, keys: Keys, busy_count: int = 0) -> dict[str, str]:
    """`busy_count` of the events belong to the entity -1."""
    key = _pick("user", entities)
    if keys.is_zipf:  # The nth entity has a share of about 1/n.
        key = f"floor(pow({entities}, {_pick('user', 2**40)} / {2**40}))::bigint"
    key = f"if({_pick('busy', count)} < {busy_count}, -1, {key})"
    if keys.type == "string":
        key = f"md5({key}::varchar)::uuid::varchar"
    return {
        "events": f"""select {key} as user_id, {_moment(count)} as ts,
            {_pick("amount", 50000)} / 100 as amount,
            {_one_of("kind", "view", "cart", "paid", "refund")} as kind
            from range({count}) rows(i)"""
    }


# How many there are of each key, for 10M payments.
PAYMENT_KEYS = {
    "card": 500_000,
    "merchant": 50_000,
    "device": 800_000,
    "address": 300_000,
    "region": 2_000,
}


def payments(count: int) -> dict[str, str]:
    keys = ", ".join(
        f"{_pick(name, max(size * count // 10_000_000, 1))} as {name}"
        for name, size in PAYMENT_KEYS.items()
    )
    return {
        "payments": f"""select i as id, {_moment(count)} as ts,
            {_pick("amount", 50000)} / 100 as amount, {keys} from range({count}) rows(i)"""
    }


def shop(customers: int) -> dict[str, str]:
    orders, items, products = 10 * customers, 20 * customers, customers // 10
    return {
        "customers": f"""select i as id,
            {_one_of("country", "BR", "DE", "IN", "JP", "US")} as country
            from range({customers}) rows(i)""",
        "orders": f"""select i as id, {_pick("customer", customers)} as customer_id,
            {_moment(orders)} as ts from range({orders}) rows(i)""",
        "items": f"""select least(i // 2 + {_pick("order", 3)}, {orders - 1}) as order_id,
            {_pick("product", products)} as product_id, 1 + {_pick("quantity", 5)} as quantity
            from range({items}) rows(i)""",
        "products": f"""select i as id, {_pick("price", 20000)} / 100 as price,
            {_one_of("category", "food", "home", "toys", "tools")} as category
            from range({products}) rows(i)""",
        "spine": f"""select i as number, {_pick("customer of a row", customers)} as cust_id,
            timestamp '2025-02-01' + to_seconds({_pick("cut", 300 * 86400)}) as cut_date
            from range({customers}) rows(i)""",
    }


def three_tables(customers: int) -> dict[str, str]:
    orders = 10 * customers
    return {
        "customers": f"select i as id from range({customers}) rows(i)",
        "orders": f"""select i as id, {_pick("customer", customers)} as customer_id,
            {_moment(orders)} as ts, {_pick("fee", 2000)} / 100 as fee
            from range({orders}) rows(i)""",
        "items": f"""select i as id, i // 2 as order_id, {_pick("price", 20000)} / 100 as price,
            {_pick("weight", 9000)} / 100 as weight from range({2 * orders}) rows(i)""",
    }


def write(folder: Path, tables: dict[str, str]) -> duckdb.DuckDBPyConnection:
    """Returns a database in which each table is a view of its Parquet file."""
    folder.mkdir(exist_ok=True)
    database = duckdb.connect()
    database.execute("set enable_progress_bar = false")
    for name, query in tables.items():
        parquet = str(folder / f"{name}.parquet")
        database.sql(query).write_parquet(parquet, compression="snappy")
        database.read_parquet(parquet).create_view(name)
        database.table(name).write_csv(str(folder / f"{name}.csv"))
    database.execute("set preserve_insertion_order = false; set parquet_metadata_cache = true")
    return database
