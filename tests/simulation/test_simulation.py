"""About a minute of the simulation: a service of entities, one of events, and a group."""

import os

import pytest

from tests.simulation.network import open_network
from tests.simulation.simulation import Simulation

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
