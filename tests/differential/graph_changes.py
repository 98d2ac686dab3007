"""Draws changes to a graph file, as a user might make them. Not every one gives a valid graph."""

import copy
import re

from tests.differential.fragments import Column, draw_aggregate, draw_condition


def as_list(entries):
    return list(entries) if isinstance(entries, list) else [entries] if entries else []


def put(section, key, entries):
    section.pop(key, None)
    section.update({key: entries} if entries else {})


def type_of(declared):
    return declared["type"] if isinstance(declared, dict) else declared


class Changes:
    def __init__(self, rng, graph):
        self.rng, self.graph = rng, copy.deepcopy(graph)
        self.nodes = self.graph["nodes"]

    def node_with(self, *keys):
        """Or a spare section, which is in no graph."""
        found = [node for node in self.nodes.values() if node.keys() & keys]
        return self.rng.choice(found) if found else {"prefix": "", "columns": {"id": "int"}}

    def columns_of(self, node):
        declared = self.nodes.get(node.get("rows"), node)["columns"]
        return [Column(f"{node['prefix']}_{name}", type_of(declared[name])) for name in declared]

    def set_a_period(self):
        key = self.rng.choice(["compute_period", "label_period", "lateness"])
        self.graph[key] = f"{self.rng.choice([3, 9, 30])}d"

    def set_the_closed_end(self):
        self.graph["closed"] = self.rng.choice(["left", "right", "neither"])

    def add_a_filter(self):
        node = self.node_with("source", "rows")
        key = self.rng.choice(["filters", "filters", "post_join_filters"])
        put(
            node,
            key,
            [*as_list(node.get(key)), draw_condition(self.rng, self.columns_of(node)).sql],
        )

    def add_a_reduction(self):
        node = self.node_with("reduce")
        drawn = draw_aggregate(self.rng, self.columns_of(node), [], None, is_portable=False)
        node["reduce"] = [
            *as_list(node.get("reduce")),
            f"{drawn.ours} as more{self.rng.randrange(99)}",
        ]

    def add_an_annotation(self):
        node = self.node_with("source", "rows")
        condition = draw_condition(self.rng, self.columns_of(node)).sql
        added = f"({condition})::int as flag{self.rng.randrange(99)}"
        node["annotations"] = [*as_list(node.get("annotations")), added]

    def remove_an_entry(self):
        key = self.rng.choice(["filters", "post_join_filters", "reduce", "labels", "exclude"])
        node = self.node_with(key)
        entries = as_list(node.get(key))
        put(node, key, [each for each in entries if each is not self.rng.choice(entries)])

    def remove_a_setting(self):
        key = self.rng.choice(["primary_key", "known_key", "deleted", "version_key"])
        self.node_with(key).pop(key, None)

    def remove_the_entity(self):
        self.graph.pop("entity", None)

    def edit_a_formula(self):
        key = self.rng.choice(["annotations", "post_join_annotations"])
        node = self.node_with(key)
        put(node, key, [each.replace(" + ", " - ") for each in as_list(node.get(key))])

    def edit_the_reductions(self):
        node = self.node_with("reduce")
        swaps = {"min(": "max(", "max(": "min(", "sum(": "avg(", "first(": "last(", "(*)": "(1)"}

        def edited(sql):
            return re.sub(r"\b(min|max|sum|first)\(|\(\*\)", lambda found: swaps[found[0]], sql)

        node["reduce"] = [
            {**each, "select": edited(each["select"])} if isinstance(each, dict) else edited(each)
            for each in as_list(node.get("reduce"))
        ]

    def change_a_column(self):
        columns = self.node_with("source")["columns"]
        name = self.rng.choice(list(columns))
        kind = type_of(columns.pop(name))
        if self.rng.random() < 0.7:
            columns[name] = "float" if kind in ("int", "decimal(9,2)") else kind

    def remove_a_node(self):
        name = self.rng.choice(list(self.nodes))
        del self.nodes[name]
        kept = [edge for edge in self.graph["edges"] if f"{name}." not in str(edge["to"])]
        self.graph["edges"] = kept


KINDS = [
    *[Changes.add_a_filter, Changes.edit_a_formula, Changes.edit_the_reductions] * 2,
    *[Changes.set_a_period, Changes.set_the_closed_end, Changes.add_a_reduction],
    *[Changes.add_an_annotation, Changes.remove_an_entry, Changes.remove_a_setting],
    *[Changes.remove_the_entity, Changes.change_a_column, Changes.remove_a_node],
]


def draw_change(rng, graph):
    changes = Changes(rng, graph)
    rng.choice(KINDS)(changes)
    return changes.graph
