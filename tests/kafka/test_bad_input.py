"""Under `run`, a bad message is named by its place, and is either quarantined or waited at."""

import json

import pytest

from tests.support.program import events_graph
from tests.system.test_avro_files import record_of
from tools.service import eventually

DAY = "2024-01-01"
CARD = "4111-1111"
BAD_MESSAGES = {
    "cut off": f'{{"card": "{CARD}", "k": 1, "x": '.encode(),
    "no object": json.dumps([CARD]).encode(),
    "two objects": (json.dumps({"card": CARD, "k": 1, "x": 1, "ts": DAY}) * 2).encode(),
    "not text": CARD.encode() + b"\xff\x00\xfe",
    "empty": b"",
    "tombstone": None,
    "wrong type": {"card": CARD, "k": 1, "x": "many", "ts": DAY},
    "wrong key": {"card": CARD, "k": 1.5, "x": 1, "ts": DAY},
    "nested value": {"card": CARD, "k": 1, "x": {"a": 1}, "ts": DAY},
    "too large a number": {"card": CARD, "k": 1, "x": 2**64, "ts": DAY},
    "no date": {"card": CARD, "k": 1, "x": 1, "ts": None},
    "wrong date": {"card": CARD, "k": 1, "x": 1, "ts": "2024-02-30"},
    "overflow in an annotation": {"card": CARD, "k": 1, "x": 2**62, "ts": DAY},
}


def good(x):
    return {"card": CARD, "k": 1, "x": x, "ts": DAY}


def graph_of(source, **more):
    columns = {"x": "int", "ts": "timestamp"}
    more = {"date_key": "ts", "annotations": "x * 2 as twice", **more}
    return events_graph(source, columns, "sum(x) as x", **more)


def total(service):
    return service.features(1)["e_x"]


def as_bytes(message):
    return json.dumps(message).encode() if isinstance(message, dict) else message


def test_each_bad_message_is_kept_whole_and_can_be_retried(project, new_topic):
    topic = new_topic(2)
    project.graph(graph_of(topic.source))
    topic.send(good(1), partition=0)
    service = project.serve()
    topic.send(*(each for bad in BAD_MESSAGES.values() for each in (bad, good(1))), partition=1)
    eventually(lambda: total(service) == 1 + len(BAD_MESSAGES))
    assert f"{topic.name}[1]@0" in service.wait_for("quarantined")["message"]
    node = service.node("events")
    assert node["records"] == node["rows"] + node["rejects"] == 1 + 2 * len(BAD_MESSAGES)
    assert CARD not in service.log() + json.dumps(service.get("/v1/status"))
    service.stop()

    def kept():
        decoders = {"hex": bytes.fromhex, "text": lambda text: text.encode()}
        return [
            (
                row["where"],
                None if row["record"] is None else decoders[row["encoding"]](row["record"]),
            )
            for row in project.rows("rejects")
        ]

    wanted = [
        (f"{topic.name}[1]@{2 * i}", as_bytes(bad)) for i, bad in enumerate(BAD_MESSAGES.values())
    ]
    assert kept() == wanted
    assert total(project.serve("--retry-rejects")) == 1 + len(BAD_MESSAGES)
    assert kept() == wanted


def test_under_fail_each_stalls_its_node_at_its_place_and_shows_no_other_field(project, new_topic):
    graph = {**graph_of(None), "edges": []}
    del graph["nodes"]["events"]
    places = {}
    for i, bad in enumerate(BAD_MESSAGES.values()):
        topic = new_topic(2)
        topic.send(good(1), bad, good(1), partition=1)
        node = graph_of(topic.source, on_error="fail", prefix=f"e{i}")["nodes"]["events"]
        graph["nodes"][f"events{i}"] = node
        graph["edges"].append({"from": "things.id", "to": f"events{i}.k"})
        places[f"events{i}"] = f"{topic.name}[1]@1"
    project.graph(graph)
    service = project.serve(until="source_stalled")
    for name, place in places.items():
        assert place in eventually(lambda name=name: service.node(name)["trouble"])
        assert service.node(name)["records"] <= 1
    assert CARD not in service.log() + json.dumps(service.get("/v1/status"))
    service.stop()

    for name in places:
        graph["nodes"][name]["on_error"] = "quarantine"
    project.graph(graph)
    assert project.snapshot() == {1: [2] * len(places)}
    assert sorted(row["where"] for row in project.rows("rejects")) == sorted(places.values())


@pytest.mark.parametrize(
    "avro_type",
    [None, "long", {"type": "long", "default": 100}, {"type": ["null", "long"], "default": None}],
    ids=["json", "avro", "avro with a default", "avro with a default of null"],
)
def test_a_field_that_is_renamed_midway_is_logged_and_a_second_path_mends_it(
    project, topic, registry, avro_type
):
    source = topic.source + f"?registry={registry.url}" * bool(avro_type)

    def send(field, value):
        record = {"k": 1, field: value}
        if avro_type:
            record = topic.serializer(registry, record_of(k="long", **{field: avro_type}))(record)
        topic.send(record)

    send("amount", 1)
    project.graph(events_graph(source, {"amount": "int"}, "sum(amount) as x"))
    service = project.serve()
    send("amt", 2), send("amt", 4), send("amount", 8)
    assert f"{topic.name}[0]@1" in service.wait_for("quarantined")["message"]
    eventually(lambda: total(service) == 9)
    assert service.node("events")["rows"] == service.node("events")["rejects"] == 2
    service.stop()
    column = {"type": "int", "path": ["amount", "amt"]}
    project.graph(events_graph(source, {"amount": column}, "sum(amount) as x"))
    service = project.serve("--retry-rejects")
    send("amt", 16)
    eventually(lambda: total(service) == 31)
    assert not project.rows("rejects")


def test_a_registry_that_refuses_stalls_the_node_at_the_message(project, topic, faulty_registry):
    serialize = topic.serializer(faulty_registry, record_of(k="long", x="long"))
    topic.send(serialize({"k": 1, "x": 5}))
    project.graph(
        events_graph(
            f"{topic.source}?registry={faulty_registry.url}/typo", {"x": "int"}, "sum(x) as x"
        )
    )
    assert f"{topic.name}[0]@0" in project.attempt("ingest").stderr


def test_a_bit_that_flips_on_the_brokers_disk_stalls_the_node_until_it_is_mended(
    project, broker, topic
):
    for x in (1, 100500, 2):
        topic.send(good(x))
    [segment] = (broker.data / f"{topic.name}-0").glob("*.log")
    place = segment.read_bytes().index(b"100500")

    def write_digit(digit):
        with segment.open("r+b") as file:
            file.seek(place)
            file.write(digit)

    write_digit(b"9")
    project.graph(graph_of(topic.source))
    service = project.serve(until="source_stalled")
    trouble = eventually(lambda: service.node("events")["trouble"])
    assert f"{topic.name}[0] at offset 1" in trouble and "CRC" in trouble
    assert service.node("events")["records"] <= 1
    write_digit(b"1")
    service.wait_for("ready")
    assert total(service) == 100503
