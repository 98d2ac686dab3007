"""The Entity screen, against DuckDB and `get`."""

from datetime import date, timedelta
from urllib.parse import quote

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tests.support.payments import HISTORIES, open_payments
from tests.support.program import events_graph
from tests.support.shop import CUT
from tests.workbench.browser import MARKUP
from tests.workbench.reading import column, marks, open_screen, shown, table, wait_until_equal
from tools.service import eventually

pytestmark = pytest.mark.xdist_group("browser")


def values(page):
    return {row["Feature"]: row["Value"] for row in table(page, "Values at the cut")}


def click_value(page, name):
    page.click(name, '[aria-label="Values at the cut"] [role=gridcell]')


def orders_between(cut, first_day, end_day):
    """The ids of customer 3's orders on those days after the cut, newest first."""
    return f"""select id from orders where customer_id = 3
        and ts >= date '{cut}' + {first_day} and ts < date '{cut}' + {end_day}
        order by ts desc, id desc"""


def test_values_windows_and_rows_follow_the_cut(project, shop, page):
    def check(cut):
        [row] = project.rows("get", "--cut", cut, 3)
        wanted = {name: shown(value) for name, value in list(row.items())[2:] if name != "known"}
        wanted["ord_next label"] = str(len(shop.sql(orders_between(cut, 0, 20))))
        wait_until_equal(lambda: values(page), wanted)
        ids = shop.sql(orders_between(cut, -30, 0)).fetchall()
        assert ids
        places = [f"orders.csv:{number + 2}" for (number,) in ids]
        wait_until_equal(lambda: column(page, "Rows", "Place"), places)
        window, line = (
            page.driver.find_element(By.CSS_SELECTOR, selector).rect
            for selector in (".timeline-window.chosen", ".timeline-cut")
        )
        assert window["x"] + window["width"] == pytest.approx(line["x"], abs=2)
        dots = marks(page, "Events over time", "dot", "x")
        assert len(dots) == len(shop.sql("from orders where customer_id = 3")) + returns
        assert len(page.driver.find_elements(By.CLASS_NAME, "timeline-counted")) == len(ids)

    def cut():
        return page.find("The cut").get_attribute("aria-valuetext")[:10]

    returns = len(shop.sql("from returns join orders on id = order_id where customer_id = 3"))
    open_screen(page, project.open_workbench("store"), "entity")
    page.fill("Key", "3" + Keys.ENTER)
    click_value(page, "ord_spend_30d")
    check(CUT)

    ActionChains(page.driver).click_and_hold(page.find("The cut")).move_by_offset(-280, 0).perform()
    eventually(lambda: cut() < "2024-03-10")
    check(cut())
    ActionChains(page.driver).release().perform()
    dragged = cut()
    page.press(Keys.PAGE_UP, Keys.ARROW_LEFT)
    moved = str(date.fromisoformat(dragged) + timedelta(9))
    eventually(lambda: f"cut={moved}" in page.driver.current_url)
    page.driver.refresh()
    check(moved)


@pytest.mark.peers
def test_awkward_values_are_exact_and_a_failure_keeps_the_timeline(project, page):
    columns = {"note": "string", "x": "int", "ts": "timestamp"}
    reduce = "last(note) as note, sum(x) as x"
    project.graph(events_graph("a.csv", columns, reduce, "string", date_key="ts"))
    rows = [f"{MARKUP},{MARKUP},{2**63 - 1},2024-01-02", f"{MARKUP},b,1,2024-03-01"]
    project.write("a.csv", "\n".join(["k,note,x,ts", *rows, ""]))
    page.open(f"{project.serve().url}/#/entity?key={quote(MARKUP)}&cut=2024-02-01")
    wait_until_equal(lambda: values(page), {"e_note": MARKUP, "e_x": str(2**63 - 1)})

    page.find("The cut").send_keys(Keys.END)
    page.wait_for("overflow", '[aria-label="Values"]')
    page.press(Keys.HOME)
    wait_until_equal(lambda: values(page), {"e_note": "NULL", "e_x": "NULL"})
    page.wait_for("would not hold this entity")
    page.fill("Cut", MARKUP + Keys.ENTER)
    page.wait_for(f'"{MARKUP}" is not a time')


@pytest.mark.peers
def test_an_event_is_cut_at_its_own_date(project, page):
    open_payments(project)
    page.open(f"{project.serve().url}/#/entity?key=4&column=card_spend")
    page.wait_for("at 2025-01-04", '[aria-label="Values"]')
    eventually(lambda: values(page))
    assert [values(page)[name] for name in ("card_n", "card_spend", "shop_n")] == [
        shown(value) for value in HISTORIES[4]
    ]
    wait_until_equal(lambda: column(page, "Rows", "Place"), ["payments.csv:4", "payments.csv:2"])
    page.fill("Key", "99" + Keys.ENTER)
    page.wait_for("would not hold this event")


@pytest.mark.peers
def test_a_wide_graph_computes_one_page_of_values_at_a_time(project, page):
    reduce = ", ".join(f"sum(x + {number}) as s{number}" for number in range(449))
    reduce = [reduce, {"select": "count(*) as recent", "windows": ["7d"]}]
    project.graph(events_graph("a.csv", {"x": "int", "ts": "timestamp"}, reduce, date_key="ts"))
    project.write("a.csv", "k,x,ts\n1,1000,2024-01-01\n")
    page.open(f"{project.serve().url}/#/entity?key=1&column=e_s333")
    page.wait_for("201–400 of 450")
    eventually(lambda: values(page).get("e_s333") == "1333")
    assert len(values(page)) < 50
    page.wait_for("7d", ".timeline-names")  # Only the last page has that window.
    page.click("Next page")
    eventually(lambda: "e_s399" not in values(page) and values(page).get("e_s400") == "1400")


@pytest.mark.peers
def test_an_expanded_entity_has_several_values_at_a_cut_in_the_graphs_zone(project, page):
    graph = events_graph("a.csv", {"x": "int", "ts": "timestamp"}, None, date_key="ts")
    del graph["nodes"]["events"]["reduce"]
    graph["edges"][0]["reduce"] = False
    project.graph({**graph, "timezone": "Asia/Tokyo"})
    times = ["2024-01-01T00:00:00Z", "2024-01-31T14:00:00Z", "2024-01-31T16:00:00Z"]
    project.write("a.csv", "k,x,ts\n" + "".join(f"1,{x},{ts}\n" for x, ts in enumerate(times)))
    page.open(f"{project.serve().url}/#/entity?key=1&cut=2024-02-01&column=e_x")
    eventually(lambda: values(page).get("e_x") == "2 values")
    page.wait_for("[0, 1]", ".explanation")
    assert page.find("The cut").get_attribute("aria-valuetext") == "2024-01-31T15:00:00Z"
