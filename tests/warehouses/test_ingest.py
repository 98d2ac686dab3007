"""From a database through the engine."""

import signal
import subprocess
import sys

import pytest
import yaml

import cutline
from cutline.errors import DataError
from tests.support import cases
from tests.support.program import ROOT, events_graph
from tests.warehouses.warehouse import ONE_SERVER

pytestmark = ONE_SERVER
COMMAND = [sys.executable, "-m", "cutline"]
VARIABLES = {"PYTHONPATH": str(ROOT / "python")}
TOTALS = ["count(*) as n", "sum(x) as total"]
DIES_IN_MID_READ = """
import itertools, os, signal
from cutline.__main__ import main
from cutline._connectors.postgres import Postgres

def read(self, reading, whole=Postgres.read):
    yield from itertools.islice(whole(self, reading), 45)
    os.kill(os.getpid(), signal.SIGKILL)

Postgres.read = read
main()
"""


def check_case(warehouse, name):
    case = cases.load(name)
    warehouse.load(case.tables)
    graph = case.with_sources(lambda node: warehouse.uri(node, cursor=cases.POSITION))
    case.check(case.run(graph, warehouse.folder))


@pytest.mark.parametrize("name", cases.NAMES)
def test_a_case_gives_its_values_from_postgres(postgres, name):
    check_case(postgres, name)


@pytest.mark.parametrize("scheme", ["redshift", "snowflake", "databricks"])
def test_a_case_gives_its_values_from_the_others(open_warehouse, scheme):
    check_case(open_warehouse(scheme), cases.NAMES[0])


def stored_records(store):
    with cutline.Session(store, stale=True) as session:
        return sum(node["records"] for node in session.status()["nodes"])


@pytest.mark.parametrize("options", [{}, {"cursor": "day"}], ids=["no cursor", "cursor"])
def test_a_kill_in_mid_read_loses_and_doubles_nothing(postgres, project, options):
    count = 30000
    postgres.run(
        "create table t as select i % 2 as k, i % 1000 as x, i / 7000 as day "
        f"from generate_series(1, {count}) i"
    )
    graph = events_graph(postgres.uri("t", **options), {"x": "int"}, TOTALS)
    project.graph(graph)
    project.variables = VARIABLES
    project.limits = {"source_rows": 500, "commit_ms": 0}
    ingest = subprocess.Popen(
        [sys.executable, "-c", DIES_IN_MID_READ, "ingest", "graph.yaml", "--store", "store"],
        cwd=project.folder,
        env=project.environment(),
    )
    assert ingest.wait() == -signal.SIGKILL
    assert 0 < stored_records(project.folder / "store") < count
    assert postgres.snapshot(graph) == {0: [15000, 15000 * 499], 1: [15000, 15000 * 500]}


def test_a_bad_record_is_read_once_it_is_mended(postgres):
    postgres.run(
        "create table t as select i as id, 1 as k, i::text as x from generate_series(1, 3) i"
    )
    postgres.run("update t set x = 'two' where id = 2")
    graph = events_graph(postgres.uri("t", cursor="id"), {"x": "int"}, TOTALS)
    with pytest.raises(DataError, match=r"t.*\b2\b.*two"):
        postgres.snapshot(graph)
    postgres.run("update t set x = id")
    assert postgres.snapshot(graph) == {1: [3, 6]}


def test_a_slice_widens_and_a_changed_table_is_rebuilt(postgres):
    postgres.run("create table t as select i % 2 as k, i as x from generate_series(1, 5) i")
    graph = events_graph(postgres.uri("t"), {"x": "int"}, TOTALS, filters=["x > 1"])
    assert postgres.snapshot(graph, slice=cutline.EntityFilter([1])) == {1: [2, 8]}
    assert postgres.snapshot(graph, slice=cutline.EntityFilter([0, 1])) == {0: [2, 6], 1: [2, 8]}
    postgres.run("update t set x = 10 where x = 2")
    with pytest.raises(DataError, match="rebuild"):
        postgres.snapshot(graph)
    assert postgres.snapshot(graph, rebuild="events") == {0: [2, 14], 1: [2, 8]}


def test_discover_uses_declared_keys(postgres, project):
    """Neither the names nor the values would give these keys away."""
    postgres.run(
        "create table people (id int, badge int primary key);"
        "create table visits (id int primary key, host int references people, guess int,"
        "at timestamptz); insert into people select i, 41 - i from generate_series(1, 40) i;"
        "insert into visits select i, i % 40 + 1, i % 39 + 1,"
        "'2025-01-01Z'::timestamptz + i * interval '1 day' from generate_series(1, 300) i"
    )
    found = subprocess.run(
        [*COMMAND, "discover", postgres.uri()],
        cwd=project.folder,
        env=project.environment() | VARIABLES,
        capture_output=True,
        text=True,
    )
    assert found.returncode == 0, found.stderr
    graph = yaml.safe_load(found.stdout)
    assert graph["nodes"]["people"]["primary_key"] == "badge"
    assert graph["edges"] == [{"from": "people.badge", "to": "visits.host"}]
    assert len(postgres.snapshot(graph)) == 40
