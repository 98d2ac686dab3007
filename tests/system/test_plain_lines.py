"""Plain lines are decoded ahead, on several threads. The rest go through libcsv and simdjson, which
are the reference: a file whose lines end in CR alone has no plain line, and a JSON column with a
second path has no template."""

import csv
import io
import json
import os
import random

import duckdb
import pytest

import cutline
from tests.support.program import events_graph

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:8").split(":")))
COLUMNS = {
    "n": "int",
    "ts": "timestamp",
    "x": "float",
    "text": "string",
    "flag": "bool",
    "price": "decimal(12, 3)",
    "ms": {"type": "timestamp", "unit": "ms"},
}
ALL_ROWS = ", ".join(f"last_k({name}, 100) as {name}" for name in COLUMNS) + ", count(*) as rows"
ODD_NUMBERS = [
    "",
    " 7",
    "7 ",
    "+7",
    "007",
    "7.0",
    "7.",
    ".5",
    "-0",
    "-0.0",
    "1e3",
    "1,250",
    "1.250",
]
ODD_NUMBERS += ["NA", "nan", "inf", "\\N", "x", "-", "1.2.3", "9007199254740993", "1e16", "0x10"]
ODD_NUMBERS += ["9223372036854775808", "0.1234567890123456789", "123456789012345.6", "-999"]
ODD_TIMES = ["", "2025-02-30 00:00:00", "2025-1-5", "2025-01-05T24:00:00", "2025/01/05 10:00:00"]
ODD_TIMES += ["2025-01-05T10:00:00Z", "2025-01-05 10:00:00+05:30", "2025-01-05 10:00:0:", "null"]
ODD_TIMES += ["2025-01-05 10:00:00.", "2025-01-05 10:00:00,1234567", "Jan 5, 2025", "2025-01-05"]
ODD_TEXTS = ["", " ", 'say "hi"', "a,b", "a;b\tc", "two\nlines", "é日本", "7.0", "NA", "\\", "-999"]
ODD_TEXTS += ["x" * 100, "\x7f", "\ufeff"]


