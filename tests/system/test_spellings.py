"""Values, spines, key lists and graphs as people spell them: read right, or explained."""

import json

import pytest

from tests.support.program import events_graph, table_graph

DAY = "2024-02-01T00:00:00Z"


def dated(pattern):
    return {"type": "timestamp", "format": pattern}


class Refused(str):
    """Words of the reason that a value must be refused for."""


# For each column and options of its source, the spellings and what each gives.
SPELLINGS = [
    ("float", "", {
        "1.234": 1.234, "1,234.5": 1234.5, "-1,234,567": -1234567.0, "1 234": 1234.0,
        **dict.fromkeys(["1,5", "1,234", "1 234,567", "1.234,5"], Refused("?decimal=comma")),
        **dict.fromkeys(["n/a", "N/A", "#N/A", "null", "None", "<NA>"]),
        "-": Refused("`null_values`"), "#DIV/0!": Refused("`null_values`"),
        "(7.5)": Refused("annotation"),
    }),
    ("float", "?decimal=comma", {
        "1,234": 1.234, "-1.234.567,5": -1234567.5, "1.234": 1234.0, "1\u202f234,5": 1234.5,
        "1,5E+3": 1500.0,
        **dict.fromkeys(["1.5", "0.125", "1234.567", "1.2345"], Refused("?decimal=comma")),
        "1,234.5": Refused("?decimal=comma"),
    }),
    ("float", "?decimal=point", {
        "1,234.5": 1234.5, "1'234": 1234.0, "1.234": 1.234,
        **dict.fromkeys(["1,5", "0,125", "1.234,5", "1,234,56"], Refused("?decimal=point")),
    }),
    ("int", "", {"1.200": Refused("?decimal=comma"), "3.0": 3, "1,200.00": 1200}),
    ("int", "?decimal=comma", {"1.000": 1000, "3,0": 3, "3,5": Refused("not an int")}),
    ("bool", "", {"TRUE": True, " No ": False, "y": True, "wahr": Refused("annotation")}),
    ("timestamp", "", {
        "2024/2/1": DAY, "2024-02-01 01:00 +01": DAY, "01/02/2024": Refused("`format`"),
        **dict.fromkeys(["1 Feb 2024", "01-FEB-2024", "February 1, 2024", "01Feb2024"], DAY),
        **dict.fromkeys(["Thu, 01 Feb 2024 00:00:00 GMT", "01/Feb/2024:01:00:00 +0100"], DAY),
        "Feb 1, 2024, 12:00 AM": DAY, "2024-02-01 1:30 pm": "2024-02-01T13:30:00Z",
        "3 Sept. 2024 12:15:20 PM": "2024-09-03T12:15:20Z", "NaT": None,
        **dict.fromkeys(["1 Feb 24", "2024-30-01", "Feb 2024", "1 Febx"], Refused("`format`")),
        **dict.fromkeys(["1 Feb 2024 1:00 EST"], Refused("`format`")),
        **dict.fromkeys(["2013-02-30", "30 Feb 2024", "30/02/2024"], Refused("no such date")),
        **dict.fromkeys(["1 Feb 2024 13:00 PM", "2024-02-01T25:00:00Z"], Refused("no such date")),
        "45323": Refused("spreadsheet's day number"),
    }),
    (dated("%m/%d/%Y %I:%M:%S.%f %p"), "", {
        "02/01/2024 01:53:20.0 PM": "2024-02-01T13:53:20Z",
        "02/01/2024 12:00:00.5 AM": "2024-02-01T00:00:00.500000Z",
        "02/01/2024 12:00:00.5 PM": "2024-02-01T12:00:00.500000Z",
    }),
    (dated("%d/%m/%Y"), "", {
        "1/2/2024": DAY, "01/01/0001": "0001-01-01T00:00:00Z", "1/2/24": Refused("%y"),
        "30/2/2024": Refused("no such date"), "2/13/2024": Refused("`format`"),
    }),
    (dated("%b %-d, %y %I:%M %p"), "", {
        "feb 1, 24 12:00 AM": DAY, "February 1, 24 1:30 pm": "2024-02-01T13:30:00Z",
    }),
]  # fmt: skip


