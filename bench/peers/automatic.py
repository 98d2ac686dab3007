"""Automatic features of customers, from their orders and items: automatic TOOL FOLDER CUT.

Each tool reads Parquet, is asked for the aggregates that Cutline makes, and writes TOOL.csv."""

import logging
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
import featuretools
import pandas
import structlog
from graphreduce.enum import ComputeLayerEnum
from graphreduce.graph_reduce import GraphReduce
from graphreduce.node import DuckdbNode, DynamicNode

from bench.peers.stopwatch import stopwatch

NUMERIC = ["sum", "mean", "min", "max"]


def with_featuretools(folder: Path, cut: datetime) -> Any:
    tables = featuretools.EntitySet()
    for name in ("customers", "orders", "items"):
        frame = pandas.read_parquet(folder / f"{name}.parquet")
        tables.add_dataframe(frame, name, index="id", time_index="ts" if "ts" in frame else None)
    tables.add_relationship("customers", "id", "orders", "customer_id")
    tables.add_relationship("orders", "id", "items", "order_id")
    features = featuretools.dfs(
        entityset=tables,
        target_dataframe_name="customers",
        agg_primitives=["count", *NUMERIC],
        trans_primitives=[],
        features_only=True,
    )
    return featuretools.calculate_feature_matrix(
        features, tables, cutoff_time=cut, include_cutoff_time=False
    ).reset_index()


def with_graphreduce(folder: Path, cut: datetime, layer: ComputeLayerEnum) -> Any:
    database = duckdb.connect()
    nodes = {}
    for name, prefix in (("customers", "cust"), ("orders", "ord"), ("items", "item")):
        path = str(folder / f"{name}.parquet")
        columns = database.read_parquet(path).columns
        common: dict[str, Any] = {
            "pk": "id",
            "prefix": prefix,
            "date_key": "ts" if "ts" in columns else None,
        }
        common |= {"compute_layer": layer, "ts_periods": [1, 7, 30, 90], "columns": columns}
        nodes[name] = (
            DuckdbNode(fpath=f"'{path}'", table_name=name, **common)
            if layer == ComputeLayerEnum.duckdb
            else DynamicNode(fpath=path, fmt="parquet", **common)
        )
    graph = GraphReduce(
        parent_node=nodes["customers"],
        compute_layer=layer,
        cut_date=cut,
        compute_period_val=365,
        auto_features=True,
        auto_feature_hops_front=0,
        feature_stype_map={"numerical": NUMERIC, "categorical": [], "timestamp": ["min", "max"]},
        sql_client=database,
    )
    for node in nodes.values():
        graph.add_node(node)
    graph.add_entity_edge(nodes["customers"], nodes["orders"], "id", "customer_id")
    graph.add_entity_edge(nodes["orders"], nodes["items"], "id", "order_id")
    if layer == ComputeLayerEnum.duckdb:
        graph.do_transformations_sql()
        return database.table(nodes["customers"].get_current_ref())
    graph.do_transformations()
    return nodes["customers"].df


def main(tool: str, folder: Path, cut: datetime) -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    output = str(folder / f"{tool}.csv")
    with stopwatch():
        if tool == "featuretools":
            with_featuretools(folder, cut).to_csv(output, index=False)
        elif tool == "graphreduce_pandas":
            with_graphreduce(folder, cut, ComputeLayerEnum.pandas).to_csv(output, index=False)
        else:
            with_graphreduce(folder, cut, ComputeLayerEnum.duckdb).write_csv(output)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), datetime.fromisoformat(sys.argv[3]))
