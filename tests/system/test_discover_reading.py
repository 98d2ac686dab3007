"""`cutline discover`: files as people save them, their names, and their columns' types."""

import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, datetime

import fastavro
import pytest

from tests.support.discovery import as_csv, discover, shop_tables, training_set, write_tables
from tests.support.program import RELEASE_PROGRAM

BAD_LINE = "9999,1,extra\n"


def read_column(project, name, values, last_line=""):
    """Returns the graph, and what ingest makes of the values."""
    rows = [{"id": number, name: value} for number, value in enumerate(values)]
    project.write("things.csv", as_csv(rows) + last_line)
    found = discover(project, "things.csv")
    project.graph(found.text.replace("exclude:", "#"))
    return found, [row[0] for _, row in sorted(project.snapshot().items())]


@pytest.mark.parametrize(
    ("name", "values", "wanted"),
    [
        ("x", ["1", "-2", "NA", ""], [1, -2, None, None]),
        ("x", ["1", "2.5", "nan", "?"], [1.0, 2.5, None, None]),
        ("x", ["1,5", "2"], [1.5, 2.0]),
        ("x", ["1.250,50", "2"], [1250.5, 2.0]),
        ("x", ["1,250.50", "2.5"], [1250.5, 2.5]),
        ("x", ["007", "12"], ["007", "12"]),
        ("x", ["1" * 25, "2" * 25], ["1" * 25, "2" * 25]),
        ("x", ["Yes", "no"], [True, False]),
        ("x", ["F", "F"], ["F", "F"]),
        ("x", ["a", "NULL", "None"], ["a", None, "None"]),
        ("zip", ["10001", "10001"], ["10001", "10001"]),
        ("x", ["2024-01-31 10:00:00+01:00"], ["2024-01-31T09:00:00Z"]),
        ("x", ["1/2/2024", "31/1/2024"], ["2024-02-01T00:00:00Z", "2024-01-31T00:00:00Z"]),
        ("x", ["1/31/2024 3:04 PM"], ["2024-01-31T15:04:00Z"]),
        ("x", ["31.01.2024 10:00:00.25"], ["2024-01-31T10:00:00.250000Z"]),
        ("x", ["Jan 31, 2024"], ["2024-01-31T00:00:00Z"]),
        ("day", ["20240131"], ["2024-01-31T00:00:00Z"]),
    ],
)
def test_types_need_no_doubt(project, name, values, wanted):
    found, got = read_column(project, name, values)
    assert repr(got) == repr(wanted)
    assert f"things.{name}" not in found.doubts


@pytest.mark.parametrize(
    ("name", "values", "first", "doubt"),
    [
        ("x", ["01/02/2024"], "2024-01-02T00:00:00Z", "may have the day or the month first"),
        ("x", ["31/01/24"], "2024-01-31T00:00:00Z", "a year from 1969 to 2068"),
        ("ts", ["1706695200"], "2024-01-31T10:00:00Z", "is taken as seconds since 1970"),
        ("ts", ["1706695200000"], "2024-01-31T10:00:00Z", "is taken as milliseconds"),
        ("ts", ["1706695200000000000"], "2024-01-31T10:00:00Z", "is taken as nanoseconds"),
        ("x", ["1706695200"], 1706695200, "may be seconds since 1970"),
        ("x", ["1,234", "5"], "1,234", "may mark decimals or thousands"),
        ("x", ["$5.00"], "$5.00", '"$5.00" is not a plain number'),
        ("x", ["1", "2", "few"], "1", '"few" is not a number'),
        ("x", ["NA", "FR"], "NA", 'has "NA", which is kept as text'),
        ("x", ["", ""], None, "has no value in the sample"),
        ("date", ["Q1 2024"], "Q1 2024", "is not read as a time"),
        ("x", ["2024-01-31"] * 30 + ["soon"], "2024-01-31T00:00:00Z", "1 of its 31 values"),
    ],
)
def test_a_doubt_is_written_and_said(project, name, values, first, doubt):
    found, got = read_column(project, name, values)
    assert got[0] == first and found.has_doubt(doubt)


