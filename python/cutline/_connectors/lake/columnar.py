"""Reads some columns of one Parquet or Arrow file, a few rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from cutline._connectors.connector import Reading
from cutline._connectors.lake import bounds
from cutline._connectors.lake.columns import Selection, select
from cutline.errors import CutlineError, DataError, SurroundingsError

ARROW_FILE_MARK = b"ARROW1"
ARROW_STREAM_START = b"\xff" * 4
ARROW_STREAM_END = ARROW_STREAM_START + bytes(4)
SMALLEST_BUFFER_BYTES, LARGEST_BUFFER_BYTES = 64 << 10, 8 << 20
Batches = Iterator[tuple[int, pa.RecordBatch]]  # Each with the number of rows before it.


class UnfinishedFileError(DataError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is cut short; if it is still being written, run again when it is whole, and "
            "else replace or remove it"
        )


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except CutlineError:
        raise
    except OSError as error:
        raise SurroundingsError(f"cannot read {name}: {error}") from None
    except pa.ArrowException as error:
        raise DataError(f"cannot read {name}: {error}") from None


def _ending(file: pa.NativeFile, size: int) -> bytes:
    return bytes(file.read_at(min(size, file.size()), max(file.size() - size, 0)))


class ColumnarFile(ABC):
    schema: pa.Schema
    is_encrypted = False  # In some of its columns.

    def batches(self, selection: Selection, reading: Reading, first: int = 0) -> Batches:
        """From the row `first` on, but for stretches that fail the reading's conditions."""
        for start, batch in self._stored_batches(selection, reading, first):
            for offset in range(max(first - start, 0), len(batch), reading.most_rows):
                rows = batch.slice(offset, reading.most_rows)
                yield start + offset, self._selected(rows, selection, reading)

    def no_rows(self, selection: Selection, reading: Reading) -> pa.RecordBatch:
        arrays = [pa.nulls(0, field.type) for field in self.schema]
        return self._selected(pa.record_batch(arrays, self.schema), selection, reading)

    def _selected(
        self, rows: pa.RecordBatch, selection: Selection, reading: Reading
    ) -> pa.RecordBatch:
        return select(rows, selection, nested_as_json=reading.columns is not None)

    @abstractmethod
    def fraction(self, rows_read: int) -> float: ...

    @abstractmethod
    def _stored_batches(self, selection: Selection, reading: Reading, first: int) -> Batches: ...


