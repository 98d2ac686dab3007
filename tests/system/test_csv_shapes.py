"""CSV files with stray quotes, values of several lines, no header, or short rows."""

import csv
import io
import random

import pytest

from tests.support.program import events_graph, table_graph
from tools.service import eventually

TOTALS = ["count(*) as n", "sum(x) as x"]


def quarantining(source):
    return events_graph(source, {"x": "int"}, TOTALS, on_error="quarantine")


def bad_lines(project):
    return [int(row["where"].split(":")[1]) for row in project.rows("rejects")]


@pytest.mark.parametrize(
    ("notes", "bad"),
    [
        (['"open', "a", "b"], [0]),
        (["a", "b", '"open'], [2]),
        (['"open', "a", '12"', "b"], [0]),
        (['"open', '12"', "b"], [0]),
        (['"open, with a comma', '12"', "b"], [0]),
        (['"open', '"closed"', '"open', '"two\nlines"'], [0, 2]),
        (['"Al" said', "a", 'say "b"'], [0]),
    ],
)
def test_a_stray_quote_costs_one_line_however_the_file_is_split(project, notes, bad):
    lines = [f"1,{2**i},{note}\n" for i, note in enumerate(notes)]
    good = [2**i for i in range(len(notes)) if i not in bad]
    project.graph(quarantining("a.csv"))
    for split in range(1, len(lines) + 1):
        project.store = f"store{split}"
        project.write("a.csv", "k,x,note\n" + "".join(lines[:split]))
        project.run("ingest")
        project.write("a.csv", "".join(lines[split:]), "a")
        assert project.snapshot() == {1: [len(good), sum(good)]}
        assert bad_lines(project) == [i + 2 for i in bad]


def test_a_service_reads_on_past_a_stray_quote(project):
    project.write("a.csv", 'k,x,note\n1,1,a\n1,2,"open\n')
    project.graph(quarantining("a.csv"))
    service = project.serve()
    project.write("a.csv", "1,4,b\n", "a")
    eventually(lambda: service.features(1)["e_x"] == 5)
    assert bad_lines(project) == [3]


def test_a_record_that_an_ingest_found_cut_off_is_mended_by_a_retry(project):
    project.write("a.csv", 'k,x,note\n1,1,"one\ntwo\n')
    project.graph(quarantining("a.csv"))
    project.run("ingest")
    assert bad_lines(project) == [2]
    project.write("a.csv", 'three"\n1,2,a\n', "a")
    assert project.snapshot("--retry-rejects") == {1: [2, 3]}
    assert bad_lines(project) == []


def test_lines_that_each_leave_a_quote_open_are_each_one_bad_record(project):
    project.write("a.csv", "k,x,note\n" + '1",1,"a\n' * 50000 + "1,7,b\n")
    project.graph(quarantining("a.csv"))
    assert project.snapshot() == {1: [1, 7]}
    assert len(bad_lines(project)) == 50000


