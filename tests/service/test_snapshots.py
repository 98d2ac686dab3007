"""Scheduled snapshots, and the handover from history to what follows it."""

import json
import shutil

import pytest

from tests.support.program import events_graph
from tests.support.races import races_graph, write_races
from tools.service import eventually


def schedule(project, node=None, **snapshots):
    graph = events_graph(
        "a.csv",
        {"ts": "timestamp"},
        ["count(*) as n"],
        date_key="ts",
        labels="count(*) as next",
        **(node or {}),
    )
    settings = {"closed": "left", "label_period": "2d", "compute_period": "2d", "lateness": "1h"}
    return project.graph(
        {**graph, **settings, "snapshots": {"to": "out", "every": "1d", **snapshots}}
    )


def written(project, kind):
    return sorted(path.name[4:8] for path in (project.folder / "out" / kind).glob("2*"))


def test_each_cut_is_written_once_when_the_watermark_passes_it(project):
    schedule(project, **{"from": "2024-01-02"})
    project.write("a.csv", "k,ts\n1,2024-01-01T05:00\n2,2024-01-02T00:00\n1,2024-01-03T01:00\n")
    service = project.serve()
    eventually(lambda: written(project, "features") == ["0102"])
    first = project.folder / "out/features/20240102T000000Z"
    assert (first / "rows.csv").read_text() == "cut_date,t_id,e_n\n2024-01-02T00:00:00Z,1,1\n"
    manifest = json.loads((first / "manifest.json").read_text())
    assert manifest.pop("written") > "2026"
    assert manifest == {
        "cut": "2024-01-02T00:00:00Z",
        "labels": False,
        "file": "rows.csv",
        "rows": 1,
        "skipped": 0,
        "plan_digest": json.loads(project.run("plan", "--format", "json").stdout)["digest"],
        "slice": "all entities",
        "watermark": "2024-01-03T00:00:00Z",
        "positions": {"things": [], "events": [{"name": "a.csv", "number": 0, "next": 5}]},
    }

    project.write("a.csv", "1,2024-01-04T01:01\n", "a")
    eventually(
        lambda: (
            (written(project, "features"), written(project, "labelled"))
            == (["0102", "0103", "0104"], ["0102"])
        )
    )
    labelled = project.folder / "out/labelled/20240102T000000Z/rows.csv"
    assert labelled.read_text() == project.run("export", "--cut", "2024-01-02").stdout

    service.stop()
    shutil.rmtree(first)
    project.write("a.csv", "1,2024-01-05T01:01\n", "a")
    project.serve()
    eventually(lambda: written(project, "labelled") == ["0102", "0103"])
    assert written(project, "features") == ["0103", "0104", "0105"]


def test_with_no_first_cut_it_starts_after_the_backlog_and_survives_a_blocked_folder(project):
    schedule(project, format="jsonl")
    project.write("a.csv", "k,ts\n1,2024-01-01\n1,2024-03-01T12:00\n")
    blocker = project.write("out/features", "")
    service = project.serve()
    service.wait_for("snapshots_scheduled")
    project.write("a.csv", "1,2024-03-02T12:00\n", "a")
    service.wait_for("snapshots_stalled")
    blocker.unlink()
    eventually(lambda: written(project, "features") == ["0302"])
    assert (
        json.loads((project.folder / "out/features/20240302T000000Z/rows.jsonl").read_text())["e_n"]
        == 1
    )


def test_retention_waits_for_the_snapshots_that_need_its_rows(project):
    schedule(project, {"retention": "4d"}, **{"from": "2024-01-03"})
    project.write(
        "a.csv", "k,ts\n" + "".join(f"1,2024-01-{day:02}T12:00\n" for day in range(1, 21))
    )
    project.run("ingest")
    service = project.serve()
    eventually(lambda: len(written(project, "labelled")) == 16)
    for rows in (project.folder / "out/labelled").glob("*/rows.csv"):
        assert rows.read_text().endswith(",1,2,2\n")
    project.write("a.csv", "1,2024-01-21T12:00\n", "a")
    eventually(lambda: service.node("events")["dropped_through"])


