"""How well a model does on the features that `cutline discover` writes, with no edit."""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import lightgbm
import pandas
import yaml
from sklearn.metrics import roc_auc_score

from bench.keys import write_complete_journey
from bench.measure import BUILD, HERE, PEERS, Bench, cutline_to_csv, ingest_anew, report, run_peer

SEEDS = (0, 1, 2)
# LightGBM's defaults draw nothing at random, so each tree gets a sample for the seed to choose.
SAMPLING: dict[str, Any] = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.8}
GROCERY_CUTS = [f"--cut=2017-{month:02}-01" for month in range(4, 13)]
GROCERY_SPLIT = "2017-09-01"


def discover(data: Path, graph: Path, *flags: str) -> None:
    graph.unlink(missing_ok=True)
    subprocess.run([BUILD / "cutline", "discover", data, "-o", graph, *flags], check=True)


def export(graph: Path, *flags: str) -> Any:
    """A frame whose index is the cut and the entity."""
    output = graph.with_suffix(".csv")
    cutline_to_csv(graph.with_suffix(".store"), output, *flags)
    return read_features(output)


def export_grocery(graph: Path) -> Any:
    ingest_anew(graph, graph.with_suffix(".store"))
    return export(graph, *GROCERY_CUTS)


def export_labelled(graph: Path, cuts: Sequence[str]) -> Any:
    """Most pairs of entity and cut may have no label, so those that have one are found first."""
    ingest_anew(graph, graph.with_suffix(".store"))
    nodes = yaml.safe_load(graph.read_text())["nodes"].values()
    [label] = [f"{node['prefix']}_label" for node in nodes if "labels" in node]
    export(graph, *cuts, "--columns", label)
    spine = graph.with_name("spine.csv")
    pandas.read_csv(graph.with_suffix(".csv"), dtype=str).dropna().iloc[:, :2].to_csv(
        spine, index=False
    )
    return export(graph, "--spine", str(spine))


def read_features(path: Path) -> Any:
    frame = pandas.read_csv(path, low_memory=False, index_col=[0, 1], parse_dates=[0])
    return frame.rename_axis(["cut", "entity"]).sort_index()


def for_lightgbm(column: Any) -> Any:
    if pandas.api.types.is_numeric_dtype(column) or column.dropna().isin([True, False]).all():
        return column.astype(float)
    times = pandas.to_datetime(column, format="%Y-%m-%dT%H:%M:%S%z", errors="coerce", utc=True)
    if times.count() == column.count():
        return (times - pandas.Timestamp(0, tz="UTC")).dt.total_seconds()
    return column.astype("category")


def score(features: Any, labels: Any, split: str) -> float:
    """The mean AUROC, in percent, from the split on, of models that were trained before it."""
    table = features.reindex(labels.index).apply(for_lightgbm)
    table.columns = [f"column_{number}" for number in range(table.shape[1])]
    is_early = labels.index.get_level_values("cut") < pandas.Timestamp(split, tz="UTC")
    total = 0.0
    for seed in SEEDS:
        model = lightgbm.LGBMClassifier(random_state=seed, verbose=-1, n_jobs=1, **SAMPLING)
        model.fit(table[is_early], labels[is_early].astype(bool))
        chances = model.predict(table[~is_early], raw_score=True)
        total += roc_auc_score(labels[~is_early].astype(bool), chances)
    return 100 * total / len(SEEDS)


def describe(features: Any, labels: Any, split: str) -> str:
    return f"AUROC {score(features, labels, split):.1f} with {features.shape[1]} columns"


def without_labels(frame: Any) -> Any:
    return frame.drop(columns=[name for name in frame if name.endswith("_label")])


def with_bare_auto(graph: Path) -> Path:
    """The same tables with the features that a node gets when it has no `reduce`."""
    written = yaml.safe_load(graph.read_text())
    for node in written["nodes"].values():
        for key in ("reduce", "annotations", "post_join_annotations", "exclude"):
            node.pop(key, None)
    bare = graph.with_stem("auto")
    bare.write_text(yaml.safe_dump(written, sort_keys=False))
    return bare


def export_example(folder: Path) -> Any:
    """The graph of examples/complete_journey, from files in the place of its topics."""
    written = yaml.safe_load((HERE.parent / "examples/complete_journey/graph.yaml").read_text())
    del written["registry"]
    for name, node in written["nodes"].items():
        if "source" in node:
            node["source"] = f"data/{name}.csv"
    graph = folder / "written.yaml"
    graph.write_text(yaml.safe_dump(written, sort_keys=False))
    return export_grocery(graph)


def models(bench: Bench) -> None:
    """LightGBM's AUROC for a grocer's churn, on discovered features and on Featuretools'."""
    folder = bench.folder / "models"
    (folder / "data").mkdir(parents=True, exist_ok=True)
    write_complete_journey(folder / "data")
    written = export_example(folder)
    labels = written["hh_churned"]
    labels.to_csv(folder / "labels.csv")

    graph = folder / "discovered.yaml"
    label = ("--label", "transactions: count(*) = 0", "--label-period", "28d")
    discover(folder / "data", graph, "--parent", "household_id", *label)
    ours = describe(without_labels(export_grocery(graph)), labels, GROCERY_SPLIT)
    run_peer(PEERS / "python" / "bin" / "python", "grocery", folder)
    others = {
        "Featuretools": read_features(folder / "featuretools.csv"),
        "bare auto": without_labels(export_grocery(with_bare_auto(graph))),
        "the example's written features": written.drop(columns=["hh_churned", "buy_next_lines"]),
    }
    for name, features in others.items():
        theirs = describe(features, labels, GROCERY_SPLIT)
        report(f"churn of {len(labels):,} households and cuts", ours, name, theirs, "")


def list_cuts(start: datetime, split: datetime, end: datetime, period: str) -> Sequence[str]:
    """One period apart, and counted from the split, so no training label reaches past it."""
    step = pandas.Timedelta(period.replace("d", "D"))
    first = split - (split - start) // step * step
    return ["--from", first.isoformat(), "--to", end.isoformat(), "--every", period]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.models", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of tables")
    parser.add_argument("--parent", required=True)
    parser.add_argument("--label", required=True, help="a fragment that gives a bool, or NULL")
    parser.add_argument("--label-period", required=True, help="in days or hours, such as 30d")
    time = datetime.fromisoformat
    parser.add_argument("--start", type=time, required=True, help="no cut is earlier")
    parser.add_argument("--split", type=time, required=True, help="the first cut to validate on")
    parser.add_argument("--end", type=time, required=True, help="no cut is later")
    parser.add_argument("--keep", type=Path, help="a folder to leave the graph and the features in")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cutline-models-") as temporary:
        graph = (given.keep or Path(temporary)) / "discovered.yaml"
        graph.parent.mkdir(parents=True, exist_ok=True)
        label = ("--label", given.label, "--label-period", given.label_period)
        discover(given.data, graph, "--parent", given.parent, *label)
        frame = export_labelled(
            graph, list_cuts(given.start, given.split, given.end, given.label_period)
        )
    labels = frame.iloc[:, -1]
    late = (labels.index.get_level_values("cut") >= pandas.Timestamp(given.split, tz="UTC")).sum()
    print(f"{len(labels) - late:,} rows to train on, and {late:,} to validate on")
    print(describe(without_labels(frame), labels, given.split.isoformat()))


if __name__ == "__main__":
    main()
