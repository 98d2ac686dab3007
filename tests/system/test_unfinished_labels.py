"""A label whose window ends after the watermark is NULL, as is all that is computed from it."""

import pytest

GRAPH = """
parent: people
label_period: 10d
nodes:
  people:
    prefix: p
    primary_key: id
    columns: {id: int}
    post_join_annotations:
      - coalesce(buy_spend_2d, 0) as soon
      - buy_next is null as lacks
      - p_soon + buy_next as both_windows
      - buy_n + 1 as feature
  purchases:
    source: purchases.csv
    prefix: buy
    date_key: ts
    columns: {id: int, person: int, ts: timestamp, amount: int}
    reduce: count(*) as n
    labels:
      - count(*) as next
      - {select: sum(amount) as spend, windows: [2d]}
  lines:
    source: lines.csv
    prefix: line
    columns: {purchase: int}
    reduce: count(*) as n
    labels: count(*) as next
edges:
  - {from: people.id, to: purchases.person}
  - {from: purchases.id, to: lines.purchase}
"""
FILTERED = GRAPH.replace(
    "    post_join_annotations:", "    post_join_filters: [p_soon > 0]\n    post_join_annotations:"
)
PURCHASES = "id,person,ts,amount\n1,1,2024-05-01,3\n2,2,2024-05-02,4\n3,1,2024-05-11,5\n"
LAST_PURCHASE = "4,2,2024-05-20,6\n"
NAMES = ["buy_next", "line_next", "buy_spend_2d", "p_soon", "p_lacks", "p_both_windows"]
# The watermark is May 20: the last cut for the long window, one for the short, and one for none.
CUTS = ["2024-05-10", "2024-05-10T00:00:00.000001", "2024-05-18T00:00:00.000001"]
FIRST_PERSON = [[1, 2, 5, 5, False, 6], [None, None, 5, 5, None, None], [None] * 6]
EVERY_CUT = [f"--cut={cut}" for cut in CUTS]


def stock(project, graph=GRAPH, *arguments):
    project.graph(graph)
    project.write("purchases.csv", PURCHASES + LAST_PURCHASE)
    project.write("lines.csv", "purchase\n3\n3\n4\n")
    project.run("ingest", *arguments)


def labels(rows, person=1):
    return [[row[name] for name in NAMES] for row in rows if row["p_id"] == person]


def test_each_label_is_null_from_its_own_window_s_end(project):
    stock(project)
    rows = project.rows("export", *EVERY_CUT)
    assert labels(rows) == FIRST_PERSON
    assert [row["p_feature"] for row in rows if row["p_id"] == 1] == [2, 2, 3]
    assert "--complete-until" in project.run("export", *EVERY_CUT).stderr
    assert project.run("export", "--cut", CUTS[0]).stderr == ""
    assert labels(project.rows("export", *EVERY_CUT, "--final-only")) == FIRST_PERSON[:1]


def test_each_row_of_a_spine_is_judged_by_its_own_cut(project):
    stock(project)
    project.write("spine.csv", "id,cut_date\n" + "".join(f"1,{cut}\n" for cut in CUTS[::-1]))
    assert labels(project.rows("export", "--spine", "spine.csv")) == FIRST_PERSON[::-1]


@pytest.mark.parametrize("annotated", [False, True])
def test_a_sliced_store_has_the_watermark_of_the_whole(project, annotated):
    by_annotation = GRAPH.replace("date_key: ts", "annotations: ts as day\n    date_key: day")
    stock(project, by_annotation if annotated else GRAPH, "--slice-keys", "1")
    assert labels(project.rows("export", *EVERY_CUT)) == FIRST_PERSON


def test_a_filter_on_a_label_applies_only_where_that_is_final(project):
    stock(project, FILTERED)
    rows = project.rows("export", *EVERY_CUT)
    assert labels(rows) == FIRST_PERSON
    assert labels(rows, person=2) == [[None] * 6]


def test_complete_until_takes_the_watermark_s_place(project):
    stock(project)
    later = project.rows("export", "--cut", CUTS[2], "--complete-until", "2024-06-01")
    assert labels(later) == [[0, 0, None, 0, False, 0]]
    earlier = project.rows("export", "--cut", CUTS[0], "--complete-until", "2024-05-15")
    assert labels(earlier) == [FIRST_PERSON[1]]


def test_a_formula_cannot_fail_on_an_unfinished_label(project):
    stock(project, GRAPH.replace("buy_n + 1", "(case buy_next when 0 then 'x' else '1' end)::int"))
    assert [row["p_feature"] for row in project.rows("export", "--cut", "2024-06-01")] == [None] * 2


def test_a_query_cannot_turn_an_unfinished_label_into_a_value(project):
    stock(project)
    sql = "select coalesce(buy_next, 0) as n from features where p_id = 1"
    assert [row["n"] for row in project.rows("query", *EVERY_CUT, sql)] == [1, None, None]
    finished = project.rows("query", *EVERY_CUT, sql + " and buy_next is not null")
    assert finished == [{"n": 1}]


@pytest.mark.parametrize(
    ("condition", "cuts"),
    [
        ("coalesce(buy_next, 0) = 0", []),
        ("coalesce(buy_next, 0) = 1", [0]),
        ("not coalesce(buy_next, 0) = 1", []),
        ("buy_next is distinct from 1", []),
        ("case when buy_next > 0 then false else true end", []),
        ("(case when buy_next > 0 then '1' else 'x' end)::int = 1", [0]),
        ("coalesce(buy_spend_2d, 0) >= 0", [0, 1]),
        ("buy_next is null", [1, 2]),
        ("buy_next is null and coalesce(buy_spend_2d, 0) >= 0", [1]),
        ("buy_next is null or buy_next = 1", [0, 1, 2]),
        ("buy_n = 2 or coalesce(buy_next, 0) = 0", [2]),
    ],
)
def test_a_condition_cannot_turn_an_unfinished_label_into_a_value(project, condition, cuts):
    stock(project)
    sql = f"select buy_next, buy_spend_2d from features where p_id = 1 and ({condition})"
    rows = [list(row.values()) for row in project.rows("query", *EVERY_CUT, sql)]
    assert rows == [[[1, 5], [None, 5], [None, None]][cut] for cut in cuts]
