"""CSV and JSON Lines files: as people save them, as they grow, and when they are wrong."""

import gzip

import pytest

from tests.support.program import events_graph, table_graph

COLUMNS = {"full_name": "string", "score": "float"}
CLEAN = 'id,full_name,score\n1,Zoë,1.5\n2,"b, ""c""",\n'
EXPECTED = {1: ["Zoë", 1.5], 2: ['b, "c"', None]}


@pytest.mark.parametrize(
    ("source", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.csv", CLEAN.rstrip()),
        ("a.csv", 'id,full_name,score\n1,Zoë,1.5,\n2,"b, ""c""",,\n'),
        ("a.csv", 'id, full_name, score\n1, Zoë, 1.5\n2, "b, ""c""", \n'),
        ("a.csv", "Scores, 2024\n\n" + CLEAN.replace("1.5\n", "1.5\n,,\n \n")),
        ("a.csv", 'sep=;\n ID ;Full Name;SCORE;note\n1;Zoë; 1.5\n2;"b, ""c""";NA;"two\nlines"\n'),
        ("a.csv?decimal=comma", 'id;full_name;score\n1;Zoë;1,5\n2;"b, ""c""";\n'),
        ("a.tsv", 'score\tid\tfull_name\n1.5\t1.0\tZoë\nNaN\t2\tb, "c"\n'),
        ("a.csv?encoding=windows-1252", CLEAN.encode("cp1252")),
        ("a.txt?encoding=utf-16&format=csv", CLEAN.encode("utf-16")),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        (
            "a.jsonl",
            (
                '\ufeff{"id":1,"full_name":"Zo\\u00eb","score":1.5}\r\n\n '
                '{"id":"2","full_name":"b, \\"c\\"","score":NaN,"x":[{}]}'
            ),
        ),
    ],
)
def test_every_saved_form_gives_the_clean_result(project, source, content):
    project.write(source.split("?")[0], content)
    project.graph(table_graph(source, COLUMNS))
    assert project.snapshot() == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "mentions"),
    [
        ("a.csv", CLEAN.encode("cp1252"), ["a.csv:2", "full_name", "?encoding="]),
        ("a.csv", CLEAN.encode("utf-16"), ["UTF-16", "?encoding=utf-16"]),
        ("a.csv", "id\tfull_name\tscore\n1\ta\t1,5\n", ["a.csv:2", "1,5", "?decimal=comma"]),
        ("a.csv", "id,full_name,score\n1,a,1,5\n", ["a.csv:2", "4 fields"]),
        ("a.csv", "id,full_name,score,note\n1,a,1,5,\n2,b,2,\n", ["a.csv:2", "5 fields"]),
        ("a.csv", "id,full_name,score\n1,a\n", ["a.csv:2", "score", "stops short"]),
        ("a.csv", "id,full_name,scor\n1,a,2\n", ['no column "score"', '"scor"']),
        ("a.csv", "id,full\u00a0name,score\n", ["full\\xC2\\xA0name", "`path`"]),
        ("a.csv", "id,full_name,score,score\n", ["twice"]),
        ("a.csv?encoding=utf-16", CLEAN.encode("utf-16")[:-1], ["a.csv", "cut off"]),
        ("a.csv", 'id,full_name,score\n1,"a\nb",2\n2,"open,3\n3,c,4\n', ["a.csv:4", "quote"]),
        ("a.csv", 'id,full_name,score\n1,"open,3\n2,"c",4\n', ["a.csv:2", "quote"]),
        ("a.csv", "id,full_name,score\n,a,2\n", ["a.csv:2", "primary key is NULL"]),
        ("a.csv", "id,full_name,score\n9223372036854775808,a,2\n", ["a.csv:2", "not an int"]),
        pytest.param(
            "a.csv",
            "id,full_name,score\n1," + "a" * 2**24 + ",2\n",
            ["a.csv:2", "16 MiB"],
            id="long",
        ),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], ["a.csv.gz", "cut off"]),
        ("a.jsonl", '{"id":1}\n{"id":2\n', ["a.jsonl:2", "JSON"]),
        ("a.jsonl", '{"id":1}{"id":2}\n', ["a.jsonl:1", "more follows"]),
        ("a.jsonl", '{"id":1,"full_name":oops}\n', ["a.jsonl:1", "oops"]),
        ("a.json", '[{"id":1}', ["a.json:1", "cut off"]),
    ],
)
def test_a_wrong_file_is_refused_with_its_place_and_cause(project, name, content, mentions):
    project.write(name.split("?")[0], content)
    project.graph(table_graph(name, COLUMNS))
    message = project.refusal("ingest")
    assert [word for word in mentions if word not in message] == [], message


def test_nulls_and_empty_strings_are_told_apart(project):
    project.write("a.csv", 'id,full_name,score\n1,,NULL\n2,"",\\N\n3,NA,N/A\n4,-,-\n')
    project.graph(table_graph("a.csv", COLUMNS, null_values=["-"]))
    assert project.snapshot() == {1: [None, None], 2: ["", None], 3: ["NA", None], 4: [None, None]}


