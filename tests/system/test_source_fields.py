"""Declared fields that a source lacks: misspelled, left out as NULL, or renamed."""

import json

import pyarrow
import pytest

import cutline
from tests.support.program import events_graph, table_graph
from tests.system.test_avro_files import container, record_of
from tools.service import eventually

TOTALS = ["count(*) as n", "sum(amount) as total"]
OPTIONAL = {"type": "int", "optional": True}
BOTH_PATHS = {"type": "int", "path": ["amount", "amt"]}


def lines(*records):
    return "".join(json.dumps({"k": 1, **record}) + "\n" for record in records)


def write_records(project, name, records):
    """Each has the same fields, which hold ints."""
    if name.endswith(".avro"):
        schema = record_of(**dict.fromkeys(["k", *records[0]], "int"))
        project.write(name, container(schema, [{"k": 1, **record} for record in records]))
    else:
        project.write(name, lines(*records))


def declare(project, amount, source="in", **more):
    project.graph(events_graph(source, {"amount": amount}, TOTALS, **more))


@pytest.mark.parametrize("kind", ["jsonl", "avro"])
@pytest.mark.parametrize("on_error", ["fail", "quarantine"])
def test_a_field_that_no_record_has_is_an_error_until_it_is_optional(project, kind, on_error):
    write_records(project, f"in/a.{kind}", [{"amt": 5}] * 3)
    declare(project, "int", on_error=on_error)
    for _ in range(2):
        message = project.refusal("ingest")
        assert 'field "amount"; the source has "k", "amt"' in message
        assert "optional: true" in message
    declare(project, OPTIONAL, on_error=on_error)
    assert project.snapshot() == {1: [3, None]}


def test_records_that_were_committed_without_a_field_do_not_pass_later(project):
    project.write("in/a.jsonl", lines({"amt": 5}))
    declare(project, "int")
    service = project.serve(until="source_stalled")
    assert '"amount"' in service.node("events")["trouble"]
    assert service.http.get("/readyz").status_code == 503
    service.stop()
    assert '"amount"' in project.refusal("ingest")
    declare(project, BOTH_PATHS)
    assert "--rebuild events" in project.refusal("ingest")
    assert project.snapshot("--rebuild", "events") == {1: [1, 5]}


def test_a_stalled_node_goes_on_when_the_field_comes(project):
    project.write("in/a.jsonl", lines({}))
    declare(project, "int")
    service = project.serve(until="source_stalled")
    project.write("in/a.jsonl", lines({"amount": 5}), "a")
    service.wait_for("ready")
    eventually(lambda: (service.features(1)["e_n"], service.features(1)["e_total"]) == (2, 5))


def test_a_field_may_first_come_late_and_then_be_left_out_again(project):
    project.limits = {"source_rows": 16}
    project.write("in/a.jsonl", lines(*[{}] * 500, {"amount": 5}, {"other": 1}))
    declare(project, "int")
    assert project.snapshot() == {1: [502, 5]}
    project.write("in/b.jsonl", lines({"another": 1}))
    assert project.snapshot() == {1: [503, 5]}


def test_a_field_that_only_other_entities_have_is_no_error_in_a_slice(project):
    project.write("in/a.jsonl", lines({}, {"k": 2, "amount": 5}))
    declare(project, "int")
    assert project.snapshot("--slice-keys", "1") == {1: [1, None]}


def test_a_misspelled_key_of_an_avro_map_is_an_error(project):
    schema = record_of(k="int", sums={"type": "map", "values": "int"})
    project.write("in/a.avro", container(schema, [{"k": 1, "sums": s} for s in ({}, {"net": 5})]))
    declare(project, {"type": "int", "path": "sums.nett"})
    assert 'the field "sums.nett"' in project.refusal("ingest")
    project.store = "other"
    declare(project, {"type": "int", "path": "sums.net"})
    assert project.snapshot() == {1: [2, 5]}


@pytest.mark.parametrize("kind", ["jsonl", "avro"])
@pytest.mark.parametrize("paths", [["amount", "amt"], ["amt", "amount"]])
def test_a_renamed_field_makes_bad_records_that_a_second_path_mends(project, kind, paths):
    declare(project, "int", on_error="quarantine")
    for name, records in {
        "a": [{"amount": 1}] * 3,
        "b": [{"amt": 10, "channel": 0}] * 2,
        "c": [{"amount": 100}],
        "d": [{}],
        "e": [{"amt": 1000}],
    }.items():
        write_records(project, f"in/{name}.{kind}", records)
        project.run("ingest")
    assert project.snapshot("--retry-rejects") == {1: [5, 103]}
    rejects = project.rows("rejects")
    assert [row["where"] for row in rejects] == [
        f"in/b.{kind}:1",
        f"in/b.{kind}:2",
        f"in/e.{kind}:1",
    ]
    assert "`path: [amount, amt]`" in rejects[2]["reason"]
    declare(project, {"type": "int", "path": paths}, on_error="quarantine")
    assert project.snapshot("--retry-rejects") == {1: [8, 1123]}
    write_records(project, f"in/f.{kind}", [{"channel": 0}])
    assert project.snapshot() == {1: [9, 1123]}
    assert project.rows("rejects") == []


