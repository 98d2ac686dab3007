"""Columns and constants that differ only a little are never taken for each other."""

import string

import pytest

from tests.support.program import events_graph

VALUES = {"bool": True, "int": 7, "float": 2.5, "string": "x", "timestamp": "2020-01-01T00:00:00Z"}
NAMES = [*string.ascii_lowercase.replace("k", ""), *(f"c{digit}" for digit in range(10))]


def value_of(kind, index):
    return {"int": index, "float": index + 0.5, "string": f"s{index}"}.get(kind, VALUES[kind])


@pytest.mark.parametrize("step", [1, 2, 3])
@pytest.mark.parametrize("limits", [{}, {"history_rows": 2, "chunk_rows": 2, "block_rows": 1}])
def test_each_short_name_gives_its_own_values(project, step, limits):
    columns = {name: list(VALUES)[index * step % 5] for index, name in enumerate(NAMES)}
    values = [value_of(kind, index) for index, kind in enumerate(columns.values())]
    reductions = [f"max({name}) as top_{name}" for name in NAMES]
    project.graph(events_graph("events.csv", columns, reductions, static=True))
    line = ",".join(map(str, [1, *values])) + "\n"
    project.write("events.csv", ",".join(["k", *NAMES]) + "\n" + line * 9)
    project.limits = limits
    assert project.snapshot() == {1: values}


def test_an_annotation_that_reads_another_column_is_computed_again(project):
    def graph(column):
        annotations = f"{column} is null as lacks"
        columns = {"c4": "int", "c5": "float"}
        return events_graph("events.csv", columns, "max(lacks) as any", annotations=annotations)

    project.write("events.csv", "k,c4,c5\n1,3,\n")
    project.graph(graph("c4"))
    assert project.snapshot() == {1: [False]}
    project.graph(graph("c5"))
    assert project.snapshot() == {1: [True]}
