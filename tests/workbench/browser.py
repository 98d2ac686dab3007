"""The workbench in headless Chromium, found and driven by the names that a user sees."""

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tools.service import eventually

MARKUP = "<img src=x onerror=document.title='hit'><b>"

FIND_BY_NAME = """
const [name, selector] = arguments;
const nameOf = (each) => each.ariaLabel ?? each.labels?.[0]?.innerText ?? each.innerText;
const scope = document.querySelector("dialog[open]") ?? document;
return [...scope.querySelectorAll(selector)].find((each) => nameOf(each)?.trim() === name);
"""
CONTROLS = "a, button, input, select, [role=textbox], [aria-label]"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.get(address)

    def find(self, name, selector=CONTROLS):
        """Waits for the control or the region that has this label or text."""
        return eventually(lambda: self.driver.execute_script(FIND_BY_NAME, name, selector))

    def click(self, name, selector=CONTROLS):
        def attempt():
            try:
                control = self.find(name, selector)
                assert control.is_enabled(), f"{name} is disabled"
                control.click()
            except StaleElementReferenceException:
                return False
            return True

        eventually(attempt)

    def fill(self, name, text):
        """Types over what a field or an editor holds."""
        self.find(name, "input, [role=textbox]").send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def text(self, selector="body"):
        return self.driver.execute_script(
            "return document.querySelector(arguments[0])?.innerText ?? ''", selector
        )

    def wait_for(self, text, selector="body"):
        def is_shown():
            shown = self.text(selector)
            assert text in shown, f"{text!r} is not in {shown!r}"
            return True

        eventually(is_shown)

    def check_is_clean(self):
        """No text became markup, no script failed, and nothing was asked of another address."""
        assert self.driver.title != "hit"
        assert self.driver.find_elements(By.CSS_SELECTOR, "img[src], b") == []
        faults = [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"]
        assert faults == []
        foreign = self.driver.execute_script(
            "return performance.getEntriesByType('resource').map(each => each.name)"
            ".filter(name => !name.startsWith(location.origin))"
        )
        assert foreign == []
