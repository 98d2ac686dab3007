"""A store whose graph has text that now stands for a variable, or for the escape of one.

`python -m tests.compatibility.dollars FOLDER` made format_1/dollars.tar.gz, with the first
release."""

import sys
import tarfile
from pathlib import Path

from tests.compatibility.make import KEPT
from tests.support.program import Project, table_graph


def main(folder):
    Path(folder).mkdir()
    project = Project(Path(folder).resolve())
    project.write("things.csv", "id\n1\n")
    texts = "'${HOME}' as one, '$${HOME}' as two"
    project.graph(table_graph("things.csv", {}, post_join_annotations=texts))
    project.run("ingest")
    with tarfile.open(KEPT / "dollars.tar.gz", "w:gz") as archive:
        archive.add(project.folder / project.store, project.store)


if __name__ == "__main__":
    main(*sys.argv[1:])
