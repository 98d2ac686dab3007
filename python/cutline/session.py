"""A stable view of a store, with a default slice and cut."""

import ctypes
import json
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from cutline._description import describe
from cutline._library import ArrowStream, c_text, check, library, take_text
from cutline._options import Options, PathLike, Time, column_list
from cutline._requests import row_text
from cutline.errors import RequestError
from cutline.result import Result
from cutline.slices import Key, Slice, key_text

if TYPE_CHECKING:
    from cutline.graph import Graph


def _exact_number(digits: str) -> float | Decimal:
    """A decimal may have more digits than a float can hold."""
    number = float(digits)
    return (
        number if len(digits) < 17 or Decimal(repr(number)) == Decimal(digits) else Decimal(digits)
    )


class Session:
    """Later ingests do not change what it sees until `refresh`. Threads may share one.

    `store` may be the address of a group's worker. Each call then sees the shards as they are.
    A time is ISO 8601 text, a date or a datetime; one with no zone is in the graph's.
    A store whose ingest has not finished is refused, unless `stale` is true, and so is a
    group that has not caught up. A call fails if a group is more than `max_age` behind its sources.
    """

    def __init__(
        self,
        store: PathLike,
        *,
        memory: str | None = None,
        stale: bool = False,
        max_age: str | float | timedelta | None = None,
        token_file: PathLike | None = None,
        tls_ca: PathLike | None = None,
    ) -> None:
        self._handle = ctypes.c_void_p()
        self._lock = threading.Lock()
        self._slice: Slice | None = None
        self._cut: Time | None = None
        self._close = weakref.finalize(self, library.cutline_session_free, self._handle)
        is_address = "://" in str(store)
        age = max_age.total_seconds() if isinstance(max_age, timedelta) else max_age
        with Options(
            memory=memory, stale=stale, max_age=age, token_file=token_file, tls_ca=tls_ca
        ) as options:
            options.call(
                library.cutline_session_open,
                c_text(str(store) if is_address else os.path.abspath(store)),
                options.handle,
                ctypes.byref(self._handle),
            )

    @contextmanager
    def _use(self, entities: Slice | None = None, **flags: object) -> Iterator[Options]:
        with self._lock, Options(entities, **flags) as options:
            if not self._close.alive:
                raise RequestError("the session is closed; open a new one")
            yield options

    def _set_defaults(self, entities: Slice | None, cut: Time | None) -> None:
        with self._use(entities, cut=cut) as options:
            check(library.cutline_session_set_defaults(self._handle, options.handle))
            self._slice, self._cut = entities, cut

    def set_default_slice(self, slice: Slice | None) -> None:
        """For exports and queries that give no slice of their own. None is all that is stored."""
        self._set_defaults(slice, self._cut)

    def set_default_cut(self, cut: Time | None) -> None:
        self._set_defaults(self._slice, cut)

    def refresh(self) -> None:
        with self._use():
            check(library.cutline_session_refresh(self._handle))

    def _result(self, options: Options, function: Callable[..., int], *arguments: bytes) -> Result:
        stream = ArrowStream()
        options.call(function, self._handle, *arguments, options.handle, ctypes.byref(stream))
        return Result(stream, options)

    def export(
        self,
        cut: Time | Iterable[Time] | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        spine: Any = None,
        columns: Sequence[str] | None = None,
        slice: Slice | None = None,
        shard: str | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        final_only: bool = False,
        role: str | None = None,
    ) -> Result:
        """The snapshot at one or more cuts, over a range of them, or along a spine.

        `spine` is a file's path or address, a data frame or an Arrow stream, with the parent's key
        and `cut_date`. In a graph of events, `start` and `end` choose events by date, and the
        rows of a spine are requests.
        """
        with self._use(
            slice,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            columns=column_list(columns),
            shard=shard,
            no_labels=not labels,
            complete_until=complete_until,
            final_only=final_only,
            role=role,
        ) as options:
            options.set_spine(spine)
            stream = ArrowStream()
            options.call(library.cutline_export, self._handle, options.handle, ctypes.byref(stream))
            return Result(stream, options, describe(library.cutline_session_graph(self._handle)))

    def write(
        self,
        output: PathLike,
        cut: Time | Iterable[Time] | None = None,
        *,
        format: str | None = None,
        spreadsheet: bool = False,
        per_shard: bool = False,
        sql: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        spine: Any = None,
        columns: Sequence[str] | None = None,
        slice: Slice | None = None,
        shard: str | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        final_only: bool = False,
        role: str | None = None,
    ) -> None:
        """Writes an export, or the query `sql`, to a file or an s3:// address, as `-o` does."""
        with self._use(
            slice,
            output=output,
            format=format,
            spreadsheet=spreadsheet,
            per_shard=per_shard,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            columns=column_list(columns),
            shard=shard,
            no_labels=not labels,
            complete_until=complete_until,
            final_only=final_only,
            role=role,
        ) as options:
            options.set_spine(spine)
            if sql is None:
                options.call(library.cutline_export, self._handle, options.handle, None)
            else:
                options.call(library.cutline_query, self._handle, c_text(sql), options.handle, None)

    def query(
        self,
        sql: str,
        cut: Time | Iterable[Time] | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        slice: Slice | None = None,
        history: bool = False,
        changed_since: Time | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        final_only: bool = False,
        role: str | None = None,
    ) -> Result:
        """A pick `from features`, or a new reduction of a node grouped by its key."""
        with self._use(
            slice,
            cut=cut,
            from_=start,
            to=end,
            history=history,
            changed_since=changed_since,
            final_only=final_only,
            no_labels=not labels,
            complete_until=complete_until,
            role=role,
        ) as options:
            return self._result(options, library.cutline_query, c_text(sql))

    def get(
        self,
        key: Key | None = None,
        cut: Time | None = None,
        *,
        row: Mapping[str, Any] | None = None,
        columns: Sequence[str] | None = None,
        role: str | None = None,
    ) -> dict[str, Any]:
        """One entity's features, with "known": whether an export would hold it.

        In a graph of events, `row` may take the place of `key`: the parent's columns, for an event
        that need not be stored.
        """
        if isinstance(key, Mapping):
            raise RequestError("a request is no key; give it as row=")
        if key is not None and row is None:
            function, asked = library.cutline_get, key_text(key)
        elif row is not None and key is None:
            function, asked = library.cutline_get_row, row_text(row)
        else:
            raise RequestError("get takes a key or a row; give one of the two")
        text = ctypes.c_char_p()
        with self._use(cut=cut, columns=column_list(columns), role=role) as options:
            options.call(function, self._handle, c_text(asked), options.handle, ctypes.byref(text))
            lines = (text.value or b"").splitlines()
        if len(lines) > 1:
            what, way = (repr(key), "an EntityFilter") if row is None else ("the row", "a spine")
            raise RequestError(
                f"the graph expands {what} into {len(lines)} rows; use export with {way}"
            )
        features: dict[str, Any] = json.loads(lines[0], parse_float=_exact_number)
        return features

    def profile(
        self,
        cut: Time | Iterable[Time] | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        slice: Slice | None = None,
        columns: Sequence[str] | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        role: str | None = None,
    ) -> dict[str, Any]:
        """How each column is spread at each cut, and how far it has moved since the first."""
        return self._inspect(
            library.cutline_profile,
            slice=slice,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            columns=column_list(columns),
            no_labels=not labels,
            complete_until=complete_until,
            role=role,
        )

    def audit(
        self,
        cut: Time | Iterable[Time] | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        slice: Slice | None = None,
        complete_until: Time | None = None,
        role: str | None = None,
    ) -> dict[str, Any]:
        """What may leak or mislead, as "findings". "leaks" counts those that are leaks."""
        return self._inspect(
            library.cutline_audit,
            slice=slice,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            complete_until=complete_until,
            role=role,
        )

    def diff(
        self,
        graph: "Graph",
        cut: Time | Iterable[Time] | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        every: str | timedelta | None = None,
        slice: Slice | None = None,
        limit: int | None = None,
        labels: bool = True,
        complete_until: Time | None = None,
        role: str | None = None,
    ) -> dict[str, Any]:
        """The columns that another graph has `changed`, `added` or `removed`, and for whom."""
        return self._inspect(
            library.cutline_diff,
            graph._handle,
            slice=slice,
            cut=cut,
            from_=start,
            to=end,
            every=every,
            limit=limit,
            no_labels=not labels,
            complete_until=complete_until,
            role=role,
        )

    def replay(
        self,
        log: PathLike | None = None,
        *,
        start: Time | None = None,
        end: Time | None = None,
        slice: Slice | None = None,
        limit: int | None = None,
        role: str | None = None,
    ) -> dict[str, Any]:
        """Checks a log of served rows, by default the graph's. "wrong" counts those that were."""
        return self._inspect(
            library.cutline_replay,
            None if log is None else os.fsencode(log),
            slice=slice,
            from_=start,
            to=end,
            limit=limit,
            role=role,
        )

    def _inspect(
        self,
        function: Callable[..., int],
        *operands: object,
        slice: Slice | None = None,
        **flags: object,
    ) -> dict[str, Any]:
        text = ctypes.c_void_p()
        with self._use(slice, format="json", **flags) as options:
            options.call(function, self._handle, *operands, options.handle, ctypes.byref(text))
        report: dict[str, Any] = json.loads(take_text(text), parse_float=_exact_number)
        return report

    def explain(
        self,
        key: Key,
        column: str,
        cut: Time | None = None,
        *,
        limit: int | None = None,
        complete_until: Time | None = None,
        role: str | None = None,
    ) -> dict[str, Any]:
        """A `value`, with its `sql`, its `window`, and the `rows` that made it, at every depth."""
        return self._inspect(
            library.cutline_explain,
            c_text(key_text(key)),
            c_text(column),
            cut=cut,
            limit=limit,
            complete_until=complete_until,
            role=role,
        )

    def rejects(self, *, role: str | None = None) -> Result:
        with self._use(role=role) as options:
            return self._result(options, library.cutline_rejects)

    def status(self) -> dict[str, Any]:
        text = ctypes.c_void_p()
        with self._use(format="json") as options:
            options.call(
                library.cutline_session_status, self._handle, options.handle, ctypes.byref(text)
            )
        status: dict[str, Any] = json.loads(take_text(text))
        return status

    def close(self) -> None:
        """Results that are not yet read stay readable."""
        with self._lock:
            self._close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()
