"""The labelled rows that a search learns from, and the engine's features for them."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cutline._tuning.budget import Budget
from cutline._tuning.plans import Column, Plan, lineage
from cutline._vocabulary import option
from cutline.errors import CutlineWarning, DataError
from cutline.session import Session
from cutline.slices import EntityPercentFilter, Slice

FIRST_ENTITIES = 2500
CUTS_AT_ONCE = 32
FEWEST_CUTS, MOST_CUTS = 8, 1024
MOST_CATEGORIES = 32
DAY = timedelta(days=1)


@dataclass(frozen=True)
class CutRange:
    """What is None is chosen from the data."""

    start: datetime | None
    end: datetime | None
    every: timedelta | None


class Store:
    """A temporary store, which takes each trial graph in turn and reads no row twice."""

    def __init__(self, folder: str, tables: Mapping[str, Any] | None, slice: Slice | None) -> None:
        self._folder, self._tables, self.slice = folder, tables, slice
        self._plan: Plan | None = None

    @contextmanager
    def open(self, plan: Plan) -> Iterator[Session]:
        if self._plan is None:
            plan.graph.ingest(self._folder, self._tables, slice=self.slice)
            self._plan = plan
        with warnings.catch_warnings():
            # The first ingest gave those of the sources. Labels that are not final are left out.
            warnings.simplefilter("ignore", CutlineWarning)
            if self._plan is not plan:
                self._plan = None
                plan.graph.ingest(self._folder, self._tables, slice=self.slice)
                self._plan = plan
            with Session(self._folder) as session:
                yield session


@dataclass(frozen=True)
class Examples:
    spine: pa.Table  # In order of the cut.
    labels: NDArray[np.float64]
    is_boolean: bool

    @property
    def cuts(self) -> NDArray[np.datetime64]:
        cuts: NDArray[np.datetime64] = self.spine["cut_date"].to_numpy()
        return cuts

    @property
    def span(self) -> timedelta:
        span: timedelta = (self.cuts[-1] - self.cuts[0]).item()
        return span


@dataclass
class Sampler:
    session: Session
    plan: Plan
    label: Column
    period: timedelta
    budget: Budget

    def _last_cut(self, label_nodes: set[str]) -> datetime:
        """The latest whose labels can be final."""
        nodes = [node for node in self.session.status()["nodes"] if node.get("watermark")]
        own = [node for node in nodes if node["name"] in label_nodes]
        if not nodes:
            raise DataError("the sources have no dated rows, so there are no labels to learn from")
        newest = max(
            pa.scalar(node["watermark"]).cast(pa.timestamp("us", "UTC")).as_py()
            for node in own or nodes
        )
        last: datetime = min(newest, datetime.now(timezone.utc)) - self.period
        last = last.replace(second=0, microsecond=0)
        return last.replace(hour=0, minute=0) if self.period >= DAY else last

    def _export(self, cuts: Sequence[datetime], percent: float) -> pa.Table:
        self.budget.check()
        entities = EntityPercentFilter(percent) if percent < 100 else None
        return self.session.export(cuts, columns=[self.label.name], slice=entities).to_arrow()

    def _labelled(self, cuts: Sequence[datetime], percent: float) -> pa.Table:
        rows = self._export(cuts, percent)
        return rows.filter(pc.is_finite(rows[self.label.name].cast(pa.float64(), safe=False)))

    def _varies(self, rows: pa.Table) -> bool:
        return bool(pc.count_distinct(rows[self.label.name]).as_py() > 1)

    def _gather(self, cuts: Sequence[datetime], percent: float, most_rows: int) -> pa.Table:
        """Goes back from the last cut until the data's start, where the labels stop varying."""
        parts = [self._labelled(cuts[:CUTS_AT_ONCE], percent)]
        for first in range(CUTS_AT_ONCE, len(cuts), CUTS_AT_ONCE):
            has_ended = not any(map(self._varies, parts[-2:])) and any(map(self._varies, parts))
            if has_ended or sum(len(part) for part in parts if self._varies(part)) >= most_rows:
                break
            parts.append(self._labelled(cuts[first : first + CUTS_AT_ONCE], percent))
        rows = pa.concat_tables(parts)
        counts = rows.group_by("cut_date").aggregate([(self.label.name, "count_distinct")])
        varying = counts.filter(pc.greater(counts[f"{self.label.name}_count_distinct"], 1))
        return rows.filter(pc.greater_equal(rows["cut_date"], pc.min(varying["cut_date"])))

    def _first_percent(self, last: datetime) -> float:
        entities = 100 * len(self._export([last], 1))
        return min(max(round(100 * FIRST_ENTITIES / max(entities, 1), 2), 0.1), 100)

    def sample(self, cuts: CutRange, is_sliced: bool, most_rows: int, seed: int) -> Examples:
        nodes = {each.node for each in lineage([self.label]) if each.kind == "label"}
        last = cuts.end or self._last_cut(
            {above for node in nodes for above in self.plan.path(node)}
        )

        if cuts.start and cuts.start > last:
            raise DataError(
                f"no label is final after {last:%Y-%m-%d}; give an earlier {option('--from')}"
            )

        def gather(step: timedelta, percent: float) -> pa.Table:
            first = cuts.start or datetime(1, 1, 2, tzinfo=timezone.utc)
            count = min((last - first) // step + 1, MOST_CUTS)
            return self._gather([last - back * step for back in range(count)], percent, most_rows)

        step = cuts.every or self.period
        percent = 100 if is_sliced else self._first_percent(last)
        rows = gather(step, percent)
        if not cuts.every and pc.count_distinct(rows["cut_date"]).as_py() < FEWEST_CUTS:
            step = self.period // 4 // DAY * DAY or self.period / 4
            rows = gather(step, percent)
        if percent < 100 and 2 * len(rows) < most_rows:
            rows = gather(step, min(round(percent * most_rows / max(len(rows), 1), 2), 100))
        if not len(rows):
            raise DataError(
                f"{self.label.name} is NULL, or the same for every entity, at each cut up to "
                f"{last:%Y-%m-%d}; check the label, and the cuts that {option('--to')} allows"
            )
        return self._examples_of(rows, most_rows, seed)

    def _examples_of(self, rows: pa.Table, most_rows: int, seed: int) -> Examples:
        index = [column.name for column in self.plan.index]
        rows = rows.sort_by([(name, "ascending") for name in index])
        if len(rows) > most_rows:
            rows = rows.take(
                np.sort(np.random.default_rng(seed).choice(len(rows), most_rows, False))
            )
        labels = rows[self.label.name].cast(pa.float64(), safe=False).to_numpy()
        return Examples(rows.select(index), labels, self.label.type == "bool")


def encode(values: pa.ChunkedArray) -> NDArray[np.float32] | None:
    """Numbers for a model, with NaN for NULL; None if it could learn nothing from them."""
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        categories = pc.unique(values.drop_null()).sort()
        if len(categories) > MOST_CATEGORIES:
            return None
        values = pc.index_in(values, categories)
    numbers = values.cast(pa.float64(), safe=False).to_numpy()
    limit = np.finfo(np.float32).max
    encoded: NDArray[np.float32] = np.clip(numbers, -limit, limit).astype(np.float32)
    missing = np.isnan(encoded)
    return None if missing.all() or (encoded == encoded[0]).all() else encoded
