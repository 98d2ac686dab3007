"""Draws a node's records."""

from datetime import datetime, timedelta
from decimal import Decimal

START = datetime(2024, 2, 10)
DAYS = 36
KEY_WORDS = ["ant", "bee", "bat", "7", "", "a|b", 'q"x,y', "éü", "back\\slash"]
KEY_NUMBERS = [0, 1, 2, -3, 2**53 + 1, 5, 6, 7, 8]
WORDS = [
    *KEY_WORDS,
    *["Ant", "NULL", "007", "a;b", " padded ", "two\nlines"],
    *["a long text that ends in 1", "a long text that ends in 2"],
]


def draw_time(rng):
    """Mostly on the day, so that windows' ends are met exactly, or missed by a microsecond."""
    return START + timedelta(
        rng.randrange(DAYS), microseconds=rng.choice([0, 0, 0, 1, -1, 5 * 10**10])
    )


def draw_key_part(rng, kind, parts):
    # Small numbers are commoner, so some keys are long.
    index = min(rng.randrange(9 if parts == 1 else 4), rng.randrange(14))
    if kind == "timestamp":
        return START + timedelta(index, microseconds=index % 2)
    return KEY_WORDS[-index] if kind == "string" else KEY_NUMBERS[index]


def draw_value(rng, node, name):
    kind = node.columns[name]
    if name not in ("ts", "ver") and name not in node.primary_key and rng.random() < 0.12:
        return None
    if name in node.key_sizes:
        return draw_key_part(rng, kind, node.key_sizes[name])
    if kind == "timestamp":
        return draw_time(rng)
    if kind == "bool":
        return rng.random() < (0.15 if name == "gone" else 0.6)
    if kind == "string":
        return rng.choice(WORDS)
    if kind.startswith("decimal"):
        return Decimal(rng.randint(-8, 25) * 7).scaleb(-2)
    return rng.randint(-5, 9) if kind == "int" else rng.randint(-20, 40) / 4


def draw_record(rng, node):
    return {name: draw_value(rng, node, name) for name in node.columns}


def changed(rng, node, record):
    """A copy with one column drawn again."""
    name = rng.choice(list(node.columns))
    return {**record, name: draw_value(rng, node, name)}


def draw_records(rng, node):
    """Some are delivered again, as they were or with one value changed."""
    most = 25 if node.role == "expanded" else 40 if node.role != "reduced" else 130
    repeats = rng.choice([0, 0.05, 0.3])
    records = []
    for _ in range(0 if rng.random() < 0.02 else rng.randint(most // 3, most)):
        if records and rng.random() < repeats:
            earlier = rng.choice(records)
            records.append(dict(earlier) if rng.random() < 0.6 else changed(rng, node, earlier))
        else:
            records.append(draw_record(rng, node))
    return records


def csv_field(value):
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value)


def csv_line(values):
    return ",".join(map(csv_field, values)) + "\n"
