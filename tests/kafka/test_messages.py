"""What is in a message: Avro through a registry, JSON, keys, envelopes and tombstones."""

import io
import json
import socket
import struct
import subprocess
import time
from urllib.parse import urlsplit

import fastavro
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.support.program import events_graph, table_graph
from tests.system.test_avro_files import record_of
from tools.certificate import make_certificate
from tools.registry import Registry
from tools.service import eventually

EVENT = record_of(k="int", s="string")
COUNT = ["count(*) as n"]
DAY_MS = 86400000
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def test_old_and_new_schemas_share_a_topic(project, topic, registry):
    newer = record_of(tier={"type": "string", "default": "basic"}, bare=["null", "int"], id="long")
    topic.send(
        topic.serializer(registry, record_of(id="int"))({"id": 1}),
        topic.serializer(registry, newer)({"id": 2**53 + 1, "tier": "gold", "bare": 3}),
    )
    project.graph(
        table_graph(
            f"{topic.source}?format=avro&registry={registry.url}", {"tier": "string", "bare": "int"}
        )
    )
    assert project.snapshot() == {1: ["basic", None], 2**53 + 1: ["gold", 3]}


def test_a_schema_may_refer_to_another_subject(project, topic, registry):
    place = json.dumps(record_of("geo.place", city="string"))
    SchemaRegistryClient({"url": registry.url}).register_schema("geo/place", Schema(place))
    schema = Schema(
        json.dumps(record_of(id="int", home="geo.place")),
        "AVRO",
        [SchemaReference("geo.place", "geo/place", 1)],
    )
    topic.send(topic.serializer(registry, schema)({"id": 1, "home": {"city": "Oslo"}}))
    project.graph(
        table_graph(
            f"{topic.source}?registry={registry.url}",
            {"city": {"type": "string", "path": "home.city"}},
        )
    )
    assert project.snapshot() == {1: ["Oslo"]}


def test_a_subject_in_a_context_has_that_contexts_ids_and_references(
    project, topic, faulty_registry
):
    def register(context, place):
        faulty_registry.register(
            f"{context}place", {"schema": json.dumps(record_of("place", **place))}
        )
        references = [{"name": "place", "subject": "place", "version": 1}]
        schema = json.dumps(record_of(id="int", home="place"))
        return faulty_registry.register(
            f"{context}homes", {"schema": schema, "references": references}
        )

    assert register("", {"y": "int", "x": "int"}) == 2
    assert register(":.linked:", {"x": "int", "y": "int"}) == 2
    topic.send(b"\0\0\0\0\2" + bytes([2 * 1, 2 * 10, 2 * 20]))
    source = f"{topic.source}?registry={faulty_registry.url}&subject=:.linked:homes"
    project.graph(table_graph(source, {"x": {"type": "int", "path": "home.x"}}))
    assert project.snapshot() == {1: [10]}


def test_keys_and_values_with_a_json_schema_are_read_as_json(project, topic, registry):
    client = SchemaRegistryClient({"url": registry.url})
    serialize = JSONSerializer(
        json.dumps({"$schema": DRAFT_7, "title": "any", "type": "object"}), client
    )
    topic.send(
        serialize({"x": 5}, SerializationContext(topic.name, MessageField.VALUE)),
        key=serialize({"id": 7}, SerializationContext(topic.name, MessageField.KEY)),
    )
    columns = {"id": {"type": "int", "path": "$key.id"}, "x": "int"}
    project.graph(table_graph(f"{topic.source}?registry={registry.url}", columns))
    assert project.snapshot() == {7: [5]}


def test_a_long_key_that_looks_framed_is_told_of_key_format(project, topic, registry):
    value = topic.serializer(registry, EVENT)({"k": 1, "s": ""})
    for number in range(30):
        topic.send(value, key=struct.pack(">q", (100 + number) << 24))
    columns = {"id": {"type": "int", "path": "$key"}}
    source = f"{topic.source}?registry={registry.url}"
    project.graph(table_graph(source, columns, on_error="quarantine"))
    start = time.monotonic()
    project.run("ingest")
    assert time.monotonic() - start < 20, "each unknown id was waited for"
    assert ["key_format" in row["reason"] for row in project.rows("rejects")] == [True] * 30


def test_a_registry_that_is_behind_costs_no_record_for_long(project, topic, faulty_registry):
    first = topic.serializer(faulty_registry, EVENT)({"k": 1, "s": ""})
    topic.send(first)
    faulty_registry.stale_left = 2
    project.graph(events_graph(f"{topic.source}?registry={faulty_registry.url}", {}, COUNT))
    service = project.serve()
    assert service.features(1)["e_n"] == 1

    second = topic.serializer(faulty_registry, record_of(k="long"))({"k": 1})
    faulty_registry.stale_left = 10**6
    topic.send(second)
    eventually(lambda: project.rows("rejects"))
    faulty_registry.stale_left = 0
    eventually(lambda: topic.send(second) or service.features(1)["e_n"] > 1, 20)


