"""What shows that a file, or the rows that were read of it, are still the same."""

import hashlib
import zlib
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from pyarrow import types

from cutline._connectors.lake.listing import DataFile

ENDING_BYTES = 256 << 10


def _short_hash(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def hash_ending(opened: pa.NativeFile, file: DataFile, end: int) -> str:
    """Of the bytes before `end`. A Parquet file ends with each chunk's size, least and greatest."""
    start = max(end - ENDING_BYTES, 0)
    return _short_hash(repr((end, file.partitions)).encode() + opened.read_at(end - start, start))


def hash_start(file: DataFile, first_record: bytes) -> str:
    return _short_hash(repr(file.partitions).encode() + first_record)


def _fixed_bytes(array: pa.Array) -> memoryview:
    width = array.type.byte_width
    return memoryview(array.buffers()[1] or b"")[array.offset * width :][: len(array) * width]


def _is_view(kind: pa.DataType) -> bool:
    return bool(types.is_string_view(kind) or types.is_binary_view(kind))


def _parts(array: pa.Array) -> list[memoryview]:
    nulls = memoryview(bytes(len(array)))
    if array.null_count:
        nulls = _fixed_bytes(array.is_null().cast(pa.uint8()))
        array = array.cast(pa.large_binary()) if _is_view(array.type) else array
        array = array.drop_null()
    if len(array) == 0:
        return [nulls]
    if types.is_boolean(array.type):
        array = array.cast(pa.uint8())
    if types.is_primitive(array.type) or types.is_decimal(array.type):
        return [nulls, _fixed_bytes(array)]
    texts = array.cast(pa.large_binary())
    offsets = memoryview(texts.buffers()[1]).cast("q")
    start, end = offsets[texts.offset], offsets[texts.offset + len(texts)]
    letters = memoryview(texts.buffers()[2] or b"")[start:end]
    return [nulls, _fixed_bytes(pc.binary_length(texts)), letters]


class RowDigest:
    """Of a file's first rows, however they are split into batches, encoded and compressed."""

    def __init__(self) -> None:
        self.end = 0  # The number of rows up to the last one that was added.
        self.gaps: list[tuple[int, int]] = []
        self._parts: dict[tuple[str, int], xxhash.xxh3_128] = defaultdict(xxhash.xxh3_128)

    def add(self, start: int, batch: pa.RecordBatch) -> None:
        if start > self.end:
            self.gaps.append((self.end, start))
        self.end = start + len(batch)
        for name, array in zip(batch.schema.names, batch.columns, strict=True):
            for number, part in enumerate(() if types.is_null(array.type) else _parts(array)):
                self._parts[name, number].update(part)

    def text(self) -> str:
        parts = sorted((key, each.digest()) for key, each in self._parts.items())
        return xxhash.xxh3_128_hexdigest(repr((self.end, self.gaps, parts)).encode())


class RowChecksum:
    """What the first release kept of those rows."""

    def __init__(self) -> None:
        self._checksums: dict[tuple[str, int], int] = defaultdict(int)

    def add(self, batch: pa.RecordBatch) -> None:
        for name, array in zip(batch.schema.names, batch.columns, strict=True):
            for number, part in enumerate(_parts(array)):
                self._checksums[name, number] = zlib.crc32(part, self._checksums[name, number])

    def text(self) -> str:
        return _short_hash(repr(sorted(self._checksums.items())).encode())
