"""`tune` finds a planted cause, validates by time, and writes a graph that runs."""

import random
import subprocess
import tempfile
import time
from datetime import timedelta

import duckdb
import numpy
import pandas
import pytest

import cutline
from cutline._tuning import budget, search
from cutline._tuning.plans import plan_of
from cutline._tuning.pruning import prune
from tests.connectors.support import Installed

pytestmark = pytest.mark.filterwarnings("ignore::cutline.CutlineWarning")

GRAPH = """
parent: machines
label_period: 7d
nodes:
  machines:
    source: machines.csv
    prefix: mac
    primary_key: id
    columns: {id: int, size: float, maker: string}
  readings:
    source: readings.csv
    prefix: read
    date_key: at
    columns: {machine_id: int, at: timestamp, heat: float, noise: float, hindsight: float}
    exclude: hindsight
    labels: bool_or(heat > 1.5) as overheats
  visits:
    source: visits.csv
    prefix: vis
    date_key: at
    columns: {machine_id: int, at: timestamp, cost: float}
edges:
  - {from: machines.id, to: readings.machine_id}
  - {from: machines.id, to: visits.machine_id}
"""


@pytest.fixture(scope="module")
def frames():
    """Heat drifts, so only its recent values predict it. `hindsight` gives next week's away."""
    draw, start = numpy.random.default_rng(0), pandas.Timestamp("2024-01-01 12:00")
    heat = numpy.zeros((50, 60))
    for step in range(1, 60):
        heat[:, step] = 0.9 * heat[:, step - 1] + draw.normal(0, 0.6, 50)
    readings = pandas.DataFrame(
        {
            "machine_id": numpy.repeat(range(50), 60),
            "at": start + pandas.to_timedelta(numpy.tile(range(60), 50) * 3, "D"),
            "heat": heat.ravel(),
            "noise": draw.normal(size=3000),
            "hindsight": numpy.roll(heat, -2, axis=1).ravel(),
        }
    ).sample(frac=0.7, random_state=0)
    visits = readings[["machine_id", "at"]].head(200).assign(cost=draw.normal(size=200))
    machines = {"id": range(50), "size": draw.normal(size=50), "maker": ["a", "b"] * 25}
    return {"machines": pandas.DataFrame(machines), "readings": readings, "visits": visits}


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.iterdir()) == []


def graph_with(label):
    return cutline.Graph.from_text(GRAPH.replace("bool_or(heat > 1.5) as overheats", label))


def test_the_command_writes_a_small_graph_that_is_served(project, frames):
    for name, frame in frames.items():
        project.write(f"data/{name}.csv", frame.to_csv(index=False))
    project.write("data/wide.yaml", GRAPH)
    command = Installed(project.folder).command("discover", "data/wide.yaml", "-o", "graph.yaml")
    command[3] = "tune"
    report = subprocess.check_output(
        [*command, "--max-features", "4", "--budget", "1h"],
        cwd=project.folder,
        env=Installed(project.folder).environment(),
        text=True,
    )
    text = (project.folder / "graph.yaml").read_text()
    assert "hindsight" not in text and "visits" not in text
    assert "(read_heat" in report.split("formula\n")[1].splitlines()[0]

    served = project.serve().features(7, cut="2024-05-01")
    assert 1 <= len(served.keys() - {"cut_date", "mac_id", "known"}) <= 4
    assert all(name in report for name in served if name.startswith("read_"))
    earlier = duckdb.from_df(frames["readings"]).filter("machine_id = 7 and \"at\" < '2024-05-01'")
    assert [(served["read_heat_last"],)] == earlier.aggregate('arg_max(heat, "at")').fetchall()


