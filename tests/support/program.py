"""Runs the built program as a user would."""

import json
import math
import os
import subprocess
from pathlib import Path

import yaml

from tools.service import Service
from tools.workbench import Workbench

ROOT = Path(__file__).resolve().parents[2]
RELEASE_PROGRAM = ROOT / "build" / "cutline"
SANITIZED_PROGRAM = ROOT / "build" / "sanitized" / "cutline"
PROGRAM = Path(os.environ.get("CUTLINE_PROGRAM", RELEASE_PROGRAM)).resolve()


class Project:
    """A folder with a graph, its files and a store."""

    def __init__(self, folder):
        self.folder = folder
        self.program = PROGRAM
        self.store = "store"
        self.limits = {}
        self.variables = {}
        self.services = []

    def write(self, name, content, mode="w"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode + "b") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
        return path

    def graph(self, graph):
        text = graph if isinstance(graph, str) else yaml.safe_dump(graph, sort_keys=False)
        return self.write("graph.yaml", text)

    def environment(self):
        limits = ",".join(f"{name}={value}" for name, value in self.limits.items())
        return {**os.environ, "CUTLINE_TEST_LIMITS": limits, **self.variables}

    def command(self, verb, *arguments):
        graph = ["graph.yaml"] if verb in ("plan", "ingest", "run") else []
        store = [] if verb in ("plan", "discover") else ["--store", self.store]
        return [str(part) for part in (self.program, verb, *graph, *store, *arguments)]

    def start(self, verb, *arguments, **how):
        return subprocess.Popen(
            self.command(verb, *arguments), cwd=self.folder, env=self.environment(), **how
        )

    def serve(self, *arguments, until="ready"):
        """Starts a service, which the `project` fixture ends."""
        self.limits = {"follow_ms": 50, **self.limits}
        service = Service(self.command("run", *arguments), self.folder, self.environment())
        self.services.append(service)
        if until:
            service.wait_for(until)
        return service

    def open_workbench(self, *arguments, command=None):
        """Starts `cutline ui`, which the `project` fixture ends."""
        command = [*(command or [self.program]), "ui", *map(str, arguments)]
        variables = {**self.environment(), "TMPDIR": str(self.folder / "temporary")}
        (self.folder / "temporary").mkdir(exist_ok=True)
        for name in {"DISPLAY", "WAYLAND_DISPLAY"} - self.variables.keys():
            variables.pop(name, None)
        self.services.append(Workbench(command, self.folder, variables))
        return self.services[-1]

    def end_services(self):
        try:
            for service in self.services:
                if service.process.poll() is None:
                    service.stop()
        finally:
            for service in self.services:
                service.kill()

    def attempt(self, verb, *arguments, timeout=300, **how):
        return subprocess.run(
            self.command(verb, *arguments),
            cwd=self.folder,
            env=self.environment(),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            **how,
        )

    def run(self, verb, *arguments, status=0, **how):
        done = self.attempt(verb, *arguments, **how)
        assert done.returncode == status, done.stderr
        return done

    def refusal(self, verb, *arguments, status=1):
        return self.run(verb, *arguments, status=status).stderr

    def rows(self, verb, *arguments):
        formats = [] if verb == "get" else ["--format", "jsonl"]
        return [
            json.loads(line)
            for line in self.run(verb, *formats, *arguments).stdout.split("\n")[:-1]
        ]

    def status(self):
        return json.loads(self.run("status", "--format", "json").stdout)

    def snapshot(self, *arguments, cut="2030-01-01"):
        """Ingests, and returns each entity's other columns by its key."""
        self.run("ingest", *arguments)
        rows = [list(row.values()) for row in self.rows("export", "--cut", cut)]
        return {row[1]: row[2:] for row in rows}


def events_graph(source, columns, reduce, key="int", **more):
    """A parent with no source, over one node whose key is `k`."""
    events = {"source": source, "prefix": "e", "columns": {"k": key, **columns}, "reduce": reduce}
    return {
        "parent": "things",
        "nodes": {
            "things": {"prefix": "t", "primary_key": "id", "columns": {"id": key}},
            "events": {**events, **more},
        },
        "edges": [{"from": "things.id", "to": "events.k"}],
    }


def table_graph(source, columns, **more):
    """A parent alone, whose key is `id`."""
    things = {
        "source": source,
        "prefix": "t",
        "primary_key": "id",
        "columns": {"id": "int", **columns},
    }
    return {"parent": "things", "nodes": {"things": {**things, **more}}}


def is_same(got, wanted, tolerance=1e-9):
    if isinstance(wanted, list) and isinstance(got, list):
        return len(got) == len(wanted) and all(
            is_same(a, b, tolerance) for a, b in zip(got, wanted, strict=True)
        )
    if isinstance(wanted, dict) and isinstance(got, dict):
        return list(got) == list(wanted) and is_same(
            list(got.values()), list(wanted.values()), tolerance
        )
    if isinstance(wanted, float) and isinstance(got, float):
        return math.isclose(got, wanted, rel_tol=tolerance, abs_tol=tolerance)
    return type(got) is type(wanted) and got == wanted
