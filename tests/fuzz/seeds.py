"""Sound inputs for each target to start from. Each target's file says how its input is laid out."""

import base64
import io
import json
import random
import re

import fastavro

from tests.support.program import ROOT
from tests.system.test_variables import GRAPH as WITH_VARIABLES
from tools.protobuf import compile_proto


def record(name, **fields):
    members = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def logical(kind, meaning, **more):
    return {"type": kind, "logicalType": meaning, **more}


ROW = record(
    "Row",
    i=["null", "long"],
    skipped={"type": "map", "values": {"type": "array", "items": ["float", "Row"]}},
    f=logical("bytes", "decimal", precision=9, scale=2),
    s={"type": "enum", "name": "Kind", "symbols": ["A", "B"]},
    b="boolean",
    t=logical("long", "local-timestamp-millis"),
    r=record("Inner", i="int", s=logical("fixed", "uuid", name="Id", size=16)),
)
INNER = {"i": 5, "s": bytes(range(16))}
VALUES = {"i": 7, "skipped": {"a": [1.5]}, "f": b"\xff", "s": "B", "b": True, "t": 9, "r": INNER}
RECORDS = [
    (ROW, VALUES),
    (record("Old", id="int", t=logical("int", "date")), {"id": 1, "t": 2}),
    (record("Texts", i="string", f="double", t="string"), {"i": "1", "f": 2, "t": "2024-01-01"}),
    (
        record("Change", op="string", before=["null", ROW], after=["null", "Row"]),
        {"op": "u", "before": None, "after": VALUES},
    ),
]
NEWEST = {
    "type": "record",
    "name": "New",
    "fields": [
        {"name": "i", "type": "long", "aliases": ["id"]},
        {"name": "s", "type": ["string", "null"], "default": "none"},
        {"name": "f", "type": ROW["fields"][2]["type"], "default": "\u00ff"},
        {"name": "r", "type": record("Pair", i="int", s="bytes"), "default": {"i": 1, "s": "x"}},
    ],
}


def avro():
    for schema, values in RECORDS:
        out = io.BytesIO()
        fastavro.schemaless_writer(out, schema, values)
        for newest in ("", json.dumps(NEWEST)):
            yield f"{json.dumps(schema)}\0{newest}\0".encode() + out.getvalue()


def container():
    for codec, (schema, values) in zip(("deflate", "null", "xz", "null"), RECORDS, strict=True):
        out = io.BytesIO()
        fastavro.writer(out, schema, [values] * 3, codec, sync_interval=9, sync_marker=b"s" * 16)
        yield out.getvalue()


PROTO3 = """syntax = "proto3";
import "confluent/type/decimal.proto"; import "google/type/date.proto";
import "google/protobuf/struct.proto"; import "google/protobuf/timestamp.proto";
message Row { sint64 i = 1; confluent.type.Decimal f = 2; google.protobuf.Timestamp t = 3;
  oneof o { Kind s = 4; bool b = 5; } Row r = 6; repeated Row l = 7; google.protobuf.Struct m = 8;
  repeated uint32 n = 9; map<int32, google.type.Date> d = 10; enum Kind { A = 0; B = 1; } }"""
PROTO2 = """syntax = "proto2"; message Row { required uint64 i = 1;
  optional float f = 2 [default = 1]; optional group R = 3 { optional bytes s = 4; } }"""


def protobuf():
    inner = {"s": 1, "n": [1, 300], "d": {3: {"year": 2024, "month": 1, "day": 2}}, "r": {"s": 0}}
    values = {"i": -7, "f": {"value": b"\1", "scale": 2}, "t": {"seconds": 9}, "b": True}
    values |= {"r": inner, "l": [{"i": 2}, {}], "m": {"a": {"b": [1, None]}}}
    for text, fields in ((PROTO3, values), (PROTO2, {"i": 1, "r": {"s": b"x"}})):
        message = compile_proto(text)("Row")(**fields)
        descriptor = base64.b64encode(message.DESCRIPTOR.file.serialized_pb).decode()
        # Twice over, so that each field comes in pieces, and many changes fall on the message.
        body = b"\0" + 2 * message.SerializeToString()
        for writer, newest in ((text, ""), (descriptor, ""), (text, PROTO3.replace(" b ", " c "))):
            yield f"{writer}\0{newest}\0".encode() + body


def pages():
    rng = random.Random(0)
    return [rng.randbytes(4 * changes) for changes in (1, 2, 3, 4) * 3]


def times():
    return [
        b"90 days\x002024-02-29T23:59:59.999999+05:30",
        b"36h\x000001-01-01 00:00 UTC",
        b"%d/%m/%Y %H:%M:%S.%f %z\x0031/12/9999 23:59:59.5 -0100",
        b"%b %e, %y %I%p\x00Mar 10, 24 02AM",
        b"%s\x001700000000",
        b"%s\x001700000000000000",
        b"%Y %j\x002024 366",
    ]


def graph():
    yield WITH_VARIABLES.encode()
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        blocks = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        yield from (block.encode() for block in blocks if "parent:" in block)
    yield from (path.read_bytes() for path in sorted(ROOT.glob("examples/*/*.yaml")))


ANNOTATIONS = [
    "i + j * -i % 7 - abs(j) as a, round(f / g, j) + power(f, g) + ln(g) as c, sign(c) as d",
    "case when b and i between 1 and j then s when f in (1, 2.5) then r else null end as a",
    "coalesce(nullif(i, j), greatest(f, 1e308), least(i, 2)) is distinct from floor(g) as a",
    "substr(s, i, j) || split_part(r, s, i) || replace(upper(s), r, trim(s)) as a",
    "s like r or r ilike '%_\\%' or regexp_matches(s, '^(a+)*\\d') or starts_with(s, r) as a",
    "s -> 'a' ->> 1 as a, length(r) + word_count(s) as c, ltrim(s, r) as d",
    "t + interval '7 days' as a, date_trunc('week', u) as c, datediff('month', t, u) as d",
    "extract(isoyear from t) + epoch(u) as a, s::timestamp::date as c",
    "select *, cast(f as int) as a, s::float as c, t::text as d, i::bool as e",
]
REDUCTIONS = [
    "count(*) filter (where b) / sum(i) as a, count(distinct s) as c, quantile(f, 0.9) as d",
    "last_k(s, 5) as a, decayed_sum(f, interval '1 day') as c, max_gap(t) as d",
    "select i, datediff('day', max(t), cut_date) as a from events where j > 0 group by i",
]


def fragments():
    yield from (f"{text}\0count(*) as n".encode() for text in ANNOTATIONS)
    yield from (f"\0{text}".encode() for text in REDUCTIONS)


SEEDS = {
    make.__name__: make for make in (avro, container, protobuf, pages, times, graph, fragments)
}
