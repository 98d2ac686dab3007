"""Ids that were floats on their way here, as pandas makes of a column that has a gap."""

import json
from decimal import Decimal

import pyarrow
import pytest

import cutline
from tests.support.program import events_graph
from tests.system.test_avro_files import container, record_of

ROUNDED = "is a float too large"


def declare(project, source, key, **more):
    return project.graph(events_graph(source, {}, "count(*) as n", key, **more))


def rounded_places(project):
    return [row["where"] for row in project.rows("rejects") if ROUNDED in row["reason"]]


@pytest.mark.parametrize("key", [int, str])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_text_gives_a_floats_digits_only_while_they_are_exact(project, name, key):
    numbers = ["7.0", "7", f"{2**53 - 1}.0", f"{2**53 + 1}", f"{2**53}.0", "-1.5771348e+18"]
    is_csv = name == "a.csv"
    project.write(
        name, "\n".join(["k", *numbers] if is_csv else [f'{{"k": {n}}}' for n in numbers])
    )
    declare(project, name, "int" if key is int else "string", on_error="quarantine")
    assert project.snapshot() == {key(7): [2], key(2**53 - 1): [1], key(2**53 + 1): [1]}
    assert rounded_places(project) == [f"{name}:{line + is_csv}" for line in (5, 6)]


@pytest.mark.parametrize("key", [int, str])
@pytest.mark.parametrize(("kind", "limit"), [("double", 2**53), ("float", 2**24)])
def test_a_typed_float_gives_its_digits_only_while_they_are_exact(project, kind, limit, key):
    numbers = [7.0, limit - 1.0, float(limit)]
    wanted = {key(7): 1, key(limit - 1): 1}
    project.write("a.avro", container(record_of(k=kind), [{"k": k} for k in numbers]))
    path = declare(project, "a.avro", "int" if key is int else "string", on_error="quarantine")
    frame = pyarrow.table({"k": pyarrow.array(numbers, pyarrow.type_for_alias(kind))})
    with pytest.warns(cutline.CutlineWarning, match="1 of the 3"):
        cutline.Graph.load(path).ingest(project.folder / "of_frame", {"events": frame})
    project.run("ingest")
    for project.store in ("store", "of_frame"):
        rows = project.rows("export", "--cut", "2030-01-01")
        assert {row["t_id"]: row["e_n"] for row in rows} == wanted
        assert len(rounded_places(project)) == 1


def test_a_decimal_is_exact_however_large(project):
    frame = pyarrow.table({"k": [Decimal(f"{2**53 + 1}.00")]})
    cutline.Graph.load(declare(project, "arrow://", "int")).ingest(
        project.folder / "store", {"events": frame}
    )
    assert [row["t_id"] for row in project.rows("export")] == [2**53 + 1]


def test_other_text_stays_as_it_is(project):
    keys = ["007.0", "1.10", "7.00", "1.2.0", "12e3", "1234567e89", "v7.0", "-0.0", ".0"]
    project.write("in/a.csv", "k,s\n" + "".join(f"{key},7.0\n" for key in keys))
    project.write("in/b.jsonl", json.dumps({"k": "8.0", "s": 7.0}))
    project.graph(events_graph("in", {"s": "string"}, "last(s) as s", "string"))
    assert project.snapshot() == {key: ["7.0"] for key in [*keys, "8.0"]}


@pytest.mark.parametrize(("options", "wanted"), [("", {"7": 2}), ("?keys=text", {"7.0": 1})])
def test_spines_and_key_lists_spell_a_key_as_a_source_does(project, options, wanted):
    project.write("a.csv", "k\n7\n7.0\n8\n")
    declare(project, "a.csv" + options, "string")
    project.run("ingest")
    project.write("spine.csv", "id,cut_date\n7.0,2030-01-01\n")
    project.write("list.txt", "7.0\n")
    for flag, name in [
        ("--spine", "spine.csv"),
        ("--slice-keys-file", "spine.csv"),
        ("--slice-keys-file", "list.txt"),
    ]:
        assert {
            row["t_id"]: row["e_n"] for row in project.rows("export", flag, name + options)
        } == wanted


@pytest.mark.parametrize("key", ["int", "string"])
def test_spines_and_key_lists_refuse_a_rounded_id(project, key):
    project.write("a.csv", "k\n7\n")
    declare(project, "a.csv", key)
    project.run("ingest")
    project.write("spine.csv", "id,cut_date\n1.5771348e+18,2030-01-01\n")
    project.write("list.txt", "1.5771348e+18\n")
    for flag, name in [("--spine", "spine.csv"), ("--slice-keys-file", "list.txt")]:
        done = project.attempt("export", flag, name)
        assert done.returncode != 0 and "float" in done.stderr, done.stderr


def test_with_no_store_to_ask_the_graph_says_whether_floats_are_respelled(project):
    project.write("a.csv", "k\n7\n7.0\n")
    project.write("list.txt", "7.0\n")
    declare(project, "a.csv?keys=text", "string")
    assert "?keys=text" in project.refusal("ingest", "--slice-keys-file", "list.txt", status=2)
    assert project.snapshot("--slice-keys-file", "list.txt?keys=text") == {"7.0": [1]}

    project.write("spine.csv", "id,cut_date\n7.0,2030-01-01\n")
    sql = ("--format", "sql", "--dialect", "duckdb")
    for flag, name in [("--spine", "spine.csv"), ("--slice-keys-file", "list.txt")]:
        assert "keys=text keeps such keys" in project.refusal("plan", *sql, flag, name, status=2)
