"""A Parquet or Arrow file of a folder. A row's position is its number."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

import pyarrow as pa

from cutline._connectors.connector import Piece, Reading
from cutline._connectors.lake.columnar import Batches, open_columnar
from cutline._connectors.lake.content import CHUNK_BYTES, Content, Likeness, Pieces
from cutline._connectors.lake.fingerprints import RowChecksum, RowDigest, hash_start
from cutline._connectors.lake.folder_columns import FolderColumns
from cutline._connectors.lake.listing import DataFile
from cutline._connectors.lake.streams import Stream, Streams

FEW_ROWS = 100
BATCHES_AHEAD = 3


class ColumnarContent(Content):
    def __init__(
        self,
        file: DataFile,
        opened: pa.NativeFile,
        reading: Reading,
        streams: Streams,
        columns: FolderColumns,
    ) -> None:
        super().__init__(file, opened, reading, streams)
        self._rows = open_columnar(opened, file.name, file.format)
        self._selection, self._fault = columns.select(file, self._rows.schema)
        self._unread: Batches | None = None  # From the first row on.

    def _batches(self, first: int = 0) -> Batches:
        return self._rows.batches(self._selection, self._reading, first)

    @cached_property
    def start_hash(self) -> str:
        """The batch that it reads is kept for `new_rows`."""
        batches, digest = self._batches(), RowDigest()
        first = list(islice(batches, 1))
        self._unread = chain(first, batches)
        for _, batch in first if self._reading.columns is not None else ():
            digest.add(0, batch.slice(0, 1))
        return hash_start(self.file, digest.text().encode())

    def _first_rows(self, count: int, reading: Reading) -> Batches:
        for start, batch in self._rows.batches(self._selection, reading):
            if start >= count:
                return
            yield start, batch.slice(0, count - start)

    def _rows_read(self, stream: Stream) -> Batches:
        """With no gaps if there were none, since its row groups may since have changed."""
        conditions = self._reading.conditions if stream.bookmark.has_gaps else ()
        return self._first_rows(stream.mark.next - 1, replace(self._reading, conditions=conditions))

    def likeness(self, stream: Stream) -> Likeness:
        """It is longer if a bad row was mended, or if rows were added."""
        then = stream.bookmark
        if self.is_untouched(then):
            return Likeness.SAME
        if then.digest:
            is_alike = _digest_of(self._rows_read(stream)).text() == then.digest
        elif then.row_checksum:
            checksum = RowChecksum()
            for _, batch in self._rows_read(stream):
                checksum.add(batch)
            is_alike = checksum.text() == then.row_checksum
        else:
            is_alike = self._seems_unchanged(then, self.ending_hash)
        if not is_alike:
            return Likeness.OTHER
        is_same = then.ending_hash == self.ending_hash
        has_more = not is_same and any(True for _ in self._batches(stream.mark.next - 1))
        return Likeness.LONGER if has_more else Likeness.SAME

    def is_within(self, other: Content) -> bool:
        """Only if the two have the same rows, in every column."""
        if not isinstance(other, ColumnarContent):
            return False
        if self.ending_hash == other.ending_hash and self._has_same_bytes(other):
            return True
        is_comparable = not self._rows.is_encrypted and not other._rows.is_encrypted
        return (
            is_comparable
            and self._rows.schema.equals(other._rows.schema)
            and all(
                self._digest_of_all_columns(count) == other._digest_of_all_columns(count)
                for count in (FEW_ROWS, None)
            )
        )

    def _has_same_bytes(self, other: "ColumnarContent") -> bool:
        size = self._opened.size()
        chunks = ((min(CHUNK_BYTES, size - at), at) for at in range(0, size, CHUNK_BYTES))
        return all(self._opened.read_at(*each) == other._opened.read_at(*each) for each in chunks)

    def _digest_of_all_columns(self, count: int | None) -> str:
        selection = {name: (name,) for name in self._rows.schema.names}
        reading, digest = replace(self._reading, conditions=()), RowDigest()
        for start, batch in self._rows.batches(selection, reading):
            digest.add(start, batch if count is None else batch.slice(0, count - start))
            if digest.end == count:
                break
        return digest.text()

    def new_rows(self, stream: Stream) -> Pieces:
        now, end = self.bookmark(), stream.mark.next - 1
        digest = _digest_of(self._rows_read(stream)) if end else RowDigest()
        now = replace(now, digest=digest.text(), has_gaps=bool(digest.gaps))
        unread = self._batches(end) if end or not self._unread else self._unread
        for start, batch in _read_ahead(unread):
            if self._reading.columns is not None:
                digest.add(start, batch)
            end = start + len(batch)
            now = replace(now, digest=digest.text(), has_gaps=bool(digest.gaps))
            yield Piece(batch, stream.move(end + 1, now), self._rows.fraction(end), self._fault)
        last = self._rows.no_rows(self._selection, self._reading) if end == 0 else None
        yield Piece(last, stream.move(end + 1, replace(now, is_whole=True)), 1)

    def old_rows(self, stream: Stream) -> Pieces:
        for start, batch in self._first_rows(stream.mark.next - 1, self._reading):
            yield Piece(batch, replace(stream.mark, next=start + len(batch) + 1), None, self._fault)


def _read_ahead(batches: Batches) -> Batches:
    """pyarrow decodes the next batches while this one is hashed and stored."""
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, batches, None) for _ in range(BATCHES_AHEAD))
        while (batch := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, batches, None))
            yield batch


def _digest_of(batches: Batches) -> RowDigest:
    digest = RowDigest()
    for start, batch in batches:
        digest.add(start, batch)
    return digest
