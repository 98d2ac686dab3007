"""`exclude` and `--columns` leave columns out, and change no value and no row."""

import pytest

import cutline
from tests.support.program import events_graph

CUT = ("--cut", "2025-01-10")
REDUCE = [{"select": "sum(x) as spend", "windows": ["2d", "30d"]}, "count(*) as n"]


def declare(project, reduce=REDUCE, parent=None, **more):
    project.write(
        "events.csv", "k,ts,x\n1,2025-01-01,1\n1,2025-01-09,3\n2,2025-01-02,5\n1,2025-01-11,7\n"
    )
    columns = {"ts": "timestamp", "x": "int"}
    graph = events_graph("events.csv", columns, reduce, date_key="ts", **more)
    graph["nodes"]["events"]["labels"] = "count(*) as next"
    graph["nodes"]["things"].update(parent or {})
    project.graph({**graph, "label_period": "1d"})


def exported(project, *arguments):
    project.run("ingest")
    rows = project.rows("export", *CUT, *arguments)
    return [list(row.items())[1:] for row in sorted(rows, key=lambda row: row["t_id"])]


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        ("spend_2d", {"e_spend_30d": 4, "e_n": 2, "t_share": 0.75, "e_next": 0}),
        ("e_spend", {"e_n": 2, "t_share": 0.75, "e_next": 0}),
        (["spend", "n", "next"], {"t_share": 0.75}),
    ],
)
def test_the_node_above_still_reads_an_excluded_reduction(project, exclude, left):
    share = {"post_join_annotations": "e_spend_2d / e_spend_30d as share"}
    declare(project, parent=share, exclude=exclude)
    assert exported(project)[0] == [("t_id", 1), *left.items()]
    counted = "select k, count(*) as n from events group by k order by k"
    assert project.rows("query", *CUT, counted) == [{"k": 1, "n": 2}, {"k": 2, "n": 1}]


def test_one_automatic_feature_may_be_excluded(project):
    declare(project, "auto", exclude="x_min")
    columns = dict(exported(project)[0])
    assert "e_x_min" not in columns and columns["e_x_max"] == 3


def test_a_column_comes_before_a_reduction_of_its_name(project):
    declare(project, "sum(x) as x", exclude="x")
    assert ("e_x", 4) in exported(project)[0]


def test_a_misspelled_reduction_is_refused(project):
    declare(project, exclude="spent_2d")
    assert "spend_2d" in project.refusal("plan", status=2)


def test_columns_come_in_the_order_given_and_filters_still_apply(project):
    declare(project, parent={"post_join_filters": "e_spend_2d > 0"})
    wanted = [("t_id", 1), ("e_next", 0), ("e_n", 2)]
    assert exported(project, "--columns", "e_next,e_n") == [wanted]
    session = cutline.Session(project.folder / "store")
    table = session.export("2025-01-10", columns=["e_next", "e_n"]).to_arrow()
    assert list(table.to_pylist()[0].items())[1:] == wanted

    assert "is a label" in project.refusal("export", "--no-labels", "--columns", "e_next", status=2)
    assert "e_spend_2d" in project.refusal("export", "--columns", "e_spent_2d", status=2)


def test_case_tells_chosen_columns_apart(project):
    declare(project, ['sum(x) as "aB"', 'count(*) as "Ab"'])
    assert exported(project, "--columns", "e_Ab")[0] == [("t_id", 1), ("e_Ab", 2)]
    assert project.rows("get", *CUT, "--columns", "e_Ab", 1)[0]["e_Ab"] == 2
    assert "only in case" in project.refusal("get", "--columns", "e_ab", 1, status=2)
