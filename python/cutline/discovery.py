"""A first graph for some frames, files, topics or databases."""

import ctypes
import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from cutline import _frames
from cutline._library import c_text, library, take_text
from cutline._options import Options, PathLike
from cutline.errors import RequestError
from cutline.graph import Graph


def _draft(sources: Iterable[PathLike], flags: Mapping[str, object]) -> str:
    addresses = [c_text(os.fspath(source)) for source in sources]
    listed = (ctypes.c_char_p * (len(addresses) + 1))(*addresses)
    text = ctypes.c_void_p()
    with Options(None, **flags) as options:
        options.call(library.cutline_discover, listed, options.handle, ctypes.byref(text))
    return take_text(text)


def _draft_for_frames(frames: Mapping[str, Any], flags: Mapping[str, object]) -> str:
    from cutline._connectors.frames import lend

    for name, frame in frames.items():
        if not isinstance(name, str) or not name or "${" in name:
            raise RequestError(f"{name!r} cannot name a table; give a name such as 'orders'")
        _frames.refuse_single_use(name, frame)
        _frames.refuse_unnamed_labels(name, frame)
    tables = {name: _frames.to_reader(frame).read_all() for name, frame in frames.items()}
    keys = {name: _frames.key_in_index(frame) for name, frame in frames.items()}
    with lend(tables, keys) as address:
        return _draft([address] if frames else [], flags).replace(address, "arrow://")


def discover(
    sources: Mapping[str, Any] | PathLike | Iterable[PathLike],
    *,
    parent: str | None = None,
    label: str | None = None,
    label_period: str | timedelta | None = None,
    hops: int | None = None,
    static: str | Iterable[str] | None = None,
    connection: PathLike | None = None,
) -> Graph:
    """Drafts a graph as `cutline discover` does, and warns of each doubt.

    `sources` maps names to data frames, or is one or more paths and addresses. The graph keeps no
    frame: give them to its `export` or `ingest`, under the same names.
    """
    flags = {
        "parent": parent,
        "label": label,
        "label_period": label_period,
        "hops": hops,
        "static": static if static is None or isinstance(static, str) else ",".join(static) or None,
        "connection": connection,
    }
    if isinstance(sources, Mapping):
        return Graph.from_text(_draft_for_frames(sources, flags))
    is_frame = hasattr(sources, "__arrow_c_stream__")
    listed: list[Any] = (
        [sources] if is_frame or isinstance(sources, str | os.PathLike) else list(sources)
    )
    if not all(isinstance(source, str | os.PathLike) for source in listed):
        raise RequestError("each frame needs a name, as in {'orders': frame}")
    return Graph.from_text(_draft(listed, flags))
