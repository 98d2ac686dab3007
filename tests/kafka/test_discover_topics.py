"""`cutline discover` on a real broker."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.discovery import discover, training_set
from tests.system.test_avro_files import record_of

START = datetime(2024, 1, 1, tzinfo=UTC)
MILLIS = {"type": "long", "logicalType": "timestamp-millis"}


def value_of(row, ending):
    [value] = [value for name, value in row.items() if name.endswith(ending)]
    return value


def days_before_cut(found):
    return (found.graph["cut_date"] - START.date()).days


def test_avro_topics_get_the_registry_s_types_and_the_connection(project, new_topic, registry):
    users, orders = new_topic(), new_topic(3)
    as_user = users.serializer(registry, record_of(user_id="long", pin="string"))
    users.send(*(as_user({"user_id": number, "pin": "12"}) for number in range(3)))
    as_order = orders.serializer(registry, record_of(user_id="long", at=MILLIS, cost="double"))
    for day in range(120):
        order = {"user_id": day % 3, "at": START + timedelta(days=day), "cost": 2.0}
        orders.send(as_order(order), partition=day % 3)
    project.variables = {"REGISTRY": registry.url, "BROKER": users.broker.address}
    project.write("connection.yaml", "registry:\n  url: ${REGISTRY}\nkafka: {client.id: me}\n")
    sources = [f"kafka://${{BROKER}}/{topic.name}" for topic in (users, orders)]
    found = discover(project, *sources, "--connection", "connection.yaml")
    assert found.graph["registry"] == {"url": "${REGISTRY}"}
    assert found.graph["kafka"] == {"client.id": "me"} and users.broker.address not in found.text
    rows = training_set(project)
    assert [value_of(row, "_pin") for row in rows] == ["12"] * 3
    assert sum(value_of(row, "_cost_sum") for row in rows) == 2.0 * days_before_cut(found)
    assert sum(value_of(row, "_count_label") for row in rows) == 14

    assert "needs ?registry=URL" in project.refusal("discover", orders.source)


def test_an_empty_topic_has_its_subject_s_columns(project, topic, registry):
    schema = record_of(user_id="string", at=MILLIS)
    topic.serializer(registry, schema)({"user_id": "a", "at": START})
    found = discover(project, f"{topic.source}?registry={registry.url}")
    [visits] = [node for node in found.nodes.values() if "source" in node]
    assert visits["columns"] == {"user_id": "string", "at": "timestamp"}
    assert found.has_doubt("has no rows") and visits["date_key"] == "at"
    project.run("ingest")


def test_json_with_no_time_is_dated_by_its_messages(project, topic):
    for day in range(40):
        sent_ms = int((START + timedelta(days=day)).timestamp() * 1000)
        topic.send({"user": "ann", "cart": {"size": 2}}, timestamp=sent_ms)
    topic.send(b"not json")
    found = discover(project, topic.source)
    assert found.has_doubt("rows are dated by message_time") and found.has_doubt("1 of 41 records")
    [row] = training_set(project)
    assert value_of(row, "_cart_size_sum") == 2 * days_before_cut(found)
    assert value_of(row, "_count_label") == 7


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_debezium_s_updates_and_deletes_are_applied(project, topic, is_wrapped):
    def change(operation, day, amount):
        at_ms = int((START + timedelta(days=day)).timestamp() * 1000)
        row = {"id": day, "user_id": 1, "amount": amount, "created_at": at_ms * 1000}
        side = {"before": row, "after": None} if operation == "d" else {"after": row}
        event = {**side, "op": operation, "source": {"ts_ms": at_ms + (operation != "c")}}
        return json.dumps({"schema": {"type": "struct"}, "payload": event} if is_wrapped else event)

    topic.send(*(change(op, day, 1 + (op == "u")) for day in range(40) for op in "cu"))
    topic.send(change("d", 0, 2), None)
    found = discover(project, topic.source)
    [orders] = [node for node in found.nodes.values() if "source" in node]
    assert (orders["envelope"], orders["primary_key"]) == ("debezium", "id")
    assert found.has_doubt("is taken as microseconds")
    [row] = training_set(project)
    assert value_of(row, "_amount_sum") == 2 * (days_before_cut(found) - 1)
