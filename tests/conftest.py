import os
import signal
import zlib

import pytest

from tests.support.program import SANITIZED_PROGRAM, Project
from tests.support.shop import open_shop

# A shell starts its background jobs with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# So does nohup with SIGHUP. A handler is not inherited, so the programs get the default.
signal.signal(signal.SIGHUP, lambda *_: None)


def is_sanitized(test):
    """The sanitizers make a test three times as slow, so a whole run has them for the random graphs
    and for one in SANITIZE_ONE_IN of the other tests."""
    one_in = int(os.environ.get("SANITIZE_ONE_IN", "0"))
    return one_in and (
        "/differential/test_random_graphs" in test or zlib.crc32(test.encode()) % one_in == 0
    )


@pytest.fixture
def project(tmp_path, request):
    project = Project(tmp_path)
    if is_sanitized(request.node.nodeid):
        project.program = SANITIZED_PROGRAM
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
