"""The program's flags, outputs, warnings and terminal manners."""

import csv
import io
import json
import os
import re
import subprocess

import pexpect
import pytest

from tests.support.program import PROGRAM, events_graph, table_graph
from tests.support.shop import GRAPH


def test_every_command_has_help_with_an_example(project):
    commands = re.findall(
        r"^  ([a-z]+) +[A-Z]",
        subprocess.check_output([PROGRAM, "--help"], text=True),
        re.MULTILINE,
    )
    assert {"plan", "demo", "completions"} < set(commands)
    for command in commands:
        assert f"Example:\n  cutline {command}" in subprocess.check_output(
            [PROGRAM, command, "--help"], text=True
        )


def test_the_demo_prints_a_churn_table_and_its_suggestions_work(project, tmp_path):
    def output_of(*command):
        variables = {**os.environ, "TMPDIR": str(tmp_path)}
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, input="", capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    shown = output_of(PROGRAM, "demo")
    assert "cust_churned" in shown and "(10 rows)" in shown
    *lines, last = shown.split("Try next:\n")[1].splitlines()
    for line in lines:
        output_of(*line.split())
    workbench = project.open_workbench(*last.split()[2:])
    assert workbench.post("/v1/query", sql="select cust_churned from features")["rows"]
    assert {row["cust_churned"] for row in csv.DictReader((tmp_path / "train.csv").open())} == {
        "true",
        "false",
    }


def test_wrong_flags_exit_with_2_and_say_what_to_do(project, shop):
    refusals = {
        "--cutt 2024-01-01": '"cut"',
        "--cut 01/02/2024": "2025-01-31",
        "--cut": "needs a value",
        "--from 2024-01-01 --to 2024-02-01": "--every",
        "--from 2024-01-01 --to 2024-02-01 --every 1M": "mo (months)",
        "--from 2024-01-01 --to 2034-02-01 --every 1s": "100000 cuts",
        "--cut 2024-01-01 --spine s.csv": "no other cuts",
        "--memory 1MiB": "64MiB",
        "-o out.xlsx": "--format",
        "stray": "did not expect",
        "--store other": "--store is given twice",
    }
    for flags, words in refusals.items():
        assert words in project.refusal("export", *flags.split(), status=2), flags


def test_an_address_is_not_taken_for_a_folder(project, shop):
    assert "is an address" in project.refusal("backup", "mine://bucket/monday", status=2)
    project.store = "mine://bucket/store"
    for command in (["ingest"], ["run"], ["export"], ["verify"], ["forget", "1"]):
        assert "is an address" in project.refusal(*command, status=2), command
    assert not (project.folder / "mine:").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("export shop.store", "export needs --store DIR"),
        ("replay served", "replay needs --store DIR"),
        ("--store shop.store status", "put the command first"),
        ("ingest . --store shop.store", "cutline discover"),
    ],
)
def test_a_misplaced_argument_is_pointed_out(project, line, words):
    done = subprocess.run(
        [project.program, *line.split()], cwd=project.folder, capture_output=True, text=True
    )
    assert done.returncode != 0 and words in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("date_key: ts", "datekey: ts", 'graph.yaml:16: in node orders: unknown key "datekey"'),
        ("sum(amount)", "sum(amont)", 'graph.yaml:21: orders has no column "amont"'),
        ("sum(amount)", "sum(amount", "graph.yaml:21: reduce: syntax error"),
        ("sum(amount)", "sum(ord_next)", "leak the future"),
        ("prefix: ord", "prefix: ord\n    prefix: again", "graph.yaml:15"),
        ("to: returns.order_id", "to: return.order_id", '"returns"'),
    ],
)
def test_a_fault_in_the_graph_names_its_line(project, old, new, words):
    project.graph(GRAPH.replace(old, new, 1))
    assert words in project.refusal("plan", status=2)


def test_plan_reads_no_data_and_explains_the_slice(project):
    project.graph("\ufeff" + GRAPH.replace("\n", "\r\n"))
    text = project.run("plan", "--slice-percent", 1).stdout
    assert text.count("sliced to 1%") == 2 and "kept whole: its records do not carry" in text
    assert "ord_spend_30d" in json.dumps(json.loads(project.run("plan", "--format", "json").stdout))


