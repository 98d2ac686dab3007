"""Delta tables, on this machine or on S3. deltalake says which files make up a version."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from cutline._connectors import extras
from cutline._connectors.connector import Address, Connector, Piece, Reading
from cutline._connectors.lake import bounds
from cutline._connectors.lake.binary import with_binary_option
from cutline._connectors.lake.columns import NULL, Steps
from cutline._connectors.lake.storage import Storage, joined, s3_settings
from cutline._connectors.lake.table_log import (
    Change,
    Fields,
    TableFile,
    TableLog,
    find_stored,
    metadata_of,
)
from cutline._connectors.lake.table_reading import TableReading
from cutline._connectors.options import S3_OPTIONS, allow_options, keeps_removed
from cutline.errors import DataError, SurroundingsError

KNOWN_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
}


def _physical_name(field: pa.Field) -> str:
    return metadata_of(field, "delta.columnMapping.physicalName") or str(field.name)


def _partition_value(text: str | None, kind: pa.DataType) -> pa.Scalar:
    value = pa.scalar(text or None, pa.string())
    if text and pa.types.is_timestamp(kind) and not text.endswith("Z"):
        value = value.cast(pa.timestamp("us"))
    return value.cast(kind)


def _deletes_no_row(commit: Mapping[str, Any]) -> bool:
    """Spark and deltalake spell a merge's counts differently."""
    counts = commit.get("operationMetrics") or {}
    deleted = counts.get("numTargetRowsDeleted", counts.get("num_target_rows_deleted"))
    operation = commit.get("operation")
    return operation == "UPDATE" or (operation == "MERGE" and str(deleted) == "0")


@dataclass
class DeltaFile(TableFile):
    storage: Storage
    name: str
    row_count: int | None
    partitions: Mapping[str, pa.Scalar]
    statistics: Mapping[str, pa.Scalar]  # min, max and null_count, each shaped like a row.
    vector: Callable[[str], pa.BooleanArray] | None

    def open(self) -> pa.NativeFile:
        return self.storage.open(self.name)

    def exists(self) -> bool:
        return bool(self.storage.about(self.name).type == fs.FileType.File)

    def _statistic(self, name: str, fields: Fields) -> Any:
        value = self.statistics.get(name)
        for field in fields:
            value = (
                value.get(_physical_name(field)) if value is not None and value.is_valid else None
            )
        return None if value is None else value.as_py()

    def bounds(self, fields: Fields) -> bounds.Bounds:
        if fields[0].name in self.partitions:
            return bounds.of_value(self.partitions[fields[0].name].as_py())
        if pa.types.is_nested(fields[-1].type):
            return bounds.UNKNOWN
        low, high = self._statistic("min", fields), self._statistic("max", fields)
        # Writers cut text short, and times to the millisecond.
        if isinstance(high, datetime) and high.year < datetime.max.year:
            high += timedelta(milliseconds=1)
        elif isinstance(high, datetime) or not isinstance(high, int | date):
            return bounds.UNKNOWN
        return bounds.of_range(low, high, self._statistic("null_count", fields) != 0)

    def locate(self, fields: Fields, stored: pa.Schema) -> Steps | pa.Scalar:
        def is_same(depth: int, field: pa.Field) -> bool:
            wanted = metadata_of(fields[depth], "delta.columnMapping.id")
            number = metadata_of(field, "PARQUET:field_id")
            if wanted and number:
                return wanted == number
            return bool(field.name.lower() == _physical_name(fields[depth]).lower())

        if fields[0].name in self.partitions:
            return self.partitions[fields[0].name]
        return find_stored(fields, stored, is_same) or NULL

    def live_rows(self, row_count: int) -> pa.BooleanArray | None:
        if not self.vector:
            return None
        live = self.vector(self.name)
        return pa.concat_arrays([live, pa.repeat(True, row_count - len(live))])


