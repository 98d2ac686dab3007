"""Archives, Hive partitions, and the other things that a folder may hold."""

import bz2
import gzip
import io
import lzma
import random
import zipfile

import fastavro
import pyarrow
import pytest

from tests.support.program import events_graph

RNG = random.Random(1)
VALUES = [RNG.randrange(10**9) for _ in range(30000)]
TEXT = ("k,x\n" + "".join(f"1,{value}\n" for value in VALUES)).encode()


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pyarrow.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zipped({"a.csv": content}),
}


@pytest.fixture
def folder(project):
    project.graph(events_graph("data", {"x": "int"}, ["count(*) as n", "sum(x) as x"]))
    return project


@pytest.mark.parametrize("packing", PACKERS)
def test_a_packed_file_is_read_whole_or_not_at_all(folder, packing):
    packed = PACKERS[packing](TEXT)
    for size in (3, 40, len(packed) // 2, len(packed) - 1):
        folder.write(f"data/a.csv.{packing}", packed[:size])
        assert "damaged or cut off" in folder.refusal("ingest"), size
    folder.write(f"data/a.csv.{packing}", packed)
    assert folder.snapshot() == {1: [len(VALUES), sum(VALUES)]}


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zst"])
def test_packed_parts_that_were_run_together_are_all_read(folder, packing):
    pack = PACKERS[packing]
    folder.write(f"data/a.csv.{packing}", pack(b"k,x\n1,1\n") + pack(b"1,2\n"))
    assert folder.snapshot() == {1: [2, 3]}


@pytest.mark.parametrize(
    ("name", "packed"),
    [
        ("a.csv.gz", gzip.compress(b"k,x\n1,777\n", 0, mtime=0)),
        ("a.zip", zipped({"a.csv": b"k,x\n1,777\n"}, zipfile.ZIP_STORED)),
    ],
    ids=["gz", "zip"],
)
def test_a_changed_byte_fails_the_checksum(folder, name, packed):
    folder.write(f"data/{name}", packed.replace(b"777", b"778"))
    assert "damaged" in folder.refusal("ingest")


@pytest.mark.parametrize("packing", PACKERS)
def test_a_file_that_is_being_packed_counts_once(folder, packing):
    packed = PACKERS[packing](TEXT)
    plain = folder.write("data/a.csv", TEXT)
    for size in (len(packed) // 2, 0, 1, 12, len(packed)):
        folder.write(f"data/a.csv.{packing}", packed[:size])
        folder.run("ingest")
    plain.unlink()
    assert folder.snapshot() == {1: [len(VALUES), sum(VALUES)]}


def test_a_cut_off_archive_of_other_records_is_not_taken_for_its_neighbour(folder):
    folder.write("data/a.csv", "k,x\n1,1\n")
    folder.write("data/a.csv.gz", gzip.compress(b"k,x\n1,2\n1,3\n")[:-4])
    assert "a.csv.gz" in folder.refusal("ingest")


def test_a_zip_has_the_format_of_its_one_data_file(folder):
    extras = {"__MACOSX/._é.jsonl": "\0", "README.txt": "Orders.", "in/": ""}
    folder.write("data/orders.zip", zipped({**extras, "in/é.jsonl": '{"k":1,"x":5}\n'}))
    assert folder.snapshot() == {1: [1, 5]}


def test_a_zip_of_several_files_is_refused(folder):
    folder.write("data/a.csv.zip", zipped({"one.csv": "k,x\n1,1\n", "two.csv": "k,x\n1,2\n"}))
    message = folder.refusal("ingest")
    assert all(word in message for word in ("a.csv.zip", "one.csv", "two.csv", "unzip"))


def avro(records):
    file = io.BytesIO()
    schema = {"type": "record", "name": "r", "fields": [{"name": "x", "type": "long"}]}
    fastavro.writer(file, schema, records)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "x\n5\n"), ("a.jsonl", '{"x":5}\n'), ("a.avro", avro([{"x": 5}]))],
    ids=["csv", "json", "avro"],
)
def test_hive_folders_give_columns_and_keep_equal_files_apart(project, name, content):
    reduce = ["sum(x) as x", "max(_shop) as shop"]
    project.graph(events_graph("data", {"x": "int", "_shop": "string"}, reduce))
    for key, shop in enumerate(["a%2Fb%3D%C3%A9 100%", "__HIVE_DEFAULT_PARTITION__", "7"]):
        project.write(f"data/K={key}/_shop={shop}/{name}", content)
    assert project.snapshot() == {0: [5, "a/b=é 100%"], 1: [5, None], 2: [5, "7"]}
    project.write(f"data/k=one/_shop=7/{name}", content)
    assert '"one"' in project.refusal("ingest")


def test_a_files_own_column_comes_before_its_folders(folder):
    folder.write("data/x=100/a.csv", "k,x\n1,1\n")
    folder.write("data/x=100/b.csv", "k\n1\n")
    assert folder.snapshot() == {1: [2, 101]}


@pytest.mark.parametrize("name", ["b.parquet", "b.xlsx", "part-00000", "a.csv.bak", "b.txt.gz"])
def test_a_folder_with_other_data_is_refused(folder, name):
    folder.write("data/a.csv", "k,x\n1,1\n")
    folder.write(f"data/{name}", "k,x\n1,2\n")
    assert f"data/{name}" in folder.refusal("ingest")


def test_rotated_names_are_read_and_notes_are_not(folder):
    for value, name in enumerate(["log.csv", "log.csv.1", "log.csv-20250101.gz"]):
        folder.write(f"data/{name}", f"k,x\n1,{2**value}\n")
    for name in ("README", "notes.md", "log.csv.md5", "next.csv.tmp", "log.csv~", "_SUCCESS"):
        folder.write(f"data/{name}", "k,x\n1,100\n")
    assert "warning" not in folder.run("ingest").stderr
    assert folder.snapshot() == {1: [3, 7]}
