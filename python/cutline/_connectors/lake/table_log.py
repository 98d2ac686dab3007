"""A table that is a log of commits over Parquet files, as Iceberg's and Delta's are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import Enum

import pyarrow as pa

from cutline._connectors.lake.bounds import Bounds
from cutline._connectors.lake.columns import Steps

Fields = Sequence[pa.Field]  # Those of the table's schema that lead to one column.


class Change(Enum):
    ADDS = "added rows"
    MOVES = "compacted files"
    REMOVES = "deleted rows"
    UPDATES = "updated rows"
    REWRITES = "updated, deleted or overwrote rows"


class TableFile(ABC):
    name: str
    row_count: int | None  # With those that are deleted.

    @abstractmethod
    def open(self) -> pa.NativeFile: ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def bounds(self, fields: Fields) -> Bounds: ...

    @abstractmethod
    def locate(self, fields: Fields, stored: pa.Schema) -> Steps | pa.Scalar:
        """Where the file has the column, which may have been renamed, or else its one value."""

    @abstractmethod
    def live_rows(self, row_count: int) -> pa.BooleanArray | None:
        """None if no row is deleted."""


class TableLog(ABC):
    """A version is Delta's number, or the id of Iceberg's snapshot."""

    name: str
    identity: str  # A table that is dropped and made again has another.
    schema: pa.Schema
    current: int | None  # None before the first commit.
    version_word: str

    @abstractmethod
    def versions(self, after: int, until: int) -> Sequence[int] | None:
        """Oldest first. None if the log no longer leads from the one to the other."""

    @abstractmethod
    def change(self, version: int) -> Change: ...

    @abstractmethod
    def files(self, version: int, only_added: bool) -> Sequence[TableFile] | None:
        """Oldest first, and always in the same order. None if the version has expired."""


def find_stored(
    fields: Fields, stored: Iterable[pa.Field], is_same: Callable[[int, pa.Field], bool]
) -> Steps | None:
    """`is_same` says whether a stored field is the one at that depth of `fields`."""
    steps: list[str] = []
    for depth in range(len(fields)):
        found = next((each for each in stored if is_same(depth, each)), None)
        if found is None:
            return None
        steps.append(found.name)
        stored = found.type if pa.types.is_struct(found.type) else ()
    return tuple(steps)


def metadata_of(field: pa.Field, key: str) -> str | None:
    value = (field.metadata or {}).get(key.encode())
    return None if value is None else str(value.decode())
