"""The status page, in headless Chromium."""

import re

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.support.program import events_graph
from tools.service import eventually

MARKUP = "<img src=x onerror=document.title='hit'><b>"
TOKEN = "a-token-of-enough-letters"


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in (
        "headless",
        "no-sandbox",
        "disable-background-networking",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        yield driver


def test_it_shows_the_graph_and_an_entity_with_markup_as_text(project, browser):
    columns = {"note": "string", "x": "int", "ts": "timestamp"}
    graph = events_graph(
        "a.csv", columns, "last(note) as note, max(x) as x", "string", date_key="ts"
    )
    graph["nodes"]["<i>log"] = graph["nodes"].pop("events")
    graph["edges"][0]["to"] = "<i>log.k"
    project.graph(graph)
    project.write(
        "a.csv", f"k,note,x,ts\nb,,,2024-01-01\n{MARKUP},{MARKUP},{2**53 + 1},2024-01-02\n"
    )
    project.write("token", TOKEN)
    service = project.serve("--token-file", "token")

    def text(selector):
        return browser.execute_script(
            "return document.querySelector(arguments[0]).innerText", selector
        )

    def enter(field, value):
        browser.find_element(By.ID, field).clear()
        browser.find_element(By.ID, field).send_keys(value + "\n")

    browser.get(service.url)
    eventually(lambda: text("#state") == "needs a token")
    enter("token", TOKEN)
    eventually(lambda: "└─ <i>log\treduced\t0\t0\t2024-01-02T00:00:00Z\t2" in text("#nodes"))
    assert text("#state") == "ready"
    assert re.search(r"Age\s+\d+\.\d s", text("#summary"), re.IGNORECASE)

    enter("key", MARKUP)
    eventually(lambda: f"t_id\t{MARKUP}\ne_note\t{MARKUP}\ne_x\t{2**53 + 1}" in text("#features"))
    enter("cut", "2024-01-01")
    eventually(lambda: "e_x\tNULL" in text("#features") and "would not hold" in text("#remark"))
    enter("cut", MARKUP)
    eventually(lambda: f'"{MARKUP}" is not a time' in text("#remark"))
    project.write("a.csv", f"a,b,{MARKUP},2024-01-03\n", "a")
    eventually(lambda: MARKUP in text("#troubles") and text("#state") == "stalled")

    assert browser.title == "Cutline"
    assert browser.find_elements(By.CSS_SELECTOR, "img, b, i") == []
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(each => each.name)"
    )
    assert loaded and all(address.startswith(service.url) for address in loaded)
    service.stop()
    eventually(lambda: text("#state") == "not answering")
