"""The Features screen, against DuckDB and the program's own commands."""

import ast
import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest
import yaml
from selenium.webdriver.common.keys import Keys

from tests.support.program import events_graph
from tests.support.shop import CUT, GRAPH
from tests.workbench.browser import MARKUP
from tests.workbench.reading import (
    column,
    figures,
    marks,
    open_screen,
    sign_in,
    wait_until_equal,
)
from tools.service import eventually

pytestmark = pytest.mark.xdist_group("browser")
TOKEN = "a-token-with-one-role"


def names(page):
    return column(page, "List of features", "Name")


def fetched_rows(page, project, token):
    """Runs the curl command and the Python code as they are shown, which must agree."""
    variables = {"PATH": os.environ["PATH"], "CUTLINE_TOKEN": token}

    def run(label, *command):
        text = eventually(lambda: page.text(f'[aria-label="{label}"] pre'))
        assert token not in text
        return subprocess.check_output([*command, text], cwd=project.folder, env=variables)

    rows = json.loads(run("curl command", "sh", "-c"))["rows"]
    from_python = ast.literal_eval(run("Python code", sys.executable, "-c").decode())
    for row in rows + from_python:
        row.pop("cut_date", None)  # That of a live lookup is its own moment.
    assert from_python == rows
    return rows


def test_a_feature_is_found_and_shown_with_its_values_over_cuts(project, shop, page):
    workbench = project.open_workbench("store")
    open_screen(page, workbench, f"features?from=2024-02-01&to={CUT}&every=30d")
    page.fill("Search", "orders SUM")
    wait_until_equal(lambda: names(page), ["ord_spend_30d"])
    page.wait_for("sum(ord_amount), within 30d", '[aria-label="SQL"]')
    page.wait_for("amount in orders.csv", ".lineage")

    def spends(cut):
        within = f"ts >= date '{cut}' - 30 and ts < '{cut}'"
        return shop.sql(f"select sum(amount) from orders where {within} group by customer_id")

    values = [value for (value,) in spends(CUT).fetchall()]
    eventually(lambda: figures(page).get("Rows") == "200")
    assert figures(page)["NULL"] == f"{(200 - len(values)) / 2:g}%"
    profile = project.run("profile", "--cut", CUT, "--columns=ord_spend_30d", "--format=json")
    edges = json.loads(profile.stdout)["columns"][0]["cuts"][0]["histogram"]["edges"]
    counts = [sum(low <= value < high for value in values) for low, high in pairwise(edges)]
    bars = eventually(lambda: marks(page, "Histogram", "rect", "height"))
    assert [round(bar / max(bars) * max(counts)) for bar in bars] == counts

    page.find("Measure", "select").send_keys("Share")
    nulls = [200 - len(spends(date(2024, 2, 1) + timedelta(days))) for days in (0, 30, 60)]
    first, second, third = eventually(
        lambda: len(dots := marks(page, "History over cuts", "dot", "y")) == 3 and dots
    )
    wanted = (nulls[2] - nulls[0]) / (nulls[1] - nulls[0])
    assert (third - first) / (second - first) == pytest.approx(wanted, abs=0.01)

    [row] = fetched_rows(page, project, workbench.token)
    [wanted] = project.rows("get", "--cut", CUT, row["cust_id"])
    assert row["ord_spend_30d"] == wanted["ord_spend_30d"]

    page.fill("Search", "nothing like it")
    page.wait_for("No feature matches")
    page.fill("Search", "ord_")
    page.find("List of features").send_keys(Keys.END)
    page.wait_for("ord_next", ".feature-heading")
    page.wait_for("ord_next", '[aria-label="curl command"]')
    page.wait_for("the next 20d", ".feature-heading")
    page.find("At the cut", "select").send_keys(Keys.HOME)
    page.wait_for('"cut":"2024-02-01', '[aria-label="curl command"]')
    assert len(fetched_rows(page, project, workbench.token)) == 10
    page.fill("From", "soon" + Keys.ENTER)
    page.wait_for('"soon" is not a time')


def test_names_and_keys_stay_text_on_the_page_and_in_commands(project, page):
    text = f"a, '$(touch hit)' `touch hit` \\' \"é\u202e{MARKUP}"
    quoted = '"' + text.replace('"', '""') + '"'
    columns = {"note": "string", "ts": "timestamp"}
    project.graph(
        events_graph("a.csv", columns, f"last(note) as {quoted}", "string", date_key="ts")
    )
    # With events that reach the present, the commands must ask for live values.
    times = [datetime.now(UTC) + timedelta(minutes=minutes) for minutes in (-5, 5)]
    project.write("a.csv", "k,note,ts\n" + "".join(f"{quoted},{quoted},{time}\n" for time in times))
    workbench = project.open_workbench("graph.yaml")
    open_screen(page, workbench, "features")
    page.wait_for(text, ".commonest")
    [row] = fetched_rows(page, project, workbench.token)
    assert row["t_id"] == row[f"e_{text}"] == text
    assert '"cut"' not in page.text('[aria-label="curl command"]')
    assert not (project.folder / "hit").exists()
    page.click("See an example's rows")
    page.wait_for("a.csv:2", '[aria-label="Rows"]')


@pytest.mark.peers
def test_a_role_sees_only_its_own_features(project, shop, page):
    graph = yaml.safe_load(GRAPH)
    graph["nodes"]["returns"]["roles"] = ["risk"]
    graph["nodes"]["orders"]["reduce"].append("sum(ret_n) as returned")
    project.graph(graph)
    project.write("token", f"{TOKEN} sales\n")
    service = project.serve("--token-file", "token")
    page.open(service.url)
    sign_in(page, TOKEN)
    allowed = list(project.rows("export", "--role", "sales")[0])[2:]
    wait_until_equal(lambda: names(page), allowed)
    page.open(f"{service.url}/#/features?column=ord_returned")
    page.wait_for("There is no feature ord_returned")

    page.open(f"{service.url}/#/entity?key=3")
    page.wait_for("ord_spend_30d", '[aria-label="Values"]')
    assert "return" not in page.text("main")
    page.open(f"{service.url}/#/health?tab=rejects")
    page.wait_for("You may not see the status")


@pytest.mark.peers
def test_the_first_cuts_are_ones_that_retention_has_left(project, page):
    columns = {"ts": "timestamp"}
    graph = events_graph("a.csv", columns, "count(*) as n", date_key="ts", retention="60d")
    project.graph({**graph, "compute_period": "10d"})
    days = (date(2024, 1, 1) + timedelta(day) for day in range(300))
    project.write("a.csv", "k,ts\n" + "".join(f"1,{day}\n" for day in days))
    project.run("ingest")
    assert "retention" in project.refusal("export", "--cut", "2024-06-01", status=2)
    open_screen(page, project.open_workbench("store"), "features")
    eventually(lambda: figures(page).get("Median") == "10")
    assert marks(page, "History over cuts", "dot", "y")
