"""About a minute of the simulation: a service of entities, one of events, and a group."""

import os
import signal

import pytest

from tests.simulation.network import open_network
from tests.simulation.simulation import Simulation
from tools.service import eventually

SYNC_GROUP = (14).to_bytes(2, "big")
SEEDS = range(*map(int, os.environ.get("SEEDS", "1:4").split(":")))
pytestmark = pytest.mark.xdist_group("simulation")


@pytest.fixture(scope="module")
def network():
    with open_network() as running:
        yield running


@pytest.mark.parametrize("seed", SEEDS)
def test_the_store_the_sink_the_snapshots_and_recorded_rows_outlast_every_fault(
    network, tmp_path, seed
):
    simulation = Simulation(seed, network, tmp_path)
    try:
        simulation.run()
    finally:
        print(*simulation.story, sep="\n")
    assert len(simulation.faults) > 1


def test_a_worker_stops_cleanly_between_joining_and_its_first_assignment(network, tmp_path):
    simulation = Simulation(2, network, tmp_path)
    machine = simulation.machines[0]
    network.mend()
    network.dropped_api_key = SYNC_GROUP
    try:
        simulation.write_graph()
        simulation.start(machine)
        eventually(lambda: network.has_dropped_request)
        machine.signal(signal.SIGTERM)
        assert machine.service.process.wait(120) == 0, machine.service.log()
    finally:
        network.dropped_api_key = None
        machine.service.kill()
