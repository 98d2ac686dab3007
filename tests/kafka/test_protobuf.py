"""Protobuf through the registry: its types, and what an absent field is."""

import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.common.protobuf import set_decimal_message
from confluent_kafka.serialization import MessageField
from google.protobuf import json_format

from tests.kafka.protobuf_topics import PROTO3, at, frame_of_text, reasons, row_of, send, serialize
from tests.support.discovery import discover, training_set
from tests.support.program import events_graph, table_graph
from tools.protobuf import compile_proto

INTS = {
    **dict.fromkeys(("int32", "sint32", "sfixed32"), (-(2**31), 2**31 - 1)),
    **dict.fromkeys(("int64", "sint64", "sfixed64"), (-(2**63), 2**63 - 1)),
    **dict.fromkeys(("uint32", "fixed32"), (0, 2**32 - 1)),
    **dict.fromkeys(("uint64", "fixed64"), (0, 2**63 - 1)),
}
SCALARS = {**dict.fromkeys(INTS, "int"), "bool": "bool", "string": "string"}
SCALARS |= {"float": "float", "double": "float"}


def read(project, topic, registry, columns, **more):
    source = f"{topic.source}?registry={registry.url}"
    project.graph(table_graph(source, columns, on_error="quarantine", **more))
    return project.snapshot()


def draw(rng, kind):
    if kind in INTS:
        return rng.choice([*INTS[kind], 0, rng.randint(*INTS[kind])])
    choices = {"bool": [True, False], "string": ["", "a", 'é"\n']}
    return rng.choice(choices.get(kind, [0.0, -1.5, 2.0**70, rng.randrange(999) / 8]))


def draw_fields(rng, message, depth=0):
    for kind in rng.sample(list(SCALARS), 3):
        setattr(message, rng.choice(["plain_", "optional_"]) + kind, draw(rng, kind))
    message.numbers.extend(draw(rng, "sint32") for _ in range(rng.randrange(3)))
    for key in rng.sample(["a", "b", ""], rng.randrange(3)):
        message.by_key[key] = draw(rng, "int32")
    for name in ("inner", "chosen") if depth < 2 else ():
        if rng.random() < 0.4:
            draw_fields(rng, getattr(message, name), depth + 1)
    if rng.random() < 0.3:
        message.word = draw(rng, "string")
    return message


def value_at(message, path):
    name, _, rest = path.partition(".")
    if name == "choice":
        return message.WhichOneof(name)
    value = getattr(message, name)
    if name == "by_key":
        return value.get(rest) if rest else dict(sorted(value.items()))
    if name == "numbers":
        return list(value)
    if message.DESCRIPTOR.fields_by_name[name].has_presence and not message.HasField(name):
        return None
    return value_at(value, rest) if rest else value


def test_random_messages_in_pieces_give_what_googles_parser_does(project, topic, registry):
    """A message may come in pieces, of which the last value counts, or the merger."""
    fields = "".join(
        f"{kind} plain_{kind} = {10 + number}; optional {kind} optional_{kind} = {999 - number};"
        for number, kind in enumerate(SCALARS)
    )
    fields += """int64 id = 1; Row inner = 2; oneof choice { Row chosen = 3; string word = 4; }
        repeated sint32 numbers = 5; map<string, int32> by_key = 6;"""
    kind, rng = row_of(fields), random.Random(1)
    unpacked = row_of("repeated sint32 numbers = 5 [packed = false]; string unknown = 7;")
    paths = {f"{form}_{name}": SCALARS[name] for name in SCALARS for form in ("plain", "optional")}
    paths |= {"choice": "string", "word": "string", "by_key.a": "int"}
    paths |= {"numbers": "string", "by_key": "string"}
    paths = {
        start + path: paths[path]
        for start in ("", "inner.", "chosen.", "inner.chosen.")
        for path in paths
    }
    values = []
    for number, start in enumerate(serialize(topic, registry, *(kind(id=n) for n in range(120)))):
        pieces = [draw_fields(rng, kind()) for _ in range(number % 4)]
        pieces.append(unpacked(numbers=[number, -1][: number % 3], unknown="?"))
        rng.shuffle(pieces)
        values.append(start + b"".join(piece.SerializeToString() for piece in pieces))
    topic.send(*values)
    columns = {f"c{number}": at(path, paths[path]) for number, path in enumerate(paths)}
    got = read(project, topic, registry, columns)
    assert len(got) == len(values)
    for message in (kind.FromString(value[6:]) for value in values):
        for path, value in zip(paths, got[message.id], strict=True):
            wanted = value_at(message, path)
            if isinstance(wanted, list | dict):
                wanted = json.dumps(wanted, separators=(",", ":"))
            assert value == wanted, (message.id, path)


