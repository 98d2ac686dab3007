"""A compute graph, and ingesting its sources into a store."""

import ctypes
import json
import os
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cutline._description import assign_tables, describe, refuse_half_replaced
from cutline._frames import warn_of_unnamed_labels
from cutline._library import ArrowStream, c_text, check, library, take_text
from cutline._options import Options, PathLike, Time, column_list
from cutline.errors import RequestError
from cutline.result import Result
from cutline.session import Session
from cutline.slices import Slice


@dataclass(frozen=True)
class IngestTotals:
    """What one run added. `keyless` counts the records with no value for their edge's key."""

    records: int
    rows: int
    rejects: int
    keyless: int = 0


class Graph:
    """A checked graph. Make one with `load`, `from_dict`, `from_text` or `discover`."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self._handle = handle
        weakref.finalize(self, library.cutline_graph_free, handle)

    @classmethod
    def load(cls, path: PathLike) -> "Graph":
        """Reads a graph file, a saved plan, or the plan that a store runs."""
        handle = ctypes.c_void_p()
        check(library.cutline_graph_load(c_text(os.path.abspath(path)), ctypes.byref(handle)))
        return cls(handle)

    @classmethod
    def from_dict(cls, graph: Mapping[str, Any], folder: PathLike = ".") -> "Graph":
        """Takes the keys of a graph file. Its paths are relative to `folder`."""
        return cls.from_text(json.dumps(graph, indent=1, ensure_ascii=False, default=str), folder)

    @classmethod
    def from_text(cls, text: str, folder: PathLike = ".") -> "Graph":
        """Takes what a graph file holds. Its paths are relative to `folder`."""
        handle = ctypes.c_void_p()
        check(
            library.cutline_graph_parse(
                c_text(text), c_text(os.path.abspath(folder)), ctypes.byref(handle)
            )
        )
        return cls(handle)

    @property
    def text(self) -> str:
        """The graph file, with its comments. Only addresses and settings still name variables."""
        return os.fsdecode(library.cutline_graph_text(self._handle))

    @property
    def folder(self) -> str:
        """What the paths in its text are relative to."""
        return os.fsdecode(library.cutline_graph_folder(self._handle))

    def plan(
        self,
        slice: Slice | None = None,
        *,
        format: str = "text",
        lineage: str | None = None,
        save: PathLike | None = None,
        dialect: str | None = None,
        cut: Time | Iterable[Time] | None = None,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        spine: Any = None,
        columns: Sequence[str] | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        role: str | None = None,
    ) -> str:
        """Each node's steps and the output columns, as text, json, dot or svg.

        `lineage` names a column, to show only where that comes from. `save` also keeps the plan
        in a file that `load` can read.

        The format sql is a query, in `dialect`, for the export that the later arguments describe.
        """
        text = ctypes.c_void_p()
        with Options(
            slice,
            format=format,
            lineage=lineage,
            save=save,
            dialect=dialect,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            columns=column_list(columns),
            no_labels=not labels,
            complete_until=complete_until,
            role=role,
        ) as options:
            options.set_spine(spine)
            options.call(library.cutline_plan, self._handle, options.handle, ctypes.byref(text))
        return take_text(text)

    def pushdown(
        self,
        cut: Time | Iterable[Time] | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        spine: Any = None,
        columns: Sequence[str] | None = None,
        slice: Slice | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        role: str | None = None,
    ) -> Result:
        """What `Session.export` would give, computed by the warehouse that has all the sources."""
        stream = ArrowStream()
        with Options(
            slice,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            columns=column_list(columns),
            no_labels=not labels,
            complete_until=complete_until,
            role=role,
        ) as options:
            options.set_spine(spine)
            options.call(
                library.cutline_pushdown, self._handle, options.handle, ctypes.byref(stream)
            )
            return Result(stream, options, describe(self._handle))

    def export(
        self,
        cut: Time | Iterable[Time] | None = None,
        *,
        tables: Mapping[str, Any] | None = None,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        spine: Any = None,
        columns: Sequence[str] | None = None,
        slice: Slice | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        final_only: bool = False,
        role: str | None = None,
        memory: str | None = None,
    ) -> Result:
        """`ingest` and `Session.export` in one, through a store that is gone when this returns.

        Each call reads `tables` and the other sources afresh, and holds its result in memory.
        """
        if isinstance(tables, Mapping):
            refuse_half_replaced(describe(self._handle), tables)
            for name, table in tables.items():
                warn_of_unnamed_labels(name, table, stacklevel=2)
        with tempfile.TemporaryDirectory(prefix="cutline-") as store:
            self.ingest(store, tables, slice=slice, memory=memory)
            with Session(store, memory=memory) as session:
                result = session.export(
                    cut,
                    start=start,
                    end=end,
                    every=every,
                    spine=spine,
                    columns=columns,
                    labels=labels,
                    complete_until=complete_until,
                    final_only=final_only,
                    role=role,
                )
                result.to_arrow()
        return result

    def _repr_svg_(self) -> str:
        return self.plan(format="svg")

    def ingest(
        self,
        store: PathLike,
        tables: Mapping[str, Any] | None = None,
        *,
        batch: str | None = None,
        slice: Slice | None = None,
        shard: str | None = None,
        memory: str | None = None,
        rebuild: str | Sequence[str] | None = None,
        keep_both: str | Sequence[str] | None = None,
        retry_rejects: bool = False,
    ) -> IngestTotals:
        """Reads every source up to its present end.

        `tables` gives some nodes a data frame or an Arrow stream to read instead. The store
        remembers them under `batch`, so giving the same rows again adds nothing. To rebuild a node
        that has other batches, give all of its rows with `batch="*"`.
        `rebuild` names nodes to read afresh first, and `keep_both` those whose old records stay
        beside the files or the source that replaced them. `shard` is "I/N": the Ith of N ranges.
        """
        if tables is not None and not isinstance(tables, Mapping):
            raise RequestError("tables must say which node each is for, as in {'orders': frame}")
        text = ctypes.c_void_p()
        with Options(
            slice,
            shard=shard,
            batch=batch,
            memory=memory,
            rebuild=rebuild,
            keep_both=keep_both,
            retry_rejects=retry_rejects,
        ) as options:
            for node, table in assign_tables(describe(self._handle), tables or {}):
                options.add_table(node, table)
            options.call(
                library.cutline_ingest,
                self._handle,
                c_text(os.fspath(store)),
                options.handle,
                ctypes.byref(text),
            )
        return IngestTotals(**json.loads(take_text(text)))
