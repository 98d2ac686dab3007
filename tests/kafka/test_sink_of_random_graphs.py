"""On random graphs, whose days are made seconds, the topic is the export at the round's cut.

SEEDS=0:200 runs other seeds.
"""

import json
import os
import random
import re
import shutil
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.differential.model import Model
from tests.differential.oracle import names
from tests.differential.records import START, draw_records
from tests.differential.trial import TOLERANCE, draw_limits, key_text
from tests.kafka.test_sink import wait_for_round
from tests.support.program import is_same
from tools.service import eventually

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:3").split(":")))
SECOND = timedelta(seconds=1)
PAST = 22 * SECOND  # Of the records' dates, this much lies before the start of a trial.


def repeats_entities(model):
    """A sink refuses such a graph."""
    return any(
        node.role == "expanded" and all(step.role != "reduced" for step in node.path())
        for node in model.nodes
    )


def days_to_seconds(text):
    text = re.sub(r'"(\d+)h"', lambda hours: f'"{int(hours[1]) // 24 + 1}s"', text)
    text = re.sub(r'"(\d+)d"', r'"\1s"', text)
    text = re.sub(r"(_(f|label)\d+_\d+)d", r"\1s", text)
    return text.replace("'3 days'", "'3 seconds'").replace("datediff('hour'", "datediff('second'")


