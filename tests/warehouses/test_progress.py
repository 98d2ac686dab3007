"""What a later reading gives, after a stop or a change."""

import os
import random
from collections import Counter

import pytest

from cutline._connectors.connector import Condition, Mark
from cutline._connectors.relational import progress, scan
from cutline.errors import DataError, RequestError, SurroundingsError
from tests.warehouses.warehouse import ONE_SERVER

pytestmark = ONE_SERVER
SEEDS = range(*map(int, os.environ.get("SEEDS", "0:2").split(":")))
FIRST_RELEASE_RESUME = (
    '{"terms":{"cursor":"x","columns":["x"],"key":[],"conditions":[]},"value":"3","behind":2,'
    '"ties":{"known":"jpI9QD0NVjg=","more":0,"more_sum":0},"chain":605160250}'
)


@pytest.fixture
def few_known_ties(monkeypatch):
    monkeypatch.setattr(scan, "MOST_KNOWN_TIES", 4)


@pytest.fixture
def few_recent_rows(monkeypatch):
    for module in (scan, progress):
        monkeypatch.setattr(module, "FEWEST_RECENT_ROWS", 6)
    monkeypatch.setattr(progress, "STRETCH_ROWS", 2)


def test_new_rows_that_tie_are_read_once_even_if_they_are_copies(warehouse):
    warehouse.run("create table t (at int, x text); insert into t values (2,'m'), (1,'z'), (2,'m')")
    reader = warehouse.reader("t", ["at", "x"], cursor="at")
    assert reader.read() == [(1, "z"), (2, "m"), (2, "m")]
    assert reader.read() == []
    warehouse.run("insert into t values (3, 'a'), (2, 'm'), (2, 'a'), (2, null)")
    assert reader.read(most_pieces=1, most_rows=1) == [(2, "a")]
    assert reader.read() == [(2, "m"), (2, None), (3, "a")]
    assert reader.read() == []


def test_a_table_with_no_cursor_resumes_wherever_its_rows_have_moved(warehouse):
    warehouse.run("create table t as select i % 4 as x from generate_series(0, 7) i")
    reader = warehouse.reader("t", ["x"])
    assert reader.read(most_pieces=1) == [(0,), (0,), (1,)]
    warehouse.run("update t set x = x where x < 2")
    assert reader.read() == [(1,), (2,), (2,), (3,), (3,)]
    assert reader.read() == []
    assert reader.replay() == reader.rows


@pytest.mark.parametrize(
    "change", ["insert into t values (0)", "delete from t where x = 3", "update t set x = x * 2"]
)
def test_a_changed_table_with_no_cursor_is_read_anew_or_refused(postgres, change):
    postgres.run("create table t as select generate_series(1, 3) as x")
    events, things = postgres.reader("t", ["x"]), postgres.reader("t", ["x"], replaces=True)
    assert events.read() == things.read() == [(1,), (2,), (3,)]
    postgres.run(change)
    with pytest.raises(DataError, match=r"has changed.*rebuild.*cursor=COLUMN"):
        events.read()
    assert things.read() == postgres.reader("t", ["x"]).read()
    assert (1, 1) in things.rows and things.read() == []


def test_rows_that_sort_last_need_no_cursor(postgres):
    postgres.run("create table t (x text, id int); insert into t values ('b', 1)")
    reader = postgres.reader("t", ["id", "x"])
    reader.read()
    postgres.run("insert into t values ('a', 2)")
    assert reader.read() == [(2, "a")]


@pytest.mark.parametrize(
    ("kind", "first", "equal", "later"),
    [
        ("bigint", "-9007199254740993", "-9007199254740993", "-9007199254740992"),
        ("numeric", "10.50", "10.5", "10.5000000000000000001"),
        ("date", "0999-12-31", "0999-12-31", "2025-01-01"),
        ("timestamp", "2025-03-09 02:30", "2025-03-09 02:30", "2025-03-09 02:30:00.000001"),
        ("timestamptz", "2025-01-01 03:00+03", "2025-01-01 00:00Z", "2025-01-01 00:00:00.1Z"),
    ],
)
def test_a_cursor_keeps_its_exact_value(warehouse, kind, first, equal, later):
    warehouse.run(f"create table t (at {kind}, x int); insert into t values ('{first}', 2)")
    reader = warehouse.reader("t", ["x"], cursor="at")
    assert reader.read() == [(2,)]
    warehouse.run(f"insert into t values ('{later}', 2), ('{equal}', 1)")
    assert reader.read() == [(1,), (2,)]
    assert reader.read() == []