@pytest.mark.parametrize("order", [("id", "s"), ("s", "id"), ("s", "id", "t"), ("t", "s", "id")])
def test_prose_of_several_lines_stays_one_value(project, order):
    rng = random.Random(str(order))
    lines = ["", "plain", "Dear Ann, hello", "3, and then", "a, b, c", 'say "hi"', "x,y"]
    rows = [
        {"id": i, "s": "\n".join(rng.choices(lines, k=rng.randint(2, 5))) + ".", "t": "tag"}
        for i in range(300)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, order, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    project.write("a.csv", text.getvalue())
    project.graph(table_graph("a.csv", {"s": "string"}))
    assert project.snapshot() == {row["id"]: [row["s"]] for row in rows}


def test_a_line_between_two_values_of_several_lines_is_no_row(project):
    project.write("a.csv", 'a,id,b\n"one\ntwo",4,"three\nfour"\n')
    project.graph(table_graph("a.csv", {"a": "string", "b": "string"}))
    assert project.snapshot() == {4: ["one\ntwo", "three\nfour"]}


@pytest.mark.parametrize(
    ("header", "options", "end"),
    [("s,id,x,y", "?short_rows=null", ""), ("s,id,x,unread", "", ""), ("s,id,x", "", ",")],
)
def test_a_value_of_two_lines_may_start_a_row_that_is_short_or_ends_in_a_comma(
    project, header, options, end
):
    project.write("a.csv", f'{header}\n"two\nlines",1,5{end}\nplain,2,6{end}\n')
    project.graph(table_graph(f"a.csv{options}", {"s": "string", "x": "int"}))
    assert project.snapshot() == {1: ["two\nlines", 5], 2: ["plain", 6]}


def test_two_stray_quotes_do_not_make_one_short_row(project):
    project.write("a.csv", 'k,a,x,b\n1,"open,1,b\n1,a,2,12"\n1,a,4\n')
    project.graph(quarantining("a.csv?short_rows=null"))
    assert project.snapshot() == {1: [2, 6]}
    assert bad_lines(project) == [2]


def test_the_quote_option_settles_quotes_around_whole_rows(project):
    project.write("a.tsv", 'id\ts\n1\t"a\n2\t\n3\tc"')
    project.graph(table_graph("a.tsv", {"s": "string"}))
    message = project.refusal("ingest")
    assert "a.tsv:2" in message and "quote=none" in message and "quote=multiline" in message
    for option, wanted in {
        "none": {1: ['"a'], 2: [None], 3: ['c"']},
        "multiline": {1: ["a\n2\t\n3\tc"]},
    }.items():
        project.store = option
        project.graph(table_graph(f"a.tsv?quote={option}", {"s": "string"}))
        assert project.snapshot() == wanted


@pytest.mark.parametrize("text", ["1,2.5\n2,3\n", "1;2,5\n2;3\n", "1\t2.5\r\n2\t3", "1|2.5\n2|3\n"])
def test_a_file_with_no_header_has_the_columns_as_declared(project, text):
    project.write("a.csv", text)
    project.graph(table_graph("a.csv", {"x": "float"}))
    assert "?header=no" in project.refusal("ingest")
    project.graph(table_graph("a.csv?header=no", {"x": "float"}))
    assert project.snapshot() == {1: [2.5], 2: [3.0]}


@pytest.mark.parametrize(
    ("text", "words"), [("id,s\n1,a\n", "remove header=no"), ("1,a,b\n", "declare each column")]
)
def test_columns_are_not_taken_by_position_where_they_do_not_fit(project, text, words):
    project.write("a.csv", text)
    project.graph(table_graph("a.csv?header=no", {"s": "string"}))
    assert words in project.refusal("ingest")


def test_short_rows_are_filled_only_when_asked(project):
    project.write("a.csv", "id,x,y\n1,2,3\n2,4\n3\n")
    project.graph(table_graph("a.csv", {"x": "int", "y": "int"}))
    message = project.refusal("ingest")
    assert "a.csv:3" in message and "?short_rows=null" in message
    project.graph(table_graph("a.csv?short_rows=null", {"x": "int", "y": "int"}))
    assert project.snapshot() == {1: [2, 3], 2: [4, None], 3: [None, None]}


@pytest.mark.parametrize(
    ("columns", "header", "rows"),
    [
        ({"x": "int"}, "k,x", ["1,10", "1,20"]),
        ({"x": "int"}, "k;x;a;b;c", ["1;10;;;", "1;20;;;"]),
        ({"x": "string"}, "k, x", ["1, a", "1, b"]),
        ({}, "k", ["1", "1"]),
    ],
)
def test_records_above_the_header_are_not_taken_for_titles(project, columns, header, rows):
    project.graph(events_graph("a.csv", columns, "count(*) as n", on_error="quarantine"))
    project.write("a.csv", f"{rows[0]}\n{header}\n{rows[1]}\n")
    assert "a.csv:1: the row reads as a record, but is above the header on line 2" in (
        project.refusal("ingest")
    )
    project.write("a.csv", "\n".join(["Sales, by day", header, *rows, ""]))
    assert project.snapshot() == {1: [2]}


def test_a_sorted_spine_or_list_of_keys_loses_no_row(project):
    project.write("a.csv", "id\n1\n2\n")
    project.graph(table_graph("a.csv", {}))
    project.run("ingest")
    project.write("s.csv", "1,2025-01-01\n2,2025-01-01\nid,cut_date\n")
    assert "above the header on line 3" in project.refusal("export", "--spine", "s.csv")
    project.write("keys.csv", "1\nid\n2\n")
    assert "above the header" in project.attempt("export", "--slice-keys-file", "keys.csv").stderr


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("kind", ["int", "string"])
def test_a_repeated_header_is_a_bad_record_that_says_so(project, kind, mark):
    project.write("a.csv", f"{mark}k,x\n1,1\n" * 2)
    project.graph(events_graph("a.csv", {"x": kind}, "count(*) as n", key=kind))
    message = project.refusal("ingest")
    assert "a.csv:3: the row repeats the header" in message and "null_values" not in message


@pytest.mark.parametrize("text", ["x\n1\n\n2\n", "x\r\n1\r\n2\r\n\r\n", "x,y\n1,1\n,\n2,2\n\n"])
def test_a_row_of_nulls_counts_where_its_folder_gives_it_a_key(project, text):
    project.write("events/k=7/part.csv", text)
    project.graph(events_graph("events", {"x": "int"}, "count(*) as n, count(x) as xs", "int"))
    assert project.snapshot() == {7: [3, 2]}


def test_a_comma_is_text_in_a_tsv_file_of_one_column(project):
    project.write("a.tsv", "k\nLeeds, UK\nLeeds, UK\n")
    project.graph(events_graph("a.tsv", {}, "count(*) as n", "string"))
    assert project.snapshot() == {"Leeds, UK": [2]}
