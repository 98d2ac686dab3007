"""The Query screen and its downloads, against DuckDB and `export`."""

import csv
import json

import pytest
from selenium.webdriver.common.keys import Keys

from tests.support.payments import HISTORIES, histories, open_payments
from tests.support.program import table_graph
from tests.workbench.browser import MARKUP
from tests.workbench.reading import open_screen, shown, table, wait_until_equal
from tools.service import eventually

pytestmark = pytest.mark.xdist_group("browser")


def result(page):
    return [list(row.values()) for row in table(page, "Rows of the result")]


def paste_sql(page, text):
    page.fill("SQL", "")
    page.driver.execute_cdp_cmd("Input.insertText", {"text": text})


def download(page, project, name):
    folder = project.folder / "downloads"
    behaviour = {"behavior": "allow", "downloadPath": str(folder)}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page.click("Download")
    page.wait_for(f"Downloaded {name}")
    return eventually(lambda: (folder / name).exists() and (folder / name).read_text()).splitlines()


def test_sql_runs_on_a_slice_at_a_cut_and_a_training_set_is_an_export(project, shop, page):
    open_screen(page, project.open_workbench("store"), "query")
    page.wait_for("Nothing has been run yet")
    page.fill("Cut", "2024-03-01")
    page.fill("Slice keys", "3, 5,8")
    paste_sql(page, "select customer_id, max(amount) as most from orders group by 1 order by 1")
    page.press(Keys.CONTROL, Keys.ENTER)
    wanted = shop.sql(
        "select customer_id, max(amount) from orders "
        "where ts < '2024-03-01' and customer_id in (3, 5, 8) group by 1 order by 1"
    )
    wanted = [[shown(value) for value in row] for row in wanted.fetchall()]
    wait_until_equal(lambda: result(page), wanted)
    page.driver.refresh()
    wait_until_equal(lambda: result(page), wanted)

    paste_sql(page, "select ord_spnd_30d from features")
    page.click("Run")
    page.wait_for("ord_spend_30d", "[role=alert]")
    assert not page.find("Download").is_enabled()

    paste_sql(page, "select not_yet_run")
    page.click("Entity")
    page.wait_for("Entity", "h1")
    page.click("Query")
    page.wait_for("select not_yet_run", ".query-editor")

    page.click("Training set")
    for name, text in {"From": "2024-02-01", "To": "2024-05-01", "Every": "30d"}.items():
        page.fill(name, text)
    page.fill("Slice keys", Keys.DELETE)
    page.fill("Slice %", "50" + Keys.ENTER)
    flags = "--from 2024-02-01 --to 2024-05-01 --every 30d --slice-percent 50 --final-only"
    exported = project.rows("export", *flags.split())
    page.wait_for(f"{len(exported)} rows of {len(exported[0])} columns")
    assert list(map(json.loads, download(page, project, "training-set.jsonl"))) == exported

    page.find("Format", "select").send_keys("CSV")
    page.fill("From", "2024-03-02")  # It is not applied.
    later = project.run("export", *flags.replace("02-01", "03-02").split(), "--format=csv")
    assert download(page, project, "training-set.csv") == later.stdout.splitlines()


@pytest.mark.peers
def test_text_stays_text_in_a_result_and_in_a_spreadsheet(project, page):
    project.graph(table_graph("a.csv", {"id": "string", "note": "string", "x": "int"}))
    project.write("a.csv", f'id,note,x\n"Doe, J.",=1+1,{-(2**63)}\nb,{MARKUP},1\nc,,\n')
    page.open(f"{project.serve().url}/#/query")
    page.fill("Slice keys", '"Doe, J.", b')
    paste_sql(page, "select t_note, t_x from features order by 2")
    page.click("Run")
    wait_until_equal(lambda: result(page), [["=1+1", str(-(2**63))], [MARKUP, "1"]])
    assert list(csv.reader(download(page, project, "query.csv"))) == [
        ["t_note", "t_x"],
        ["'=1+1", str(-(2**63))],
        [MARKUP, "1"],
    ]


@pytest.mark.peers
def test_an_event_graph_gives_a_row_for_each_event_in_the_range(project, page):
    open_payments(project)
    page.open(f"{project.serve().url}/#/query?tab=training&from=2025-01-03&format=jsonl")
    page.wait_for("2 rows of")
    rows = map(json.loads, download(page, project, "training-set.jsonl"))
    assert histories(rows) == {3: HISTORIES[3], 4: HISTORIES[4]}


@pytest.mark.peers
def test_a_store_of_a_slice_says_that_downloads_lack_entities(project, shop, page):
    wanted = len(project.rows("export", "--slice-percent", 10))
    project.store = "sliced"
    project.run("ingest", "--slice-percent", 10)
    workbench = project.open_workbench("sliced")
    open_screen(page, workbench, "query?sql=select+cust_id+from+features")
    page.wait_for("downloads lack the others")
    page.wait_for(f"{wanted} rows of 1 column")
