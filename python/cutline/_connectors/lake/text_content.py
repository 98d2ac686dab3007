"""A file of text or Avro on S3. The engine decodes it, so here it is only bytes."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO

import pyarrow as pa

from cutline._connectors.connector import Download
from cutline._connectors.lake.content import CHUNK_BYTES, Content, Likeness, Pieces
from cutline._connectors.lake.fingerprints import hash_ending, hash_start
from cutline._connectors.lake.listing import is_hidden
from cutline._connectors.lake.streams import Bookmark, Stream
from cutline.errors import DataError

START_BYTES = 4096


def _unzip(packed: BinaryIO) -> Any:
    archive = zipfile.ZipFile(packed)
    files = (each for each in archive.infolist() if not each.is_dir())
    data = [each for each in files if not any(map(is_hidden, each.filename.split("/")))]
    return archive.open(max(data, key=lambda each: each.file_size)) if data else io.BytesIO()


# By the bytes that each kind of file starts with.
UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.open,
    b"PK\3\4": _unzip,
}
UNPACKING_FAULTS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(f"{name} is cut off or damaged; put it again: {error}") from None


class _Borrowed(io.BufferedReader):
    def close(self) -> None:
        """The file is used again once its reader is gone."""


class TextContent(Content):
    @cached_property
    def _unpacker(self) -> Callable[[BinaryIO], Any] | None:
        start = self._opened.read_at(min(self._opened.size(), 10), 0)
        return next((each for mark, each in UNPACKERS.items() if start.startswith(mark)), None)

    def _bytes(self, unpacked: bool) -> Any:
        self._opened.seek(0)
        stored = _Borrowed(self._opened, CHUNK_BYTES)
        return self._unpacker(stored) if unpacked and self._unpacker else stored

    @cached_property
    def start_hash(self) -> str:
        """It stays the same as the file grows."""
        start = b""
        with suppress(*UNPACKING_FAULTS):  # The engine says what is wrong with such a file.
            start = self._bytes(unpacked=True).read(START_BYTES)
        count = 2 if self.file.format in ("csv", "tsv") else 1  # A header is no record.
        lines = [start] if self.file.format == "avro" else start.splitlines()[:count]
        return hash_start(self.file, b"\n".join(lines))

    def bookmark(self) -> Bookmark:
        return replace(super().bookmark(), is_packed=self._unpacker is not None)

    def likeness(self, stream: Stream) -> Likeness:
        then = stream.bookmark
        if self.is_untouched(then):
            return Likeness.SAME
        if not then.digest:
            return self._likeness_by_ending(then)
        with _unpacking(self.file.name):
            return self._likeness_by_digest(then)

    def _likeness_by_digest(self, then: Bookmark) -> Likeness:
        text, digest = self._bytes(unpacked=not then.is_packed), hashlib.sha256()
        left, last = then.bytes, b""
        while left and (chunk := text.read(min(left, CHUNK_BYTES))):
            digest.update(chunk)
            left, last = left - len(chunk), chunk[-1:]
        if left or digest.hexdigest()[:32] != then.digest:
            return Likeness.OTHER
        following = text.read(1)
        if not following:
            return Likeness.SAME
        # A last line that had no ending may have grown.
        has_whole_lines = last in b"\r\n" or following in b"\r\n"
        is_binary = then.is_packed or self.file.format == "avro"
        return Likeness.LONGER if has_whole_lines or is_binary else Likeness.OTHER

    def _likeness_by_ending(self, then: Bookmark) -> Likeness:
        size = self._opened.size()
        if not 0 < then.bytes <= size or not self._seems_unchanged(
            then, hash_ending(self._opened, self.file, then.bytes)
        ):
            return Likeness.OTHER
        if then.bytes == size:
            return Likeness.SAME
        has_whole_lines = self._opened.read_at(1, then.bytes - 1) in b"\r\n"
        return Likeness.LONGER if has_whole_lines else Likeness.OTHER

    def is_within(self, other: Content) -> bool:
        with _unpacking(f"{self.file.name} or {other.file.name}"):
            return isinstance(other, TextContent) and self._is_start_of(other)

    def _is_start_of(self, other: "TextContent") -> bool:
        own, others, last = self._bytes(unpacked=True), other._bytes(unpacked=True), b""
        while chunk := own.read(CHUNK_BYTES):
            if chunk != others.read(len(chunk)):
                return False
            last = chunk[-1:]
        return last in b"\r\n" or others.read(1) in b"\r\n"

    @contextmanager
    def _local_copy(self) -> Iterator[tuple[BinaryIO, str]]:
        """With its digest. The copy has no name, so not even a kill leaves it behind."""
        stored, digest = self._bytes(unpacked=False), hashlib.sha256()
        with tempfile.TemporaryFile(dir=os.environ.get("TMPDIR") or "/var/tmp") as copy:
            while chunk := stored.read(CHUNK_BYTES):
                digest.update(chunk)
                copy.write(chunk)
            copy.flush()
            yield copy, digest.hexdigest()[:32]

    def new_rows(self, stream: Stream) -> Pieces:
        with self._local_copy() as (copy, digest):
            now = replace(self.bookmark(), bytes=copy.tell(), digest=digest)
            mark = stream.move(stream.mark.next, now)
            stream.bookmark = replace(stream.bookmark, is_whole=True)
            yield Download(copy, self.file.format, mark, stream.bookmark.text())

    def old_rows(self, stream: Stream) -> Pieces:
        with self._local_copy() as (copy, _):
            yield Download(copy, self.file.format, stream.mark, stream.mark.resume)
