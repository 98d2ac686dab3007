"""A store whose graph has a quoted time with no offset beside a node's zone, which the first
release read in UTC.

`python -m tests.compatibility.quoted_times FOLDER` made format_1/quoted_times.tar.gz, with that
release."""

import sys
import tarfile
from pathlib import Path

from tests.compatibility.make import KEPT
from tests.support.program import Project, events_graph


def write_sources(project, time="2024-03-01"):
    project.write("events.csv", "k,ts\n1,2024-03-01 08:00\n1,2024-03-01 10:00\n")
    more = {"date_key": "ts", "timezone": "Asia/Tokyo", "filters": f"ts >= '{time}'"}
    project.graph(events_graph("events.csv", {"ts": "timestamp"}, "count(*) as n", **more))


def main(folder):
    Path(folder).mkdir()
    project = Project(Path(folder).resolve())
    write_sources(project)
    project.run("ingest")
    with tarfile.open(KEPT / "quoted_times.tar.gz", "w:gz") as archive:
        archive.add(project.folder / project.store, project.store)


if __name__ == "__main__":
    main(*sys.argv[1:])
