"""A plan as one file: the same everywhere, enough to run from, and checked when it is read."""

import json
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

from tests.support.program import PROGRAM, Project, table_graph
from tests.support.shop import GRAPH


def cutline(project, *arguments, status=0):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        cwd=project.folder,
        env=project.environment(),
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert status is None or done.returncode == status, done.stderr
    return done


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def digest(project, graph):
    return json.loads(cutline(project, "plan", graph, "--format", "json").stdout)["digest"]


def test_a_graph_gives_the_same_bytes_wherever_it_is(project):
    project.graph(GRAPH)
    project.run("plan", "--save", "first")
    project.write("far/away.yaml", (project.folder / "graph.yaml").read_text())
    project.variables = {"MALLOC_PERTURB_": "165", "TZ": "Asia/Tokyo"}
    cutline(project, "plan", "far/away.yaml", "--save", "far/second")
    cutline(project, "plan", "first", "--save", "third")
    first = project.folder / "first"
    for other in ("far/second", "third"):
        assert (project.folder / other).read_bytes() == first.read_bytes()
    assert sql(first, "select digest from plan") == [(digest(project, "graph.yaml"),)]
    phases = sql(
        first, "select phase, max(violations) from rule_log group by 1 order by min(rowid)"
    )
    assert phases == [("schema", 0), ("logical", 0), ("physical", 0), ("saving", 0)]
    project.write("graph.yaml", "lateness: 1h\n", "a")
    assert digest(project, "graph.yaml") != digest(project, "first")


def test_a_plan_is_made_without_the_data_and_run_without_the_graph(project):
    project.write("rule.sql", "select * from nodes where prefix <> 't'")
    graph = {**table_graph("${DATA}/things.csv", {"v": "int"}), "rules": "rule.sql"}
    project.graph({**graph, "kafka": {"sasl.password": "${SECRET}"}})
    project.variables = {"SECRET": "open-sesame"}
    project.run("plan", "--slice-keys", "2,3", "--save", "plan")
    assert b"open-sesame" not in (project.folder / "plan").read_bytes()
    for name in ("graph.yaml", "rule.sql"):
        (project.folder / name).unlink()

    project.variables["DATA"] = str(project.write("data/things.csv", "id,v\n1,5\n2,6\n").parent)
    cutline(project, "ingest", "plan", "--store", "store")
    assert [(row["t_id"], row["t_v"]) for row in project.rows("export")] == [(2, 6)]
    assert project.status()["plan_digest"] == digest(project, "plan")
    replayed = cutline(project, "plan", "store", "--save", "again").stdout
    assert "the same as the plan" in replayed and "sliced to 2 keys" in replayed
    assert (project.folder / "again").read_bytes() == (project.folder / "plan").read_bytes()

    shutil.copy(project.folder / "plan", project.folder / "graph.yaml")
    assert project.serve().features(2)["t_v"] == 6


def test_a_saved_percent_applies_unless_another_is_given(project, shop):
    project.run("plan", "--slice-percent", "12.345678", "--save", "plan")
    for store, flags, wanted in (("a", [], "12.345678%"), ("b", ["--slice-percent", 50], "50%")):
        project.store = store
        cutline(project, "ingest", "plan", "--store", store, *flags)
        assert project.status()["slice"] == wanted


def test_a_replay_reports_each_difference(project, shop):
    project.run("plan", "--save", "plan")
    path = project.folder / "plan"
    sql(path, "update columns set type = 'string' where name = 'ord_n'")
    sql(path, "drop table slicing")
    shown = cutline(project, "plan", "plan", status=1).stdout.split("replay: differs")[1]
    saved, now, missing = shown.splitlines()[1:]
    assert "columns, only as saved" in saved and "'ord_n', 'feature', 'string'" in saved
    assert "columns, only now" in now and "'ord_n', 'feature', 'int'" in now
    assert "slicing was not saved in the form" in missing
    assert "was changed" in cutline(project, "ingest", "plan", "--store", "a", status=2).stderr
    sql(path, "update plan set release = '0.0.1'")
    assert "release 0.0.1 saved" in cutline(project, "ingest", "plan", "--store", "a").stderr
    sql(path, "update plan set format = 2")
    assert "newer Cutline" in cutline(project, "plan", "plan", status=2).stderr


def test_a_damaged_plan_never_passes_for_another(project):
    project.graph(GRAPH)
    project.run("plan", "--save", "plan")
    whole, wanted = (project.folder / "plan").read_bytes(), digest(project, "plan")
    project.write("plan", whole[: len(whole) // 2])
    assert "is damaged" in cutline(project, "plan", "plan", status=2).stderr
    draw = random.Random(1)
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(8):
            damaged[draw.randrange(len(whole))] = draw.randrange(256)
        project.write("plan", bytes(damaged))
        done = cutline(project, "plan", "plan", status=None)
        assert wanted in done.stdout if done.returncode == 0 else "cutline: " in done.stderr


def test_saving_replaces_only_a_plan_and_warns_of_a_move(project):
    text = project.graph(GRAPH).read_text()
    assert "not a saved plan" in project.refusal("plan", "--save", "graph.yaml", status=2)
    assert (project.folder / "graph.yaml").read_text() == text
    assert "cannot write far/plan" in project.refusal("plan", "--save", "far/plan")
    assert [project.run("plan", "--save", "plan").stderr for _ in range(2)] == ["", ""]
    (project.folder / "far").mkdir()
    assert "looked for beside far/plan" in project.run("plan", "--save", "far/plan").stderr


def test_a_stores_plan_finds_its_sources_from_any_folder(project, shop, tmp_path_factory):
    elsewhere, store = Project(tmp_path_factory.mktemp("elsewhere")), project.folder / "store"
    assert "read 0 new" in cutline(elsewhere, "ingest", store, "--store", store).stderr
    cutline(elsewhere, "ingest", store, "--store", "store")
    assert elsewhere.rows("export", "--cut=2024-03-01") == project.rows(
        "export", "--cut=2024-03-01"
    )