def test_broken_messages_are_quarantined_and_the_next_is_read(project, topic, registry):
    good = topic.serializer(registry, EVENT)({"k": 1, "s": "abc"})
    broken = [
        b"\1" + good[1:],
        b"\0\0\0\3\347" + good[5:],
        good[:-1],
        good[:6] + b"\xfe\xff\xff\xff\x0f",
        good + b"x",
        b"",
    ]
    topic.send(*(message for bad in broken for message in (bad, good)), key=b"\xff")
    project.graph(events_graph(f"{topic.source}?registry={registry.url}", {"s": "string"}, COUNT))
    assert project.snapshot() == {1: [len(broken)]}
    rejects = project.rows("rejects")
    assert [(row["where"], row["record"], row["key"]) for row in rejects] == [
        (f"{topic.name}[0]@{2 * i}", bad.hex(), "ff") for i, bad in enumerate(broken)
    ]
    for row, word in zip(
        rejects, ["magic", "999", "cut off", "cut off", "left over", "magic"], strict=True
    ):
        assert word in row["reason"]


def test_on_error_fail_names_the_offset(project, topic):
    topic.send({"k": 1}, {"k": "seven"})
    project.graph(events_graph(topic.source, {}, COUNT, on_error="fail"))
    message = project.refusal("ingest")
    assert f"{topic.name}[0]@1" in message and "seven" in message


def test_a_failing_registry_is_waited_for(project, topic, faulty_registry):
    topic.send(topic.serializer(faulty_registry, EVENT)({"k": 1, "s": ""}))
    faulty_registry.failures_left = 4
    project.graph(events_graph(f"{topic.source}?registry={faulty_registry.url}", {}, COUNT))
    assert "HTTP 503" in project.run("ingest").stderr
    assert project.snapshot() == {1: [1]}
    assert project.rows("rejects") == []


def test_a_registry_that_is_down_is_waited_for(project, topic, faulty_registry):
    topic.send(topic.serializer(faulty_registry, EVENT)({"k": 1, "s": ""}))
    project.graph(events_graph(f"{topic.source}?registry={faulty_registry.url}", {}, COUNT))
    faulty_registry.stop()
    ingest = project.start("ingest", stderr=subprocess.PIPE, text=True)
    warning = ingest.stderr.readline()
    faulty_registry.start()
    ingest.communicate(timeout=60)
    assert "registry" in warning and ingest.returncode == 0
    assert project.rows("get", 1)[0]["e_n"] == 1
    assert project.rows("rejects") == []


def test_a_wrong_registry_path_blames_no_record(project, topic, registry):
    topic.send(topic.serializer(registry, EVENT)({"k": 1, "s": ""}))
    project.graph(events_graph(f"{topic.source}?registry={registry.url}/wrong", {}, COUNT))
    assert "HTTP 404" in project.refusal("ingest")


def test_a_registry_behind_tls_and_a_password(project, topic):
    certificate, server_pem = make_certificate(project.folder)
    with Registry("me:p&ss", server_pem) as registry:
        settings = {"basic.auth.user.info": "me:p&ss", "ssl.ca.location": str(certificate)}
        topic.send(topic.serializer(registry, EVENT, settings=settings)({"k": 1, "s": ""}))
        access = {"url": registry.url, "user": "me", "password": "${SECRET}"}
        project.variables = {"SECRET": "wrong"}
        project.graph(events_graph(topic.source, {}, COUNT, registry=access))
        assert "certificate" in project.refusal("ingest")
        project.graph(
            events_graph(topic.source, {}, COUNT, registry={**access, "ca_file": certificate.name})
        )
        assert "HTTP 401" in project.refusal("ingest")
        project.variables = {"SECRET": "p&ss"}

        # As a load balancer does while there is no registry behind it.
        registry.stop()
        with socket.create_server(("127.0.0.1", urlsplit(registry.url).port)) as balancer:
            ingest = project.start("ingest", stderr=subprocess.PIPE, text=True)
            balancer.accept()[0].close()
        registry.start()
        assert "trying again" in ingest.communicate(timeout=60)[1]
        assert project.snapshot() == {1: [1]}


def test_a_misspelled_column_lists_the_schemas_fields(project, topic, registry):
    topic.send(topic.serializer(registry, EVENT)({"k": 1, "s": ""}))
    project.graph(events_graph(f"{topic.source}?registry={registry.url}", {"z": "string"}, COUNT))
    message = project.refusal("ingest")
    assert '"z"' in message and '"k", "s"' in message


def test_one_key_is_one_entity_however_it_arrives(project, new_topic):
    avro, text = new_topic(), new_topic()
    body = io.BytesIO()
    fastavro.schemaless_writer(body, EVENT, {"k": 7, "s": ""})
    avro.send(body.getvalue())
    text.send({"k": 7}, {"k": "7"}, b'\0\0\0\0\1{"k": 7.0}')
    project.write("event.avsc", json.dumps(EVENT))
    graph = events_graph(f"{avro.source}?schema=event.avsc", {}, COUNT)
    graph["nodes"]["more"] = {**graph["nodes"]["events"], "prefix": "m", "source": text.source}
    graph["edges"].append({"from": "things.id", "to": "more.k"})
    project.graph(graph)
    assert project.snapshot() == {7: [1, 3]}
    assert project.rows("get", "7")[0]["m_n"] == 3


