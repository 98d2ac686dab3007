import signal

import pytest

from tests.support.program import Project
from tests.support.shop import open_shop

# A shell starts its background jobs with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.end_services()


@pytest.fixture
def shop(project):
    return open_shop(project)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that cannot run proves nothing, so it fails."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
