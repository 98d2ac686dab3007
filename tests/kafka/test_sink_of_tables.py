"""A table that is rewritten under a service with a sink."""

from tests.support.program import table_graph
from tools.service import eventually


def test_a_row_that_is_removed_from_a_table_gets_a_tombstone(project, topic):
    project.graph({**table_graph("a.csv", {"x": "int"}), "sink": {"to": topic.source}})
    project.write("a.csv", "id,x\n1,1\n2,2\n3,3\n")
    project.serve()
    eventually(lambda: len(topic.last_rows()) == 3)
    project.write("a.tmp", "id,x\n1,1\n3,4\n").rename(project.folder / "a.csv")
    wanted = {"1": {"t_id": 1, "t_x": 1}, "3": {"t_id": 3, "t_x": 4}}
    eventually(lambda: topic.last_rows() == wanted)
    assert [key for key, value in topic.messages() if value is None] == ["2"]
