"""Draws a random tree of nodes. Each fragment is drawn as ours and as DuckDB's SQL."""

from dataclasses import dataclass, field

KEY_SHAPES = [["int"], ["int"], ["string"], ["int", "string"]]
VALUES = {"x": "int", "y": "float", "s": "string", "b": "bool"}


@dataclass
class Column:
    name: str
    type: str
    is_exact: bool = True  # No rounding can make two engines disagree about a comparison.
    is_own: bool = True


@dataclass
class Reduction:
    name: str
    ours: str
    theirs: str  # {where} stands for the window's condition.
    column: Column
    days: int | None = None


@dataclass
class Node:
    name: str
    role: str
    above: "Node | None"
    columns: dict = field(default_factory=dict)
    primary_key: list = field(default_factory=list)
    key: list = field(default_factory=list)
    above_key: list = field(default_factory=list)
    below: list = field(default_factory=list)
    has_source: bool = True
    is_dated: bool = False
    has_versions: bool = False
    has_known: bool = False
    as_of_event: bool = False
    annotations: list = field(default_factory=list)
    filters: list = field(default_factory=list)
    late_annotations: list = field(default_factory=list)
    late_filters: list = field(default_factory=list)
    features: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    is_automatic: bool = False
    excluded: list = field(default_factory=list)
    passed: list = field(default_factory=list)

    def full(self, name):
        return f"{self.name}_{name}"

    def replaces(self):
        return self.role in ("parent", "lookup") or self.has_versions

    def walk(self):
        yield self
        for child in self.below:
            yield from child.walk()

    def path(self):
        """From the node below the parent down to this one."""
        return [*self.above.path(), self] if self.above else []


