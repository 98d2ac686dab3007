"""Python's arguments as the options of cutline.h."""

import ctypes
import math
import os
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextvars import ContextVar
from datetime import date, timedelta
from typing import Any

from cutline._frames import to_reader
from cutline._library import ArrowStream, Progress, Warn, c_text, check, library
from cutline._vocabulary import option
from cutline.errors import CutlineWarning, RequestError
from cutline.slices import EntityFilter, EntityPercentFilter, Slice, key_text

Time = str | date
PathLike = str | os.PathLike[str]

# A call is cancelled once time.monotonic passes what this was as the call began.
deadline = ContextVar("deadline", default=math.inf)


def _text_of(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        if value == timedelta(days=value.days):
            return f"{value.days}d"
        return f"{value.total_seconds():f}".removesuffix(".000000") + "s"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def column_list(columns: Sequence[str] | None) -> str | None:
    return columns if columns is None or isinstance(columns, str) else ",".join(columns)


def _watch(interrupts: list[BaseException], end: float) -> Generator[bool, None, None]:
    """Answers each progress call. Python raises Ctrl-C as a function begins, where nothing can
    catch it and ctypes would drop it; a generator resumes inside its own `try`."""
    try:
        while True:
            yield time.monotonic() < end
    except GeneratorExit:
        raise
    except BaseException as interrupt:
        interrupts.append(interrupt)
    while True:
        yield False


class Options:
    """Frees the options as its `with` block ends, and raises what happened in C meanwhile."""

    def __init__(self, entities: Slice | None = None, **flags: object) -> None:
        self.handle = library.cutline_options_new()
        self._warnings: list[bytes] = []
        self._interrupts: list[BaseException] = []
        noted, watcher = self._warnings, _watch(self._interrupts, deadline.get())
        next(watcher)
        # The callbacks must live as long as any stream that may call them.
        self._warn = Warn(lambda _, message: noted.append(message))
        self._progress = ctypes.CFUNCTYPE(ctypes.c_bool)(watcher.__next__)
        library.cutline_options_observe(
            self.handle, None, self._warn, ctypes.cast(self._progress, Progress)
        )
        try:
            self._set_slice(entities)
            for name, value in flags.items():
                self.set(name.rstrip("_").replace("_", "-"), value)
        except BaseException:
            library.cutline_options_free(self.handle)
            raise

    def set(self, name: str, value: object) -> None:
        if value is None or value is False:
            return
        if isinstance(value, str | bytes) or not hasattr(value, "__iter__"):
            text = None if value is True else c_text(_text_of(value))
            check(library.cutline_options_set(self.handle, name.encode(), text))
            return
        items = list(value)
        if not items:
            argument = option(f"--{name}").partition("=")[0]
            raise RequestError(f"the list for {argument} is empty; give at least one, or None")
        for item in items:
            self.set(name, item)

    def _set_slice(self, entities: Slice | None) -> None:
        if isinstance(entities, EntityPercentFilter):
            self.set("slice-percent", float(entities.percent))
        elif isinstance(entities, EntityFilter):
            self.set("slice-keys", "")
            for key in entities.keys:
                self.set("slice-key", key_text(key))
        elif entities is not None:
            raise RequestError(
                f"{entities!r} is not a slice; give an EntityPercentFilter or an EntityFilter"
            )

    def add_table(self, node: str | None, table: Any) -> None:
        stream = ArrowStream()
        to_reader(table)._export_to_c(ctypes.addressof(stream))
        library.cutline_options_table(self.handle, node and c_text(node), ctypes.byref(stream))

    def set_spine(self, spine: Any) -> None:
        if spine is None or isinstance(spine, str | os.PathLike):
            self.set("spine", spine)
        else:
            self.add_table(None, spine)

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        status = function(*arguments)
        self.report()
        check(status)

    def report(self) -> None:
        while self._warnings:
            warnings.warn(
                self._warnings.pop(0).decode(errors="replace"), CutlineWarning, stacklevel=4
            )
        if self._interrupts:
            raise self._interrupts.pop()

    def __enter__(self) -> "Options":
        return self

    def __exit__(self, *details: object) -> None:
        library.cutline_options_free(self.handle)
