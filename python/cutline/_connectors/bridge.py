"""Does the engine's requests with the connectors. Each comes on a thread of the engine's own, so
Ctrl-C, which Python raises on the main thread, never lands here."""

import ctypes
import json
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import pyarrow as pa

from cutline._connectors import connect
from cutline._connectors.connector import (
    Address,
    Condition,
    Connector,
    Download,
    Mark,
    Piece,
    Reading,
    Rivals,
    Succession,
)
from cutline._library import ArrowStream, library
from cutline.errors import CancelledError

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def _condition(given: dict[str, Any]) -> Condition:
    if given.pop("type") == "timestamp":
        given["values"] = [_EPOCH + timedelta(microseconds=value) for value in given["values"]]
    return Condition(**given)


def _named(mark: Mark) -> dict[str, Any]:
    return {"name": mark.name, "number": mark.number}


def _described(rivals: Rivals) -> dict[str, Any]:
    read = [
        _named(file.mark) | {"new_name": file.new_name, "is_latest": file.is_latest}
        for file in rivals.read
    ]
    return {"gone": list(map(_named, rivals.gone)), "unread": rivals.unread, "read": read}


class Job:
    """One request. docs/connectors.md lists them."""

    def __init__(self, handle: int, request: dict[str, Any], rows: int | None) -> None:
        self._handle, self._request, self._rows = handle, request, rows

    def run(self) -> None:
        given = self._request.pop("address")
        connector = connect(Address(**given | {"folder": Path(given["folder"])}))
        connector.warn = lambda message: self._answer({"warning": message})
        actions: dict[str, Callable[[Connector], None]] = {
            "read": self._read,
            "tables": self._tables,
            "query": self._query,
            "write": self._write,
            "upload": self._upload,
            "exists": self._exists,
            "download": self._download,
            "list": self._list,
            "remove": self._remove,
        }
        actions[self._request.pop("action")](connector)

    def _answer(self, note: dict[str, Any], rows: pa.RecordBatch | None = None) -> None:
        stream = None
        if rows is not None:
            # A table's reader runs no Python, wherever the engine reads it.
            stream = ArrowStream()
            pa.Table.from_batches([rows]).to_reader()._export_to_c(ctypes.addressof(stream))
        text = json.dumps(note).encode()
        if not library.cutline_job_answer(self._handle, text, stream and ctypes.byref(stream)):
            raise CancelledError("cancelled")

    def _read(self, connector: Connector) -> None:
        conditions = [_condition(given) for given in self._request.pop("conditions")]
        marks = [Mark(**given) for given in self._request.pop("marks")]
        reading = Reading(conditions=conditions, marks=marks, **self._request)

        def pieces() -> Generator[Piece | Download | Succession, None, None]:
            yield from connector.read(reading)

        with closing(pieces()) as read:
            for piece in read:
                if isinstance(piece, Download):
                    self._hand_over(piece)
                elif isinstance(piece, Succession):
                    self._answer({"rivals": [_described(group) for group in piece.groups]})
                else:
                    about = {"fraction": piece.fraction, "fault": piece.fault}
                    self._answer(vars(piece.mark) | about, piece.rows)

    def _hand_over(self, download: Download) -> None:
        self._answer(
            vars(download.mark)
            | {
                "file": f"/proc/self/fd/{download.file.fileno()}",
                "format": download.format,
                "resume_at_end": download.resume_at_end,
            }
        )
        self._answer({})  # The engine takes this once it is done with the file.

    def _tables(self, connector: Connector) -> None:
        tables = connector.tables()
        if tables is not None:
            self._answer({"tables": [asdict(table) for table in tables]})

    def _query(self, connector: Connector) -> None:
        with connector.query(self._request["sql"]) as reader:
            for batch in reader:
                self._answer({}, batch)

    def _write(self, connector: Connector) -> None:
        with pa.RecordBatchReader._import_from_c(self._rows) as rows:
            connector.write(rows, self._request["format"], self._request["manifest"])

    def _upload(self, connector: Connector) -> None:
        with open(self._request["file"], "rb") as file:
            connector.upload(file)

    def _exists(self, connector: Connector) -> None:
        self._answer({"exists": connector.exists()})

    def _download(self, connector: Connector) -> None:
        with open(self._request["file"], "wb") as file:
            connector.download(file)

    def _list(self, connector: Connector) -> None:
        self._answer({"names": connector.names()})

    def _remove(self, connector: Connector) -> None:
        connector.remove(self._request["names"])
