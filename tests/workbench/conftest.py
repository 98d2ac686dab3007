import pytest

from tests.workbench.browser import Page
from tools.chromium import start_chromium


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(chromium):
    """A tab of its own, which must be clean when the test ends."""
    first = chromium.current_window_handle
    chromium.switch_to.new_window("tab")
    page = Page(chromium)
    yield page
    try:
        page.check_is_clean()
    finally:
        origin = chromium.execute_script("return location.origin")
        chromium.execute_cdp_cmd(
            "Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"}
        )
        chromium.close()
        chromium.switch_to.window(first)
