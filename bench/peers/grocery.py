"""Featuretools' default features of a grocer's households: grocery FOLDER.

It reads FOLDER/data, and writes featuretools.csv with a row for each one of labels.csv."""

import sys
from pathlib import Path
from typing import Any

import featuretools
import pandas

from bench.peers.stopwatch import stopwatch

TIMES = {"transactions": "transaction_timestamp", "coupon_redemptions": "redemption_date"}


def read_tables(data: Path, households: Any) -> Any:
    tables = featuretools.EntitySet()
    products = pandas.read_csv(data / "products.csv", dtype={"manufacturer_id": "category"})
    tables.add_dataframe(products, "products", index="product_id")
    tables.add_dataframe(pandas.DataFrame({"id": households}), "households", index="id")
    for name, time in TIMES.items():
        frame = pandas.read_csv(data / f"{name}.csv", parse_dates=[time])
        codes = {"store_id", "basket_id", "coupon_upc", "campaign_id"} & set(frame)
        types = dict.fromkeys(codes, "Categorical")
        tables.add_dataframe(
            frame, name, index="row", make_index=True, time_index=time, logical_types=types
        )
        tables.add_relationship("households", "id", name, "household_id")
    tables.add_relationship("products", "product_id", "transactions", "product_id")
    return tables


def main(folder: Path) -> None:
    wanted = pandas.read_csv(folder / "labels.csv", parse_dates=["cut"])
    cuts = pandas.DataFrame({"id": wanted["entity"], "time": wanted["cut"].dt.tz_localize(None)})
    with stopwatch():
        features, _ = featuretools.dfs(
            entityset=read_tables(folder / "data", cuts["id"].unique()),
            target_dataframe_name="households",
            cutoff_time=cuts,
            include_cutoff_time=False,
            cutoff_time_in_index=True,
        )
    features.swaplevel().tz_localize("UTC", level=0).to_csv(folder / "featuretools.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
