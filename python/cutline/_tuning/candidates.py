"""Features to try beside a graph's own, written as fragments for the engine to compute."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from cutline._tuning.document import Document, listed, seconds_of
from cutline._tuning.plans import Column, Plan, Scope, lineage, suffix_of

WINDOWS = "1m 10m 1h 6h 1d 3d 7d 14d 30d 90d 180d 365d 730d 1825d"
UNITS = {"m": "minutes", "h": "hours", "d": "days"}
MOST_WINDOWS = 5
# In the order in which they are tried.
FAMILIES = (
    "past labels",
    "ages",
    "activity",
    "last values",
    "means",
    "categories",
    "totals and spreads",
    "missing values",
)
LAST_ROWS = (3, 10, 30)
MOST_COLUMNS = 24  # Of one node.
LONGEST_NAME = 63  # SQL cuts a longer one short.


@dataclass(frozen=True)
class Candidate:
    family: str
    node: str
    formula: str
    alias: str
    scope: Scope = field(default_factory=dict)
    section: str = "reduce"

    def name(self, plan: Plan) -> str:
        return f"{plan.nodes[self.node]['prefix']}_{self.alias}{suffix_of(self.scope)}"


def entries_of(terms: Iterable[tuple[str, Scope]]) -> list[str | Document]:
    """Terms with the same scope share an entry."""
    groups = defaultdict(list)
    for term, scope in terms:
        groups[tuple(scope.items())].append(term)
    entries: list[str | Document] = list(groups.pop((), []))
    return entries + [
        {"select": group if len(group) > 1 else group[0], **dict(scope)}
        for scope, group in groups.items()
    ]


def add_candidates(
    plan: Plan, candidates: Iterable[Candidate]
) -> tuple[Plan, dict[str, list[Column]]]:
    """A wider graph, and its new columns by family. A name that is taken stays as it was."""
    document, taken = copy.deepcopy(plan.document), {column.name for column in plan.columns}
    terms, families = defaultdict(list), {}
    for each in candidates:
        name = each.name(plan)
        if name not in taken and len(name.encode()) <= LONGEST_NAME:
            taken.add(name)
            families[name] = each.family
            terms[each.node, each.section].append((f"{each.formula} as {each.alias}", each.scope))
    for (node, section), new in terms.items():
        settings = document["nodes"][node]
        settings[section] = listed(settings.get(section)) + entries_of(new)
    wider, found = Plan(document, plan.folder), defaultdict(list)
    for column in wider.features:
        if column.name in families:
            found[families[column.name]].append(column)
    return wider, found


def choose_windows(plan: Plan, period: timedelta, history: timedelta) -> list[str]:
    """From a fraction of the label period to half of the history, evenly spread."""
    longest = max(history / 2, 3 * period).total_seconds()
    if limit := plan.document.get("compute_period"):
        longest = min(longest, seconds_of(limit))
    shortest = min(period.total_seconds(), longest) / 5
    fitting = [each for each in WINDOWS.split() if shortest <= seconds_of(each) <= longest]
    if len(fitting) <= MOST_WINDOWS:
        return fitting
    return [fitting[i * (len(fitting) - 1) // (MOST_WINDOWS - 1)] for i in range(MOST_WINDOWS)]


def _is_plain(column: Column) -> bool:
    """Whether SQL can name it with no quotes."""
    return bool(re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", column.name))


def _is_excluded(plan: Plan, column: Column, node: str) -> bool:
    """A graph may exclude a column because it tells of the future, so no candidate reads one."""
    names = {column.name, column.name.removeprefix(f"{plan.nodes[column.node]['prefix']}_")}
    names |= {name.removesuffix(suffix_of(column.scope)) for name in names}
    between = [each for each in plan.path(column.node) if node in plan.path(each)]
    excluded = (name for each in between for name in listed(plan.settings(each).get("exclude")))
    return any(name.lower() in names for name in excluded)


def _is_visible(plan: Plan, column: Column, node: str) -> bool:
    """Whether it is the node's own, or is joined to it with no reduction on the way."""
    path = plan.path(column.node) if column.node else []
    if node not in path or column.is_label or column.kind in ("key", "filter", "post-join filter"):
        return False
    reducers = [each for each in path[: path.index(node)] if plan.is_reduced(each)]
    return reducers == ([column.node] if column.kind == "feature" else [])


