"""What Debezium's connectors write in JSON, and the manual's remedies for it."""

import json
from datetime import date
from decimal import Decimal

import fastavro

from tests.support.program import table_graph


def write_changes(project, *changes):
    """Each is an operation, the row after it, and the database's and the connector's times."""
    lines = [
        json.dumps({"op": op, "after": row, "source": {"ts_ms": source_ms}, "ts_ms": own_ms})
        for op, row, source_ms, own_ms in changes
    ]
    project.write("a.jsonl", "\n".join(lines))


def test_a_decimal_in_base64_names_the_connectors_setting(project):
    write_changes(project, ("c", {"id": 1, "price": "BOI="}, 1, 1))
    project.graph(table_graph("a.jsonl", {"price": "float"}, envelope="debezium"))
    assert "decimal.handling.mode=string" in project.refusal("ingest")


def test_the_connectors_iso_strings_are_times(project):
    write_changes(
        project, ("c", {"id": 1, "day": "2024-07-01Z", "at": "2024-07-01T02:28:57Z"}, 1, 1)
    )
    columns = {"day": "timestamp", "at": "timestamp"}
    project.graph(table_graph("a.jsonl", columns, envelope="debezium"))
    assert project.snapshot() == {1: ["2024-07-01T00:00:00Z", "2024-07-01T02:28:57Z"]}


def test_the_connectors_time_puts_a_change_after_a_snapshot_that_is_dated_later(project):
    write_changes(
        project, ("r", {"id": 1, "x": 1}, 5000, 5001), ("u", {"id": 1, "x": 2}, 3000, 9000)
    )
    seen = {"type": "timestamp", "unit": "ms", "path": "$envelope.ts_ms"}
    columns = {"x": "int", "seen": seen}
    project.graph(table_graph("a.jsonl", columns, envelope="debezium", version_key="seen"))
    assert project.snapshot() == {1: [2, "1970-01-01T00:00:09Z"]}


DECIMAL = "org.apache.kafka.connect.data.Decimal"
NESTED = {1: ["[1.50,null,-2.25]", '["2009-01-01T00:00:00Z"]']}


def test_decimals_and_dates_in_connects_arrays_are_read_by_their_schema(project):
    items = {
        "prices": {"type": "bytes", "name": DECIMAL, "parameters": {"scale": "2"}},
        "days": {"type": "int32", "name": "io.debezium.time.Date"},
    }
    fields = [{"field": name, "type": "array", "items": item} for name, item in items.items()]
    payload = {"id": 1, "prices": ["AJY=", None, "/x8="], "days": [14245]}
    schema = {"type": "struct", "fields": [{"field": "id", "type": "int32"}, *fields]}
    project.write("a.jsonl", json.dumps({"schema": schema, "payload": payload}))
    project.graph(table_graph("a.jsonl", {"prices": "string", "days": "string"}))
    assert project.snapshot() == NESTED


def test_decimals_and_dates_in_avros_arrays_are_read_alike(project):
    items = {
        "prices": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}],
        "days": {"type": "int", "logicalType": "date"},
    }
    fields = [{"name": name, "type": {"type": "array", "items": i}} for name, i in items.items()]
    schema = {"type": "record", "name": "r", "fields": [{"name": "id", "type": "int"}, *fields]}
    row = {"id": 1, "prices": [Decimal("1.50"), None, Decimal("-2.25")], "days": [date(2009, 1, 1)]}
    parts = {"op": "string", "ts_ms": "long", "after": schema}
    envelope = {
        "type": "record",
        "name": "e",
        "fields": [{"name": n, "type": t} for n, t in parts.items()],
    }
    with (project.folder / "a.avro").open("wb") as file:
        fastavro.writer(file, envelope, [{"op": "c", "ts_ms": 1, "after": row}])
    columns = {"prices": "string", "days": "string"}
    project.graph(table_graph("a.avro", columns, envelope="debezium"))
    assert project.snapshot() == NESTED


def write_altered_table(project, *versions):
    """Each is a row and the schemas of its columns after `id`."""
    lines = []
    for row, columns in versions:
        fields = [{"field": name, "type": "int32", **more} for name, more in columns.items()]
        after = {"field": "after", "type": "struct", "fields": fields}
        payload = {"op": "c", "ts_ms": 1, "after": row}
        lines.append(
            json.dumps({"schema": {"type": "struct", "fields": [after]}, "payload": payload})
        )
    project.write("a.jsonl", "\n".join(lines))
    project.graph(table_graph("a.jsonl", {"k": "int"}, envelope="debezium"))


def test_a_column_that_is_added_with_a_default_is_not_null_in_silence(project):
    write_altered_table(project, ({"id": 1}, {}), ({"id": 2, "k": 8}, {"k": {"default": 7}}))
    assert "added to the table with a default" in project.refusal("ingest")
    columns = {"k": {"type": "int", "optional": True}}
    more = {"envelope": "debezium", "annotations": "coalesce(k, 7) as whole"}
    project.graph(table_graph("a.jsonl", columns, **more))
    assert project.snapshot() == {1: [None, 7], 2: [8, 8]}


def test_a_column_that_was_added_and_then_renamed_is_noticed(project):
    rows = [{"id": 1}, {"id": 2, "k": 8}, {"id": 3, "k2": 9}]
    write_altered_table(project, *((row, {}) for row in rows))
    assert "path: [k, k2]" in project.refusal("ingest")


def test_a_missing_envelope_is_named(project):
    write_changes(project, ("c", {"id": 1}, 1, 1))
    project.graph(table_graph("a.jsonl", {}))
    assert "`envelope: debezium`" in project.refusal("ingest")
