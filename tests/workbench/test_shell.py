"""What all screens share: the bundle, the navigation and the theme."""

import pytest

pytestmark = pytest.mark.xdist_group("browser")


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
