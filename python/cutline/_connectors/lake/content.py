"""One open data file: whether it has what a stream read, and the pieces that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

import pyarrow as pa

from cutline._connectors.connector import Download, Piece, Reading
from cutline._connectors.lake.fingerprints import ENDING_BYTES, hash_ending
from cutline._connectors.lake.listing import DataFile
from cutline._connectors.lake.streams import Bookmark, Stream, Streams

CHUNK_BYTES = 1 << 20
Pieces = Iterator[Piece | Download]


class Likeness(Enum):
    """Of a file to what a stream read."""

    OTHER = auto()
    SAME = auto()
    LONGER = auto()  # It starts with those records, and may have more.


class Content(ABC):
    def __init__(
        self, file: DataFile, opened: pa.NativeFile, reading: Reading, streams: Streams
    ) -> None:
        self.file, self._opened, self._reading, self._streams = file, opened, reading, streams

    @cached_property
    def ending_hash(self) -> str:
        return hash_ending(self._opened, self.file, self._opened.size())

    @property
    @abstractmethod
    def start_hash(self) -> str: ...

    def bookmark(self) -> Bookmark:
        """Of the file as it is now, before any of it is read."""
        bookmark = self._streams.bookmark(self.file, self.ending_hash)
        return replace(bookmark, start_hash=self.start_hash)

    def is_untouched(self, then: Bookmark) -> bool:
        return then.fits(self.file) and then.ending_hash == self.ending_hash

    def _seems_unchanged(self, then: Bookmark, ending_hash: str) -> bool:
        """For a mark of the first release, which may have nothing surer than its ending's hash.
        Where it may be read anew, a file has no benefit of the doubt."""
        is_sure = then.fits(self.file) or then.bytes <= ENDING_BYTES
        may_be_read_anew = self._reading.replaces and then.file == self.file.name
        return then.ending_hash == ending_hash and (is_sure or not may_be_read_anew)

    @abstractmethod
    def likeness(self, stream: Stream) -> Likeness: ...

    @abstractmethod
    def is_within(self, other: "Content") -> bool:
        """Whether the other file has all of this one's records, by comparing the two."""

    @abstractmethod
    def new_rows(self, stream: Stream) -> Pieces:
        """Those past the stream's mark. The file starts with what the stream read."""

    @abstractmethod
    def old_rows(self, stream: Stream) -> Pieces: ...
