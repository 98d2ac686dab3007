"""A store whose files change after they were written."""

import random

import pytest

from tests.faults.rig import EVENTS, EXPORT, HALF, assert_clear, features_in, records_in
from tools.service import eventually

LOG_HEADER_BYTES = 7


@pytest.fixture
def killed(rig):
    """A service that is killed leaves commits in RocksDB's log, beside its table files."""
    rig.write_events(0, HALF)
    rig.run("ingest")
    rig.limits["flush_bytes"] = 1 << 20
    service = rig.serve()
    for first in range(HALF, len(EVENTS), 40):
        rig.write_events(first, first + 40)
        eventually(lambda first=first: service.node("events")["rows"] == first + 40)
    service.kill()
    rig.keep()
    return rig


def flip(path, offset, bit):
    print(f"bit {bit} of byte {offset} of {path.name}")
    content = bytearray(path.read_bytes())
    content[offset] ^= 1 << bit
    path.write_bytes(content)


def is_refused(rig):
    """Else it gives every value as before."""
    done = rig.attempt(*EXPORT)
    if done.returncode == 0:
        assert records_in(features_in(done.stdout)) == len(EVENTS)
    else:
        assert_clear(done)
    return done.returncode != 0


def files(rig, pattern):
    return [path for path in sorted(rig.folder.glob(f"store/{pattern}")) if path.stat().st_size]


@pytest.mark.parametrize("pattern", ["db/*.sst", "db/*.log", "db/MANIFEST*", "**/C*"])
def test_a_flipped_bit_is_refused_or_changes_nothing(killed, trials, pattern):
    rng = random.Random(pattern)
    refusals = 0
    for _ in range(3 * trials):
        killed.reset()
        path = rng.choice(files(killed, pattern))
        flip(path, rng.randrange(path.stat().st_size), rng.randrange(8))
        refusals += is_refused(killed)
    assert refusals > 0


@pytest.mark.parametrize("pattern", ["db/*.log", "db/MANIFEST*"])
def test_a_damaged_length_does_not_pass_for_a_torn_write(killed, pattern):
    """Each record of these logs has a checksum of 4 bytes, a length of 2, and a kind."""
    path = files(killed, pattern)[-1]
    content, start = path.read_bytes(), 0
    while start < len(content):
        killed.reset()
        flip(path, start + 5, 6)
        is_refused(killed)
        start += LOG_HEADER_BYTES + int.from_bytes(content[start + 4 : start + 6], "little")


def test_a_file_that_is_lost_or_cut_short_is_refused_or_changes_nothing(killed):
    for path in files(killed, "db/*"):
        for harm in (path.unlink, lambda path=path: path.write_bytes(path.read_bytes()[:-9])):
            print(path.name)
            killed.reset()
            harm()
            if is_refused(killed):
                assert_clear(killed.attempt("ingest"))
