"""Random trees under a running service, which is killed and reloaded on the way, against DuckDB."""

import os
import signal
from functools import partial

import pytest

from tests.differential.sources import Log
from tests.differential.trial import Trial, assert_same_rows, draw_limits, key_text
from tools.service import eventually

SEEDS = range(*map(int, os.environ.get("SEEDS", "100:108").split(":")))


def has_read(project, name, source, rounds):
    """A rotated log whose records repeat by chance looks like a backup, so the service asks."""
    status = project.services[-1].node(name)
    if isinstance(source, Log) and "If that is a backup" in str(status):
        project.services[-1].kill()
        project.serve(f"--keep-both={name}", until="started")
        return False
    return status["records"] == sum(source.counts[:rounds])


def wait_for_records(trial, rounds):
    for node, source in trial.sources.items():
        eventually(partial(has_read, trial.project, trial.naming.node(node), source, rounds))


def change_files_in_a_reload(trial, round_):
    """What the service reads meanwhile has to reach the copy that is being built."""
    service = trial.project.services[-1]
    trial.project.write("graph.yaml", "\n# The same graph in other words.\n", "a")
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: list(trial.project.folder.glob("store/reload.*/db")), pause=0.002)
    trial.change_files(round_)
    eventually(lambda: service.events("reloaded") or service.events("reload_refused"))
    assert not service.events("reload_refused")


def serve_all_records(trial, reloads):
    """A round's files are read before the next may rename or delete them, by a new service."""
    project = trial.project
    trial.write_graph(0)
    for source in trial.sources.values():
        (project.folder / source.folder).mkdir()
    for round_ in range(trial.rounds):
        project.limits = {**draw_limits(trial.rng), "follow_ms": 5}
        for service in project.services:
            service.kill()
        project.serve(until="started")
        wait_for_records(trial, round_)
        change_files_in_a_reload(trial, round_) if reloads else trial.change_files(round_)
    wait_for_records(trial, trial.rounds)
    service = project.services[-1]
    service.wait_for("ready")
    return service


def query(trial, service):
    asked = {"sql": "select * from features", "cut": list(map(trial.spell, trial.cuts))}
    if trial.complete_until:
        asked["complete_until"] = trial.spell(trial.complete_until)
    return service.http.post("/v1/query", json=asked).json()["rows"]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_served_agrees_with_duckdb(project, seed):
    trial = Trial(project, seed, is_served=True)
    service = serve_all_records(trial, reloads=seed % 2 == 1)
    # Watermarks, and so labels, follow the records once the service has found no more of them.
    eventually(lambda: assert_same_rows(query(trial, service), trial.wanted) is None)
    trial.check_lookups(lambda cut, keys: service.get("/v1/features", key=keys, cut=cut)["rows"])

    forgotten = trial.draw_keys(2)
    done = project.attempt("forget", "--", *map(key_text, set(forgotten)))
    if done.returncode:
        assert "nothing was erased" in done.stderr
        assert not any(trial.key_of(row) in forgotten for row in trial.wanted)
    others = [row for row in trial.wanted if trial.key_of(row) not in forgotten]
    assert_same_rows(query(trial, service), others)
    service.stop()
    project.run("verify")
    assert_same_rows(trial.export(), others)
