"""Slices nest, are uniform, stay put and never change a value."""

import itertools
import math

import pytest
import xxhash

from tests.support.program import events_graph, table_graph

KEYS = {"int": [*range(-10000, 30000)], "string": [f"user-{i:07}" for i in range(40000)]}
PERCENTS = [0.1, 1, 12.34, 50, 99.9, 100]


def add_events(project, name, kind, keys):
    project.write(
        f"data/{name}.csv", "k,x\n" + "".join(f"{key},{i}\n" for i, key in enumerate(keys))
    )
    project.graph(events_graph("data", {"x": "int"}, ["sum(x) as x"], key=kind))


def sliced(project, *flags):
    return {row["t_id"]: [row["e_x"]] for row in project.rows("export", *flags)}


@pytest.mark.parametrize("kind", KEYS)
def test_percents_nest_are_uniform_and_change_no_value(project, kind):
    add_events(project, "a", kind, KEYS[kind])
    whole = project.snapshot()
    slices = [sliced(project, "--slice-percent", percent) for percent in PERCENTS]
    for smaller, larger in itertools.pairwise([*slices, whole]):
        assert smaller.items() <= larger.items()
    for percent, chosen in zip(PERCENTS, slices, strict=True):
        share = percent / 100
        assert abs(len(chosen) - len(whole) * share) <= 4 * math.sqrt(
            len(whole) * share * (1 - share)
        )
        assert set(chosen) == {
            key for key in whole if xxhash.xxh3_64_intdigest(str(key).encode()) < 2**64 * share
        }


@pytest.mark.parametrize("kind", KEYS)
def test_members_stay_put_as_data_is_added_at_ingest_or_at_query(project, kind):
    add_events(project, "a", kind, KEYS[kind][::2])
    before = project.snapshot("--slice-percent", 5)
    add_events(project, "b", kind, KEYS[kind][1::2])
    after = project.snapshot()
    assert before == {key: after[key] for key in set(KEYS[kind][::2]) & set(after)}
    project.store = "whole"
    project.run("ingest")
    assert sliced(project, "--slice-percent", 5) == after


def test_a_sliced_store_refuses_what_it_lacks(project):
    add_events(project, "a", "int", range(100))
    project.run("ingest", "--slice-keys", "1,2")
    assert sliced(project) == {1: [1], 2: [2]}
    project.write("spine.csv", "id,cut_date\n3,2024-01-01\n")
    for verb, *flags in (
        ["export", "--slice-keys", "2,3"],
        ["export", "--slice-percent", 1],
        ["get", 3],
        ["export", "--spine", "spine.csv"],
    ):
        assert "reaches outside" in project.refusal(verb, *flags, status=2)
    assert "leave some of them out" in project.refusal("ingest", "--slice-keys", "2,3", status=2)
    assert project.snapshot("--slice-keys", "1,2,3") == {1: [1], 2: [2], 3: [3]}


def test_widening_says_why_it_cannot(project):
    add_events(project, "a", "int", range(100))
    add_events(project, "b", "int", range(100, 200))
    before = project.snapshot("--slice-percent", 10)
    (project.folder / "data/a.csv").unlink()
    assert "data/a.csv, which was read before, is gone" in project.refusal(
        "ingest", "--slice-percent", 20
    )
    assert sliced(project) == before


@pytest.mark.parametrize(
    "content",
    [
        'a\n"b,c"\n',
        '\ufeffa\r\n\r\n"b,c"',
        "Chosen\nnote;ID\nx;a\ny;b,c\n",
        't_id\na\n"b,c"\na\nabsent\n',
    ],
)
def test_a_file_of_keys_as_people_save_it(project, content):
    add_events(project, "a", "string", ["a", '"b,c"', "d"])
    project.run("ingest")
    project.write("keys.txt", content)
    assert sliced(project, "--slice-keys-file", "keys.txt") == {"a": [0], "b,c": [1]}


def test_a_slice_does_not_change_which_labels_are_final(project):
    project.write("a.csv", "k,ts\n1,2024-01-01\n2,2024-06-01\n")
    project.graph(
        {
            **events_graph(
                "a.csv",
                {"ts": "timestamp"},
                ["count(*) as n"],
                date_key="ts",
                labels="count(*) as next",
            ),
            "label_period": "30d",
        }
    )
    project.run("ingest", "--slice-keys", 1)
    assert len(project.rows("export", "--cut", "2024-02-01", "--final-only")) == 1


def test_a_bad_record_met_in_widening_leaves_a_way_on(project):
    project.write("a.csv", "k,x\n1,5\n2,abc\n3,7\n")
    project.graph(events_graph("a.csv", {"x": "int"}, ["sum(x) as x"]))
    project.run("ingest", "--slice-keys", 1)
    assert "Set `on_error: quarantine`" in project.refusal("ingest", "--slice-percent", 100)
    assert project.status()["finished"]
    project.graph(events_graph("a.csv", {"x": "int"}, ["sum(x) as x"], on_error="quarantine"))
    assert project.snapshot("--slice-percent", 100) == {1: [5], 3: [7]}


def declare_joined_on(project, column):
    """Each of 20 things has one event. By `ref` the events are kept whole, and by `id` sliced."""
    project.write("things.csv", "id,ref\n" + "".join(f"{key},{key}\n" for key in range(20)))
    project.write("events.csv", "k\n" + "".join(f"{key}\n" for key in range(20)))
    graph = table_graph("things.csv", {"ref": "int"})
    if column:
        graph["nodes"]["events"] = events_graph("events.csv", {}, "count(*) as n")["nodes"][
            "events"
        ]
        graph["edges"] = [{"from": f"things.{column}", "to": "events.k"}]
    project.graph(graph)


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([("ref", 30), ("id", 30), ("id", 100)], "would count twice"),
        ([("id", 30), (None, 100), ("id", 100)], "widened while it was out of the graph"),
        ([("id", 30), (None, 30), ("ref", 30)], "only a slice of its rows"),
        ([("ref", 30), (None, 100), ("id", 100)], None),
        ([("id", 30), ("id", 100), (None, 100), ("ref", 100)], None),
    ],
)
def test_a_node_keeps_each_row_once_as_the_graph_and_the_slice_change(project, steps, reason):
    for step, (column, percent) in enumerate(steps, 1):
        declare_joined_on(project, column)
        flags = [f"--slice-percent={percent}"]
        if reason and step == len(steps):
            refusal = project.refusal("ingest", *flags, status=2)
            assert reason in refusal and "--rebuild events" in refusal
            flags.append("--rebuild=events")
        project.run("ingest", *flags)
    assert {row["e_n"] for row in project.rows("export")} == {1}
