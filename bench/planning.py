"""Planning a large graph, beside DuckDB planning the same features as SQL."""

import json
import time
from typing import Any

import duckdb
import yaml

from bench.measure import BUILD, Bench, cutline, report
from tools.cost import Cost, run

CHILDREN, GRANDCHILDREN = 9, 10
COLUMNS = {"id": "int", "up": "int", "ts": "timestamp"} | {f"v{i}": "float" for i in range(17)}
SQL_TYPES = {"int": "BIGINT", "float": "DOUBLE", "timestamp": "TIMESTAMP"}
CUT = "timestamp '2025-01-01'"


def children_of(name: str) -> list[str]:
    count = {1: CHILDREN, 2: GRANDCHILDREN, 3: 0}[len(name)]
    return [f"{name}{number}" for number in range(count)]


def tree_under(name: str) -> list[str]:
    return [name, *(below for child in children_of(name) for below in tree_under(child))]


def reductions(name: str) -> dict[str, str]:
    own = {"n": "count(*)", "total": "sum(net)", "top": "max(v2)", "mean": "avg(v3)"}
    return own | {f"of_{child}": f"sum({child}_total)" for child in children_of(name)}


def make_graph() -> dict[str, Any]:
    nodes: dict[str, dict[str, Any]] = {
        name: {"source": f"{name}.csv", "prefix": name, "columns": dict(COLUMNS)}
        for name in tree_under("t")
    }
    nodes["t"]["primary_key"] = "id"
    for name in tree_under("t")[1:]:
        nodes[name] |= {
            "date_key": "ts",
            "annotations": "v0 - v1 as net",
            "filters": "v4 > 0",
            "reduce": [f"{formula} as {alias}" for alias, formula in reductions(name).items()],
        }
    edges = [{"from": f"{name[:-1]}.id", "to": f"{name}.up"} for name in tree_under("t")[1:]]
    return {"parent": "t", "compute_period": "365d", "nodes": nodes, "edges": edges}


def joins(name: str) -> str:
    return "".join(
        f" left join ({reduced(child)}) on {child}_up = {name}.id" for child in children_of(name)
    )


def reduced(name: str) -> str:
    terms = ", ".join(f"{formula} as {name}_{alias}" for alias, formula in reductions(name).items())
    rows = (
        f"select *, v0 - v1 as net from {name} "
        f"where v4 > 0 and ts < {CUT} and ts > {CUT} - interval 365 day"
    )
    return f"select up as {name}_up, {terms} from ({rows}) as {name}{joins(name)} group by up"


def make_query() -> str:
    own = [f"t.{column} as t_{column}" for column in COLUMNS]
    joined = [
        f"coalesce({child}_n, 0) as {child}_n" if alias == "n" else f"{child}_{alias}"
        for child in children_of("t")
        for alias in reductions(child)
    ]
    return f"select {CUT} as cut_date, {', '.join(own + joined)} from t{joins('t')}"


def plan(bench: Bench) -> None:
    """A graph of 100 nodes and 2,000 columns, checked and planned."""
    path, query, database = bench.folder / "large.yaml", make_query(), duckdb.connect()
    path.write_text(yaml.safe_dump(make_graph(), sort_keys=False))
    columns = ", ".join(f"{name} {SQL_TYPES[kind]}" for name, kind in COLUMNS.items())
    for name in tree_under("t"):
        database.execute(f"create table {name} ({columns})")
    outputs = json.loads(cutline("plan", path, "--format", "json").output)["outputs"]
    described = [row[:2] for row in database.sql(f"describe {query}").fetchall()]
    if described != [(column["name"], SQL_TYPES[column["type"]]) for column in outputs]:
        raise RuntimeError("the two plans have different output columns")

    def prepare() -> Cost:
        start = time.perf_counter()
        database.execute(f"prepare features as {query}")
        return Cost(time.perf_counter() - start, 0)

    ours, whole, theirs = (
        cost.seconds * 1000
        for cost in bench.medians(
            lambda: Cost(float(run(BUILD / "bench" / "plan_timer", path).output), 0),
            lambda: cutline("plan", path),
            prepare,
        )
    )
    report(
        "planning 100 nodes",
        f"{ours:.1f} ms; {whole:.0f} ms as a command",
        "DuckDB",
        f"{theirs:.0f} ms",
        f"{theirs / ours:.1f} times its speed",
    )
