"""Three workers in network namespaces of their own, with delay, and cut off in turn."""

import os
import subprocess
import sys

import pytest

from tests.kafka.conftest import Topic
from tests.kafka.namespaces import LISTENERS, Network
from tests.kafka.test_worker_forget import TOKEN, remote
from tests.kafka.test_worker_standbys import KEYS, looking_up, owners
from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tools.broker import Broker
from tools.service import eventually

IS_INSIDE = "CUTLINE_IN_NAMESPACE"


def start_group(project, network, broker, workers):
    topic, group, sink = Topic(broker).create(3), Topic(broker), Topic(broker).create()
    for each in (topic, group, sink):
        each.source = each.source.replace(broker.address, network.broker_address)
    graph = counting_graph(topic, group, 3, standbys=1, checkpoint_every="2s", kafka={})
    project.graph({**graph, "sink": {"to": sink.source}})
    for name in "abc":
        machine = network.add_machine()
        workers.program = [*machine.prefix, project.program]
        workers.start(name, *machine.flags).url = machine.url
    workers.wait_for_standbys()
    return topic, sink


def meet_partitions(project, network, broker, workers):
    topic, sink = start_group(project, network, broker, workers)
    first, second, third = workers.running.values()
    send_keyed(topic, KEYS)
    eventually(lambda: counts(first, KEYS) == [1] * 12)
    for worker in workers.running.values():
        worker.wait_for_a_look()
    eventually(
        lambda: all(
            each["age"] < 5
            for shard in first.get("/v1/status")["shards"]
            for each in shard["standbys"]
        )
    )

    with looking_up(first, [1] * 12):
        network.machines[2].unplug()
        eventually(lambda: third.url not in owners(first))
        workers.settle("a", "b")
    send_keyed(topic, KEYS)
    assert first.http.post(
        "/v1/events/events", json={"rows": [{"k": key} for key in KEYS]}
    ).is_success
    remote(project, first).run("forget", *TOKEN, 0)
    wanted = [0] + [3] * 11
    network.machines[2].plug_in()
    workers.wait_for_standbys()
    assert counts(third, KEYS) == wanted

    # Its peers and its clients still reach it, so it must stop answering by itself.
    with looking_up(first, wanted):
        network.machines[1].route_to_kafka(False)
        eventually(lambda: second.url not in owners(first))
        workers.settle("a", "c")
    send_keyed(topic, KEYS[1:])
    wanted = [0] + [4] * 11
    eventually(lambda: counts(first, KEYS) == wanted)
    assert second.http.get("/v1/features", params={"key": list(KEYS)}).status_code == 503
    network.machines[1].route_to_kafka(True)
    workers.wait_for_standbys()
    assert counts(second, KEYS) == wanted
    eventually(
        lambda: (
            {key: row["e_n"] for key, row in sink.last_rows().items()}
            == {str(key): 4 for key in KEYS[1:]}
        )
    )


@pytest.mark.peers
def test_lookups_go_on_through_partitions_and_every_copy_ends_up_right(request, project, workers):
    """It runs itself again in a new namespace, so that it changes no network but its own."""
    if IS_INSIDE not in os.environ:
        again = [sys.executable, "-m", "pytest", "-q", "-m", "peers", request.node.nodeid]
        again += ["-p", "no:cacheprovider", "--basetemp", project.folder / "inside"]
        variables = {**os.environ, IS_INSIDE: "yes"}
        subprocess.run(["unshare", "--map-root-user", "--net", *again], env=variables, check=True)
        return
    network = Network()
    try:
        with Broker(9092, settings=LISTENERS) as broker:
            meet_partitions(project, network, broker, workers)
    finally:
        network.close()
