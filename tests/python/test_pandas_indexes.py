"""A pandas index is a column if it has a name, and is left out if it has none."""

import pandas
import pytest

import cutline
from tests.support.program import table_graph


@pytest.fixture
def session(project):
    graph = cutline.Graph.load(project.graph(table_graph("arrow://", {"x": "int"})))
    frame = pandas.DataFrame({"x": [10, 20, 30, 40]}, pandas.RangeIndex(1, 5, name="id"))
    graph.ingest(project.folder / "store", {"things": frame})
    with cutline.Session(project.folder / "store") as session:
        yield session


def test_a_named_range_is_read_in_a_source_and_in_a_spine(session):
    spine = pandas.DataFrame({"cut_date": "2025-01-01"}, pandas.RangeIndex(2, 4, name="id"))
    assert session.export(spine=spine).to_arrow()["t_x"].to_pylist() == [20, 30]


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_row_numbers_of_a_filtered_spine_are_left_out(project, session, is_saved):
    spine = pandas.DataFrame({"id": [1, 2, 3, 4], "cut_date": "2025-01-01", "y": 0})
    spine = spine[spine.id != 2]
    spine.to_parquet(project.folder / "spine.parquet")
    rows = session.export(spine=project.folder / "spine.parquet" if is_saved else spine).to_arrow()
    assert set(rows.column_names) == {"cut_date", "t_id", "t_x", "y"}
    assert rows["t_x"].to_pylist() == [10, 30, 40]
