"""The Health screen, of a service and of a store, against the program's own commands."""

import json

import pytest

from tests.support.program import events_graph, table_graph
from tests.support.served_log import LOG, wait_until_logged
from tests.workbench.browser import MARKUP
from tests.workbench.reading import (
    column,
    figures,
    open_screen,
    sign_in,
    table,
    wait_until_equal,
)
from tools.service import eventually

pytestmark = pytest.mark.xdist_group("browser")
TOKEN = "a-token-of-enough-letters"
COLUMNS = {"x": "int", "ts": "timestamp"}


def open_tab(page, label):
    page.click(label, "[role=tab]")


def test_a_service_shows_its_progress_rejects_drift_and_replay(project, page):
    reduce = "sum(x) as x, min(x) as least"
    graph = events_graph("a.csv", COLUMNS, reduce, date_key="ts", on_error="quarantine")
    project.graph({**graph, **LOG})
    january = [f"{key},{key % 10},2024-01-01\n" for key in range(400)]
    march = [f"{key},100,2024-03-01\n" for key in range(400)]
    project.write("a.csv", "".join(["k,x,ts\n", *january, *march]))
    service = project.serve("--drift-baseline", "2024-02-01")
    assert service.features(7)["e_x"] == 107
    wait_until_logged(service, 1)
    page.open(f"{service.url}/#/health")
    eventually(lambda: figures(page).get("Rows") == "800")

    project.write("a.csv", f"7,5,2024-02-01\n8,{MARKUP},2024-03-02\n9,0,2024-03-05\n", "a")
    wanted = {"Watermark": "2024-03-05", "Rows": "802", "Late": "1", "Rejected": "1"}
    eventually(lambda: wanted.items() <= table(page, "Counts of each node")[1].items())
    page.wait_for("2024-03-05", ".progress-charts")
    for chart in ("Records a second", "Lag, in bytes of files", "Watermark"):
        page.find(f"{chart} over time")

    open_tab(page, "Rejected records\n1")
    [reject] = project.rows("rejects")
    wanted = [{"Where": "a.csv:803", "Reason": reject["reason"]}]
    wait_until_equal(lambda: table(page, "Rejected records"), wanted)
    page.wait_for(f"8,{MARKUP},2024-03-02", '[aria-label="record"]')

    open_tab(page, "Drift")
    wait_until_equal(
        lambda: [(row["Feature"], row["Drift"]) for row in table(page, "Drift of each feature")],
        [("e_x", "shifted"), ("e_least", "stable")],
    )

    open_tab(page, "Replay")
    wanted = {"Replayed": "1", "Right": "1", "Wrong": "0", "Unknown": "0", "Changed since": "1"}
    wait_until_equal(lambda: figures(page), wanted)
    wait_until_equal(
        lambda: [list(row.values()) for row in table(page, "Values that differ")],
        [["e_x", "107", "107", "112"], ["e_least", "7", "7", "5"]],
    )
    page.wait_for("a.csv:802", ".late-records")
    page.click("See its timeline")
    page.wait_for("112", ".explanation")


@pytest.mark.peers
def test_a_stall_and_a_stop_are_shown_to_a_token(project, page):
    graph = events_graph("a.csv", COLUMNS, "sum(x) as x", date_key="ts")
    graph["nodes"]["<b>log"] = graph["nodes"].pop("events")
    graph["edges"][0]["to"] = "<b>log.k"
    project.graph(graph)
    project.write("a.csv", "k,x,ts\n1,1,2024-01-01\n")
    project.write("token", TOKEN)
    service = project.serve("--token-file", "token")
    page.open(f"{service.url}/#/health")
    sign_in(page, TOKEN)
    page.wait_for("ready", ".service-state")
    wait_until_equal(lambda: column(page, "Counts of each node", "Node"), ["things", "└ <b>log"])

    project.write("a.csv", f"1,{MARKUP},2024-01-03\n", "a")
    page.wait_for("stalled", ".service-state")
    page.wait_for(MARKUP, ".notice.danger")
    service.stop()
    page.wait_for("not answering", ".service-state")
    assert figures(page) == {}


@pytest.mark.peers
def test_a_store_shows_the_findings_of_an_audit(project, page):
    columns = {"joined": "timestamp", "left_at": "timestamp", "same": "int"}
    project.graph(table_graph("a.csv", columns, date_key="joined"))
    rows = [f"{key},2024-01-{1 + key % 28:02},2024-06-{1 + key % 9:02},1\n" for key in range(300)]
    project.write("a.csv", "".join(["id,joined,left_at,same\n", *rows]))
    project.run("ingest")
    cuts = ["--from", "2024-02-01", "--to", "2024-03-02", "--every", "30d"]
    audit = json.loads(project.run("audit", *cuts, "--format=json", status=1).stdout)
    assert {finding["column"] for finding in audit["findings"]} == {"t_left_at", "t_same"}

    open_screen(page, project.open_workbench("store"), "health")
    page.wait_for("Nothing is following the sources")
    open_tab(page, "Replay")
    page.wait_for("The graph keeps no log")
    page.driver.execute_script(
        "location.hash = '#/health?tab=audit&from=2024-02-01&to=2024-03-02&every=30d'"
    )
    for finding in audit["findings"]:
        page.wait_for(finding["message"], ".findings")
    assert figures(page) == {"Leaks": "1", "Other findings": "1", "Rows": "600"}
    page.click("t_left_at")
    page.wait_for("t_left_at", ".feature-heading")
