"""On random graphs, `explain` gives the value of an export, and just the rows that made it.

SEEDS=FIRST:END draws others than the usual ones.
"""

import os

import pytest

from tests.differential.explanations import Explanations
from tests.differential.shared_trial import EventTrial, SharedTrial

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:3").split(":")))


@pytest.mark.parametrize("kind", [SharedTrial, EventTrial])
@pytest.mark.parametrize("seed", SEEDS)
def test_duckdb_gets_the_value_from_the_listed_rows_alone(project, kind, seed):
    trial = kind(project, seed)
    trial.ingest()
    Explanations(trial).check_some(6)
