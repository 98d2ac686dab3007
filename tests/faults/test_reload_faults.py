"""A service whose disk fails, or loses power, while it takes on a new graph."""

import random
import signal
from contextlib import suppress

import httpx
import pytest

from tests.simulation.shared_number import SharedNumber
from tests.support.reloads import Ledger, Variant, features_of, note, variant_of
from tools.service import eventually

OLD, NEW = Variant(), Variant(has_doubled=True, has_visits=True, has_authors=True)
SALES, VISITS = 60, 30
# No count of calls gets this far by itself, so a fault is set off by moving the count.
FAULT_AT = 1 << 60


def record_until_it_is_over(rig, service):
    """Returns how many notes were acknowledged. It stops at the first that is not."""
    count = 0

    def is_over():
        nonlocal count
        with suppress(httpx.TransportError):
            if service.http.post("/v1/events/notes", json={"rows": [note(count)]}).is_success:
                count += 1
                state = service.http.get("/v1/status").json()["reload"]
                databases = [*rig.folder.glob("store/db"), *rig.folder.glob("store/reload.*")]
                return state["count"] > 0 and (state["refused"] or len(databases) == 1)
        return True

    eventually(is_over)
    return count


@pytest.mark.parametrize("kind", ["power", "full", "sync", "name"])
def test_a_fault_in_a_reload_leaves_a_whole_store_with_either_graph(rig, trials, kind):
    rng = random.Random(kind)
    ledger = Ledger(rig, SALES, VISITS)
    rig.run("ingest")
    rig.keep()
    calls = 0
    for _ in range(1 + trials * 2 // 3):
        # The first run only counts the calls.
        at = calls and rng.randint(1, calls)
        print(f"a fault at call {at} of {calls}")
        rig.reset()
        disk = rig.watch_disk()
        with rig.fault(kind, FAULT_AT):
            service = rig.serve()
        counter = SharedNumber(rig.base / "calls")
        counter.set(FAULT_AT - at if at else 0)
        ledger.write(NEW)
        service.process.send_signal(signal.SIGHUP)
        acknowledged = record_until_it_is_over(rig, service)
        calls = calls or counter.get()
        service.kill()
        assert service.process.returncode in (1, -signal.SIGKILL), service.log()
        has_swapped = bool(service.events("reloaded"))
        disk.lose_all_unsynced() if rng.random() < 0.5 else disk.lose_some_unsynced(rng)

        rows = ledger.exported("--stale")
        variant, ledger.notes = variant_of(rows[0]), sum(row["n_n"] for row in rows)
        assert variant == NEW or (variant == OLD and not has_swapped)
        assert ledger.notes - acknowledged in (0, 1)
        assert rows == features_of(variant, SALES, ledger.notes, VISITS)
        ledger.write(NEW)  # The file itself was never synced.
        rig.run("ingest")
        assert ledger.exported() == ledger.features()
        assert not list(rig.folder.glob("store/reload.*"))
