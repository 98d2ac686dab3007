"""Random graphs under a service that is killed on the way. What it served is the truth about each
commit, which replay must find again in a store that has since merged and corrected its rows."""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass

import pytest
import yaml

from tests.differential.shared_trial import EventTrial, SharedTrial, as_json
from tests.differential.test_random_services import wait_for_records
from tests.differential.trial import Trial, draw_limits, key_text, plain
from tests.support.program import is_same
from tests.support.served_log import LOG, late_places, replay, wait_until_logged

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:2").split(":")))
FILES, STEPS = 3, 6


@dataclass
class Served:
    body: dict
    rows: list
    lines: Counter  # How many each file had by then.


class Client:
    """Asks one service after another, and remembers their answers."""

    def __init__(self, project, rng):
        self.project, self.rng = project, rng
        self.served, self.lines, self.logged = [], Counter(), 0

    def restart(self, until="ready"):
        if self.project.services:
            self.wait_for_log()
            self.rng.choice([self.service.kill, self.service.kill, self.service.stop])()
        self.logged = 0
        self.project.limits = {**draw_limits(self.rng), "follow_ms": 5, "request_ms": 120_000}
        self.project.serve(until=until)

    @property
    def service(self):
        return self.project.services[-1]

    def wait_for_log(self):
        wait_until_logged(self.service, self.logged)

    def post(self, body):
        return self.service.http.post("/v1/features", json=body)

    def ask(self, **body):
        response = self.post(body)
        if response.status_code != 200:
            assert response.status_code in (400, 422), response.text
            return
        self.served.append(Served(body, response.json()["rows"], self.lines.copy()))
        self.logged += 1

    def replay(self):
        """The running service and another process must agree, and find every row equal."""
        self.wait_for_log()
        response = self.service.http.post("/v1/replay", json={"limit": 10000}, timeout=120)
        assert response.status_code == 200, response.text
        report = response.json()
        self.project.limits = draw_limits(self.rng)
        assert report.pop("warnings") == []
        assert [each for each in report["differences"] if each["verdict"] == "wrong"] == []
        self.check_again(report)
        assert report["rows"] == len(self.served)
        return report

    def may_round_otherwise(self):
        """A few aggregates do, once the store has merged their rows."""
        graph = (self.project.folder / "graph.yaml").read_text()
        return re.search("skewness|kurtosis|decayed", graph)

    def check_again(self, report):
        again = replay(self.project, "--limit=10000")
        assert again == report or (self.may_round_otherwise() and is_same(again, report))

    def check_changes(self, listed, found):
        if not self.may_round_otherwise():
            assert listed == found
            return
        assert listed.keys() <= found.keys()
        for place, (served, today) in found.items():
            assert is_same(list(listed.get(place, (served, served))), [served, today]), place

    def check_today(self, report):
        """Each row that a new lookup gives otherwise is listed, with its values, and no other."""
        folder = self.project.folder / "served"
        lines = [
            f"{path.name}:{number}"
            for path in sorted(folder.iterdir())
            for number, line in enumerate(path.read_text().split("\n"), 1)
            if line.startswith('{"served_at"')
        ]
        listed = {each["line"]: each for each in report["differences"]}
        for line, served in zip(lines, self.served, strict=True):
            difference = listed.get(line, {"columns": [], "verdict": "equal", "late_records": []})
            today = self.post(served.body)
            if difference["verdict"] == "unknown" or today.status_code != 200:
                continue
            if "record" not in served.body and not is_absent_event(served, today.json()["rows"]):
                self.check_changes(
                    changes_in(difference), changes(served.rows, today.json()["rows"])
                )
            assert bool(difference["late_records"]) == bool(difference["columns"])
            for _, place in late_places(difference) if self.lines else ():
                name, number = place.rsplit(":", 1)
                assert name == "push://" or served.lines[name] < int(number) <= self.lines[name]


def is_absent_event(served, today):
    """Its cut is the time of the lookup."""
    return "keys" in served.body and "cut" not in served.body and not any(r["known"] for r in today)


def changes(then, today):
    padding = [{}] * abs(len(then) - len(today))
    pairs = enumerate(zip(then + padding, today + padding, strict=False))
    return {
        (row, name): (old.get(name), new.get(name))
        for row, (old, new) in pairs
        for name in {*old, *new}
        if not (old and new) or json.dumps(old[name]) != json.dumps(new[name])
    }


def changes_in(difference):
    return {(v["row"], v["column"]): (v["served"], v["today"]) for v in difference["columns"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_trees_over_every_kind_of_file_replay_exactly(project, seed):
    trial = Trial(project, 200 + seed, is_served=True)
    client = Client(project, trial.rng)
    trial.write_graph(0)
    project.write("graph.yaml", yaml.safe_dump(LOG), "a")
    for source in trial.sources.values():
        (project.folder / source.folder).mkdir()
    for round_ in range(trial.rounds):
        client.restart(until="started")
        wait_for_records(trial, round_)
        trial.change_files(round_)
        wait_for_records(trial, round_ + 1)
        for key in trial.draw_keys(10):
            client.ask(
                keys=[key_text(key)], cut=trial.spell(trial.rng.choice(trial.cuts)), stale="ok"
            )
    client.service.wait_for("ready")
    report = client.replay()
    assert {each["cause"] for each in report["causes"]} <= {"rewritten"}
    client.check_today(report)


def deliver(client, trial, step):
    """Each record goes to any file, so that a later one may come first in source order. Some are
    recorded over HTTP before that, and some come twice."""
    rng = trial.rng
    for name, records in trial.records.items():
        end = len(records) * (step + 1) // STEPS
        for record in records[end:][: rng.randint(0, 2)]:
            rows = [json.loads(as_json(record))]
            if trial.has_events and name == trial.parent.name:
                client.ask(rows=rows, record=True)
            else:
                client.service.http.post(f"/v1/events/{name}", json={"rows": rows})
        again = rng.sample(records[:end], min(end, 3))
        for record in records[len(records) * step // STEPS : end] + again:
            path = f"{name}/{rng.randrange(FILES)}.jsonl"
            client.project.write(path, as_json(record) + "\n", "a")
            yield path


def ask_anything(client, trial):
    rng, parent = trial.rng, trial.parent
    if not trial.has_events:
        for row in rng.sample(trial.unfiltered, min(6, len(trial.unfiltered))):
            key = key_text([row[name] for name in trial.key_names])
            client.ask(keys=[key], cut=plain(row["cut_date"]))
        return
    events = trial.records[parent.name]
    for event in rng.sample(events, 4):
        client.ask(keys=[key_text([event[name] for name in parent.key])])
        client.ask(rows=[json.loads(as_json(trial.draw_like(events)))])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [SharedTrial, EventTrial])
def test_shared_rows_and_events_replay_exactly(project, kind, seed):
    trial = kind(project, seed)
    client = Client(project, trial.rng)
    graph = trial.model.graph(lambda node: f"{node.name}/*.jsonl") | LOG
    project.graph(yaml.dump(graph, Dumper=yaml.CSafeDumper, sort_keys=False))
    for name in trial.records:
        project.write(f"{name}/0.jsonl", "")
    for step in range(STEPS):
        if step % 3 == 0:
            client.restart()
        client.lines += Counter(list(deliver(client, trial, step)))
        client.service.wait_for_a_look()
        ask_anything(client, trial)
    report = client.replay()
    assert report["equal"] == report["rows"]
    client.wait_for_log()
    client.service.stop()
    project.run("ingest")  # It merges all that is worth merging.
    client.check_again(report)
    client.logged = 0
    project.serve()
    client.check_today(report)
