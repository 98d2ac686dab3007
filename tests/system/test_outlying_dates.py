"""A date far from the rest moves no watermark, however the records arrive."""

import shutil
import subprocess
from datetime import date, timedelta

import pytest

from tests.compatibility.make import KEPT
from tests.compatibility.shop import PERCENT, STORED_ORDERS, write_sources
from tests.support.program import events_graph
from tools.service import eventually

FEBRUARY = [f"2020-02-{day}" for day in range(10, 29)]


def dated(project, **more):
    graph = events_graph("logs", {"ts": "timestamp"}, "count(*) as n", date_key="ts", **more)
    project.graph(graph | {"compute_period": "90d"})


def write(project, name, days, key=1):
    project.write(f"logs/{name}.csv", "k,ts\n" + "".join(f"{key},{day}\n" for day in days))


def watermark(project, *arguments):
    project.run("ingest", *arguments)
    return project.status()["nodes"][1]["watermark"][:10]


def every(days, count):
    return [str(date(2010, 1, 1) + timedelta(days * step)) for step in range(count)]


@pytest.mark.parametrize(
    ("days", "wanted"),
    [
        ([*FEBRUARY, "2025-02-28"], "2020-02-28"),
        (["2025-02-28", *FEBRUARY], "2020-02-28"),
        ([*FEBRUARY, "2020-03-30"], "2020-02-28"),
        ([*FEBRUARY, *["2025-02-28"] * 5], "2020-02-28"),
        ([*FEBRUARY, "2025-02-27", "2025-02-28"], "2020-02-28"),
        (["2023-01-01", *FEBRUARY, "2025-02-28", "2999-01-01"], "2020-02-28"),
        (["2020-02-10", "2020-02-11", "2021-02-10"], "2020-02-11"),
        (["2020-02-10", "2025-02-10"], "2020-02-10"),
        ([*FEBRUARY, "2020-03-29"], "2020-03-29"),
        ([*FEBRUARY, "2025-02-26", "2025-02-27", "2025-02-28"], "2025-02-28"),
        (["2020-02-10"], "2020-02-10"),
        (["2020-02-10", "2020-02-11", "2020-10-01"], "2020-10-01"),
        (["1970-01-01", "2020-02-10", "2020-02-11"], "2020-02-11"),
        (every(31, 12), every(31, 12)[-1]),
        (every(365, 3), every(365, 3)[-1]),
    ],
)
def test_the_newest_date_passes_over_outliers_and_believes_sparse_files(project, days, wanted):
    dated(project)
    write(project, "a", days)
    assert watermark(project) == wanted


@pytest.mark.parametrize("is_first", [False, True])
def test_an_outlier_alone_in_its_file_costs_no_row(project, is_first):
    dated(project, retention="400d")
    for name, days in [("a", FEBRUARY), ("b", ["2025-02-28"])][:: -1 if is_first else 1]:
        write(project, name, days)
        project.run("ingest")
    assert watermark(project) == "2020-02-28"
    assert project.snapshot(cut="2020-03-01") == {1: [19]}
    assert project.snapshot(cut="2025-03-01") == {1: [1]}


def test_retention_goes_on_once_an_outlier_is_found_out(project):
    dated(project, retention="100d")
    write(project, "a", ["2025-02-28"])
    project.run("ingest")
    write(project, "b", ["2018-01-01", "2019-01-01", *FEBRUARY])
    project.run("ingest")
    assert project.status()["nodes"][1]["rows"] == 1 + len(FEBRUARY)


def test_dates_after_a_pause_bear_each_other_out_across_runs(project):
    dated(project)
    write(project, "a", FEBRUARY)
    seen = []
    for day in ("2020-07-01", "2020-07-02", "2020-07-03"):
        write(project, day, [day])
        seen.append(watermark(project))
    assert seen == ["2020-02-28", "2020-02-28", "2020-07-03"]


@pytest.mark.parametrize("date_key", ["ts", "later"])
def test_a_slice_has_the_watermark_of_the_whole(project, date_key):
    annotations = "ts + interval '0 day' as later"
    project.graph(
        events_graph(
            "logs", {"ts": "timestamp"}, "count(*) as n", date_key=date_key, annotations=annotations
        )
    )
    write(project, "a", ["2020-02-01", "2020-06-01"])
    write(project, "b", FEBRUARY, key=2)
    assert watermark(project, "--slice-keys", 1) == "2020-02-28"


def test_a_store_of_format_1_judges_a_date_by_those_of_its_rows(project):
    subprocess.run(["tar", "xzf", KEPT / "shop.tar.gz"], cwd=project.folder, check=True)
    shutil.copy(KEPT / "graph.yaml", project.folder)
    write_sources(project, STORED_ORDERS)
    before = project.status()["nodes"][1]["watermark"][:10]
    project.write("orders.csv", "c0,1,1,,2024-06-01\n", "a")
    assert watermark(project, "--slice-percent", PERCENT) == before


def test_a_service_believes_no_date_until_it_has_another(project):
    dated(project)
    write(project, "a", ["2025-02-28"])
    service = project.serve()
    assert service.node("events")["watermark"] is None
    write(project, "b", FEBRUARY)
    eventually(lambda: service.node("events")["watermark"] == "2020-02-28T00:00:00Z")
    assert service.get("/v1/status")["watermark"] == "2020-02-28T00:00:00Z"
