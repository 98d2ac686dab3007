"""Event graphs and shared rows, from the command line. Random ones are in tests/differential."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.payments import HEADER, HISTORIES, ROWS, histories, open_payments


@pytest.fixture
def payments(project):
    graph = open_payments(project)
    project.run("ingest")
    return graph


def score(project, **request):
    return histories(project.rows("get", "--row", json.dumps(request)))


def test_dates_choose_events_and_include_both_ends(project, payments):
    chosen = project.rows("export", "--from", "2025-01-02", "--to", "2025-01-03")
    assert histories(chosen) == {key: HISTORIES[key] for key in (2, 3)}
    assert "own date" in project.refusal("export", "--cut", "2025-01-02", status=2)
    assert "own date" in project.refusal("get", "--cut", "2025-01-02", 1, status=2)


def test_a_request_is_never_in_its_own_history(project, payments):
    assert score(project, card=17, shop="a", ts="2025-01-05") == {None: [3, 13.0, 3]}
    assert score(project, id=1, card=17, shop="a", ts="2025-01-05") == {1: [2, 12.0, 2]}
    assert score(project, card=17, ts="2025-01-05") == {None: [3, 13.0, 0]}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('{"card": "x"}', ["row 1", "card", "not an int"]),
        ('{"crad": 17, "shop": "a"}', ["crad", 'did you mean "card"']),
        ('{"card": 17, "when": "2025-01-05"}', ["when", '"ts": null']),
        ('{"card": 17', ["not JSON"]),
        ("[1]", ["JSON object"]),
    ],
)
def test_a_bad_request_says_what_is_wrong(project, payments, row, words):
    said = project.refusal("get", "--row", row, status=2)
    assert all(word in said for word in words), said


def test_a_request_s_date_may_be_called_cut_date_and_a_spine_with_none_is_named(project, payments):
    assert score(project, card=17, shop="a", cut_date="2025-01-05") == {None: [3, 13.0, 3]}
    project.write("spine.csv", "card,when\n17,2025-01-05\n")
    said = project.refusal("export", "--spine", "spine.csv", status=2)
    assert "no ts" in said and '"when"' in said, said


@pytest.mark.parametrize("spine", ["card,shop\n17,a\n", "card,shop,ts,note\n17,a,,2025-01-01\n"])
def test_a_spine_s_request_with_no_date_is_cut_now(project, payments, spine):
    project.write("spine.csv", spine)
    before = datetime.now(UTC)
    [row] = project.rows("export", "--spine", "spine.csv")
    assert before <= datetime.fromisoformat(row["cut_date"]) <= datetime.now(UTC)


def test_an_event_cannot_look_up_its_own_label(project):
    graph = open_payments(project, {"labels": ["amount"]})
    graph["nodes"]["by_card"]["reduce"] = "count(*) as n"
    graph["nodes"]["own"] = {"rows": "payments", "prefix": "own", "known_key": "ts"}
    graph["edges"].append(
        {"from": "payments.id", "to": "own.id", "reduce": False, "as_of": "event"}
    )
    project.graph(graph)
    assert "its own label" in project.refusal("plan", status=2)


@pytest.mark.parametrize("spine", ["id\n4\n2\n", "id,bad\n4,1\n2,0\n"])
def test_a_spine_of_keys_names_stored_events(project, spine):
    graph = open_payments(project, {"labels": ["bad"]})
    graph["nodes"]["payments"]["columns"]["bad"] = {"type": "int", "optional": True}
    project.graph(graph)
    project.run("ingest")
    project.write("spine.csv", spine)
    rows = project.rows("export", "--spine", "spine.csv")
    assert list(histories(rows).items()) == [(key, HISTORIES[key]) for key in (4, 2)]


def test_a_spine_with_a_space_after_each_comma_is_read_as_a_source_is(project, payments):
    project.write("spine.csv", "id, card, shop, ts\n9, 17, a, 2025-01-05\n")
    assert histories(project.rows("export", "--spine", "spine.csv")) == {9: [3, 13.0, 3]}


def test_a_query_picks_from_the_events(project, payments):
    rows = project.rows("query", "select pay_id from features where card_n > 0", "--to=2025-01-03")
    assert [row["pay_id"] for row in rows] == [3]


def test_a_correction_moves_an_event_to_another_history(project, payments):
    project.write("payments.csv", "1,18,b,2025-01-01,16\n", "a")
    project.run("ingest")
    wanted = {1: [0, None, 0], 2: [1, 16.0, 0], 3: [0, None, 1], 4: [1, 4.0, 1]}
    assert histories(project.rows("export")) == wanted
    assert [node["rows"] for node in project.status()["nodes"]] == [4, 4, 4]
    project.run("verify")


def test_a_new_key_is_built_from_the_stored_rows(project, payments):
    payments["nodes"]["by_shop"]["reduce"] = "count(*) as n, max(amount) as most"
    payments["nodes"]["pairs"] = {"rows": "payments", "prefix": "p", "reduce": "count(*) as n"}
    payments["edges"].append(
        {"from": ["payments.card", "payments.shop"], "to": ["pairs.card", "pairs.shop"]}
    )
    project.graph(payments)
    assert "read 0 new records" in project.run("ingest").stderr
    [row] = project.rows("get", 4)
    assert (row["p_n"], row["shop_most"]) == (1, 2.0)


def test_a_sliced_store_has_other_entities_in_its_histories(project):
    open_payments(project, entity="card")
    project.run("ingest", "--slice-keys", 17)
    assert histories(project.rows("export")) == {key: HISTORIES[key] for key in (1, 3, 4)}
    assert "slice" in project.refusal("get", "--row", '{"card": 18}', status=2)
    project.run("ingest", "--slice-percent", 100)
    assert histories(project.rows("export")) == HISTORIES


def test_retention_refuses_the_events_whose_history_it_dropped(project):
    open_payments(project, {"retention": "31d"})
    days = "".join(f"{10 + day},17,a,2025-02-{day:02},1\n" for day in range(1, 29))
    project.write("payments.csv", HEADER + ROWS + days)
    project.limits = {"tail_rows": 0}
    project.run("ingest")
    assert "--from" in project.refusal("export", status=2)
    assert histories(project.rows("export", "--from", "2025-02-28")) == {38: [27, 27.0, 27]}


def test_a_parent_with_no_source_has_only_requests(project):
    graph = open_payments(project)
    source = graph["nodes"]["payments"].pop("source")
    table = {**graph["nodes"]["payments"], "source": source, "prefix": "card"}
    graph["nodes"]["by_card"] = {**table, "reduce": "count(*) as n, sum(amount) as spend"}
    graph["nodes"]["by_shop"]["rows"] = "by_card"
    project.graph(graph)
    project.run("ingest")
    assert score(project, card=17, shop="a", ts="2025-01-05") == {None: [3, 13.0, 3]}
    assert "--spine" in project.refusal("export", status=2)


def test_pushdown_refuses_events_by_name(project, payments):
    said = project.refusal("plan", "--format", "sql", "--dialect", "duckdb", status=2)
    assert "grain: event" in said


def test_an_index_adds_no_read_of_the_source(project, payments):
    assert project.run("plan").stdout.count("payments.csv") == 1
