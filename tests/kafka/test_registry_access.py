"""Schema ids in headers, and bearer tokens for the registry."""

import json

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.kafka.protobuf_topics import at, reasons, row_of
from tests.support.program import table_graph
from tests.system.test_avro_files import record_of
from tools.protobuf import compile_proto
from tools.registry import Registry
from tools.token_server import TokenServer

IN_HEADERS = {"schema.id.serializer": header_schema_id_serializer}
ROW = record_of(id="int", size="string")


def send_with_headers(topic, serializer, key, value):
    headers = []
    key = serializer(key, SerializationContext(topic.name, MessageField.KEY, headers))
    value = serializer(value, SerializationContext(topic.name, MessageField.VALUE, headers))
    assert [name for name, _ in headers] == ["__key_schema_id", "__value_schema_id"]
    topic.send(value, key=key, headers=headers)


def test_guids_in_headers_outlast_the_quarantine(project, topic, faulty_registry):
    """The stand-in is the registry here, since Apicurio's has no GUIDs."""
    client = SchemaRegistryClient({"url": faulty_registry.url})
    avro = AvroSerializer(client, json.dumps(ROW), conf=IN_HEADERS)
    send_with_headers(topic, avro, {"id": 0, "size": "key"}, {"id": 1, "size": "L"})
    text = 'syntax = "proto3"; message A {} message Row { int32 id = 1; string size = 2; }'
    kind = compile_proto(text)("Row")
    protobuf = ProtobufSerializer(kind, client, IN_HEADERS)
    send_with_headers(topic, protobuf, kind(size="other"), kind(id=2, size="7"))
    send_with_headers(topic, protobuf, kind(), kind())  # Neither has any bytes.
    topic.send(b"\2", headers={"__value_schema_id": b"\0"})

    source = f"{topic.source}?registry={faulty_registry.url}"
    columns = {"size": "string", "tag": at("$key.size")}
    project.graph(table_graph(source, columns, on_error="quarantine"))
    faulty_registry.has_guids = False
    assert project.snapshot() == {}
    assert "__value_schema_id holds no schema id" in reasons(project)[3]
    faulty_registry.has_guids = True
    assert project.snapshot("--retry-rejects") == {0: ["", ""], 1: ["L", "key"], 2: ["7", "other"]}


def test_a_header_may_hold_a_number(project, topic, registry):
    def put_in_header(payload, context, schema_id):
        context.headers.append((f"__{context.field.value}_schema_id", schema_id.id_to_bytes()))
        return payload

    kind = row_of("int32 id = 1;")
    client = SchemaRegistryClient({"url": registry.url})
    serializer = ProtobufSerializer(kind, client, {"schema.id.serializer": put_in_header})
    send_with_headers(topic, serializer, kind(id=8), kind(id=1))
    topic.send(b"\1 looks like a GUID, which this registry has no route for")
    source = f"{topic.source}?registry={registry.url}"
    project.graph(table_graph(source, {"key": at("$key.id", "int")}, on_error="quarantine"))
    assert project.snapshot() == {1: [8]}
    assert "schema id 206c6f6f-6b73-206c-696b-652061204755" in reasons(project)[0]


@pytest.fixture
def guarded(topic):
    """A registry that takes a token from `issuer`, and has the schema of one message."""
    with TokenServer() as issuer, Registry(accepts_token=issuer.has_issued) as registry:
        settings = {
            "bearer.auth.credentials.source": "OAUTHBEARER",
            "bearer.auth.issuer.endpoint.url": issuer.url,
            "bearer.auth.client.id": issuer.CLIENT,
            "bearer.auth.client.secret": issuer.SECRET,
            "bearer.auth.scope": "read all",
            "bearer.auth.logical.cluster": "lsrc-1",
            "bearer.auth.identity.pool.id": "pool-2",
        }
        topic.send(topic.serializer(registry, ROW, settings=settings)({"id": 1, "size": "L"}))
        registry.issuer = issuer
        yield registry


def use(project, topic, registry, **access):
    project.graph(table_graph(topic.source, {}, registry={"url": registry.url, **access}))


def test_a_token_from_a_variable_or_a_file(project, topic, guarded):
    use(project, topic, guarded, token="${TOKEN}")
    project.variables = {"TOKEN": "not-issued"}
    refusal = project.refusal("ingest")
    assert "HTTP 401" in refusal and "check its token" in refusal and "not-issued" not in refusal
    project.variables = {"TOKEN": guarded.issuer.issue() + "\r\nHost: other"}
    assert "not one word" in project.refusal("ingest")
    project.variables = {"TOKEN": guarded.issuer.issue()}
    assert project.snapshot() == {1: []}

    project.store = "second"
    project.write("token", guarded.issuer.issue() + "\n")
    use(project, topic, guarded, token_file="token")
    assert project.snapshot() == {1: []}
    use(project, topic, guarded, token="written")
    assert "holds no secrets" in project.refusal("plan", "--save", "saved.plan", status=2)


def test_client_credentials_are_sent_as_confluents_client_sends_them(project, topic, guarded):
    issuer, theirs = guarded.issuer, guarded.last_headers
    access = {"token_url": issuer.url, "client_id": issuer.CLIENT, "client_secret": "${SECRET}"}
    use(
        project,
        topic,
        guarded,
        **access,
        scope="read all",
        cluster="lsrc-1",
        identity_pool="pool-2",
    )
    project.variables = {"SECRET": "wrong"}
    assert "token server" in project.refusal("ingest")

    project.variables = {"SECRET": issuer.SECRET}
    issuer.life_seconds, issuer.failures_left = 0, 1
    assert project.snapshot() == {1: []}
    assert len(issuer.forms) == 3, "a token that has run out is not used again"
    assert issuer.forms[-1] == issuer.forms[0]
    for name in ("target-sr-cluster", "Confluent-Identity-Pool-Id"):
        assert guarded.last_headers[name] == theirs[name]

    use(project, topic, guarded, **access, user="me")
    assert "only one of" in project.refusal("ingest", status=2)
