"""Draws a tree in which some nodes have another's `rows`, and whose parent may be of events."""

from dataclasses import replace

from tests.differential.fragments import Formula, as_number, draw_condition
from tests.differential.model import Model

OF_THE_BASE = (
    "source",
    "columns",
    "primary_key",
    "date_key",
    "version_key",
    "known_key",
    "deleted",
)


def copied(formula, base, node):
    return replace(formula, sql=formula.sql.replace(base.full(""), node.full("")))


class SharedModel(Model):
    """Its nodes list all that holds for their rows, and its graph leaves out what `rows` says."""

    def __init__(self, rng, has_events):
        self.has_events = has_events
        self.bases = []
        self.entity = None
        super().__init__(rng)
        for node in self.nodes:
            node.primary_key = node.base().primary_key
        keys = [edge.above_key for edge in self.parent.below if not edge.has_computed_key]
        keys = [key for key in keys if not self.parent.known_at.keys() & key]
        if has_events and keys and self.chance(0.6):
            self.entity = rng.choice(keys)

    def draw_rows(self, node):
        bases = [each for each in self.bases if not each.borrows_date]
        if bases and self.chance(0.2 if node.role == "lookup" else 0.6):
            prefers_parent = self.has_events and self.chance(0.8)
            base = bases[0] if prefers_parent else self.rng.choice(bases)
            if node.role == "reduced" or not base.targets:
                self.share(node, base)
                return
        node.holds_events = self.has_events and not node.above
        node.has_source = node.holds_events or node.role != "parent" or self.chance(0.75)
        if node.has_source:
            self.draw_times(node)
            self.draw_values(node)
            self.bases.append(node)

    def draw_times(self, node):
        if not node.holds_events:
            return super().draw_times(node)
        node.is_dated, node.has_known = True, self.chance(0.15)
        node.columns.update(dict.fromkeys(["ts", *["kn"] * node.has_known], "timestamp"))
        return None

    def share(self, node, base):
        node.shares, node.holds_events = base, base.holds_events
        # An edge that is drawn later adds a column to both.
        node.columns, node.key_sizes = base.columns, base.key_sizes
        node.is_dated, node.has_known = base.is_dated, base.has_known
        node.has_versions, node.primary_key = base.has_versions, base.primary_key
        node.values = {name: kind for name, kind in base.values.items() if name not in base.targets}
        node.annotations = {
            name: copied(each, base, node) for name, each in base.annotations.items()
        }
        node.filters = [copied(each, base, node) for each in base.filters]
        if node.values and self.chance(0.3):
            node.annotations["y"] = Formula(f"{as_number(self.rng.choice(node.own_values()))} + 1")
            node.values["y"] = "int"
        if node.values and self.chance(0.3):
            node.filters.append(draw_condition(self.rng, node.own_values()))

    def give_primary_key(self, node, shape=None):
        node.primary_key = super().give_primary_key(node.base(), shape)
        return node.primary_key

    def draw_edge(self, node):
        above, base = node.above, node.base()
        if not node.shares:
            return super().draw_edge(node)
        if above.has_source and self.chance(0.8 if above.holds_events else 0.4):
            node.above_key = self.add_key(above, f"{node.name}ref", self.draw_key_shape())
        else:
            node.above_key = self.give_primary_key(above)
        is_lookup = node.role == "expanded" and node.above_key == base.primary_key
        if above.base() is base and not is_lookup and self.chance(0.8):
            node.key = node.above_key
        else:
            shape = [above.columns[name] for name in node.above_key]
            node.key = self.add_key(node, f"{node.name}up", shape)
        return None

    def draw_lookup_edge(self, node):
        if not node.shares:
            return super().draw_lookup_edge(node)
        node.key = self.give_primary_key(node)
        shape = [node.columns[name] for name in node.key]
        node.above_key = self.add_key(node.above, f"{node.name}ref", shape)
        self.draw_as_of(node)
        return None

    def draw_static(self, node):
        if not node.shares:
            super().draw_static(node)
        elif node.has_many_rows() and not node.has_times():
            node.is_static = True

    def shuffle_columns(self, node):
        items = self.rng.sample(list(node.columns.items()), len(node.columns))
        node.columns.clear()
        node.columns.update(items)

    def draw_features(self, node, visible):
        super().draw_features(node, visible)
        if node.is_automatic and node.base().targets:
            node.features = []
            self.draw_features(node, visible)

    def automatic_features(self, node):
        """The keys of the others that have these rows are plain columns to it."""
        own = node.base().primary_key + node.key
        others = {name: node.columns[name] for name in node.key_sizes if name not in own}
        return super().automatic_features(replace(node, values={**node.values, **others}))

    def graph(self, source_of):
        graph = super().graph(source_of)
        for node in self.nodes:
            if node.shares:
                self.say_rows(node, graph["nodes"][node.name])
        if self.has_events:
            graph["grain"] = "event"
        if self.entity:
            graph["entity"] = self.entity
        return graph

    def say_rows(self, node, section):
        for name in (*OF_THE_BASE, "annotations", "filters"):
            section.pop(name, None)
        section["rows"] = node.shares.name
        if "y" in node.annotations:
            section["annotations"] = f"{node.annotations['y'].sql} as y"
        if own := node.filters[len(node.shares.filters) :]:
            section["filters"] = [each.sql for each in own]
