"""Whether a feature's cost depends on how many rows its entity has."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import yaml

from bench import data
from bench.measure import (
    Bench,
    cutline_to_csv,
    duckdb_to_csv,
    ingest_anew,
    report,
    report_speed,
    seconds_in_session,
)
from tools.compare import require_equal

BUSY_ROWS, SPINE_ROWS, ENTITIES = 1_000_000, 100_000, 1000


@dataclass(frozen=True)
class Family:
    """One feature, `e_x`, and DuckDB's aggregate or query for it over `known`, the earlier rows."""

    feature: str | dict[str, Any]
    sql: str
    node: dict[str, Any] | None = None
    tolerance: float = 1e-9


def plain(feature: str, sql: str = "", **settings: Any) -> Family:
    return Family({"select": f"{feature} as x", **settings}, sql or feature)


NEWEST = "select sum(amount) from (from known order by ts desc, id desc limit 100)"
DECAY = f"sum(amount * 0.5 ^ (epoch(timestamp '{data.CUT}' - ts) / 604800))"
GAPS = "select max(gap) from (select epoch(ts - lag(ts) over (order by ts)) as gap from known)"
BOUNDED = {
    "a plain sum": plain("sum(amount)"),
    "the newest 100 rows": plain("sum(amount)", NEWEST, last=100),
    "last_k": plain("len(last_k(amount, 3))", "least(count(*), 3)"),
    "decayed_sum": plain("decayed_sum(amount, interval '7 days')", DECAY),
    "max_gap": plain("max_gap(ts)", GAPS),
    "regr_slope": plain("regr_slope(amount, quantity)"),
    "an offset": plain(
        "sum(amount)",
        "sum(amount) filter (ts >= '2025-11-08' and ts < '2025-12-08')",
        windows="30d",
        offset="7d",
    ),
    "since": plain("sum(amount)", "sum(amount) filter (ts >= '2025-12-01')", since="month"),
    "by": plain("count(*)", "count(*) filter (kind = 'paid')", by="kind"),
    "approx_count_distinct": Family(
        "approx_count_distinct(product_id) as x", "count(distinct product_id)", tolerance=0.02
    ),
    "approx_quantile": Family(
        "approx_quantile(amount, 0.9) as x", "quantile_cont(amount, 0.9)", tolerance=0.01
    ),
    "a sum with a known_key": Family("sum(amount) as x", "sum(amount)", {"known_key": "ts"}),
    "a sum of versions": Family(
        "sum(amount) as x", "sum(amount)", {"primary_key": "id", "version_key": "ts"}
    ),
}
EXACT = {
    "count(distinct amount)": "count(distinct amount)",
    "median(amount)": "median(amount)",
    "quantile(amount, 0.9)": "quantile_cont(amount, 0.9)",
    "len(top_k(amount, 3))": "3",
    "entropy(amount)": "entropy(amount)",
}
LINEAR = {
    "a median": plain("median(amount)"),
    "five exact aggregates": plain(" + ".join(EXACT), " + ".join(EXACT.values())),
    "a sum of versions, of which some are later than the cut": Family(
        "sum(amount) as x",
        "sum(amount) filter (ts < '2025-12-14')",
        {"primary_key": "id", "annotations": "ts + interval '1 day' as v", "version_key": "v"},
    ),
    "a sum through a lookup": Family(
        "sum(p_price) as x",
        "select sum(price) from known join products on product_id = products.id",
    ),
}


def tables(count: int, entities: int, products: int = 20_000) -> dict[str, str]:
    [events] = data.events(count, entities, data.UNIFORM_INTS).values()
    return {
        "events": f"""select row_number() over () as id, *, hash(ts) % 9 as quantity,
            (hash(ts, 1) % {products})::int as product_id from ({events})""",
        "products": f"select i as id, i % 997 / 10 as price from range({products}) rows(i)",
        "items": f"select 1 + i // 2 as event_id, i % 7 as weight from range({2 * count}) rows(i)",
    }


def write_graph(folder: Path, features: list[Any], node: dict[str, Any] | None = None) -> Path:
    columns = {"id": "int", "user_id": "int", "ts": "timestamp", "amount": "float"}
    columns |= {"kind": "string", "quantity": "int", "product_id": "int"}
    events = {"source": "events.csv", "prefix": "e", "date_key": "ts", "columns": columns}
    nodes: dict[str, Any] = {
        "users": {"prefix": "user", "primary_key": "id", "columns": {"id": "int"}},
        "events": {**events, "reduce": features, **(node or {})},
    }
    edges: list[Any] = [{"from": "users.id", "to": "events.user_id"}]
    if "p_price" in str(features):
        nodes["products"] = {"source": "products.csv", "prefix": "p", "primary_key": "id"}
        nodes["products"]["columns"] = {"id": "int", "price": "float"}
        edges.append({"from": "events.product_id", "to": "products.id", "reduce": False})
    if "i_weight" in str(features):
        nodes["items"] = {"source": "items.csv", "prefix": "i", "reduce": "sum(weight) as weight"}
        nodes["items"]["columns"] = {"event_id": "int", "weight": "int"}
        edges.append({"from": "events.id", "to": "items.event_id"})
    path = folder / "graph.yaml"
    path.write_text(yaml.safe_dump({"parent": "users", "nodes": nodes, "edges": edges}))
    return path