def test_well_known_types_need_no_settings(project, topic, registry):
    kind = row_of(
        """int64 id = 1; google.protobuf.Timestamp at = 2; google.protobuf.Duration took = 3;
        confluent.type.Decimal price = 4; google.protobuf.Int64Value stars = 5;
        google.type.Date day = 6; google.protobuf.Struct more = 7; google.type.Money fee = 8;""",
        start=PROTO3,
    )
    full = kind(id=1, at={"seconds": -1, "nanos": 999999999}, took={"nanos": -250000000})
    json_format.ParseDict(
        {"stars": 5, "more": {"b": [1, None], "a": {"size": "L"}}, "fee": {"units": 3}}, full
    )
    full.day.year, full.day.month, full.day.day = 2024, 2, 29
    set_decimal_message(full.price, Decimal("-12.34"))
    empty = kind(id=2, at={}, took={}, price={}, stars={}, more={}, fee={})
    bad = [kind(id=4, at={"nanos": -1}), kind(id=5, day={"year": 2024})]
    send(topic, registry, full, empty, kind(id=3), *bad)
    columns = {"at": "timestamp", "took": "float", "price": "decimal(9, 2)", "stars": "int"}
    columns |= {"day": "timestamp", "more": "string", "size": at("more.a.size")}
    columns |= {"units": at("fee.units", "int"), "nanos": at("at.nanos", "int")}
    assert read(project, topic, registry, columns, timezone="Europe/Berlin") == {
        1: [
            *("1969-12-31T23:59:59.999999Z", -0.25, -12.34, 5, "2024-02-28T23:00:00Z"),
            *('{"a":{"size":"L"},"b":[1.0,null]}', "L", 3, 999999999),
        ],
        2: ["1970-01-01T00:00:00Z", 0, 0, 0, None, "{}", None, 0, 0],
        3: [None] * 9,
    }
    assert [reason.split(";")[0] for reason in reasons(project)] == [
        "column at: the Timestamp is not a time of the years 1 to 9999",
        "column day: the Date is not a whole date",
    ]


def test_an_unsigned_number_is_never_made_negative(project, topic, registry):
    kind = row_of("int64 id = 1; uint64 wide = 2; fixed64 narrow = 3;")
    send(topic, registry, kind(id=1, wide=2**64 - 1, narrow=7), kind(id=2, narrow=2**63))
    columns = {"wide": "string", "real": at("wide", "float"), "narrow": "int"}
    assert read(project, topic, registry, columns) == {1: [str(2**64 - 1), 2.0**64, 7]}
    [reason] = reasons(project)
    assert "narrow" in reason and str(2**63) in reason


def test_an_enum_gives_its_name_or_its_number(project, topic, registry):
    kind = row_of("int64 id = 1; State state = 2;", "enum State { NEW = 0; LOST = -4; }")
    send(topic, registry, kind(id=1), kind(id=2, state=-4), kind(id=3, state=9))
    columns = {"state": "string", "number": at("state", "int")}
    assert read(project, topic, registry, columns) == {1: ["NEW", 0], 2: ["LOST", -4]}
    assert "no name for 9" in reasons(project)[0]

    later = row_of("int64 id = 1; State state = 2;", "enum State { NEW = 0; PAID = 9; }")
    serialize(topic, registry, later())
    assert project.snapshot("--retry-rejects")[3] == ["PAID", 9]


def test_proto2_has_defaults_groups_and_required_fields(project, topic, registry):
    kind = row_of(
        """required int64 id = 1; optional int32 bare = 2; optional sint32 count = 3 [default = -2];
        optional float rate = 4 [default = 0.5]; optional group Box = 5 { optional int32 size = 6; }
        optional string word = 7 [default = "none"];""",
        start='syntax = "proto2";',
    )
    values = serialize(topic, registry, kind(id=1), kind(id=2, count=0, box={"size": 8}, word=""))
    topic.send(*values, values[0][:6])
    columns = {"bare": "int", "count": "int", "rate": "float", "word": "string"}
    assert read(project, topic, registry, {**columns, "size": at("box.size", "int")}) == {
        1: [None, -2, 0.5, "none", None],
        2: [None, 0, 0.5, "", 8],
    }
    assert "lacks the required field id" in reasons(project)[0]


