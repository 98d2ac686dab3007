"""One seed's run: hours of records on a simulated clock, with a fault and a check between them.

The seed draws the graph, the records, the clock's moves, the buffers' sizes, and each fault with
its place and its moment. Only the order in which threads run is left to the system."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import httpx
import yaml

from tests.kafka.market import HOUR, iso
from tests.simulation.checks import LATENESS_HOURS, SNAPSHOT_HOURS, Checks
from tests.simulation.machine import Machine
from tests.simulation.mishaps import MISHAPS_OF_A_GROUP, MISHAPS_OF_A_SERVICE
from tests.simulation.payments import Payments
from tests.simulation.shared_number import SharedNumber
from tests.simulation.shop import Shop
from tests.simulation.topics import PARTITIONS, Topics
from tools.service import eventually

START = 1_700_006_400  # A midnight.
SERVICE_STEPS, GROUP_STEPS = 40, 10
SETTLING_SECONDS = 120
KINDS = [(Shop, False), (Payments, False), (Shop, True), (Shop, False)]
KINDS += [(Shop, False), (Payments, False), (Payments, True), (Shop, False)]
# A group's fault takes ten times as long as a service's.
KINDS += [(Shop, False), (Payments, False)] * 4
QUICK_KAFKA = {"reconnect.backoff.ms": 10, "reconnect.backoff.max.ms": 100, "retry.backoff.ms": 10}


class Simulation:
    def __init__(self, seed, network, folder):
        self.rng, self.network, self.folder = random.Random(seed), network, folder
        kind, self.is_group = KINDS[seed % len(KINDS)]
        self.topics = Topics(network, kind.nodes)
        self.workload = kind(random.Random(f"records {seed}"), self.topics, self.is_group)
        self.variant = self.workload.draw_variant(self.rng)
        self._standbys = random.Random(f"standbys {seed}").choice([0, 1, 1])
        self.faults, self.story = Counter(), []
        self.hour, self._request = START - HOUR, None
        self._clock = SharedNumber(folder / "clock")
        self._graph = folder / "graph.yaml"
        self.machines = [
            Machine(folder / name, self._graph, self._clock, f"{seed} {name}")
            for name in "abc"[: 3 if self.is_group else 1]
        ]
        self.snapshots = (folder if self.is_group else self.machines[0].disk_folder) / "snapshots"
        self.checks = Checks(self.workload, self.topics, self.snapshots, START)
        self.flags = []  # That the next start needs.

    @property
    def now(self):
        """Records are on the hour, so no window's edge passes one while the clock runs on."""
        return self.hour + HOUR // 6

    def write_graph(self):
        graph = self.workload.graph(self.variant) | {
            "lateness": f"{LATENESS_HOURS}h",
            "kafka": QUICK_KAFKA,
            "sink": {"to": self.topics.address("sink")},
            "snapshots": {
                "to": str(self.snapshots),
                "every": f"{SNAPSHOT_HOURS}h",
                "from": iso(START + SNAPSHOT_HOURS * HOUR),
                "format": "jsonl",
            },
        }
        if self.is_group:
            graph["workers"] = {
                "group": self.topics.address("group"),
                "shards": PARTITIONS,
                "standbys": self._standbys,
                "checkpoints": str(self.folder / "checkpoints"),
                "checkpoint_every": "1s",
                "kafka": {"session.timeout.ms": 2000, "heartbeat.interval.ms": 200},
            }
        self._graph.with_suffix(".new").write_text(yaml.safe_dump(graph, sort_keys=False))
        self._graph.with_suffix(".new").replace(self._graph)

    def running(self):
        return [machine for machine in self.machines if machine.service]

    def end(self, machine, how=signal.SIGKILL):
        machine.tell_to_end(how)
        if machine.wait_for_end():
            self.checks.allow_for_power_cut()

    def start(self, machine, failing_call=0):
        machine.start(*self.flags, failing_call=failing_call)

    def supervise(self):
        """Starts what has ended by itself, as a service manager would."""
        for machine in self.running():
            while not machine.wait_until_listening():
                self.end(machine)
                self.start(machine)

    def ask_to_reload(self, machine):
        """It does not wait for the outcome. Only a request can ask for a rebuild."""
        if not self.flags:
            machine.signal(signal.SIGHUP)
            return
        with suppress(httpx.TransportError):
            patience = httpx.Timeout(60, read=0.1)
            body = {"rebuild": self.flags[1:]}
            machine.service.http.post("/v1/reload", json=body, timeout=patience)

    def _repeat_refused_reload(self, machine):
        with suppress(httpx.TransportError):
            state = machine.service.get("/v1/status")["reload"]
            if state["state"] == "idle" and state["refused"]:
                self.ask_to_reload(machine)
            assert state["state"] == "idle" and not state["refused"], state

    def try_request(self, machine):
        """Sends the request that is still unanswered, if there is one."""
        if request := self._request:
            path, body, take = request
            with suppress(httpx.TransportError):
                answer = machine.service.http.post(path, json=body)
                assert answer.status_code in (200, 503) or machine.may_fail, answer.text
                if answer.status_code == 200:
                    take(answer.json())
                    self._request = None

    def finish_request(self):
        """As a client would, it sends the request again until it has an answer."""

        def is_answered():
            self.supervise()
            self.try_request(self.running()[0])
            if self._request:
                self.network.mend()  # A service that starts may need its broker first.
            return self._request is None

        if self._request:
            eventually(is_answered)

    def pass_hours(self, hours, quiet_hours=0):
        """The last hour's request is left for the next fault to meet."""
        for _ in range(hours):
            self.finish_request()
            self.hour += (1 + quiet_hours) * HOUR
            self._clock.set(self.now - int(time.time()))
            self.workload.send_hour(self.hour)
            self.topics.flush()
            self._request = self.workload.draw_request(self.hour)

    def settle(self):
        """Ends every fault, and waits until all is as the oracle has it."""
        self.network.mend()
        self.finish_request()

        def is_right():
            self._clock.set(self._clock.get() + 1)  # So that the sink's next round is due.
            self.supervise()
            for machine in self.running():
                self._repeat_refused_reload(machine)
                self.checks.lookup(machine, self.variant, self.now)
            self.checks.sink(self.variant, self.now)
            self.checks.no_snapshot_is_missing(self.hour)
            return True

        eventually(is_right, SETTLING_SECONDS)
        self.flags = []
        self.checks.snapshots()

    def _step(self):
        mishaps = MISHAPS_OF_A_GROUP if self.is_group else MISHAPS_OF_A_SERVICE
        [mishap] = self.rng.choices(list(mishaps), list(mishaps.values()))
        machine, hours = self.rng.choice(self.running()), self.rng.randint(1, 3)
        self.story.append(f"{iso(self.now)}: {mishap.__name__} on {machine.folder.name}")
        self.pass_hours(hours, quiet_hours=self.rng.choice([0] * 19 + [3]))
        if fault := mishap(self, machine, random.Random(self.rng.random())):
            self.faults[fault] += 1
        self.supervise()
        if self.rng.random() < 0.25:
            self.settle()
        elif not self.is_group:
            self.checks.unsettled_lookup(machine, self.now)

    def _check_store(self):
        machine = self.running()[0]
        remote = ["--store", machine.service.url, "--token-file", machine.folder / "token"]
        if not self.is_group:
            self.end(machine, signal.SIGTERM)
            machine.command("verify", "--store", machine.store)
        for cut in (self.now, self.now - 7 * HOUR, (START + self.hour) // 2 + 60):
            store = remote if self.is_group else ["--store", machine.store]
            self.checks.export(machine, store, self.variant, cut)

    def run(self):
        try:
            self.network.mend()
            self.write_graph()
            self.pass_hours(1)
            for machine in self.machines[:2]:
                self.start(machine)
            self.supervise()
            self.pass_hours(SNAPSHOT_HOURS)
            for _ in range(GROUP_STEPS if self.is_group else SERVICE_STEPS):
                self._step()
            self.settle()
            self._check_store()
        finally:
            for machine in self.running():
                machine.service.kill()
        self.topics.delete()
