"""Random trees under a running service, which is killed on the way, against DuckDB."""

import os

import pytest

from tests.differential.records import draw_deliveries
from tests.differential.trial import Trial, assert_same_rows, draw_limits, key_text
from tools.service import eventually

SEEDS = range(*map(int, os.environ.get("SEEDS", "100:108").split(":")))


def serve_all_records(trial):
    project, rng = trial.project, trial.rng
    for node in trial.nodes:
        (project.folder / node.name).mkdir()
    for pieces in draw_deliveries(rng, trial.records, trial.nodes, 3):
        project.limits = {**draw_limits(rng), "follow_ms": 5}
        for service in project.services:
            service.kill()
        service = project.serve()
        for name, piece in pieces:
            project.write(name, piece, "a")
    for name, records in trial.records.items():
        count = len(records)
        eventually(lambda name=name, count=count: service.node(name)["records"] == count)
    return service


def query(service, cuts, **more):
    asked = {"sql": "select * from features", "cut": [str(cut) for cut in cuts], **more}
    return service.http.post("/v1/query", json=asked).json()["rows"]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_served_agrees_with_duckdb(project, seed):
    trial = Trial(project, seed)
    service = serve_all_records(trial)
    assert_same_rows(query(service, trial.cuts), trial.wanted)
    trial.check_lookups(
        lambda cut, keys: service.get("/v1/features", key=keys, cut=str(cut))["rows"]
    )

    forgotten = {key_text(trial.draw_key()) for _ in range(2)}
    project.run("forget", "--", *forgotten)
    others = [row for row in trial.wanted if trial.key_of(row) not in forgotten]
    assert_same_rows(query(service, trial.cuts), others)
    service.stop()
    project.run("verify")
    assert_same_rows(trial.export(), others)
