"""A whole tuning, phase by phase. Each phase may run until a share of the budget is used."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from cutline._options import Time
from cutline._tuning import candidates
from cutline._tuning import document as documents
from cutline._tuning.budget import Budget
from cutline._tuning.examples import CutRange, Examples, Sampler, Store
from cutline._tuning.plans import Column, Plan, lineage, plan_of
from cutline._tuning.pruning import prune
from cutline._tuning.report import FeatureWorth, FoldCuts, Tuning
from cutline._tuning.search import Search
from cutline._tuning.validation import Fold, Validator, make_folds
from cutline._vocabulary import option
from cutline.errors import CancelledError, DataError, RequestError
from cutline.graph import Graph
from cutline.slices import Slice

FEWEST_ALLOWED, MOST_ALLOWED = 20, 100
MOST_CANDIDATES = 6000
# Of the budget. The rest is for writing the graph, and for calls to stop.
SEARCH_SHARE, VALIDATION_SHARE = 0.9, 0.96
# Small budgets get fewer rows. The clock does not choose them, so that a seed repeats a search.
ROWS_PER_SECOND, FEWEST_ROWS, MOST_ROWS = 100, 5000, 200_000


@dataclass(frozen=True)
class Request:
    """The arguments of `cutline.tune`."""

    graph: Graph
    folder: str  # Of the new graph file.
    tables: Mapping[str, Any] | None
    label: str | None
    start: Time | None
    end: Time | None
    every: str | timedelta | None
    slice: Slice | None
    max_features: int | None
    budget: str | float | timedelta
    seed: int
    progress: bool


def _duration(given: str | float | timedelta, flag: str) -> timedelta:
    if isinstance(given, str):
        given = documents.seconds_of(given)
    duration = given if isinstance(given, timedelta) else timedelta(seconds=given)
    if duration <= timedelta(0):
        raise RequestError(f"{option(flag)} must be longer than 0; write one such as 10m")
    return duration


def _instant(given: Time | None, plan: Plan, flag: str) -> datetime | None:
    """A time with no zone is in the graph's."""
    if given is None:
        return None
    text = given if isinstance(given, str) else given.isoformat()
    try:
        time = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        raise RequestError(f'{option(flag)}: "{text}" is not a time; write 2025-01-31') from None
    zones = (each.get("timezone") for each in (plan.document, *plan.document["nodes"].values()))
    zone = next(filter(None, zones), "UTC")
    return time.replace(tzinfo=time.tzinfo or ZoneInfo(zone)).astimezone(timezone.utc)


def _read_cuts(request: Request, plan: Plan) -> CutRange:
    start, end = _instant(request.start, plan, "--from"), _instant(request.end, plan, "--to")
    if start and end and start > end:
        raise RequestError(f"{option('--from')} is after {option('--to')}; swap them")
    return CutRange(
        start, end, None if request.every is None else _duration(request.every, "--every")
    )


def _check_rows(plan: Plan) -> None:
    if plan.document.get("grain") == "event":
        raise RequestError("tune takes a graph of entities, and this one has `grain: event`")
    for node, about in plan.nodes.items():
        if about["role"] == "expanded" and not any(map(plan.is_reduced, plan.path(node))):
            raise RequestError(f"tune needs one row for each entity, but {node} is expanded")


def _find_label(plan: Plan, name: str | None) -> Column:
    labels = {column.name: column for column in plan.outputs if column.is_label}
    if not labels:
        raise RequestError("the graph has no label to predict; give a node `labels`")
    if name is None and len(labels) == 1:
        (name,) = labels
    if name is None or name.lower() not in labels:
        raise RequestError(
            f"say which label to predict with {option('--label')}: {', '.join(labels)}"
        )
    label = labels[name.lower()]
    if not label.is_number and label.type != "bool":
        raise RequestError(f"{name} is a {label.type}; tune predicts a bool or a number")
    if not any(column.kind == "label" for column in lineage([label])):
        raise RequestError(
            f"{name} is a column of the parent, so it has no window by which to validate in time; "
            "give a label that is an aggregate over the label_period"
        )
    return label


