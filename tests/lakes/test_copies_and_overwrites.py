"""Which files count when some repeat others, or have taken their place."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import zipfile

import pyarrow as pa
import pyarrow.feather
import pytest

import cutline
from cutline._connectors.connector import Mark
from tests.lakes.lake import events, placed
from tests.support.program import events_graph

ON_S3 = pytest.mark.xdist_group("object_store")


def on_days(*days, v=1):
    return events(*[v] * len(days), at=[f"2025-01-{day:02}" for day in days])


def dated_totals(lake, source, **how):
    columns, reduce = {"v": "int", "at": "timestamp"}, "count(*) as n, sum(v) as total"
    return lake.values(events_graph(source, columns, reduce, date_key="at"), **how)[1]


def people(*ids, v=0):
    return pa.table({"id": ids, "v": [v] * len(ids)})


def test_a_duplicate_a_link_and_a_recompressed_file_count_once(lake):
    original = lake.put("all/b.parquet", events(1, 2))
    shutil.copy(original, lake.folder / "all/c.parquet")
    assert lake.totals("all") == [2, 3, 2]
    (lake.folder / "all/a.parquet").symlink_to("c.parquet")
    lake.put("all/d.parquet", events(1, 2), compression="gzip", row_group_size=1)
    assert lake.totals("all") == [2, 3, 2]
    original.unlink()
    lake.put("all/e.parquet", events(4))
    assert lake.totals("all") == lake.totals("all") == [3, 7, 4]


def test_files_that_differ_in_a_partition_or_an_undeclared_column_both_count(lake):
    for shop in "ab":
        for number in (1, 2):
            lake.put(f"all/shop={shop}/{number}.parquet", events(1, order=[number]))
    assert lake.totals("all") == [4, 4, 1]


def test_a_file_with_the_size_and_ending_of_another_is_neither_its_copy_nor_its_move(lake):
    def save(name, second):
        table = events(0, second, *[0] * 40_000)
        pyarrow.feather.write_feather(table, lake.write(f"all/{name}.arrow", ""), "uncompressed")

    save("a", 1)
    save("b", 2)
    assert lake.totals("all")[1] == 3
    (lake.folder / "all/b.arrow").unlink()
    save("c", 4)
    assert lake.totals("all?on_removal=keep")[1] == 7


def test_rotation_goes_on_unasked_despite_a_late_record(lake):
    old = lake.put("all/1.parquet", on_days(1, 2, 3, 4))
    dated_totals(lake, "all")
    old.unlink()
    lake.put("all/2.parquet", on_days(3, 5, 6, 7))
    assert (dated_totals(lake, "all"), lake.warnings) == ([8, 8], "")


@pytest.mark.parametrize(("answer", "expected"), [("rebuild", [3, 13]), ("keep_both", [6, 16])])
def test_an_overwrite_stops_before_any_new_file_is_stored(lake, answer, expected):
    old = lake.put("all/part-a.parquet", on_days(1, 5, 9))
    dated_totals(lake, "all")
    old.unlink()
    lake.put("all/part-b.parquet", on_days(20))
    lake.put("all/part-c.parquet", on_days(1, 9, v=6))
    with pytest.raises(cutline.DataError, match=r"part-a.*part-c.* same dates.*rebuild.*keep_both"):
        dated_totals(lake, "all")
    with cutline.Session(lake.folder / "store") as session:
        assert session.export("2030-01-01").to_arrow()["e_n"].to_pylist() == [3]
    assert dated_totals(lake, "all", **{answer: "events"}) == dated_totals(lake, "all") == expected


def test_an_overwrite_with_fewer_records_may_be_rebuilt_and_a_rotation_may_not(lake):
    old = lake.put("all/a.parquet", on_days(1, 5, 9))
    dated_totals(lake, "all")
    old.unlink()
    new = lake.put("all/b.parquet", on_days(20))
    with pytest.raises(cutline.DataError, match="now has 1 records"):
        dated_totals(lake, "all", rebuild="events")
    new.unlink()
    lake.put("all/c.parquet", on_days(1, 9))
    assert dated_totals(lake, "all", rebuild="events") == [2, 2]


def test_a_rebuild_does_not_lose_a_rotated_file_however_many_records_have_come(lake):
    old = lake.put("all/a.parquet", on_days(1))
    dated_totals(lake, "all")
    old.unlink()
    lake.put("all/b.parquet", on_days(5, 6, 7))
    with pytest.raises(cutline.CutlineError, match=r"a\.parquet was read before and is gone; put"):
        dated_totals(lake, "all", rebuild="events")
    lake.put("all/renamed.parquet", on_days(1))
    assert dated_totals(lake, "all", rebuild="events") == [4, 4]


@pytest.mark.parametrize("days", [[(1, 2, 3, 4), (3, 5, 6, 7), (8,)], [(1,), (1, 1), (2,)]])
def test_a_file_may_be_rotated_away_after_later_ones_were_read(lake, days):
    for number, each in enumerate(days):
        lake.put(f"all/{number}.parquet", on_days(*each))
        before = dated_totals(lake, "all")
    (lake.folder / "all/0.parquet").unlink()
    assert dated_totals(lake, "all") == before


@pytest.mark.parametrize("is_dated", [False, True])
def test_an_overwrite_whose_new_files_came_first_is_refused_once_the_old_go(lake, is_dated):
    def count(**how):
        return (dated_totals(lake, "all", **how) if is_dated else lake.totals("all", **how))[0]

    old = lake.put("all/a.parquet", on_days(1, 2, 3, 4))
    count()
    lake.put("all/b.parquet", on_days(1, 3, v=2))
    lake.put("all/c.parquet", on_days(2, 4, 5, v=2))
    count()
    old.unlink()
    with pytest.raises(cutline.DataError, match=r"a\.parquet was read before and is gone, and"):
        count()
    assert count(rebuild="events") == 5


def test_an_overwrite_is_noticed_after_a_run_that_saw_only_the_deletion(lake):
    old = lake.put("all/day=1/a.parquet", on_days(1, 1))
    lake.put("all/day=2/a.parquet", on_days(2))
    dated_totals(lake, "all")
    old.unlink()
    lake.put("all/day=3/a.parquet", on_days(3))
    assert dated_totals(lake, "all") == [4, 4]
    lake.put("all/day=1/b.parquet", on_days(1, 1, v=2))
    with pytest.raises(cutline.DataError, match="covers the same dates"):
        dated_totals(lake, "all")


@pytest.mark.parametrize("is_seen_beside_its_parts", [False, True])
def test_a_compaction_is_refused(lake, is_seen_beside_its_parts):
    parts = [lake.put(f"all/{day}.parquet", on_days(day, day + 1)) for day in (1, 3)]
    dated_totals(lake, "all")
    lake.put("all/whole.parquet", on_days(1, 2, 3, 4))
    if is_seen_beside_its_parts:
        dated_totals(lake, "all")
    for part in parts:
        part.unlink()
    with pytest.raises(cutline.DataError, match=r"1\.parquet, all/3\.parquet were read before"):
        dated_totals(lake, "all")
    assert dated_totals(lake, "all", rebuild="events") == [4, 4]


def test_a_moved_folder_goes_on_and_another_is_refused_whatever_its_dates(lake):
    lake.put("a/1.parquet", on_days(1, 2))
    dated_totals(lake, "a")
    shutil.copytree(lake.folder / "a", lake.folder / "b")
    lake.put("b/2.parquet", on_days(3))
    assert (dated_totals(lake, "b"), lake.records) == ([3, 3], 1)
    lake.put("c/1.parquet", on_days(9))
    with pytest.raises(cutline.DataError, match=r"has records from b/1\.parquet, b/2\.parquet"):
        dated_totals(lake, "c")
    assert dated_totals(lake, "c", rebuild="events") == [1, 1]


def test_parquet_in_the_place_of_text_is_refused(lake):
    lake.write("a.csv", "k,v\n1,1\n")
    lake.put("a.parquet", events(2))
    lake.totals("a.csv")
    with pytest.raises(cutline.DataError, match=r"has records from a\.csv"):
        lake.totals("a.parquet")
    assert lake.totals("a.parquet", keep_both="events") == lake.totals("a.parquet") == [2, 3, 2]


def test_a_rewritten_file_of_a_parent_replaces_its_own_rows_only(lake):
    lake.put("all/b.parquet", people(9))
    for ids in ([1, 2, 3], [1, 3], [1, 2, 3], [1]):
        lake.put("all/a.parquet", people(*ids))
        assert lake.latest("all").keys() == {*ids, 9}
    lake.put("all/a.parquet", people(2))
    assert lake.latest("all?on_removal=keep").keys() == {1, 2, 9}


def test_the_rows_of_a_parent_s_file_that_were_kept_stay(lake):
    path = lake.put("all/a.parquet", people(1, 2))
    lake.latest("all")
    lake.put("all/a.parquet", people(2, 3, v=1))
    assert lake.latest("all", keep_both="things") == lake.latest("all") == {1: 0, 2: 1, 3: 1}
    lake.put("all/a.parquet", people(4, v=2))
    assert lake.latest("all") == {1: 0, 2: 0, 4: 2}
    path.unlink()
    lake.put("all/b.parquet", people(5))
    with pytest.raises(cutline.DataError, match="is gone; drop"):
        lake.latest("all")


@pytest.mark.parametrize(("answer", "expected"), [("rebuild", {2}), ("keep_both", {1, 2})])
def test_a_removed_file_of_a_parent_is_refused(lake, answer, expected):
    old = lake.put("all/a.parquet", people(1))
    lake.put("all/b.parquet", people(2))
    lake.latest("all")
    old.unlink()
    with pytest.raises(cutline.DataError, match=r"a\.parquet was read before and is gone; drop"):
        lake.latest("all")
    assert lake.latest("all", **{answer: "things"}).keys() == lake.latest("all").keys() == expected


def test_a_rewritten_parent_may_be_widened_and_forgotten_in(lake):
    lake.put("a.parquet", people(1, 2, 3))
    lake.latest("a.parquet", slice=cutline.EntityFilter([1]))
    lake.put("a.parquet", people(1, 3, v=1))
    lake.latest("a.parquet")
    assert lake.latest("a.parquet", slice=cutline.EntityFilter([1, 2, 3])) == {1: 1, 3: 1}
    lake.run("forget", 1)
    assert lake.latest("a.parquet") == {3: 1}


def test_marks_of_the_first_release_go_on(lake):
    lake.put("a.parquet", events(1, 2, 4))
    saved = ["a.parquet", 700, 0, True, "0" * 16, "d2288b745569799c", True]
    marks = [Mark("a.parquet", 0, 3, json.dumps(saved))]
    assert placed(lake.pieces("a.parquet", marks=marks)) == [("a.parquet", 0, 3, 4)]
    lake.put("a.parquet", events(1, 3, 4))
    with pytest.raises(cutline.DataError, match="was rewritten"):
        lake.pieces("a.parquet", marks=marks)


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)
    return file.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@ON_S3
def test_packed_objects_are_read_and_count_once_beside_their_originals(lake, bucket):
    for value, (extension, pack) in enumerate(PACKERS.items()):
        bucket.put(f"{value}.csv.{extension}", pack(b"k,v\n1,%d\n" % value))
        bucket.put(f"log.csv.1.{extension}", pack(b"k,v\n1,100\n"))
    assert lake.totals(bucket.url)[:2] == [6, 110]
    bucket.put("log.csv.1", b"k,v\n1,100\n")
    assert lake.totals(bucket.url)[:2] == [6, 110]
    bucket.put("orders.zip", zipped(b"k,v\n1,1000\n"))
    assert lake.totals(bucket.url)[:2] == [7, 1110]


@ON_S3
def test_a_packed_copy_that_is_cut_off_is_named(lake, bucket):
    text = b"k,v\n" + b"".join(b"1,%d\n" % value for value in range(20_000))
    bucket.put("a.csv", text)
    bucket.put("a.csv.gz", gzip.compress(text)[:-100])
    with pytest.raises(cutline.DataError, match=r"a\.csv\.gz.* is cut off"):
        lake.totals(bucket.url)


@ON_S3
def test_a_log_on_s3_is_copied_packed_and_started_again(lake, bucket):
    bucket.put("log.csv", b"k,v\n1,1\n")
    lake.totals(bucket.url)
    bucket.put("log.csv.1", b"k,v\n1,1\n1,2\n")
    assert lake.totals(bucket.url)[:2] == lake.totals(bucket.url)[:2] == [2, 3]
    bucket.put("log.csv", b"k,v\n1,4\n")
    bucket.put("log.csv.1.gz", gzip.compress(b"k,v\n1,1\n1,2\n"))
    assert lake.totals(bucket.url)[:2] == [3, 7]
    bucket.files.delete_file(f"{bucket.path}/log.csv.1")
    assert lake.totals(bucket.url)[:2] == [3, 7]
    bucket.files.move(f"{bucket.path}/log.csv", f"{bucket.path}/log.csv.2")
    bucket.put("log.csv", b"k,v\n1,8\n")
    assert lake.totals(bucket.url)[:2] == lake.totals(bucket.url)[:2] == [4, 15]


@ON_S3
def test_an_object_that_changes_far_from_its_end_is_not_taken_for_the_same(lake, bucket):
    rest = b"1,0\n" * 70_000
    bucket.put("a.csv", b"k,v\n1,0\n1,1\n" + rest)
    lake.totals(bucket.url)
    bucket.put("a.csv", b"k,v\n1,0\n1,2\n" + rest + b"1,0\n")
    with pytest.raises(cutline.DataError, match="was rewritten"):
        lake.totals(bucket.url)


@ON_S3
def test_text_on_s3_has_partitions_arrays_and_the_options_of_local_text(lake, bucket):
    for key in (1, 2):
        bucket.put(f"parts/k={key}/a.csv", b"v\n5\n")
    bucket.put("parts/k=2/b.json", b'[{"v": 1},\n {"v": 2}]')
    bucket.put("bare.tsv", b'1\t"a\t3\n1\tb\n')
    graph = events_graph(f"{bucket.url}/parts", {"v": "int"}, "sum(v) as total")
    assert lake.values(graph) == {1: [5], 2: [8]}
    lake.store = "bare"
    source = f"{bucket.url}/bare.tsv?header=no&quote=none&short_rows=null"
    graph = events_graph(source, {"note": "string", "v": "int"}, "min(note) as a, sum(v) as b")
    assert lake.values(graph) == {1: ['"a', 3]}


@ON_S3
def test_an_empty_object_does_not_erase_a_table(lake, bucket):
    bucket.put("people.csv", b"id,v\n1,1\n")
    lake.latest(f"{bucket.url}/people.csv")
    bucket.put("people.csv", b"")
    with pytest.raises(cutline.DataError, match="had rows and is now empty"):
        lake.latest(f"{bucket.url}/people.csv")


@pytest.mark.parametrize("is_dated", [True, False])
def test_an_export_is_overwritten_from_a_partition_that_no_column_reads(lake, is_dated):
    def count(**how):
        return (dated_totals(lake, "all", **how) if is_dated else lake.totals("all", **how))[0]

    old = lake.put("all/export=1/a.parquet", on_days(1, 5))
    count()
    old.unlink()
    lake.put("all/export=2/a.parquet", on_days(1, 5, 9))
    with pytest.raises(cutline.DataError, match=r"export=1.*export=2.* same"):
        count()
    assert count(rebuild="events") == 3


def test_a_file_that_is_edited_beside_its_backup_stops_ingest(lake):
    original = lake.put("all/a.parquet", on_days(1, 5))
    dated_totals(lake, "all")
    backup = shutil.copy(original, lake.folder / "all/a_old.parquet")
    lake.put("all/a.parquet", on_days(1, 6))
    with pytest.raises(cutline.DataError, match=r"a\.parquet repeats records of .*a_old"):
        dated_totals(lake, "all")
    backup.unlink()
    assert dated_totals(lake, "all", rebuild="events") == [2, 2]
