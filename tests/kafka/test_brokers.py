"""Brokers with a damaged disk, or with the limits of a managed cluster."""

import pytest

from tests.kafka.conftest import Topic
from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tests.support.program import table_graph
from tools.broker import Broker
from tools.service import eventually


def test_a_bit_that_flips_on_the_brokers_disk_is_an_error(project, broker, topic):
    for number, price in enumerate([1.5, 100.5, 2.5]):
        topic.send({"id": number, "price": price})
    [segment] = (broker.data / f"{topic.name}-0").glob("*.log")
    project.graph(table_graph(topic.source, {"price": "float"}))
    place = segment.read_bytes().index(b"100.5")

    def write_digit(digit):
        with segment.open("r+b") as file:
            file.seek(place)
            file.write(digit)

    write_digit(b"9")
    message = project.refusal("ingest")
    assert f"{topic.name}[0] at offset 1" in message and "CRC" in message
    write_digit(b"1")
    assert project.snapshot() == {0: [1.5], 1: [100.5], 2: [2.5]}


@pytest.mark.peers
def test_a_group_works_within_a_clusters_policy_or_gives_its_reason(project, workers):
    with Broker(settings="create.topic.policy.class.name=SizePolicy\n") as managed:
        topic = Topic(managed).create(3)
        send_keyed(topic, range(4))
        for group in (Topic(managed), Topic(managed, "fixed")):
            project.graph(counting_graph(topic, group))
            worker = workers.start("a")
            workers.settle()
            eventually(lambda worker=worker: counts(worker, range(4)) == [1] * 4)
            workers.stop("a")

        project.graph(counting_graph(topic, Topic(managed, "reserved")))
        refused = workers.start("b", until="listening")
        eventually(lambda: "that name is kept for the operators" in refused.log())
