"""An Iceberg table's snapshots and data files."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg import types
from pyiceberg.conversions import from_bytes
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntryStatus,
)
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Operation, Snapshot
from pyiceberg.transforms import IdentityTransform

from cutline._connectors.lake import bounds
from cutline._connectors.lake.columns import NULL, Steps
from cutline._connectors.lake.table_log import (
    Change,
    Fields,
    TableFile,
    TableLog,
    find_stored,
    metadata_of,
)
from cutline.errors import DataError

FIELD_ID = "PARQUET:field_id"
NUMBERS = (types.IntegerType, types.LongType, types.FloatType, types.DoubleType)
# The length of each one's unit, and how far it may be from UTC.
TIMES_US: dict[type, tuple[int, int]] = {
    types.DateType: (bounds.DAY_US, bounds.SLACK_US),
    types.TimestampType: (1, bounds.SLACK_US),
    types.TimestamptzType: (1, 0),
}


def _id_of(field: pa.Field) -> int:
    return int(metadata_of(field, FIELD_ID) or 0)


@dataclass
class IcebergFile(TableFile):
    table: Table
    data: DataFile
    spec_id: int
    deletes: set[DataFile]

    def __post_init__(self) -> None:
        self.name, self.row_count = self.data.file_path, self.data.record_count

    def open(self) -> pa.NativeFile:
        for file in (self.data, *self.deletes):
            if file.file_format != FileFormat.PARQUET:
                raise DataError(
                    f"{file.file_path} is {file.file_format.name}, and only Parquet can be read; "
                    "rewrite the table's data files as Parquet, with their deletes applied"
                )
        return self.table.io.new_input(self.name).open()

    def exists(self) -> bool:
        return self.table.io.new_input(self.name).exists()

    def bounds(self, fields: Fields) -> bounds.Bounds:
        number = _id_of(fields[-1])
        kind = self.table.schema().find_type(number)
        low = (self.data.lower_bounds or {}).get(number)
        high = (self.data.upper_bounds or {}).get(number)
        has_nulls = (self.data.null_value_counts or {}).get(number) != 0
        if low is None or high is None:
            return bounds.UNKNOWN
        if isinstance(kind, types.StringType):
            return bounds.Bounds("text", low, high, has_nulls)
        if isinstance(kind, (*NUMBERS, types.BooleanType)):
            may_have_nan = isinstance(kind, types.FloatType | types.DoubleType)
            ends = from_bytes(kind, low), from_bytes(kind, high)
            return bounds.of_range(*ends, has_nulls or may_have_nan)
        if type(kind) not in TIMES_US:
            return bounds.UNKNOWN
        unit, slack = TIMES_US[type(kind)]
        first, last = (int.from_bytes(end, "little", signed=True) * unit for end in (low, high))
        return bounds.Bounds("time", first - slack, last + slack, has_nulls)

    def _names_in_files(self, fields: Fields) -> list[list[str]]:
        """A file that was added from outside has no ids, so the table lists each field's names."""
        mapped = list(self.table.name_mapping() or ())
        names = []
        for field in fields:
            found = next((each for each in mapped if each.field_id == _id_of(field)), None)
            names.append([field.name] if found is None else found.names)
            mapped = [] if found is None else found.fields
        return names

    def locate(self, fields: Fields, stored: pa.Schema) -> Steps | pa.Scalar:
        if any(map(_id_of, stored)):
            steps = find_stored(fields, stored, lambda at, own: _id_of(own) == _id_of(fields[at]))
        else:
            names = self._names_in_files(fields)
            steps = find_stored(fields, stored, lambda at, own: own.name in names[at])
        return steps or self._constant(fields[-1])

    def _constant(self, field: pa.Field) -> pa.Scalar:
        value = self.table.schema().find_field(_id_of(field)).initial_default
        for place, part in enumerate(self.table.specs()[self.spec_id].fields):
            if part.source_id == _id_of(field) and isinstance(part.transform, IdentityTransform):
                value = self.data.partition[place]
        return NULL if value is None else pa.scalar(value, field.type)

    def live_rows(self, row_count: int) -> pa.BooleanArray | None:
        if not self.deletes:
            return None
        live = bytearray(b"\xff") * (row_count // 8 + 1)
        for file in self.deletes:
            with self.table.io.new_input(file.file_path).open() as opened:
                deletes = pq.ParquetFile(opened, read_dictionary=["file_path"])
                for batch in deletes.iter_batches(columns=["file_path", "pos"]):
                    own = batch["pos"].filter(pc.equal(batch["file_path"], self.name))
                    for row in own.to_pylist():
                        live[row // 8] &= ~(1 << row % 8)
        return pa.Array.from_buffers(pa.bool_(), row_count, [None, pa.py_buffer(live)])


class IcebergLog(TableLog):
    version_word = "snapshot"

    def __init__(self, table: Table) -> None:
        self._table = table
        self._snapshots = {snapshot.snapshot_id: snapshot for snapshot in table.snapshots()}
        self._once_current = {entry.snapshot_id for entry in table.history()}
        self.name, self.identity = ".".join(table.name()), str(table.metadata.table_uuid)
        self.schema = table.schema().as_arrow()
        current = table.current_snapshot()
        self.current = current.snapshot_id if current else None

    def versions(self, after: int, until: int) -> Sequence[int] | None:
        versions = []
        version: int | None = until
        while version != after:
            if version is None or version not in self._snapshots:
                return None
            versions.append(version)
            version = self._snapshots[version].parent_snapshot_id
        return versions[::-1]

    def change(self, version: int) -> Change:
        summary = self._snapshots[version].summary
        if summary is None:
            return Change.REWRITES
        if summary.operation in (Operation.APPEND, Operation.REPLACE):
            return Change.ADDS if summary.operation == Operation.APPEND else Change.MOVES
        counts = summary.additional_properties
        removes = any(
            int(counts.get(f"{how}-files", 0)) for how in ("deleted-data", "added-delete")
        )
        adds = int(counts.get("added-data-files", 0)) > 0
        if "total-data-files" not in counts:  # The counts are optional.
            removes, adds = True, summary.operation != Operation.DELETE
        if not removes:
            return Change.ADDS
        # pyiceberg overwrites by a delete and an append in one commit, and a catalog's history
        # has only the last snapshot of each commit.
        return Change.REWRITES if adds or version not in self._once_current else Change.REMOVES

    def _deletes(self, snapshot: Snapshot) -> dict[str, set[DataFile]]:
        io = self._table.io
        manifests = [m for m in snapshot.manifests(io) if m.content == ManifestContent.DELETES]
        entries = (entry for manifest in manifests for entry in manifest.fetch_manifest_entry(io))
        if any(entry.data_file.content == DataFileContent.EQUALITY_DELETES for entry in entries):
            raise DataError(
                f"{self.name} has equality deletes, which cannot be read; compact the table, or "
                "read its changes from their topic"
            )
        tasks = self._table.scan(snapshot_id=snapshot.snapshot_id).plan_files() if manifests else ()
        return {task.file.file_path: task.delete_files for task in tasks}

    def files(self, version: int, only_added: bool) -> Sequence[TableFile] | None:
        snapshot = self._snapshots.get(version)
        if not snapshot:
            return None
        is_append = snapshot.summary and snapshot.summary.operation == Operation.APPEND
        deletes = {} if only_added and is_append else self._deletes(snapshot)
        found = []
        for manifest in reversed(snapshot.manifests(self._table.io)):
            is_older = manifest.added_snapshot_id != version
            if manifest.content != ManifestContent.DATA or (only_added and is_older):
                continue
            for entry in manifest.fetch_manifest_entry(self._table.io):
                is_added = (entry.status, entry.snapshot_id) == (ManifestEntryStatus.ADDED, version)
                if is_added or not only_added:
                    data, own = entry.data_file, deletes.get(entry.data_file.file_path, set())
                    file = IcebergFile(self._table, data, manifest.partition_spec_id, own)
                    found.append((entry.sequence_number or 0, file))
        return [file for _, file in sorted(found, key=lambda pair: pair[0])]