class DeltaLog(TableLog):
    version_word = "version"

    def __init__(self, address: Address) -> None:
        self._deltalake = extras.require("deltalake", "delta")
        self._storage = Storage(address)
        self.name = self._storage.root
        self._settings = {} if self._storage.is_local else _object_store_settings(address)
        if not self._storage.within(joined(self.name, "_delta_log")):
            raise SurroundingsError(f"{self.name} has no _delta_log; give a Delta table's folder")
        self._table = self._load(None)
        unknown = set(self._table.protocol().reader_features or ()) - KNOWN_FEATURES
        if unknown:
            raise DataError(f"{self.name} has the feature {min(unknown)}, which cannot be read")
        self.identity, self.current = self._table.metadata().id, self._table.version()
        self.schema = pa.schema(self._table.schema().to_arrow())
        self._partitions = list(map(self.schema.field, self._table.metadata().partition_columns))

    def _load(self, version: int | None) -> Any:
        if version is not None and version == self.current:
            return self._table
        place = self._storage.path(self.name) if self._storage.is_local else self.name
        return self._deltalake.DeltaTable(place, version, self._settings)

    def _commit_name(self, version: int) -> str:
        return joined(self.name, f"_delta_log/{version:020}.json")

    def _has_commit(self, version: int) -> bool:
        return bool(self._storage.about(self._commit_name(version)).type == fs.FileType.File)

    def versions(self, after: int, until: int) -> Sequence[int] | None:
        """A log is cleaned from its oldest end."""
        is_known = after == until or (after < until and self._has_commit(after + 1))
        return range(after + 1, until + 1) if is_known else None

    def _actions(self, version: int) -> dict[str, list[dict[str, Any]]]:
        """deltalake does not tell which of a commit's files hold new rows, but the log does."""
        path = self._storage.path(self._commit_name(version))
        actions: dict[str, list[dict[str, Any]]] = {"add": [], "remove": [], "commitInfo": []}
        with self._storage.system.open_input_stream(path) as commit:
            for line in filter(None, commit.read().splitlines()):
                for kind, action in json.loads(line).items():
                    if kind in actions and action.get("dataChange", True):
                        actions[kind].append(action)
        return actions

    def change(self, version: int) -> Change:
        actions = self._actions(version)
        operations = {about.get("operation") for about in actions["commitInfo"]}
        if not actions["add"]:
            return Change.REMOVES if actions["remove"] else Change.MOVES
        if "DELETE" in operations:  # It adds only what is left of the files that it removes.
            return Change.REMOVES
        if actions["remove"] and any(map(_deletes_no_row, actions["commitInfo"])):
            return Change.UPDATES
        return Change.REWRITES if actions["remove"] or "RESTORE" in operations else Change.ADDS

    def _file_name(self, path: str) -> str:
        path = unquote(path)
        if path.startswith("file:"):
            return "/" + path.removeprefix("file:").lstrip("/")
        return path if "://" in path or path.startswith("/") else joined(self.name, path)

    def _vectors(self, version: int) -> Callable[[str], pa.BooleanArray]:
        @cache
        def by_file() -> dict[str, pa.BooleanArray]:
            table = self._load(version)
            vectors = pa.table(table.deletion_vectors())
            paths = (url.removeprefix(table.table_uri) for url in vectors["filepath"].to_pylist())
            pairs = zip(paths, vectors["selection_vector"], strict=True)
            return {self._file_name(path): live.values for path, live in pairs}

        return lambda name: by_file()[name]

    def files(self, version: int, only_added: bool) -> Sequence[TableFile] | None:
        if version != self.current and not self._has_commit(version):
            return None
        return list(self._added(version)) if only_added else self._whole(version)

    def _added(self, version: int) -> Iterator[DeltaFile]:
        vector = self._vectors(version)
        for add in self._actions(version)["add"]:
            texts = add.get("partitionValues") or {}
            yield DeltaFile(
                self._storage,
                self._file_name(add["path"]),
                json.loads(add.get("stats") or "{}").get("numRecords"),
                {
                    field.name: _partition_value(texts.get(_physical_name(field)), field.type)
                    for field in self._partitions
                },
                {},
                vector if add.get("deletionVector") else None,
            )

    def _whole(self, version: int) -> list[DeltaFile] | None:
        try:
            adds = pa.table(self._load(version).get_add_actions())
        except self._deltalake.exceptions.DeltaError:
            if version == self.current:
                raise
            return None
        adds = adds.sort_by([("modification_time", "ascending"), ("path", "ascending")])
        vector = self._vectors(version)
        rows = zip(*adds.columns, strict=True)
        return [
            DeltaFile(
                self._storage,
                self._file_name(add["path"].as_py()),
                add["num_records"].as_py(),
                {field.name: add["partition"][field.name] for field in self._partitions},
                add,
                vector if add.get("deletion_vector", NULL).is_valid else None,
            )
            for add in (dict(zip(adds.column_names, row, strict=True)) for row in rows)
        ]


def _object_store_settings(address: Address) -> dict[str, str]:
    settings = s3_settings(address)
    names = {"endpoint": "AWS_ENDPOINT_URL", "region": "AWS_REGION"}
    is_plain = settings.get("endpoint", "").startswith("http://")
    return {names[name]: value for name, value in settings.items()} | (
        {"AWS_ALLOW_HTTP": "true"} if is_plain else {}
    )


class Delta(Connector):
    def read(self, reading: Reading) -> Iterator[Piece]:
        remote = S3_OPTIONS if self.address.scheme == "s3" else ()
        allow_options(self.address, ("format", "table", "on_removal", "binary", *remote))
        table = TableReading(DeltaLog(self.address), reading, keeps_removed(self.address))
        return with_binary_option(self.address, table.pieces())
