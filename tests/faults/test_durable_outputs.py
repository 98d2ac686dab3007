"""An output outlives a power cut, and what a killed run left is removed by the next."""

import os
import signal
import subprocess

import pyarrow.parquet as pq
import pytest

from tests.connectors.support import Installed
from tools.service import eventually

WRITERS = [
    ("export", "-o", "out/rows.csv"),
    ("query", "select * from features", "-o", "out/rows.avro"),
    ("rejects", "-o", "out/rows.jsonl"),
    ("plan", "--save", "out/saved.plan"),
    ("discover", "a.csv", "--parent", "k", "-o", "out/graph.yaml"),
    ("backup", "out/copy"),
]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def partials(project):
    return sorted(path.name for path in (project.folder / "out").glob("*partial*"))


@pytest.fixture
def writing(stocked):
    (stocked.folder / "out").mkdir()
    return stocked


def installed_beside(rig):
    installed = Installed(rig.folder)
    installed.variables = rig.variables
    return installed


def test_every_output_outlives_a_power_cut(writing):
    disk = writing.watch_disk()
    with writing.fault("power", 0):
        installed_beside(writing).run("export", "-o", "out/rows.parquet")
    for command in [*WRITERS, None]:
        written = files_in(writing.folder / "out")
        disk.lose_all_unsynced()
        assert files_in(writing.folder / "out") == written
        if command:
            disk = writing.watch_disk()
            with writing.fault("power", 0):
                writing.run(*command)
    assert len(os.listdir(writing.folder / "out")) == len(WRITERS) + 1


def start_stuck_export(project, name):
    """It has begun its output, and waits for the rest of its spine on standard input."""
    before = partials(project)
    process = project.start("export", "--spine", "/dev/stdin", "-o", name, stdin=subprocess.PIPE)
    process.stdin.write(b"id,cut_date\n" + b"1,2030-01-01\n" * 200_000)
    process.stdin.flush()
    eventually(lambda: set(partials(project)) - set(before), 20)
    return process


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_the_next_export_removes_what_a_killed_one_left_and_spares_a_live_one(writing, format):
    project = installed_beside(writing)
    with start_stuck_export(project, f"out/live.{format}") as live:
        kept = partials(project)
        with start_stuck_export(project, f"out/killed.{format}") as killed:
            killed.kill()
        assert len(partials(project)) == 2
        project.write("out/notes.partial", "mine")
        project.run("export", "-o", f"out/next.{format}")
        assert partials(project) == sorted([*kept, "notes.partial"])
    assert live.returncode == 0 and partials(project) == ["notes.partial"]
    path = project.folder / f"out/live.{format}"
    rows = len(pq.read_table(path)) if format == "parquet" else path.read_text().count("\n") - 1
    assert rows == 200_000


def test_the_next_backup_removes_what_a_killed_one_left(writing):
    with writing.fault("power", 0):
        writing.run("backup", "out/sunday")
    halfway = writing.calls() // 2
    with writing.fault("power", halfway):
        writing.run("backup", "out/monday", status=-signal.SIGKILL)
    assert len(partials(writing)) == 1
    writing.run("backup", "out/tuesday")
    assert sorted(os.listdir(writing.folder / "out")) == ["sunday", "tuesday"]
