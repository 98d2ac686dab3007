"""A graph file as plain dicts and lists. As in the engine, every scalar is text."""

import fnmatch
import glob
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import yaml

from cutline.errors import RequestError

Document = dict[str, Any]
Entry = tuple[str, str, int]  # A node, one of its lists of fragments, and a place in that list.

# Each with the kind of column that it makes.
FRAGMENT_LISTS = {
    "annotations": "annotation",
    "post_join_annotations": "post-join annotation",
    "reduce": "feature",
}
OUTPUT_SECTIONS = ("sink", "snapshots", "log", "workers")
ADDRESS_KEYS = ("source", "to", "group", "checkpoints", "kafka", "registry")
VARIABLE_START = r"\$\{[A-Za-z_]"
UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "w": 604800}


def listed(value: Any) -> list[Any]:
    """The graph file takes a single item wherever it takes a list."""
    return [] if value is None else value if isinstance(value, list) else [value]


def seconds_of(duration: str) -> int:
    match = re.fullmatch(
        r"(\d+) *([dhmsw])(?:|ays?|ours?|in(?:ute)?s?|ec(?:ond)?s?|eeks?)", duration.strip().lower()
    )
    if not match or not int(match[1]):
        raise RequestError(f'"{duration}" is not a duration; write one such as 90s, 10m or 7d')
    return int(match[1]) * UNIT_SECONDS[match[2]]


def _plain(node: yaml.Node) -> Any:
    """An alias becomes a copy, so that an edit changes one place."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: _plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return list(map(_plain, node.value))
    is_null = isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~")
    return None if is_null else node.value


def _compose(text: str) -> Any:
    return yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _change_values(value: Any, change: Callable[[str], str], path: tuple[str, ...] = ()) -> Any:
    """Leaves out addresses and connection settings, in which a ${NAME} is still a variable."""
    owner_depth = 2 if path[:1] == ("nodes",) else int(bool(path) and path[0] in OUTPUT_SECTIONS)
    if len(path) > owner_depth and path[owner_depth] in ADDRESS_KEYS:
        return value
    if isinstance(value, dict):
        return {key: _change_values(each, change, (*path, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_change_values(each, change, path) for each in value]
    return change(value) if isinstance(value, str) else value


def load(text: str) -> Document:
    """`text` is a checked graph's, so its other variables have been replaced."""
    unescape = partial(re.sub, rf"\$(?={VARIABLE_START})", "")
    document: Document = _change_values(_plain(_compose(text)), unescape)
    return document


def _node_of(value: Any, key: str, depth: int) -> yaml.Node:
    """Each fragment gets lines of its own, by which a plan's columns lead back to it."""
    if isinstance(value, dict):
        pairs = [(_node_of(k, "", 0), _node_of(each, k, depth + 1)) for k, each in value.items()]
        is_flow = key == "edges" or (depth > 3 and not isinstance(value.get("select"), list))
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=is_flow)
    if isinstance(value, list):
        items = [_node_of(each, key, depth + 1) for each in value]
        is_flow = key not in (*FRAGMENT_LISTS, "labels", "select", "edges")
        return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=is_flow)
    text = "~" if value is None else str(value)
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style="'" if value == "~" else None)


def dump(document: Document) -> str:
    escape = partial(re.sub, f"(?={VARIABLE_START})", "$")
    root = _node_of(_change_values(document, escape), "", 0)
    text: str = yaml.serialize(root, Dumper=yaml.BaseDumper, width=110, allow_unicode=True)
    return text


def entry_lines(text: str) -> dict[str, dict[int, Entry]]:
    """For each node of a dumped graph, the fragment that each line is a part of."""
    (nodes,) = (value for key, value in _compose(text).value if key.value == "nodes")
    found: dict[str, dict[int, Entry]] = {}
    for name, node in nodes.value:
        lines = found[name.value] = {}
        for key, value in (pair for pair in node.value if pair[0].value in FRAGMENT_LISTS):
            items = value.value if isinstance(value, yaml.SequenceNode) else [value]
            for place, item in enumerate(items):
                for line in range(item.start_mark.line, item.end_mark.line + 1):
                    lines[line + 1] = (name.value, key.value, place)
    return found


def _move_source(source: Any, move: Callable[[str], str]) -> Any:
    if isinstance(source, list):
        return [_move_source(each, move) for each in source]
    if isinstance(source, dict):
        return source | {"uri": _move_source(source["uri"], move)}
    path, options = re.findall(r"(?s)^(.*?)(\?\w+=.*)?$", source)[0]
    options = re.sub(r"([?&]schema=)([^&]+\.avsc)", lambda at: at[1] + move(at[2]), options)
    return move(path) + options


def move_paths(document: Document, folder: str, new_folder: str) -> None:
    """Makes the paths that were relative to one folder relative to another."""
    step = os.path.relpath(os.path.realpath(folder), os.path.realpath(new_folder))

    def move(path: str) -> str:
        if step == "." or path.startswith(("/", "$")) or "://" in path or path == "probe":
            return path
        return os.path.join(glob.escape(step) if glob.has_magic(path) else step, path)

    nodes = document["nodes"].values()
    sections = [document.get(name) or {} for name in ("sink", "snapshots", "workers")]
    for owner in (document, *nodes, *sections):
        for key in {"source", "to", "checkpoints", "rules"} & {k for k in owner if owner[k]}:
            owner[key] = _move_source(owner[key], move)
        for settings in (owner.get("kafka") or {}, owner.get("registry") or {}):
            for name in (
                *fnmatch.filter(settings, "ssl.*.location"),
                *fnmatch.filter(settings, "*_file"),
            ):
                settings[name] = move(settings[name])
