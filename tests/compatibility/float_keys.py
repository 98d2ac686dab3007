"""Stores in which the first release kept string keys as they were written.

`python -m tests.compatibility.float_keys FOLDER` made format_1/float_keys.tar.gz, with that
release."""

import sys
import tarfile
from pathlib import Path

from tests.compatibility.make import KEPT
from tests.support.program import Project, events_graph

ENDINGS = {"floats": ".0", "digits": ""}


def write_sources(project, ending, options=""):
    graph = events_graph("events.csv" + options, {}, "count(*) as n", "string")
    graph["nodes"]["things"]["source"] = "things.csv" + options
    project.graph(graph)
    project.write("things.csv", f"id\n7{ending}\n8{ending}\n")
    project.write("events.csv", f"k\n7{ending}\n")


def main(folder):
    Path(folder).mkdir()
    project = Project(Path(folder).resolve())
    with tarfile.open(KEPT / "float_keys.tar.gz", "w:gz") as archive:
        for project.store, ending in ENDINGS.items():
            write_sources(project, ending)
            project.run("ingest")
            archive.add(project.folder / project.store, project.store)


if __name__ == "__main__":
    main(*sys.argv[1:])
