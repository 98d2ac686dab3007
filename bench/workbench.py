"""How soon the workbench answers, from a key or a move of the mouse to the frame that shows it."""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from bench.measure import BUILD, Bench, report
from tools.chromium import start_chromium
from tools.cost import run
from tools.service import eventually
from tools.workbench import Workbench

TARGET_MS = 200
STEPS_OF_A_ROUND = 4
NODES, FEATURES_OF_A_NODE = 100, 21
PREVIEW = "[aria-label='Rows of the preview']"
VALUES = "[aria-label='Values at the cut']"

# The page's own clock times it, so that the driver's round trips do not count.
START_WATCHING = """
const [selector, eventName] = arguments;
const read = () => document.querySelector(selector)?.textContent;
const before = read();
window.answered = new Promise((resolve) => addEventListener(eventName, ({ timeStamp }) => {
  const observer = new MutationObserver(() => {
    if (!read() || read() === before) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
}, { once: true, capture: true }));
"""


def find(driver: Chrome, selector: str) -> WebElement:
    return eventually(lambda: driver.find_elements(By.CSS_SELECTOR, selector))[0]


@contextmanager
def open_workbench(driver: Chrome, folder: Path, *arguments: str) -> Iterator[str]:
    variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    server = Workbench([BUILD / "cutline", "ui", "graph.yaml", *arguments], folder, variables)
    try:
        driver.get(server.link)
        find(driver, PREVIEW)
        yield server.url
    finally:
        server.stop()


def time_steps(
    bench: Bench, driver: Chrome, work: str, table: str, event: str, step: Callable[[int], None]
) -> None:
    """Each step must change what the table shows, or the wait for it fails."""
    times: list[float] = []
    for number in range(bench.rounds * STEPS_OF_A_ROUND):
        driver.execute_script(START_WATCHING, table, event)
        step(number)
        times.append(driver.execute_script("return window.answered"))
    median = statistics.median(times)
    ours = f"{median:.0f} ms, at worst {max(times):.0f} ms"
    report(work, ours, "the target", f"{TARGET_MS} ms", f"{median / TARGET_MS:.2f} of it")


def time_edits(bench: Bench, driver: Chrome, work: str, setting: str, line: str, key: str) -> None:
    """Adds a line to a setting, and then types one more key and deletes it, in turn."""
    before = find(driver, PREVIEW).text
    editor = find(driver, f"[aria-label='{setting}']")
    editor.send_keys(Keys.CONTROL, Keys.END, Keys.NULL)
    driver.execute_cdp_cmd("Input.insertText", {"text": line})
    eventually(lambda: find(driver, PREVIEW).text != before)

    def press(number: int) -> None:
        ActionChains(driver).send_keys(Keys.BACKSPACE if number % 2 else key).perform()

    time_steps(bench, driver, work, PREVIEW, "keydown", press)


def time_drag(bench: Bench, driver: Chrome, work: str, address: str) -> None:
    driver.get(address)
    find(driver, VALUES)
    handle = find(driver, "[role=slider]").rect

    # The driver's own actions would let go of the button between steps.
    def use_mouse(kind: str, leftward: int) -> None:
        place = {"x": handle["x"] + handle["width"] / 2 - leftward, "y": handle["y"] + 5}
        event = {"type": kind, "button": "left", "buttons": 1, **place}
        driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def move(number: int) -> None:
        use_mouse("mouseMoved", 0 if number % 2 else 300)

    use_mouse("mousePressed", 0)
    eventually(lambda: not driver.find_elements(By.CSS_SELECTOR, "[aria-busy=true]"))
    time_steps(bench, driver, work, VALUES, "pointermove", move)
    use_mouse("mouseReleased", 0)


def write_large_graph(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    rows = (f"{i % 100},{i % 89},2024-{1 + i % 11:02}-{1 + i % 27:02}\n" for i in range(2000))
    (folder / "events.csv").write_text("k,x,ts\n" + "".join(rows))
    children = {
        f"n{number}": {
            "source": "events.csv",
            "prefix": f"n{number}",
            "date_key": "ts",
            "columns": {"k": "int", "x": "int", "ts": "timestamp"},
            "reduce": [f"sum(x + {i}) as s{i}" for i in range(FEATURES_OF_A_NODE)],
        }
        for number in range(1, NODES)
    }
    parent = {"prefix": "t", "primary_key": "id", "columns": {"id": "int"}}
    edges = [{"from": "things.id", "to": f"{name}.k"} for name in children]
    graph = {"parent": "things", "nodes": {"things": parent, **children}, "edges": edges}
    (folder / "graph.yaml").write_text(yaml.safe_dump(graph, sort_keys=False))


def show_node(driver: Chrome, url: str, node: str) -> None:
    driver.get(f"{url}/#/graph?node={node}")
    eventually(lambda: f"columns of {node}" in find(driver, ".graph-preview").text)
    find(driver, ".graph-preview .answer[aria-busy=false]")


def workbench(bench: Bench) -> None:
    """A preview and a drag of the cut in Chromium, on the demo and on 2,000 features."""
    run("env", f"TMPDIR={bench.folder}", BUILD / "cutline", "demo")
    demo, large = next(bench.folder.glob("cutline-demo-*")), bench.folder / "hundred-nodes"
    write_large_graph(large)
    reduction = "\n- count(*) + 7 as probe"
    with start_chromium() as driver:
        with open_workbench(driver, demo, "--store", "store") as url:
            time_drag(bench, driver, "The demo: a drag", f"{url}/#/entity?key=2")
            show_node(driver, url, "orders")
            time_edits(bench, driver, "The demo: a reduction", "Reductions", reduction, "1")
            time_edits(bench, driver, "The demo: a filter", "Filters", "amount > 6", "0")
        with open_workbench(driver, large) as url:
            time_drag(bench, driver, "100 nodes: a drag", f"{url}/#/entity?key=2")
            show_node(driver, url, "n1")
            time_edits(bench, driver, "100 nodes: a reduction", "Reductions", reduction, "1")
