"""The commands, and what they refuse."""

import json
import subprocess
import sys
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet
import pytest

import cutline
from tests.support import cases
from tests.support.program import ROOT, events_graph, table_graph

pytestmark = pytest.mark.xdist_group("pushdown")
COLUMNS = {"x": "float", "ts": "timestamp"}
SQL = ("--format", "sql", "--dialect", "postgres")


def labelled_graph(database):
    table = pa.table(
        {"k": [1, 1, 2], "x": [0.5, 2, 3], "ts": [datetime(2025, 1, day) for day in (1, 9, 2)]}
    )
    reduce = [
        "sum(x) as total",
        "max(ts) as latest",
        "top_k(x, 2) as usual",
        "count(*) > 1 as many",
    ]
    graph = events_graph(
        database.put("events", table), COLUMNS, reduce, date_key="ts", labels="count(*) as next"
    )
    graph["nodes"]["things"]["post_join_filters"] = "e_next > 0"
    return {**graph, "label_period": "30d", "cut_date": "2025-01-05"}


def test_the_command_writes_what_an_export_from_a_store_would(postgres, project):
    graph = labelled_graph(postgres)
    project.graph(graph)
    command = [sys.executable, "-m", "cutline", "export", "--pushdown", "graph.yaml"]
    how = {
        "cwd": project.folder,
        "env": {**project.environment(), "PYTHONPATH": str(ROOT / "python")},
    }
    subprocess.run([*command, "--no-labels", "-o", "out.parquet"], check=True, **how)
    written = pyarrow.parquet.read_table(project.folder / "out.parquet")
    [wanted] = postgres.from_store(graph, {"labels": False})
    assert written.to_pylist() == wanted.sort_by("t_id").to_pylist() and len(written) == 2
    assert written.schema.types == wanted.schema.types
    [manifest] = [value for key, value in written.schema.metadata.items() if b"cutline" in key]
    assert json.loads(manifest)["cut"] == "2025-01-05T00:00:00Z"


def test_chosen_columns_are_those_of_a_store(database):
    graph = labelled_graph(database)
    asked = {"columns": ["e_many", "e_total"]}
    got, [wanted] = database.run(graph, **asked), database.from_store(graph, asked)
    assert got.column_names == ["cut_date", "t_id", "e_many", "e_total"]
    cases.assert_rows(got.to_pylist(), wanted.to_pylist())


def test_ranges_empty_slices_and_sliced_spines(database):
    spine = pa.table(
        {
            "id": [2, None, 1, 2],
            "cut_date": ["2025-01-03", "2025-01-03", "2025-01-04", "2025-01-01"],
        }
    )
    results = database.check(
        labelled_graph(database),
        {
            "start": "2025-01-02",
            "end": "2025-01-12",
            "every": "36h",
            "complete_until": "2026-01-01",
        },
        {"slice": cutline.EntityFilter([])},
        {"spine": spine, "slice": cutline.EntityFilter([2])},
        {"spine": spine[:0]},
    )
    assert [len(result) for result in results] == [5, 0, 2, 0]


def test_a_role_gets_only_what_it_may_read(duck):
    graph = labelled_graph(duck)
    graph["nodes"]["others"] = {**graph["nodes"]["events"], "prefix": "o", "roles": ["analyst"]}
    graph["edges"].append({"from": "things.id", "to": "others.k"})
    with pytest.warns(cutline.CutlineWarning, match="this role may not read"):
        [rows] = duck.check(graph, {"role": "clerk"})
    assert "e_total" in rows.column_names and "o_total" not in rows.column_names


def test_the_database_s_error_is_passed_on_without_the_password(postgres):
    graph = table_graph(postgres.source("absent"), {})
    with pytest.raises(cutline.CutlineError, match="absent") as raised:
        postgres.run(graph)
    assert "reader-secret" not in str(raised.value)


@pytest.mark.parametrize("fragment", ["x * x as y", "text ->> 'a' as y"])
def test_what_would_come_out_otherwise_fails(database, fragment):
    table = pa.table({"id": [1], "x": [2**40], "text": ['{"a": [0.1]}']})
    graph = table_graph(
        database.put("things", table), {"x": "int", "text": "string"}, annotations=fragment
    )
    with pytest.raises(Exception, match=r"(?i)out of range|overflow|spell this JSON"):
        database.run(graph)


def test_every_refusal_is_named_with_its_line(project):
    project.graph(
        """parent: things
nodes:
  things: {prefix: t, primary_key: id, columns: {id: int}}
  events:
    source: [{uri: old.csv, until: 2025-01-01}, new.csv]
    prefix: e
    date_key: ts
    columns:
      k: int
      x: float
      s: {type: string, path: a.b}
      ts: {type: timestamp, format: '%d %b %Y'}
    filters: s ~ '(?i)a'
    reduce:
      - sum(x % 2) as odd
      - top_k(s, 2) as usual
edges: [{from: things.id, to: events.k}]
"""
    )
    said = project.refusal("plan", "--format", "sql", "--dialect", "redshift", status=2)
    wanted = {
        5: "a list of sources",
        11: "a path with dots",
        12: 'the format "%d %b %Y"',
        13: 'this "regexp_matches" of (string, string)',
        15: 'this "%" of (float, float)',
        16: "top_k",
    }
    assert len(said.splitlines()) == len(wanted)
    for line, construct in wanted.items():
        assert f"graph.yaml:{line}: events: the dialect redshift cannot express {construct}" in said