def test_a_whole_message_is_json_with_its_keys_in_order(project, topic, registry):
    kind = row_of(
        "int64 id = 1; Part part = 2;",
        """message Part { map<int32, bool> flags = 1; bytes raw = 2; optional int32 unset = 3;
        repeated google.protobuf.Timestamp times = 4; uint64 big = 5; }""",
        PROTO3,
    )
    part = {"flags": {2: True, -1: False}, "raw": b"\xff", "times": [{"seconds": 60}]}
    send(topic, registry, kind(id=1, part=part))
    text = '{"flags":{"-1":false,"2":true},"raw":"/w==","times":["1970-01-01T00:01:00Z"],"big":0}'
    columns = {"part": "string", "second": at("part.flags.2", "bool")}
    assert read(project, topic, registry, columns) == {1: [text, True]}


def test_unnest_makes_a_row_of_each_item(project, topic, registry):
    kind = row_of(
        "int64 k = 1; repeated Item items = 2; repeated uint32 sizes = 3;",
        "message Item { double price = 1; double cost = 2; Tier tier = 3; } "
        "enum Tier { LOW = 0; HIGH = 7; }",
    )
    items = [{"price": 1.5, "tier": 7}, {"cost": 4}, {}]
    send(topic, registry, kind(k=1), kind(k=1, items=items, sizes=[3, 0, 5]), kind(k=2, items=[{}]))
    source = f"{topic.source}?registry={registry.url}"
    columns = {"price": at(["items.price", "items.cost"], "float"), "tier": at("items.tier", "int")}
    reduce = ["count(price) as n", "sum(price) as total", "max(tier) as tier"]
    project.graph(events_graph(source, columns, reduce, unnest="items"))
    assert project.snapshot() == {1: [3, 5.5, 7], 2: [1, 0, 0]}

    project.store = "sizes"
    reduce = ["count(*) as n", "sum(size) as total"]
    project.graph(events_graph(source, {"size": at("sizes", "int")}, reduce, unnest="sizes"))
    assert project.snapshot() == {1: [3, 8]}


PLACE = 'syntax = "proto3"; package geo; message Place { string city = 1; }'
NESTED = """syntax = "proto3"; import "geo/place.proto";
    message First { string other = 1; }
    message Outer { message Skipped {} message Row { geo.Place home = 1; int64 id = 2; } }"""


def test_references_and_indexes_in_a_descriptor_and_in_text(project, topic, registry):
    kind = compile_proto(NESTED, {"geo/place.proto": PLACE})("Outer.Row")
    send(topic, registry, kind(id=1, home={"city": "Oslo"}))

    subject = f"{topic.name}-place"
    SchemaRegistryClient({"url": registry.url}).register_schema(subject, Schema(PLACE, "PROTOBUF"))
    references = [SchemaReference("geo/place.proto", subject, 1)]
    frame = frame_of_text(topic, registry, NESTED, references, [1, 1])
    topic.send(frame + kind(id=2, home={"city": "Rome"}).SerializeToString())
    assert read(project, topic, registry, {"city": at("home.city")}) == {1: ["Oslo"], 2: ["Rome"]}


def test_text_as_confluents_registry_gives_it(project, topic, faulty_registry):
    """It leaves out the well-known files, keeps options, and may spell a map as its entries."""
    text = """syntax = "proto3";
        import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "lost.proto";
        option java_package = "shop";
        message Row {
            int64 id = 1 [(confluent.field_meta) = { params: [{ key: "a", value: "b" }] }];
            confluent.type.Decimal price = 2 [debug_redact = true];
            repeated TagsEntry tags = 3;
            Lost lost = 4;
            message TagsEntry { option map_entry = true; string key = 1; string value = 2; }
        }"""
    fields = "int64 id = 1; confluent.type.Decimal price = 2; map<string, string> tags = 3;"
    kind = row_of(fields + "int32 lost = 4;", start=PROTO3)
    rows = [kind(id=1, price={"value": b"\1", "scale": -2}, tags={"a": "x"}), kind(id=2, lost=1)]
    frame = frame_of_text(topic, faulty_registry, text)
    topic.send(*(frame + row.SerializeToString() for row in rows))
    columns = {"price": "int", "tag": at("tags.a"), "lost": "string"}
    assert read(project, topic, faulty_registry, columns) == {1: [100, "x", None]}
    assert "does not define Lost" in reasons(project)[0]


