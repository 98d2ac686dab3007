"""A search for the few features that predict a graph's label."""

import json
import os
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from cutline import _frames
from cutline._connectors import extras
from cutline._description import refuse_half_replaced
from cutline._options import PathLike, Time
from cutline._tuning.report import Tuning
from cutline._vocabulary import option
from cutline.errors import RequestError, SurroundingsError
from cutline.graph import Graph
from cutline.slices import Slice


def _check_output(path: PathLike) -> str:
    """Before the search, which takes a while. Returns the file's folder."""
    folder = os.path.dirname(os.path.abspath(path))
    if os.path.lexists(path):
        raise RequestError(
            f"{path} exists, and may hold your edits; remove it, or give another name"
        )
    if not os.access(folder, os.W_OK):
        raise SurroundingsError(f"cannot write {path}; its folder is absent, or is not writable")
    return folder


def _save(path: PathLike, text: str) -> None:
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise SurroundingsError(f"cannot write {path}: {error.strerror}") from None


def tune(
    graph: Graph | PathLike,
    output: PathLike | None = None,
    *,
    tables: Mapping[str, Any] | None = None,
    label: str | None = None,
    budget: str | float | timedelta = "5m",
    max_features: int | None = None,
    start: Time | None = None,
    end: Time | None = None,
    every: str | timedelta | None = None,
    slice: Slice | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Tuning:
    """Tries the graph's features and many more with LightGBM, validating by time, and keeps few.

    The result has the new `graph`, which is also written to the new file `output`, and prints as
    a report. `budget` is the time to take, as a duration or in seconds. `start`, `end` and `every`
    choose the cuts to learn from, and `tables` is as for `Graph.ingest`.
    """
    began = time.monotonic()
    folder = os.getcwd() if output is None else _check_output(output)
    if max_features is not None and max_features < 1:
        raise RequestError(f"{option('--max-features')} must be at least 1")
    if not 0 <= seed < 2**30:
        raise RequestError(f"{option('--seed')} must be from 0 to {2**30 - 1}")
    for name, table in (tables or {}).items():
        _frames.refuse_single_use(name, table)
    graph = graph if isinstance(graph, Graph) else Graph.load(graph)
    refuse_half_replaced(json.loads(graph.plan(format="json")), tables or {})
    phases = extras.require("cutline._tuning.phases", "tune")
    request = phases.Request(
        graph=graph,
        folder=folder,
        tables=tables,
        label=label,
        start=start,
        end=end,
        every=every,
        slice=slice,
        max_features=max_features,
        budget=budget,
        seed=seed,
        progress=progress,
    )
    tuning: Tuning = phases.run(request, began)
    if output is not None:
        _save(output, tuning.graph.text)
    return tuning
