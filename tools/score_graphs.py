"""Scores graphs on cuts that no tuning has seen, with untuned LightGBM over three seeds.

python -m tools.score_graphs graph.yaml tuned.yaml --from 2024-03-01 --split 2024-09-01 \
    --to 2024-11-01 --every 30d

The cuts are counted both ways from --split. --every must be at least the label period, so that
the labels of the training cuts end by the split.
"""

import argparse
import tempfile
from statistics import mean
from typing import Any

import lightgbm
import pandas
from sklearn.metrics import r2_score, roc_auc_score

import cutline

SEEDS = (0, 1, 2)


def labelled_rows(path: str, cuts: list[Any], label: str | None) -> tuple[Any, Any]:
    """The features and the label of each row that has one."""
    with tempfile.TemporaryDirectory() as store:
        cutline.Graph.load(path).ingest(store)
        with cutline.Session(store) as session:
            (label,) = [label] if label else session.export(cuts[0]).labels.columns
            labels = session.export(cuts, columns=[label]).labels[label].dropna().sort_index()
            spine = labels.index.to_frame(index=False)
            return session.export(spine=spine, labels=False).features, labels


def as_model_input(features: Any) -> Any:
    """Text becomes a category, and a time its age at the cut."""
    cuts, columns = features.index.get_level_values("cut_date"), {}
    for place, (_, values) in enumerate(features.items()):
        if values.dtype.kind == "M":
            columns[place] = (cuts - values).dt.total_seconds()
        elif pandas.api.types.is_numeric_dtype(values):
            columns[place] = values.astype(float)
        else:
            columns[place] = values.astype(str).astype("category")
    return pandas.DataFrame(columns)


def score(features: Any, labels: Any, split: Any, seed: int) -> float:
    """AUROC for a bool, and else R². Some columns are sampled, or the seed would change nothing."""
    is_past, is_boolean = (
        labels.index.get_level_values("cut_date") < split,
        labels.dtype.kind == "b",
    )
    settings: dict[str, Any] = {"objective": "binary" if is_boolean else "regression", "seed": seed}
    settings |= {"feature_fraction": 0.8, "verbosity": -1}
    answers = labels.to_numpy(float)
    model = lightgbm.train(settings, lightgbm.Dataset(features[is_past], answers[is_past]))
    metric = roc_auc_score if is_boolean else r2_score
    return float(metric(answers[~is_past], model.predict(features[~is_past])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+")
    for flag, name in {"--from": "start", "--split": "split", "--to": "end"}.items():
        parser.add_argument(
            flag, dest=name, required=True, type=lambda text: pandas.Timestamp(text, tz="UTC")
        )
    parser.add_argument("--every", required=True, type=lambda text: pandas.Timedelta(text.upper()))
    parser.add_argument("--label")
    flags = parser.parse_args()
    first = flags.split - (flags.split - flags.start) // flags.every * flags.every
    cuts = list(pandas.date_range(first, flags.end, freq=flags.every))
    for path in flags.graphs:
        features, labels = labelled_rows(path, cuts, flags.label)
        inputs = as_model_input(features)
        scores = [100 * score(inputs, labels, flags.split, seed) for seed in SEEDS]
        later = sum(labels.index.get_level_values("cut_date") >= flags.split)
        print(
            f"{path}: {mean(scores):.1f} ({min(scores):.1f} to {max(scores):.1f}) with "
            f"{features.shape[1]} features, on {later} of {len(labels)} rows"
        )


if __name__ == "__main__":
    main()