def test_indexes_with_two_readings_are_refused(project, topic, faulty_registry):
    text = """syntax = "proto3"; message Outer {
        map<string, string> tags = 1; message A { int64 id = 1; } message B { int64 id = 1; } }"""
    for number in range(4):
        frame = frame_of_text(topic, faulty_registry, text, indexes=[0, number])
        topic.send(frame + bytes([8, number]))
    assert read(project, topic, faulty_registry, {}) == {0: [], 2: []}
    ambiguous, unknown = reasons(project)
    assert "serializers differ" in ambiguous and "name no message" in unknown


def test_damaged_messages_and_schemas_are_quarantined(project, topic, faulty_registry):
    row = 'syntax = "proto3"; message Row { int32 id = 1; Row inner = 2; }'
    frame = frame_of_text(topic, faulty_registry, row)
    deep, wrapper = b"", row_of("optional bytes inner = 2;")
    for _ in range(102):
        deep = wrapper(inner=deep).SerializeToString()
    damaged = {
        frame + b"\x08": "cut off",
        frame + b"\x12\x05ab": "cut off",
        frame + b"\0": "a tag is out of range",
        frame + b"\x0a\0": "id was written as another type",
        frame + b"\x08\x80\x80\x80\x80\x10": "too large for the field's 32 bits",
        frame + b"\x1b" * 200: "cut off",
        frame + deep: "nested over 100 deep",
        frame[:5]: "indexes",
        frame_of_text(topic, faulty_registry, "message {"): "line 1",
        frame_of_text(topic, faulty_registry, "message A {" * 9999): "nested over 31 deep",
        frame_of_text(topic, faulty_registry, 'edition = "2023";'): "proto2 or proto3",
    }
    topic.send(*damaged, frame + b"\x08\x07")
    assert read(project, topic, faulty_registry, {"inner": "string"}) == {7: [None]}
    for reason, wanted in zip(reasons(project), damaged.values(), strict=True):
        assert wanted in reason


def test_keys_and_tombstones(project, topic, registry):
    kind = row_of("string plan = 1; google.protobuf.Timestamp at = 2; int64 id = 3;", start=PROTO3)
    key = compile_proto('syntax = "proto3"; message Key { int64 id = 1; string shop = 2; }')("Key")
    keys = serialize(topic, registry, key(shop="a"), key(id=1, shop="b"), part=MessageField.KEY)
    values = serialize(topic, registry, *(kind(id=n, plan="x", at={"seconds": 9}) for n in (0, 1)))
    for each, value in (*zip(keys, values, strict=True), (keys[0], None)):
        topic.send(value, key=each, timestamp=99000)
    columns = {"plan": "string", "shop": at("$key.shop"), "at": "timestamp"}
    assert read(project, topic, registry, columns, version_key="at") == {
        1: ["x", "b", "1970-01-01T00:00:09Z"]
    }


def test_protobuf_needs_a_registry(project, topic):
    project.graph(table_graph(f"{topic.source}?format=protobuf", {}))
    assert "add &registry=URL" in project.refusal("ingest", status=2)


def test_discover_takes_the_schemas_types(project, topic, registry):
    kind = row_of(
        """int64 user_id = 1; google.protobuf.Timestamp at = 2; Cart cart = 3; uint64 trace = 4;
        oneof paid_by { string card = 5; string coupon = 6; } repeated string tags = 7;""",
        "message Cart { google.protobuf.DoubleValue cost = 1; }",
        PROTO3,
    )
    start = datetime(2024, 1, 1, tzinfo=UTC)
    rows = [
        kind(
            user_id=day % 3 + 1,
            at=start + timedelta(days=day),
            cart={"cost": {"value": 0.5 + day % 2}},
            trace=2**64 - 1 - day % 2,
            **{("card", "coupon")[day % 2]: "x"},
        )
        for day in range(120)
    ]
    send(topic, registry, *rows)
    found = discover(project, f"{topic.source}?registry={registry.url}")
    [node] = [node for node in found.nodes.values() if "source" in node]
    columns = node["columns"]
    assert (columns["user_id"], columns["at"], node["date_key"]) == ("int", "timestamp", "at")
    assert columns["cart_cost"] == {"type": "float", "path": "cart.cost"}
    assert columns["paid_by"] == "string" and columns.get("trace") != "int"
    days = (found.graph["cut_date"] - start.date()).days
    totals = [v for row in training_set(project) for k, v in row.items() if k.endswith("cost_sum")]
    assert sum(totals) == sum(row.cart.cost.value for row in rows[:days])
    assert project.rows("rejects") == []
