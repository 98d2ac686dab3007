"""A node whose source becomes another topic."""

import pytest

from tests.kafka.test_positions import count_events, events, refill


def send(topic, first, end):
    """Two topics that are sent the same numbers hold the very same messages."""
    topic.send(*events(first, end), timestamp=1_700_000_000_000)


@pytest.mark.parametrize(("answer", "expected"), [("--rebuild", [2, 21]), ("--keep-both", [5, 24])])
def test_another_topic_is_refused_until_the_user_answers(project, new_topic, answer, expected):
    old, new = new_topic(), new_topic()
    send(old, 0, 3)
    send(new, 10, 12)
    count_events(project, old.source)
    project.run("ingest")
    count_events(project, new.source)
    message = project.refusal("ingest")
    assert all(word in message for word in (old.name, "--rebuild events", "--keep-both events"))
    assert project.snapshot(answer, "events") == project.snapshot() == {1: expected}


def test_the_same_messages_under_another_name_go_on(project, new_topic):
    old, mirror, other = new_topic(), new_topic(), new_topic()
    send(old, 0, 3)
    send(mirror, 0, 5)
    send(other, 1, 6)
    count_events(project, old.source)
    project.run("ingest")
    count_events(project, other.source)
    assert "no longer reads" in project.refusal("ingest")
    count_events(project, mirror.source)
    assert project.snapshot() == project.snapshot() == {1: [5, 10]}


def test_a_topic_that_was_made_again_may_count_beside_the_old_one(project, topic):
    send(topic, 0, 3)
    count_events(project, topic.source)
    assert project.snapshot() == project.snapshot("--keep-both", "events") == {1: [3, 3]}
    refill(topic, events(10, 14))
    assert project.snapshot("--keep-both", "events") == project.snapshot() == {1: [7, 49]}


def test_a_topic_in_the_place_of_a_file_is_refused(project, topic):
    project.write("a.csv", "k,x\n1,1\n")
    count_events(project, "a.csv")
    project.run("ingest")
    count_events(project, topic.source)
    assert "has records from a.csv" in project.refusal("ingest")
