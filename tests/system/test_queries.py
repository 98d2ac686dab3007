"""`cutline query`, against the same SQL in DuckDB."""

import pytest

from tests.differential.trial import plain
from tests.support.program import events_graph, is_same

TINY = {"sort_bytes": 500, "block_rows": 4, "history_rows": 3, "chunk_rows": 2, "batch_rows": 5}


def assert_answers(project, shop, ours, theirs, *flags):
    wanted = [plain(list(row)) for row in shop.sql(theirs).fetchall()]
    assert wanted
    for project.limits in ({}, TINY):
        assert is_same([list(row.values()) for row in project.rows("query", ours, *flags)], wanted)


@pytest.mark.parametrize(
    "sql",
    [
        "select cust_id, ord_spend_30d from features where ord_n > 3 order by 2 desc, 1 limit 10",
        (
            "select cust_name as who, cust_id from features order by who desc nulls first, "
            "ord_n, cust_id desc"
        ),
        (
            "SELECT cust_id, ord_spend_30d / ord_n FROM features WHERE ord_n > 0 ORDER BY "
            "-ord_spend_30d, cust_id;"
        ),
    ],
)
def test_a_pick_from_the_snapshot(project, shop, sql):
    assert_answers(project, shop, sql, sql)


@pytest.mark.parametrize(
    "sql",
    [
        (
            "select customer_id, max(amount) as max_amount, min(amount) as min_amount "
            "from orders group by customer_id order by 1"
        ),
        (
            "select count(*), median(amount), customer_id from orders where amount > 80 "
            "group by 3 order by sum(amount) desc, customer_id limit 25"
        ),
    ],
)
def test_a_new_reduction_of_stored_rows(project, shop, sql):
    assert_answers(project, shop, sql, sql.replace("orders", "earlier"))


def test_star_and_a_bare_limit_follow_the_export(project, shop):
    exported = project.rows("export")
    assert project.rows("query", "select * from features") == exported
    assert project.rows("query", "select * from features limit 7") == exported[:7]
    assert project.rows("query", "select * from features limit 0") == []
    assert list(
        project.rows(
            "query", "select customer_id, max(amount), count(*) + 1 from orders group by 1"
        )[0]
    ) == ["customer_id", "max_amount", "column_3"]


def test_a_reduction_reads_what_is_joined_from_below(project, shop):
    theirs = (
        "select customer_id, count(r.ts) from earlier o left join (from returns "
        "where ts < '2024-04-01') r on order_id = id group by 1 order by 1"
    )
    assert_answers(
        project, shop, "select customer_id, sum(ret_n) from orders group by 1 order by 1", theirs
    )


@pytest.mark.parametrize(
    ("flags", "condition"),
    [
        ([], "true"),
        (["--slice-keys", "3,5,199"], "customer_id in (3, 5)"),
        (["--changed-since", "2024-03-10"], "ts >= '2024-03-10'"),
    ],
)
def test_a_history_has_the_value_just_after_each_event(project, shop, flags, condition):
    theirs = f"""from (select distinct ts, customer_id, sum(amount) over w, count(*) over w
        from earlier where amount > 10 window w as (partition by customer_id order by ts))
        where {condition} order by 2, 1"""
    assert_answers(
        project,
        shop,
        (
            "select customer_id, sum(amount), count(*) from orders where amount > 10 group by 1 "
            "order by 1, cut_date"
        ),
        theirs,
        "--history",
        *flags,
    )


def test_a_history_shows_a_row_moving_between_entities(project):
    project.write("a.csv", "id,k,at,gone\n9,a,2024-01-01,\n9,b,2024-01-02,\n9,,2024-01-03,true\n")
    project.graph(
        events_graph(
            "a.csv",
            {"id": "int", "at": "timestamp", "gone": "bool"},
            ["count(*) as n"],
            key="string",
            primary_key="id",
            version_key="at",
            deleted="gone",
        )
    )
    project.run("ingest")
    rows = project.rows(
        "query", "--history", "select k, count(*) from events group by k order by k, cut_date"
    )
    assert [(row["k"], row["cut_date"][9], row["count"]) for row in rows] == [
        ("a", "1", 1),
        ("a", "2", 0),
        ("b", "2", 1),
        ("b", "3", 0),
    ]


def test_changed_since_keeps_entities_with_a_row_at_any_depth(project, shop):
    changed = """(select customer_id from earlier o where ts >= '2024-03-28' or exists
                  (from returns r where order_id = o.id
                   and r.ts >= '2024-03-28' and r.ts < '2024-04-01'))"""
    assert_answers(
        project,
        shop,
        "select cust_id, ord_n from features order by 1",
        f"select cust_id, ord_n from features where cust_id in {changed} order by 1",
        "--changed-since",
        "2024-03-28",
    )
    assert_answers(
        project,
        shop,
        "select customer_id, count(*) from orders group by 1 order by 1",
        (
            f"select customer_id, count(*) from earlier where customer_id in {changed} group by 1 "
            "order by 1"
        ),
        "--changed-since",
        "2024-03-28",
    )
    assert (
        project.rows("query", "select * from features", "--changed-since", "2000-01-01")[0].keys()
        == project.rows("export")[0].keys()
    )


def test_other_sql_is_refused_clearly(project, shop):
    refusals = {
        "select * from features join orders on true": "DuckDB",
        "select sum(ord_n) from features": "DuckDB",
        "select distinct ord_n from features": "DuckDB",
        "with a as (select 1) select * from a": "DuckDB",
        "delete from orders": "DuckDB",
        "select * from orders": "group by customer_id",
        "select amount, count(*) from orders group by amount": "group by customer_id",
        (
            "select order_id, count(*) from returns group by 1"
        ): "not reduced or expanded by the entity's key",
        "select customer_id, amount from orders group by 1": "inside an aggregate",
        "select customer_id, max(amont) from orders group by 1": '"amount"',
        "select ord_spend_3d from features": '"ord_spend_30d"',
        "select * from feature": '"features"',
        "select cust_id from features order by 2": "position",
    }
    for sql, words in refusals.items():
        assert words in project.refusal("query", sql, status=2), sql
    assert "ord_next" in project.refusal(
        "query", "select ord_next from features", "--no-labels", status=2
    )


def test_final_only_keeps_the_same_cuts_whatever_is_selected(project, shop):
    cuts = ("--final-only", "--cut", "2024-03-01", "--cut", "2024-04-25")
    for sql in (
        "select cut_date from features",
        "select count(*) from orders group by customer_id",
    ):
        assert {row["cut_date"][:10] for row in project.rows("query", *cuts, sql)} == {"2024-03-01"}


@pytest.mark.parametrize(
    ("term", "mention"),
    [("summ(amount)", 'did you mean "sum"'), ("max('{}' ->> '$.a')", "one step at a time")],
)
def test_a_mistaken_term_is_named(project, shop, term, mention):
    assert mention in project.refusal(
        "query", f"select {term} from orders group by customer_id", status=2
    )


def test_output_to_standard_output_by_name_keeps_what_is_there(project, shop):
    log = project.write("log", "before\n")
    for name in ("/dev/stdout", "-"):
        with log.open("a") as file:
            assert project.start("export", "-o", name, stdout=file).wait() == 0
    assert log.read_text() == "before\n" + 2 * project.run("export").stdout
