"""Reads the workbench's tables, figures and charts as a user sees them."""

import json

from tools.service import eventually

READ_TABLE = """
const table = document.querySelector(`.table[aria-label="${arguments[0]}"]`);
return [...(table?.querySelectorAll("[role=row]") ?? [])]
    .map((row) => [...row.children].map((cell) => cell.innerText));
"""
READ_FIGURES = """
return Object.fromEntries([...document.querySelectorAll(".figure")]
    .map((figure) => [figure.children[0].innerText, figure.children[1].innerText]));
"""
READ_MARKS = """
const [chart, mark, attribute] = arguments;
return [...document.querySelectorAll(`[aria-label="${chart}"] [aria-label=${mark}] > *`)]
    .map((each) => each.getBoundingClientRect()[attribute]);
"""


def table(page, label):
    """The rows that are in view, each by its headers."""
    headers, *rows = page.driver.execute_script(READ_TABLE, label) or [[]]
    return [dict(zip(headers, row, strict=True)) for row in rows]


def column(page, label, header):
    return [row[header] for row in table(page, label)]


def figures(page):
    return page.driver.execute_script(READ_FIGURES)


def marks(page, chart, mark, attribute):
    """The height or the position, in pixels, of each bar or dot of a chart."""
    return page.driver.execute_script(READ_MARKS, chart, mark, attribute)


def shown(value):
    """A value of the program's JSON, as a cell has it."""
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if value is None:
        return "NULL"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def wait_until_equal(read, wanted):
    def is_equal():
        got = read()
        assert got == wanted, f"{got!r} is not {wanted!r}"
        return True

    eventually(is_equal)


def open_screen(page, workbench, link):
    """Opens the link that `cutline ui` printed, and then one that a colleague has shared."""
    eventually(lambda: workbench.get("/v1/workbench")["loaded"])
    page.open(workbench.link)
    page.find("Screens")
    page.open(f"{workbench.url}/#/{link}")


def sign_in(page, token):
    page.fill("Token", token)
    page.click("Continue")
