"""Random trees, names, files, arrival orders, commit points and restarts, against DuckDB.

SEEDS=FIRST:END draws others than the usual ones, and sweep.py checks many more cheaply.
"""

import os

import pytest

from tests.differential.shared_trial import EventTrial, SharedTrial
from tests.differential.trial import Trial, assert_same_rows
from tests.support.program import is_same

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:12").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_of_asking_agrees_with_duckdb(project, seed):
    trial = Trial(project, seed)
    trial.ingest()
    got = trial.export()
    assert_same_rows(got, trial.wanted)
    again = trial.export()
    assert is_same([list(row.values()) for row in again], [list(row.values()) for row in got])
    for check in trial.other_checks():
        check()


@pytest.mark.parametrize("kind", [SharedTrial, EventTrial])
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_shared_rows_events_and_requests_agree_with_duckdb(project, kind, seed):
    trial = kind(project, seed)
    trial.ingest()
    for check in [trial.check_export, *trial.other_checks()]:
        check()