def test_another_column_settles_day_or_month_first(project):
    project.write("things.csv", "id,created,ended\n1,01/02/2024,25/02/2024\n")
    assert discover(project, "things.csv").has_doubt("with the day first, as things.ended is")
    assert project.snapshot() == {1: ["2024-02-01T00:00:00Z"]}


def with_decimal_commas(rows):
    return [{name: str(value).replace(".", ",") for name, value in row.items()} for row in rows]


def test_files_as_people_save_them_give_the_same_training_set(project):
    tables = shop_tables()
    write_tables(project, tables, "clean")
    discover(project, "clean")
    wanted = training_set(project)
    customers = as_csv(tables["customers"], lineterminator="\r\n\r\n")
    project.write("saved/Customers.CSV", "\ufeffOur customers,,\r\nAs of,2025\r\n" + customers)
    orders = with_decimal_commas(tables["orders"])
    for number in range(3):
        part = as_csv(orders[100 * number :][:100], delimiter=";").replace("_id", " ID")
        project.write(f"saved/orders_2024-0{number}.csv.gz", gzip.compress(part.encode()))
    items = tables["order_items"]
    project.write("saved/order items/first/a.tsv", as_csv(items[:50], delimiter="\t"))
    project.write("saved/order items/second/b.tsv", as_csv(items[50:], delimiter="\t"))
    project.write("saved/products.csv", as_csv(tables["products"]).replace(",", ", "))
    project.write("saved/empty.csv", "")
    found = discover(project, "saved")
    assert found.has_doubt("a file is left out: saved/empty.csv")
    assert found.nodes["orders"]["source"] == "saved/orders_[0-9]*.csv.gz?decimal=comma"
    assert found.nodes["order_items"]["source"] == "saved/order items"
    project.store = "second"
    assert training_set(project) == wanted


def test_a_series_reads_only_the_files_that_were_given(project):
    for month, amounts in {"jan": (2, 3), "feb": (3, 2), "mar": (3, 3)}.items():
        project.write(f"sales_{month}.csv", "user_id,amount\n1,{}\n1,{}\n".format(*amounts))
    discover(project, "sales_jan.csv", "sales_feb.csv")
    assert [row["sale_amount_sum"] for row in training_set(project)] == [10]


def test_odd_names_are_quoted(project):
    headings = ["a: #b", 'say "x"', "two\nlines", "in ${HOME}", "select", "Größe", "größe", "金额"]
    headings += ["null", "yes", "2024", "cut_date", "x" * 99, "%", "~", "a\\b\u2028"]
    rows = [
        {"userId": 1, "when": f"2024-01-{day:02}", **dict.fromkeys(headings, day), "$x": 1}
        for day in range(1, 10)
    ]
    for folder in ("${a} #[1]?b=c", "plain"):
        for part, records in {1: rows, 2: rows[::-1]}.items():
            project.write(f"{folder}/it's {{é}}, {part}.csv", as_csv(records))
    for number, label in enumerate(("2024", "金额", "select")):
        project.store = f"store{number}"
        folder = "plain" if number else "${a} #[1]?b=c"
        found = discover(project, folder, "--label", f"it_s_é.{label}")
        assert found.has_doubt('the field "$x" is left out')
        [row] = training_set(project)
        assert [value for name, value in row.items() if name.endswith("_sum")] == [56] * 16
        assert row[f"t_{label}_label"] == 16