class Trial:
    def __init__(self, project, topic, rng):
        self.project, self.topic, self.rng = project, topic, rng
        self.model = Model(rng)
        self.nodes = [node for node in self.model.nodes if node.has_source]
        self.records = {node: draw_records(rng, node) for node in self.nodes}
        self.timed_filters = {
            node: f"{node.full('ts')} > cut_date - interval '{rng.randint(3, 25)} seconds'"
            for node in self.nodes
            if node.is_dated and not node.as_of_event and rng.random() < 0.15
        }
        # Counts of days either become counts of seconds, or have a midnight during the trial.
        self.midnight = rng.choice([None, PAST + rng.randint(3, 8) * SECOND])
        self.moving = self.find_moving_columns()

    def find_moving_columns(self):
        """The names of those that move with every instant."""
        marks = [r"epoch\(cut_date", "'hour'", *["datediff.'day'"] * (not self.midnight)]
        moving = []
        for node in reversed(self.model.nodes):
            formulas = {node.full(name): each.sql for name, each in node.late_annotations.items()}
            formulas |= {each.column.name: each.theirs for each in node.features}
            for name, sql in formulas.items():
                if re.search("|".join(marks + [rf"\b{other}\b" for other in moving]), sql):
                    moving.append(name)
        return set(json.loads(days_to_seconds(json.dumps(moving))))

    def write_graph(self):
        graph = self.model.graph(lambda node: f"{node.name}.jsonl")
        for node, condition in self.timed_filters.items():
            section = graph["nodes"][node.name]
            section["post_join_filters"] = [*(each.sql for each in node.late_filters), condition]
        text = days_to_seconds(json.dumps(graph))
        if self.midnight:
            shift = f"interval '{-(self.start + self.midnight).timestamp() % 86400:.0f} seconds'"
            text = re.sub(r"(datediff\('day', \w+, cut_date)", rf"\1 + {shift}", text)
        else:
            text = text.replace("datediff('day'", "datediff('second'")
        self.project.graph({**json.loads(text), "sink": {"to": self.topic.source}})

    def begin(self):
        """Writes the graph and half of the records, with times around now."""
        self.start = datetime.now(UTC).replace(microsecond=0) - PAST
        shutil.rmtree(self.project.folder / self.project.store, ignore_errors=True)
        self.write_graph()
        self.written = dict.fromkeys(self.nodes, 0)
        for node in self.nodes:
            self.project.write(f"{node.name}.jsonl", "")
            self.add_records(node, len(self.records[node]) // 2)

    def add_records(self, node, count=1000):
        def as_text(value):
            if isinstance(value, Decimal):
                return str(value)
            since = timedelta(seconds=(value - START).days, microseconds=value.microsecond)
            return (self.start + since).isoformat()

        added = self.records[node][self.written[node] :][:count]
        lines = [json.dumps(record, default=as_text) + "\n" for record in added]
        self.project.write(f"{node.name}.jsonl", "".join(lines), "a")
        self.written[node] += len(added)

    def export(self, cuts):
        """The rows of each cut, by their keys' text."""
        key_names = names(self.model.parent, self.model.parent.key)
        rows = {cut: {} for cut in cuts}
        flags = [f"--cut={cut.isoformat()}" for cut in cuts]
        for row in self.project.rows("export", "--no-labels", *flags):
            rows[cut_of(row)][key_text([row[name] for name in key_names])] = row
        return rows

    def steady_part(self, rows):
        return {
            key: {name: row[name] for name in row.keys() - self.moving - {"cut_date"}}
            for key, row in rows.items()
        }

    def has_something_to_send(self):
        """Whether the other half of the records makes a lasting change to the export."""
        self.begin()
        cut, states = self.start + 100 * SECOND, []
        for _ in range(2):
            self.project.run("ingest")
            states.append(self.steady_part(self.export([cut])[cut]))
            for node in self.nodes:
                self.add_records(node)
        return states[0] != states[1]

    def check(self, service):
        """Returns the steady part of the topic, after a round that saw all that was written."""
        eventually(
            lambda: all(
                service.node(node.name)["records"] == count for node, count in self.written.items()
            )
        )
        wait_for_round(service)
        cut, sent = eventually(lambda: rows_after_round(service, self.topic))
        first = min(map(cut_of, sent.values()), default=cut)
        exports = self.export([first + i * SECOND for i in range((cut - first) // SECOND + 1)])
        assert sent.keys() == exports[cut].keys(), f"other keys at {cut}"
        for key, row in sent.items():
            assert row.keys() == exports[cut][key].keys()
            assert not differences(row, exports[cut][key], row.keys() - self.moving - {"cut_date"})
            # A late record changes the past too. If a later round then finds the row as it was
            # sent, it sends nothing.
            assert any(
                not differences(row, rows[key], self.moving & row.keys())
                for later, rows in exports.items()
                if later >= cut_of(row) and key in rows
            ), differences(row, exports[cut_of(row)][key], self.moving & row.keys())
        return self.steady_part(sent)


def cut_of(row):
    return datetime.fromisoformat(row["cut_date"])


def differences(got, wanted, columns):
    pairs = {name: (got[name], wanted[name]) for name in columns}
    return {name: pair for name, pair in pairs.items() if not is_same(*pair, TOLERANCE)}


def rows_after_round(service, topic):
    """The last round's cut and the rows that it left; or None if a tombstone may be a later one."""
    cut = datetime.fromisoformat(service.get("/v1/status")["sink"]["cut"])
    rows = {}
    for message in topic.whole_messages():
        key, row = message.key().decode(), message.value() and json.loads(message.value())
        if not row and message.timestamp()[1] >= (cut + SECOND).timestamp() * 1000:
            return None
        if not row or cut_of(row) <= cut:
            rows[key] = row
    return cut, {key: row for key, row in rows.items() if row}


def run_trial(project, topic, seed):
    rng = random.Random(seed)
    trial = Trial(project, topic, rng)
    while repeats_entities(trial.model) or not trial.has_something_to_send():
        trial = Trial(project, topic, rng)
    project.limits = {**draw_limits(rng), "timer_cuts": rng.choice([2, 100])}
    trial.begin()
    service = project.serve()
    states = [trial.check(service)]
    for step in range(3):
        trial.add_records(rng.choice(trial.nodes), rng.choice([0, 1, 3, 20]))
        if step == 1:
            service.kill()
            service = project.serve()
        states.append(trial.check(service))
    for node in trial.nodes:
        trial.add_records(node)
    # The records that change it may be dated a little later, but some do.
    for _ in range(100):
        states.append(trial.check(service))
        if any(state != states[0] for state in states):
            return
    raise AssertionError("no row of this graph changed")


@pytest.mark.parametrize("seed", SEEDS)
def test_on_random_trees_the_topic_is_the_export_at_its_cut(project, new_topic, seed):
    run_trial(project, new_topic(2), seed)
