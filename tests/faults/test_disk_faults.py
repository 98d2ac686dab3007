"""A disk that fills, fails or loses power, and a system that refuses memory or a thread."""

import random

import pytest

from tests.faults.rig import (
    EVENTS,
    EXPORT,
    HALF,
    assert_clear,
    features_after,
    features_in,
    records_in,
)
from tests.system.test_upkeep import files_holding

WRITING = ["full", "write", "sync", "name"]
REFUSALS = ["read", "allocation", "thread"]


def settle(kind, done, disk, rng):
    """Checks how a command ended. What it says is done must outlast a power cut."""
    if done.returncode == 0:
        disk.lose_all_unsynced()
    elif kind != "power":
        assert_clear(done)
    elif rng.random() < 0.5:
        disk.lose_all_unsynced()
    else:
        disk.lose_some_unsynced(rng)


@pytest.mark.parametrize("kind", [*WRITING, *REFUSALS, "power"])
@pytest.mark.parametrize("before", [0, HALF])
def test_an_ingest_keeps_whole_commits_and_a_rerun_ends_right(rig, trials, kind, before):
    rng = random.Random(f"{kind} {before}")
    if before:
        rig.write_events(0, before)
        rig.run("ingest")
    rig.write_events(before, None)
    for done, disk in rig.trials(kind, ["ingest"], rng, trials):
        settle(kind, done, disk, rng)
        assert rig.records() >= (len(EVENTS) if done.returncode == 0 else before)
        unasked = rig.attempt(*EXPORT)
        assert unasked.returncode == 1 or records_in(features_in(unasked.stdout)) in (
            before,
            len(EVENTS),
        )
        rig.recover()


def test_a_finished_ingest_outlasts_a_power_cut(rig):
    rig.store = "in/new/folders"
    rig.write_events(0, None)
    disk = rig.watch_disk()
    with rig.fault("power", 0):
        rig.run("ingest")
    disk.lose_all_unsynced()
    assert rig.records() == len(EVENTS)


@pytest.mark.parametrize("kind", ["write", "sync", "read"])
def test_no_failure_in_a_flush_loses_the_store(rig, kind):
    """Every call is tried, since RocksDB by itself mishandles only one or two of each kind."""
    rig.write_events(0, 20)
    rig.limits = {"tail_rows": 0}
    for done, disk in rig.trials(kind, ["ingest"], random.Random(0), 100):
        settle(kind, done, disk, None)
        assert rig.records() in (0, 20)


@pytest.mark.parametrize("kind", ["full", "write", "sync", *REFUSALS])
def test_an_export_is_whole_or_leaves_the_old_file(stocked, trials, kind):
    stocked.limits["threads"] = 2
    output = stocked.write("out.jsonl", "old")
    for done, _ in stocked.trials(kind, [*EXPORT, "-o", output.name], random.Random(kind), trials):
        if done.returncode == 0 or "may not outlast a power cut" in done.stderr:
            assert records_in(features_in(output.read_text())) == len(EVENTS)
        else:
            assert_clear(done)
            assert output.read_text() == "old"
        # Running out of memory ends the process at once.
        assert kind == "allocation" or list(stocked.folder.glob("out*")) == [output]


@pytest.mark.parametrize("kind", ["full", "sync", "read", "power"])
def test_a_backup_is_whole_or_absent(stocked, trials, kind):
    rng = random.Random(kind)
    for done, disk in stocked.trials(kind, ["backup", "backups/one"], rng, trials):
        settle(kind, done, disk, rng)
        stocked.store = "backups/one"
        if done.returncode == 0 or (stocked.folder / stocked.store).exists():
            assert stocked.records() == len(EVENTS)
        stocked.store = "store"


@pytest.mark.parametrize("kind", [*WRITING, "power"])
def test_an_entity_is_forgotten_wholly_or_not_at_all(rig, trials, kind):
    rng = random.Random(kind)
    # Letters that do not repeat stay as they are under compression.
    secret = "QXZJVKWBFGMPHDCL"
    rig.write_events(0, None)
    rig.run("ingest")
    rig.write("a.csv", f"99,1,{secret}\n", "a")
    rig.run("ingest")
    before = rig.features()
    for done, disk in rig.trials(kind, ["forget", 99], rng, trials):
        if done.returncode == 0 and kind != "name":
            assert not files_holding(rig, secret)
        settle(kind, done, disk, rng)
        if done.returncode == 0:
            # A file whose deletion failed, or was lost with the power, goes with the next writer.
            rig.run("ingest")
        else:
            assert rig.features() in (before, features_after(len(EVENTS)))
            rig.run("forget", 99, status=int(rig.features() != before))
        assert rig.features() == features_after(len(EVENTS))
        assert not files_holding(rig, secret)
