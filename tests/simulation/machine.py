"""One `cutline run` on a disk of its own, which tests/faults/faults.c makes fail."""

import os
import random
import re
import shutil
import signal
import subprocess

from tests.faults.disk import Disk
from tests.faults.rig import LIBRARY
from tests.simulation.shared_number import SharedNumber
from tests.support.program import ROOT
from tools.service import Service, eventually

PROGRAM = ROOT / "build/tests/simulation/simulated"
TOKEN = "0123456789abcdef" * 2
DISK_FAULTS = ("write", "sync", "name", "read", "full", "power", "power")
# No count of calls gets this far by itself, so a fault is set off by moving the count.
FAULT_AT = 1 << 60


def draw_limits(rng):
    """Small enough that a few rows reach flushes, merges, histories and temporary files."""
    return {
        "follow_ms": 50,
        "flush_bytes": rng.choice([2000, 20000, 10**6]),
        "merge_runs": rng.choice([2, 4]),
        "source_rows": rng.choice([7, 1000]),
        "history_rows": rng.choice([8, 2048]),
        "chunk_rows": 4,
        "fanout": 4,
        "spill_bytes": rng.choice([0, 10**7]),
    }


class Machine:
    def __init__(self, folder, graph, clock, seed):
        self.folder, self.graph, self._clock = folder, graph, clock
        self._seed, self._starts = seed, 0
        self.disk_folder = folder / "disk"
        self.store = self.disk_folder / "store"
        self.disk_folder.mkdir(parents=True)
        self._calls = SharedNumber(folder / "calls")
        self.service = None

    def environment(self):
        return {**os.environ, "SIMULATED_CLOCK": str(self._clock.path)}

    def start(self, *flags, failing_call=0):
        """It draws the buffers' sizes, and the one kind of disk fault that this run can have."""
        self._starts += 1
        self._rng = random.Random(f"{self._seed} {self._starts}")
        self.disk_fault = self._rng.choice(DISK_FAULTS)
        self._disk = self._told = None
        self.may_fail = False
        self._calls.set(0)
        if failing_call:
            self.fail_disk(failing_call)
        limits = ",".join(f"{name}={size}" for name, size in draw_limits(self._rng).items())
        variables = self.environment() | {
            "CUTLINE_TEST_LIMITS": limits,
            "TMPDIR": str(self.disk_folder),
            "LD_PRELOAD": str(LIBRARY),
            "FAULT": self.disk_fault,
            "FAULT_AT": str(FAULT_AT),
            "FAULT_FOLDER": str(self.disk_folder),
            "FAULT_CALLS": str(self._calls.path),
        }
        if self.disk_fault == "power":
            self._disk = Disk(self.disk_folder, self.folder / "synced")
            variables["FAULT_DISK"] = str(self._disk.records)
        token_file = self.folder / "token"
        token_file.write_text(f"{TOKEN} +write +reload\n")
        command = [PROGRAM, "run", self.graph, "--store", self.store, "--token-file", token_file]
        self.service = Service([*command, *flags], self.folder, variables)
        self.service.http.headers["Authorization"] = f"Bearer {TOKEN}"

    def has_ended(self):
        return self.service.process.poll() is not None

    def wait_until_listening(self):
        """Returns False if it has ended instead."""
        eventually(lambda: self.has_ended() or self.service.events("listening"), pause=0.01)
        if self.has_ended():
            return False
        self.service.wait_for("listening")
        return True

    def fail_disk(self, call):
        """At that call from now, counting from 1."""
        self.may_fail = True
        self._calls.set(FAULT_AT - call)

    def has_disk_failed(self):
        return self._calls.get() >= FAULT_AT

    def mend_disk(self):
        self._calls.set(0)

    def signal(self, number):
        self.service.process.send_signal(number)

    def tell_to_end(self, number):
        if not self._told and not self.has_ended():
            self._told = number
            self.signal(number)

    def wait_for_end(self):
        """Only a fault of its disk excuses an end that it was not told. Returns whether it lost
        power."""
        status = self.service.process.wait(120)
        self.service.kill()
        log = self.service.log()
        with (self.folder / "earlier.log").open("a") as earlier:
            earlier.write(f"{log}-- it ended with {status}\n")
        failed_clearly = status == 1 and self.service.events("failed")
        lost_power = self._disk and status == -signal.SIGKILL
        as_told = self._told and status == (0 if self._told == signal.SIGTERM else -self._told)
        if not (as_told or (self.may_fail and (lost_power or failed_clearly))):
            raise RuntimeError(f"the service ended with {status}:\n{log}")
        self.service = None
        if lost_power and self._rng.random() < 0.5:
            self._disk.lose_all_unsynced()
        elif lost_power:
            self._disk.lose_some_unsynced(self._rng)
        return bool(lost_power)

    def wipe(self):
        shutil.rmtree(self.store, ignore_errors=True)

    def command(self, *arguments):
        """On a busy machine a group's short timeout may pass, so it waits for a missing shard."""

        def attempt():
            done = subprocess.run(
                [PROGRAM, *arguments], env=self.environment(), capture_output=True, text=True
            )
            assert not re.search(r"shard \d.* is (missing|moving)", done.stderr), done.stderr
            return done

        done = eventually(attempt)
        assert done.returncode == 0, done.stderr
        return done.stdout