def test_a_number_is_learnt_from_the_rows_that_have_it_and_a_seed_repeats_it(frames):
    graph = graph_with("max(heat) as top")
    how = {"tables": frames, "start": "2024-03-01", "end": "2024-05-31", "every": "7d", "seed": 3}
    first, second = (cutline.tune(graph, budget="1h", max_features=5, **how) for _ in range(2))
    assert first.graph.text == second.graph.text and first.features == second.features
    assert first.metric == "R2" and first.score > 0.4 and not first.cut_short
    labels = graph.export(**{key: how[key] for key in how if key != "seed"}).labels["read_top"]
    assert first.rows == labels.count() < len(labels)
    assert max(fold.last_validation for fold in first.folds).date().isoformat() == "2024-05-31"


@pytest.fixture
def hurried(monkeypatch):
    """The clock jumps to the end of the budget once the first features are ranked."""
    rank = search.Search._rank

    def rank_slowly(self, features):
        choice = rank(self, features)
        monkeypatch.setattr(budget.Budget, "used", lambda self: self.seconds)
        return choice

    monkeypatch.setattr(search.Search, "_rank", rank_slowly)


@pytest.mark.parametrize(("closed", "gap"), [("left", 7), ("right", 8)])
def test_no_training_label_reaches_a_validation_cut(frames, hurried, closed, gap):
    graph = cutline.Graph.from_text(f"closed: {closed}{GRAPH}")
    tuning = cutline.tune(graph, tables=frames, every="1d", budget="1h")
    gaps = [fold.first_validation - fold.last_training for fold in tuning.folds]
    assert gaps == [timedelta(gap)] * 3


def test_a_search_that_runs_out_of_time_gives_its_best_so_far(frames, hurried):
    graph = cutline.Graph.from_text(GRAPH)
    tuning = cutline.tune(graph, tables=frames, budget="1h", max_features=3)
    assert tuning.score is None and "The budget cut short: " in str(tuning)
    features = tuning.graph.export("2024-05-01", tables=frames).features
    assert sorted(features) == sorted(feature.name for feature in tuning.features)
    with pytest.raises(cutline.CancelledError, match="give a larger budget="):
        cutline.tune(graph, tables=frames, budget="1h")


def test_the_engine_stops_at_the_end_of_a_phase(frames):
    allowed = budget.Budget(time.monotonic(), 3600, shows_progress=False)
    allowed.check = lambda: None
    with allowed.phase("reading", until=0):
        cutline.Graph.from_text(GRAPH).export(tables=frames)
    assert allowed.cut_short == ["reading"]


RICH = """
parent: machines
label_period: 7d
compute_period: 90d
nodes:
  machines:
    source: arrow://
    prefix: mac
    primary_key: id
    columns: {id: int, size: float, maker: string}
    post_join_annotations: [read_hot_2w / size as load, "read_next = 0 as idle, size * 2 as twice"]
    post_join_filters: read_n > 1
  readings:
    source: arrow://
    prefix: read
    date_key: at
    columns: {machine_id: int, at: timestamp, heat: float, noise: float}
    annotations: heat > 1 as is_hot
    reduce:
      - count(*) as n, max(at) + interval '1 month' as due
      - {select: "count(*) filter (where is_hot) as hot", windows: [2 weeks, 30d]}
      - {select: "quantile(noise, 0.9) as loud", last: [3, 5], windows: 30d}
      - {select: sum(vis_cost_max) as before, windows: 7d, offset: 7d}
      - {select: "nth_last(heat, 2) filter (where noise > 0) as second", since: month}
      - {select: max(noise) as loudest, by: is_hot::text}
      - {family: trends, columns: [heat], windows: [7d, 30d]}
      - {family: text, columns: [own_maker]}
      - {family: summary, columns: [vis_cost_avg, own_size]}
    labels: count(*) as next
    exclude: next
  visits:
    source: arrow://
    prefix: vis
    date_key: at
    columns: {machine_id: int, at: timestamp, cost: float}
  owners:
    source: arrow://?table=machines
    prefix: own
    primary_key: id
    columns: {id: int, size: float, maker: string}
edges:
  - {from: machines.id, to: readings.machine_id}
  - {from: readings.machine_id, to: visits.machine_id}
  - {from: readings.machine_id, to: owners.id, reduce: false}
"""


