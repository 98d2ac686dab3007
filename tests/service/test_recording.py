"""Requests over HTTP, and rows that a service records."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.payments import (
    HISTORIES,
    as_exported,
    exported,
    histories,
    open_payments,
    record,
)
from tests.support.program import events_graph, table_graph
from tools.service import eventually

LATER = {"id": 5, "card": 17, "shop": "a", "ts": "2025-01-05", "amount": 16}


def post(service, path="/v1/features", headers=None, **body):
    return service.http.post(path, json=body, headers=headers)


def test_requests_see_each_other_only_if_they_are_recorded(project):
    open_payments(project)
    service = project.serve()
    rows = [LATER, {**LATER, "id": 6, "ts": "2025-01-06"}]
    alone = {5: [3, 13.0, 3], 6: [3, 13.0, 3]}
    assert histories(post(service, rows=rows).json()["rows"]) == alone
    assert histories(project.rows("export")) == HISTORIES
    recorded = {**alone, 6: [4, 29.0, 4]}
    assert histories(record(service, *rows)) == histories(record(service, *rows)) == recorded
    assert histories(project.rows("export")) == {**HISTORIES, **recorded}


@pytest.mark.parametrize("closed", ["left", "right"])
def test_concurrent_requests_are_ordered_and_equal_a_later_export(project, closed):
    open_payments(project, {"source": "push://"}, closed=closed)
    url = project.serve().url + "/v1/features"

    def send(client):
        with httpx.Client(trust_env=False, timeout=60) as http:
            rows = [{"id": 100 * client + i, "card": 1, "amount": 0.1 * i} for i in range(25)]
            return [http.post(url, json={"rows": [row], "record": True}).json() for row in rows]

    with ThreadPoolExecutor(4) as pool:
        served = [each["rows"][0] for answers in pool.map(send, range(4)) for each in answers]
    first = closed == "right"
    assert sorted(row["card_n"] for row in served) == list(range(first, first + 100))
    assert exported(project) == as_exported(served)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"id": 6, "amount": "much"}, ["row 2", "amount"]),
        ({"card": 17}, ["row 2", "primary key"]),
        ({"id": 6, "shop": "x"}, ["row 2", "pay_floor"]),
        (7, ["row 2", "JSON object"]),
    ],
)
def test_a_bad_row_gets_400_and_none_of_its_batch_is_stored(project, bad, words):
    floor = "case when shop = 'x' then shop::int + card_n end as floor"
    open_payments(project, {"post_join_annotations": floor})
    response = post(project.serve(), rows=[LATER, bad], record=True)
    assert response.status_code == 400
    assert all(word in response.json()["error"] for word in words), response.text
    assert histories(project.rows("export")) == HISTORIES


def test_recording_needs_a_token_that_may_write(project):
    open_payments(project)
    reader, writer = "a-token-that-only-reads", "a-token-that-also-writes"
    project.write("tokens", f"{reader}\n{writer} +write\n")
    service = project.serve("--token-file", "tokens")

    def statuses(token):
        headers = {"Authorization": f"Bearer {token}"}
        return [
            post(service, headers=headers, rows=[LATER]).status_code,
            post(service, headers=headers, rows=[LATER], record=True).status_code,
            post(service, "/v1/events/payments", headers, rows=[LATER]).status_code,
        ]

    assert statuses("no-such-token-in-the-file") == [401, 401, 401]
    assert statuses(reader) == [200, 403, 403]
    assert histories(project.rows("export")) == HISTORIES
    assert statuses(writer) == [200, 200, 200]


def test_a_web_page_may_not_record_without_a_token(project):
    open_payments(project)
    headers = {"Origin": "http://localhost:1"}
    assert post(project.serve(), headers=headers, rows=[LATER], record=True).status_code == 403


def test_pushed_rows_outlast_a_kill_and_a_rebuild(project):
    columns = {"ts": "timestamp", "v": "int"}
    project.graph(events_graph("push://", columns, "sum(v) as total", date_key="ts"))
    service = project.serve()
    answer = post(service, "/v1/events/events", rows=[{"k": 1, "v": 2}, {"k": 1, "v": 3}])
    assert answer.json() == {"recorded": 2} and service.features(1)["e_total"] == 5
    assert post(service, "/v1/events/events", rows=[{"v": 1}]).status_code == 400
    assert post(service, "/v1/events/other", rows=[]).status_code == 404
    service.kill()

    columns = {"ts": "timestamp", "w": {"type": "float", "path": "v"}, "new": "string"}
    reduce = "sum(w) as total, count(new) as n"
    project.graph(events_graph("push://", columns, reduce, date_key="ts"))
    assert project.snapshot("--rebuild", "events", cut="2100-01-01") == {1: [5.0, 0]}

    columns["w"]["type"] = "bool"
    project.graph(events_graph("push://", columns, "count(w) as n", date_key="ts"))
    assert "would be lost" in project.refusal("ingest", "--rebuild", "events")


def test_a_rebuild_keeps_recorded_events_in_their_places(project):
    open_payments(project, closed="right")
    service = project.serve()
    served = record(service, LATER, {**LATER, "id": 6})
    project.write("payments.csv", "6,17,a,2025-01-05,16\n", "a")
    eventually(lambda: service.node("payments")["records"] == 7)
    service.stop()
    for arguments in ([], ["--rebuild", "payments"], ["--rebuild", "payments"]):
        project.run("ingest", *arguments)
        assert exported(project, "--from", "2025-01-05") == as_exported(served)


def test_the_source_s_copy_of_a_recorded_row_counts_once(project):
    columns = {"id": "int", "ts": "timestamp", "v": "int"}
    project.graph(events_graph("a.csv", columns, "count(*) as n", date_key="ts", primary_key="id"))
    project.write("a.csv", "id,k,ts,v\n")
    service = project.serve()
    row = {"id": 1, "k": 7, "ts": "2025-01-01"}
    assert "column v" in post(service, "/v1/events/events", rows=[row]).json()["error"]
    assert post(service, "/v1/events/events", rows=[{**row, "v": 3}]).status_code == 200
    project.write("a.csv", "1,7,2025-01-01,3\n", "a")
    eventually(lambda: service.node("events")["records"] == 2)
    assert service.features(7)["e_n"] == 1


def test_a_row_that_could_hide_its_source_s_later_ones_is_refused(project):
    project.graph(table_graph("a.csv", {"v": "int"}))
    project.write("a.csv", "id,v\n1,1\n")
    response = post(project.serve(), "/v1/events/things", rows=[{"id": 1, "v": 2}])
    assert response.status_code == 400 and "version_key" in response.text


def test_a_query_takes_dates_and_no_cut(project):
    open_payments(project)
    service = project.serve()
    ask = {"sql": "select * from features", "from": "2025-01-04"}
    assert histories(post(service, "/v1/query", **ask).json()["rows"]) == {4: HISTORIES[4]}
    assert post(service, "/v1/query", **ask, cut="2025-01-04").status_code == 400
    assert service.http.get("/v1/features?key=4&cut=2025-01-04").status_code == 400
    assert histories([service.features(4)]) == {4: HISTORIES[4]}


def test_each_snapshot_has_the_events_since_the_one_before(project):
    schedule = {"to": "out", "every": "2d", "from": "2025-01-03", "format": "jsonl"}
    fails = "case when id = 4 then shop::int + card_n end as floor"
    open_payments(project, {"post_join_annotations": fails}, snapshots=schedule)
    project.write("payments.csv", "5,1,a,2025-01-05,1\n6,1,a,2025-01-06,1\n", "a")
    service = project.serve()
    eventually(lambda: len(service.events("snapshot_written")) == 2)
    files = sorted((project.folder / "out/features").glob("*/rows.jsonl"))
    found = [histories(map(json.loads, path.read_text().splitlines())) for path in files]
    assert found == [{1: HISTORIES[1], 2: HISTORIES[2]}, {3: HISTORIES[3]}]
    assert service.get("/v1/status")["snapshots"]["skipped"] == 1


def test_a_retry_keeps_the_date_that_the_service_gave(project):
    open_payments(project)
    service = project.serve()
    served = [record(service, {"id": key, "card": 1})[0] for key in (7, 8, 7)]
    assert served[0] == served[2] and served[1]["card_n"] == 1
    assert exported(project, "--from", served[0]["pay_ts"]) == as_exported(served)


def test_concurrent_retries_of_an_undated_row_count_once(project):
    columns = {"id": "int", "ts": "timestamp", "v": "string"}
    project.graph(
        events_graph("push://", columns, "count(*) as n", date_key="ts", primary_key="id")
    )
    service = project.serve()

    def send(number):
        row = {"id": number // 8, "k": 1, "v": "ab"[number % 2]}
        return post(service, "/v1/events/events", rows=[row]).status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(send, range(80))) == {200}
    assert service.features(1)["e_n"] == 20


def test_the_answer_has_the_source_s_values_if_it_came_first(project):
    open_payments(project)
    served = record(project.serve(), {**LATER, "id": 4, "card": 18})
    assert as_exported(served) == exported(project, "--from", "2025-01-04")


def test_recorded_rows_do_not_leave_with_their_node_unasked(project):
    graph = open_payments(project)
    service = project.serve()
    record(service, LATER)
    service.stop()
    project.graph(json.dumps(graph).replace("payments", "paid").replace("paid.csv", "payments.csv"))
    assert "--rebuild payments" in project.refusal("ingest", status=2)
    assert 5 in exported(project)
    project.run("ingest", "--rebuild", "payments")
    assert histories(project.rows("export")) == HISTORIES


def test_a_rebuild_cannot_bring_back_recorded_rows_that_retention_dropped(project):
    open_payments(project, {"source": "push://", "retention": "31d"})
    project.limits = {"tail_rows": 0}
    service = project.serve()
    days = [f"2025-{month:02}-{day:02}" for month in (1, 2, 3) for day in range(1, 29)]
    record(service, *({**LATER, "id": key, "ts": day} for key, day in enumerate(days)))
    service.stop()
    project.run("ingest")
    said = project.refusal("export", status=2)
    assert "--from" in said and "--rebuild" not in said
    open_payments(project, {"source": "push://"})
    project.run("ingest", "--rebuild", "payments")
    assert project.refusal("export", status=2) == said


def test_record_in_the_address_is_not_passed_over(project):
    open_payments(project)
    assert post(project.serve(), "/v1/features?record=true", rows=[LATER]).status_code == 400