def top_nodes(plan: Plan) -> list[str]:
    """The dated nodes whose reductions go straight to the output."""
    return [
        node
        for node in plan.nodes
        if [each for each in plan.path(node) if plan.is_reduced(each)] == [node]
        and plan.key(node, "date_key")
    ]


def readable_columns(plan: Plan, node: str, kept: Sequence[Column]) -> list[Column]:
    """Those that a reduction of the node may read. The nearest and the proven come first."""
    keys = {key for each in plan.nodes for key in plan.key(each, "primary_key", "to")}
    proven = lineage(kept)
    columns = [
        column
        for column in plan.columns
        if _is_visible(plan, column, node)
        and (column.is_number or column.type in ("bool", "string"))
        and _is_plain(column)
        and column not in keys
        and (column.kind != "feature" or column in proven)
        and not _is_excluded(plan, column, node)
    ]
    columns.sort(key=lambda column: (column.node != node, column not in proven))
    return columns


def is_category(plan: Plan, column: Column) -> bool:
    is_link = any(column in plan.key(node, "from") for node in plan.nodes)
    return column.type == "string" or is_link or column.name.endswith("_id")


def _stem(plan: Plan, node: str, column: Column) -> str:
    stem = column.name.removeprefix(f"{plan.nodes[node]['prefix']}_")
    return stem if re.match("[a-z]", stem) else column.name


def commonest_values(plan: Plan, kept: Sequence[Column]) -> Iterator[Candidate]:
    """Each entity's commonest value of each category, from which `Ideas` is told the commonest."""
    for node in top_nodes(plan):
        for column in readable_columns(plan, node, kept)[:MOST_COLUMNS]:
            if is_category(plan, column) and column.type in ("int", "string"):
                alias = f"{_stem(plan, node, column)}_commonest"
                yield Candidate("modes", node, f"mode({column.name})", alias)


