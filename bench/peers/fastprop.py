"""The same automatic features from getML's FastProp: fastprop FOLDER CUT. It writes getml.csv."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import getml
import pandas

from bench.peers.stopwatch import stopwatch


@contextmanager
def engine() -> Iterator[None]:
    """getML computes in a server on loopback, whose start is not timed. Its processor time and
    its memory are not counted either."""
    if getml.communication.is_monitor_alive():
        raise SystemExit("A getML engine is running already. Stop it, and run this again.")
    with tempfile.TemporaryDirectory(prefix="cutline-getml-") as home:
        getml.engine.launch(
            allow_push_notifications=False, launch_browser=False, home_directory=home, quiet=True
        )
        try:
            getml.engine.set_project("bench")
            yield
        finally:
            with redirect_stdout(sys.stderr):
                getml.engine.shutdown()


def read_tables(folder: Path, cut: str) -> list[Any]:
    """FastProp ranks its features against a target, so the customers get one."""
    customers = pandas.read_parquet(folder / "customers.parquet")
    customers = customers.assign(cut=pandas.Timestamp(cut), target=customers["id"] % 7)
    roles = {
        "orders": {"join_key": ["id", "customer_id"], "time_stamp": ["ts"], "numerical": ["fee"]},
        "items": {"join_key": ["order_id"], "numerical": ["price", "weight"]},
    }
    return [
        getml.DataFrame.from_pandas(
            customers,
            "customers",
            {"join_key": ["id"], "time_stamp": ["cut"], "target": ["target"]},
        ),
        *(
            getml.DataFrame.from_parquet(str(folder / f"{name}.parquet"), name, roles[name])
            for name in roles
        ),
    ]


def make_pipeline(customers: Any, orders: Any, items: Any) -> Any:
    model = getml.data.DataModel(customers.to_placeholder())
    model.add(getml.data.to_placeholder(orders=orders, items=items))
    model.population.join(
        model.orders,
        on=("id", "customer_id"),
        time_stamps=("cut", "ts"),
        memory=getml.data.time.days(365),
    )
    model.orders.join(model.items, on=("id", "order_id"))
    learner = getml.feature_learning.FastProp(
        aggregation=["COUNT", "SUM", "AVG", "MIN", "MAX"], loss_function="SquareLoss"
    )
    return getml.Pipeline(data_model=model, feature_learners=[learner])


def main(folder: Path, cut: str) -> None:
    with engine(), stopwatch():
        customers, orders, items = read_tables(folder, cut)
        pipeline = make_pipeline(customers, orders, items)
        children = {"orders": orders, "items": items}
        pipeline.fit(customers, children, check=False)
        features = pipeline.transform(customers, children, df_name="features")
        features.drop(["target", "cut"]).to_csv(str(folder / "getml.csv"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
