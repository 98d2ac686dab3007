"""Which records make a value, as DuckDB finds them.

Beside each reduction that the value reads goes another, over the same window, which collects the
tags of its rows and of all that they rest on. A tag is a node's name and a record's position.
"""

import copy
import re
from dataclasses import replace

from tests.differential.event_oracle import EventOracle
from tests.differential.oracle import Oracle, all_of

COLUMN = re.compile(r"\bn\d+_\w+")
OF_TWO_VALUES = {"covar_samp": [0, 1], "corr": [0, 1], "regr_slope": [0, 1]}
# By aggregate, the arguments whose NULLs it passes over, where that is not just the first.
NEEDED_ARGUMENTS = {"nth_last": [], "arg_max": [1], "arg_min": [1], **OF_TWO_VALUES}


def split_arguments(text):
    """Those before the parenthesis that closes a call, and the text after it."""
    arguments, depth = [""], 0
    for place, letter in enumerate(text):
        depth += (letter == "(") - (letter == ")")
        if depth < 0:
            return arguments, text[place + 1 :]
        if letter == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += letter
    raise ValueError(text)


def sql_of(reduction):
    return reduction.ours or reduction.theirs.removesuffix(" filter (where {where})")


def condition_to_count(reduction):
    """A row takes its place in `last` or in a session, whatever its values."""
    if reduction.frame.keys() & {"last", "session"}:
        return "true"
    if reduction.by:
        return f"{reduction.by.name} is not null"
    call = re.sub(r"^(datediff\('hour', |len\(|\()*", "", sql_of(reduction))
    name, _, rest = call.partition("(")
    arguments, rest = split_arguments(rest.removeprefix("distinct "))
    needed = [arguments[i] for i in NEEDED_ARGUMENTS.get(name, [0]) if arguments != ["*"]]
    filters = split_arguments(rest.removeprefix(" filter (where "))[0] if "filter" in rest else []
    return all_of([*(f"({each}) is not null" for each in needed), *filters])


def tag_of(node):
    return f"['{node.name}:' || {node.full('position')}]"


def united(lists):
    return f"list_distinct(flatten([[]::text[], {', '.join(lists)}]))"


def multiplies(node):
    is_joined = node.role != "reduced"
    return node.role == "expanded" or (is_joined and any(map(multiplies, node.below)))


class Scope:
    """Gathers the lists of tags that one row of `top` has, with what is joined to it."""

    def __init__(self, model, top):
        self.model, self.top = model, top
        self.lists, self.seen = [], set()

    def is_new(self, what):
        is_new = what not in self.seen
        self.seen.add(what)
        return is_new

    def add_own_row(self, node):
        self.lists += [tag_of(node), *[node.full("lenders")] * node.borrows_date]

    def add_row(self, node):
        if not node.has_source or not self.is_new(node):
            return
        self.add_own_row(node)
        if not node.above:
            return
        if node is not self.top:
            self.add_edge(node)
        for formula in node.late_filters:
            self.add_inputs(formula.sql)
        for child in node.below if self.top.above else []:
            if multiplies(child):
                self.add_row(child)

    def add_edge(self, node):
        self.add_inputs(" ".join(node.upper_key()))
        if node.above.above:
            self.add_row(node.above)

    def add_inputs(self, sql):
        for name in COLUMN.findall(sql):
            if self.is_new(name):
                self.add_column(name)

    def add_column(self, name):
        node = next(each for each in self.model.nodes if name.startswith(each.full("")))
        bare = name.removeprefix(node.full(""))
        reductions = {each.column.name: each for each in node.features + node.labels}
        if name in reductions:
            is_label = bool(reductions[name].column.labels)
            self.lists.append(collect_tags(self.model, node, reductions[name], is_label))
            self.add_edge(node.path()[0] if is_label else node)
            return
        if bare in node.late_annotations:
            self.add_inputs(node.late_annotations[bare].sql)
        if node.above or bare not in [*node.late_annotations, *node.key]:
            self.add_row(node)


def collect_tags(model, node, reduction, is_label):
    """Gives the node a reduction that collects them, and returns its name."""
    name, reductions = f"{reduction.column.name}_tags", node.labels if is_label else node.features
    if any(each.column.name == name for each in reductions):
        return name
    scope = Scope(model, node)
    if is_label:
        for step in node.path():
            scope.add_own_row(step)
    else:
        scope.add_row(node)
        scope.add_inputs(f"{sql_of(reduction)} {reduction.by.name if reduction.by else ''}")
    counted = f"{{where}} and {condition_to_count(reduction)}"
    theirs = f"flatten(list({united(scope.lists)}) filter (where {counted}))"
    column = replace(reduction.column, name=name)
    reductions.append(replace(reduction, theirs=theirs, column=column, by=None))
    return name


class Tracing:
    """An oracle whose rows also have the `tags` of one column."""

    def __init__(self, model, records, complete_until, column):
        model = copy.deepcopy(model)
        scope = Scope(model, model.parent)
        scope.add_inputs(column)
        if model.has_events or column in map(model.parent.full, model.parent.key):
            scope.add_row(model.parent)
        self.tags = united(scope.lists)
        super().__init__(model, records, complete_until)

    def borrowed(self, node):
        lenders = united(map(tag_of, node.date_path))
        return f"{super().borrowed(node)}, {lenders} as {node.full('lenders')}"

    def query(self, cuts):
        return f"select *, {self.tags} as tags from ({super().query(cuts)})"


class TracingOracle(Tracing, Oracle):
    pass


class TracingEventOracle(Tracing, EventOracle):
    pass
