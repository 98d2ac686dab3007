"""Sends Protobuf as Confluent's serializers do."""

import io

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tools.protobuf import compile_proto

PROTO3 = """syntax = "proto3";
import "confluent/type/decimal.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/type/date.proto";
import "google/type/money.proto";
"""


def row_of(fields, more="", start='syntax = "proto3";'):
    """The class of a message that is called Row."""
    return compile_proto(f"{start} message Row {{ {fields} }} {more}")("Row")


def serialize(topic, registry, *messages, part=MessageField.VALUE):
    """The Python serializer registers a descriptor, in base64."""
    client = SchemaRegistryClient({"url": registry.url})
    kinds = {kind: ProtobufSerializer(kind, client) for kind in map(type, messages)}
    return [kinds[type(each)](each, SerializationContext(topic.name, part)) for each in messages]


def send(topic, registry, *messages):
    topic.send(*serialize(topic, registry, *messages))


def frame_of_text(topic, registry, text, references=(), indexes=()):
    """Java's serializer registers a .proto file's text."""
    client = SchemaRegistryClient({"url": registry.url})
    schema = Schema(text, "PROTOBUF", list(references))
    frame = io.BytesIO()
    frame.write(b"\0" + client.register_schema(f"{topic.name}-value", schema).to_bytes(4))
    for number in (len(indexes), *indexes):
        fastavro.schemaless_writer(frame, "long", number)
    return frame.getvalue()


def at(path, kind="string", **more):
    return {"type": kind, "path": path, **more}


def reasons(project):
    return [reject["reason"] for reject in project.rows("rejects")]
