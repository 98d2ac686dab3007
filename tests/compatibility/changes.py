"""Made format_1/changes.tar.gz: `python -m tests.compatibility.changes FOLDER`, with the first
release as CUTLINE_PROGRAM. That release dated these events by the database's clock alone."""

import json
import sys
import tarfile
from pathlib import Path

from tests.compatibility.make import KEPT, SMALL
from tests.support.program import Project, table_graph

UNCHANGED = "__debezium_unavailable_value"
GRAPH = table_graph(
    "t.jsonl", {"x": "int", "tags": "string"}, envelope="debezium", on_error="quarantine"
)


def line(op, second, sent_second, key=None, **row):
    event = {"op": op, "ts_ms": 1000 * sent_second, "source": {"ts_ms": 1000 * second}}
    side = "before" if op == "d" else "after"
    return json.dumps({**event, side: key and {"id": key, **row}}) + "\n"


STORED = [
    *(line("r", 10, 11, key, x=0, tags=["a"]) for key in (1, 2, 3)),
    line("u", 9, 12, 1, x=1, tags=[UNCHANGED]),
    line("d", 9, 12, 2),
    *(line("u", 20 - x, 30, 3, x=x, tags=[UNCHANGED]) for x in range(1, 15)),
    line("t", 50, 50),
]


def main(folder):
    Path(folder).mkdir()
    project = Project(Path(folder).resolve())
    project.limits = {**SMALL, "tail_rows": 0}
    project.graph(GRAPH)
    project.write("t.jsonl", "".join(STORED))
    project.run("ingest")
    with tarfile.open(KEPT / "changes.tar.gz", "w:gz") as archive:
        archive.add(project.folder / "store", "store")


if __name__ == "__main__":
    main(*sys.argv[1:])
