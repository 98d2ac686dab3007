"""Draws a node's records, and delivers them as files in a random order."""

import io
import json
from datetime import datetime, timedelta

import fastavro

START = datetime(2024, 2, 10)
DAYS = 36
WORDS = ["ant", "bee", "bat", "cat", "", "a|b", 'q"x,y', "éü", "back\\slash"]
AVRO_TYPES = {
    "int": "long",
    "float": "double",
    "string": "string",
    "bool": "boolean",
    "timestamp": {"type": "long", "logicalType": "local-timestamp-micros"},
}


def draw_time(rng):
    """Mostly on the day, so that windows' ends are met exactly, or missed by a microsecond."""
    return START + timedelta(
        rng.randrange(DAYS), microseconds=rng.choice([0, 0, 0, 1, -1, 5 * 10**10])
    )


def draw_key_part(rng, kind, parts):
    # Small numbers are commoner, so some keys are long.
    index = min(rng.randrange(9 if parts == 1 else 4), rng.randrange(14))
    return WORDS[-index] if kind == "string" else [0, 1, 2, -3, 2**53 + 1, 5, 6, 7, 8][index]


def draw_value(rng, node, name):
    kind = node.columns[name]
    is_null = False if name in ("ts", "ver") or name in node.primary_key else rng.random() < 0.12
    if is_null:
        return None
    if kind == "timestamp":
        return draw_time(rng)
    if name[-1].isdigit():
        return draw_key_part(rng, kind, sum(other[:-1] == name[:-1] for other in node.columns))
    if kind == "bool":
        return rng.random() < (0.15 if name == "gone" else 0.6)
    return {
        "int": rng.randint(-5, 9),
        "float": rng.randint(-20, 40) / 4,
        "string": rng.choice(WORDS),
    }[kind]


def draw_records(rng, node):
    most = 25 if node.role == "expanded" else 40 if node.role != "reduced" else 130
    count = 0 if rng.random() < 0.02 else rng.randint(most // 3, most)
    return [{name: draw_value(rng, node, name) for name in node.columns} for _ in range(count)]


def csv_field(value):
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value)


def csv_line(values):
    return ",".join(map(csv_field, values)) + "\n"


def encode(node, records, extension):
    """Returns the file in two pieces, of which the second is appended later."""
    if extension == "avro":
        fields = [
            {"name": name, "type": ["null", AVRO_TYPES[kind]]}
            for name, kind in node.columns.items()
        ]
        file = io.BytesIO()
        fastavro.writer(
            file, {"type": "record", "name": "r", "fields": fields}, records, "deflate", 100
        )
        return file.getvalue(), b""
    if extension == "csv":
        lines = [csv_line(node.columns), *(csv_line(record.values()) for record in records)]
    else:
        lines = [json.dumps(record, default=str) + "\n" for record in records]
    return "".join(lines[: len(lines) // 2 + 1]), "".join(lines[len(lines) // 2 + 1 :])


def draw_deliveries(rng, records_by_node, nodes, rounds):
    """For each round, the (name, piece) pairs to append before it."""
    deliveries = [[] for _ in range(rounds)]
    for node in nodes:
        records = records_by_node[node.name]
        ends = sorted(rng.randint(0, len(records)) for _ in range(rng.randint(0, 3)))
        early = rng.randrange(len(ends) + 1)
        for part, (start, end) in enumerate(zip([0, *ends], [*ends, len(records)], strict=True)):
            extension = rng.choice(["csv", "jsonl", "avro"])
            first = 0 if part == early else rng.randrange(rounds)
            for when, piece in zip(
                (first, rng.randrange(first, rounds)),
                encode(node, records[start:end], extension),
                strict=True,
            ):
                deliveries[when].append((f"{node.name}/part-{part}.{extension}", piece))
    return deliveries
