"""Finds the declared columns in the Parquet and Arrow files of a folder, which may differ."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import pyarrow as pa

from cutline._connectors.connector import Condition, Reading
from cutline._connectors.lake import bounds
from cutline._connectors.lake.columnar import UnfinishedFileError, blaming, open_columnar
from cutline._connectors.lake.columns import (
    NULL,
    Selection,
    check_no_variant,
    find_field,
    find_name,
    lacks_column,
    leaves,
)
from cutline._connectors.lake.listing import TEXT_FORMATS, DataFile
from cutline._connectors.lake.storage import Storage

MOST_FILES_SEARCHED = 100


def _select(file: DataFile, schema: pa.Schema, columns: Sequence[str] | None) -> Selection:
    partitions = file.partitions
    selection = {}
    for path in [*schema.names, *partitions] if columns is None else columns:
        if fields := find_field(schema, path, file.name):
            if columns is not None:
                check_no_variant(file.name, path, fields)
            selection[path] = tuple(field.name for field in fields)
        elif key := find_name(partitions, path, file.name):
            selection[path] = pa.scalar(partitions[key], pa.string())
    return selection


def _partition_may_pass(file: DataFile, condition: Condition) -> bool:
    partitions = {} if file.format in TEXT_FORMATS else file.partitions
    key = find_name(partitions, condition.column, file.name)
    like = next(iter(condition.values), None)
    return not key or bounds.may_pass(condition, bounds.of_text(partitions[key], like))


def _names(file: DataFile, schema: pa.Schema) -> list[str]:
    return [*dict(leaves(schema)), *file.partitions]


class FolderColumns:
    def __init__(self, storage: Storage, files: list[DataFile], reading: Reading) -> None:
        self._storage, self._files, self._reading = storage, files, reading
        # For each path that is known to be in some file, all the columns of that file.
        self._neighbours: dict[str, list[str]] = {}

    def passing_files(self) -> list[DataFile]:
        """A folder's name says nothing of a column that the files have, and one stands for all."""
        files = self._files
        for condition in self._reading.conditions:
            passing = [file for file in files if _partition_may_pass(file, condition)]
            if len(passing) == len(files):
                continue
            sample = next(self._schemas(reversed(files + passing)), None)
            if not sample or not find_field(sample[1], condition.column, sample[0].name):
                files = passing
        return files

    def _schemas(self, files: Iterable[DataFile]) -> Iterator[tuple[DataFile, pa.Schema]]:
        for file in files:
            if not file.bytes or file.format in TEXT_FORMATS:
                continue
            try:
                with blaming(file.name), self._storage.open(file.name) as opened:
                    schema = open_columnar(opened, file.name, file.format).schema
            except UnfinishedFileError:
                continue
            yield file, schema

    def select(self, file: DataFile, schema: pa.Schema) -> tuple[Selection, str]:
        """A column that this file lacks is NULL, so long as another file has it. But if it seems
        to have been renamed, the text says why the file's rows are bad records."""
        selection, fault = self._note(file, schema), ""
        for group in self._reading.required_groups:
            if any(path in selection for path in group):
                continue
            names, others = _names(file, schema), self._columns_beside(group)
            if others is None:
                raise lacks_column(file.name, group[0], [*schema.names, *file.partitions])
            new = [name for name in names if name.lower() not in map(str.lower, others)]
            fault = fault or (_renaming(group, new) if new else "")
            selection = {**selection, group[0]: NULL}
        order = self._reading.columns or selection
        return {path: selection[path] for path in order if path in selection}, fault

    def _note(self, file: DataFile, schema: pa.Schema) -> Selection:
        selection = _select(file, schema, self._reading.columns)
        if unknown := selection.keys() - self._neighbours.keys():
            self._neighbours |= dict.fromkeys(unknown, _names(file, schema))
        return selection

    def _columns_beside(self, group: Sequence[str]) -> list[str] | None:
        """Those of a file that has one of the paths, or None if none is found."""
        samples = self._schemas(self._likely_files())
        while not (found := [path for path in group if path in self._neighbours]):
            sample = next(samples, None)
            if not sample:
                return None
            self._note(*sample)
        return self._neighbours[found[0]]

    def _likely_files(self) -> Iterator[DataFile]:
        files = [file for file in self._files if file.bytes and file.format not in TEXT_FORMATS]
        newest = sorted(files, key=lambda file: -file.changed_ns)[:MOST_FILES_SEARCHED]
        yield from dict.fromkeys(chain(files[-1:], files[:1], newest))


def _renaming(group: Sequence[str], new: Sequence[str]) -> str:
    return (
        f'this file lacks the column "{group[0]}", which others have, and has "{new[0]}", which '
        f"they lack; if it was renamed, give it `path: [{', '.join([*group, new[0]])}]`, and else "
        "`optional: true`"
    )
