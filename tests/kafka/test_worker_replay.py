"""A group logs what it serves, and replays it in whichever copy of a store is left."""

import json
import random
import shutil
import signal
import threading

import pytest
import yaml
from confluent_kafka import TopicPartition

from tests.kafka.market import CUSTOMERS, Market
from tests.kafka.test_worker_forget import TOKEN, remote
from tests.kafka.test_workers import counting_graph, send_keyed
from tests.support.payments import payments_graph, record
from tests.support.served_log import LOG, late_places, replay, verdicts
from tools.service import eventually

KEYS = range(8)


class Client:
    """Keeps every row that the group has sent it."""

    def __init__(self, project, group):
        self.project, self.folder = project, project.folder / "served" / group.name
        self.rows = []

    def ask(self, worker, keys):
        rows = worker.get("/v1/features", key=list(keys))["rows"]
        self.rows += rows
        return rows

    def wait_for(self, worker, column, values):
        eventually(lambda: [row[column] for row in self.ask(worker, KEYS)] == values, pause=0.1)

    def files(self):
        return sorted(self.folder.glob("served-*.jsonl"))

    def lines(self):
        texts = [path.read_text() for path in self.files()]
        return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]

    def check_log(self):
        def has_each_once():
            logged = [row for line in self.lines() for row in line.get("rows", [])]
            assert sorted(map(json.dumps, logged)) == sorted(map(json.dumps, self.rows))
            return True

        eventually(has_each_once, 10)

    def replay(self, worker, *flags, status=0):
        self.check_log()
        return replay(remote(self.project, worker), *TOKEN, *flags, status=status)

    def check_all_equal(self, worker):
        report = self.replay(worker)
        counts = verdicts(report)
        counts.pop("changed", None)
        assert counts == {"equal": len(self.rows)}, report["differences"][:3]
        return report

    def tamper(self, column, value, other):
        """Changes one row where it lies, since a worker may be appending to the file."""
        old, new = (f'"{column}":{each},'.encode() for each in (value, other))
        path = next(path for path in self.files() if old in path.read_bytes())
        place = path.read_bytes().index(old)
        with path.open("r+b") as file:
            file.seek(place)
            file.write(new)
        self.rows = [row for line in self.lines() for row in line.get("rows", [])]


def lose_disk(workers, name):
    workers.kill(name)
    shutil.rmtree(workers.folder(name))


def test_rows_are_logged_once_replayed_in_another_copy_and_forgotten(
    project, new_topic, group, workers
):
    topic, client = new_topic(2), Client(project, group)
    project.graph(counting_graph(topic, group, 3) | LOG)
    topic.send(*({"k": key, "x": key} for key in KEYS), partition=1)
    first = workers.start("a")
    workers.settle()
    client.wait_for(first, "e_n", [1] * 8)
    before = len(client.rows)
    topic.send({"k": 5, "x": 100}, partition=0)
    second = workers.start("b")
    workers.settle()
    client.wait_for(second, "e_x", [0, 1, 2, 3, 4, 105, 6, 7])
    client.check_log()
    workers.stop("a")
    workers.settle()

    report = client.check_all_equal(second)
    changed = [row for row in client.rows if row["t_id"] == 5 and row["e_x"] != 105]
    assert report["changed"] == len(changed) >= before / 8
    late = [("events", f"{topic.name}[0]@0")]
    assert [late_places(each) for each in report["differences"]] == [late] * len(changed)
    assert second.http.post("/v1/replay", json={}).json().items() >= report.items()
    assert client.replay(second, "--slice-key", 5)["rows"] == len(client.rows) / 8
    assert "give no path" in remote(project, second).attempt("replay", *TOKEN, "served").stderr

    client.tamper("e_x", 3, 9)
    report = client.replay(second, "--limit", 1, status=1)
    [wrong] = report["differences"]
    assert (report["wrong"], report["more_differences"]) == (1, len(changed))
    assert (wrong["key"], wrong["columns"][0]["served"], wrong["columns"][0]["then"]) == ("3", 9, 3)

    done = remote(project, second).run("forget", *TOKEN, 3)
    assert f"log of served rows: erased {len(client.rows) // 8} rows" in done.stdout
    client.rows = [row for row in client.rows if row["t_id"] != 3]
    assert client.ask(second, [3])[0]["e_n"] == 0
    client.check_all_equal(second)