@pytest.mark.parametrize(
    ("before", "after", "is_renamed"),
    [
        ([{"amount": 1}] * 100, {"price": {"net": 1}}, True),
        ([{"amount": 1}], {"amt": "1"}, True),
        ([{"amount": 1}], {"note": "left out"}, False),
        ([{"amount": 1}] * 200 + [{"amount": 1, "tax": 1}], {"tax": 1}, False),
        ([{"amount": 1}] * 200 + [{}], {"tax": 1}, False),
        ([{"amount": 1}] * 200, {"amount": None, "tax": 1}, False),
    ],
)
def test_a_field_that_is_left_out_is_told_from_one_that_is_renamed(
    project, before, after, is_renamed
):
    project.write("in/a.jsonl", lines(*before, after))
    declare(project, "int")
    if is_renamed:
        assert f"a.jsonl:{len(before) + 1}: column amount" in project.refusal("ingest")
        declare(project, OPTIONAL)
    assert project.snapshot()[1][0] == len(before) + 1


@pytest.mark.parametrize("kind", ["jsonl", "avro"])
@pytest.mark.parametrize("on_error", ["fail", "quarantine"])
def test_a_renaming_is_noticed_when_the_undeclared_name_comes_first(project, kind, on_error):
    write_records(project, f"in/a.{kind}", [{"channel": 0, "amt": 10}] * 150)
    write_records(project, f"in/b.{kind}", [{"amount": 1}])
    declare(project, "int", on_error=on_error)
    for flags in ([], [], ["--rebuild", "events"]):
        message = project.refusal("ingest", *flags)
        assert "`path: [amount, amt]`" in message and "--rebuild events" in message
    declare(project, BOTH_PATHS, on_error=on_error)
    assert project.snapshot("--rebuild", "events") == {1: [151, 1501]}


def test_the_earlier_name_is_remembered_from_one_run_to_the_next(project):
    project.write("in/a.jsonl", lines({"amt": None}, {"amt": 10}))
    declare(project, "int")
    project.serve(until="source_stalled").stop()
    project.write("in/b.jsonl", lines({"amount": 1}))
    assert "`path: [amount, amt]`" in project.refusal("ingest")
    declare(project, OPTIONAL)
    assert project.snapshot() == {1: [3, 1]}


def test_a_slice_notices_an_earlier_name_by_the_records_of_other_entities(project):
    project.write("in/a.jsonl", lines({"amt": 10}, {"k": 2, "amount": 1}))
    declare(project, "int")
    assert "`path: [amount, amt]`" in project.refusal("ingest", "--slice-keys", 1)


@pytest.mark.parametrize(
    "earlier", [[{"note": "text"}], [{"tax": 1}, {}], [{}, {"tax": 1}], [{"tax": 1, "amount": 0}]]
)
def test_a_field_that_comes_late_is_not_always_a_renamed_one(project, earlier):
    project.write("in/a.jsonl", lines(*earlier, {"amount": 5}))
    declare(project, "int")
    assert project.snapshot() == {1: [len(earlier) + 1, 5]}


def test_a_field_renamed_within_an_envelope_is_noticed(project):
    changes = [
        {"op": "c", "source": {"ts_ms": 1}, "after": {"id": 1, "amount": 1}},
        {"op": "d", "source": {"ts_ms": 2}, "before": {"id": 1}, "transaction": 7},
        {"op": "c", "source": {"ts_ms": 3}, "after": {"id": 2, "amt": 2}},
    ]
    project.write("a.jsonl", lines(*changes))
    project.graph(table_graph("a.jsonl", {"amount": "int"}, envelope="debezium"))
    assert "a.jsonl:3: column amount" in project.refusal("ingest")
    project.graph(table_graph("a.jsonl", {"amount": BOTH_PATHS}, envelope="debezium"))
    assert project.snapshot() == {2: [2]}


ROWS = {"id": [1, 2, 3, 4], "amt": [9, 2, None, 9], "amount": [1, None, None, 0]}
FIRST_VALUES = {1: [1, None], 2: [2, None], 3: [None, None], 4: [0, None]}
LISTED = {"amount": {"type": "int", "path": ["gone", "amount", "amt"]}, "absent": OPTIONAL}