class Model:
    def __init__(self, rng):
        self.rng = rng
        self.closed = rng.choice(["neither", "left", "right"])
        self.compute_days = rng.choice([None, 12, 25])
        self.label_days = rng.choice([4, 9])
        self.count = self.expansions = 0
        self.parent = self.draw_node("parent", None)
        for node in self.parent.walk():
            self.draw_labels(node)
        self.draw_steps(self.parent)

    def chance(self, probability):
        return self.rng.random() < probability

    def add_key(self, node, stem, shape):
        names = [f"{stem}{i}" for i in range(len(shape))]
        node.columns.update(zip(names, shape, strict=True))
        return names

    def draw_node(self, role, above):
        node = Node(f"n{self.count}", role, above)
        self.count += 1
        node.primary_key = node.key = self.add_key(node, "id", self.rng.choice(KEY_SHAPES))
        node.has_source = role != "parent" or self.chance(0.75)
        if node.has_source:
            self.draw_columns(node)
        if above:
            self.draw_edge(node)
        depth = len(node.path())
        children = self.rng.randint(1, 3) if depth == 0 else self.rng.choice([0, 0, 1, 2])
        for _ in range(0 if node.as_of_event or depth == 3 else children):
            if self.count < 8:
                node.below.append(self.draw_node(self.draw_role(node), node))
        return node

    def draw_role(self, above):
        role = self.rng.choice(["reduced"] * 4 + ["lookup"] * 2 + ["expanded"])
        if (role == "expanded" and self.expansions == 2) or (
            role == "lookup" and not above.has_source
        ):
            return "reduced"
        self.expansions += role == "expanded"
        return role

    def draw_columns(self, node):
        node.columns.update(VALUES)
        node.is_dated = self.chance(0.8)
        node.has_versions = self.chance(0.25)
        node.has_known = node.role in ("reduced", "expanded") and self.chance(0.2)
        for name, wanted in (
            ("ts", node.is_dated),
            ("ver", node.has_versions),
            ("kn", node.has_known),
        ):
            if wanted:
                node.columns[name] = "timestamp"
        if node.has_versions:
            node.columns["gone"] = "bool"
        if self.chance(0.4):
            node.annotations.append(
                ("z", f"{node.full('x')} * 2 + coalesce(length({node.full('s')}), 0)")
            )
        if self.chance(0.35):
            node.filters.append(self.condition(self.own_values(node)))

    def draw_edge(self, node):
        above = node.above
        if node.role == "lookup":
            node.above_key = self.add_key(
                above, f"ref_{node.name}_", [node.columns[name] for name in node.key]
            )
            node.as_of_event = (
                above.is_dated and (node.is_dated or node.has_versions) and self.chance(0.4)
            )
            return
        node.above_key = above.primary_key
        if above.has_source and self.chance(0.2):
            node.above_key = self.add_key(above, f"ref_{node.name}_", self.rng.choice(KEY_SHAPES))
        shape = [above.columns[name] for name in node.above_key]
        shares_key = (
            node.role == "reduced"
            and shape == [node.columns[name] for name in node.key]
            and self.chance(0.2)
        )
        node.key = node.primary_key if shares_key else self.add_key(node, "up", shape)

    def own_values(self, node):
        values = (
            {**VALUES, **{name: "int" for name, _ in node.annotations}} if node.has_source else {}
        )
        return [Column(node.full(name), kind) for name, kind in values.items()]

    def condition(self, columns):
        column = self.rng.choice(
            [column for column in columns if column.is_exact and column.type in VALUES.values()]
        )
        choices = {
            "int": ["{} > -3", "{} % 3 <> 0", "{0} is null or {0} < 6"],
            "float": ["{} between -4 and 9", "coalesce({}, 1) > 0"],
            "string": ["{} not like 'b%'", "{} is distinct from 'ant'"],
            "bool": ["{} is not null", "coalesce({}, true)"],
        }
        return self.rng.choice(choices[column.type]).format(column.name)

    def aggregate(self, node, columns, clock):
        """Returns our SQL, DuckDB's, and the result's type and exactness."""
        column = self.rng.choice([column for column in columns if column.type in VALUES.values()])
        name, kind = column.name, column.type
        order = [*([node.full("ts")] if node.is_dated else []), node.full("position")]
        oldest, newest = ", ".join(order), ", ".join(f"{part} desc" for part in order)
        given = f"filter (where {{where}} and {name} is not null)"
        choices = [("count(*)", "count(*) {filter}", "int"), (f"count({name})", None, "int")]
        choices += [(f"min({name})", None, kind), (f"max({name})", None, kind)]
        if kind in ("int", "float"):
            choices += [(f"sum({name})", None, kind), (f"avg({name})", None, "float~")] * 2
            choices += [
                (f"median({name})", None, "float~"),
                (f"quantile({name}, 0.3)", f"quantile_cont({name}, 0.3) {{filter}}", "float~"),
            ]
        if kind == "bool":
            choices += [(f"bool_or({name})", None, kind), (f"bool_and({name})", None, kind)]
        if column.is_exact:
            ranked = (
                f"list_transform(list_sort(list_transform(map_entries(histogram({name}) {given}), "
                "lambda e: (-e.value::bigint, e.key))), lambda e: struct_extract_at(e, 2))"
            )
            choices += [
                (f"count(distinct {name})", None, "int"),
                (f"mode({name})", f"{ranked}[1]", kind),
                (f"top_k({name}, 2)", f"{ranked}[1:2]", "list"),
            ]
        if column.is_own:
            choices += [
                (f"first({name})", f"first({name} order by {oldest}) {given}", kind),
                (f"last({name})", f"first({name} order by {newest}) {given}", kind),
            ]
            choices += [
                (f"last_k({name}, 3)", f"(list({name} order by {newest}) {given})[1:3]", "list")
            ]
        if column.is_own and kind in ("int", "float"):
            choices += [
                (f"{function}({name})", None, "float~")
                for function in ("stddev", "variance", "skewness", "kurtosis")
            ]
        if clock:
            choices += [
                (f"max({clock})", None, "timestamp"),
                (f"sum(datediff('day', {clock}, cut_date))", None, "int"),
            ]
        if clock and kind == "int" and node.is_dated:
            choices += [
                (
                    f"decayed_sum({name}, interval '3 days')",
                    (
                        f"sum({name} * pow(0.5, abs(epoch(cut_date) - epoch({clock})) / 259200)) "
                        f"{{filter}}"
                    ),
                    "float~",
                )
            ]
        ours, theirs, result = self.rng.choice(choices)
        theirs = (theirs or f"{ours} {{filter}}").replace("{filter}", "filter (where {where})")
        if ours.startswith(("skewness", "kurtosis")):
            theirs = f"nullif({theirs}, 'nan'::double)"
        if self.chance(0.25):
            condition = self.condition(self.own_values(node))
            ours, theirs = (
                f"{ours} filter (where {condition})",
                theirs.replace("{where}", f"{{where}} and ({condition})"),
            )
        is_exact = "~" not in result and (column.is_exact or result == "int")
        return ours, theirs, result.rstrip("~"), is_exact

    def reduction(self, node, name, columns, most_days, clock):
        ours, theirs, kind, is_exact = self.aggregate(node, columns, clock)
        if kind == "timestamp" and self.chance(0.5):
            ours, theirs, kind = (
                f"datediff('hour', {ours}, cut_date)",
                f"datediff('hour', {theirs}, the_cut())",
                "int",
            )
        days = self.rng.randint(1, most_days) if most_days and self.chance(0.4) else None
        column = Column(node.full(name) + (f"_{days}d" if days else ""), kind, is_exact, False)
        return Reduction(name, ours, theirs, column, days)

    def draw_labels(self, node):
        path = node.path()
        if (
            any(step.is_dated for step in path)
            and all(step.role != "lookup" for step in path)
            and self.chance(0.5)
        ):
            for i in range(self.rng.randint(1, 3)):
                node.labels.append(
                    self.reduction(node, f"label{i}", self.own_values(node), self.label_days, None)
                )

    def draw_steps(self, node):
        """Post-join steps and reductions, from the leaves up."""
        visible = self.own_values(node)
        for child in node.below:
            self.draw_steps(child)
            visible += [Column(each.name, each.type, each.is_exact, False) for each in child.passed]
        if not node.above:
            visible += [label.column for each in node.walk() for label in each.labels]
        usable = [
            column for column in visible if column.is_exact and column.type in VALUES.values()
        ]
        numbers = [column.name for column in usable if column.type == "int"]
        if numbers and self.chance(0.4):
            other = (
                f"datediff('day', {node.full('ts')}, cut_date)"
                if node.is_dated and self.chance(0.4)
                else self.rng.choice(numbers)
            )
            node.late_annotations.append(
                ("late", f"coalesce({self.rng.choice(numbers)}, 0) + {other}")
            )
            visible.append(Column(node.full("late"), "int", is_own=False))
        if usable and self.chance(0.25):
            node.late_filters.append(self.condition(usable))
        if node.role != "reduced":
            node.excluded = ["y"] if node.has_source and self.chance(0.2) else []
            node.passed = [
                column for column in visible if column.name not in map(node.full, node.excluded)
            ]
            return
        most_days = (self.compute_days or 30) if node.is_dated else None
        for i in range(self.rng.randint(1, 5)):
            node.features.append(
                self.reduction(
                    node, f"f{i}", visible, most_days, node.full("ts") if node.is_dated else None
                )
            )
        node.passed = [feature.column for feature in node.features]
        if not node.below and self.chance(0.2):
            self.add_automatic(node)

    def add_automatic(self, node):
        node.is_automatic = True
        found = [("count", "count(*)", "int", None)]
        columns = self.own_values(node) + [Column(node.full("gone"), "bool")] * node.has_versions
        for column in columns + [
            Column(node.full(name), "int") for name, _ in node.late_annotations
        ]:
            stem = column.name.removeprefix(node.full(""))
            value = f"{column.name}::int" if column.type == "bool" else column.name
            functions = {"string": [], "bool": ["sum", "avg"]}.get(
                column.type, ["sum", "avg", "min", "max"]
            )
            found += [
                (f"{stem}_{function}", f"{function}({value})", "other", None)
                for function in functions
            ]
            found += [(f"{stem}_nunique", f"count(distinct {value})", "int", None)] * (
                column.type == "string"
            )
        if node.is_dated:
            found += [
                (f"ts_{function}", f"{function}({node.full('ts')})", "timestamp", None)
                for function in ("min", "max")
            ]
            found += [
                ("seconds_since_last", f"min(epoch(cut_date - {node.full('ts')}))", "other", None)
            ]
            found += [
                (f"count_{days}d", "count(*)", "int", days)
                for days in (1, 7, 30, 90, 365)
                if days < (self.compute_days or 1000)
            ]
        for name, theirs, kind, days in found:
            node.features.append(
                Reduction(
                    name,
                    None,
                    theirs + " filter (where {where})",
                    Column(node.full(name), kind),
                    days,
                )
            )

    def graph(self, source_of):
        periods = {"compute_period": f"{self.compute_days}d"} if self.compute_days else {}
        nodes = list(self.parent.walk())
        return {
            "parent": self.parent.name,
            "closed": self.closed,
            "label_period": f"{self.label_days}d",
            **periods,
            "nodes": {node.name: node_section(node, source_of(node)) for node in nodes},
            "edges": [edge_section(node) for node in nodes[1:]],
        }