def test_text_and_floats_survive_csv_and_json(project):
    values = [
        ("", 0.1),
        ('a,"b"\r\n', -1e-300),
        ("\t\\\x01é😀", 1e22),
        (None, 123456.789),
        (" x ", float("inf")),
    ]
    project.write(
        "a.jsonl",
        "".join(json.dumps({"id": i, "s": s, "x": x}) + "\n" for i, (s, x) in enumerate(values)),
    )
    project.graph(table_graph("a.jsonl", {"s": "string", "x": "float"}))
    expected = {i: list(pair) for i, pair in enumerate(values)}
    assert project.snapshot() == expected
    project.run("export", "-o", "out.csv")
    rows = list(
        csv.reader(io.StringIO((project.folder / "out.csv").read_bytes().decode(), newline=""))
    )[1:]
    assert {int(row[1]): (row[2], float(row[3])) for row in rows} == {
        i: (s or "", x) for i, (s, x) in enumerate(values)
    }
    project.store = "again"
    project.graph(
        table_graph(
            "out.csv",
            {
                name: {"type": kind, "path": f"t_{name}"}
                for name, kind in (("id", "int"), ("s", "string"), ("x", "float"))
            },
        )
    )
    assert project.snapshot() == expected


def test_an_overflow_is_an_error_and_leaves_the_old_file(project):
    project.write("a.csv", f"k,x,ts\n1,{2**63 - 1},2024-01-01\n1,1,2024-01-05\n")
    project.graph(
        events_graph("a.csv", {"x": "int", "ts": "timestamp"}, ["sum(x) as total"], date_key="ts")
    )
    assert project.snapshot(cut="2024-01-02") == {1: [2**63 - 1]}
    old = project.write("out.csv", "old")
    assert "e_total" in project.refusal("export", "-o", "out.csv")
    assert old.read_text() == "old" and list(project.folder.glob("out*")) == [old]


def test_labels_that_may_still_change_are_warned_of_or_left_out(project, shop):
    assert project.run("export").stderr == ""
    cuts = ["--cut", "2024-04-01", "--cut", "2024-04-20"]
    assert "labels of 1 cut are not final" in project.run("export", *cuts).stderr
    assert project.run("export", *cuts, "--no-labels").stderr == ""
    assert project.rows("export", *cuts, "--final-only") == project.rows("export")
    project.write("spine.csv", "note;ID;Cut Date\nlate;1;2024-04-20\nfinal;1;2024-04-01\n")
    assert [
        row["note"] for row in project.rows("export", "--spine", "spine.csv", "--final-only")
    ] == ["final"]


@pytest.mark.parametrize("more", [{}, {"post_join_filters": "k > 0"}])
def test_rows_exactly_on_a_cut_are_warned_of(project, more):
    project.write("a.csv", "k,ts\n1,2024-01-01\n1,2024-01-05\n")
    project.write("spine.csv", "id,cut_date\n1,2024-01-05\n")
    graph = events_graph("a.csv", {"ts": "timestamp"}, ["count(*) as n"], date_key="ts", **more)
    project.graph({**graph, "closed": "neither"})
    project.run("ingest")
    for flags in (["--cut", "2024-01-05"], ["--spine", "spine.csv"]):
        assert "exactly on a cut" in project.run("export", *flags).stderr
    assert project.run("export", "--cut", "2024-01-04").stderr == ""


def test_a_wrong_spine_names_its_line(project, shop):
    for content, words in {
        "id,cut_date\n1,2024-01-01\nx,2024-01-01\n": "s.csv:3",
        "id,cut_date\n1,\n": "no cut_date",
        "id,when\n": '"cut_date"',
        "id,cut_date,ord_n\n": "two columns called ord_n",
    }.items():
        project.write("s.csv", content)
        assert words in project.refusal(
            "export", "--spine", "s.csv", status=2 if "ord_n" in words else 1
        )


def test_status_shows_counts_positions_and_watermarks(project, shop):
    orders = project.status()["nodes"][1]
    assert (orders["rows"], orders["watermark"], orders["streams"]) == (
        1500,
        "2024-04-29T00:00:00Z",
        [{"name": "orders.csv", "number": 0, "next": 1502}],
    )
    assert re.search(r"orders +1500 +1500 +0", project.run("status").stdout)


def test_long_work_shows_progress_on_a_terminal(project):
    project.write("a.csv", "id\n" + "1\n" * 100000)
    project.graph(table_graph("a.csv", {}))
    project.limits = {"source_rows": 1, "commit_ms": 0}
    program, *arguments = project.command("ingest")
    terminal = pexpect.spawn(
        program,
        arguments,
        cwd=project.folder,
        env=project.environment(),
        encoding="utf-8",
        use_poll=True,
    )
    assert terminal.expect(r"reading things: \d+ rows, \d+%") == 0
    terminal.close(force=True)
