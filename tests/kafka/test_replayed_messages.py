"""`replay` of what was served from a topic's partitions."""

from tests.support.program import events_graph
from tests.support.served_log import LOG, late_places, replay, verdicts, wait_until_logged
from tools.service import eventually


def test_late_messages_are_named_by_partition_and_offset(project, new_topic):
    topic = new_topic(2)
    columns = {"id": "int", "at": "timestamp", "x": "int"}
    graph = events_graph(topic.source, columns, "sum(x) as x", date_key="at", primary_key="id")
    project.graph(graph | LOG)
    project.limits = {"flush_bytes": 1, "merge_runs": 2}
    first = {"k": 1, "id": 1, "at": "2025-01-05", "x": 1}
    topic.send(first, partition=1)
    service = project.serve()
    assert service.features(1, cut="2025-01-10")["e_x"] == 1
    wait_until_logged(service, 1)
    service.kill()

    service = project.serve()
    # The producer sends the first again, to a partition that comes before it in source order.
    topic.send(first, first | {"id": 2, "x": 2}, partition=0)
    topic.send(first | {"id": 3, "at": "2025-01-11"}, partition=1)
    eventually(lambda: service.node("events")["records"] == 4)
    assert service.features(1, cut="2025-01-10")["e_x"] == 3
    service.stop()
    report = replay(project)
    assert verdicts(report) == {"equal": 2, "changed": 1}
    assert late_places(report["differences"][0]) == [("events", f"{topic.name}[0]@1")]
