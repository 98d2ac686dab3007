"""A quarantined record is kept whole, so few may see it, and it can be erased."""

import json

import pytest

import cutline
from tests.support.program import events_graph
from tests.system.test_upkeep import files_holding
from tools.service import eventually

CARD = "4111-9876-QZXJ"


def quarantining(project, **more):
    graph = events_graph("a.jsonl", {"x": "int"}, "sum(x) as x", on_error="quarantine", **more)
    project.graph(graph)
    add(project, 1, "many")
    return graph


def add(project, *values):
    lines = [json.dumps({"k": 1, "x": value, "card": CARD}) + "\n" for value in values]
    project.write("a.jsonl", "".join(lines), "a")


@pytest.mark.parametrize("is_running", [False, True])
def test_clearing_erases_the_bytes_and_reading_goes_on(project, is_running):
    quarantining(project)
    service = project.serve() if is_running else None
    add(project, "few", 2)
    if not service:
        project.run("ingest")
    eventually(lambda: len(project.rows("rejects")) == 2)
    assert files_holding(project, CARD)
    assert project.run("rejects", "--clear").stdout == "erased 2 quarantined records\n"
    eventually(lambda: not files_holding(project, CARD))
    assert not project.rows("rejects") and project.status()["nodes"][1]["rejects"] == 0

    add(project, 4, "some")
    if service:
        eventually(lambda: service.node("events")["rejects"] == 1)
        service.wait_for("rejects_cleared")
        service.kill()
    assert project.snapshot("--retry-rejects") == {1: [7]}
    assert [row["where"] for row in project.rows("rejects")] == ["a.jsonl:6"]
    project.run("verify")


def test_clearing_reaches_those_of_a_node_that_has_left_the_graph(project):
    graph = quarantining(project)
    project.run("ingest")
    graph["nodes"]["other"] = {**graph["nodes"].pop("events"), "source": "b.jsonl"}
    graph["edges"][0]["to"] = "other.k"
    project.graph(graph)
    project.write("b.jsonl", '{"k": 1, "x": 1}\n')
    project.run("ingest")
    assert files_holding(project, CARD)
    assert project.run("rejects", "--clear").stdout == "erased 1 quarantined record\n"
    assert not files_holding(project, CARD)
    assert project.run("rejects", "--clear").stdout == "erased 0 quarantined records\n"


def test_clearing_makes_no_store_and_lists_nothing(project):
    assert "store" in project.attempt("rejects", "--clear").stderr
    assert not (project.folder / "store").exists()
    quarantining(project)
    project.run("ingest")
    assert "does not apply" in project.refusal("rejects", "--clear", "-o", "kept.csv", status=2)
    assert len(project.rows("rejects")) == 1


def test_only_a_role_that_may_read_every_node_sees_them(project):
    graph = quarantining(project, roles=["risk", "sales"])
    graph["nodes"]["claims"] = {**graph["nodes"]["events"], "prefix": "c", "roles": ["risk"]}
    graph["edges"].append({"from": "things.id", "to": "claims.k"})
    project.graph(graph)
    project.write("tokens", f"{'a' * 32}\n{'b' * 32} sales\n")
    service = project.serve("--token-file", "tokens")
    assert CARD in project.rows("rejects", "--role", "risk")[0]["record"]
    assert "may not read claims" in project.refusal("rejects", "--role", "sales", status=2)
    with cutline.Session(project.folder / "store") as session:
        assert session.rejects(role="risk").to_arrow().num_rows == 2
        with pytest.raises(cutline.RequestError, match="every node"):
            session.rejects(role="sales")
    for path in ("/v1/status", "/metrics"):
        answers = [
            service.http.get(path, headers={"Authorization": f"Bearer {letter * 32}"})
            for letter in "ab"
        ]
        assert [each.status_code for each in answers] == [200, 403]
        assert CARD not in answers[0].text
    assert CARD not in service.log() + project.run("status", "--format", "json").stdout
