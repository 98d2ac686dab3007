"""A store of the first release, whose files had changed, goes on ingesting."""

import shutil
import subprocess

import pytest

import cutline
from tests.compatibility.changed_files import ARCHIVE, ingest_frame


@pytest.fixture
def kept(project):
    subprocess.run(["tar", "xzf", ARCHIVE], cwd=project.folder, check=True)
    return project


def test_only_the_last_version_of_its_table_counts_and_its_logs_go_on(kept):
    shutil.copy(kept.folder / "logs/day2.csv", kept.folder / "logs/copy.csv")
    kept.write("logs/log.csv", "1,2024-01-04,1\n", "a")
    kept.write("logs/next.csv", "k,ts,x\n1,2024-01-05,2\n")
    assert kept.snapshot() == kept.snapshot() == {1: [1113, 2], 4: [None, 0]}


def test_an_overwrite_of_its_files_is_noticed(kept):
    (kept.folder / "logs/day2.csv").unlink()
    kept.write("logs/again.csv", "k,ts,x\n1,2024-01-02,5\n")
    assert "again.csv covers the same dates" in kept.refusal("ingest")
    assert "which was read before, is gone" in kept.refusal("ingest", "--rebuild", "logs")


def test_its_frame_is_recognised(kept):
    with pytest.raises(cutline.DataError, match="does not start with"):
        ingest_frame(kept, ["b", None])
    for texts in (["a", None, "c"], ["a", None, "c", "d"]):
        ingest_frame(kept, texts)
    assert kept.snapshot()[1] == [1110, 4]
