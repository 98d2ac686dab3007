"""Tries features a batch at a time against the best so far, and then drops the weakest in steps."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cutline._tuning.budget import Budget
from cutline._tuning.examples import Store, encode
from cutline._tuning.plans import Column, Plan, lineage
from cutline._tuning.validation import Validator, Verdict

BATCH_COLUMNS = 300
FEWEST_KEPT = 120
KEPT_SHARE = 0.72  # In each step of the narrowing.
COMMON_VALUES, COMMON_SHARE = 3, 0.05


@dataclass(frozen=True)
class Feature:
    column: Column
    values: NDArray[np.float32]


@dataclass(frozen=True)
class Choice:
    features: list[Feature]  # The best first.
    worths: list[float]
    verdict: Verdict


def is_usable(column: Column) -> bool:
    """A model can read it, and a graph can have it without the rest of its family."""
    is_scalar = column.is_number or column.type in ("bool", "string")
    return is_scalar and not any(each.mixes_scopes for each in lineage([column]))


def _worths(verdict: Verdict) -> NDArray[np.float64]:
    """Gain alone would favour what only fits the past, and the validation alone is noisy."""
    losses = verdict.losses / (np.abs(verdict.losses).sum() or 1)
    worths: NDArray[np.float64] = (verdict.gains + losses) / 2
    return worths


@dataclass
class Search:
    store: Store
    validator: Validator
    budget: Budget
    most_features: int
    given: set[str]  # The signatures of the given graph's features.
    best: Choice | None = None
    tried: Counter[str] = field(default_factory=Counter)  # How many features, by their group.
    groups: dict[str, str] = field(default_factory=dict)  # By signature.
    _seen_values: set[bytes] = field(default_factory=set)

    def kept(self, plan: Plan) -> list[Column]:
        """The best so far, as columns of that plan."""
        columns = {column.signature: column for column in plan.features}
        return [columns[each.column.signature] for each in self.best.features] if self.best else []

    def _export(self, plan: Plan, columns: Sequence[Column]) -> pa.Table:
        spine = self.validator.examples.spine
        with self.store.open(plan) as session:
            names = [column.name for column in columns]
            return session.export(spine=spine, columns=names, labels=False).to_arrow()

    def _compute(self, plan: Plan, columns: Sequence[Column]) -> Iterable[Feature]:
        """Leaves out a column that is constant, or equal to an earlier one."""
        table = self._export(plan, columns)
        for column in columns:
            if (values := encode(table[column.name])) is None:
                continue
            digest = hashlib.blake2b(values.tobytes()).digest()
            if digest not in self._seen_values:
                self._seen_values.add(digest)
                yield Feature(column, values)

    def _rank(self, features: Sequence[Feature]) -> Choice:
        texts = [place for place, each in enumerate(features) if each.column.type == "string"]
        verdict = self.validator.judge([each.values for each in features], texts)
        worths = _worths(verdict)
        order = np.argsort(-worths, kind="stable")
        return Choice([features[place] for place in order], worths[order].tolist(), verdict)

    def _leaders(self) -> list[Feature]:
        count = max(FEWEST_KEPT, 2 * self.most_features)
        return self.best.features[:count] if self.best else []

    def _challenge(self, new: list[Feature]) -> None:
        """Among so many features, some always fit the folds by chance. So new ones get in only if
        they help as a whole batch, before the folds have chosen among them."""
        if self.best and len(self._leaders()) < len(self.best.features):
            self.best = self._rank(self._leaders())
        joined = self._rank(self._leaders() + new)
        if not self.best or joined.verdict.score > self.best.verdict.score:
            self.best = joined

    def _try_batch(self, plan: Plan, batch: Sequence[tuple[str, Column]]) -> None:
        new = list(self._compute(plan, [column for _, column in batch]))
        if new and batch[0][1].signature in self.given:
            self.best = self._rank(self._leaders() + new)
        elif new:
            self._challenge(new)
        self.tried.update(group for group, _ in batch)
        self.groups |= {column.signature: group for group, column in batch}

    def try_groups(
        self, plan: Plan, groups: Mapping[str, Sequence[Column]], until_any: bool = False
    ) -> None:
        """With `until_any`, it stops as soon as there are some features to keep."""
        untried: dict[str, tuple[str, Column]] = {}
        for group, columns in groups.items():
            for column in filter(is_usable, columns):
                if column.signature not in self.groups:
                    untried.setdefault(column.signature, (group, column))
        waiting = list(untried.values())
        for first in range(0, len(waiting), BATCH_COLUMNS):
            if until_any and self.best:
                return
            self.budget.show(
                f"trying {waiting[first][0]}", 0 if until_any else first / len(waiting)
            )
            self._try_batch(plan, waiting[first : first + BATCH_COLUMNS])

    def common_values(
        self, plan: Plan, modes: Sequence[Column]
    ) -> dict[tuple[str, str], list[str | int]]:
        """By each mode's node and input, the values that it most often has."""
        if not modes:
            return {}
        table, found = self._export(plan, modes), {}
        for column in modes:
            counts = Counter(table[column.name].drop_null().to_pylist())
            found[column.node, column.inputs[0].name] = [
                value
                for value, count in counts.most_common(COMMON_VALUES)
                if count >= COMMON_SHARE * counts.total() and str(value).isprintable()
            ]
        return found

    def keep_allowed(self) -> None:
        """In one step, where there was no time to narrow them in many."""
        if self.best and len(self.best.features) > self.most_features:
            self.best = self._rank(self.best.features[: self.most_features])

    def narrow(self) -> None:
        """Features that say the same divide their worth, so it is judged anew after each step.

        It does not go on to the number that validates best: the fewer are left, the better they
        fit the folds that chose them, whatever they do on later cuts.
        """
        first = len(self.best.features) if self.best else 0
        while self.best and (count := len(self.best.features)) > self.most_features:
            done = math.log(first / count) / math.log(first / self.most_features)
            self.budget.show(f"narrowing {count} features", done)
            fewer = max(int(count * KEPT_SHARE), self.most_features)
            self.best = self._rank(self._leaders()[:fewer])
        useful = sum(worth > 0 for worth in self.best.worths) if self.best else 0
        if self.best and 0 < useful < len(self.best.features):
            self.best = self._rank(self.best.features[:useful])
