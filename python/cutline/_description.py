"""What a plan says of itself, and the frames that its nodes read."""

import ctypes
import difflib
import itertools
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


def _refuse_misspelt(spare: str, names: list[str]) -> None:
    """Else an edited frame under a misspelt name would leave the old one's values in place."""
    for meant in difflib.get_close_matches(str(spare), names, 1, cutoff=0.85):
        raise RequestError(
            f'the graph reads no table "{spare}"; did you mean "{meant}"? If not, leave it out of '
            "tables="
        )


def refuse_half_replaced(plan: Description, tables: Mapping[str, Any]) -> None:
    """Else one row would have features of both the frame and the source that it stands for."""
    nodes = [node for node in plan["nodes"] if node["pushed_down"]]
    for given, other in itertools.product(nodes, repeat=2):
        is_shared = given["sources"] == other["sources"] and "arrow://" not in str(given["sources"])
        if is_shared and given["name"] in tables and other["name"] not in tables:
            raise RequestError(
                f"{other['name']} has the same source as {given['name']}, but no frame; give it "
                "one too, in tables="
            )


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
    # A discovered or a tuned graph need not use every frame.
    may_have_spares = None not in readers
    for name, table in tables.items():
        if name not in readers:
            if may_have_spares:
                _refuse_misspelt(name, [each for each in readers if each])
            else:
                yield name, table  # The library refuses it, and suggests a node.
            continue
        reader = _frames.to_reader(table, _reads(readers[name]))
        shared = reader.read_all() if len(readers[name]) > 1 else reader
        yield from ((node["name"], shared) for node in readers[name])