def test_a_text_cursor_goes_by_bytes(postgres):
    postgres.run(r"create table t (at text); insert into t values ('a''\'), ('B')")
    reader = postgres.reader("t", ["at"], cursor="at")
    assert reader.read() == [("B",), ("a'\\",)]
    postgres.run(r"insert into t values ('é'), ('a''\')")
    assert reader.read() == [("a'\\",), ("é",)]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [("int", "1", "null"), ("date", "'2025-01-01'", "'infinity'"), ("numeric", "1", "'NaN'")],
)
def test_a_cursor_with_no_place_is_refused_until_it_is_mended(postgres, kind, good, bad):
    postgres.run(f"create table t (at {kind}, x int); insert into t values ({good}, 1)")
    reader = postgres.reader("t", ["x"], cursor="at")
    reader.read()
    postgres.run(f"insert into t values ({bad}, 2)")
    with pytest.raises(DataError, match='"at" is NULL or not finite in 1 of'):
        reader.read()
    postgres.run(f"update t set at = {good}")
    assert reader.read() == [(2,)]


def test_a_float_is_no_cursor(postgres):
    postgres.run("create table t (at float)")
    with pytest.raises(RequestError, match="type that cannot be one"):
        postgres.reader("t", ["at"], cursor="at").read()


def test_rows_that_appear_behind_the_cursor_are_read_once(warehouse):
    warehouse.run("create table t as select generate_series(3, 9, 2) as at")
    reader = warehouse.reader("t", ["at"], cursor="at")
    reader.read()
    warehouse.run("insert into t values (1), (4), (5), (11)")
    assert reader.read(most_pieces=1, most_rows=1) == [(1,)]
    assert reader.read() == [(4,), (5,), (11,)]
    assert reader.read() == []


def test_a_view_s_row_far_behind_the_cursor_is_refused_even_beside_a_deletion(
    postgres, few_recent_rows
):
    postgres.run("create table t as select generate_series(10, 300, 10) as at")
    postgres.run("create view v as select * from t")
    events, things = (postgres.reader("v", ["at"], each, cursor="at") for each in (False, True))
    assert events.read() == things.read()
    postgres.run("insert into t values (15), (295)")
    with pytest.raises(DataError, match=r'1 or more rows .* far behind the cursor "at".*rebuild'):
        events.read()
    assert {(15,), (295,)} <= {*things.read()}
    postgres.run("delete from t where at = 10")
    with pytest.raises(DataError, match="updated or deleted"):
        events.read()


@pytest.mark.parametrize("options", [{}, {"on_removal": "keep"}])
def test_a_table_s_rows_far_behind_the_cursor_are_read_once(postgres, few_recent_rows, options):
    postgres.run("create table t as select generate_series(10, 300, 10) as at, 0 as unread")
    reader = postgres.reader("t", ["at"], cursor="at", **options)
    reader.read()
    postgres.run("insert into t values (15), (20), (25), (295), (400)")
    assert reader.read(most_pieces=2, most_rows=1) == [(15,), (20,)]
    postgres.run("insert into t values (5)")
    assert reader.read() == [(5,), (25,), (295,), (400,)]
    postgres.run("update t set unread = 1 where at < 50")
    assert reader.read() == []
    postgres.run("insert into t values (35)")
    assert reader.read() == [(35,)]


@pytest.mark.parametrize("at", [10, 290])
@pytest.mark.parametrize("change", ["delete from t", "update t set x = 1"])
def test_a_change_to_an_event_is_refused_unless_rows_are_kept(
    postgres, few_recent_rows, change, at
):
    postgres.run("create table t as select generate_series(10, 300, 10) as at, 0 as x")
    reader = postgres.reader("t", ["at", "x"], cursor="at")
    reader.read()
    postgres.run(f"{change} where at = {at}")
    with pytest.raises(DataError, match=r"updated or deleted.*rebuild.*on_removal=keep"):
        reader.read()
    reader.uri += "&on_removal=keep"
    assert reader.read() == []
    postgres.run("insert into t values (295, 0)")
    assert reader.read() == [(295, 0)]


@pytest.mark.parametrize("options", [{}, {"on_removal": "keep"}])
def test_events_that_were_filled_anew_are_refused(postgres, options):
    postgres.run("create table t as select generate_series(1, 9) as at")
    reader = postgres.reader("t", ["at"], cursor="at", **options)
    reader.read()
    postgres.run("truncate t; insert into t values (1), (2)")
    with pytest.raises(DataError, match=r'"at" has gone back from 9.*rebuild.*keep_both'):
        reader.read()


def test_an_updated_tie_does_not_count_twice(warehouse):
    warehouse.run(
        "create table t (x text, id int primary key, at int); create view v as select * from t;"
        "insert into t values ('new', 1, 7), ('new', 2, 7)"
    )
    keyed, keyless, unique = (
        warehouse.reader(name, ["id", "x"], cursor=cursor, on_removal="keep")
        for name, cursor in (("t", "at"), ("v", "at"), ("v", "id"))
    )
    assert keyed.read() == keyless.read() == unique.read()
    warehouse.run("update t set x = 'paid'; insert into t values ('new', 3, 7)")
    assert keyed.read() == unique.read() == [(3, "new")]
    with pytest.raises(DataError, match=r'(?i)whose "at" is at or just before 7 have changed'):
        keyless.read()


