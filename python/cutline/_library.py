"""The functions of cutline.h. ctypes releases the GIL around each call."""

import ctypes
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from cutline import errors

Warn = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p, c_int64, c_double)
Connect = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_void_p, c_void_p)

library = ctypes.CDLL(str(Path(__file__).with_name("libcutline.so")))

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error": (c_char_p,),
    "text_free": (None, c_void_p),
    "name_options": (None, c_void_p),
    "options_new": (c_void_p,),
    "options_set": (c_int, c_void_p, c_char_p, c_char_p),
    "options_table": (None, c_void_p, c_char_p, c_void_p),
    "options_observe": (None, c_void_p, c_void_p, Warn, Progress),
    "options_free": (None, c_void_p),
    "graph_load": (c_int, c_char_p, c_void_p),
    "graph_parse": (c_int, c_char_p, c_char_p, c_void_p),
    "graph_text": (c_char_p, c_void_p),
    "graph_folder": (c_char_p, c_void_p),
    "graph_free": (None, c_void_p),
    "plan": (c_int, c_void_p, c_void_p, c_void_p),
    "discover": (c_int, c_void_p, c_void_p, c_void_p),
    "ingest": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
    "session_open": (c_int, c_char_p, c_void_p, c_void_p),
    "session_refresh": (c_int, c_void_p),
    "session_set_defaults": (c_int, c_void_p, c_void_p),
    "session_status": (c_int, c_void_p, c_void_p, c_void_p),
    "session_graph": (c_void_p, c_void_p),
    "session_free": (None, c_void_p),
    "get": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
    "get_row": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
    "diff": (c_int, c_void_p, c_void_p, c_void_p, c_void_p),
    "explain": (c_int, c_void_p, c_char_p, c_char_p, c_void_p, c_void_p),
    "export": (c_int, c_void_p, c_void_p, c_void_p),
    "pushdown": (c_int, c_void_p, c_void_p, c_void_p),
    "query": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
    "rejects": (c_int, c_void_p, c_void_p, c_void_p),
    "profile": (c_int, c_void_p, c_void_p, c_void_p),
    "audit": (c_int, c_void_p, c_void_p, c_void_p),
    "replay": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
    "register": (None, c_char_p, Connect, c_void_p),
    "job_answer": (c_bool, c_void_p, c_char_p, c_void_p),
    "job_fail": (None, c_void_p, c_int, c_char_p),
    "main": (c_int, c_int, c_void_p),
}
for _name, (_result, *_arguments) in _SIGNATURES.items():
    _function = getattr(library, f"cutline_{_name}")
    _function.restype, _function.argtypes = _result, _arguments

ERRORS: dict[int, type[errors.CutlineError]] = {
    1: errors.RequestError,
    2: errors.DataError,
    3: errors.SurroundingsError,
    4: errors.CorruptStoreError,
    5: errors.CancelledError,
}


def check(status: int) -> None:
    if status:
        raise ERRORS[status](library.cutline_error().decode(errors="replace"))


def c_text(text: str) -> bytes:
    """C would take a NUL for the end, and act on another key or query than the one given."""
    if "\0" in text:
        raise errors.RequestError(f"{text!r} holds a NUL character; remove it")
    return text.encode(errors="surrogateescape")


def take_text(pointer: c_void_p) -> str:
    text = ctypes.string_at(pointer).decode(errors="replace")
    library.cutline_text_free(pointer)
    return text


class ArrowStream(ctypes.Structure):
    _fields_ = (
        ("get_schema", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", ctypes.CFUNCTYPE(c_char_p, c_void_p)),
        ("release", ctypes.CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )
