"""What all screens share: the bundle, the navigation and the theme."""

import pytest

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.peers
def test_a_service_serves_the_workbench_and_its_licences(project, shop, page):
    service = project.serve()
    assert "default-src 'none'" in service.http.get("/").headers["Content-Security-Policy"]
    assert "react-dom" in service.http.get("/licenses.txt").text

    page.open(service.url)
    page.click("Query")
    page.wait_for("Query", "h1")
    background = "return getComputedStyle(document.body).backgroundColor"
    light = page.driver.execute_script(background)
    page.click("Use the dark theme")
    page.driver.refresh()
    page.wait_for("Query", "h1")
    assert page.driver.execute_script(background) != light


def test_the_token_leaves_the_address_and_a_link_without_it_opens_nothing(project, shop, page):
    workbench = project.open_workbench("store")
    page.open(f"{workbench.url}/#/graph")
    page.wait_for("This page needs a token")
    assert "orders" not in page.text()
    page.open(workbench.link)
    page.wait_for("Features", "h1")
    assert workbench.token not in page.driver.current_url