def test_nested_json_and_avro_are_flattened(project):
    users = [{"id": 1, "home": None}, {"id": 2, "home": {"city": "Oslo"}, "tags": [1]}]
    project.write("data/users.jsonl", "".join(json.dumps(user) + "\n" for user in users))
    card = {"type": "record", "name": "card", "fields": [{"name": "fee", "type": "double"}]}
    fields = {
        "user_id": "long",
        "when": {"type": "long", "logicalType": "timestamp-millis"},
        "digits": "string",
        "card": ["null", card],
        "blob": "bytes",
    }
    schema = {
        "type": "record",
        "name": "payment",
        "fields": [{"name": name, "type": kind} for name, kind in fields.items()],
    }
    payment = {"user_id": 2, "digits": "12", "card": {"fee": 1.0}, "blob": b"\xff"}
    file = io.BytesIO()
    fastavro.writer(
        file, schema, [{**payment, "when": datetime(2024, m, 1, tzinfo=UTC)} for m in range(1, 10)]
    )
    project.write("data/payments.avro", file.getvalue())
    found = discover(project, "data")
    assert found.has_doubt('"tags" is left out') and found.has_doubt('"blob" is left out')
    assert found.nodes["payments"]["columns"] == {
        "user_id": "int",
        "when": "timestamp",
        "digits": "string",
        "card_fee": {"type": "float", "path": "card.fee"},
    }
    rows = {row["user_home_city"]: row["paym_card_fee_sum"] for row in training_set(project)}
    assert rows == {None: None, "Oslo": 8.0}


def test_a_misfit_past_the_sample_stops_the_ingest_and_is_not_left_out(project):
    lines = "".join(f"{number % 9},{number % 7}\n" for number in range(1_001_000))
    project.write("events.csv", f"user_id,n\n{lines}1,many\n")
    project.program = RELEASE_PROGRAM
    assert discover(project, "events.csv").has_doubt("only its first 1000000 records were sampled")
    refusal = project.refusal("ingest")
    assert "events.csv:1001002" in refusal and "on_error: quarantine" in refusal


def test_bad_records_in_the_sample_are_told_of_and_quarantined(project):
    project.write("things.csv", "id,x\n1,a\n2,b,c\n3,d\n4,e\n")
    assert discover(project, "things.csv").has_doubt("things.csv:3: the row has 3 fields")
    assert project.snapshot() == {1: ["a"], 3: ["d"], 4: ["e"]}


def test_a_file_with_no_header_is_read_in_order(project):
    project.write("things.csv", "1,Ann,2024-01-01\n2,Bo,2024-01-02\n")
    found = discover(project, "things.csv")
    assert found.has_doubt("seems to have no header")
    assert found.nodes["things"]["source"] == "things.csv?header=no"
    assert project.snapshot()[1] == ["Ann", "2024-01-01T00:00:00Z"]


def test_short_rows_are_filled_with_nulls(project):
    project.write("things.csv", "id,x,y\n1,a,5\n2,b\n3,c,7\n")
    assert discover(project, "things.csv").has_doubt("some rows stop short")
    assert project.snapshot() == {1: ["a", 5], 2: ["b", None], 3: ["c", 7]}


def test_a_column_that_only_some_files_have_is_optional(project):
    project.write("data/things_1.csv", "id,x\n1,a\n")
    project.write("data/things_2.csv", "id,x,y\n2,b,5\n")
    assert discover(project, "data").has_doubt("some of the files lack it")
    assert project.snapshot() == {1: ["a", None], 2: ["b", 5]}


def test_points_among_semicolons_are_numbers_only_if_one_shows_what_they_mean(project):
    project.write("things.csv", "id;x\n1;1.250\n2;2.000\n")
    assert discover(project, "things.csv").has_doubt("its points may mark decimals or thousands")
    assert project.snapshot()[1] == ["1.250"]
    project.write("things.csv", "3;0.5\n", "a")
    discover(project, "things.csv")
    project.store = "second"
    assert project.snapshot()[1] == [1.25]


def test_archives_and_json_arrays_are_tables(project):
    project.write("data/users.json", '[{"id": 1}, {"id": 2}]')
    project.write("data/visits.csv.xz", lzma.compress(b"user_id,n\n1,2\n1,2\n2,5\n"))
    with zipfile.ZipFile(project.folder / "data/calls.zip", "w") as archive:
        archive.writestr("calls.csv", "user_id,length\n2,7\n2,7\n1,1\n")
    found = discover(project, "data")
    assert set(found.nodes) == {"users", "visits", "calls"}
    assert found.has_doubt("has no date, like all of the graph")
    sums = [[row[name] for name in sorted(row) if "_sum" in name] for row in training_set(project)]
    assert sorted(sums) == [[1, 4], [14, 5]]


