"""The Graph screen in Chromium: editing, problems, the preview, and saving."""

import pytest
from selenium.webdriver.common.keys import Keys

from tests.support.shop import GRAPH
from tests.workbench.browser import MARKUP
from tools.service import eventually

pytestmark = pytest.mark.xdist_group("browser")

COMMENTED = (
    GRAPH.replace("nodes:", "# The tables\nnodes:")
    .replace("    reduce:\n", "    reduce:   # looks back\n      # first\n")
    .replace("    labels:", "      # last\n\n    # looks ahead\n    labels:")
)
TO_THE_END = (Keys.CONTROL, Keys.END, Keys.NULL)
READ_PREVIEW = """
const rows = document.querySelectorAll('[aria-label="Rows of the preview"] [role=row]');
return [...rows].map((row) => [...row.children].map((cell) => cell.innerText));
"""


def open_node(page, address, node):
    page.open(address)
    page.click(node, ".card")
    page.find("Rows of the preview")


def append(page, setting, *keys):
    page.find(setting, "[role=textbox]").send_keys(*TO_THE_END, *keys)


def paste(page, text):
    """Typing it would plan the graph again for each key."""
    page.driver.execute_cdp_cmd("Input.insertText", {"text": text})


def replace(page, setting, text):
    page.fill(setting, "")
    paste(page, text)


def complete(page, offered):
    page.wait_for(offered, ".cm-tooltip-autocomplete [aria-selected]")
    page.click(offered, ".cm-completionLabel")


def check_preview(page, column, query):
    expected = {
        str(key): "NULL" if value is None else f"{value:g}" for key, value in query.fetchall()
    }

    def is_right():
        header, *rows = page.driver.execute_script(READ_PREVIEW) or [[]]
        assert column in header and len(rows) > 3
        shown = {row[0]: row[header.index(column)] for row in rows}
        assert shown == {key: expected.get(key, "NULL") for key in shown}
        return True

    eventually(is_right)


def save(page):
    page.press(Keys.CONTROL, "s", Keys.NULL)
    page.wait_for("Saved", ".screen-header")


def test_a_node_is_edited_previewed_compared_and_saved_with_its_comments(project, shop, page):
    path = project.graph(COMMENTED.replace("\n", "\r\n"))
    open_node(page, project.open_workbench("graph.yaml").link, "orders")

    append(page, "Reductions", Keys.ENTER)
    paste(page, "- max(amont) as top")
    page.wait_for('did you mean "amount"', ".setting.faulty")
    page.wait_for("amont", ".cm-lintRange-error")
    page.wait_for("1 problem", ".card[aria-label=orders]")
    page.press(Keys.LEFT * len(") as top"), Keys.BACKSPACE * 2)
    page.press(Keys.CONTROL, " ", Keys.NULL)
    complete(page, "amount")
    replace(page, "Filters", "amount < 60")
    append(page, "Labels", Keys.ENTER)
    paste(page, "sum(amount) as worth")
    tops = "select customer_id, max(amount) from earlier where amount < 60 group by 1"
    check_preview(page, "ord_top", shop.sql(tops))

    page.driver.refresh()
    check_preview(page, "ord_top", shop.sql(tops))
    page.click("What would change?")
    [(changed,)] = shop.sql(
        "select count(distinct customer_id) from earlier where amount >= 60 and customer_id < 200"
    ).fetchall()
    page.wait_for(f"ord_n\nchanged\n{changed}\n", "dialog")
    page.click("Close")
    page.fill("Slice %", "20" + Keys.ENTER)
    page.wait_for(
        f"for {len(project.rows('export', '--slice-percent', 20))} rows", ".graph-preview"
    )

    save(page)
    edited = COMMENTED.replace("# last\n", "# last\n      - max(amount) as top\n").replace(
        "labels: count(*) as next\n",
        "labels:\n      - count(*) as next\n      - sum(amount) as worth\n"
        "    filters: amount < 60\n",
    )
    assert path.read_bytes() == edited.replace("\n", "\r\n").encode()


@pytest.mark.peers
def test_a_file_that_changes_on_disk_is_followed_and_never_overwritten_unasked(project, shop, page):
    open_node(page, project.open_workbench("graph.yaml").link, "returns")
    path = project.graph(GRAPH.replace("reduce: count(*) as n", "reduce: count(*) as theirs"))
    page.wait_for("as theirs", ".node-editor")
    replace(page, "Reductions", "count(*) as mine")

    for text in ("# first\n" + GRAPH, "# second\n" + GRAPH):
        project.graph(text)
        page.click("Overwrite the file" if "second" in text else "Save")
        page.wait_for(text.split("\n")[0], "dialog .different-line")
        assert path.read_text() == text
    page.click("Overwrite the file")
    page.wait_for("Saved", ".screen-header")
    assert path.read_text() == GRAPH.replace("reduce: count(*) as n", "reduce: count(*) as mine")

    replace(page, "Reductions", "count(*) as unwanted")
    page.click("Discard")
    page.click("Discard my edit")
    page.wait_for("as mine", ".node-editor")


@pytest.mark.peers
def test_a_new_source_is_read_only_on_request_and_its_fields_are_offered(project, shop, page):
    project.write("few.csv", "order_id,ts,Refund Amount\n1,2024-01-05,2.5\n")
    workbench = project.open_workbench("graph.yaml")
    page.open(workbench.link)
    page.click("returns", ".card")
    page.wait_for("200 rows", ".card[aria-label=returns]")
    serial = workbench.get("/v1/workbench")["loaded"]["serial"]
    replace(page, "source", "few.csv")
    eventually(
        lambda: "not read until you ask" in page.text() and "plans" in page.text(".problems")
    )
    assert workbench.get("/v1/workbench")["loaded"]["serial"] == serial
    page.click("Read the sources")
    page.wait_for("1 row", ".card[aria-label=returns]")

    append(page, "Columns", Keys.LEFT, ", r")
    complete(page, "refund_amount")
    page.wait_for("ts: timestamp, refund_amount: {type: float, path:", ".graph-editor")
    append(page, "Columns", Keys.ENTER)
    paste(page, "more: {type: int, path: order_id}")
    page.click("YAML")
    page.wait_for("ts: timestamp\n      refund_amount: {", ".graph-editor")
    append(page, "The graph's YAML", "com")
    complete(page, "compute_period")
    paste(page, "soon")
    page.wait_for("Line 36", ".problems")


@pytest.mark.peers
def test_a_services_graph_is_read_only_and_its_text_stays_text(project, shop, page):
    project.write("customers.csv", "id,name\n" + "".join(f"{key},{MARKUP}\n" for key in range(9)))
    project.store = "served"
    project.graph(f"# {MARKUP}" + GRAPH)
    service = project.serve()
    page.open(f"{service.url}/#/graph?node=customers&tab=yaml")
    page.wait_for(MARKUP, ".graph-editor")
    page.wait_for(MARKUP, ".graph-preview")
    page.find("orders", ".card").send_keys(Keys.ENTER)
    page.click("Node")
    append(page, "Labels", "typed")
    page.wait_for("Read only", ".screen-header")
    assert "as next" in page.text() and "typed" not in page.text() and "Save" not in page.text()
    page.click("Schema")
    page.wait_for("3 tables and 2 foreign keys")
