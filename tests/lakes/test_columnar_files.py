"""Parquet and Arrow files as other programs save them."""

import base64
import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import deltalake
import duckdb
import polars
import pyarrow as pa
import pyarrow.feather
import pytest
import yaml
from pyarrow.parquet import encryption

import cutline
from tests.lakes.lake import events, parquet_bytes
from tests.support import cases
from tests.support.program import events_graph, table_graph

NOON = datetime(2025, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("name", cases.NAMES)
def test_the_cases_give_their_values_from_parquet(lake, name):
    case = cases.load(name)
    for node, table in case.tables.items():
        half = len(table) // 2
        polars.from_arrow(table[:half]).write_parquet(lake.write(f"{node}/a.parquet", ""))
        duckdb.from_arrow(table[half:]).write_parquet(str(lake.folder / node / "b.parquet"))
    case.check(case.run(case.with_sources(lambda node: node), lake.folder))


def test_every_kind_of_arrow_file_is_read(lake):
    def rows(note):
        return events(1, 2, 3, note=[note, "b", None])

    pyarrow.feather.write_feather(rows("a"), lake.write("all/a.feather", ""), "zstd", chunksize=2)
    polars.from_arrow(rows("b")).write_ipc(lake.folder / "all/b.ipc")
    polars.from_arrow(rows("c")).write_ipc_stream(lake.folder / "all/c.arrows")
    polars.from_arrow(rows("d")[:0]).write_ipc(lake.folder / "all/d.arrow")
    assert lake.totals("all") == [9, 18, 3]


def test_each_type_gives_the_value_that_its_text_would(lake):
    identifier = uuid.UUID(int=7)
    noon_ns = int(NOON.timestamp()) * 10**9
    columns = [
        (pa.array([Decimal("12.50")], pa.decimal128(9, 2)), "float", 12.5),
        (pa.array([Decimal("12.00")], pa.decimal256(50, 2)), "int", 12),
        (pa.array([Decimal("1.5")], pa.decimal32(5, 1)), "float", 1.5),
        (pa.array([1.5]).cast(pa.float16()), "float", 1.5),
        (pa.array([float("nan")]), "float", None),
        (pa.array([2**63 + 1], pa.uint64()), "string", str(2**63 + 1)),
        (pa.array(["é"]).dictionary_encode(), "string", "é"),
        (pa.array(["a text that is long"], pa.string_view()), "string", "a text that is long"),
        (pa.array([b"ab"], pa.binary(2)), "string", "ab"),
        (pa.array([identifier.bytes], pa.uuid()), "string", str(identifier)),
        (pa.array([time(1, 2, 3)], pa.time64("us")), "string", "01:02:03.000000"),
        (pa.array([noon_ns + 999], pa.timestamp("ns", "Asia/Tokyo")), "timestamp", NOON),
        (pa.array([datetime(2025, 1, 1, 13)], pa.timestamp("ms")), "timestamp", NOON),
        (pa.array([date(2025, 1, 2)]), "timestamp", NOON.replace(hour=23)),
        (pa.array([[1.5, None]]), "string", "[1.5,null]"),
        (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), "string", '{"a":1}'),
        (pa.array([None], pa.string_view()), "string", None),
        (pa.array([True]), "bool", True),
        (pa.nulls(1), "int", None),
    ]
    table = pa.table({"id": [1], **{f"c{i}": each[0] for i, each in enumerate(columns)}})
    lake.put("a.parquet", table)
    pyarrow.feather.write_feather(table, lake.folder / "a.arrow")
    declared = {f"c{i}": each[1] for i, each in enumerate(columns)}
    for lake.store in ("parquet", "arrow"):
        graph = table_graph(f"a.{lake.store}", declared, timezone="Europe/Berlin")
        assert lake.values(graph) == {1: [each[2] for each in columns]}


def test_spark_s_times_are_instants_of_any_year(lake):
    times = [NOON, NOON.replace(year=9999)]
    lake.put("a.parquet", pa.table({"id": [1, 2], "t": times}), flavor="spark", store_schema=False)
    graph = table_graph("a.parquet", {"t": "timestamp"}, timezone="Asia/Tokyo")
    assert lake.values(graph) == {1: times[:1], 2: times[1:]}


