"""A topic whose Protobuf schema has changed."""

from tests.kafka.protobuf_topics import at, frame_of_text, reasons, row_of, send, serialize
from tests.support.program import events_graph, table_graph
from tools.service import eventually


def graph(topic, registry, columns, options=""):
    source = f"{topic.source}?registry={registry.url}{options}"
    return table_graph(source, columns, on_error="quarantine")


def test_fields_that_were_added_renamed_or_retyped(project, topic, registry):
    old = row_of(
        "int32 id = 1; int32 amt = 2; string code = 3; Box b = 4; string gone = 5;",
        "message Box { int32 w = 1; }",
    )
    new = row_of(
        """int64 id = 1; int64 amount = 2; int64 code = 6; Box box = 4; double tip = 5;
        optional int32 stars = 7;""",
        "message Box { int32 width = 1; }",
    )
    send(topic, registry, old(id=1, amt=5, code="12", b={"w": 3}, gone="x"))
    send(topic, registry, new(id=2, amount=2**40, code=13, box={"width": 4}, tip=0.5, stars=0))
    columns = {"amount": "int", "code": "int", "width": at("box.width", "int"), "stars": "int"}
    columns |= {"tip": at("tip", "float", optional=True), "gone": at("gone", optional=True)}
    project.graph(graph(topic, registry, columns))
    assert project.snapshot() == {1: [5, 12, 3, None, 0, "x"], 2: [2**40, 13, 4, 0, 0.5, None]}


def test_a_column_with_the_old_name_does_not_turn_to_zeros(project, topic, registry):
    old, new = row_of("int64 id = 1; int64 amt = 2;"), row_of("int64 id = 1; int64 amount = 2;")
    send(topic, registry, old(id=1, amt=5), new(id=2, amount=6))
    project.graph(graph(topic, registry, {"amt": "int"}))
    assert project.snapshot() == {1: [5]}
    assert "path: [amt, amount]" in reasons(project)[0]
    project.graph(graph(topic, registry, {"amt": at(["amt", "amount"], "int")}))
    assert project.snapshot("--retry-rejects") == {1: [5], 2: [6]}


def test_a_default_does_not_hide_a_field_that_moved(project, topic, registry):
    old, new = row_of("int64 id = 1; int64 amt = 2;"), row_of("int64 id = 1; int64 amount = 3;")
    both = row_of("int64 id = 1; int64 amt = 2; int64 amount = 3;")
    send(topic, registry, old(id=1, amt=5), new(id=4, amount=7), both(id=2, amt=6), both(id=3))
    project.graph(graph(topic, registry, {"amount": "int"}))
    assert "path: [amount, amt]" in project.refusal("ingest")
    project.graph(graph(topic, registry, {"amount": at(["amount", "amt"], "int")}))
    assert project.snapshot("--rebuild", "things") == {1: [5], 2: [6], 3: [0], 4: [7]}


def test_a_name_that_passed_to_another_field_is_not_guessed(project, topic, registry):
    old = row_of("int64 id = 1; int64 price = 2;")
    new = row_of("int64 id = 1; int64 cents = 2; double price = 3;")
    send(topic, registry, old(id=1, price=150), new(id=2, cents=250, price=2.5))
    columns = {"price": "float", "cents": at("cents", "int", optional=True)}
    project.graph(graph(topic, registry, columns))
    assert project.snapshot() == {2: [2.5, 250]}
    assert "add &match=number" in reasons(project)[0]
    project.graph(graph(topic, registry, columns, "&match=number"))
    assert project.snapshot("--retry-rejects")[1] == [0, 150]
    project.graph(graph(topic, registry, columns, "&match=name"))
    assert "--rebuild things" in project.refusal("ingest", status=2)
    assert project.snapshot("--rebuild", "things")[1] == [150, 0]


def test_fields_that_were_numbered_afresh_go_by_their_names(project, topic, registry):
    """Kafka Connect numbers a table's columns by their places, also after one is dropped."""
    old = row_of("int64 id = 1; int64 a = 2; int64 b = 3; int64 c = 4;")
    new = row_of("int64 id = 1; int64 b = 2; int64 c = 3;")
    send(topic, registry, old(id=1, a=10, b=20, c=30), new(id=2, b=21, c=31))
    project.graph(graph(topic, registry, {"b": "int", "c": "int"}))
    assert project.snapshot() == {1: [20, 30], 2: [21, 31]}


def test_a_producer_may_name_an_older_schema_than_its_own(project, topic, registry):
    frame = frame_of_text(topic, registry, 'syntax = "proto3"; message Row { int64 id = 1; }')
    new = row_of("int64 id = 1; int64 amount = 2;")
    serialize(topic, registry, new())
    topic.send(frame + new(id=1, amount=9).SerializeToString())
    project.graph(graph(topic, registry, {"amount": "int"}))
    assert project.snapshot() == {1: [9]}


def test_a_field_that_is_removed_under_a_running_service_becomes_null(project, topic, registry):
    send(topic, registry, row_of("int64 k = 1; int64 tip = 2;")(k=1, tip=4))
    source = f"{topic.source}?registry={registry.url}"
    project.graph(events_graph(source, {"tip": "int"}, ["count(*) as n", "avg(tip) as mean"]))
    project.serve()
    eventually(lambda: [row["e_n"] for row in project.rows("get", 1)] == [1])
    send(topic, registry, row_of("int64 k = 1; reserved 2;")(k=1))
    eventually(lambda: project.rows("get", 1)[0]["e_n"] == 2)
    assert project.rows("get", 1)[0]["e_mean"] == 4
