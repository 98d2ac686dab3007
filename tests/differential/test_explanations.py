"""On random graphs, `explain` gives the value of an export, and just the rows that made it.

SEEDS=FIRST:END draws others than the usual ones.
"""

import os

import pytest

from tests.differential.explanations import Explanations
from tests.differential.shared_trial import EventTrial, SharedTrial

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:2").split(":")))


@pytest.mark.parametrize("kind", [SharedTrial, EventTrial])
@pytest.mark.parametrize("seed", SEEDS)
def test_it_lists_just_the_rows_that_duckdb_counts(project, kind, seed):
    trial = kind(project, seed)
    trial.ingest()
    explanations = Explanations(trial)
    cells = explanations.draw_cells(4)
    for cell in cells:
        assert explanations.check(*cell)

    hidden = trial.rng.choice(trial.model.nodes[1:]).name
    graph = trial.model.graph(lambda node: f"{node.name}/*.jsonl")
    graph["nodes"][hidden]["roles"] = ["insider"]
    project.graph(graph)
    project.store, project.limits = "sliced", {}
    project.run("ingest", "--slice-percent=70")
    for cell in cells:
        report = explanations.check(*cell, "--role=outsider")
        assert not report or hidden not in [each["node"] for each in report["nodes"]]