def test_json_paths_reach_into_objects_and_keep_every_digit(project):
    project.write(
        "a.jsonl",
        (
            '{"id":9007199254740993,"p":{"q":{"r":true},"s":[1, '
            '2]},"a.b":"flat"}\n{"id":"7","p":null}\n'
        ),
    )
    paths = {
        "r": ("bool", "p.q.r"),
        "q": ("string", "p.q"),
        "s": ("string", "p.s"),
        "f": ("string", "a.b"),
    }
    project.graph(
        table_graph(
            "a.jsonl", {name: {"type": kind, "path": path} for name, (kind, path) in paths.items()}
        )
    )
    assert project.snapshot() == {2**53 + 1: [True, '{"r":true}', "[1, 2]", "flat"], 7: [None] * 4}


@pytest.fixture
def counter(project):
    project.graph(events_graph("data", {"x": "int"}, ["count(*) as n", "last(x) as x"]))
    return project


def test_reruns_read_only_what_is_new(counter):
    counter.write("data/b.csv", "k,x\n1,1\n1,2")
    assert counter.snapshot() == counter.snapshot() == {1: [2, 2]}
    counter.write("data/b.csv", "\n1,3\n", "a")
    counter.write("data/a.jsonl", '{"k":1,"x":9}\n')
    counter.write("data/_SUCCESS", "")
    assert counter.snapshot() == {1: [4, 3]}


def test_a_moved_or_zipped_file_does_not_count_twice(counter):
    first, second = (
        counter.write("data/a.csv", "k,x\n1,1\n"),
        counter.write("data/b.csv", "k,x\n1,22\n"),
    )
    counter.run("ingest")
    first.rename(first.with_name("renamed.csv"))
    counter.write("data/old/b.csv.gz", gzip.compress(second.read_bytes()))
    second.unlink()
    assert counter.snapshot() == counter.snapshot() == {1: [2, 22]}


@pytest.mark.parametrize("rewritten", ["k,x\n1,7\n1,2", "k,x\n1,1\n", "k,x\n1,1\n1,25\n"])
def test_a_rewritten_file_of_events_is_refused(counter, rewritten):
    counter.write("data/a.csv", "k,x\n1,1\n1,2")
    counter.run("ingest")
    counter.write("data/a.csv", rewritten)
    assert "data/a.csv was rewritten" in counter.refusal("ingest")


def test_a_rerun_after_a_fix_loses_and_repeats_nothing(counter):
    counter.limits = {"source_rows": 2, "commit_ms": 0}
    text = "k,x\n" + "1,1\n" * 5 + "1,oops\n1,3\n"
    counter.write("data/a.csv", text)
    assert "a.csv:7" in counter.refusal("ingest")
    assert "did not finish" in counter.refusal("export")
    counter.write("data/a.csv", text.replace("oops", "2"))
    assert counter.snapshot() == {1: [7, 3]}


def test_quarantine_keeps_each_bad_record_whole_and_once(project):
    project.write("a.csv", "k,x\n1,1\n1,oops\n1,9223372036854775807\n1,2\n")
    project.graph(
        events_graph(
            "*.csv",
            {"x": "int"},
            ["sum(y) as y"],
            annotations=["x + 1 as y"],
            on_error="quarantine",
        )
    )
    assert project.snapshot() == project.snapshot() == {1: [5]}
    rejects = project.rows("rejects")
    assert [(row["where"], row["record"]) for row in rejects] == [
        ("a.csv:3", "1,oops\n"),
        ("a.csv:4", "1,9223372036854775807\n"),
    ]
    assert "overflow" in rejects[1]["reason"]


def test_variables_are_expanded_but_never_stored(project):
    project.write("hidden-name/a.csv", CLEAN)
    project.graph(table_graph("${FOLDER}/a.csv", COLUMNS))
    assert "FOLDER is not set" in project.refusal("ingest", status=2)
    project.variables = {"FOLDER": "hidden-name"}
    project.run("ingest")
    project.variables = {}
    assert len(project.rows("export")) == 2


def test_a_log_that_grows_and_is_rotated_counts_each_record_once(counter):
    data = counter.folder / "data"
    counter.write("data/log.csv", "k,x\n1,1\n")
    for turn in (1, 2, 3):
        counter.run("ingest", *(["--slice-keys", 2] if turn == 1 else []))
        counter.write("data/log.csv", f"1,{turn}0\n", "a")
        for age in range(turn - 1, 0, -1):
            (data / f"log.{age}.csv").rename(data / f"log.{age + 1}.csv")
        (data / "log.csv").rename(data / "log.1.csv")
        counter.write("data/log.csv", f"k,x\n1,{turn}00\n")
    assert counter.snapshot("--slice-percent", 100) == counter.snapshot() == {1: [7, 300]}


def test_a_table_that_is_changed_back_is_read_again(project):
    project.graph(table_graph("a.csv", {"x": "int"}))
    for value in (1, 22, 1):
        project.write("a.csv", f"id,x\n1,{value}\n")
        assert project.snapshot() == {1: [value]}


def test_an_option_is_not_cut_short_at_a_nul(project):
    project.write("a.csv", "k\n1\n")
    project.graph(events_graph("a.csv?encoding=utf-8%00x", {}, "count(*) as n"))
    assert "encoding holds %00" in project.refusal("ingest", status=2)
