"""A store whose nodes name their zones as the first release let them, and tzdata does not.

`python -m tests.compatibility.zones FOLDER` made format_1/zones.tar.gz, with that release."""

import sys
import tarfile
from pathlib import Path

from tests.compatibility.make import KEPT
from tests.support.program import Project, events_graph

# Each has a name for today's graph. The last two have none that means the same.
ZONES = {
    "PST": "America/Los_Angeles",
    "IST": "Asia/Kolkata",
    "GMT+2": "Etc/GMT-2",
    "GMT-03:00": "Etc/GMT+3",
    "GMT+0900": "Etc/GMT-9",
    "GMT+05:45": "Asia/Kathmandu",
    "SystemV/EST5": "Etc/GMT+5",
}


def write_sources(project, zones):
    project.write("events.csv", "k,ts\n1,2024-07-01 12:00\n")
    graph = events_graph("events.csv", {"ts": "timestamp"}, "max(ts) as latest", date_key="ts")
    node, graph["edges"] = graph["nodes"].pop("events"), []
    for index, zone in enumerate(zones):
        graph["nodes"][f"n{index}"] = node | {"prefix": f"n{index}", "timezone": zone}
        graph["edges"].append({"from": "things.id", "to": f"n{index}.k"})
    project.graph(graph)


def main(folder):
    Path(folder).mkdir()
    project = Project(Path(folder).resolve())
    write_sources(project, ZONES)
    project.run("ingest")
    with tarfile.open(KEPT / "zones.tar.gz", "w:gz") as archive:
        archive.add(project.folder / project.store, project.store)


if __name__ == "__main__":
    main(*sys.argv[1:])