def test_names_match_as_in_a_header_and_reach_into_structs(lake):
    address = [{"City Name": "Oslo", "lines": ["a"]}, None]
    lake.put("a.parquet", pa.table({"ID": [1, 2], "Address": address, "a.b": [3, 4]}))
    columns = {
        "city": {"type": "string", "path": "address.city_name"},
        "dotted": {"type": "int", "path": "a.b"},
    }
    assert lake.values(table_graph("a.parquet", columns)) == {1: ["Oslo", 3], 2: [None, 4]}
    lake.put("b.parquet", pa.table({"k": [1], "V": [1], "v ": [2]}))
    lake.store = "other"
    with pytest.raises(cutline.DataError, match=r'b\.parquet has the column "v" twice'):
        lake.totals("b.parquet")


def test_a_column_may_be_missing_from_some_files_but_not_from_all(lake):
    lake.put("all/1.parquet", pa.table({"k": [1], "w": [5]}))
    with pytest.raises(cutline.DataError, match=r'1\.parquet has no column "v"; it has "k", "w"'):
        lake.totals("all")
    lake.put("all/2.parquet", events(7, w=[6]))
    assert lake.totals("all") == [2, 7, 7]


def test_spark_s_markers_and_empty_files_are_no_data(lake):
    lake.put("all/day=1/part-0.snappy.parquet", events(1))
    lake.put("all/day=1/part-1.snappy.parquet", events())
    lake.write("all/day=1/part-2.snappy.parquet", "")
    for name in (
        "_SUCCESS",
        "day=1/.part-0.snappy.parquet.crc",
        "_temporary/0/a.parquet",
        "README.md",
    ):
        lake.write(f"all/{name}", "other bytes")
    assert (lake.totals("all"), lake.warnings) == ([1, 1, 1], "")
    lake.put("all/000000_0", events(2))
    lake.put("all/_hour=1/000000_0", events(4))
    with pytest.raises(cutline.RequestError, match=r"all/000000_0, all/_hour=1/000000_0 .*format="):
        lake.totals("all")
    assert lake.totals("all?format=parquet") == [3, 7, 1]


def test_hive_partitions_are_columns(lake):
    rows = pa.table(
        {
            "id": [1, 2, 3],
            "shop": ["a/b = c%", None, "007"],
            "day": [date(2025, 1, day) for day in (1, 2, 3)],
        }
    )
    duckdb.from_arrow(rows).write_parquet(str(lake.folder / "duck"), partition_by=["shop", "day"])
    polars.from_arrow(rows).write_parquet(lake.folder / "polars", partition_by=["shop", "day"])
    expected = {
        key: [shop, datetime(2025, 1, key, tzinfo=UTC)]
        for key, shop in enumerate(rows["shop"].to_pylist(), 1)
    }
    for source in ("duck", "polars"):
        lake.store = f"{source}.store"
        assert lake.values(table_graph(source, {"shop": "string", "day": "timestamp"})) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.parquet", [1]),
        ("a/*/*.parquet", [4, 8]),
        ("./a/**/*.parquet", [4, 8, 2]),
        ("a/{x,z}/4.par*", [4]),
        ("a/[y]", [8]),
        ("**/y/*", [8]),
    ],
)
def test_a_glob_finds_its_files(lake, pattern, expected):
    for name, value in {"1": 1, "a/z2": 2, "a/x/4": 4, "a/y/8": 8, "a/_y/16": 16}.items():
        lake.put(f"{name}.parquet", events(value))
    pieces = lake.pieces(f"{pattern}?format=parquet")
    assert [piece.rows["v"][0].as_py() for piece in pieces if piece.rows] == expected


@pytest.mark.parametrize("name", ["b.parquet", "b.arrow", "b.arrows"])
def test_a_half_written_file_is_refused_until_it_is_whole(lake, name):
    frame = polars.from_arrow(events(*range(100)))
    write = {"parquet": frame.write_parquet, "arrow": frame.write_ipc}
    whole = write.get(name[2:], frame.write_ipc_stream)
    whole(lake.folder / "whole")
    content = (lake.folder / "whole").read_bytes()
    lake.put("all/a.parquet", events(1))
    lake.write(f"all/{name}", content[:-20])
    with pytest.raises(cutline.DataError, match=f"all/{name} is cut short"):
        lake.totals("all")
    assert {piece.mark.name for piece in lake.pieces("all", follows=True)} == {"all/a.parquet"}
    lake.write(f"all/{name}", content)
    assert lake.totals("all") == [101, 4951, 99]