@pytest.mark.parametrize("key_type", ["int", "string"])
def test_entities_that_cannot_be_computed_are_named_and_the_others_go_on(project, key_type):
    """The sums overflow two levels down, where no row says whose it is, and a filter reads them."""
    columns = {"id": "int", "ts": "timestamp"}
    graph = events_graph("orders.csv", columns, "max(i_total) as top", key_type, date_key="ts")
    items = events_graph("items.csv", {"x": "int"}, "sum(x) as total", prefix="i")
    graph["nodes"]["items"] = items["nodes"]["events"]
    graph["nodes"]["things"]["post_join_filters"] = "coalesce(e_top, 0) <> 5"
    graph["edges"].append({"from": "events.id", "to": "items.k"})
    snapshots = {"to": "out", "every": "1d", "from": "2024-01-02", "format": "jsonl"}
    project.graph({**graph, "compute_period": "2d", "snapshots": snapshots})
    keys, failing = range(900), range(7, 900, 8)
    orders = [f"{key},{key},2024-01-01T05:00\n" for key in keys] + ["0,999,2024-01-04T12:00\n"]
    project.write("orders.csv", "k,id,ts\n" + "".join(orders))
    items = [f"{key},{key}\n" for key in keys] + [f"{key},{2**63 - 1}\n" for key in failing]
    project.write("items.csv", "k,x\n" + "".join(items))
    project.limits = {"sort_bytes": 8000}
    service = project.serve()
    eventually(lambda: len(service.events("snapshot_written")) == 3)

    first, _, last = sorted((project.folder / "out/features").iterdir())
    rows = [json.loads(line) for line in (first / "rows.jsonl").read_text().splitlines()]
    assert sorted((int(row["t_id"]), row["e_top"]) for row in rows) == [
        (key, key) for key in keys if key not in failing and key != 5
    ]
    manifest = json.loads((first / "manifest.json").read_text())
    assert (manifest["rows"], manifest["skipped"]) == (len(rows), len(failing))
    named = {int(each["key"]): each["reason"] for each in manifest["skipped_entities"]}
    assert len(named) == 100 and named.keys() < set(failing)
    assert all("i_total" in reason for reason in named.values())
    assert sorted(path.name for path in first.iterdir()) == ["manifest.json", "rows.jsonl"]
    logged = [event["message"] for event in service.events("snapshot_incomplete")]
    assert all(any(f'"{key}"' in message for message in logged) for key in named)

    manifest = json.loads((last / "manifest.json").read_text())
    assert (manifest["rows"], manifest["skipped"]) == (len(keys), 0)
    status = service.get("/v1/status")["snapshots"]
    assert status == {"written": 3, "skipped": 2 * len(failing), "trouble": None}
    metric = f"cutline_snapshot_skipped_entities_total {2 * len(failing)}\n"
    assert metric in service.http.get("/metrics").text


def two_sources(project, until="2024-01-03"):
    sources = [{"uri": "old.csv", "until": until}, "new.jsonl"]
    project.graph(
        events_graph(sources, {"x": "int", "ts": "timestamp"}, "sum(x) as x", date_key="ts")
    )


@pytest.mark.parametrize("verb", ["ingest", "run"])
def test_each_side_of_a_handover_comes_from_one_source(project, verb):
    two_sources(project)
    times = ["2024-01-01", "2024-01-02T23:59:59.999999", "2024-01-03", "2024-01-04"]
    project.write(
        "old.csv", "k,x,ts\n" + "".join(f"1,{10**i},{time}\n" for i, time in enumerate(times))
    )
    project.write(
        "new.jsonl",
        "".join(
            json.dumps({"k": 1, "x": 2 * 10**i, "ts": time}) + "\n" for i, time in enumerate(times)
        ),
    )
    read = (lambda: project.run("ingest")) if verb == "ingest" else (lambda: project.serve().stop())
    read()
    assert project.rows("get", 1)[0]["e_x"] == 2211
    (project.folder / "old.csv").unlink()
    project.write("new.jsonl", '{"k": 1, "x": 5, "ts": "2024-01-05"}\n', "a")
    read()
    assert project.rows("get", 1)[0]["e_x"] == 2216
    two_sources(project, "2024-01-02")
    assert "its handover times changed" in project.refusal("ingest", status=2)


@pytest.mark.parametrize(
    ("node", "more", "reason"),
    [
        ({"source": ["a.csv", "b.csv"]}, {}, "each but the last as"),
        ({"source": [{"uri": "a.csv", "until": "soon"}, "b.csv"]}, {}, "is not a time"),
        (
            {"source": [{"uri": "a.csv", "until": "2024-01-01"}, "b.csv"], "date_key": None},
            {},
            "needs a date_key",
        ),
        ({"retention": "9d"}, {}, "no compute_period"),
        ({"retention": "9d"}, {"compute_period": "10d"}, "too short"),
        (
            {"retention": "9d", "primary_key": "k", "version_key": "ts"},
            {"compute_period": "1d"},
            "any age",
        ),
        ({}, {"snapshots": {"to": "out"}}, "needs `every`"),
        (
            {"reduce": None},
            {
                "sink": {"to": "x"},
                "edges": [{"from": "things.id", "to": "events.k", "reduce": False}],
            },
            "one row for each entity",
        ),
    ],
)
def test_settings_that_cannot_work_are_refused_with_their_line(project, node, more, reason):
    graph = events_graph("a.csv", {"ts": "timestamp"}, ["count(*) as n"], date_key="ts")
    events = {**graph["nodes"]["events"], **node}
    graph["nodes"]["events"] = {key: value for key, value in events.items() if value}
    project.graph({**graph, **more})
    message = project.refusal("plan", status=2)
    assert reason in message and "graph.yaml:" in message


@pytest.mark.parametrize(
    ("first", "days"),
    [("2025-01-31", ["0130", "0227", "0330", "0429"]), ("2025-04-01", ["0331", "0430"])],
)
def test_monthly_cuts_wait_for_the_dates_that_rows_have_borrowed(project, first, days):
    snapshots = {"to": "out", "every": "1mo", "from": first}
    write_races(project, {**races_graph(), "timezone": "Europe/Paris", "snapshots": snapshots})
    service = project.serve()
    eventually(lambda: written(project, "features") == days)
    assert service.node("results")["watermark"] == "2025-05-09T22:00:00Z"
    project.write("results.csv", "4,8,1,3\n", "a")
    eventually(lambda: len(written(project, "features")) > len(days))
