"""The Schema screen in Chromium: from a folder to a saved graph."""

from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.workbench.browser import MARKUP

pytestmark = pytest.mark.xdist_group("browser")


def choose(page, field, option):
    Select(page.find(field, "select")).select_by_visible_text(option)


def test_a_folder_becomes_the_graph_that_discover_would_write(project, shop, page):
    (project.folder / "data").mkdir()
    for name in ("customers.csv", "orders.csv"):
        (project.folder / name).rename(project.folder / "data" / name)
    workbench = project.open_workbench("new.yaml")
    page.open(workbench.link)
    page.wait_for("Point at your data")
    page.click("Features")
    page.wait_for("No graph is loaded")

    # A link may come from anyone, so it fills the field and reads nothing.
    page.open(f"{workbench.url}/#/schema?{urlencode({'sources': MARKUP})}")
    page.wait_for("Point at your data")
    page.click("Find tables")
    page.wait_for(MARKUP, "[role=alert]")

    page.fill("Folder, file or URI", "data" + Keys.ENTER)
    page.wait_for("2 tables and 1 foreign key")
    page.click("orders", ".card")
    page.wait_for("customer_id refers to customers (id)", ".table-panel")
    choose(page, "Parent", "customers")
    choose(page, "Label from", "orders")
    choose(page, "Label", "The sum of amount")
    page.driver.refresh()
    page.wait_for("label", ".card[aria-label=orders]")
    page.fill("Label period", "10d" + Keys.ENTER)
    page.click("Edit this graph")
    page.find("Rows of the preview")
    assert not (project.folder / "new.yaml").exists()
    page.click("Save")
    page.wait_for("Saved", ".screen-header")

    flags = ["--parent", "customers", "--label", "orders.amount", "--label-period", "10d"]
    assert (project.folder / "new.yaml").read_text() == project.run(
        "discover", "data", *flags
    ).stdout
