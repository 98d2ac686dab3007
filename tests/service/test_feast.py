"""Lookups in the JSON of Feast's feature server. tests/feast/ has the checks with Feast itself."""

import subprocess
from datetime import datetime

import pytest

from tests.support.program import ROOT, events_graph, is_same, table_graph
from tests.support.served_log import logged_rows, replay, verdicts, wait_until_logged
from tests.support.visitors import GUEST_TOKEN, TOKEN, UNKNOWN_KEY, Visitors

PATH = "/get-online-features"


def ask(service, features, entities, **more):
    response = service.http.post(PATH, json={"features": features, "entities": entities, **more})
    assert response.status_code == 200, response.text
    return response.json()


def columns(answer, part="values"):
    names = answer["metadata"]["feature_names"]
    return {name: result[part] for name, result in zip(names, answer["results"], strict=True)}


def refusal(service, body, status=400):
    response = service.http.post(PATH, json=body)
    assert response.status_code == status, response.text
    return response.json()["error"]


def test_lookups_have_their_values_roles_and_log(project):
    visitors = Visitors(project)
    service = project.serve("--token-file", "tokens")
    body = {"features": ["customers:ord_n"], "entities": {"id": [7]}}
    refusal(service, body, 401)
    service.http.headers["Authorization"] = f"Bearer {GUEST_TOKEN}"
    assert "may not read ord_n" in refusal(service, body)
    assert list(columns(ask(service, ["customers:cust_name"], {"id": [7]}))) == ["id", "cust_name"]
    service.http.headers["Authorization"] = f"Bearer {TOKEN}"

    # So many keys make a heavy lookup, which leaves the event loop.
    for keys in ([], visitors.keys[::-1], visitors.keys * 10):
        answer = ask(service, visitors.references, {"other": [1], "cust_id": keys})
        assert is_same(columns(answer), {"cust_id": keys, **visitors.served(keys)}, 0)
    assert answer["age"] >= 0

    names = ["ord_spend", "cust_id", "ord_n"]
    answer = ask(
        service,
        [f"customers:{name}" for name in names],
        {"id": ["7", UNKNOWN_KEY]},
        cut="2024-01-01",
        full_feature_names=True,
        include_feature_view_version_metadata=True,
        a_later_switch=False,
    )
    assert answer["metadata"] == {
        "feature_names": ["id", *(f"customers__{name}" for name in names)],
        "feature_view_metadata": [{"name": "customers"}],
    }
    assert list(columns(answer).values()) == [["7", 999], [None, None], [7, 999], [0, 0]]
    assert columns(answer, "statuses")["customers__ord_spend"] == ["PRESENT", "NOT_FOUND"]
    assert columns(answer, "statuses")["customers__ord_n"] == ["PRESENT", "PRESENT"]
    assert columns(answer, "event_timestamps")["customers__ord_n"] == ["2024-01-01T05:00:00Z"] * 2

    for reason, change in {
        "needs `features`": {"features": []},
        "must be text": {"features": [1]},
        "write customers:FEATURE": {"features": ["orders:ord_n"]},
        "twice": {"features": ["customers:ord_n"] * 2},
        'mean "ord_n"': {"features": ["customers:ord_m"]},
        "case matters": {"features": ["customers:ORD_N"]},
        "is a label": {"features": ["customers:ord_next"]},
        "feature service": {"feature_service": "churn"},
        "unknown parameter": {"a_later_switch": True},
        "true or false": {"full_feature_names": "yes"},
        "join key id, or cust_id": {"entities": {"product_id": [1]}},
        "needs a list": {"entities": [7]},
        "entity 2: id must be": {"entities": {"id": [1, None]}},
        "entity 1: id must be": {"entities": {"id": [1.5]}},
        "is not an int": {"entities": {"id": ["x"]}},
        "10000 keys": {"entities": {"id": [1] * 10001}},
    }.items():
        assert reason in refusal(service, body | change)

    count = 1 + 11 * len(visitors.keys) + 2
    wait_until_logged(service, count)
    assert [row.get("role") for row in logged_rows(project)[:2]] == ["guest", None]
    service.stop()
    assert verdicts(replay(project)) == {"equal": count}


def test_a_key_of_several_parts(project):
    project.write("things.csv", "shop,id,at\na|b,1,1969-12-31 23:59:59.5\na\\,1,1970-01-02\n")
    columns_of_things = {"shop": "string", "at": "timestamp"}
    project.graph(table_graph("things.csv", columns_of_things, primary_key=["shop", "id"]))
    service = project.serve()
    entities = {"id": [1, 1, 1], "t_shop": ["a\\", "a", "a|b"]}
    assert columns(ask(service, ["things:t_at"], entities)) == {
        **entities,
        "t_at": [86400, None, -1],
    }
    uneven = {"features": ["things:t_at"], "entities": {**entities, "id": [1]}}
    assert "differ in length" in refusal(service, uneven)


def test_a_slice_and_the_size_of_an_answer_are_kept_to(project):
    project.write("things.csv", f"id,text\n1,{'x' * 2000}\n2,y\n")
    project.graph(table_graph("things.csv", {"text": "string"}))
    service = project.serve("--slice-keys", 1)
    body = {"features": ["things:t_text"], "entities": {"id": [2]}}
    usual = service.http.get("/v1/features?key=2")
    assert refusal(service, body, usual.status_code) == usual.json()["error"]
    assert "16 MiB" in refusal(service, body | {"entities": {"id": [1] * 10000}})


@pytest.mark.parametrize("reason", ["has one for each event", "expands its parent"])
def test_a_graph_must_have_one_row_for_each_entity(project, reason):
    project.write("rows.csv", f"id,k,at\n1,1,{datetime(2024, 1, 1)}\n")
    graph = table_graph("rows.csv", {"at": "timestamp"}, date_key="at") | {"grain": "event"}
    if "expands" in reason:
        graph = events_graph("rows.csv", {"id": "int"}, None)
        del graph["nodes"]["events"]["reduce"]
        graph["edges"][0]["reduce"] = False
    project.graph(graph)
    assert reason in refusal(
        project.serve(), {"features": ["things:t_id"], "entities": {"id": [1]}}
    )


@pytest.mark.peers
def test_with_feast_itself(tmp_path):
    """Feast has an environment of its own, since it wants older libraries."""
    command = [ROOT / ".cache/feast/bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    checks = ["tests/feast/checks.py", "--basetemp", tmp_path]
    done = subprocess.run([*command, *checks], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
