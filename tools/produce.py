"""Sends a table's rows to a topic as JSON, or as Avro or Protobuf in Confluent's framing."""

import io
import json
from collections.abc import Callable
from typing import Any

import fastavro
import pyarrow
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.common.schema_registry_client import Schema

from tools.broker import Broker
from tools.protobuf import compile_proto

AVRO_TYPES = {
    pyarrow.int64(): "long",
    pyarrow.float64(): "double",
    pyarrow.string(): "string",
    pyarrow.timestamp("us"): {"type": "long", "logicalType": "timestamp-micros"},
}


def avro_schema(name: str, table: pyarrow.Table) -> dict[str, object]:
    fields = []
    for field, column in zip(table.schema, table.columns, strict=True):
        kind = AVRO_TYPES[field.type]
        fields.append({"name": field.name, "type": ["null", kind] if column.null_count else kind})
    return {"type": "record", "name": name, "fields": fields}


def avro_encoder(registry_url: str, topic: str, table: pyarrow.Table) -> Callable[[Any], bytes]:
    schema = avro_schema(topic, table)
    registry = SchemaRegistryClient({"url": registry_url})
    number = registry.register_schema(f"{topic}-value", Schema(json.dumps(schema), "AVRO"))
    header = b"\0" + number.to_bytes(4, "big")
    parsed = fastavro.parse_schema(schema)

    def encode(row: Any) -> bytes:
        value = io.BytesIO()
        fastavro.schemaless_writer(value, parsed, row)
        return header + value.getvalue()

    return encode


PROTOBUF_TYPES = {
    pyarrow.int64(): "int64",
    pyarrow.float64(): "double",
    pyarrow.string(): "string",
    pyarrow.timestamp("us"): "google.protobuf.Timestamp",
}


def protobuf_encoder(registry_url: str, topic: str, table: pyarrow.Table) -> Callable[[Any], bytes]:
    fields = "".join(
        f"{'optional' * bool(column.null_count)} {PROTOBUF_TYPES[field.type]} {field.name} = {n};"
        for n, (field, column) in enumerate(zip(table.schema, table.columns, strict=True), 1)
    )
    text = f'syntax = "proto3"; import "google/protobuf/timestamp.proto"; message Row {{{fields}}}'
    registry = SchemaRegistryClient({"url": registry_url})
    number = registry.register_schema(f"{topic}-value", Schema(text, "PROTOBUF"))
    header = b"\0" + number.to_bytes(4, "big") + b"\0"
    kind = compile_proto(text)("Row")
    times = [field.name for field in table.schema if field.type == pyarrow.timestamp("us")]

    def encode(row: Any) -> bytes:
        parts = {name: divmod(row[name], 10**6) for name in times if row[name] is not None}
        stamps = {name: {"seconds": s, "nanos": 1000 * us} for name, (s, us) in parts.items()}
        return header + bytes(kind(**row | stamps).SerializeToString())

    return encode


Encoder = Callable[[str, str, pyarrow.Table], Callable[[Any], bytes]]


def produce(
    broker: Broker,
    registry_url: str | None,
    topic: str,
    table: pyarrow.Table,
    key: str,
    partitions: int = 4,
    encoder: Encoder = avro_encoder,
) -> None:
    """With no registry it sends JSON, whose times are microseconds."""
    to_json = json.JSONEncoder(separators=(",", ":")).encode
    encode = encoder(registry_url, topic, table) if registry_url else to_json
    # Whole microseconds skip a slow trip through datetime objects.
    plain = [
        field.with_type(pyarrow.int64()) if field.type == pyarrow.timestamp("us") else field
        for field in table.schema
    ]

    broker.create_topic(topic, partitions)
    producer = Producer(
        {
            "bootstrap.servers": broker.address,
            "enable.idempotence": True,
            "linger.ms": 100,
            "log_level": 0,
        }
    )
    for batch in table.cast(pyarrow.schema(plain)).to_batches(max_chunksize=50_000):
        for row in batch.to_pylist():
            producer.produce(topic, encode(row), str(row[key]))
        if producer.flush(120) > 0:
            raise RuntimeError(f"the broker did not take the messages of {topic}")