@pytest.mark.parametrize(
    ("source", "more", "construct"),
    [
        ("a.csv?encoding=latin1", {}, "the option encoding"),
        ("a.csv?quote=none", {}, "the option quote"),
        (".", {}, "a folder with no format="),
        ("*/.a.csv", {}, "a glob of hidden names"),
        ("**/a.csv", {}, "a glob of CSV files with **"),
        ("{a,b}.csv", {}, "a glob with braces"),
        ("postgresql://nowhere.invalid/db", {}, "a source with no table="),
        ("a.parquet", {"null_values": ["-1"]}, "null_values that are floats"),
        ("a.csv", {"filters": "round(x, id) > 0"}, '"round"'),
        ("a.csv", {"filters": "split_part(s, s, 1) = ''"}, '"split_part"'),
        ("a.csv", {"filters": "s ->> s = ''"}, '"->>"'),
        ("a.csv", {"filters": "s ~ s"}, '"regexp_matches"'),
        *(
            ("a.csv", {"filters": f"s ~ '{pattern}'"}, '"regexp_matches"')
            for pattern in (r"\ba", r"(a)\1", "a++", "a{256}", "[[:alpha:]]", r"[\]]", "[]a]", "a{")
        ),
        (
            "a.csv",
            {"filters": "substr(" * 12 + "s" + ", id, id)" * 12 + " = ''"},
            "so long a fragment",
        ),
    ],
)
def test_what_no_dialect_can_express_is_refused(tmp_path, source, more, construct):
    graph = table_graph(source, {"x": "float", "s": "string"}, **more)
    with pytest.raises(cutline.RequestError, match="duckdb cannot express") as raised:
        cutline.Graph.from_dict(graph, tmp_path).plan(format="sql", dialect="duckdb")
    assert construct in str(raised.value)


@pytest.mark.parametrize(
    ("dialect", "construct"),
    [("postgres", "time zone CET"), ("redshift", "time zone CET"), ("databricks", "name")],
)
def test_what_a_dialect_would_take_for_something_else_is_refused(tmp_path, dialect, construct):
    graph = table_graph("a.csv", {"ts": {"type": "timestamp", "path": "a$${x}"}}, timezone="CET")
    with pytest.raises(cutline.RequestError, match=f"cannot express the {construct}"):
        cutline.Graph.from_dict(graph, tmp_path).plan(format="sql", dialect=dialect)


def test_a_label_that_is_left_out_is_not_refused(duck):
    graph = labelled_graph(duck)
    graph["nodes"]["events"]["labels"] = "sum(round(x, k)) as next"
    with pytest.raises(cutline.RequestError, match="round"):
        duck.sql(graph)
    assert len(duck.run(graph, labels=False)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*SQL, "--slice-percent", "10"), "postgres cannot express a percent slice"),
        (
            (*SQL, "--from", "2000-01-01", "--to", "2030-01-01", "--every", "1d"),
            "at most 10000 cuts",
        ),
        ((*SQL, "--spine", "long.csv"), "at most 10000 rows of a spine"),
        ((*SQL, "--slice-keys-file", "long.csv"), "at most 10000 keys"),
        ((*SQL, "--lineage", "t_id"), "--lineage does not apply to the format sql"),
        (("--format", "sql"), "needs a --dialect"),
        (("--format", "sql", "--dialect", "postgre"), '"postgres"'),
        (("--cut", "2025-01-01"), "--cut does not apply to a plan in any format but sql"),
    ],
)
def test_a_plan_s_flags_are_checked(project, arguments, message):
    project.graph(table_graph("a.csv", {}))
    project.write(
        "long.csv", "id,cut_date\n" + "".join(f"{id},2025-01-01\n" for id in range(10001))
    )
    assert message in project.refusal("plan", *arguments, status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "export needs GRAPH"),
        (("graph.yaml", "--store", "store"), "--pushdown reads no store"),
        (("graph.yaml", "--final-only"), "--final-only does not apply to a pushdown"),
        (("graph.yaml", "--memory", "1GiB"), "--memory does not apply to a pushdown"),
        (("graph.yaml",), "pip install '.[postgres]'"),
    ],
)
def test_a_pushdown_s_flags_are_checked(project, arguments, message):
    project.graph(table_graph("postgresql://nowhere.invalid/db?table=things", {}))
    command = [project.program, "export", "--pushdown", *arguments]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr


def test_nodes_that_are_elsewhere_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    here = "postgresql://me:${PASSWORD}@nowhere.invalid/db"
    sources = {
        "beside": f"{here}?schema=other&table=b&cursor=c&poll=1h",
        "file": "a.csv",
        "database": f"{here}2?table=a",
        "option": f"{here}?table=a&sslmode=disable",
    }
    graph = events_graph(f"{here}?table=a", {}, "count(*) as n")
    for name, source in sources.items():
        graph["nodes"][name] = {**graph["nodes"]["events"], "prefix": name, "source": source}
        graph["edges"].append({"from": "things.id", "to": f"{name}.k"})
    with pytest.raises(cutline.RequestError) as raised:
        cutline.Graph.from_dict(graph, tmp_path).pushdown()
    lines = str(raised.value).splitlines()
    assert [line.split(": ")[1] for line in lines] == ["file", "database", "option"]
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "source",
    [
        "postgresql://me:${UNSET_PASSWORD}@nowhere.invalid/db?table=${TABLE}",
        "${WHOLE}",
        "s3://${LOGIN}bucket/listed.parquet?endpoint=nowhere.invalid",
    ],
)
def test_the_sql_holds_no_login(project, source):
    project.graph(table_graph(source, {}))
    login = "me:hunter2@"
    whole = f"postgresql://{login}nowhere.invalid/db?table=listed"
    project.variables = {"TABLE": "listed", "LOGIN": login, "WHOLE": whole}
    sql = project.run("plan", "--format", "sql", "--dialect", "duckdb").stdout
    assert "listed" in sql and "hunter2" not in sql and "nowhere" not in sql
