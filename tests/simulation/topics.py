"""A simulation's topics: what it has sent to the sources, and what the sink has written."""

import json
import time
import uuid

from confluent_kafka import Consumer, Producer, TopicPartition

PARTITIONS = 3


class Topics:
    def __init__(self, network, nodes):
        self._network, self._prefix = network, uuid.uuid4().hex[:8]
        for name in (*nodes, "sink"):
            network.broker.create_topic(self.name(name), PARTITIONS)
        settings = {
            "bootstrap.servers": network.broker.address,
            "reconnect.backoff.max.ms": 200,
            "log_level": 0,
        }
        self._producer = Producer(settings | {"enable.idempotence": True, "linger.ms": 1})
        self._consumer = Consumer(
            settings | {"group.id": "unused", "enable.auto.commit": False, "fetch.wait.max.ms": 200}
        )
        self._consumer.assign(
            [TopicPartition(self.name("sink"), number, 0) for number in range(PARTITIONS)]
        )

    def name(self, node):
        return f"{self._prefix}-{node}"

    def address(self, node):
        return f"kafka://{self._network.address}/{self.name(node)}"

    def send(self, node, record, partition):
        """The record gains its place in the topic, and the moment from which it was there."""

        def note(error, message):
            assert error is None, error
            record.update(partition=partition, offset=message.offset(), since=time.monotonic())

        self._producer.produce(
            self.name(node), json.dumps(record), partition=partition, on_delivery=note
        )

    def flush(self):
        assert self._producer.flush(120) == 0

    def new_sink_rows(self):
        """Each is a key and its row, or None for a tombstone."""
        messages = (each for each in self._consumer.consume(10**5, 0) if not each.error())
        return [(each.key().decode(), json.loads(each.value() or "null")) for each in messages]

    def delete(self):
        self._consumer.close()
        admin = self._network.broker.admin
        own = [name for name in admin.list_topics(timeout=60).topics if self._prefix in name]
        for deletion in admin.delete_topics(own).values():
            deletion.result()