class Tuner:
    def __init__(self, request: Request, budget: Budget, store: Store) -> None:
        self._request, self._budget, self._store = request, budget, store
        self._plan = plan_of(request.graph)
        _check_rows(self._plan)
        self._label = _find_label(self._plan, request.label)
        self._cuts = _read_cuts(request, self._plan)
        self._period = _duration(self._plan.document["label_period"], "--label-period")
        self._given = len(self._plan.features)
        usual = min(max(self._given // 5, FEWEST_ALLOWED), MOST_ALLOWED)
        self._most_features = request.max_features or usual

    def _begin(self) -> Search:
        request = self._request
        rows = min(max(int(self._budget.seconds * ROWS_PER_SECOND), FEWEST_ROWS), MOST_ROWS)
        with self._store.open(self._plan) as session:
            self._budget.show("finding labelled rows", 0.05)
            sampler = Sampler(session, self._plan, self._label, self._period, self._budget)
            examples = sampler.sample(self._cuts, request.slice is not None, rows, request.seed)
        # Where a label's window holds its last instant, that must come before the validation too.
        gap = self._period + timedelta(microseconds=self._plan.document.get("closed") == "right")
        validator = Validator(examples, make_folds(examples, gap), request.seed, self._budget.check)
        given = {column.signature for column in self._plan.features}
        return Search(self._store, validator, self._budget, self._most_features, given)

    def _try_depths(self, search: Search, until_any: bool = False) -> None:
        depths = defaultdict(list)
        for column in self._plan.features:
            depths[self._plan.depth(column)].append(column)
        groups = {f"depth {each}": depths[each] for each in sorted(depths)}
        search.try_groups(self._plan, groups, until_any)

    def _try_families(self, search: Search) -> None:
        plan, kept = self._plan, search.kept(self._plan)
        probe, modes = candidates.add_candidates(plan, candidates.commonest_values(plan, kept))
        common = search.common_values(probe, modes["modes"])
        windows = candidates.choose_windows(plan, self._period, search.validator.examples.span)
        new = [
            *candidates.ages(plan),
            *candidates.reductions(plan, self._label, kept, windows, common),
        ]
        new.sort(key=lambda candidate: candidates.FAMILIES.index(candidate.family))
        self._plan, families = candidates.add_candidates(plan, new[:MOST_CANDIDATES])
        search.try_groups(self._plan, {name: families[name] for name in candidates.FAMILIES})

    def _try_trends(self, search: Search) -> None:
        new = candidates.trends(self._plan, search.kept(self._plan)[: self._most_features])
        self._plan, families = candidates.add_candidates(self._plan, new)
        search.try_groups(self._plan, families)

    def _refuse_hurry(self, activity: str) -> CancelledError:
        return CancelledError(
            f"the budget ran out while {activity}; give a larger {option('--budget')}, or fewer "
            f"entities with {option('--slice-percent')}"
        )

    def run(self) -> Tuning:
        activity = "reading the sources"
        with self._budget.phase(activity, until=SEARCH_SHARE):
            search = self._begin()
            activity = "trying the first features"
            self._try_depths(search, until_any=True)
        if self._budget.cut_short:
            raise self._refuse_hurry(activity)
        start = self._budget.used() / self._budget.seconds
        steps: dict[str, tuple[Callable[[Search], None], float]] = {
            "the graph's features": (self._try_depths, 0.3),
            "windows and families": (self._try_families, 0.8),
            "trends": (self._try_trends, 0.87),
            "narrowing": (Search.narrow, 1),
        }
        for name, (step, share) in steps.items():
            with self._budget.phase(name, until=start + share * (SEARCH_SHARE - start)):
                self._budget.check()
                step(search)
        with self._budget.phase("the last validation", until=VALIDATION_SHARE):
            search.keep_allowed()
        if search.best:
            return self._finish(search)
        if self._budget.cut_short:
            raise self._refuse_hurry(activity)
        raise DataError("no feature varies among the labelled rows, so there is nothing to choose")

    def _finish(self, search: Search) -> Tuning:
        assert search.best
        kept = search.kept(self._plan)[: self._most_features]
        tuned = prune(self._plan, kept)
        columns = {column.signature: column for column in tuned.features}
        features = [
            FeatureWorth(
                columns[each.signature].name,
                worth,
                search.groups[each.signature],
                columns[each.signature].describe(),
            )
            for each, worth in zip(kept, search.best.worths, strict=False)
        ]
        documents.move_paths(tuned.document, tuned.folder, self._request.folder)
        examples = search.validator.examples
        header = f"# `cutline tune` chose these features to predict {self._label.name}.\n"
        return Tuning(
            graph=Graph.from_text(header + documents.dump(tuned.document), self._request.folder),
            label=self._label.name,
            features=features,
            metric="AUROC" if examples.is_boolean else "R2",
            score=search.best.verdict.score if len(kept) == len(search.best.features) else None,
            given=self._given,
            tried=dict(search.tried),
            rows=len(examples.labels),
            folds=[_cuts_of(fold, examples) for fold in search.validator.folds],
            cut_short=self._budget.cut_short,
            seconds=self._budget.used(),
        )


def _cuts_of(fold: Fold, examples: Examples) -> FoldCuts:
    places = (fold.training.stop - 1, fold.validation.start, fold.validation.stop - 1)
    return FoldCuts(*(examples.spine["cut_date"][place].as_py() for place in places))


def run(request: Request, start: float) -> Tuning:
    """`start` is when the budget began, by time.monotonic."""
    seconds = _duration(request.budget, "--budget").total_seconds()
    with (
        closing(Budget(start, seconds, request.progress)) as budget,
        tempfile.TemporaryDirectory(prefix="cutline-") as folder,
    ):
        store = Store(os.path.join(folder, "store"), request.tables, request.slice)
        return Tuner(request, budget, store).run()
