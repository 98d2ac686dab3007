"""Rewrites a graph so that it computes only some of its features, each just as it did.

The engine checks every rewrite: it must plan, and give each wanted column its old signature.
"""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from cutline._tuning.candidates import entries_of
from cutline._tuning.document import FRAGMENT_LISTS, Document, Entry, dump, listed
from cutline._tuning.plans import Column, Plan, lineage, rename, suffix_of
from cutline.errors import RequestError

LONGEST_ALIAS = 44


class Rewrite:
    """In the `spelled` entries, each needed feature is written out, and the others are dropped.
    Any other entry stays whole if a column of it is needed."""

    def __init__(self, plan: Plan, wanted: Sequence[Column], spelled: Collection[Entry]) -> None:
        self._plan, self._spelled = plan, spelled
        self._members: dict[Entry | None, list[Column]] = defaultdict(list)
        for column in plan.columns:
            self._members[plan.entry_of(column)].append(column)
        self._needed = lineage(wanted)
        self._nodes = {plan.parent}
        size = (0, 0)
        while size != (size := (len(self._needed), len(self._nodes))):
            self._nodes |= self._needed_nodes()
            self._needed = lineage([*self._needed, *self._columns_of_structure()])
        self._names: dict[str, str] = {}

    def _needed_nodes(self) -> set[str]:
        """With those that decide which rows there are, or that others refer to by name."""
        plan = self._plan
        nodes = {column.node for column in self._needed if column.node}
        for node in self._nodes:
            settings = plan.settings(node)
            has_rows = "source" in settings or "rows" in settings
            named = {
                (settings.get(key) or "").split(".")[0].lower() for key in ("rows", "date_key")
            }
            nodes |= {each for each in plan.nodes if each.lower() in named}
            roles = ("expanded",) if has_rows else ("expanded", "reduced")
            nodes |= {each for each in plan.below(node) if plan.nodes[each]["role"] in roles}
        return {above for node in nodes for above in plan.path(node)}

    def _columns_of_structure(self) -> list[Column]:
        """Keys, filters, labels, what runs at ingest, and the rest of each entry that stays."""
        plan = self._plan
        columns = [
            column
            for column in plan.columns
            if column.node in self._nodes
            and column.kind in ("annotation", "filter", "post-join filter", "label")
        ]
        for node in self._nodes:
            columns += plan.key(node, "primary_key", "date_key", "from", "to")
        for entry in {plan.entry_of(column) for column in self._needed}:
            if entry and entry not in self._spelled:
                columns += self._members[entry]
        return columns

    def _spell(self, column: Column) -> str:
        """A family may give a name that no entry could, which then changes in what reads it."""
        prefix, suffix = f"{self._plan.nodes[column.node]['prefix']}_", suffix_of(column.scope)
        alias = stem = column.name.removeprefix(prefix).removesuffix(suffix)
        if prefix + alias + suffix != column.name or len(alias) > LONGEST_ALIAS:
            taken = {each.name for each in self._plan.columns} | {*self._names.values()}
            for number in range(1, len(taken) + 2):
                alias = stem[-LONGEST_ALIAS:].lstrip("_0123456789") + f"_{number}" * (number > 1)
                if prefix + alias + suffix not in taken:
                    break
            self._names[column.name] = prefix + alias + suffix
        quoted = alias if re.fullmatch(r"[a-z_]\w*", alias) else f'"{alias}"'
        return f"{rename(column.formula, self._names)} as {quoted}"

    def _fragments(self, node: str, section: str) -> list[str | Document]:
        whole, terms = [], []
        for place, written in enumerate(listed(self._plan.settings(node).get(section))):
            entry = (node, section, place)
            needed = [column for column in self._members[entry] if column in self._needed]
            if entry in self._spelled:
                terms += [(self._spell(column), column.scope) for column in needed]
            elif needed:
                whole.append(rename(written, self._names) if isinstance(written, str) else written)
        return whole + entries_of(terms)

    def _drop_unread_fields(self, node: str, settings: Document) -> None:
        """Not where they say which records are equal or bad, or where each field lies."""
        plan, role = self._plan, self._plan.nodes[node]["role"]
        counts_records = role in ("reduced", "expanded") and "primary_key" in settings
        is_shared = any("rows" in each for each in plan.document["nodes"].values())
        if counts_records or is_shared or "header=no" in str(settings.get("source")):
            return
        if "columns" not in settings or {"on_error", "unnest"} & settings.keys():
            return
        prefix, columns = f"{plan.nodes[node]['prefix']}_", settings["columns"]
        others = {key: value for key, value in settings.items() if key not in ("columns", "source")}
        dates = [each.get("date_key") for each in plan.document["nodes"].values()]
        times = [each.get("known_at") for each in columns.values() if isinstance(each, dict)]
        named = set(re.findall(r"\w+", dump({"named": [others, dates, times]}).lower()))
        named |= {column.name for column in self._needed if column.node == node}
        settings["columns"] = {
            name: each
            for name, each in columns.items()
            if {name.lower(), prefix + name.lower()} & named or not re.fullmatch(r"\w+", name)
        }

    def document(self) -> Document:
        plan, document = self._plan, copy.deepcopy(self._plan.document)
        nodes = {name: each for name, each in document["nodes"].items() if name in self._nodes}
        for node in reversed([name for name in plan.nodes if name in nodes]):
            settings = nodes[node]
            settings.pop("exclude", None)
            for section in FRAGMENT_LISTS:
                settings[section] = self._fragments(node, section)
                if not settings[section] and not (section == "reduce" and plan.is_reduced(node)):
                    del settings[section]
            self._drop_unread_fields(node, settings)
        kept = {name.lower() for name in nodes}
        document["nodes"] = nodes
        document["edges"] = [
            edge
            for edge in listed(document.get("edges"))
            if listed(edge["to"])[0].split(".")[0].lower() in kept
        ]
        workers = document.get("workers") or {}
        if names := listed(workers.get("keyed_by_entity")):
            workers["keyed_by_entity"] = [name for name in names if name.lower() in kept]
        return document


