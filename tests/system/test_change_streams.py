"""Debezium's events in files, against a table that applies them one by one."""

import json
import random
from datetime import UTC, datetime

import pytest

from tests.support.program import events_graph, table_graph

UNCHANGED = "__debezium_unavailable_value"
START_MS = 1_735_689_600_000
TINY = {"history_rows": 2, "block_rows": 3, "chunk_rows": 2, "batch_rows": 3}


def text_of(time_ms):
    return datetime.fromtimestamp(time_ms / 1000, UTC).isoformat().replace("+00:00", "Z")


def at(second):
    return text_of(START_MS + 1000 * second)


def event(op, second, row=None):
    side = "before" if op == "d" else "after"
    return {"op": op, "ts_ms": START_MS + 1000 * second, "source": {"ts_ms": 1}, side: row}


def write(project, *records, name="t.jsonl", mode="w"):
    project.write(name, "".join(json.dumps(record) + "\n" for record in records), mode)


def changes_graph(columns, **more):
    return table_graph("t.jsonl", columns, envelope="debezium", **more)


class Table:
    """Keeps each key's versions, as the second from which each holds and its row or None."""

    def __init__(self, dice):
        self.dice = dice
        self.second = 10
        self.versions = {}
        self.events = []
        self.written = 0  # How many events came before those.

    def rows_before(self, second):
        latest = {
            key: ([None] + [row for since, row in versions if since < second])[-1]
            for key, versions in self.versions.items()
        }
        return {key: row for key, row in latest.items() if row}

    def set(self, key, row):
        versions = self.versions.setdefault(key, [])
        versions.append((max([self.second] + [since for since, _ in versions]), row))

    def send(self, op, key, row, **left_out):
        self.set(key, row and {**row, "line": self.written + len(self.events) + 1})
        sent = {"id": key, **(row or {}), **left_out}
        sent.pop("line", None)
        self.events.append(event(op, self.second, sent))

    def change(self):
        dice = self.dice
        self.second += dice.choice([0, 1, 1, 2, 3, -2])
        rows = self.rows_before(10**9)
        key, other = dice.sample(range(6), 2)
        fresh = {"k": dice.randrange(3), "x": dice.randrange(100)}
        kind = dice.random()
        if kind < 0.03:
            for each in rows:
                self.set(each, None)
            self.events.append(event("t", self.second))
        elif key not in rows or kind < 0.2:
            note = dice.choice([None, "n" * dice.randint(1, 9)])
            self.send("u" if key in rows else "c", key, {**fresh, "note": note})
        elif kind < 0.3:
            self.send("d", key, None)
        elif kind < 0.5 and other not in rows:
            self.send("d", key, None)
            self.send("c", other, rows[key], note=UNCHANGED)
        else:
            self.send("u", key, {**rows[key], **fresh}, note=UNCHANGED)


def ingest_random_changes(project, seed, graph):
    dice = random.Random(seed)
    table = Table(dice)
    project.limits = TINY if seed % 2 else {}
    project.graph(graph)
    for _ in range(2):
        table.written += len(table.events)
        table.events.clear()
        for _ in range(60):
            table.change()
        write(project, *table.events, mode="a")
        project.run("ingest")
    return table, sorted(dice.sample(range(8, table.second + 5), 25))


def cut_flags(seconds):
    return [word for second in seconds for word in ("--cut", at(second))]


def is_kept(row):
    return len(row["note"] or "") != 5


