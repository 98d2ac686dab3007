"""What a tuning found."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from cutline.graph import Graph


class FeatureWorth(NamedTuple):
    name: str
    worth: float  # About its share of what the model knows. Below 0, it misled.
    group: str  # Its depth, if the given graph had it, and else its family.
    formula: str


class FoldCuts(NamedTuple):
    last_training: datetime
    first_validation: datetime
    last_validation: datetime


def _show(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


@dataclass(frozen=True, repr=False)
class Tuning:
    """Printed, it is the report."""

    graph: Graph
    label: str
    features: list[FeatureWorth]  # The best first.
    metric: str
    score: float | None  # None if time ran out before these features were validated alone.
    given: int  # How many features the given graph had.
    tried: dict[str, int]  # How many features of each group.
    rows: int
    folds: list[FoldCuts]
    cut_short: list[str]  # The phases that the budget ended.
    seconds: float

    def _summary(self) -> list[str]:
        lines = [
            f"Kept {len(self.features)} features for {self.label}, of {sum(self.tried.values())} "
            f"tried on {self.rows} rows in {self.seconds:.0f} s. The given graph had {self.given}."
        ]
        if self.score is not None:
            lines.append(
                f"Their validation {self.metric} is {self.score:.3f}. These folds also chose them, "
                "so expect less on later cuts."
            )
        else:
            lines.append(f"No time was left to measure their {self.metric}.")
        if self.cut_short:
            lines.append(
                f"The budget cut short: {', '.join(self.cut_short)}. A larger one may find more, "
                "and the same seed may not give the same graph."
            )
        return [textwrap.fill(line, 100) for line in lines] + [
            f"  trained up to {_show(last)}, validated from {_show(first)} to {_show(end)}"
            for last, first, end in self.folds
        ]

    def __repr__(self) -> str:
        kept = Counter(feature.group for feature in self.features)
        width = max(len(feature.name) for feature in self.features)
        groups = (f"{count:6} {kept[group]:5}  {group}" for group, count in self.tried.items())
        features = (
            f"{each.worth:6.1%}  {each.name:{width}}  {each.formula}" for each in self.features
        )
        tables = ["", " tried  kept  group", *groups, "", f" worth  {'feature':{width}}  formula"]
        return "\n".join([*self._summary(), *tables, *features])
