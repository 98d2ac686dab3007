"""Made format_1/changed_files.tar.gz, with the first release's package and program:
`python -m tests.compatibility.changed_files FOLDER`.

Its table was rewritten twice, its log rotated and the oldest deleted, and a frame was read."""

import sys
import tarfile
from pathlib import Path

import pyarrow

import cutline
from tests.support.program import Project

ARCHIVE = Path(__file__).parent / "format_1" / "changed_files.tar.gz"
GRAPH = """
parent: things
nodes:
  things: {source: things.csv, prefix: t, primary_key: id, columns: {id: int}}
  logs:
    source: logs
    prefix: l
    date_key: ts
    columns: {k: int, ts: timestamp, x: int}
    reduce: sum(x) as x
  frames:
    source: arrow://
    prefix: f
    date_key: ts
    columns: {k: int, ts: timestamp, s: string}
    reduce: count(*) as n
edges:
  - {from: things.id, to: logs.k}
  - {from: things.id, to: frames.k}
"""


def ingest_frame(project, texts):
    frame = pyarrow.table({"k": [1] * len(texts), "ts": ["2024-01-01"] * len(texts), "s": texts})
    graph = cutline.Graph.load(project.folder / "graph.yaml")
    graph.ingest(project.folder / "store", {"frames": frame})


def main(folder):
    project = Project(Path(folder).resolve())
    project.graph(GRAPH)
    logs = project.folder / "logs"
    for day, keys in enumerate(["1\n2\n3\n", "3\n1\n", "1\n4\n"], start=1):
        project.write("things.csv", "id\n" + keys)
        if day > 1:
            (logs / "log.csv").rename(logs / f"day{day - 1}.csv")
        project.write("logs/log.csv", f"k,ts,x\n1,2024-01-0{day},{10**day}\n")
        ingest_frame(project, ["a", None])
    (logs / "day1.csv").unlink()
    with tarfile.open(ARCHIVE, "w:gz") as archive:
        for name in ("graph.yaml", "things.csv", "logs", "store"):
            archive.add(project.folder / name, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
