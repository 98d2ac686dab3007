"""A node of a random tree, and its reductions."""

import re
from dataclasses import dataclass, field

from tests.differential.fragments import Column


@dataclass
class Reduction:
    name: str
    ours: str | None  # None for an automatic feature.
    theirs: str  # {where} stands for the window's condition.
    column: Column
    days: int | None = None
    offset_days: int = 0
    by: Column | None = None
    frame: dict = field(
        default_factory=dict
    )  # Its `last`, `since` or `session`, the last in hours.


@dataclass(eq=False)
class Node:
    name: str
    role: str
    above: "Node | None"
    columns: dict = field(default_factory=dict)
    key_sizes: dict = field(default_factory=dict)  # For each part of a key, how many it has.
    values: dict = field(default_factory=dict)  # The columns and annotations that are no keys.
    primary_key: list = field(default_factory=list)
    key: list = field(default_factory=list)
    above_key: list = field(default_factory=list)
    below: list = field(default_factory=list)
    has_source: bool = True
    is_dated: bool = False
    has_versions: bool = False
    has_known: bool = False
    is_static: bool = False
    as_of_event: bool = False
    annotations: dict = field(default_factory=dict)
    filters: list = field(default_factory=list)
    late_annotations: dict = field(default_factory=dict)
    late_filters: list = field(default_factory=list)
    features: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    targets: list = field(default_factory=list)  # The parent's own columns that are labels.
    is_automatic: bool = False
    excluded: list = field(default_factory=list)
    passed: list = field(default_factory=list)
    shares: "Node | None" = None  # The node that its `rows` names.
    holds_events: bool = False
    borrows_date: bool = (
        False  # From a lookup. The oracle then gives it a column `ts` all the same.
    )
    date_path: list = field(default_factory=list)  # The lookups down to the one with that date.
    date_name: str = ""  # Of that column.
    known_at: dict = field(default_factory=dict)  # By column, the one that says when it is known.
    has_computed_key: bool = False
    computed_key: str = ""  # The full name of the column that its edge then starts at.

    def has_date(self):
        return self.is_dated or self.borrows_date

    def upper_key(self):
        """The full names of the columns that its edge starts at."""
        if self.has_computed_key:
            return [self.computed_key]
        return [self.above.full(name) for name in self.above_key]

    def delayed(self):
        """The known_at of each column that features may not see yet."""
        return {name: at for name, at in self.base().known_at.items() if name not in self.targets}

    def reads_delayed(self, formula):
        read = {name.removeprefix(self.full("")) for name in re.findall(r"\w+", formula.sql)}
        return any(
            name in self.delayed()
            or (name in self.annotations and self.reads_delayed(self.annotations[name]))
            for name in read
        )

    def base(self):
        return self.shares or self

    def full(self, name):
        return f"{self.name}_{name}"

    def has_many_rows(self):
        return self.role in ("reduced", "expanded")

    def replaces(self):
        if self.holds_events:
            return False
        return self.has_one_row() or self.has_versions

    def has_one_row(self):
        """For each primary key, as a parent or a lookup has, and so a node that shares its rows."""
        return not (self.has_many_rows() and self.base().has_many_rows())

    def clock(self):
        """The column that says which of a key's records is the latest, if there is one."""
        return "ver" if self.has_versions else "ts" if self.is_dated else None

    def has_times(self):
        return bool(self.clock()) or self.has_known

    def is_table(self):
        """Whether its files are just its present rows, and no history."""
        return not self.has_many_rows() and not self.has_times()

    def own_values(self):
        return [
            Column(self.full(name), kind, labels=frozenset([self.full(name)] * is_target))
            for name, kind in self.values.items()
            for is_target in [name in self.targets]
        ]

    def walk(self):
        yield self
        for child in self.below:
            yield from child.walk()

    def path(self):
        """From the node below the parent down to this one."""
        return [*self.above.path(), self] if self.above else []