def test_an_updated_tie_replaces_its_row(postgres):
    postgres.run(
        "create table t (id int primary key, x text, at int); insert into t values (1,'',7)"
    )
    reader = postgres.reader("t", ["id", "x"], replaces=True, cursor="at")
    for value in "aba":
        postgres.run(f"update t set x = '{value}'")
        assert reader.read() == [(1, value)]


def test_ties_past_the_limit_may_only_be_followed(postgres, few_known_ties):
    postgres.run("create table t as select 1 as at, generate_series(10, 90, 10) as x")
    events = postgres.reader("t", ["x"], cursor="at")
    things = postgres.reader("t", ["x"], cursor="at", replaces=True)
    assert events.read(most_pieces=2) + events.read() == things.read()
    postgres.run("insert into t values (1, 90), (1, 95)")
    assert events.read() == things.read() == [(90,), (95,)]
    postgres.run("insert into t values (1, 55)")
    with pytest.raises(DataError, match="cursor that fewer rows share"):
        events.read()
    assert len(things.read()) == 12


def test_a_mark_does_not_grow_with_the_table(postgres):
    postgres.run("create table t as select 1 as at, generate_series(1, 20000) as x")
    for options, most_bytes in (({"cursor": "at"}, 45000), ({}, 400)):
        pieces = list(postgres.reader("t", ["x"], **options).pieces(most_rows=4096))
        assert pieces[-1].mark.next == 20001 and pieces[-1].fraction == 1
        assert max(len(piece.mark.resume) for piece in pieces) < most_bytes


def test_later_readings_keep_the_first_conditions(postgres):
    postgres.run("create table t as select generate_series(1, 4) as x")
    reader = postgres.reader("t", ["x"], conditions=[Condition("x", ">", [2])])
    assert reader.read() == [(3,), (4,)]
    reader.conditions = []
    assert reader.read() == [] and reader.replay() == reader.rows


def test_another_cursor_needs_a_new_reading(postgres):
    postgres.run("create table t as select 1 as x")
    events, things = postgres.reader("t", ["x"]), postgres.reader("t", ["x"], replaces=True)
    assert events.read() == things.read()
    events.uri = things.uri = postgres.uri("t", cursor="x")
    assert things.read() == [(1,)]
    with pytest.raises(DataError, match="another cursor"):
        events.read()


@pytest.mark.parametrize(
    "change",
    ["update t set x = 0 where at = 1", "delete from t where at = 1", "update t set at = 6 - at"],
)
def test_a_replay_gives_the_same_rows_or_none(postgres, change):
    postgres.run("create table t as select i as at, i as x from generate_series(1, 5) i")
    reader = postgres.reader("t", ["x"], cursor="at")
    reader.read()
    postgres.run("insert into t values (5, 6), (7, 7)")
    assert reader.replay() == reader.rows
    postgres.run(change)
    with pytest.raises(SurroundingsError, match="no longer has the rows that were read"):
        next(reader.pieces(replays=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_inserts_and_stops_lose_and_double_nothing(postgres, seed):
    rng = random.Random(seed)
    postgres.run("create table t (at int, x int)")
    reader, written, at = postgres.reader("t", ["at", "x"], cursor="at"), [], 0
    for _ in range(10):
        rows = [(at := at + (rng.random() < 0.15), rng.randrange(3)) for _ in range(6)]
        postgres.run(f"insert into t values {', '.join(map(str, rows))}")
        written += rows
        reader.read(rng.randrange(4), rng.randint(1, 5), memory_bytes=rng.choice([1, 500, 10**6]))
    reader.read()
    assert Counter(reader.rows.values()) == Counter(written)
    assert list(reader.rows) == [(0, place + 1) for place in range(len(written))]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_slow_transactions_and_stops_lose_and_double_nothing(
    postgres, few_recent_rows, seed
):
    rng = random.Random(seed)
    postgres.run("create table t (at int, x int)")
    reader, written, slow = postgres.reader("t", ["at", "x"], cursor="at"), [], []
    for at in range(0, 48, 4):
        rows = [(at + step, rng.randrange(2)) for step in range(4)]
        rng.shuffle(rows)
        slow += rows[2:]
        rng.shuffle(slow)
        rows, slow = slow[4:] + rows[:2], slow[:4]
        postgres.run(f"insert into t values {', '.join(map(str, rows))}")
        written += rows
        reader.read(rng.randrange(3), rng.randint(1, 3))
        reader.read()
        assert Counter(reader.rows.values()) == Counter(written)


def test_a_mark_of_the_first_release_goes_on(postgres):
    postgres.run("create table t as select generate_series(1, 3) as x")
    reader = postgres.reader("t", ["x"], cursor="x")
    name = f"postgres.{postgres.schema}.t"
    reader.marks = {(name, 0): Mark(name, 0, 4, FIRST_RELEASE_RESUME)}
    postgres.run("insert into t values (3), (4)")
    assert reader.read() == [(3,), (4,)]
    assert list(reader.replay().values()) == [(1,), (2,), (3,), (3,), (4,)]
    postgres.run("update t set x = 0 where x = 1")
    with pytest.raises(DataError, match="updated or deleted"):
        reader.read()
