"""No output replaces an input, or lands where the next ingest would read it."""

import os

import pytest

import cutline
from tests.support.program import events_graph

RECORDS = "k,x\n1,5\n"


def stock(project, source, file, **more):
    project.graph({**events_graph(source, {"x": "int"}, "sum(x) as x"), **more})
    project.write(file, RECORDS)
    project.run("ingest")


def contents(project):
    files = (path for path in project.folder.rglob("*") if "store" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in files}


def assert_refused(project, *command, why):
    before = contents(project)
    assert why in project.refusal(*command, status=2), command
    assert contents(project) == before


def test_a_source_is_known_by_any_path_or_link(project):
    stock(project, "data/a.csv", "data/a.csv")
    (project.folder / "soft.csv").symlink_to("data/a.csv")
    (project.folder / "alias").symlink_to("data")
    os.link(project.folder / "data/a.csv", project.folder / "hard.csv")
    whole = project.folder / "data/a.csv"
    for name in ("soft.csv", "hard.csv", "alias/../data/a.csv", whole, "data/a.csv?format=jsonl"):
        assert_refused(project, "export", "-o", name, why="the source of events")
    for command in (("rejects",), ("query", "select * from features")):
        assert_refused(project, *command, "-o", whole, why="the source of events")
    with (
        cutline.Session(project.folder / "store") as session,
        pytest.raises(cutline.RequestError, match="the source of events"),
    ):
        session.write(whole, format="parquet")
    project.run("export", "-o", "data/b.csv")


@pytest.mark.parametrize(
    ("source", "refused", "allowed"),
    [
        ("lake", ["lake/out.csv", "lake/day/out.jsonl", "far/out.csv"], ["lake/_out.csv", "b.csv"]),
        ("lake/*/a*.csv", ["lake/day/ab.csv", "far/ab.csv"], ["lake/day/b.csv", "lake/ab.csv"]),
        ("./lake/{day,night}/?.csv", ["lake/day/b.csv", "ahead.csv"], ["far/b.csv"]),
    ],
)
def test_a_folder_or_a_glob_covers_files_that_are_not_there_yet(project, source, refused, allowed):
    (project.folder / "far").mkdir()
    (project.folder / "lake").mkdir()
    (project.folder / "lake/linked").symlink_to("../far")
    (project.folder / "ahead.csv").symlink_to("lake/day/c.csv")
    stock(project, source, "lake/day/a.csv")
    for name in refused:
        assert_refused(project, "export", "-o", name, why="the source of events")
    for name in allowed:
        project.run("export", "-o", name)
    assert project.snapshot() == {1: [5]}


def test_a_source_behind_a_variable_that_is_no_longer_set(project):
    project.variables = {"EVENTS": "a.csv"}
    stock(project, "${EVENTS}", "a.csv")
    project.variables = {}
    assert_refused(project, "export", "-o", "a.csv", why="the source of events")


def test_the_graph_the_store_and_the_call_s_own_inputs(project):
    stock(project, "a.csv", "a.csv")
    project.write("spine.csv", "id,cut_date\n1,2025-01-01\n")
    (project.folder / "alias").symlink_to("store/db")
    for flags, why in [
        (("-o", "graph.yaml", "--format", "csv"), "the graph file"),
        (("-o", "store/CUTLINE", "--format", "csv"), "inside the store"),
        (("-o", "alias/out.csv"), "inside the store"),
        (("-o", "./spine.csv", "--spine", "spine.csv?encoding=cp1252"), "the spine"),
        (("-o", "spine.csv", "--slice-keys-file", "spine.csv"), "the list of keys"),
    ]:
        assert_refused(project, "export", *flags, why=why)


def test_plans_backups_graphs_and_snapshots(project):
    stock(project, "lake", "lake/a.csv", snapshots={"to": "lake/snapshots", "every": "1d"})
    for place, why in (("lake/new", "the source of"), ("store/new", "inside the store")):
        assert_refused(project, "plan", "--save", place, why=why)
        assert_refused(project, "backup", f"{place}/monday", why=why)
    project.write("people.csv", "id,age\n1,30\n2,40\n")
    assert_refused(project, "discover", "people.csv", "-o", "store/a.yaml", why="inside the store")
    assert_refused(project, "run", "--listen", "127.0.0.1:0", why="the source of events")
