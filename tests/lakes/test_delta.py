"""What only Delta tables have."""

import json
import struct
import zlib
from datetime import UTC, date, datetime

import deltalake
import pyarrow as pa
import pytest
from pyroaring import BitMap64

import cutline
from cutline._connectors.connector import Condition
from tests.lakes.lake import check_every_stop, events, placed
from tests.lakes.tables import DeltaTable
from tests.support.program import table_graph

NOON = datetime(2025, 1, 1, 12, tzinfo=UTC)


@pytest.fixture
def table(lake):
    return DeltaTable(lake.folder / "events")


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_partition_values_come_from_the_log(lake, table, mapping):
    graph = table_graph(table.source, {"a_b": "string", "day": "timestamp", "t": "timestamp"})
    expected = {}
    for first in (1, 3):
        rows = {"id": [first, first + 1], "a b": ["x/%20 y", None], "t": [NOON, None]}
        deltalake.write_deltalake(
            table.folder,
            pa.table({**rows, "day": [date(2025, 1, 1)] * 2}),
            mode="append",
            partition_by=["a b", "day", "t"],
            configuration={"delta.columnMapping.mode": mapping},
        )
        midnight = NOON.replace(hour=0)
        expected |= {first: ["x/%20 y", midnight, NOON], first + 1: [None, midnight, None]}
        assert lake.values(graph) == expected


def test_a_file_that_the_log_rules_out_is_not_opened(lake, table):
    table.append(events(1))
    [old] = table.folder.glob("*.parquet")
    table.append(events(2))
    old.unlink()
    pieces = lake.pieces(table.source, conditions=[Condition("v", ">", [1])])
    assert [row[2:] for row in placed(pieces)] == [(2, 2)]


def commit(table, *actions):
    path = table.folder / f"_delta_log/{table.table.version() + 1:020}.json"
    path.write_text("\n".join(map(json.dumps, actions)))


def deletion_vector(lake, rows):
    """deltalake writes no vectors, so this one is made as the protocol says."""
    bitmap = struct.pack("<I", 1681511377) + BitMap64(rows).serialize()
    framed = struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    return {
        "storageType": "p",
        "pathOrInlineDv": lake.write(f"vector{rows[0]}.bin", b"\1" + framed).as_uri(),
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": len(rows),
    }


def test_rows_in_a_deletion_vector_are_left_out(lake):
    """In a table that was converted from Parquet, each partition has files of the same names."""
    table = DeltaTable(lake.folder / "a table")
    table.append(events(*range(9)), configuration={"delta.enableDeletionVectors": "true"})
    first = (table.folder / f"_delta_log/{0:020}.json").read_text().splitlines()
    [add] = (action["add"] for action in map(json.loads, first) if "add" in action)
    lake.write(f"a table/z z/{add['path']}", (table.folder / add["path"]).read_bytes())
    twin = {**add, "path": f"z%20z/{add['path']}"}
    commit(
        table,
        {"remove": {"path": add["path"], "dataChange": True}},
        {"add": {**add, "deletionVector": deletion_vector(lake, [0, 3, 4, 5])}},
        {"add": {**twin, "deletionVector": deletion_vector(lake, range(1, 9))}},
    )
    assert sorted(pa.table(table.table.scan())["v"].to_pylist()) == [0, 1, 2, 6, 7, 8]
    assert check_every_stop(lake, table.source) == [1, 2, 6, 7, 8, 0]


def test_a_restore_is_refused_where_its_rows_were_kept(lake, table):
    table.append(events(1))
    table.append(events(2))
    source = f"{table.source}&on_removal=keep"
    lake.totals(source)
    table.delete("v = 1")
    table.table.restore(1)
    with pytest.raises(cutline.DataError, match="would count rows twice"):
        lake.totals(source)


def test_a_merge_reads_only_the_files_that_it_wrote_where_rows_are_kept(lake, table):
    for key in (1, 2):
        table.append(pa.table({"id": [key], "v": [0]}))
    lake.latest(table.source)
    table.table.update({"v": "7"}, predicate="id = 1")
    assert (lake.latest(f"{table.source}&on_removal=keep"), lake.records) == ({1: 7, 2: 0}, 1)


def test_an_update_is_a_new_version_of_a_versioned_row(lake, table):
    graph = table_graph(table.source, {"v": "int", "at": "timestamp"}, version_key="at")
    table.append(pa.table({"id": [1], "v": [0], "at": ["2025-01-01"]}))
    lake.values(graph)
    table.table.update({"v": "7", "at": "'2025-02-01'"})
    assert lake.values(graph)[1][0] == 7


def test_another_table_is_refused_and_a_copy_of_the_same_one_goes_on(lake, table):
    table.append(events(1))
    lake.totals(table.source)
    moved = DeltaTable(table.folder.rename(lake.folder / "moved"))
    moved.append(events(2))
    assert (lake.totals(moved.source), lake.records) == ([2, 3, 2], 1)
    other = DeltaTable(lake.folder / "another")
    other.append(events(4))
    with pytest.raises(cutline.DataError, match=r"no longer reads.*rebuild.*keep_both"):
        lake.totals(other.source)
    assert lake.totals(other.source, keep_both="events") == lake.totals(other.source) == [3, 7, 4]


def test_an_append_that_was_compacted_and_vacuumed_unread_is_read_anew_or_refused(lake, table):
    table.append(events(1, id=[1]))
    lake.totals(table.source)
    lake.store = "things"
    lake.latest(table.source)
    table.append(events(2, id=[2]))
    table.compact()
    table.table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert lake.latest(table.source) == {1: 1, 2: 2}
    lake.store = "store"
    with pytest.raises(cutline.DataError, match=r"was compacted and vacuumed.*rebuild"):
        lake.totals(table.source)


def test_a_variant_is_refused_by_name(lake, table):
    table.append(events(1))
    log = (table.folder / f"_delta_log/{0:020}.json").read_text().splitlines()
    [about] = (action["metaData"] for action in map(json.loads, log) if "metaData" in action)
    schema = json.loads(about["schemaString"])
    schema["fields"].append({"name": "extra", "type": "variant", "nullable": True, "metadata": {}})
    features = {"readerFeatures": ["variantType"], "writerFeatures": ["variantType"]}
    commit(
        table,
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"metaData": {**about, "schemaString": json.dumps(schema)}},
    )
    assert lake.totals(table.source) == [1, 1, 1]
    with pytest.raises(cutline.DataError, match='"extra" is a variant'):
        lake.pieces(table.source, ["extra"])


def test_a_folder_with_no_log_is_refused(lake):
    lake.put("plain/a.parquet", events(1))
    with pytest.raises(cutline.SurroundingsError, match="plain has no _delta_log"):
        lake.totals("plain?format=delta")


@pytest.mark.xdist_group("object_store")
def test_a_table_may_be_on_s3(lake, table, bucket):
    for count in (1, 2):
        table.append(events(5, shop=["a b"]), partition_by="shop")
        for path in table.folder.rglob("*.*"):
            bucket.put(path.relative_to(table.folder), path.read_bytes())
        assert lake.totals(f"{bucket.url}?format=delta") == [count, 5 * count, 5]
