"""Writes a file, or a folder of Hive partitions, so that it appears whole or not at all."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from cutline._connectors.lake.storage import Storage, joined
from cutline.errors import RequestError

MANIFEST_KEY = "cutline.manifest"
ROW_GROUP_BYTES = 16 << 20
ROW_GROUP_ROWS = 1 << 20
MOST_OPEN_FILES = 256  # A process often may have 1024, and the store needs some.


def _row_groups(rows: pa.RecordBatchReader) -> Iterator[pa.Table]:
    held, held_bytes = [], 0
    for batch in rows:
        held.append(batch)
        held_bytes += batch.nbytes
        if held_bytes >= ROW_GROUP_BYTES:
            yield pa.Table.from_batches(held)
            held, held_bytes = [], 0
    if held:
        yield pa.Table.from_batches(held)


def _schema_with(rows: pa.RecordBatchReader, manifest: str) -> pa.Schema:
    return rows.schema.with_metadata({**(rows.schema.metadata or {}), MANIFEST_KEY: manifest})


def _write_rows(path: Path, rows: pa.RecordBatchReader, format: str, manifest: str) -> None:
    schema = _schema_with(rows, manifest)
    with path.open("wb") as file:
        if format == "parquet":
            with pq.ParquetWriter(file, schema, compression="zstd") as writer:
                for group in _row_groups(rows):
                    writer.write_table(group, ROW_GROUP_ROWS)
        else:
            start = pa.ipc.new_stream if format == "stream" else pa.ipc.new_file
            with start(file, schema) as writer:
                for batch in rows:
                    writer.write_batch(batch)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _scratch_folder(beside: Path) -> Iterator[Path]:
    """The engine removes folders with such names unless they are locked, so a run that is killed
    leaves nothing for good."""
    while True:
        folder = beside / f".partial.rows.{time.time_ns() // 1000:013x}"
        try:
            folder.mkdir(0o700)
        except FileExistsError:
            continue
        with suppress(FileNotFoundError):  # Until it is locked, another run may remove it.
            lock = os.open(folder, os.O_RDONLY)
            with suppress(OSError):  # Where there are no locks, nothing is removed either.
                fcntl.flock(lock, fcntl.LOCK_EX)
            if folder.exists():
                break
            os.close(lock)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)


@contextmanager
def staged(storage: Storage) -> Iterator[Path]:
    """Gives a path to write at, and then moves the file or the folder to the storage's root."""
    if not storage.is_local:
        with _scratch_folder(Path(os.environ.get("TMPDIR") or "/var/tmp")) as scratch:
            yield Path(scratch, "rows")
            _upload(Path(scratch, "rows"), storage)
        return
    target = Path(storage.path(storage.root)).resolve()
    if not target.parent.is_dir():
        raise RequestError(f"there is no folder {target.parent} to write {target.name} in")
    with _scratch_folder(target.parent) as scratch:
        path = Path(scratch, "rows")
        yield path
        for written in (*path.rglob("*"), path):
            _sync(written)
        path.replace(target)
    _sync(target.parent)


def _upload(path: Path, storage: Storage) -> None:
    """A stream that is dropped half way completes its object, so each is sent in one call."""
    names = {path: storage.root}
    if path.is_dir():
        files = sorted(each for each in path.rglob("*") if each.is_file())
        files.sort(key=lambda file: file.name == "_SUCCESS")
        names = {file: joined(storage.root, str(file.relative_to(path))) for file in files}
    for file, name in names.items():
        fs.copy_files(
            str(file),
            storage.path(name),
            source_filesystem=fs.LocalFileSystem(),
            destination_filesystem=storage.system,
            use_threads=False,
        )


def write_file(storage: Storage, rows: pa.RecordBatchReader, format: str, manifest: str) -> None:
    if storage.is_local and storage.about(storage.root).type == fs.FileType.Directory:
        raise RequestError(f"{storage.root} is a folder; name a file, or add ?partition_by=COLUMN")
    target = Path(storage.path(storage.root))
    if format == "arrow" and target.suffix.lower() == ".arrows":
        format = "stream"
    if storage.is_local and target.exists() and not target.is_file():
        return _write_rows(target, rows, format, manifest)  # A pipe or a device must stay one.
    with staged(storage) as path:
        _write_rows(path, rows, format, manifest)


def _check_partitions(storage: Storage, schema: pa.Schema, columns: Sequence[str]) -> None:
    for column in columns:
        if column not in schema.names or columns.count(column) > 1:
            raise RequestError(
                f'cannot partition by "{column}"; name each once, of {", ".join(schema.names)}'
            )
    if len(columns) == len(schema):
        raise RequestError("cannot partition by every column; leave one for the files to hold")
    if storage.about(storage.root).type == fs.FileType.File or storage.within(storage.root):
        raise RequestError(f"{storage.root} is already there; remove it, or name a new folder")


def write_partitions(
    storage: Storage, rows: pa.RecordBatchReader, format: str, manifest: str, columns: Sequence[str]
) -> None:
    import pyarrow.dataset  # It is slow to load, and nothing else needs it.

    _check_partitions(storage, rows.schema, columns)
    schema = _schema_with(rows, manifest)
    parquet = pyarrow.dataset.ParquetFileFormat().make_write_options(compression="zstd")
    with staged(storage) as path:
        path.mkdir()
        # Given the stream, pyarrow would read it on another thread, even after it had failed.
        for number, group in enumerate(_row_groups(rows)):
            pyarrow.dataset.write_dataset(
                # Each batch's share of a partition becomes a row group there.
                group.combine_chunks().replace_schema_metadata(schema.metadata),
                path,
                basename_template=f"part-{number:06}-{{i}}.{format}",
                format=format,
                file_options=parquet if format == "parquet" else None,
                partitioning=list(columns),
                partitioning_flavor="hive",
                use_threads=False,
                max_partitions=len(group) + 1,
                max_open_files=MOST_OPEN_FILES,
                existing_data_behavior="overwrite_or_ignore",
            )
        (path / "_SUCCESS").touch()
