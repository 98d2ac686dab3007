"""A column of the parent that is listed under `labels` is exported, and never served."""

import pytest

from tests.support.program import events_graph, table_graph

COLUMNS = {"default": "bool", "size": "int", "opened": "timestamp"}


def loans(**more):
    return table_graph("loans.csv", COLUMNS, **{"labels": ["default"], **more})


def test_it_and_what_is_made_of_it_are_only_in_a_training_set(project):
    project.write(
        "loans.csv", "id,default,size,opened\n1,true,5,2024-01-01\n2,false,7,2024-01-01\n"
    )
    project.graph(
        loans(
            annotations=["t_default::int * size as lost", "size * 2 as twice"],
            post_join_filters="t_lost > 0",
            exclude=["opened"],
        )
    )
    project.run("ingest")
    features = ["cut_date", "t_id", "t_size", "t_twice"]
    done = project.run("export", "--cut", "2025-01-01")
    assert done.stdout.split() == [
        ",".join([*features, "t_default", "t_lost"]),
        "2025-01-01T00:00:00Z,1,5,10,true,5",
    ]
    assert done.stderr == ""
    assert [list(row) for row in project.rows("export", "--no-labels")] == [features] * 2
    [served] = project.rows("get", 2)
    assert served["t_size"] == 7 and not {"t_default", "t_lost"} & set(served)
    sql = "select t_default from features"
    assert "no column" in project.refusal("query", "--no-labels", sql, status=2)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"filters": "t_default"}, "use post_join_filters"),
        ({"annotations": "not t_default as good", "deleted": "good"}, "t_good is a label"),
        ({"labels": ["id"]}, "cannot be in the primary_key"),
        ({"labels": ["opened"], "date_key": "opened"}, "cannot be in the date_key"),
        ({"labels": ["sise"]}, "size"),
        ({"labels": "size > 5 as large"}, "list just the name"),
    ],
)
def test_nothing_that_is_served_may_rest_on_it(project, more, words):
    project.graph(loans(**more))
    assert words in project.refusal("plan", status=2)


def test_no_edge_may_start_at_it(project):
    graph = loans(labels=["size"])
    graph["nodes"]["events"] = events_graph("a.csv", {}, "count(*) as n")["nodes"]["events"]
    graph["edges"] = [{"from": "things.size", "to": "events.k"}]
    project.graph(graph)
    assert "cannot be the key of an edge" in project.refusal("plan", status=2)


def test_a_child_s_label_must_be_reduced(project):
    project.graph(events_graph("a.csv", {"x": "int"}, "count(*) as n", labels=["x"]))
    assert "max(x) as some_name" in project.refusal("plan", status=2)
