import pytest

from tests.support.program import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
