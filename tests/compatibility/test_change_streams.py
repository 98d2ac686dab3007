"""A change stream that the first release stored is read in its log's order, and goes on."""

import subprocess

import pytest

from tests.compatibility.changes import GRAPH, STORED, UNCHANGED, line
from tests.compatibility.make import KEPT


@pytest.mark.parametrize("limits", [{}, {"block_rows": 1}], ids=["short keys", "long keys"])
def test_a_released_change_stream_is_put_right_and_goes_on(project, limits):
    subprocess.run(["tar", "xzf", KEPT / "changes.tar.gz"], cwd=project.folder, check=True)
    project.limits = limits

    def rows_at(second):
        rows = project.rows("export", "--cut", f"1970-01-01T00:00:{second}Z")
        return {row["t_id"]: (row["t_x"], row["t_tags"]) for row in rows}

    assert rows_at(40) == {1: (1, '["a"]'), 3: (14, '["a"]')}
    project.graph(GRAPH)
    project.write("t.jsonl", "".join([*STORED, line("c", 1, 55, 4, x=4, tags=["b"])]))
    project.write("t.jsonl", line("u", 1, 56, 4, x=5, tags=[UNCHANGED]), "a")
    project.run("ingest", "--retry-rejects")
    project.run("verify")
    assert rows_at(40) == {1: (1, '["a"]'), 3: (14, '["a"]')}
    assert rows_at(55) == {}
    assert rows_at(59) == {4: (5, '["b"]')}