def test_partitions_are_one_table_with_their_values_as_columns(project):
    project.write("data/things/year=2024/shop=a/part-0.csv", "id\n1\n")
    project.write("data/things/year=2024/shop=b/part-0.csv", "id\n2\n")
    assert discover(project, "data").nodes["things"]["source"] == "data/things"
    assert project.snapshot() == {1: [2024, "a"], 2: [2024, "b"]}


def test_a_folder_s_other_files_are_left_out_by_a_glob(project):
    project.write("data/things/north.csv", "id\n1\n")
    project.write("data/things/south.csv", "id\n2\n")
    project.write("data/things/both.xlsx", "")
    assert discover(project, "data").nodes["things"]["source"] == "data/things/*.csv"
    assert set(project.snapshot()) == {1, 2}


def test_an_encoding_is_asked_for_and_then_kept(project):
    project.write("data/things.csv", "id,name\n1,Zoë\n".encode("latin-1"))
    assert "?encoding=NAME" in project.refusal("discover", "data")
    discover(project, "data?encoding=latin1")
    assert project.snapshot() == {1: ["Zoë"]}


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", "a.csv has no record"),
        ("a.csv", "id,x\n1,2\n".encode("utf-16"), "?encoding=utf-16"),
        ("a.csv", ",".join(f"c{n}" for n in range(1001)), "over 1000 fields"),
        ("a.csv", "amount,price\n1.5,2\n1.5,2\n", "no table has a key"),
        ("a.jsonl", "id,x\n", "a.jsonl:1: "),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_gives_no_graph_is_refused_with_the_cause(project, name, content, words):
    project.write(name, content)
    assert words in project.refusal("discover", name)


def test_copies_of_a_file_are_one_table(project):
    calls = b"user_id,length\n2,7\n2,7\n1,1\n"
    project.write("data/users.csv", "id\n1\n2\n")
    for name in ("calls.csv", "calls (1).csv", "calls (2).csv", "Copy of calls.csv"):
        project.write(f"data/{name}", calls)
    project.write("data/calls.csv.xz", lzma.compress(calls))
    project.write("data/calls_abroad.csv", calls + b"1,5\n")
    found = discover(project, "data")
    assert set(found.nodes) == {"users", "calls", "calls_abroad"}
    assert found.nodes["calls"]["source"] == "data/calls.csv"
    assert "data/calls (1).csv is a copy of data/calls.csv" in found.comments


@pytest.mark.parametrize(
    ("number", "strays", "kind"),
    [("2", ["oops"], "int"), ("2.5", ["oops", "1,5"], "float"), ("2,5", ["oops"], "float")],
)
def test_a_rare_word_among_numbers_is_quarantined_with_other_bad_records(
    project, number, strays, kind
):
    found, got = read_column(project, "delay", [number] * 2000 + strays + ["NA"], BAD_LINE)
    assert found.nodes["things"]["columns"]["delay"] == kind
    assert got == [float(number.replace(",", "."))] * 2000 + [None]
    assert found.has_doubt(f"{len(strays)} of its {2000 + len(strays)} values are not numbers")


@pytest.mark.parametrize(
    ("name", "rare", "last_line"),
    [("invoice_no", "C17", BAD_LINE), ("amount", "1,234", BAD_LINE), ("place", "D", "")],
)
def test_a_rare_code_or_spelling_costs_no_record(project, name, rare, last_line):
    _, got = read_column(project, name, ["17"] * 2000 + [rare], last_line)
    assert got == ["17"] * 2000 + [rare]


def test_a_null_word_among_numbers_counts_though_they_are_read_as_text(project):
    project.write("things.csv", "id,plane,delay\n1,NA,NA\n2,N1,4\n3,N1,5\n4,N2,oops\n")
    assert discover(project, "things.csv").nodes["things"]["null_values"] == ["NA"]
