"""A store opens though its graph would now be refused, and keeps its meaning."""

import subprocess

from tests.compatibility.make import KEPT
from tests.compatibility.quoted_times import write_sources


def test_it_is_read_as_it_is_and_goes_on_once_the_offset_is_written(project):
    subprocess.run(["tar", "xzf", KEPT / "quoted_times.tar.gz"], cwd=project.folder, check=True)
    assert [row["e_n"] for row in project.rows("export")] == [1]
    assert [row["e_n"] for row in project.rows("query", "select e_n from features")] == [1]
    counted = "select k, count(*) as n from events group by k"
    assert project.rows("query", counted) == [{"k": 1, "n": 1}]

    write_sources(project)
    assert "'2024-03-01T00:00:00Z' for that time in UTC" in project.refusal("ingest", status=2)
    write_sources(project, "2024-03-01T00:00:00Z")
    project.write("events.csv", "1,2024-03-01 11:00\n", "a")
    assert project.snapshot() == {1: [2]}
