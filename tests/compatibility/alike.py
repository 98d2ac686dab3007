"""Columns that the first release mixed up, and a key busy enough to have stored aggregates.

`python -m tests.compatibility.alike FOLDER` made format_1/alike.tar.gz, with that release."""

import sys
import tarfile
from pathlib import Path

from tests.compatibility.make import KEPT, SMALL
from tests.support.program import Project, events_graph

ROWS = 60
GRAPH = events_graph(
    "events.csv",
    {"ts": "timestamp", "c4": "int", "c5": "float"},
    ["sum(c4) as a", "sum(c5) as b", "count(c4) as m", "count(c5) as n", "max(c5) as top"],
    date_key="ts",
)
FEATURES = {1: [sum(range(ROWS)), 0.25 * ROWS / 2, ROWS, ROWS // 2, 0.25]}


def write_sources(project):
    project.graph(GRAPH)
    lines = [f"1,2025-01-01 00:{i:02}:00,{i},{'' if i % 2 else 0.25}\n" for i in range(ROWS)]
    project.write("events.csv", "k,ts,c4,c5\n" + "".join(lines))


def main(folder):
    Path(folder).mkdir()
    project = Project(Path(folder).resolve())
    write_sources(project)
    project.limits = {**SMALL, "tail_rows": 0}
    project.run("ingest")
    with tarfile.open(KEPT / "alike.tar.gz", "w:gz") as archive:
        archive.add(project.folder / "store", "store")


if __name__ == "__main__":
    main(*sys.argv[1:])