@pytest.mark.parametrize(
    ("option", "path", "key"),
    [
        ("", "$key", "-5"),
        ("&key_format=int", "$key", struct.pack(">q", -5)),
        ("", "$key.a", '{"a":-5}'),
        ("", "$key.k", EVENT),
    ],
)
def test_a_messages_key_and_place_can_be_columns(project, new_topic, registry, option, path, key):
    topic = new_topic(2)
    if key is EVENT:
        key = topic.serializer(registry, EVENT, MessageField.KEY)({"k": -5, "s": ""})
    topic.send({}, {}, key=key, partition=1, timestamp=DAY_MS + 1)
    parts = {
        "id": ("int", path),
        "at": ("timestamp", "$timestamp"),
        "p": ("int", "$partition"),
        "o": ("int", "$offset"),
    }
    project.graph(
        table_graph(
            f"{topic.source}?format=json&registry={registry.url}{option}",
            {name: {"type": kind, "path": where} for name, (kind, where) in parts.items()},
        )
    )
    assert project.snapshot() == {-5: ["1970-01-02T00:00:00.001000Z", 1, 1]}


def timeline(project, days):
    project.run("ingest")
    assert project.rows("rejects") == []
    rows = project.rows(
        "export",
        "--from",
        "1970-01-02T12:00:00",
        "--to",
        f"1970-01-0{days + 1}T12:00:00",
        "--every",
        "1d",
    )
    return [list(row.values())[1:] for row in rows]


@pytest.mark.parametrize("limits", [{}, {"history_rows": 1, "block_rows": 1, "chunk_rows": 1}])
@pytest.mark.parametrize("form", ["json", "wrapped", "avro"])
def test_debezium_changes_never_rewrite_an_earlier_cut(project, topic, registry, form, limits):
    row = record_of("row", id="int", k=["null", "int"], note=["null", "string"], x=["null", "int"])
    envelope = record_of(
        before=["null", row],
        after=["null", "row"],
        source=record_of("source", ts_ms="long"),
        op="string",
    )
    encode = {"json": dict, "wrapped": lambda change: {"schema": {}, "payload": change}}.get(
        form
    ) or topic.serializer(registry, envelope)
    created = {"id": 9, "k": 1, "note": "long text", "x": 1}
    changes = [
        ("r", None, {"id": 8, "k": 1, "note": "a", "x": 100}),
        ("c", None, created),
        ("u", created, {**created, "note": "__debezium_unavailable_value", "x": 2}),
        ("u", None, {**created, "note": "__debezium_unavailable_value", "x": 3}),
        ("d", {"id": 9, "k": None, "note": None, "x": None}, None),
    ]
    for day, (operation, before, after) in enumerate(changes):
        topic.send(
            encode(
                {
                    "op": operation,
                    "before": before,
                    "after": after,
                    "source": {"ts_ms": day * DAY_MS},
                }
            ),
            key='{"id":9}',
        )
    topic.send(None, key='{"id":9}')
    source = topic.source + (f"?registry={registry.url}" if form == "avro" else "")
    project.limits = limits
    project.graph(
        events_graph(
            source,
            {"id": "int", "note": "string", "x": "int"},
            ["sum(x) as x", "max(note) as note", "max(size) as size"],
            annotations=["length(note) as size"],
            primary_key="id",
            envelope="debezium",
        )
    )
    assert timeline(project, 4) == [
        [1, 101, "long text", 9],
        [1, 102, "long text", 9],
        [1, 103, "long text", 9],
        [1, 100, "a", 1],
    ]


@pytest.mark.parametrize("key", ["9", '{"id": 9}'])
def test_a_tombstone_or_an_update_takes_the_last_row_away(project, topic, key):
    for day, status in ((1, "open"), (2, "closed"), (3, "open")):
        topic.send({"id": 9, "k": 1, "x": 5, "status": status, "at": day * DAY_MS}, key=key)
    topic.send(None, key=key, timestamp=4 * DAY_MS)
    columns = {
        "id": "int",
        "x": "int",
        "status": "string",
        "at": {"type": "timestamp", "unit": "ms"},
    }
    graph = events_graph(
        topic.source,
        columns,
        [*COUNT, "sum(x) as s", "min(x) as m, max(x) as most", "count(distinct x) as d"],
        primary_key="id",
        version_key="at",
        filters="status = 'open'",
    )
    graph["nodes"]["things"]["source"] = project.write("things.csv", "id\n1\n").name
    project.graph(graph)
    assert timeline(project, 4) == [[1, 1, 5, 5, 5, 1], [1, 0, None, None, None, 0]] * 2
