"""Draws a random tree of nodes, with their columns and fragments.

Its names are plain and regular, such as n2_v0, and are those that the oracle uses. naming.py draws
the names that a user would give.
"""

from dataclasses import replace

from tests.differential.fragments import (
    DECIMAL,
    NUMBERS,
    Column,
    Formula,
    as_number,
    comparable,
    draw_aggregate,
    draw_condition,
)
from tests.differential.graph_file import graph_file
from tests.differential.node import Node, Reduction

KEY_SHAPES = [["int"], ["int"], ["string"], ["int", "string"], ["string", "int"]]
VALUE_TYPES = ["int", "int", "int", "float", "float", "string", "string", "bool", "timestamp"]
# Pushdown refuses these.
OTHER_KEY_SHAPES = [["int", "timestamp"], ["timestamp"]]
OTHER_VALUE_TYPES = [DECIMAL]


class Model:
    def __init__(self, rng, is_portable=False):
        """A portable one has nothing that pushdown refuses."""
        self.rng, self.is_portable = rng, is_portable
        self.closed = rng.choice([None, "neither", "left", "right"])
        self.compute_days = rng.choice([None, 12, 25])
        self.label_days = rng.choice([4, 9])
        self.lateness_days = rng.choice([None, None, None, 2])
        self.count = self.expansions = 0
        self.zone = "UTC"  # Where days begin. Whoever gives the graph a timezone sets it.
        self.parent = self.draw_node("parent", None)
        self.nodes = list(self.parent.walk())
        for node in self.nodes:
            self.draw_labels(node)
        for node in self.nodes:
            self.draw_known_times(node)
        if not any(node.labels for node in self.nodes) and self.chance(0.8):
            self.label_days = None
        for node in self.nodes:
            self.draw_static(node)
            self.shuffle_columns(node)
        self.draw_steps(self.parent)

    def chance(self, probability):
        return self.rng.random() < probability

    def draw_key_shape(self):
        is_usual = self.is_portable or self.chance(0.9)
        return self.rng.choice(KEY_SHAPES if is_usual else OTHER_KEY_SHAPES)

    def graph(self, source_of):
        """The graph file, with the model's own names."""
        return graph_file(self, source_of)

    def add_key(self, node, stem, shape):
        names = [f"{stem}{i}" for i in range(len(shape))]
        node.columns.update(zip(names, shape, strict=True))
        node.key_sizes.update(dict.fromkeys(names, len(shape)))
        return names

    def give_primary_key(self, node, shape=None):
        if not node.primary_key:
            node.primary_key = self.add_key(node, "id", shape or self.draw_key_shape())
        return node.primary_key

    def draw_node(self, role, above, has_computed_key=False):
        node = Node(f"n{self.count}", role, above, has_computed_key=has_computed_key)
        self.count += 1
        self.draw_rows(node)
        if not above:
            node.key = self.give_primary_key(node)
        elif has_computed_key:
            self.draw_computed_edge(node)
        elif role == "lookup":
            self.draw_lookup_edge(node)
        else:
            self.draw_edge(node)
        if node.has_versions or self.chance(0.4):
            self.give_primary_key(node)
        depth = len(node.path())
        children = self.rng.randint(1, 3) if depth == 0 else self.rng.choice([0, 0, 1, 2])
        if node.borrows_date:
            self.draw_date_lookup(node)
        may_have_children = not node.as_of_event and depth < 3
        for _ in range(children * may_have_children):
            if self.count < 8:
                node.below.append(self.draw_node(self.draw_role(node), node))
        if may_have_children and self.count < 9 and self.chance(0.25 if node.below else 0.04):
            role = self.rng.choice(["lookup", self.draw_role(node)])
            node.below.append(self.draw_node(role, node, has_computed_key=True))
        return node

    def draw_date_lookup(self, node):
        """It is the node's first child."""
        node.below.append(lookup := self.draw_node("lookup", node))
        node.date_path = [lookup]
        further = [each for each in lookup.below if each.role == "lookup"]
        if further and not further[0].as_of_event and not further[0].has_computed_key:
            node.date_path.append(lookup := further[0])
        node.date_name = "ts" if lookup.is_dated and self.chance(0.6) else "day"
        lookup.columns[node.date_name] = "timestamp"
        for step in node.date_path if self.is_portable else []:
            step.has_known = False
            step.columns.pop("kn", None)

    def draw_computed_edge(self, node):
        """The column that it starts at is drawn with the steps of the node above."""
        if node.role == "lookup" and not node.primary_key and not node.base().primary_key:
            self.give_primary_key(node, ["int"])
        if node.role != "lookup":
            node.key = self.add_key(node, f"{node.name}up", ["int"])
        elif [node.columns[name] for name in self.give_primary_key(node)] == ["int"]:
            node.key = node.primary_key
            self.draw_as_of(node)
        else:
            node.role = "reduced"
            self.draw_computed_edge(node)

    def draw_as_of(self, node):
        above = node.above
        gives_date = above.borrows_date and not above.below
        node.as_of_event = (
            above.has_date() and not gives_date and bool(node.clock()) and self.chance(0.4)
        )

    def may_be_delayed(self, node):
        """The names of its columns that may have a known_at."""
        sharers = [each for each in self.nodes if each.base() is node]
        has_filters = any(each.filters for each in sharers)
        has_lookup = any(each.role == "lookup" for each in sharers if each is not node)
        if (has_filters and (node.holds_events or has_lookup)) or (
            self.is_portable and node.as_of_event
        ):
            return []
        keys = {name for each in sharers for name in each.key + each.primary_key}
        if self.is_portable and not node.above:
            keys |= node.key_sizes.keys()
        return [name for name in node.columns if name not in {*keys, "ts", "ver", "kn", "gone"}]

    def draw_known_times(self, node):
        if not node.has_source or node.shares or not self.chance(0.3):
            return
        names = self.may_be_delayed(node)
        for time in ["at", "then"][: self.rng.choice([1, 1, 2]) * bool(names)]:
            node.columns[time] = "timestamp"
            chosen = [name for name in [*names, time] if self.chance(0.5)]
            node.known_at |= dict.fromkeys(chosen, time)

    def draw_rows(self, node):
        node.has_source = node.role != "parent" or self.chance(0.75)
        if node.has_source:
            self.draw_times(node)
            self.draw_values(node)

    def draw_role(self, above):
        role = self.rng.choice(["reduced"] * 4 + ["lookup"] * 2 + ["expanded"])
        if (role == "expanded" and self.expansions == 2) or (
            role == "lookup" and not above.has_source
        ):
            return "reduced"
        self.expansions += role == "expanded"
        return role

    def draw_times(self, node):
        node.borrows_date = node.has_many_rows() and self.count < 9 and self.chance(0.2)
        node.is_dated = not node.borrows_date and self.chance(0.8 if node.has_many_rows() else 0.6)
        node.has_versions = self.chance(0.25)
        node.has_known = self.chance(0.2)
        wanted = {"ts": node.is_dated, "ver": node.has_versions, "kn": node.has_known}
        node.columns.update({name: "timestamp" for name in wanted if wanted[name]})
        if node.has_versions and self.chance(0.8):
            node.columns["gone"] = "bool"

    def draw_values(self, node):
        for i in range(self.rng.choice([0, 1, 2, 3, 3, 4, 4, 5, 6, 9])):
            # Automatic features take a number whose name ends in _id for a category.
            name = f"v{i}_id" if self.chance(0.1) else f"v{i}"
            node.columns[name] = node.values[name] = self.rng.choice(
                VALUE_TYPES + OTHER_VALUE_TYPES * (not self.is_portable)
            )
        if node.values and not node.above and self.chance(0.25):
            node.targets = self.rng.sample(list(node.values), min(2, len(node.values)))
        readable = [column for column in node.own_values() if not column.labels]
        if readable and self.chance(0.4):
            first, second = (as_number(self.rng.choice(readable)) for _ in range(2))
            node.annotations["z"] = Formula(f"{first} * 2 + coalesce({second}, 0)")
            node.values["z"] = "int"
            readable.append(Column(node.full("z"), "int"))
        if readable and self.chance(0.35):
            node.filters.append(draw_condition(self.rng, readable))

    def draw_lookup_edge(self, node):
        above = node.above
        if above.primary_key and self.chance(0.15):
            node.above_key = above.primary_key
        else:
            node.above_key = self.add_key(above, f"{node.name}ref", self.draw_key_shape())
        node.key = self.give_primary_key(node, [above.columns[name] for name in node.above_key])
        self.draw_as_of(node)

    def draw_edge(self, node):
        above = node.above
        if above.has_source and self.chance(0.2):
            node.above_key = self.add_key(above, f"{node.name}ref", self.draw_key_shape())
        else:
            node.above_key = self.give_primary_key(above)
        shape = [above.columns[name] for name in node.above_key]
        if node.role == "reduced" and self.chance(0.1):
            node.key = self.give_primary_key(node, shape)
        else:
            node.key = self.add_key(node, "up", shape)

    def draw_static(self, node):
        """Said where it must be, and at times where it need not."""
        if not node.has_many_rows() or node.has_times() or node.borrows_date:
            return
        for step in reversed(node.path()):
            if (step.clock() or step.borrows_date) and step.has_many_rows():
                return
            if step.role == "lookup" and "timestamp" in node.columns.values():
                break
        node.is_static = self.needs_static(node) or self.chance(0.5)

    def needs_static(self, node):
        return bool(
            "timestamp" in node.columns.values()
            or any(each.has_date() for each in self.nodes)
            or self.compute_days
            or self.label_days
        )

    def shuffle_columns(self, node):
        node.columns = dict(self.rng.sample(list(node.columns.items()), len(node.columns)))

    def draw_reduction(self, node, name, columns, most_days, date):
        order = [*([node.full("ts")] if node.has_date() else []), node.full("position")]
        drawn = draw_aggregate(self.rng, columns, order, date, self.is_portable)
        days = self.rng.randint(1, most_days) if most_days and self.chance(0.4) else None
        full_name = node.full(name) + (f"_{days}d" if days else "")
        column = Column(full_name, drawn.type, not drawn.is_rounded, is_own=False)
        reduction = Reduction(name, self.in_our_names(node, drawn.ours), drawn.theirs, column, days)
        keys = comparable([*columns, *[each for each in node.own_values() if not each.labels]])
        if keys and not self.is_portable and self.chance(0.15):
            reduction.by = self.rng.choice(keys)
            readable = (reduction.by.type, drawn.type) == ("string", "int")
            reduction.column = replace(column, type="map of ints" if readable else "map")
        return reduction

    def in_our_names(self, node, sql):
        if not node.borrows_date:
            return sql
        return sql.replace(node.full("ts"), node.date_path[-1].full(node.date_name))

    def readable_date(self, node):
        """A lookup's column is the date of the rows above only while nothing blanks it."""
        is_blanked = any(step.late_filters for step in node.date_path)
        return node.full("ts") if node.has_date() and not is_blanked else None

    def draw_labels(self, node):
        path = node.path()
        is_own = not any(step.role == "lookup" or step.has_computed_key for step in path)
        if not is_own or not any(step.has_date() for step in path):
            return
        for i in range(self.rng.choice([0, 0, 0, 1, 2, 3])):
            label = self.draw_reduction(node, f"label{i}", node.own_values(), self.label_days, None)
            label.column = replace(label.column, labels=frozenset([label.column.name]))
            node.labels.append(label)

    def draw_steps(self, node):
        """Post-join steps and reductions, from the leaves up."""
        visible = node.own_values()
        for child in node.below:
            if child.has_computed_key:
                visible += self.draw_computed_key(child, visible)
            self.draw_steps(child)
            visible += [replace(column, is_own=False) for column in child.passed]
        if not node.above:
            visible += [label.column for each in self.nodes for label in each.labels]
        visible += self.draw_late_annotation(node, visible)
        if comparable(visible) and self.chance(0.25):
            node.late_filters.append(draw_condition(self.rng, visible))
        if node.role == "reduced":
            self.draw_features(node, visible)
            return
        hideable = [name for name in node.values if name not in node.targets]
        node.excluded = [self.rng.choice(hideable)] if hideable and self.chance(0.2) else []
        hidden = [node.full(name) for name in node.excluded]
        node.passed = [column for column in visible if column.name not in hidden]

    def draw_computed_key(self, node, visible):
        """Returns the annotation that it adds to the node above, if any."""
        numbers = [each for each in visible if each.type == "int" and not each.labels]
        joined = [each for each in numbers if not each.is_own]
        if joined and self.chance(0.6):
            node.computed_key = self.rng.choice(joined).name
            return []
        day = "extract(day from cut_date)"
        value = self.rng.choice(numbers).name if numbers and self.chance(0.8) else day
        node.above.late_annotations["link"] = Formula(f"coalesce({value}, 1) % 7")
        node.computed_key = node.above.full("link")
        return [Column(node.computed_key, "int", is_own=False)]

    def draw_late_annotation(self, node, visible):
        maps = [column for column in visible if column.type.startswith("map")]
        if maps and self.chance(0.5):
            return self.draw_map_reader(node, self.rng.choice(maps))
        numbers = [column for column in visible if column.type == "int"]
        if not numbers or not self.chance(0.4):
            return []
        first, second = self.rng.choices(numbers, k=2)
        if node.is_dated and self.chance(0.4):
            second = Column(f"datediff('day', {node.full('ts')}, cut_date)", "int")
        labels = first.labels | second.labels
        sql = f"coalesce({first.name}, 0) + {second.name}"
        node.late_annotations["late"] = Formula(sql, labels)
        return [Column(node.full("late"), "int", is_own=False, labels=labels)]

    def draw_map_reader(self, node, column):
        entry = f" + coalesce({column.name}['ant'], 0)" * (column.type == "map of ints")
        theirs, ours = (f"{size}({column.name})::bigint{entry}" for size in ("cardinality", "len"))
        node.late_annotations["late"] = Formula(theirs, column.labels, ours)
        return [Column(node.full("late"), "int", is_own=False, labels=column.labels)]

    def draw_features(self, node, visible):
        node.is_automatic = not node.below and self.chance(0.2)
        most_days = (self.compute_days or 30) if node.has_date() else None
        date = self.readable_date(node)
        choices = [visible] * self.rng.choice([0, 0, 2] if node.is_automatic else [1, 2, 3, 4, 5])
        if not node.is_automatic and self.chance(0.35):
            choices += [[column] for column in visible[:8]]  # A feature of each column in turn.
        for i, columns in enumerate(choices):
            node.features.append(self.draw_reduction(node, f"f{i}", columns, most_days, date))
            self.draw_offset(node.features[-1], most_days)
            self.draw_frame(node, node.features[-1])
        node.passed = [feature.column for feature in node.features]
        for name, theirs, days in self.automatic_features(node) if node.is_automatic else []:
            column = Column(node.full(name), "other")
            node.features.append(
                Reduction(name, None, theirs + " filter (where {where})", column, days)
            )

    def draw_offset(self, feature, most_days):
        room = most_days and most_days - (feature.days or 1)
        if room and self.chance(0.25):
            feature.offset_days = self.rng.randint(1, room)

    def draw_frame(self, node, feature):
        if self.is_portable or not node.has_date() or not self.chance(0.35):
            return
        choices = [({"session": self.rng.choice([1, 12, 24, 60, 200])}, "session")]
        # The rows that one row expands to have no order that the oracle knows.
        if not any(each.role == "expanded" for each in node.walk()):
            rows = self.rng.choice([1, 2, 5, 30])
            choices.append(({"last": rows}, f"last{rows}"))
        if not feature.days and not feature.offset_days:
            unit = self.rng.choice(["day", "week", "month", "year"])
            choices.append(({"since": unit}, f"this_{unit}"))
        feature.frame, suffix = self.rng.choice(choices)
        feature.column = replace(feature.column, name=f"{feature.column.name}_{suffix}")

    def has_calendar(self):
        return any("since" in each.frame for node in self.nodes for each in node.features)

    def automatic_features(self, node):
        """Yields the name, DuckDB's SQL and the window of each."""
        yield "count", "count(*)", None
        kinds = {**node.values, **dict.fromkeys(node.late_annotations, "int")}
        for name, kind in {**kinds, **({"gone": "bool"} if "gone" in node.columns else {})}.items():
            value = node.full(name)
            if kind == "string" or (kind in NUMBERS and name.endswith("_id")):
                yield f"{name}_nunique", f"count(distinct {value})", None
            elif kind in NUMBERS:
                for function in ("sum", "avg", "min", "max"):
                    yield f"{name}_{function}", f"{function}({value})", None
            elif kind == "bool":
                for function in ("sum", "avg"):
                    yield f"{name}_{function}", f"{function}({value}::int)", None
        if not node.is_dated:
            return
        for function in ("min", "max"):
            yield f"ts_{function}", f"{function}({node.full('ts')})", None
        yield "seconds_since_last", f"min(epoch(cut_date - {node.full('ts')}))", None
        for days in (1, 7, 30, 90, 365):
            if days < (self.compute_days or 1000):
                yield f"count_{days}d", "count(*)", days