@pytest.mark.peers
def test_every_route_replays_through_joins_deaths_and_lost_disks(
    project, new_topic, group, workers
):
    market, client, rng = Market(new_topic, 3, 40, 5), Client(project, group), random.Random(5)
    graph = yaml.safe_load(market.graph(group)) | LOG
    graph["nodes"]["orders"]["primary_key"] = "id"
    graph["workers"]["standbys"] = 1
    project.graph(graph)

    def serve_for_hours(count):
        for _ in range(count):
            for order in rng.choices(market.records["orders"] or [None], k=3):
                if order:  # An equal record, of which a store keeps one.
                    values = [order[name] for name in ("id", "customer", "amount", "at")]
                    market.send("orders", order["customer"], *values)
            market.send_hour()
            for worker in [*workers.running.values()] * 3:
                keys = rng.sample(range(CUSTOMERS), 15)
                client.ask(worker, keys)
                asked.extend(keys)
        client.check_log()

    asked = []
    workers.start("a")
    workers.settle()
    serve_for_hours(10)
    workers.start("b")
    workers.wait_for_standbys()
    serve_for_hours(10)
    lose_disk(workers, "a")
    workers.settle()
    serve_for_hours(10)
    workers.start("c")
    workers.wait_for_standbys()
    serve_for_hours(10)
    workers.stop("c")
    lose_disk(workers, "b")
    last = workers.start("d")
    workers.settle()
    report = client.check_all_equal(last)
    assert report["rows"] == len(asked) and report["changed"] > len(asked) / 4
    assert all(each["late_records"] for each in report["differences"])


@pytest.mark.peers
def test_what_a_standby_answered_is_logged_once_and_replayed(project, new_topic, group, workers):
    topic, client = new_topic(2), Client(project, group)
    in_place = {"keyed_by_entity": ["events"], "partitioner": "crc32"}
    patient = {"session.timeout.ms": 600_000, "max.poll.interval.ms": 600_000}
    project.graph(counting_graph(topic, group, standbys=1, kafka=patient, **in_place) | LOG)
    first, second = workers.start("a"), workers.start("b")
    workers.wait_for_standbys()
    second.process.send_signal(signal.SIGSTOP)
    for count in (1, 2):
        send_keyed(topic, KEYS)
        client.wait_for(first, "e_n", [count] * 8)
    second.process.send_signal(signal.SIGCONT)
    workers.settle()
    report = client.check_all_equal(second)
    assert report["changed"] == sum(row["e_n"] < 2 for row in client.rows)
    for key in KEYS[1:5]:
        client.tamper("e_x", 2 * key, 0)
    assert client.replay(first, status=1)["wrong"] == 4


@pytest.mark.peers
def test_corrected_events_replay_in_a_copy_that_met_them_otherwise(
    project, new_topic, group, workers
):
    topic, client = new_topic(2), Client(project, group)
    section = counting_graph(topic, group, checkpoint_every="1h")["workers"]
    project.graph(payments_graph({"source": topic.source}, entity="card", workers=section) | LOG)
    first, second = workers.start("a"), workers.start("b")
    workers.settle()

    def pay(id, card, amount, partition):
        event = {"id": id, "card": card, "shop": "a", "ts": f"2025-01-0{id}", "amount": amount}
        topic.send(event, partition=partition)

    def score(card, spend):
        def is_shown(worker):
            request = {"id": 99, "card": card, "shop": f"s{card}", "ts": "2025-01-20"}
            body = {"rows": [request], "columns": ["pay_card", "card_spend"]}
            answer = worker.http.post("/v1/features", json=body).json()
            client.rows += answer["rows"]
            return answer["rows"][0]["card_spend"] == spend

        for worker in (first, second):
            eventually(lambda worker=worker: is_shown(worker))

    pay(1, 1, 1, 1)
    score(1, 1)
    pay(1, 1, 2, 1)
    score(1, 2)
    pay(2, 1, 4, 1)
    score(1, 6)
    pay(2, 1, 8, 0)  # It takes the event's place among ties, and leaves its values.
    score(1, 6)
    recorded = {"id": 3, "card": 1, "shop": "a", "ts": "2025-01-03", "amount": 16}
    client.rows += record(first, recorded)
    score(1, 22)
    pay(3, 1, 32, 0)
    score(1, 38)
    for amount in (1, 2, 4):
        pay(4, 2, amount, 0)
        score(2, amount)
    for worker in (first, second):
        assert client.check_all_equal(worker)["changed"] > 0

    lose_disk(workers, "a")
    lose_disk(workers, "b")
    third = workers.start("c")
    workers.settle()
    report = client.replay(third)
    unknown = [each for each in report["differences"] if each["verdict"] == "unknown"]
    # The new copy may have read all of event 4 in one commit, and never had its second form.
    never_had = [row for row in client.rows if row["pay_card"] == 2 and row["card_spend"] == 2]
    assert report["wrong"] == 0 and {each["cause"] for each in unknown} <= {"copy"}
    assert report["unknown"] in (0, len(never_had))

    remote(project, third).run("forget", *TOKEN, "--by", "payments.card", 2)
    client.rows = [row for row in client.rows if row["pay_card"] != 2]
    assert client.replay(third)["wrong"] == 0


