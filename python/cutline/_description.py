"""What a plan says of itself, and the frames that its nodes read."""

import ctypes
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from cutline import _frames
from cutline._library import library, take_text
from cutline._options import Options
from cutline.errors import RequestError

Description = dict[str, Any]


def describe(graph: object) -> Description:
    """The plan's JSON form, for the handle of a graph."""
    text = ctypes.c_void_p()
    with Options(format="json") as options:
        options.call(library.cutline_plan, graph, options.handle, ctypes.byref(text))
    description: Description = json.loads(take_text(text))
    return description


def _frame_name(node: Description) -> str | None:
    """The NAME of a source arrow://?table=NAME."""
    match = re.fullmatch(r"arrow://\?table=([^&]+)", "".join(node["sources"]))
    return unquote(match[1]) if match else None


def _reads(nodes: list[Description]) -> _frames.Wanted:
    """A path may lead into a column, or list several, so this may keep a column too many."""
    paths = "\n".join(path for node in nodes for path in node["pushed_down"]["fields"])
    return lambda name: name in paths


def assign_tables(plan: Description, tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each node's stream. It reads the table of its own name, or else the one its source names."""
    nodes = [node for node in plan["nodes"] if node["pushed_down"]]
    readers: dict[str | None, list[Description]] = {}
    for node in nodes:
        name = _frame_name(node)
        is_own = node["name"] in tables and name not in tables
        readers.setdefault(node["name"] if is_own else name, []).append(node)
    for name in readers:
        if name is not None and name not in tables:
            raise RequestError(f'the graph reads the table "{name}"; add it to tables=')
    # A discovered or a tuned graph need not use every frame. No node is left for a typo to mean.
    may_have_spares = None not in readers
    for name, table in tables.items():
        if name not in readers:
            if not may_have_spares:
                yield name, table  # The library refuses it, and suggests a node.
            continue
        reader = _frames.to_reader(table, _reads(readers[name]))
        shared = reader.read_all() if len(readers[name]) > 1 else reader
        yield from ((node["name"], shared) for node in readers[name])
