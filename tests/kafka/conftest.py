import json
import uuid

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tools.apicurio import Apicurio
from tools.broker import Broker
from tools.registry import Registry
from tools.workers import Workers


@pytest.fixture(scope="session")
def broker():
    with Broker() as running:
        yield running


@pytest.fixture(scope="session")
def registry():
    with Apicurio() as running:
        yield running


@pytest.fixture
def faulty_registry():
    with Registry() as running:
        yield running


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs all the tests that need the registry, so that it starts once."""
    for item in items:
        if "registry" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("registry"))


class Topic:
    def __init__(self, broker, name=None):
        self.broker = broker
        self.name = name or f"events-{uuid.uuid4().hex}"
        self.source = f"kafka://{broker.address}/{self.name}"

    def create(self, partitions=1, config=None):
        self.broker.create_topic(self.name, partitions, config)
        self.producer = Producer(
            {
                "bootstrap.servers": self.broker.address,
                "log_level": 0,
                "enable.idempotence": True,
                "allow.auto.create.topics": False,
            }
        )
        return self

    def send(self, *values, **how):
        """A dict is sent as JSON."""
        for value in values:
            self.producer.produce(
                self.name, json.dumps(value) if isinstance(value, dict) else value, **how
            )
        assert self.producer.flush(60) == 0

    def end_offset(self):
        consumer = Consumer({"bootstrap.servers": self.broker.address, "group.id": "unused"})
        _, end = consumer.get_watermark_offsets(TopicPartition(self.name, 0), 30)
        consumer.close()
        return end

    def messages(self, isolation="read_committed"):
        """Every (key, value) so far, in each partition's order."""
        return [(each.key().decode(), each.value()) for each in self.whole_messages(isolation)]

    def whole_messages(self, isolation="read_committed"):
        settings = {"bootstrap.servers": self.broker.address, "group.id": "unused", "log_level": 0}
        consumer = Consumer(
            {
                **settings,
                "isolation.level": isolation,
                "enable.partition.eof": True,
                "enable.auto.commit": False,
                "fetch.wait.max.ms": 5,
            }
        )
        left = set(consumer.list_topics(self.name, 30).topics[self.name].partitions)
        consumer.assign([TopicPartition(self.name, number, 0) for number in left])
        found = []
        while left:
            message = consumer.poll(30)
            if message.error():
                left.discard(message.partition())
            else:
                found.append(message)
        consumer.close()
        return found

    def last_rows(self, decode=json.loads, isolation="read_committed"):
        """What compaction would leave, without the cuts."""
        last = dict(self.messages(isolation))
        rows = {key: decode(value) for key, value in last.items() if value}
        return {
            key: {name: row[name] for name in row if name != "cut_date"}
            for key, row in rows.items()
        }

    def serializer(self, registry, schema, part=MessageField.VALUE, settings=None):
        client = SchemaRegistryClient({"url": registry.url, **(settings or {})})
        serialize = AvroSerializer(
            client, json.dumps(schema) if isinstance(schema, dict) else schema
        )
        return lambda record: serialize(record, SerializationContext(self.name, part))


@pytest.fixture
def new_topic(broker):
    return lambda *arguments: Topic(broker).create(*arguments)


@pytest.fixture
def topic(new_topic):
    return new_topic()


@pytest.fixture
def group(broker):
    """Its `source` is a new group's address."""
    return Topic(broker)


@pytest.fixture
def workers(project):
    project.limits = {"follow_ms": 200}
    started = Workers([project.program], project.folder / "graph.yaml", project.environment())
    yield started
    started.kill_all()
