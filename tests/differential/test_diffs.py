"""On random changes to random graphs, `diff` reports what differs between two stores' exports.

SEEDS=FIRST:END draws others than the usual ones.
"""

import json
import os

import pytest

from tests.differential.graph_changes import draw_change
from tests.differential.records import draw_key_part
from tests.differential.shared_trial import FILES, EventTrial, SharedTrial
from tests.differential.trial import draw_limits, key_text
from tests.support.diffs import assert_reports_differences

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:4").split(":")))


def is_valid(project, graph):
    project.graph(graph)
    return project.attempt("plan").returncode == 0


def draw_graphs(trial):
    """Two that are a few changes apart. Either may be the store's."""
    first = changed = trial.model.graph(lambda node: f"{node.name}/*.jsonl")
    for _ in range(trial.rng.choice([2, 4, 6])):
        drawn = (draw_change(trial.rng, changed) for _ in range(99))
        changed = next(each for each in drawn if each != changed and is_valid(trial.project, each))
    return (first, changed) if trial.rng.random() < 0.75 else (changed, first)


def draw_slice(trial, old, new):
    """The options for the store, and those for the request."""
    if old.get("entity") != new.get("entity"):
        return [], []
    kinds = [trial.parent.columns[name] for name in trial.model.entity or trial.parent.key]
    keys = [[draw_key_part(trial.rng, kind, len(kinds)) for kind in kinds] for _ in range(5)]
    listed = [f"--slice-key={key_text(key)}" for key in keys]
    sliced = ["--slice-percent=60"]
    return trial.rng.choice([([], [])] * 3 + [([], sliced), ([], listed), (sliced, [])])


@pytest.mark.parametrize("kind", [SharedTrial, EventTrial])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_diff_reports_what_differs_between_two_exports(project, kind, seed):
    trial = kind(project, seed, asks_duckdb=False)
    old, new = draw_graphs(trial)
    of_store, of_request = draw_slice(trial, old, new)
    flags = [*trial.time_flags(), *of_request, *["--no-labels"] * (trial.rng.random() < 0.2)]
    for number in range(FILES):
        trial.write_files(number)
    exports = []
    for project.store, graph in [("new", new), ("old", old)]:
        project.write(f"{project.store}.yaml", project.graph(graph).read_text())
        project.limits = draw_limits(trial.rng) if graph is old else {}
        project.run("ingest", *of_store)
        exports.append(project.rows("export", *flags))
    project.limits = draw_limits(trial.rng)
    report = json.loads(
        project.run("diff", "new.yaml", "--format=json", "--limit=10000", *flags).stdout
    )
    assert_reports_differences(report, exports[1], exports[0], trial.key_names)
