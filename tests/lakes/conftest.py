import uuid

import pytest

from tests.lakes.lake import Lake
from tools import object_store


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


@pytest.fixture(scope="session")
def server():
    with object_store.ObjectStore() as running:
        running.start_catalog()
        yield running


class Bucket:
    """A folder of its own on the server."""

    def __init__(self, server):
        self.files = server.files
        self.path = f"{object_store.BUCKET}/{uuid.uuid4().hex}"
        self.url = f"s3://{self.path}"

    def put(self, name, content):
        with self.files.open_output_stream(f"{self.path}/{name}", compression=None) as file:
            file.write(content)

    def get(self, name):
        with self.files.open_input_file(f"{self.path}/{name}") as file:
            return file.read()


@pytest.fixture
def bucket(server, monkeypatch):
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    return Bucket(server)
