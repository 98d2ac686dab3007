"""A group's workers take on tokens while they run, and refuse a changed graph."""

from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tests.support.reloads import hang_up
from tools.service import eventually

KEYS = range(8)


def test_workers_change_their_token_one_by_one_and_keep_their_graph(
    project, new_topic, group, workers
):
    topic = new_topic(2)
    graph = counting_graph(topic, group)
    project.graph(graph)
    send_keyed(topic, KEYS)
    pair = [workers.start("a"), workers.start("b")]
    workers.settle()
    eventually(lambda: counts(pair[0], KEYS) == [1] * len(KEYS))

    old, new = workers.token, "a-token-of-enough-letters"
    for tokens in ([old, new], [new, old], [new]):
        workers.token_file.write_text("\n".join(tokens))
        for worker in pair:
            assert hang_up(worker) == {}
            worker.http.headers["Authorization"] = f"Bearer {new}"
            assert [counts(each, KEYS) for each in pair] == [[1] * len(KEYS)] * 2
    assert pair[0].http.get("/v1/status", headers={"Authorization": f"Bearer {old}"}).is_error

    workers.token_file.write_text(f"{new} analyst\n")
    graph["nodes"]["events"]["reduce"] = "max(x) as most"
    project.graph(graph)
    refused = hang_up(pair[0])
    assert "workers need" in refused["tokens"]
    assert "restart" in refused["graph"] and "graph.yaml" in refused["graph"]
    assert counts(pair[0], KEYS) == [1] * len(KEYS)