@dataclass
class Ideas:
    """The candidates of one reduced node."""

    plan: Plan
    node: str
    windows: Sequence[str]

    @property
    def _scopes(self) -> list[Scope]:
        windows: list[Scope] = [{"windows": window} for window in self.windows]
        return [*windows, *({"last": rows} for rows in LAST_ROWS), {}]

    def _each(
        self, family: str, formula: str, alias: str, scopes: Iterable[Scope]
    ) -> Iterator[Candidate]:
        return (Candidate(family, self.node, formula, alias, scope) for scope in scopes)

    def _means(self, family: str, value: str, stem: str) -> Iterator[Candidate]:
        yield from self._each(family, f"avg({value})", f"{stem}_avg", self._scopes)
        for window in self.windows[1:-1]:
            formula = f"decayed_avg({value}, interval '{window[:-1]} {UNITS[window[-1]]}')"
            yield Candidate(family, self.node, formula, f"{stem}_decayed_{window}")

    def activity(self) -> Iterator[Candidate]:
        (date,) = self.plan.key(self.node, "date_key")
        windows = [{"windows": window} for window in self.windows]
        yield from self._each("activity", "count(*)", "count", [*windows, {}])
        if not _is_plain(date) or not _is_visible(self.plan, date, self.node):
            return
        since = f"datediff('second', {{}}({date.name}), cut_date)"
        yield from self._each("activity", since.format("max"), "seconds_since_last", [{}])
        scopes: list[Scope] = [*({"last": rows} for rows in LAST_ROWS), {}]
        yield from self._each("activity", since.format("min"), "seconds_since_first", scopes)
        days = f"count(distinct date_trunc('day', {date.name}))"
        yield from self._each("activity", days, "active_days", windows)

    def past_labels(self, label: Column) -> Iterator[Candidate]:
        """What the label was before the cut is often the best guess at what it will be."""
        for own in sorted(lineage([label]), key=lambda column: column.name):
            if own.kind != "label" or own.node != self.node or own.formula == "count(*)":
                continue
            if any(_is_excluded(self.plan, each, self.node) for each in own.inputs if each.node):
                continue
            stem = f"past_{_stem(self.plan, self.node, own)}"
            yield from self._each("past labels", own.formula, stem, self._scopes)
            if condition := re.fullmatch(r"bool_(?:or|and)\((.*)\)", own.formula):
                yield from self._means("past labels", f"({condition[1]})::int", stem)

    def of_number(self, column: Column) -> Iterator[Candidate]:
        stem = _stem(self.plan, self.node, column)
        value = f"{column.name}::int" if column.type == "bool" else column.name
        yield from self._means("means", value, stem)
        yield Candidate("last values", self.node, f"last({column.name})", f"{stem}_last")
        some: list[Scope] = [*({"windows": window} for window in self.windows[1::2]), {"last": 10}]
        for function in ("sum", "min", "max", "stddev"):
            formula = f"{function}({value}::float)" if function == "sum" else f"{function}({value})"
            yield from self._each("totals and spreads", formula, f"{stem}_{function}", some)
        share = f"avg(({column.name} is null)::int)"
        yield from self._each("missing values", share, f"{stem}_missing_share", some)

    def of_category(self, column: Column, values: Sequence[str | int]) -> Iterator[Candidate]:
        stem = _stem(self.plan, self.node, column)
        some: list[Scope] = [*({"windows": window} for window in self.windows[1::2]), {"last": 10}]
        yield from self._each(
            "categories", f"count(distinct {column.name})", f"{stem}_nunique", some
        )
        for value in values:
            literal = "'" + value.replace("'", "''") + "'" if isinstance(value, str) else value
            word = re.sub(r"[^a-z0-9]+", "_", str(value).lower())[:16]
            share = f"avg(({column.name} = {literal})::int)"
            yield from self._each("categories", share, f"{stem}_{word}_share", some)


def reductions(
    plan: Plan,
    label: Column,
    kept: Sequence[Column],
    windows: Sequence[str],
    common: Mapping[tuple[str, str], Sequence[str | int]],
) -> Iterator[Candidate]:
    """`common` has the commonest values of a category, by its reduced node and its name."""
    for node in top_nodes(plan):
        ideas, readable = Ideas(plan, node, windows), readable_columns(plan, node, kept)
        yield from ideas.past_labels(label)
        yield from ideas.activity()
        for column in readable[:MOST_COLUMNS]:
            if is_category(plan, column):
                yield from ideas.of_category(column, common.get((node, column.name), ()))
            else:
                yield from ideas.of_number(column)


def ages(plan: Plan) -> Iterator[Candidate]:
    """A model cannot carry a date over to later cuts, but it can the time since."""
    for column in filter(_is_plain, plan.features):
        if column.type == "timestamp":
            formula = f"datediff('day', {column.name}, cut_date)"
            alias = f"days_since_{_stem(plan, plan.parent, column)}"
            yield Candidate("ages", plan.parent, formula, alias, section="post_join_annotations")


def trends(plan: Plan, kept: Sequence[Column]) -> Iterator[Candidate]:
    """Sets each kept feature against the same over the longest window."""
    longest: dict[tuple[str, str], Column] = {}
    windowed = [each for each in plan.features if "windows" in each.scope and not each.mixes_scopes]
    for column in sorted(windowed, key=lambda column: seconds_of(column.scope["windows"])):
        longest[column.node, column.formula] = column
    for column in kept:
        other = longest.get((column.node, column.formula), column)
        if other is column or not (column.is_number and column.scope and _is_plain(other)):
            continue
        sign, word = ("/", "over") if re.match("sum|count", column.formula) else ("-", "less")
        formula = f"{column.name} {sign} {other.name}"
        alias = f"{column.name}_{word}{suffix_of(other.scope)}"
        if _is_plain(column):
            yield Candidate("trends", plan.parent, formula, alias, section="post_join_annotations")