def test_each_spelling_gives_its_value_or_names_the_setting(project):
    graph = events_graph("", {}, [])
    del graph["nodes"]["events"], graph["edges"][0]
    for n, (column, options, spellings) in enumerate(SPELLINGS):
        lines = [f'{k},"{text}"\n' for k, text in enumerate(spellings)]
        project.write(f"{n}.csv", "k,x\n" + "".join(lines))
        node = events_graph(f"{n}.csv{options}", {"x": column}, "last(x) as x")["nodes"]["events"]
        graph["nodes"][f"n{n}"] = {
            **node,
            "prefix": f"n{n}",
            "on_error": "quarantine",
            "static": True,
        }
        graph["edges"].append({"from": "things.id", "to": f"n{n}.k"})
    project.graph(graph)
    values = project.snapshot()
    reasons = {row["where"]: row["reason"] for row in project.rows("rejects")}
    for n, (_, _, spellings) in enumerate(SPELLINGS):
        for k, (text, wanted) in enumerate(spellings.items()):
            if isinstance(wanted, Refused):
                assert wanted in reasons.get(f"{n}.csv:{k + 2}", ""), (n, text)
            else:
                assert f"{n}.csv:{k + 2}" not in reasons, (n, text)
                assert values[k][n] == wanted, (n, text)


def test_the_decimal_mark_is_for_text_and_not_for_json_numbers(project):
    project.write("a.jsonl", '{"id": 1, "x": 1.234}\n{"id": 2, "x": "1.234,5"}\n')
    project.graph(table_graph("a.jsonl?decimal=comma", {"x": "float"}))
    assert project.snapshot() == {1: [1.234], 2: [1234.5]}


@pytest.mark.parametrize(
    ("options", "numbers", "wanted"),
    [
        ("", ["1.250", "0.5"], [1.25, 0.5]),
        ("", ["1,250", "12", "1.250,50", "3,5"], [1.25, 12.0, 1250.5, 3.5]),
        ("?decimal=point", ["1.250", "12"], [1.25, 12.0]),
        ("?decimal=comma", ["1.250", "12"], [1250.0, 12.0]),
        ("", ["1.250", "12"], None),
        ("", ["1.250", "3,5"], None),
        ("", ["1,250", "12"], None),
        ("", ["1,250", "0.5"], None),
    ],
)
def test_among_semicolons_a_mark_is_settled_or_refused(project, options, numbers, wanted):
    project.write("a.csv", "id;x\n" + "".join(f"{k};{x}\n" for k, x in enumerate(numbers)))
    project.graph(table_graph("a.csv" + options, {"x": "float"}, on_error="quarantine"))
    project.limits = {"source_rows": 1}
    if wanted:
        assert project.snapshot() == {k: [x] for k, x in enumerate(wanted)}
    else:
        message = project.refusal("ingest")
        assert "a.csv:2" in message and numbers[0] in message and "?decimal=comma" in message


def test_a_mark_that_an_earlier_ingest_saw_settles_later_numbers(project):
    project.graph(table_graph("a.csv", {"x": "float"}))
    project.write("a.csv", "id;x\n1;0.5\n")
    project.run("ingest")
    project.write("a.csv", "2;1.250\n", "a")
    assert project.snapshot() == {1: [0.5], 2: [1.25]}


@pytest.mark.parametrize(
    ("zone", "text", "wanted"),
    [
        ("America/Chicago", "9999-12-31 23:59:59", "9999-12-31T23:59:59.999999Z"),
        ("Asia/Tokyo", "0001-01-01", "0001-01-01T00:00:00Z"),
    ],
)
def test_a_local_time_at_an_end_of_the_calendar_stays_there(project, zone, text, wanted):
    project.write("a.csv", f"id,x\n1,{text}\n")
    project.graph(table_graph("a.csv", {"x": "timestamp"}, timezone=zone))
    assert project.snapshot() == {1: [wanted]}


def test_a_format_that_would_give_wrong_times_is_refused(project):
    for pattern, words in {
        "%d/%M/%Y": "%m is the month",
        "%F %H:%m": "twice",
        "%d.%m.": "no year",
        "%F %H:%M %p": "morning and evening",
        "%F %I:%M": "morning and evening",
        "%F %T %Z": "`timezone`",
        "%s": "unit: s",
        "%G-W%V": "unknown directive",
        "dd/MM/yyyy": "strptime",
    }.items():
        project.graph(table_graph("a.csv", {"x": dated(pattern)}))
        assert words in project.refusal("plan", status=2), pattern


@pytest.fixture
def people(project):
    project.write("a.csv", "k\nZoë\nann lee\nbob\n")
    project.graph(events_graph("a.csv", {}, "count(*) as n", "string"))
    project.run("ingest")
    return project


def test_a_spine_from_a_spreadsheet_is_read_with_the_settings_that_it_asks_for(people):
    text = "Applications\r\n\r\nCut Date;ID\r\n01.02.2024;Zoë\r\n;\r\n"
    people.write("s.csv", text.encode("cp1252"))
    for options, words in (("", "?encoding="), ("?encoding=cp1252", "?date_format=")):
        message = people.refusal("export", "--spine", "s.csv" + options)
        assert "s.csv:4" in message and words in message
    rows = people.rows("export", "--spine", "s.csv?encoding=cp1252&date_format=%d.%m.%Y")
    assert rows == [{"cut_date": DAY, "t_id": "Zoë", "e_n": 1}]
    assert "the month" in people.refusal("export", "--spine", "s.csv?date_format=%d.%M", status=2)
    people.write("s.csv", "cut_date,id\n2024-02-01\n")
    assert "s.csv:2: column t_id: the row stops short" in people.refusal(
        "export", "--spine", "s.csv"
    )


