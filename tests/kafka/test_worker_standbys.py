"""Lookups go on through a standby while a shard has no owner that can answer."""

import signal
import threading
from contextlib import contextmanager

from tests.kafka.test_worker_forget import TOKEN, remote
from tests.kafka.test_workers import counting_graph, counts, send_keyed
from tools.service import eventually

KEYS = range(12)


@contextmanager
def looking_up(worker, wanted):
    """Asks again and again meanwhile, and fails unless every answer was right."""
    answers, is_over = [], threading.Event()

    def ask():
        while not is_over.wait(0.05):
            answer = worker.http.get("/v1/features", params={"key": list(KEYS)}).json()
            answers.append([row["e_n"] for row in answer["rows"]] if "rows" in answer else answer)

    asking = threading.Thread(target=ask)
    asking.start()
    try:
        yield
    finally:
        is_over.set()
        asking.join()
    assert answers and not [answer for answer in answers if answer != wanted]


def owners(worker):
    return {shard["worker"] for shard in worker.get("/v1/status")["shards"]}


def test_no_lookup_fails_as_workers_join_stop_and_die(project, new_topic, group, workers):
    topic = new_topic(2)
    project.graph(counting_graph(topic, group, 3, standbys=1))
    send_keyed(topic, KEYS)
    first = workers.start("a")
    eventually(lambda: counts(first, KEYS) == [1] * 12)
    with looking_up(first, [1] * 12):
        workers.start("b")
        workers.wait_for_standbys()
        workers.stop("b")
        workers.settle()
        workers.start("c")
        workers.wait_for_standbys()
        workers.kill("c")
        assert "is missing" in remote(project, first).refusal("export", *TOKEN)
        workers.settle()


def test_a_standby_follows_the_source_while_its_owner_is_frozen(project, new_topic, group, workers):
    """The group waits long for the owner, so only a standby can have answered."""
    topic = new_topic(2)
    in_place = {"keyed_by_entity": ["events"], "partitioner": "crc32"}
    patient = {"session.timeout.ms": 600_000, "max.poll.interval.ms": 600_000}
    project.graph(counting_graph(topic, group, standbys=1, kafka=patient, **in_place))
    first, second = workers.start("a"), workers.start("b")
    workers.wait_for_standbys()
    second.process.send_signal(signal.SIGSTOP)
    send_keyed(topic, KEYS)
    eventually(lambda: counts(first, KEYS) == [1] * 12)
    assert first.http.post(
        "/v1/events/events", json={"rows": [{"k": key} for key in KEYS]}
    ).is_success
    assert counts(first, KEYS) == [2] * 12
    assert owners(first) == {first.url, second.url}
