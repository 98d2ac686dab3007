import os

import pytest

from tests.faults.rig import Rig


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    rig.end_services()


@pytest.fixture
def trials():
    """How many faults each test draws. With a large TRIALS, it tries every one."""
    return int(os.environ.get("TRIALS", 2))


@pytest.fixture
def stocked(rig):
    """Its store holds every event, some of them in the tail."""
    rig.write_events(0, -3)
    rig.run("ingest")
    rig.write_events(-3, None)
    rig.run("ingest")
    return rig