def test_a_key_list_gives_its_keys_or_says_what_it_doubts(people):
    for options, content, keys, words in (
        ("", "\ufeffZoë \r\n\r\n ann lee\r\n", {"Zoë", "ann lee"}, ""),
        ("?encoding=utf-16", "Chosen\nNote\tID\nx\tZoë\n".encode("utf-16"), {"Zoë"}, ""),
        ("?keys=text", "id\nbob \nZoë\n", {"Zoë"}, ""),
        ("", '"a;b"\nbob\n', {"bob"}, ""),
        ("", "Chosen\nt_id\nbob\n", {"bob"}, ""),
        ("", "t_id\nZoë\nID\nbob\n", {"Zoë", "bob"}, ""),
        ("", "", set(), "lists no key"),
    ):
        people.write("keys", content)
        done = people.run("export", "--format", "jsonl", "--slice-keys-file", "keys" + options)
        assert {json.loads(line)["t_id"] for line in done.stdout.splitlines()} == keys
        assert words in done.stderr if words else done.stderr == ""
    for content, words in (
        ("id\nbob \n", 'the key "bob " has spaces'),
        ("name;note\nbob;x\n", "a header that names t_id"),
        ("Zoë\nID\nbob\n", 'keys:2: "ID" may be a key'),
    ):
        people.write("keys", content)
        assert words in people.refusal("export", "--slice-keys-file", "keys", status=2)
    people.write("keys", "Zoë\n".encode("cp1252"))
    assert "?encoding=" in people.refusal("export", "--slice-keys-file", "keys")


GRAPH = """# Café
parent: a
nodes:
  a:
    source: a.csv
    prefix: a
    primary_key: id
    columns: {id: int, is_test: bool}
    filters: not is_test
  b: {source: b.csv, prefix: b, primary_key: id, columns: {id: int, x: float}}
edges:
  - {from: a.id, to: b.id, reduce: false}
"""


def test_a_graph_gives_the_clean_plan_or_names_the_cause(project):
    project.graph(GRAPH)
    clean = project.run("plan").stdout.split("digest:")[0]
    project.graph("\ufeff" + GRAPH.replace("false", "False").replace("\n", " \r\n"))
    assert project.run("plan").stdout.split("digest:")[0] == clean
    for content, words in (
        (GRAPH.encode("cp1252"), "graph.yaml:1: not valid YAML"),
        (GRAPH.encode("utf-16"), "save it as UTF-8"),
        (GRAPH.replace("prefix: a", "prefix:\u00a0a"), "no-break spaces"),
        (GRAPH.replace("not is_test", "! is_test"), 'graph.yaml:9: YAML takes the "!"'),
        (GRAPH.replace("a.csv", '"data\\01.csv"'), "single quotes"),
    ):
        project.write("graph.yaml", content)
        assert words in project.refusal("plan", status=2)


def test_a_spine_whose_keys_lost_their_zeros_is_warned_of(project):
    project.write("a.csv", "k\n007\n")
    project.graph(events_graph("a.csv", {}, "count(*) as n", key="string"))
    project.run("ingest")
    for keys, is_warned_of in [(["7", "8"], True), (["007", "8"], False)]:
        project.write(
            "spine.csv", "t_id,cut_date\n" + "".join(f"{key},2025-01-01\n" for key in keys)
        )
        assert (
            "leading zeros" in project.run("export", "--spine", "spine.csv").stderr
        ) == is_warned_of


@pytest.mark.parametrize(
    ("options", "kind", "value", "advice"),
    [
        ("?decimal=comma", "float", "0.000", "as ?decimal=comma reads one"),
        ("", "float", '"0,00"', "add ?decimal=comma"),
        ("", "float", "-", "`null_values`"),
        ("", "int", "EWR", "change its type to string"),
        ("", "int", "N465UA", "change its type to string"),
        ("", "int", "0.125", "change its type to float"),
        ("", "timestamp", "09.03.2003 00:00", '"%d.%m.%Y %H:%M" or "%m.%d.%Y %H:%M"'),
        ("", "timestamp", "31/01/2003", '`format` "%d/%m/%Y".'),
        ("", "timestamp", "week 3", "a strptime pattern"),
        ("", "int", "ID", "may be a header"),
    ],
)
def test_the_advice_on_a_bad_value_fits_it(project, options, kind, value, advice):
    project.write("a.csv", f"id,x\n1,{value}\n")
    project.graph(table_graph("a.csv" + options, {"x": kind}))
    assert advice in project.refusal("ingest")