class ParquetFile(ColumnarFile):
    def __init__(self, file: pa.NativeFile, name: str) -> None:
        self._file, self._name = file, name
        try:
            # Nanoseconds, which is how INT96 is read otherwise, wrap around after the year 2262.
            whole = pq.ParquetFile(file, coerce_int96_timestamp_unit="us")
        except pa.ArrowInvalid:
            if b"PAR1".startswith(file.read_at(4, 0)):
                raise UnfinishedFileError(name) from None
            raise DataError(
                f"{name} is not a Parquet file; fix the format, or give a glob that leaves it out"
            ) from None
        self._metadata, self.schema = whole.metadata, whole.schema_arrow
        self._leaves = [whole.schema.column(i) for i in range(self._metadata.num_columns)]
        self._instants = {leaf.path for leaf in self._leaves if leaf.physical_type == "INT96"}
        # Only such a file's footer has a signature after its metadata.
        footer_bytes = int.from_bytes(_ending(file, 8)[:4], "little")
        self.is_encrypted = footer_bytes > self._metadata.serialized_size
        # Some writers leave the footer's own count at 0.
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        self.row_count: int = sum(group.num_rows for group in groups)

    def fraction(self, rows_read: int) -> float:
        return rows_read / max(self.row_count, 1)

    def _selected(
        self, rows: pa.RecordBatch, selection: Selection, reading: Reading
    ) -> pa.RecordBatch:
        """Spark and Hive write INT96 in UTC, though the file does not say so."""
        rows = super()._selected(rows, selection, reading)
        for index, (name, source) in enumerate(selection.items()):
            if isinstance(source, tuple) and ".".join(source) in self._instants:
                rows = rows.set_column(index, name, rows[name].cast(pa.timestamp("us", "UTC")))
        return rows

    def _may_pass(
        self, group: pq.RowGroupMetaData, paths: dict[str, str], reading: Reading
    ) -> bool:
        for condition in reading.conditions:
            path = paths.get(condition.column)
            leaves = [index for index, leaf in enumerate(self._leaves) if leaf.path == path]
            if len(leaves) == 1 and self._leaves[leaves[0]].max_repetition_level == 0:
                held = bounds.of_statistics(group.column(leaves[0]).statistics, group.num_rows)
                if not bounds.may_pass(condition, held):
                    return False
        return True

    def _check_encryption(self, reader: pq.ParquetFile, columns: list[str]) -> None:
        """pyarrow ends the process if it is asked about an encrypted column, but only raises if it
        is asked to read one."""
        for column in columns if self.is_encrypted else ():
            try:
                next(reader.iter_batches(1, columns=[column], use_threads=False), None)
            except OSError:
                raise DataError(
                    f'the column "{column}" of {self._name} is encrypted; leave it out, or write '
                    "it decrypted"
                ) from None

    def _stored_batches(self, selection: Selection, reading: Reading, first: int) -> Batches:
        paths = {name: ".".join(at) for name, at in selection.items() if isinstance(at, tuple)}
        wanted = sorted(set(paths.values()))
        leaves = [
            index
            for index, leaf in enumerate(self._leaves)
            if any(f"{leaf.path}.".startswith(f"{path}.") for path in wanted)
        ]
        share_bytes = reading.memory_bytes // 8
        buffer_bytes = max(share_bytes // max(len(leaves), 1), SMALLEST_BUFFER_BYTES)
        reader = pq.ParquetFile(
            self._file,
            metadata=self._metadata,
            coerce_int96_timestamp_unit="us",
            pre_buffer=False,
            buffer_size=min(buffer_bytes, LARGEST_BUFFER_BYTES),
            page_checksum_verification=True,
        )
        self._check_encryption(reader, wanted)
        end = 0
        for number in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(number)
            start, end = end, end + group.num_rows
            if end <= max(first, start) or not self._may_pass(group, paths, reading):
                continue
            group_bytes = sum(group.column(index).total_uncompressed_size for index in leaves)
            fitting = share_bytes * group.num_rows // max(group_bytes, 1)
            rows = max(min(fitting, reading.most_rows), 1)
            for batch in reader.iter_batches(rows, [number], wanted, use_threads=False):
                yield start, batch
                start += len(batch)


class ArrowFile(ColumnarFile):
    """In the IPC file format, which is Feather's, or as an IPC stream."""

    def __init__(self, file: pa.NativeFile, name: str) -> None:
        self._file = file
        start = file.read_at(len(ARROW_FILE_MARK), 0)
        self._is_stream = start.startswith(ARROW_STREAM_START)
        if not self._is_stream and not ARROW_FILE_MARK.startswith(start):
            raise DataError(
                f"{name} is not an Arrow file or stream, nor of Feather's version 2; fix the "
                "format, or give a glob that leaves it out"
            )
        ending = ARROW_STREAM_END if self._is_stream else ARROW_FILE_MARK
        if _ending(file, len(ending)) != ending:
            raise UnfinishedFileError(name)
        self.schema = self._reader([]).schema

    def fraction(self, rows_read: int) -> float:
        """Its rows are counted nowhere."""
        return 0

    def _reader(self, fields: list[int]) -> pa.RecordBatchFileReader | pa.RecordBatchStreamReader:
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        if not self._is_stream:
            return pa.ipc.open_file(self._file, options=options)
        # This has a position of its own, which other reads of the file leave alone.
        return pa.ipc.open_stream(self._file.get_stream(0, self._file.size()), options=options)

    def _stored_batches(self, selection: Selection, reading: Reading, first: int) -> Batches:
        names = {source[0] for source in selection.values() if isinstance(source, tuple)}
        batches = reader = self._reader(sorted(map(self.schema.names.index, names)) or [0])
        if not self._is_stream:
            batches = map(reader.get_batch, range(reader.num_record_batches))
        start = 0
        for batch in batches:
            # The engine trusts a batch's offsets, and nothing else has checked those of a file.
            batch.validate(full=True)
            yield start, batch
            start += len(batch)


def open_columnar(file: pa.NativeFile, name: str, format: str) -> ColumnarFile:
    return ParquetFile(file, name) if format == "parquet" else ArrowFile(file, name)
