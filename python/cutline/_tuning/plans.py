"""A graph, with what its plan says of each column. Only the engine reads its SQL."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cutline._description import Description, describe
from cutline._tuning import document as documents
from cutline._tuning.document import FRAGMENT_LISTS, Document, Entry, listed
from cutline.graph import Graph

Scope = dict[str, Any]  # The keys `windows`, `offset`, `last`, `session` and `since` of an entry.


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    node: str
    kind: str
    type: str
    is_label: bool
    line: int
    formula: str
    scopes: list[Scope]  # One for each aggregate in the formula.
    inputs: list["Column"]
    signature: str  # The same in any graph that computes the column alike, under whatever name.

    @property
    def is_number(self) -> bool:
        return self.type in ("int", "float") or self.type.startswith("decimal")

    @property
    def scope(self) -> Scope:
        return self.scopes[0] if self.scopes else {}

    @property
    def mixes_scopes(self) -> bool:
        """Only a family can make such a column: no entry of its own could."""
        return any(scope != self.scope for scope in self.scopes)

    def describe(self) -> str:
        scope = ", ".join(f"{key}: {value}" for key, value in self.scope.items())
        return f"{self.formula or f'a column of {self.node}'}{f' ({scope})' if scope else ''}"


def rename(formula: str, names: Mapping[str, str]) -> str:
    return re.sub(r"'[^']*'|\w+", lambda word: names.get(word[0], word[0]), formula)


def suffix_of(scope: Scope) -> str:
    """What the engine adds to the name in an entry with these keys."""
    layouts = {"windows": "_{}", "last": "_last{}", "session": "_session", "since": "_this_{}"}
    return "".join(layout.format(scope[key]) for key, layout in layouts.items() if key in scope)


def lineage(columns: Iterable[Column]) -> set[Column]:
    """Those columns, and all that they are computed from."""
    found, waiting = set(), list(columns)
    while waiting:
        if (column := waiting.pop()) not in found:
            found.add(column)
            waiting += column.inputs
    return found


def _as_named(scope: Scope, name: str) -> Scope:
    """A plan says 14d for a window that the graph, and so the name, may have as 2w."""
    for spelling in re.findall(r"_([1-9]\d*[dhmsw])(?=_|$)", name) if "windows" in scope else ():
        if documents.seconds_of(spelling) == documents.seconds_of(scope["windows"]):
            return scope | {"windows": spelling}
    return scope


def _read_column(given: Description, earlier: Mapping[int, Column]) -> Column:
    inputs = [earlier[each] for each in given["inputs"] if each in earlier]
    formula, node = given["formula"] or "", given["node"] or ""
    meaning = rename(formula, {each.name: each.signature for each in inputs}) or given["name"]
    signature = hashlib.sha256(
        repr((node, meaning, given["scopes"], given["details"])).encode()
    ).hexdigest()
    if len(inputs) == 1 and formula == given["name"] == inputs[0].name:  # A borrowed date.
        signature = inputs[0].signature
    return Column(
        given["name"],
        node,
        given["kind"],
        given["type"],
        given["label"],
        given["line"],
        formula,
        [_as_named(scope, given["name"]) for scope in given["scopes"]],
        inputs,
        signature,
    )


class Plan:
    def __init__(self, document: Document, folder: str) -> None:
        self.document, self.folder = document, folder
        self.text = documents.dump(document)
        self.graph = Graph.from_text(self.text, folder)
        description = describe(self.graph._handle)
        self._by_id: dict[int, Column] = {}
        for each in description["columns"]:
            self._by_id[each["id"]] = _read_column(each, self._by_id)
        self.columns = list(self._by_id.values())
        self.outputs = [self._by_id[each["id"]] for each in description["outputs"]]
        self.nodes: dict[str, Description] = {node["name"]: node for node in description["nodes"]}
        self.parent = next(iter(self.nodes))

    def settings(self, node: str) -> Document:
        """The node's part of the graph file."""
        found: Document = self.document["nodes"][node]
        return found

    def key(self, node: str, *uses: str) -> list[Column]:
        """A use is `primary_key`, `date_key`, or the `from` or `to` of the edge to the node."""
        ids = (each for use in uses for each in listed(self.nodes[node][use]))
        return [self._by_id[each] for each in ids if each in self._by_id]

    def path(self, node: str) -> list[str]:
        """The node and those above it, but for the parent."""
        return [] if node == self.parent else [node, *self.path(self.nodes[node]["above"])]

    def below(self, node: str) -> list[str]:
        return [name for name, each in self.nodes.items() if each["above"] == node]

    def is_reduced(self, node: str) -> bool:
        return bool(self.nodes[node]["role"] == "reduced")

    def depth(self, column: Column) -> int:
        """How many edges lead to the farthest node that it reads."""
        return max(len(self.path(each.node)) for each in lineage([column]) if each.node)

    @cached_property
    def index(self) -> list[Column]:
        """The cut and the entity's key."""
        return [self.outputs[0], *self.key(self.parent, "primary_key")]

    @cached_property
    def features(self) -> list[Column]:
        return [each for each in self.outputs if not each.is_label and each not in self.index]

    @cached_property
    def _entry_lines(self) -> dict[str, dict[int, Entry]]:
        return documents.entry_lines(self.text)

    def entry_of(self, column: Column) -> Entry | None:
        """The fragment that makes it; None for a field, a filter, or a label."""
        entry = self._entry_lines.get(column.node, {}).get(column.line)
        return entry if entry and FRAGMENT_LISTS[entry[1]] == column.kind else None


def plan_of(graph: Graph) -> Plan:
    """With each node under the name that its plan has, and its implied `auto` written out."""
    document = documents.load(graph.text)
    nodes = {node["name"].lower(): node for node in describe(graph._handle)["nodes"]}
    written, document["nodes"] = document["nodes"], {}
    for name, settings in written.items():
        node = nodes[name.lower()]
        document["nodes"][node["name"]] = settings
        if node["role"] == "reduced" and settings.get("reduce") is None:
            settings["reduce"] = ["auto"]
    return Plan(document, graph.folder)
