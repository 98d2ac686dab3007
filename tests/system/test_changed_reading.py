"""One text never has two values in a store, however the graph changes the way that it is read."""

import pyarrow
import pytest

import cutline
from tests.support.program import events_graph


def declare(project, options):
    reduce = ["sum(x) as x", "min(s) as s"]
    project.graph(events_graph("a.tsv" + options, {"x": "float", "s": "string"}, reduce, "string"))


@pytest.mark.parametrize(
    ("before", "now", "wanted"),
    [
        ("", "?decimal=comma", {"7": [1250.0, "é"]}),
        ("?decimal=comma", "?decimal=point", {"7": [1.25, "é"]}),
        ("?decimal=comma", "", {"7": [1.25, "é"]}),
        ("?encoding=cp1252", "", {"7": [1.25, "é"]}),
        ("", "?quote=none", {"7": [1.25, '"é"']}),
        ("", "?keys=text", {"7.0": [1.25, "é"]}),
        ("?keys=text", "", {"7": [1.25, "é"]}),
    ],
)
def test_an_option_that_changes_stored_values_needs_a_rebuild(project, before, now, wanted):
    project.write("a.tsv", 'k\tx\ts\n7.0\t1.250\t"é"\n')
    declare(project, before)
    stored = project.snapshot()
    assert stored != wanted
    declare(project, now)
    refusal = project.refusal("ingest", status=2)
    assert "--rebuild events" in refusal and (before or now)[1:].split("=")[0] in refusal
    assert [row["t_id"] for row in project.rows("export")] == list(stored)
    assert project.snapshot("--rebuild", "events") == wanted


def test_keeping_both_applies_an_option_to_new_records_only(project):
    project.write("a.tsv", "k\tx\ts\n7\t1.250\ta\n")
    declare(project, "")
    project.run("ingest")
    project.write("a.tsv", "7\t1.250\ta\n", "a")
    declare(project, "?decimal=comma")
    assert project.snapshot("--keep-both", "events") == {"7": [1251.25, "a"]}
    assert project.snapshot() == {"7": [1251.25, "a"]}


@pytest.mark.parametrize(
    "options", ["?decimal=point", "?encoding=cp1252", "?quote=multiline", "?short_rows=null"]
)
def test_an_option_that_only_reads_more_may_be_added(project, options):
    project.write("a.tsv", "k\tx\ts\n7\t1.250\ta\n")
    declare(project, "")
    project.run("ingest")
    declare(project, options)
    assert project.snapshot() == {"7": [1.25, "a"]}


@pytest.mark.parametrize("stored", ["2", "2.000"])
def test_a_decimal_comma_mends_rejects_unless_a_stored_number_may_differ(project, stored):
    project.write("a.tsv", f"k\tx\n7\t1,5\n7\t{stored}\n")
    for options in ("", "?decimal=comma"):
        source = "a.tsv" + options
        project.graph(events_graph(source, {"x": "float"}, "sum(x) as x", on_error="quarantine"))
        if not options:
            assert project.snapshot() == {7: [2.0]}
    if stored == "2":
        assert project.snapshot("--retry-rejects") == {7: [3.5]}
    else:
        assert "`decimal`" in project.refusal("ingest", "--retry-rejects", status=2)
        assert project.snapshot("--retry-rejects", "--keep-both", "events") == {7: [3.5]}
        assert project.snapshot("--rebuild", "events") == {7: [2001.5]}


@pytest.mark.parametrize("shop", ["3", "3.0"])
def test_a_stored_column_that_becomes_a_key_matches_or_is_refused(project, shop):
    project.write("a.csv", f"k,shop\n1,{shop}\n")
    project.write("shops.csv", "id,size\n3.0,40\n")
    graph = events_graph("a.csv", {"shop": "string"}, "count(*) as n")
    project.graph(graph)
    project.run("ingest")
    graph["nodes"]["shops"] = {
        "source": "shops.csv",
        "prefix": "s",
        "primary_key": "id",
        "columns": {"id": "string", "size": "int"},
    }
    graph["nodes"]["events"]["reduce"] = "max(s_size) as size"
    graph["edges"].append({"from": "events.shop", "to": "shops.id", "reduce": False})
    project.graph(graph)
    if shop == "3.0":
        assert 'events has stored the key "3.0"' in project.refusal("ingest", status=2)
        project.run("ingest", "--rebuild", "events")
    assert project.snapshot() == {1: [40]}


def test_a_spine_or_a_list_is_not_respelled_away_from_the_store_s_keys(project):
    project.write("a.jsonl", '{"k": "1.0"}\n{"k": "2"}\n')
    project.graph(events_graph("a.jsonl", {}, "count(*) as n", "string"))
    project.run("ingest")
    project.write("spine.csv", "id,cut_date\n1.0,2030-01-01\n2,2030-01-01\n")
    project.write("list.txt", "1.0\n2\n")
    for flag, name in [("--spine", "spine.csv"), ("--slice-keys-file", "list.txt")]:
        assert "?keys=text" in project.refusal("export", flag, name, status=2)
        rows = project.rows("export", flag, name + "?keys=text")
        assert {row["t_id"]: row["e_n"] for row in rows} == {"1.0": 1, "2": 1}
    spine = pyarrow.table({"id": [1.0], "cut_date": ["2030-01-01"]})
    with pytest.raises(cutline.CutlineError, match="as strings"):
        cutline.Session(project.folder / "store").export(spine=spine).to_arrow()


def test_any_source_may_keep_its_floats_as_they_are(project):
    project.write("a.jsonl", '{"k": 7.0}\n')
    project.graph(events_graph("a.jsonl?keys=text", {}, "count(*) as n", "string"))
    assert project.snapshot() == {"7.0": [1]}
    path = project.graph(events_graph("arrow://?keys=text", {}, "count(*) as n", "string"))
    project.store = "of_frame"
    frame = pyarrow.table({"k": [7.0]})
    cutline.Graph.load(path).ingest(project.folder / project.store, {"events": frame})
    assert [row["t_id"] for row in project.rows("export")] == ["7.0"]


@pytest.mark.parametrize(
    ("columns", "more", "changed"),
    [
        ({}, {"timezone": "Asia/Tokyo"}, "timezone"),
        ({}, {"null_values": ["?"]}, "null_values"),
        ({"x": "int"}, {"timezone": "Asia/Tokyo"}, "timezone"),
    ],
)
def test_a_change_that_needs_a_rebuild_is_named(project, columns, more, changed):
    project.write("a.csv", "k,at,x\n1,2025-01-01,1\n")
    count = "count(*) as n"
    project.graph(events_graph("a.csv", {"at": "timestamp"}, count, date_key="at"))
    project.run("ingest")
    project.graph(
        events_graph("a.csv", {"at": "timestamp", **columns}, count, date_key="at", **more)
    )
    assert f"its {changed} changed" in project.refusal("ingest", status=2)
