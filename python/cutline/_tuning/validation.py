"""Fits LightGBM on earlier cuts, and judges it and each of its features on later ones."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

import lightgbm
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cutline._tuning.examples import Examples
from cutline.errors import DataError

FOLDS = 3
FEWEST_ROWS = 50
TREES = 100
SETTINGS = {
    "learning_rate": 0.08,
    # Small trees with random thresholds give a noisy feature fewer chances to seem useful.
    "num_leaves": 6,
    "extra_trees": True,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.3,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "max_bin": 63,
    "num_threads": 1,  # The folds run side by side instead, so no result depends on the cores.
    "force_col_wise": True,
    "deterministic": True,
    "verbosity": -1,
}
MOST_EXPLAINED_ROWS = 3000

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Fold:
    training: slice
    validation: slice


@dataclass(frozen=True)
class Verdict:
    score: float  # AUROC, or R².
    gains: Numbers  # Each feature's share of what the splits gained in training.
    losses: Numbers  # By what share the loss grows without each feature's part in the predictions.


def make_folds(examples: Examples, gap: timedelta) -> list[Fold]:
    """The later half of the rows is validated in stretches of whole cuts. Each is predicted by a
    model of the cuts that lie `gap` or more before its first."""
    cuts, labels = examples.cuts, examples.labels
    places = [len(cuts) * (FOLDS + fold) // (2 * FOLDS) for fold in range(FOLDS) if len(cuts)]
    starts = sorted({int(np.searchsorted(cuts, cuts[place])) for place in places})
    folds = []
    for start, end in zip(starts, [*starts[1:], len(cuts)], strict=False):
        known = int(np.searchsorted(cuts, cuts[start] - np.timedelta64(gap), "right"))
        parts = (labels[:known], labels[start:end])
        if known >= FEWEST_ROWS and all(part.min() < part.max() for part in parts):
            folds.append(Fold(slice(known), slice(start, end)))
    if not folds:
        raise DataError(
            f"there are {len(cuts)} labelled rows at {len(np.unique(cuts))} cuts, too few to "
            f"validate by time: it takes {FEWEST_ROWS} rows with differing labels, and more a "
            "label period later. Give more history, a wider slice or a shorter label_period"
        )
    return folds


def _area_under_curve(labels: Numbers, predictions: Numbers) -> float:
    ends = (pc.rank(pa.array(predictions), tiebreaker=end).to_numpy() for end in ("min", "max"))
    ranks, positives = sum(ends) / 2, labels.sum()
    wins = (ranks * labels).sum() - positives * (positives + 1) / 2
    return float(wins / positives / (len(labels) - positives))


def _gains_of(model: lightgbm.Booster) -> Numbers:
    gains = model.feature_importance("gain")
    return np.asarray(gains / (gains.sum() or 1))


@dataclass
class Validator:
    examples: Examples
    folds: Sequence[Fold]
    seed: int
    check_time: Callable[[], None]

    def _loss(self, labels: Numbers, predictions: Numbers) -> Numbers:
        """For each column of predictions. Those of a boolean are log odds."""
        labels = labels[:, None]
        if self.examples.is_boolean:
            return np.asarray((np.logaddexp(0, predictions) - labels * predictions).mean(axis=0))
        return np.asarray(np.square(labels - predictions).mean(axis=0))

    def _score(self, labels: Numbers, predictions: Numbers) -> float:
        if self.examples.is_boolean:
            return _area_under_curve(labels, predictions)
        return float(1 - np.square(labels - predictions).mean() / labels.var())

    def _fit(
        self, rows: NDArray[np.float32], categories: list[int], fold: Fold
    ) -> lightgbm.Booster:
        objective = "binary" if self.examples.is_boolean else "regression"
        settings = SETTINGS | {"objective": objective, "seed": self.seed + fold.validation.start}
        labels = self.examples.labels[fold.training]
        data = lightgbm.Dataset(rows[fold.training], labels, categorical_feature=categories)
        return lightgbm.train(settings, data, TREES, callbacks=[lambda _: self.check_time()])

    def _judge_fold(self, rows: NDArray[np.float32], categories: list[int], fold: Fold) -> Verdict:
        self.check_time()
        model = self._fit(rows, categories, fold)
        rows, labels = rows[fold.validation], self.examples.labels[fold.validation]
        predictions = np.asarray(model.predict(rows, raw_score=True, num_threads=1))
        some = slice(None, None, len(rows) // MOST_EXPLAINED_ROWS + 1)
        parts = np.asarray(model.predict(rows[some], pred_contrib=True, num_threads=1))[:, :-1]
        whole = predictions[some, None]
        losses = self._loss(labels[some], whole - parts) / self._loss(labels[some], whole) - 1
        return Verdict(
            self._score(labels, predictions),
            _gains_of(model),
            np.nan_to_num(losses),
        )

    def judge(self, columns: Sequence[NDArray[np.float32]], categories: list[int]) -> Verdict:
        """The mean over the folds. `categories` has the places of the columns that were text."""
        rows = np.column_stack(columns)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            # No fold trains on the latest rows, and some features may have values only there.
            whole = pool.submit(self._fit, rows, categories, Fold(slice(len(rows)), slice(0, 0)))
            each = list(pool.map(lambda fold: self._judge_fold(rows, categories, fold), self.folds))
        return Verdict(
            float(np.mean([verdict.score for verdict in each])),
            (np.mean([verdict.gains for verdict in each], axis=0) + _gains_of(whole.result())) / 2,
            np.mean([verdict.losses for verdict in each], axis=0),
        )