@pytest.mark.peers
def test_a_replaced_file_is_unknown_in_a_copy_that_never_read_it(project, topic, group, workers):
    graph, client = (
        counting_graph(topic, group, checkpoint_every="1h") | LOG,
        Client(project, group),
    )
    graph["nodes"]["things"] |= {"source": "things.csv", "columns": {"id": "int", "size": "int"}}
    project.graph(graph)
    project.write("things.csv", "id,size\n" + "".join(f"{key},1\n" for key in KEYS))
    first = workers.start("a")
    workers.settle()
    client.wait_for(first, "t_size", [1] * 8)
    client.check_log()
    old = len(client.rows)
    text = "id,size\n" + "".join(f"{key},2\n" for key in KEYS)
    project.write("new.csv", text).rename(project.folder / "things.csv")
    eventually(lambda: verdicts(client.replay(first)) == {"rewritten": old}, pause=0.5)
    client.ask(first, [*KEYS] * 20)
    wanted = {"equal": 160, "rewritten": old}
    assert verdicts(client.replay(first)) == wanted
    lose_disk(workers, "a")
    second = workers.start("b")
    workers.settle()
    assert verdicts(client.replay(second)) == wanted


@pytest.mark.peers
def test_a_copy_that_could_not_read_old_messages_finds_no_row_wrong(project, topic, group, workers):
    in_place = {"keyed_by_entity": ["events"], "checkpoint_every": "1h"}
    project.graph(counting_graph(topic, group, 1, **in_place) | LOG)
    send_keyed(topic, KEYS)
    client, first = Client(project, group), workers.start("a")
    workers.settle()
    assert [row["e_n"] for row in client.ask(first, KEYS)] == [1] * 8
    client.check_log()
    lose_disk(workers, "a")
    [deletion] = topic.broker.admin.delete_records([TopicPartition(topic.name, 0, 2)]).values()
    deletion.result()
    second = workers.start("b")
    workers.settle()
    assert verdicts(client.replay(second)) == {"equal": 6, "copy": 2}


@pytest.mark.peers
def test_a_log_is_added_to_a_group_that_has_rows(project, topic, group, workers):
    graph, client = counting_graph(topic, group), Client(project, group)
    graph["nodes"]["events"]["primary_key"] = "x"
    project.graph(graph)
    send_keyed(topic, [*KEYS] * 2)
    workers.start("a")
    workers.settle()
    workers.stop("a")
    project.graph(graph | LOG)
    first = workers.start("a")
    workers.settle()
    client.wait_for(first, "e_n", [1] * 8)
    second = workers.start("b")
    workers.settle()
    client.check_all_equal(second)


@pytest.mark.peers
def test_forget_leaves_no_line_and_loses_no_other_under_load(project, topic, group, workers):
    client = Client(project, group)
    project.graph(counting_graph(topic, group, 3, standbys=1) | LOG)
    send_keyed(topic, KEYS)
    running = [workers.start(name) for name in "abc"]
    workers.settle()
    for worker in running:
        client.wait_for(worker, "e_n", [1] * 8)
    client.check_log()
    workers.kill("c")
    workers.wait_for_standbys()
    torn = client.folder / "served-20990101T000000.000000Z.jsonl"
    torn.write_text('{"served_at":"2025-01-01T00:00:00Z","shard":0,"key":"2","rows":[{"t_id":2')
    is_over = threading.Event()

    def ask(worker):
        while not is_over.wait(0.005):
            rows = worker.get("/v1/features", key=list(KEYS))["rows"]
            client.rows.extend(rows)

    threads = [threading.Thread(target=ask, args=[worker]) for worker in running[:2]]
    for thread in threads:
        thread.start()
    try:
        remote(project, running[0]).run("forget", *TOKEN, 2, 5)
    finally:
        is_over.set()
        for thread in threads:
            thread.join()
    assert "t_id" not in torn.read_text()
    workers.stop("b")

    def of_others(rows):
        return sorted(json.dumps(row) for row in rows if row["t_id"] not in (2, 5))

    def logged():
        return [row for line in client.lines() for row in line.get("rows", [])]

    eventually(lambda: of_others(logged()) == of_others(client.rows), 10)
    assert not [row for row in logged() if row["t_id"] in (2, 5) and row["e_n"]]
    client.rows = logged()
    workers.settle()
    client.ask(running[0], [2])
    workers.start("c")  # It applies the order only now, and leaves what was served after it.
    workers.settle()
    assert client.check_all_equal(running[0])["torn_lines"] == 1


@pytest.mark.peers
def test_a_folder_that_is_not_shared_fails_replay_and_forget(project, topic, group, workers):
    project.graph(counting_graph(topic, group) | {"log": {"to": "${SERVED}"}})
    send_keyed(topic, KEYS)
    for name in "ab":
        workers.variables = {**workers.variables, "SERVED": f"served-{name}"}
        worker = workers.start(name)
    workers.settle()
    for command in (["replay"], ["forget", 1]):
        assert "does not log to the folder" in remote(project, worker).refusal(*command, *TOKEN)