def _exclude_others(plan: Plan, wanted: Sequence[Column]) -> Plan:
    signatures, document = {column.signature for column in wanted}, copy.deepcopy(plan.document)
    first = {column.signature: column for column in reversed(plan.outputs)}
    for column in plan.outputs:
        is_wanted = column.signature in signatures and first[column.signature] is column
        if not is_wanted and column not in plan.index:
            node = column.node if column.kind == "label" else plan.parent
            document["nodes"][node].setdefault("exclude", []).append(column.name)
    return Plan(document, plan.folder) if document != plan.document else plan


def _rewrite(plan: Plan, wanted: Sequence[Column], spelled: Collection[Entry]) -> Plan:
    smaller = _exclude_others(Plan(Rewrite(plan, wanted, spelled).document(), plan.folder), wanted)
    outputs = {column.signature for column in smaller.outputs}
    for column in wanted:
        if column.signature not in outputs:
            raise RequestError(f"{column.name} cannot be written without the rest of the graph")
    return smaller


def prune(plan: Plan, features: Sequence[Column]) -> Plan:
    """The graph with only those features, and its labels."""
    wanted = [*features, *(column for column in plan.outputs if column.is_label)]
    edges = [key for node in plan.nodes for key in plan.key(node, "from")]
    filters = [column for column in plan.columns if column.kind == "post-join filter"]
    entries = {plan.entry_of(column) for column in lineage([*wanted, *edges, *filters])}
    sizes = Counter(map(plan.entry_of, plan.columns))
    reductions = sorted(
        entry
        for entry in entries
        if entry
        and entry[1] == "reduce"
        # A line of SQL that makes one feature is best left in its own words.
        and (
            sizes[entry] > 1
            or isinstance(listed(plan.settings(entry[0])["reduce"])[entry[2]], dict)
        )
    )
    with suppress(RequestError):
        return _rewrite(plan, wanted, reductions)
    # Some formula is not one that SQL reads back as it was, so its entry must stay whole.
    spelled: list[Entry] = []
    smallest = _rewrite(plan, wanted, spelled)
    waiting = [reductions[: len(reductions) // 2], reductions[len(reductions) // 2 :]]
    while waiting:
        some = waiting.pop()
        try:
            smallest = _rewrite(plan, wanted, spelled + some)
            spelled += some
        except RequestError:
            waiting += [some[: len(some) // 2], some[len(some) // 2 :]] if len(some) > 1 else []
    return smallest