def fragments(reductions):
    return [
        {"select": f"{each.ours} as {each.name}", "windows": [f"{each.days}d"]}
        if each.days
        else f"{each.ours} as {each.name}"
        for each in reductions
        if each.ours
    ]


def node_section(node, source):
    section = {
        "source": node.has_source and source,
        "prefix": node.name,
        "columns": node.columns,
        "primary_key": node.primary_key,
        "date_key": node.is_dated and "ts",
        "version_key": node.has_versions and "ver",
        "deleted": node.has_versions and "gone",
        "known_key": node.has_known and "kn",
        "exclude": node.excluded,
        "annotations": [f"{sql} as {name}" for name, sql in node.annotations],
        "filters": node.filters,
        "post_join_annotations": [f"{sql} as {name}" for name, sql in node.late_annotations],
        "post_join_filters": node.late_filters,
        "reduce": ["auto"] * node.is_automatic + fragments(node.features),
        "labels": fragments(node.labels),
    }
    return {key: value for key, value in section.items() if value}


def edge_section(node):
    return {
        "from": [f"{node.above.name}.{name}" for name in node.above_key],
        "to": [f"{node.name}.{name}" for name in node.key],
        "reduce": node.role == "reduced",
        **({"as_of": "event"} if node.as_of_event else {}),
    }