@pytest.mark.parametrize("kind", ["csv", "jsonl", "avro"])
def test_a_list_of_paths_gives_the_first_value_in_each_record(project, kind):
    table = pyarrow.table(ROWS).to_pylist()
    schema = record_of(**{name: ["null", "int"] for name in ROWS})
    contents = {
        "csv": "id,amt,amount\n1,not needed,1\n2,2,\n3,,\n4,9,0\n",
        "jsonl": lines(*table),
        "avro": container(schema, table),
    }
    project.write(f"a.{kind}", contents[kind])
    project.graph(table_graph(f"a.{kind}", LISTED))
    assert project.snapshot() == FIRST_VALUES


def test_a_frame_takes_a_list_of_paths_and_may_lack_only_optional_columns(project):
    graph = cutline.Graph.load(project.graph(table_graph("arrow://", LISTED)))
    with pytest.raises(cutline.CutlineError, match="optional: true"):
        graph.ingest(project.folder / "other", {"things": pyarrow.table({"id": [1]})})
    graph.ingest(project.folder / "store", {"things": pyarrow.table(ROWS)})
    rows = project.rows("export", "--cut", "2030-01-01")
    assert {row["t_id"]: [row["t_amount"], row["t_absent"]] for row in rows} == FIRST_VALUES


def test_an_avro_default_does_not_hide_the_value_at_another_path(project):
    write_records(project, "in/a.avro", [{"amount": 5}])
    newer = record_of(k="int", amt={"type": "int", "default": -100})
    project.write("in/b.avro", container(newer, [{"k": 1, "amt": 2}]))
    declare(project, {"type": "int", "path": ["amt", "amount"]})
    assert project.snapshot() == {1: [2, 7]}


def test_an_avro_field_is_known_by_its_earlier_name(project):
    write_records(project, "in/a.avro", [{"amount": 5}])
    newer = record_of(k="int", amt={"type": "int", "aliases": ["amount"]})
    project.write("in/b.avro", container(newer, [{"k": 1, "amt": 2}]))
    declare(project, "int")
    assert project.snapshot() == {1: [2, 7]}


def test_the_paths_of_a_list_are_in_one_part_of_a_message(project):
    declare(project, {"type": "int", "path": ["amount", "$key.amount"]})
    assert "the paths in a list" in project.refusal("plan", status=2)


def test_a_record_outside_the_slice_shows_a_field_at_its_second_path(project):
    project.write("a.jsonl", '{"id": 2, "amt": 5}\n')
    project.graph(table_graph("a.jsonl", {"x": {"type": "int", "path": ["amount", "amt"]}}))
    project.run("ingest", "--slice-keys", "1")
    assert project.snapshot("--slice-percent", "100") == {2: [5]}


def test_a_path_that_is_added_counts_the_records_outside_the_slice_that_had_it(project):
    project.write("a.jsonl", '{"id": 2, "amount": 5}\n')
    project.graph(table_graph("a.jsonl", {"x": {"type": "int", "path": "amt"}}))
    assert "no record of" in project.refusal("ingest", "--slice-keys", "1")
    project.graph(table_graph("a.jsonl", {"x": {"type": "int", "path": ["amount", "amt"]}}))
    project.run("ingest", "--slice-keys", "1")
    assert project.snapshot("--slice-percent", "100") == {2: [5]}


@pytest.mark.parametrize("kind", ["jsonl", "avro"])
def test_a_renaming_is_noticed_though_only_other_slices_had_the_old_name(project, kind):
    write_records(project, f"in/a.{kind}", [{"k": 2, "amount": 5}] * 150)
    write_records(project, f"in/b.{kind}", [{"amt": 7}])
    declare(project, "int")
    assert "[amount, amt]" in project.refusal("ingest", "--slice-keys", "1")
    declare(project, BOTH_PATHS)
    assert project.snapshot("--slice-keys", "1") == {1: [1, 7]}


def test_a_record_outside_the_slice_shows_a_key_of_an_avro_map(project):
    schema = record_of(k="int", sums={"type": "map", "values": "int"})
    records = [{"k": 1, "sums": {}}, {"k": 2, "sums": {"net": 5}}]
    project.write("in/a.avro", container(schema, records))
    declare(project, {"type": "int", "path": "sums.net"})
    assert project.snapshot("--slice-keys", "1") == {1: [1, None]}


def test_a_field_is_not_new_if_a_record_outside_the_slice_had_it(project):
    project.write("in/a.jsonl", lines({"amount": 5}, {"k": 2, "amount": 1, "tip": 1}, {"tip": 2}))
    declare(project, "int")
    assert project.snapshot("--slice-keys", "1") == {1: [2, 5]}


def test_a_field_is_not_new_if_only_its_case_is(project):
    project.write("in/a.jsonl", lines({"amount": 5, "tip": 1}, {"TIP": 2}))
    declare(project, "int")
    assert project.snapshot() == {1: [2, 5]}
