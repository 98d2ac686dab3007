"""The automatic features by getML's FastProp: fast_prop FOLDER CUT. It writes getml.csv.

Its engine reports its use over the network, so run this where there is only loopback."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import getml
import pandas
from getml.feature_learning import FastProp, aggregations

from bench.peers.stopwatch import stopwatch

ROLES = {
    "customers": {"join_key": ["customer_id"], "time_stamp": ["cut"], "target": ["target"]},
    "orders": {"join_key": ["order_id", "customer_id"], "time_stamp": ["ts"], "numerical": ["fee"]},
    "items": {"join_key": ["order_id"], "numerical": ["price", "weight"], "unused_float": ["id"]},
}


def load(folder: Path, cut: str) -> dict[str, Any]:
    frames = {name: pandas.read_parquet(folder / f"{name}.parquet") for name in ROLES}
    customers = frames["customers"]
    frames["customers"] = customers.assign(cut=pandas.Timestamp(cut), target=customers["id"] % 2)
    for name in ("customers", "orders"):
        frames[name] = frames[name].rename(columns={"id": f"{name[:-1]}_id"})
    return {
        name: getml.DataFrame.from_pandas(frame, name, roles=ROLES[name])
        for name, frame in frames.items()
    }


def fit(customers: Any, **others: Any) -> Any:
    """It keeps every feature, so the target does not matter."""
    model = getml.data.DataModel(customers.to_placeholder("customers"))
    model.add(getml.data.to_placeholder(**others))
    model.population.join(model.orders, "customer_id", ("cut", "ts"))
    model.orders.join(model.items, "order_id")
    names = ("COUNT", "SUM", "AVG", "MIN", "MAX")
    learner = FastProp(
        aggregation=[getattr(aggregations, name) for name in names],
        num_features=1000,
        loss_function="SquareLoss",
    )
    pipeline = getml.Pipeline(data_model=model, feature_learners=[learner])
    return pipeline.fit(customers, others, check=False)


def main(folder: Path, cut: str) -> None:
    """Choosing the features is not timed, and neither is writing them."""
    getml.set_project("bench")
    pipeline = fit(**load(folder, cut))
    with stopwatch():
        tables = load(folder, cut)
        customers = tables.pop("customers")
        features = pipeline.transform(customers, tables)
    frame = pandas.DataFrame(features, customers["customer_id"].to_numpy(), pipeline.features.names)
    frame.to_csv(folder / "getml.csv", index_label="id")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        getml.engine.launch(
            allow_push_notifications=False, home_directory=home, launch_browser=False, quiet=True
        )
        try:
            main(Path(sys.argv[1]), sys.argv[2])
        finally:
            sys.stdout.flush()
            sys.stdout = sys.stderr  # The stopwatch's line must stay the last.
            getml.engine.shutdown()