@pytest.mark.parametrize("count", [1, 2, 4, 8, 100])
def test_a_pruned_graph_gives_the_same_values(frames, count):
    plan = plan_of(cutline.Graph.from_text(RICH))
    whole = cutline.Graph.from_text(RICH).export("2024-05-20", tables=frames).to_arrow()
    wanted = random.Random(count).sample(plan.features, min(count, len(plan.features)))
    pruned = prune(plan, wanted)
    rows = pruned.graph.export("2024-05-20", tables=frames).to_arrow()
    old_names = {column.signature: column.name for column in plan.outputs}
    names = [old_names[column.signature] for column in pruned.outputs]
    assert {*names} == {"cut_date", "mac_id", "mac_idle", *(column.name for column in wanted)}
    assert rows.rename_columns(names) == whole.select(names)


def test_a_pruned_graph_keeps_the_lookups_that_date_its_rows_and_the_keys_of_its_edges():
    draw = numpy.random.default_rng(0)
    results = {name: draw.integers(1, 20, 400) for name in ("race_id", "driver_id", "team_id")}
    ids = range(1, 20)
    frames = {
        "races": pandas.DataFrame({"id": ids, "date": pandas.date_range("2024", periods=19)}),
        "results": pandas.DataFrame(results | {"place": draw.integers(1, 9, 400)}),
        "teams": pandas.DataFrame({"id": ids, "budget": draw.random(19)}),
    }
    graph = cutline.Graph.from_text("""
        parent: drivers
        nodes:
          drivers: {prefix: d, primary_key: id, columns: {id: int}}
          results:
            source: arrow://
            prefix: res
            date_key: races.date
            columns: {race_id: int, driver_id: int, team_id: int, place: int}
            reduce: [{family: recent, columns: [place, team_id], last: [3]}]
          races: {source: a.csv, prefix: r, primary_key: id, columns: {id: int, date: timestamp}}
          teams: {source: b.csv, prefix: t, primary_key: id, columns: {id: int, budget: float}}
        edges:
          - {from: drivers.id, to: results.driver_id}
          - {from: results.race_id, to: races.id, reduce: false}
          - {from: drivers.res_team_id_last, to: teams.id, reduce: false}
    """)
    plan, names = plan_of(graph), ["res_place_slope_last3", "t_budget"]
    pruned = prune(plan, [column for column in plan.features if column.name in names])
    assert "family" not in pruned.text
    whole = graph.export("2024-01-15", tables=frames, columns=names)
    assert pruned.graph.export("2024-01-15", tables=frames).to_arrow() == whole.to_arrow()


def test_what_cannot_be_tuned_is_refused(project, frames):
    def refusal(graph, *arguments, error=cutline.RequestError, **how):
        with pytest.raises(error) as caught:
            cutline.tune(graph, *arguments, tables=frames, **how)
        return str(caught.value)

    graph = cutline.Graph.from_text(GRAPH)
    assert "label=: read_a, read_b" in refusal(graph_with("max(heat) as a, min(heat) as b"))
    assert "a bool or a number" in refusal(graph_with("max(at) as when_"))
    assert "not a duration" in refusal(graph, budget="soon")
    assert "too few" in refusal(graph, end="2024-01-02", error=cutline.DataError)
    assert "the same for every entity" in refusal(graph, end="2020-01-01", error=cutline.DataError)
    assert "exists" in refusal(graph, project.write("mine.yaml", "edits"))
    assert "pip install '.[tune]'" in project.refusal("tune", "-o", "x", status=2)


def test_only_an_address_still_names_a_variable_in_a_tuned_graph(monkeypatch):
    monkeypatch.setenv("MAKER", "${HOME}")
    text = GRAPH.replace("machines.csv", "${DATA}/machines.csv")
    text = text.replace("prefix: mac", "prefix: mac\n    filters: maker <> '${MAKER}'")
    plan = plan_of(cutline.Graph.from_text(text))
    assert plan.document["nodes"]["machines"]["filters"] == "maker <> '${HOME}'"
    assert "source: ${DATA}/" in plan.graph.text and "'$${HOME}'" in plan.graph.text