def test_damage_is_named(lake):
    content = bytearray(parquet_bytes(events(*range(1000)), write_page_checksum=True))
    content[len(content) // 2] ^= 1
    lake.write("a.parquet", bytes(content))
    with pytest.raises(cutline.CutlineError, match=r"cannot read a\.parquet.*CRC"):
        lake.totals("a.parquet")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("none.parquet", "none.parquet has no data file"),
        ("text.parquet", "text.parquet is not a Parquet file"),
        ("text.parquet?format=arrow", "text.parquet is not an Arrow file"),
        ("a.parquet?colour=red", 'cannot have the option "colour"'),
        ("a.parquet?on_removal=drop", "on_removal is one of keep, not"),
        ("delta", "delta is a Delta table"),
        ("ice?format=parquet", "ice is an Iceberg table"),
    ],
)
def test_a_wrong_source_is_refused(lake, source, message):
    for name in ("a", "delta/a", "ice/data/a"):
        lake.put(f"{name}.parquet", events(1))
    for name in ("text.parquet", "delta/_delta_log/0.json", "ice/metadata/1.metadata.json"):
        lake.write(name, "k,v\n1,2\n")
    with pytest.raises(cutline.CutlineError, match=message):
        lake.totals(source)


def test_a_bad_row_is_named_and_may_be_quarantined(lake):
    lake.put("a.parquet", pa.table({"k": [1, 1, 1], "v": ["1", "x", "4"]}), row_group_size=1)
    with pytest.raises(cutline.DataError, match=r'a\.parquet.*2: column v: "x"'):
        lake.totals("a.parquet")
    lake.store = "other"
    graph = events_graph("a.parquet", {"v": "int"}, "sum(v) as total", on_error="quarantine")
    assert lake.values(graph) == {1: [5]}


def test_discover_writes_a_graph_that_reads_a_lake(lake):
    orders = {"user_id": [1, 2] * 10, "amount": [1.5] * 20, "shop": ["a", "b"] * 10}
    lake.put("lake/users.parquet", pa.table({"id": [1, 2], "home": [{"city": "Oslo"}] * 2}))
    deltalake.write_deltalake(lake.folder / "lake/orders", pa.table(orders), partition_by="shop")
    values = lake.values(yaml.safe_load(lake.run("discover", "lake", "--parent", "users").stdout))
    assert values[1][0] == "Oslo" and 15.0 in values[1] and lake.records == 22


def test_a_folder_of_tables_is_told_from_a_table_of_parts(lake):
    for name in ("part-0", "part-1", "north", f"{uuid.uuid4().hex}-0"):
        lake.put(f"shop/orders/{name}.parquet", events(1))
    lake.put("shop/visits/day=1/a.parquet", events(1))
    lake.put("shop/users.parquet", pa.table({"id": [1]}))
    lake.put("shop/users_old.parquet", pa.table({"id": [1]}))
    for month in (1, 2):
        lake.put(f"shop/items_2025-0{month}.parquet", events(month))
    assert lake.connector("shop/orders").tables() is lake.connector("shop/visits").tables() is None
    tables = {table.name: table.options for table in lake.connector("shop").tables()}
    assert sorted(tables) == ["items", "orders", "users", "users_old", "visits"]
    assert lake.totals(f"shop?format=parquet&table={tables['items']['table']}") == [2, 3, 2]


def test_bytes_in_a_list_are_its_text(lake):
    lake.put("a.parquet", pa.table({"v": [["é".encode(), b"\xff"]]}))
    assert lake.pieces("a.parquet")[0].rows["v"].to_pylist() == [r'["é","\\xff"]']


def test_a_renamed_column_makes_bad_records_until_both_its_paths_are_given(lake):
    def graph(v, **more):
        return events_graph("all", {"v": v}, "sum(v) as total", **more)

    lake.put("all/1.parquet", events(1))
    lake.put("all/2.parquet", pa.table({"k": [1], "value": [2]}))
    with pytest.raises(cutline.DataError, match=r"2\.parquet:1: .*`path: \[v, value\]`"):
        lake.values(graph("int"))
    assert lake.values(graph("int", on_error="quarantine")) == {1: [1]}
    both = graph({"type": "int", "path": ["v", "value"]}, on_error="quarantine")
    assert lake.values(both, retry_rejects=True) == {1: [3]}