def time_lookup(folder: Path, database: duckdb.DuckDBPyConnection, family: Family) -> float:
    store, keys, output = folder / "store", folder / "keys", folder / "ours.csv"
    ingest_anew(write_graph(folder, [family.feature], family.node), store)
    cutline_to_csv(store, output, "--cut", data.CUT)
    [(_, _, got)] = database.read_csv(str(output), header=True).fetchall()
    query = family.sql if family.sql.startswith("select") else f"select {family.sql} from known"
    [(wanted,)] = database.sql(query).fetchall()
    got = re.findall(r'"paid":(\d+)', got)[0] if isinstance(got, str) else got
    assert abs(float(got) - wanted) <= family.tolerance * abs(wanted), (family, got, wanted)
    keys.write_text("0\n" * 9)
    return seconds_in_session(store, data.CUT, "get", keys)[0]


def families(bench: Bench) -> None:
    """A lookup of an entity with a million rows, for each family of features."""
    folder = bench.folder / "families"
    year = tables(bench.rows(BUSY_ROWS) * 365 // 348, 1)
    until_cut = f"from ({year['events']}) where ts < '{data.CUT}'"
    database = data.write(folder, {**year, "events": until_cut})
    database.execute("create view known as from events")
    seconds = {
        name: time_lookup(folder, database, family) for name, family in (BOUNDED | LINEAR).items()
    }
    plain_sum = seconds.pop("a plain sum")
    for name, own in seconds.items():
        ratio = f"{own / plain_sum:.3g} times its time"
        report(name, f"{own * 1e3:.3g} ms", "a plain sum", f"{plain_sum * 1e3:.3g} ms", ratio)


# For each row, over its entity's rows of the 30 days before it.
WINDOW = """window w as (partition by user_id order by ts
    range between interval 30 days preceding and interval 1 microsecond preceding)"""
JOINED = """(select events.*, price, weight from events join products on product_id = products.id
    left join (select event_id, sum(weight) as weight from items group by 1)
    on event_id = events.id)"""
ALONG_SPINES: dict[str, tuple[dict[str, str], dict[str, Any]]] = {
    "a sum, a maximum and a covariance": (
        {each: each for each in ("sum(amount)", "max(amount)", "covar_samp(id, id)")},
        {},
    ),
    "exact aggregates": (
        {each: each for each in ("count(distinct product_id)", "median(amount)")},
        {},
    ),
    "a lookup and a grandchild": (
        {"sum(p_price)": "sum(price)", "sum(i_weight)": "sum(weight)"},
        {},
    ),
    "versions": ({"sum(amount)": "sum(amount)"}, {"primary_key": "id", "version_key": "ts"}),
}


def compare_spines(bench: Bench, name: str) -> None:
    features, node = ALONG_SPINES[name]
    reduce = [{"select": f"{each} as x{i}", "windows": "30d"} for i, each in enumerate(features)]
    columns = (f"{each} over w as e_x{i}_30d" for i, each in enumerate(features.values()))
    rows = JOINED if "p_price" in str(features) else "events"
    query = f"""select ts as cut_date, user_id, id as number, {", ".join(columns)}
        from {rows} {WINDOW}"""
    costs = []
    for entities in (1, ENTITIES):
        folder = bench.folder / f"spine_of_{entities}"
        database = data.write(folder, tables(bench.rows(SPINE_ROWS), entities))
        store, spine, ours = folder / "store", folder / "spine.csv", folder / "ours.csv"
        database.sql("select user_id, ts as cut_date, id as number from events").write_csv(
            str(spine)
        )
        ingest_anew(write_graph(folder, reduce, node), store)
        costs.append(
            bench.medians(
                partial(cutline_to_csv, store, ours, "--spine", spine),
                partial(duckdb_to_csv, database, query, folder / "theirs.csv"),
            )
        )
        require_equal(database, ours, database.sql(query), ["number"])
    (busy, peer), (spread, _) = costs
    report_speed(f"a spine of one entity: {name}", busy, "DuckDB", peer)
    ratio = f"{busy.seconds / spread.seconds:.2f} times its time"
    report("the same", busy, f"over {ENTITIES:,} entities", spread, ratio)


def spines(bench: Bench) -> None:
    """A cut at each of 100,000 rows, of one entity and of a thousand."""
    for name in ALONG_SPINES:
        compare_spines(bench, name)
