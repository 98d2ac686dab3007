"""Parquet and Arrow files on this machine, and files of any format on S3."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
from pyarrow import fs

from cutline._connectors.connector import (
    Address,
    Connector,
    Download,
    Piece,
    Reading,
    Succession,
    Table,
)
from cutline._connectors.lake import writing
from cutline._connectors.lake.binary import with_binary_option
from cutline._connectors.lake.columnar import blaming
from cutline._connectors.lake.folder import FolderReading
from cutline._connectors.lake.grouping import list_tables
from cutline._connectors.lake.listing import TEXT_FORMATS, DataFile, list_files
from cutline._connectors.lake.storage import Storage, joined
from cutline._connectors.marks import listed
from cutline._connectors.options import S3_OPTIONS, allow_options, choose, keeps_removed
from cutline.errors import DataError, RequestError, SurroundingsError

# The engine applies these.
TEXT_OPTIONS = ("encoding", "decimal", "quote", "header", "short_rows")


class Files(Connector):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._storage = Storage(address)

    def _check_options(self, *names: str) -> None:
        remote = () if self._storage.is_local else S3_OPTIONS
        allow_options(self.address, ("format", *names, *remote))

    def _source_format(self) -> str | None:
        is_local = self._storage.is_local
        self._check_options("table", "on_removal", "binary", *(() if is_local else TEXT_OPTIONS))
        formats = ("parquet", "arrow", *(() if is_local else TEXT_FORMATS))
        return choose(self.address, "format", formats)

    def _list(self, reading: Reading) -> list[DataFile]:
        root, format = self._storage.root, self._source_format()
        with blaming(root):
            files, others = list_files(self._storage, root, format)
        if others:
            raise RequestError(
                f"{listed(others)} cannot be read with the other files, or the name does not say "
                "its format; add ?format= to the source, or give a glob that leaves it out"
            )
        if not files and not reading.follows and not reading.replays:
            place = self._storage.path(root) if self._storage.is_local else root
            raise SurroundingsError(f"{place} has no data file; fix the path")
        if reading.columns is None and not any(file.bytes for file in files):
            raise DataError(f"{root} is empty, and so has no columns; write it again")
        return files

    def read(self, reading: Reading) -> Iterator[Piece | Download | Succession]:
        keeps = keeps_removed(self.address)
        folder = FolderReading(self._storage, self._list(reading), reading)
        answers = folder.old_rows() if reading.replays else folder.new_rows(keeps)
        return with_binary_option(self.address, answers)

    def tables(self) -> list[Table] | None:
        format = self._source_format()
        with blaming(self._storage.root):
            if self._storage.about(self._storage.root).type != fs.FileType.Directory:
                return None
            return list_tables(self._storage, format)

    def write(self, rows: pa.RecordBatchReader, format: str, manifest: str) -> None:
        self._check_options("partition_by")
        if columns := self.address.options.get("partition_by"):
            writing.write_partitions(self._storage, rows, format, manifest, columns.split(","))
        else:
            writing.write_file(self._storage, rows, format, manifest)

    def upload(self, file: BinaryIO) -> None:
        self._check_options()
        with writing.staged(self._storage) as path, path.open("wb") as copy:
            shutil.copyfileobj(file, copy)

    def exists(self) -> bool:
        return bool(self._storage.about(self._storage.root).type == fs.FileType.File)

    def download(self, file: BinaryIO) -> None:
        storage = self._storage
        with storage.system.open_input_stream(storage.path(storage.root), None) as stored:
            shutil.copyfileobj(stored, file, 8 << 20)

    def names(self) -> list[str]:
        self._check_options()
        return [name for name, about in self._storage.within(self._storage.root) if about.is_file]

    def remove(self, names: Sequence[str]) -> None:
        storage = self._storage
        for name in names:
            with suppress(FileNotFoundError):
                storage.system.delete_file(storage.path(joined(storage.root, name)))
