"""The last message of each key is right even for a reader that sees aborted transactions."""

import json
import signal

import pytest
from confluent_kafka import KafkaException, Producer

from tests.kafka.test_workers import counting_graph
from tools.service import eventually


def sums(features, isolation="read_uncommitted"):
    return [json.loads(value)["e_x"] for _, value in features.messages(isolation)]


@pytest.fixture
def features(project, topic, new_topic, group, workers):
    """The sink of one shard, whose checkpoint and last message both have a sum of 1."""
    features = new_topic()
    graph = counting_graph(topic, group, 1, checkpoint_every="1h")
    graph["nodes"]["events"]["reduce"] = "sum(x) as x"
    project.graph({**graph, "sink": {"to": features.source}})
    topic.send({"k": 1, "x": 1})
    worker = workers.start("a")
    eventually(lambda: worker.get("/v1/status")["sink"]["messages"] == 1)
    workers.stop("a")
    return features


def transactional(features, name):
    producer = Producer(
        {"bootstrap.servers": features.broker.address, "transactional.id": name, "log_level": 0}
    )
    producer.init_transactions(60)
    producer.begin_transaction()
    return producer


def test_a_new_owner_writes_over_the_aborted_rows_of_the_last(features, topic, group, workers):
    # Another shard's open transaction hides all that follows from readers of committed offsets.
    other = transactional(features, f"{group.name}.other")
    other.produce(features.name, json.dumps({"e_x": 0}), "2")
    assert other.flush(60) == 0
    # The last owner had read the first of these, and was cut off in the middle of its round.
    topic.send({"k": 1, "x": 2}, {"k": 1, "x": -2})
    last = transactional(features, f"{group.name}.shards.0.sink")
    last.produce(features.name, json.dumps({"e_x": 3}), "1")
    assert last.flush(60) == 0
    assert sums(features) == [1, 0, 3]

    workers.start("b")
    eventually(lambda: sums(features) == [1, 0, 3, 1])
    other.abort_transaction(60)
    with pytest.raises(KafkaException):
        last.produce(features.name, json.dumps({"e_x": 4}), "1")
        last.commit_transaction(60)
    assert sums(features)[-1] == 1


def test_a_worker_that_wakes_after_a_takeover_writes_nothing(features, topic, workers):
    frozen = workers.start("a")
    topic.send({"k": 1, "x": 1})
    eventually(lambda: sums(features, "read_committed")[-1] == 2)
    frozen.process.send_signal(signal.SIGSTOP)
    topic.send({"k": 1, "x": 2})
    workers.start("b")
    eventually(lambda: sums(features, "read_committed")[-1] == 4)
    frozen.process.send_signal(signal.SIGCONT)
    frozen.wait_for("shard_lost")
    workers.stop("a")
    topic.send({"k": 1, "x": 4})
    eventually(lambda: sums(features, "read_committed")[-1] == 8)
    # The rebalance may abort the new owner's transaction, so that it sends its 8 again.
    everything, committed = sums(features), sums(features, "read_committed")
    assert everything[: len(committed)] == committed and set(everything[len(committed) :]) <= {8}