NOTES = {"annotations": "coalesce(length(note), 0) as size", "filters": "size <> 5"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("more", [{}, {"known_key": "sent"}])
def test_a_parent_equals_its_table_at_every_cut(project, seed, more):
    sent = {"type": "timestamp", "unit": "ms", "path": "$envelope.ts_ms"}
    graph = changes_graph({"x": "int", "note": "string", "sent": sent}, **NOTES, **more)
    table, seconds = ingest_random_changes(project, seed, graph)
    got = project.rows("export", *cut_flags(seconds))
    assert {(row["cut_date"], row["t_id"]): (row["t_x"], row["t_note"]) for row in got} == {
        (at(second), key): (row["x"], row["note"])
        for second in seconds
        for key, row in table.rows_before(second).items()
        if is_kept(row)
    }


def totals(table, second):
    rows = [row for row in table.rows_before(second).values() if is_kept(row)]
    owned = {k: [row for row in rows if row["k"] == k] for k in range(3)}
    return {
        k: (len(own), sum(row["x"] + len(row["note"] or "") for row in own) if own else None)
        for k, own in owned.items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_asking_sees_a_childs_changes(project, seed):
    columns = {"id": "int", "x": "int", "note": "string"}
    reduce = "count(*) as n, sum(x + size) as total"
    graph = events_graph("t.jsonl", columns, reduce, envelope="debezium", primary_key="id", **NOTES)
    graph["nodes"]["things"]["source"] = project.write("things.csv", "id\n0\n1\n2\n").name
    table, seconds = ingest_random_changes(project, seed, graph)

    def by_cut(rows):
        return {(row["cut_date"], row["t_id"]): (row["e_n"], row["e_total"]) for row in rows}

    wanted = {(at(s), k): values for s in seconds for k, values in totals(table, s).items()}
    assert by_cut(project.rows("export", *cut_flags(seconds))) == wanted
    project.write("spine.csv", "cut_date,id\n" + "".join(f"{cut},{k}\n" for cut, k in wanted))
    assert by_cut(project.rows("export", "--spine", "spine.csv")) == wanted
    for second in seconds[::8]:
        (row,) = project.rows("get", "--cut", at(second), "1")
        assert (row["e_n"], row["e_total"]) == totals(table, second)[1]
        before, now = totals(table, second - 1), totals(table, second)
        since = ["--changed-since", at(second - 1), "--cut", at(second)]
        changed = {row["t_id"] for row in project.rows("query", *since, "select * from features")}
        assert changed >= {k for k in now if now[k] != before[k]}


def test_a_truncate_is_a_change_to_each_entity_that_it_empties(project):
    rows = [event("c", 1, {"id": 1, "k": 0}), event("c", 1, {"id": 2, "k": 1})]
    write(project, *rows, event("d", 2, {"id": 2}), event("t", 5))
    graph = events_graph(
        "t.jsonl", {"id": "int"}, "count(*) as n", envelope="debezium", primary_key="id"
    )
    graph["nodes"]["things"]["source"] = project.write("things.csv", "id\n0\n1\n").name
    project.graph(graph)
    project.run("ingest")
    since = ["--changed-since", at(4), "--cut", at(6)]
    got = project.rows("query", *since, "select * from features")
    assert [(row["t_id"], row["e_n"]) for row in got] == [(0, 0)]
    sql = "select k, count(*) as n from events group by k"
    history = project.rows("query", "--history", "--slice-keys", "0", "--cut", at(9), sql)
    assert [(row["cut_date"], row["n"]) for row in history] == [(at(1), 1), (at(5), 0)]


def test_a_truncate_reaches_the_rows_of_other_files_by_its_time(project):
    write(project, event("c", 1, {"id": 1}), event("c", 7, {"id": 2}), name="t/a.jsonl")
    write(project, event("t", 5), name="t/b.jsonl")
    project.graph(table_graph("t/*.jsonl", {}, envelope="debezium"))
    assert list(project.snapshot()) == [2]
    assert list(project.snapshot(cut=at(5))) == [1]


def test_a_lookup_as_of_an_event_follows_the_logs_order(project):
    prices = [(2, 10), (6, 20), (4, 30)]
    write(project, *(event("u", second, {"id": 1, "price": price}) for second, price in prices))
    project.write("sales.csv", f"k,item,ts\n1,1,{at(5)}\n2,1,{at(7)}\n")
    columns = {"item": "int", "ts": "timestamp"}
    graph = events_graph("sales.csv", columns, "sum(p_price) as paid", date_key="ts")
    graph["nodes"]["prices"] = changes_graph({"price": "int"}, prefix="p")["nodes"]["things"]
    graph["edges"].append(
        {"from": "events.item", "to": "prices.id", "reduce": False, "as_of": "event"}
    )
    project.graph(graph)
    assert project.snapshot() == {1: [10], 2: [30]}


def test_a_delete_takes_the_connectors_time_under_the_users_own_keys(project):
    write(
        project,
        event("c", 1, {"id": 1, "changed": at(0), "known": at(1)}),
        event("d", 5, {"id": 1, "changed": "1970-01-01", "known": None}),
    )
    columns = {"changed": "timestamp", "known": "timestamp"}
    project.graph(changes_graph(columns, version_key="changed", known_key="known"))
    assert project.snapshot(cut=at(5)) == {1: [at(0), at(1)]}
    assert project.snapshot(cut=at(6)) == {}


def test_a_value_that_was_never_read_is_refused_only_where_it_is_needed(project):
    write(
        project,
        event("u", 1, {"id": 1, "note": UNCHANGED}),
        event("c", 1, {"id": 2, "note": "two"}),
        event("u", 5, {"id": 1, "note": "one"}),
    )
    project.graph(changes_graph({"note": "string"}, filters="note is distinct from 'x'"))
    assert project.snapshot() == {1: ["one"], 2: ["two"]}
    assert project.rows("get", "--cut", at(3), "2")[0]["t_note"] == "two"
    refusal = project.refusal("export", "--cut", at(3))
    assert 'column note out of a change to the row "1"' in refusal
    assert "REPLICA IDENTITY FULL" in refusal and "optional: true" in refusal
    optional = {"note": {"type": "string", "optional": True}}
    project.graph(changes_graph(optional, filters="note is distinct from 'x'"))
    assert project.snapshot(cut=at(3)) == {1: [None], 2: ["two"]}


def test_a_key_of_several_parts_passes_its_values_on(project):
    old, new = {"id": 1, "part": "a|b"}, {"id": 1, "part": "c"}
    write(
        project,
        event("c", 1, {**old, "map": {"colour": "red"}}),
        event("d", 2, old),
        event("c", 2, {**new, "map": {UNCHANGED: UNCHANGED}}),
    )
    columns = {"part": "string", "colour": {"type": "string", "path": "map.colour"}}
    project.graph(changes_graph(columns, primary_key=["id", "part"]))
    assert project.snapshot() == {1: ["c", "red"]}


def test_flattened_events_in_a_file_need_their_time(project):
    rows = [{"id": 1, "__deleted": "false"}, {"id": 2, "__deleted": "false"}]
    rows.append({"id": 1, "__deleted": "true"})
    write(project, *rows)
    project.graph(changes_graph({}))
    assert "add.fields=ts_ms" in project.refusal("ingest")
    write(project, *({**row, "__ts_ms": START_MS + 1000 * i} for i, row in enumerate(rows)))
    assert list(project.snapshot()) == [2]
    assert sorted(project.snapshot(cut=at(2))) == [1, 2]


def test_a_flattened_delete_is_never_taken_for_a_row(project):
    write(project, {"k": 1, "__deleted": "false"}, {"k": 1, "__deleted": "true"})
    project.graph(events_graph("t.jsonl", {}, "count(*) as n"))
    assert "envelope: debezium" in project.refusal("ingest")


def wrapped(payload, **schemas):
    fields = [{"field": name, **schemas.get(name, {"type": "int32"})} for name in payload]
    return {"schema": {"type": "struct", "fields": fields}, "payload": payload}


def test_connects_schema_gives_the_types_with_no_envelope(project):
    decimal = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    record = wrapped(
        {"id": 1, "price": "+y4=", "day": 20089, "plain": 20089},
        price={"type": "bytes", **decimal},
        day={"type": "int32", "name": "io.debezium.time.Date"},
    )
    write(project, record)
    columns = {"price": "float", "day": "timestamp", "plain": {"type": "timestamp", "unit": "d"}}
    project.graph(table_graph("t.jsonl", columns, timezone="Asia/Tokyo"))
    assert project.snapshot() == {1: [-12.34, "2024-12-31T15:00:00Z", "2024-12-31T15:00:00Z"]}


def test_a_path_may_still_lead_through_connects_wrapper(project):
    write(project, wrapped({"id": 1, "x": 2}))
    columns = {name: {"type": "int", "path": f"payload.{name}"} for name in ("id", "x")}
    project.graph(table_graph("t.jsonl", columns))
    assert project.snapshot() == {1: [2]}


def test_json_may_have_an_integer_past_64_bits(project):
    wide = 2**70 + 1
    text = json.dumps(
        {"wide": wide, "a": 2**62 + 1, "list": [1.5, {"b c": -wide}, "é"], "no": None}
    )
    write(project, {"id": 1, "doc": text})
    picks = ["->> 'wide'", "->> 'a'", "-> 'list' -> 1", "-> 'list' ->> -1", "->> 'no'", "->> 0"]
    annotations = [f"doc {pick} as p{number}" for number, pick in enumerate(picks)]
    project.graph(table_graph("t.jsonl", {"doc": "string"}, annotations=annotations))
    wanted = [str(wide), str(2**62 + 1), f'{{"b c":{-wide}}}', "é", None, None]
    assert project.snapshot() == {1: [text, *wanted]}


def test_a_slice_has_its_truncates_and_guesses_no_value_of_another_slice(project):
    write(
        project,
        event("c", 1, {"id": 1, "note": "one"}),
        event("c", 1, {"id": 2, "note": "two"}),
        event("t", 2),
        event("c", 3, {"id": 3, "note": "three"}),
        event("d", 6, {"id": 3}),
        event("c", 6, {"id": 1, "note": UNCHANGED}),
    )
    project.graph(changes_graph({"note": "string"}))
    assert project.snapshot("--slice-keys", "1", cut=at(2)) == {1: ["one"]}
    assert project.rows("export", "--cut", at(5)) == []
    assert "no earlier value" in project.refusal("export", "--cut", at(7))
    assert project.snapshot("--slice-keys", "1,3", cut=at(7)) == {1: ["three"]}


def test_a_forgotten_value_does_not_come_back_through_a_placeholder(project):
    write(
        project,
        event("c", 1, {"id": 9, "k": 1, "note": "secret"}),
        event("u", 2, {"id": 9, "k": 2, "note": UNCHANGED}),
    )
    reduce = "count(*) as n, max(note) as note"
    columns = {"id": "int", "note": "string"}
    project.graph(events_graph("t.jsonl", columns, reduce, envelope="debezium", primary_key="id"))
    assert project.snapshot()[2] == [1, "secret"]
    project.run("forget", "1")
    assert project.snapshot()[2] == [1, None]


def test_a_row_counts_only_while_it_has_a_date(project):
    dates = {1: None, 3: at(0), 5: None}
    write(project, *(event("u", s, {"id": 1, "k": 7, "day": day}) for s, day in dates.items()))
    columns = {"id": "int", "day": "timestamp"}
    more = {"envelope": "debezium", "primary_key": "id", "date_key": "day"}
    project.graph(events_graph("t.jsonl", columns, "count(*) as n", "int", **more))
    counts = [sum(row[0] for row in project.snapshot(cut=at(s)).values()) for s in (2, 4, 6)]
    assert counts == [0, 1, 0]


def test_a_placeholder_excuses_only_the_expressions_that_read_it(project):
    first = event("c", 1, {"id": 1, "code": "4", "note": "12"})
    write(project, first, event("u", 2, {"id": 1, "code": "R", "note": UNCHANGED}))
    annotations = ["cast(note as int) as n", "cast(code as int) as c"]
    project.graph(changes_graph({"code": "string", "note": "string"}, annotations=annotations))
    assert "t.jsonl:2: t_c: " in project.refusal("ingest")


def test_an_expression_that_fails_on_a_filled_in_value_names_its_row(project):
    first = event("c", 1, {"id": 1, "code": "4", "note": "12"})
    write(project, first, event("u", 3, {"id": 1, "code": "R", "note": UNCHANGED}))
    annotations = ["cast(note || code as int) as n"]
    project.graph(changes_graph({"code": "string", "note": "string"}, annotations=annotations))
    assert project.snapshot(cut=at(2)) == {1: ["4", "12", 124]}
    assert 'fails on a change to the row "1"' in project.refusal("get", "1", "--cut", at(4))


def changing_child(reduce="sum(x) as v", **more):
    columns = {"id": "int", "x": "int", "note": "string"}
    return events_graph("t.jsonl", columns, reduce, envelope="debezium", primary_key="id", **more)


@pytest.mark.parametrize("seed", range(2))
def test_a_value_is_explained_by_the_events_that_made_its_rows(project, seed):
    table, seconds = ingest_random_changes(project, seed, changing_child(**NOTES))
    for second, k in zip(seconds[::2], [0, 1, 2] * 9, strict=False):
        rows = table.rows_before(second).items()
        own = {key: row for key, row in rows if row["k"] == k and is_kept(row)}
        flags = ["--format=json", "--cut", at(second)]
        report = json.loads(project.run("explain", *flags, k, "e_v").stdout)
        assert report["value"] == (sum(row["x"] for row in own.values()) if own else None)
        assert sorted(
            (each["values"]["e_id"], each["values"]["e_x"], each["place"])
            for each in report["rows"]
        ) == sorted((key, row["x"], f"t.jsonl:{row['line']}") for key, row in own.items())


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("filters", [[], ["size <> 5"]])
def test_a_diff_follows_the_versions_of_a_change_stream(project, seed, filters):
    table, seconds = ingest_random_changes(project, seed, changing_child())
    new = changing_child("sum(x + size) as v", annotations=NOTES["annotations"], filters=filters)
    project.write("new.yaml", json.dumps(new))
    flags = ["--format=json", "--limit=999", *cut_flags(seconds)]
    report = json.loads(project.run("diff", "new.yaml", *flags).stdout)
    wanted = set()
    for second, k in ((second, k) for second in seconds for k in range(3)):
        own = [row for row in table.rows_before(second).values() if row["k"] == k]
        kept = [row["x"] + len(row["note"] or "") for row in own if not filters or is_kept(row)]
        if kept and sum(kept) != (before := sum(row["x"] for row in own)):
            wanted.add((k, at(second), before, sum(kept)))
    assert {tuple(each.values()) for each in report["changed"][0]["examples"]} == wanted
    assert len(report["rebuilt"]) == len(filters)
