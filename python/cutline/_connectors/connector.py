"""What the engine asks of a lake or a warehouse. A connector only moves rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal

import pyarrow as pa

from cutline.errors import RequestError

Value = bool | int | float | str | datetime


def decimal_text_field(name: str, kind: pa.DataType) -> pa.Field:
    """The engine would take other text with a point for a float, and doubt its last digits."""
    return pa.field(name, kind, metadata={"cutline.decimal": ""})


@dataclass(frozen=True)
class Address:
    """A URI with its variables expanded. It may hold a secret, so only `shown` may be printed."""

    scheme: str  # "" for a path.
    host: str = field(repr=False)  # With its user and password, percent-encoded, and its port.
    path: str
    options: Mapping[str, str] = field(repr=False)
    folder: Path  # What a relative path starts from.
    shown: str


@dataclass(frozen=True)
class Condition:
    """The engine drops each row that fails this, so a source may leave such rows out.

    It must not leave out any other, and so ignores a condition that it would judge differently,
    as when the column has another type there. Text compares by bytes; a time is in UTC.
    """

    column: str
    operator: Literal["=", "<>", "<", "<=", ">", ">=", "in", "is null", "is not null"]
    values: Sequence[Value]
    keeps_null: bool = False  # A NULL here makes a bad record, so that row must still be given.


@dataclass(frozen=True)
class Mark:
    """How far one stream has been read: a file, or all of a database's table."""

    name: str  # Stored, so it holds no secret. Source order is by name, number and position.
    number: int  # How many times it was read anew.
    next: int  # The position after the last row read. Positions start at 1.
    resume: str  # The connector's own, to go on and to notice a change.
    is_retired: bool = False  # Its rows were replaced, and the store no longer shows them.


@dataclass(frozen=True)
class Piece:
    """Rows at the positions just before `mark.next`. They are committed with it, or not at all."""

    rows: pa.RecordBatch | None  # None when only the mark moves.
    mark: Mark
    fraction: float | None = None  # How much of this reading is done.
    fault: str = ""  # Why each of these rows is a bad record, if they are.


@dataclass(frozen=True)
class StoredFile:
    """One that was read after those that are gone, and before they went."""

    mark: Mark
    new_name: str  # Of the stream that it would be given if that mark were retired.
    is_latest: bool  # No file has come since.


@dataclass(frozen=True)
class Rivals:
    """Streams whose files are gone, and those that may hold the same records."""

    gone: Sequence[Mark]
    unread: Sequence[str]  # The names of streams that this reading is about to add to.
    read: Sequence[StoredFile]


@dataclass(frozen=True)
class Succession:
    """Asks the engine to stop if gone files were overwritten, which only the rows' dates show."""

    groups: Sequence[Rivals]


@dataclass(frozen=True)
class Download:
    """A whole file of text or Avro, which the engine decodes just as it does a local one."""

    file: BinaryIO  # An open local copy, packed or not. It is read before the generator goes on.
    format: str  # csv, tsv, jsonl, ndjson, json or avro
    mark: Mark  # Where to go on from. The engine moves `next`, and keeps `resume` meanwhile.
    resume_at_end: str  # What it keeps once the file is all read.


@dataclass(frozen=True)
class Reading:
    """A request for all that lies past the marks."""

    columns: Sequence[str] | None  # Dotted paths as the graph spells them; None for all.
    conditions: Sequence[Condition]
    marks: Sequence[Mark]
    replaces: bool  # Later rows replace earlier ones by key, so a changed source may be read anew.
    replays: bool  # Give again exactly what the marks cover, at the same positions, or fail.
    most_rows: int  # In one piece.
    memory_bytes: int
    follows: bool = False  # It will be asked again soon, so a half-written file can wait.
    node: str = "NODE"  # Its name, for messages.
    # Of each of these groups of columns, the source must have one. None if it must have them all.
    required: Sequence[Sequence[str]] | None = None
    is_dated: bool = False  # The node has a date or a version.
    is_snapshot: bool = False  # It shows the rows that the source has now, and keeps no history.
    keeps_both: bool = False  # New rows are to stay beside those that they may have replaced.
    rebuilds: bool = False  # The marks' rows are about to be dropped, so their files must be there.
    from_now_on: Sequence[str] = ()  # Columns that the marks' rows need not have been read with.
    is_survey: bool = False  # Only the columns' names and types are wanted.

    @property
    def required_groups(self) -> Sequence[Sequence[str]]:
        return [[path] for path in self.columns or ()] if self.required is None else self.required


@dataclass(frozen=True)
class ForeignKey:
    """As a database declares it, over one column."""

    column: str
    table: str
    target_column: str


@dataclass(frozen=True)
class Table:
    """One of those that an address covers."""

    name: str
    options: Mapping[str, str]  # Added to the address, these name it alone.
    primary_key: Sequence[str] = ()
    foreign_keys: Sequence[ForeignKey] = ()


class Connector:
    """Faults are raised as those of cutline.errors, and say where, what, and what to do."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.warn: Callable[[str], object] = lambda message: None  # The engine puts its own here.

    def read(self, reading: Reading) -> Iterator[Piece | Download | Succession]:
        """Each required column is in every piece, under the graph's spelling of its path."""
        raise self._refusal("be read")

    def tables(self) -> list[Table] | None:
        """None if the address is one table, and not a schema or a catalog."""
        return None

    def write(self, rows: pa.RecordBatchReader, format: str, manifest: str) -> None:
        """The file appears whole or not at all, with the manifest in its metadata if it has any."""
        raise self._refusal("be written")

    def upload(self, file: BinaryIO) -> None:
        """Stores these bytes, whole or not at all."""
        raise self._refusal("be written")

    def exists(self) -> bool:
        """Whether the address names a file that is there."""
        raise self._refusal("be written")

    def download(self, file: BinaryIO) -> None:
        raise self._refusal("keep checkpoints")

    def names(self) -> list[str]:
        """Of the files in the folder that the address names, which need not be there."""
        raise self._refusal("keep checkpoints")

    def remove(self, names: Sequence[str]) -> None:
        """Deletes these files of that folder."""
        raise self._refusal("keep checkpoints")

    def query(self, sql: str) -> pa.RecordBatchReader:
        raise self._refusal("run SQL")

    def _refusal(self, action: str) -> RequestError:
        return RequestError(f"{self.address.shown} cannot {action}")
