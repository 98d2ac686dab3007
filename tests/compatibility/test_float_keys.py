"""A key that format 1 stored as 7.0 never fails in silence to match one that is now read as 7."""

import subprocess

import pytest

from tests.compatibility.float_keys import ENDINGS, write_sources
from tests.compatibility.make import KEPT


def unpack(project, store):
    subprocess.run(["tar", "xzf", KEPT / "float_keys.tar.gz"], cwd=project.folder, check=True)
    project.store = store
    write_sources(project, ENDINGS[store])


def counts(project, *arguments):
    return {row["t_id"]: row["e_n"] for row in project.rows("export", *arguments)}


def test_a_spine_is_asked_to_keep_its_keys_as_text(project):
    unpack(project, "floats")
    assert counts(project) == {"7.0": 1, "8.0": 0}
    project.write("spine.csv", "id,cut_date\n7.0,2030-01-01\n")
    assert "?keys=text" in project.refusal("export", "--spine", "spine.csv", status=2)
    assert counts(project, "--spine", "spine.csv?keys=text") == {"7.0": 1}


@pytest.mark.parametrize("forgets_first", [False, True])
def test_every_node_with_such_keys_is_rebuilt_or_none(project, forgets_first):
    unpack(project, "floats")
    if forgets_first:
        project.run("forget", "8.0")
    assert "--rebuild things" in project.refusal("ingest", status=2)
    assert "--rebuild events" in project.refusal("ingest", "--rebuild", "things", status=2)
    assert counts(project)["7.0"] == 1
    assert project.snapshot("--rebuild", "things", "--rebuild", "events") == {"7": [1], "8": [0]}


def test_the_keys_may_stay_as_they_are(project):
    unpack(project, "floats")
    write_sources(project, ".0", "?keys=text")
    project.write("events.csv", "k\n7.0\n7.0\n")
    assert project.snapshot() == {"7.0": [2], "8.0": [0]}


def test_a_store_with_no_such_key_reads_new_floats_as_digits(project):
    unpack(project, "digits")
    project.write("events.csv", "7.0\n", "a")
    assert project.snapshot() == {"7": [2], "8": [0]}
