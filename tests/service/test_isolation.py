"""One entity or one client harms no other."""

import http.client
import json
import re
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.program import RELEASE_PROGRAM, events_graph, table_graph
from tools.service import eventually

ORDERS = 100000
SHOP = """
parent: customers
nodes:
  customers: {prefix: c, primary_key: id, columns: {id: int}}
  orders:
    source: orders.csv
    prefix: o
    primary_key: id
    columns: {id: int, customer: int}
    reduce: count(*) as n, sum(i_total) as total, median(i_total) as usual
  items:
    source: items.csv
    prefix: i
    columns: {order_id: int, price: int}
    reduce: sum(price) as total
edges:
  - {from: customers.id, to: orders.customer}
  - {from: orders.id, to: items.order_id}
"""


def connect(service):
    return closing(http.client.HTTPConnection("127.0.0.1", service.http.base_url.port, timeout=120))


def peak_mebibytes(service):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def open_heavy_shop(project):
    """Customer 1 has 100,000 orders and customer 2 has one, each with two items."""
    project.graph(SHOP)
    orders = range(ORDERS + 1)
    project.write("orders.csv", "id,customer\n" + "".join(f"{i},{1 + (i == 0)}\n" for i in orders))
    project.write("items.csv", "order_id,price\n" + "".join(f"{i},3\n{i},4\n" for i in orders))
    project.run("ingest")


def test_200_clients_on_the_heaviest_key_leave_room_for_the_others(project):
    project.program = RELEASE_PROGRAM  # The sanitizers' own memory is many times the budget.
    open_heavy_shop(project)
    service = project.serve("--memory", "256MiB")
    answers, has_enough = [], threading.Event()

    def keep_asking():
        with connect(service) as client:
            while not has_enough.is_set():
                client.request("GET", "/v1/features?key=1")
                answer = client.getresponse()
                rows = json.load(answer).get("rows", [{}])
                answers.append((answer.status, rows[0].get("o_total")))

    def others_are_answered():
        return (service.features(2)["o_total"], service.get("/healthz")) == (7, {"ok": True})

    with ThreadPoolExecutor(200) as pool:
        clients = [pool.submit(keep_asking) for _ in range(200)]
        try:
            while len(answers) < 220 and not any(client.done() for client in clients):
                assert others_are_answered()
        finally:
            has_enough.set()
        for client in clients:
            client.result()
    assert (200, 7 * ORDERS) in answers
    assert set(answers) <= {(200, 7 * ORDERS), (429, None), (503, None)}
    assert peak_mebibytes(service) < 256


def test_a_lookup_of_many_rows_is_stopped_at_the_deadline(project):
    open_heavy_shop(project)
    project.limits = {"request_ms": 2}
    answer = project.serve().http.get("/v1/features?key=1")
    assert answer.status_code in (429, 503), answer.text


def test_a_slow_key_is_stopped_at_the_deadline_and_others_like_it_get_429(project):
    slow = "count(*) filter (where s ~ '[a-z]+[0-9]' or cut_date is null) as n"
    project.graph(events_graph("a.csv", {"s": "string"}, slow))
    # One batch of these takes the pattern over a minute.
    project.write("a.csv", "k,s\n2,a1\n" + "".join(f"1,{'a' * (6000 + i)}\n" for i in range(2000)))
    project.limits = {"request_ms": 3000, "heavy_lookups": 1}
    service = project.serve()
    with ThreadPoolExecutor(6) as pool:
        waiting = pool.map(lambda _: service.http.get("/v1/features?key=1"), range(6))
        assert service.features(2)["e_n"] == 1
        answers = {answer.status_code: answer for answer in waiting}
    assert set(answers) == {429, 503}
    assert "memory" in answers[429].text and answers[429].headers["Retry-After"] == "1"
    assert "took too long" in answers[503].text


def test_a_lookup_that_starts_again_as_a_heavy_one_gives_each_row_once(project):
    project.graph(events_graph("a.csv", {"x": "int"}, "median(x) as x"))
    project.write("a.csv", "k,x\n1,5\n" + "2,6\n" * 50 + "3,7\n")
    project.limits = {"light_rows": 10}
    service = project.serve()
    for keys in ([1, 2, 3], [1, 3] * 200):
        rows = service.http.post("/v1/features", json={"keys": keys}).json()["rows"]
        assert [row["e_x"] for row in rows] == [key + 4 for key in keys]


def test_hundreds_of_callers_at_once_each_get_their_own_row(project, shop):
    service = project.serve()
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(service)) for _ in range(300)]
        # Over 256 keys make a lookup heavy, which takes it off the event loop.
        counts = [300 if number % 30 == 0 else 1 for number in range(len(clients))]
        for _ in range(3):
            for number, (client, count) in enumerate(zip(clients, counts, strict=True)):
                client.request("POST", "/v1/features", json.dumps({"keys": [number] * count}))
            for number, (client, count) in enumerate(zip(clients, counts, strict=True)):
                rows = json.load(client.getresponse())["rows"]
                assert [row["cust_id"] for row in rows] == [number] * count


@pytest.mark.parametrize("start", [b"", b"GET /healthz HTTP/1.1\r\nX: "], ids=["idle", "slow"])
def test_waiting_connections_make_way_for_new_ones(project, shop, start):
    service = project.serve()
    address = ("127.0.0.1", service.http.base_url.port)
    with ExitStack() as stack:
        callers = []
        for count in range(800):
            callers.append(stack.enter_context(socket.create_connection(address, 30)))
            callers[-1].sendall(start)
            if count % 100 == 60:
                with connect(service) as client:
                    client.request("GET", "/healthz")
                    assert client.getresponse().status == 200
        assert service.features(3)["known"]
        eventually(lambda: len(list(Path(f"/proc/{service.process.pid}/fd").iterdir())) < 500)


def test_large_answers_that_nobody_reads_share_one_part_of_the_memory(project):
    project.graph(table_graph("a.csv", {"s": "string"}))
    project.write("a.csv", f"id,s\n1,{'a' * 15000}\n2,b\n")
    service = project.serve("--memory", "256MiB")
    large = json.dumps({"keys": [1] * 1000})
    with ExitStack() as stack:
        statuses = Counter()
        for _ in range(6):
            client = stack.enter_context(connect(service))
            client.request("POST", "/v1/features", large)
            statuses[client.getresponse().status] += 1
        assert statuses == {200: 2, 429: 4}
        assert service.features(2)["t_s"] == "b"
    eventually(lambda: service.http.post("/v1/features", content=large).status_code == 200)
    swelling = service.http.post("/v1/features", content='{"keys": [' + "{}," * 300000 + "1]}")
    assert swelling.status_code == 413 and "too many values" in swelling.text