def test_an_optional_column_may_be_in_no_file(lake):
    lake.put("a.parquet", events(1))
    graph = events_graph("a.parquet", {"w": {"type": "int", "optional": True}}, "count(w) as n")
    assert lake.values(graph) == {1: [0]}


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_only_the_files_in_the_log_of_spark_s_streaming_sink_count(lake, format):
    def log(name, *values):
        paths = (f"file:///elsewhere/day=1/part%20{value}.{format}" for value in values)
        lines = [json.dumps({"path": path, "action": "add"}) for path in paths]
        lake.write(f"all/a/_spark_metadata/{name}", "\n".join(["v1", *lines]))

    def put(name, value):
        content = parquet_bytes(events(value)) if format == "parquet" else f"k,v\n1,{value}\n"
        lake.write(f"all/{name} {value}.{format}", content)

    for value in (1, 2, 4, 8):
        put("a/day=1/part", value)
    log("3", 4)
    log("9.compact", 1, 2)
    log("10", 8)
    put("uncommitted/part", 16)
    lake.write("all/uncommitted/_spark_metadata/.0.tmp", "")
    for number, source in enumerate(["all", "all/a", "all/a/day=1", f"all/*/*/*.{format}"]):
        lake.store = f"store{number}"
        assert lake.totals(source) == [3, 11, 8]


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_an_infinite_time_is_null_where_it_is_listed_and_else_bad(lake, kind):
    rows = "values (1, 'infinity'), (2, '-infinity'), (3, '2025-01-01 12:00:00+00')"
    query = f"select id, t::{kind} as t from ({rows}) as given(id, t)"
    duckdb.connect().sql(f"copy ({query}) to '{lake.folder}/a.parquet'")

    def times(*nulls):
        return lake.values(table_graph("a.parquet", {"t": "timestamp"}, null_values=list(nulls)))

    with pytest.raises(cutline.DataError, match=r"a\.parquet:2: .*-infinity .*`null_values`"):
        times("infinity")
    known = NOON.replace(hour=0) if kind == "date" else NOON
    assert times("infinity", "-infinity") == {1: [None], 2: [None], 3: [known]}


@pytest.mark.parametrize("path", ["extra", "extra.value", "around"])
def test_a_variant_is_refused_by_name(lake, path):
    variant = {"metadata": b"\1\0\0", "value": b"\14\7"}
    lake.put("a.parquet", events(1, extra=[variant], around=[{"items": [variant]}]))
    assert lake.totals("a.parquet") == [1, 1, 1]
    with pytest.raises(cutline.DataError, match=f'"{path}" is a variant'):
        lake.pieces("a.parquet", [path])


def test_an_encrypted_column_is_refused_and_the_others_are_read(lake):
    class Plain(encryption.KmsClient):
        def wrap_key(self, key, master):
            return base64.b64encode(key)

    how = encryption.EncryptionConfiguration("f", column_keys={"c": ["v"]}, plaintext_footer=True)
    keys = encryption.CryptoFactory(lambda settings: Plain())
    for name, rows in {"a": events(1, 2), "b": events(3, 4)}.items():
        properties = keys.file_encryption_properties(encryption.KmsConnectionConfig(), how)
        lake.put(f"{name}.parquet", rows, encryption_properties=properties)
    with pytest.raises(cutline.DataError, match=r'"v" of a\.parquet is encrypted'):
        lake.totals("a.parquet")
    assert lake.values(events_graph("*.parquet", {}, "count(*) as n")) == {1: [4]}


def test_a_footer_that_counts_no_rows_does_not_hide_them(lake):
    content = parquet_bytes(events(*range(37)))
    counted, uncounted = b"\x16\x4a\x19\x1c", b"\x16\x00\x19\x1c"  # And then one row group.
    assert content.count(counted) == 1
    lake.write("a.parquet", content.replace(counted, uncounted))
    assert lake.totals("a.parquet") == [37, 666, 36]


def test_a_binary_key_may_be_read_as_hex(lake):
    lake.put("a.parquet", pa.table({"k": pa.array([b"\xff\x00"], pa.binary(2))}))
    with pytest.raises(cutline.DataError, match=r"\?binary=hex"):
        lake.values(events_graph("a.parquet", {}, "count(*) as n", key="string"))
    graph = events_graph("a.parquet?binary=hex", {}, "count(*) as n", key="string")
    assert lake.values(graph) == {"ff00": [1]}


@pytest.mark.parametrize("kind", [pa.decimal64(18, 2), pa.decimal128(20, 2), pa.decimal256(50, 2)])
def test_a_decimal_too_large_for_a_float_is_an_exact_int(lake, kind):
    table = pa.table({"k": [1], "v": pa.array([Decimal(2**53 + 1)], kind)})
    pyarrow.feather.write_feather(table, lake.folder / "a.arrow")
    assert lake.totals("a.arrow")[1] == 2**53 + 1
