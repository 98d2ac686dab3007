"""What the store holds once a table has lost rows, was filled anew, or is another table."""

from contextlib import closing

import adbc_driver_postgresql.dbapi
import pytest

from cutline.errors import DataError
from tests.support.program import events_graph, table_graph
from tests.warehouses.warehouse import ONE_SERVER

pytestmark = ONE_SERVER


def totals(source, x="int"):
    return events_graph(source, {"x": x}, ["count(*) as n", "sum(x) as total"])


@pytest.mark.parametrize("options", [{}, {"cursor": "id"}], ids=["no cursor", "cursor"])
def test_a_parent_shows_the_rows_that_its_table_has_now(postgres, options):
    postgres.run("create table t as select i as id, i as x from generate_series(1, 3) i")
    graph = table_graph(postgres.uri("t", **options), {"x": "int"})
    postgres.snapshot(graph)
    postgres.run("delete from t where id = 2")
    assert postgres.snapshot(graph) == {1: [1], 3: [3]}
    postgres.run("update t set x = 9 where id = 1")
    assert postgres.snapshot(graph) == {1: [9], 3: [3]}
    postgres.run("truncate t; insert into t values (2, 5), (7, 6)")
    assert postgres.snapshot(graph) == {2: [5], 7: [6]}
    postgres.run("truncate t")
    assert postgres.snapshot(graph) == {}


def test_the_rows_of_a_parent_s_emptied_table_stay_once_they_are_kept(postgres):
    postgres.run("create table t as select i as id, i as x from generate_series(1, 2) i")
    graph = table_graph(postgres.uri("t"), {"x": "int"})
    postgres.snapshot(graph)
    postgres.run("truncate t; insert into t values (2, 5)")
    kept = {1: [1], 2: [5]}
    assert postgres.snapshot(graph, keep_both="things") == postgres.snapshot(graph) == kept


def test_a_versioned_parent_takes_updates_and_keeps_deleted_rows_only_when_told_to(postgres):
    def people(**options):
        source = postgres.uri("t", cursor="at", **options)
        graph = table_graph(source, {"x": "int", "at": "timestamp"}, version_key="at")
        return {key: row[0] for key, row in postgres.snapshot(graph).items()}

    postgres.run(
        "create table t as select i as id, 0 as x, date '2025-01-01' + i as at "
        "from generate_series(1, 3) i"
    )
    people()
    postgres.run("update t set x = 1, at = '2025-02-01' where id = 1")
    assert people() == {1: 1, 2: 0, 3: 0}
    postgres.run("delete from t where id = 2")
    with pytest.raises(DataError, match=r"lost 1 of the rows.*on_removal=keep"):
        people()
    assert people(on_removal="keep") == {1: 1, 2: 0, 3: 0}


@pytest.mark.parametrize("options", [{}, {"on_removal": "keep"}])
def test_an_update_does_not_hide_a_slow_transaction_s_version(postgres, options):
    postgres.run(
        "create table t as select i as id, timestamptz '2025-01-01' + i * interval '1s' as at "
        "from generate_series(1, 10000) i"
    )
    source = postgres.uri("t", cursor="at", **options)
    graph = table_graph(source, {"at": "timestamp"}, version_key="at")
    postgres.snapshot(graph)
    postgres.run("update t set at = '2025-02-01' where id <= 2")
    postgres.run("insert into t values (0, '2025-01-01')")
    assert len(postgres.snapshot(graph)) == 10001


@pytest.mark.parametrize("faster", [4000, 30000])
def test_the_rows_of_a_slow_transaction_count_once(postgres, faster):
    postgres.run("create table t (id serial primary key, k int default 1, x int)")
    graph = totals(postgres.uri("t", cursor="id"))
    slow = adbc_driver_postgresql.dbapi.connect(postgres.server.uri, autocommit=True)
    with closing(slow), slow.cursor() as cursor:
        postgres.run("insert into t (x) select 1 from generate_series(1, 10000)")
        cursor.executescript(f"begin; insert into {postgres.schema}.t (x) values (1), (500)")
        postgres.run(f"insert into t (x) select 1 from generate_series(1, {faster})")
        seen = 10000 + faster
        assert postgres.snapshot(graph) == {1: [seen, seen]}
        cursor.executescript("commit")
    assert postgres.snapshot(graph) == postgres.snapshot(graph) == {1: [seen + 2, seen + 501]}


@pytest.mark.parametrize(
    "options", [{}, {"cursor": "x"}, {"cursor": "x", "on_removal": "keep"}], ids=str
)
def test_a_renamed_table_goes_on_and_another_is_refused(postgres, options):
    postgres.run("create table t as select 1 as k, generate_series(1, 3) as x")
    postgres.snapshot(totals(postgres.uri("t", **options)))
    postgres.run(
        "create table other as select k, x + (x = 1)::int as x from t;"
        "alter table t rename to moved; insert into moved values (1, 4)"
    )
    other, moved = (totals(postgres.uri(name, **options)) for name in ("other", "moved"))
    with pytest.raises(DataError, match=r"has records from .*\.t,.*rebuild.*keep_both"):
        postgres.snapshot(other)
    assert postgres.snapshot(moved) == postgres.snapshot(moved) == {1: [4, 10]}
    assert postgres.snapshot(other, keep_both="events") == postgres.snapshot(other) == {1: [7, 17]}


def test_another_table_with_fewer_rows_may_be_rebuilt_from(postgres):
    postgres.run(
        "create table t as select 1 as k, generate_series(1, 3) as x;"
        "create table other as select 1 as k, 7 as x"
    )
    postgres.snapshot(totals(postgres.uri("t")))
    assert postgres.snapshot(totals(postgres.uri("other")), rebuild="events") == {1: [1, 7]}


def test_a_renamed_column_goes_on_under_its_second_path(postgres):
    postgres.run("create table t as select 1 as id, 1 as k, 5 as x")
    source = postgres.uri("t", cursor="id")
    postgres.snapshot(totals(source))
    postgres.run("alter table t rename x to y; insert into t values (2, 1, 6)")
    with pytest.raises(DataError, match='no column "x"'):
        postgres.snapshot(totals(source))
    assert postgres.snapshot(totals(source, {"type": "int", "path": ["x", "y"]})) == {1: [2, 11]}


def test_an_optional_column_may_be_absent(postgres):
    postgres.run("create table t as select 1 as k")
    graph = totals(postgres.uri("t"), {"type": "int", "optional": True})
    assert postgres.snapshot(graph) == {1: [1, None]}