def draw_record(draw, number, oddness):
    def usual_or(odd, usual):
        return draw.choice(odd) if draw.random() < oddness else usual

    clock = f"{draw.randrange(24):02}:{draw.randrange(60):02}:{draw.randrange(60):02}"
    day = f"{draw.randrange(1999, 2026)}-{draw.randrange(1, 13):02}-{draw.randrange(1, 29):02}"
    return {
        "k": usual_or(["7.0", "", "1e+20", " 3"], str(number // 50)),
        "n": usual_or(ODD_NUMBERS, str(draw.randrange(-(10**12), 10**12) >> draw.randrange(40))),
        "ts": usual_or(ODD_TIMES, day + draw.choice(" T") + clock + draw.choice(["", ".25", "Z"])),
        "unread": usual_or(ODD_TEXTS, "u"),
        "x": usual_or(ODD_NUMBERS, str(round(draw.uniform(-1e4, 1e4), draw.randrange(12)))),
        "text": usual_or(ODD_TEXTS, draw.choice(["a", "bb", "a text of over thirty-two letters"])),
        "flag": usual_or(["", "yes", "2", "TRUE", " t"], draw.choice(["true", "false"])),
        "price": usual_or(ODD_NUMBERS, f"{draw.randrange(10**6) / 100:.2f}"),
        "ms": usual_or(ODD_NUMBERS + ODD_TIMES, str(draw.randrange(2 * 10**12))),
    }


def draw_records(draw):
    oddness = draw.choice([0.001, 0.02, 0.1])
    return [draw_record(draw, number, oddness) for number in range(draw.choice([400, 3000]))]


def draw_settings(draw):
    choices = {"timezone": "Europe/Paris", "null_values": ["-999", "bb"], "date_key": "ts"}
    settings = {name: value for name, value in choices.items() if draw.random() < 0.3}
    return settings | ({} if "date_key" in settings else {"static": True})


def outcome(project, store, graph, flags):
    """What was stored and rejected, or else why nothing was."""
    project.store = store
    project.graph(graph | {"timezone": "UTC"})
    done = project.attempt("ingest", *flags)
    if done.returncode != 0:
        return done.stderr
    rejects = project.rows("rejects")
    for reject in rejects:
        reject["reason"] = reject["reason"].partition("two")[0]  # It may show a line's end.
        reject["record"] = (reject["record"] or "").rstrip("\r\n")
    watermarks = [node.get("watermark") for node in project.status()["nodes"]]
    return project.rows("export", "--cut", "2030-01-01T00:00:00Z"), rejects, watermarks


def draw_flags(draw):
    return draw.choice([(), ("--slice-percent", "30"), ("--memory", "64MiB")])


def csv_line(draw, values, delimiter):
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if draw.random() < 0.1 else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerow(values)
    return text.getvalue()[:-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_csv_is_read_as_libcsv_reads_it(project, seed):
    draw = random.Random(seed)
    records, delimiter = draw_records(draw), draw.choice(",,\t;|")
    options = draw.choice(["?decimal=point", "?decimal=comma", "?decimal=point&quote=none"])
    options = options if delimiter == ";" or draw.random() < 0.3 else ""
    for record in records if "comma" in options else ():
        record |= {name: record[name].replace(".", ",") for name in ("x", "price")}
    header = delimiter.join(records[0])
    lines = [csv_line(draw, record.values(), delimiter) for record in records]
    for _ in range(len(lines) // 100):
        at = draw.randrange(120, len(lines))
        line = lines[at]
        damaged = [line + delimiter, line[: len(line) // 2], f'"{line}', f'{line}"', f'"1"{line}']
        lines[at] = draw.choice(["", delimiter * 8, header, *damaged])
    columns = COLUMNS | {"region": "string"}
    reduce = ALL_ROWS + ", max(region) as region"
    key, settings, flags = draw.choice(["int", "string"]), draw_settings(draw), draw_flags(draw)
    graph = events_graph(f"data/{options}", columns, reduce, key, on_error="quarantine", **settings)

    def read(store, ending):
        text = "\n".join([header, *lines, ""]).replace("\n", ending)
        project.write("data/region=north/events.csv", text)
        return json.dumps(outcome(project, store, graph, flags)).replace(repr(ending)[1:-1], "\\n")

    wanted = read("by libcsv", "\r")
    assert read("ahead", draw.choice(["\n", "\r\n"])) == wanted
    assert wanted.count("e_rows") > 1


def json_line(draw, record):
    def written(name, value):
        is_word = name not in ("ts", "text", "unread") and value.strip() and draw.random() < 0.98
        if draw.random() < 0.01:
            return draw.choice(
                ["null", "[1]", '{"a":1}', "true", "", '"\x01"', '"\\u00e9"', '"\\"']
            )
        return value if is_word else json.dumps(value, ensure_ascii=False)

    members = [f'"{name}":{written(name, value)}' for name, value in record.items()]
    members[4] = f'"inner":{{"list":[1,"a"],{members[4]}}}'
    if draw.random() < 0.02:
        members = draw.choice([members[::-1], members + members[1:2], [*members, '"new":1']])
    return (
        "{" + ",".join(members) + draw.choices(["}", "", "} ", "}}", "}\n"], [200, 1, 1, 1, 1])[0]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_json_lines_are_read_as_simdjson_reads_them(project, seed):
    draw = random.Random(seed)
    ending = draw.choice(["\n", "\r\n"])
    project.write("e.jsonl", "".join(json_line(draw, each) + ending for each in draw_records(draw)))
    settings, flags = draw_settings(draw), draw_flags(draw)

    def read(store, path):
        columns = COLUMNS | {"x": {"type": "float", "path": path}}
        graph = events_graph("e.jsonl", columns, ALL_ROWS, on_error="quarantine", **settings)
        return outcome(project, store, graph, flags)

    wanted = read("by simdjson", ["inner.x", "never"])
    assert read("ahead", "inner.x") == wanted
    assert len(wanted[0]) > 1


def test_clean_values_are_duckdb_s_through_a_file_s_growth(project):
    draw = random.Random(0)
    records = [draw_record(draw, number, 0) for number in range(30_000)]
    lines = [",".join(each) + "\n" for each in (records[0], *map(dict.values, records))]
    reduce = "count(*) as n, sum(n) as total, max(x) as x, min(ts) as ts, max(text) as text"
    project.graph(events_graph("e.csv", COLUMNS, reduce, static=True))
    for first, end in ((0, 10_000), (10_000, None)):
        path = project.write("e.csv", "".join(lines[first:end]), "a")
        got = project.snapshot()
    wanted = duckdb.sql(f"""select k::int, count(*), sum(n::bigint), max(x::double),
        strftime(min(ts::timestamp), '%Y-%m-%dT%H:%M:%S.%fZ').replace('.000000', ''), max(text)
        from read_csv('{path}', all_varchar = true) group by all""")
    assert got == {key: values for key, *values in wanted.fetchall()}


@pytest.mark.parametrize("chosen", [None, cutline.EntityPercentFilter(40)], ids=["whole", "sliced"])
def test_parquet_read_by_columns_equals_the_same_rows_as_csv(project, chosen):
    rows = duckdb.sql("""select (i // 50)::int as k, if(i % 7 = 0, null, i * 1000003) as n,
        if(i % 11 = 0, null, timestamp '1960-01-01' + to_hours(i * 31))::timestamp_ms as ts,
        case i % 13 when 0 then null when 1 then 'nan'::double else i / 8 end as x,
        if(i % 5 = 0, null, 'é' || i % 9) as text, if(i % 3 = 0, null, i % 2 = 0) as flag
        from range(5000) rows(i)""")
    rows.write_csv(str(project.folder / "e.csv"))
    rows.write_parquet(str(project.folder / "e.parquet"))
    columns = {name: COLUMNS[name] for name in rows.columns[1:]}
    reduce = ", ".join(f"last_k({name}, 100) as {name}" for name in columns)

    def read(name):
        project.graph(events_graph(name, columns, reduce, static=True))
        store = project.folder / f"{name}.store"
        cutline.Graph.load(project.folder / "graph.yaml").ingest(store, slice=chosen)
        project.store = store
        return project.rows("export", "--cut", "2030-01-01")

    assert read("e.parquet") == read("e.csv") != []
