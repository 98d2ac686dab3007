"""A `cutline run` on a free port of loopback, with its log in a file."""

import json
import ssl
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import httpx

T = TypeVar("T")
TRUSTS_NOBODY = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def eventually(find: Callable[[], T], seconds: float = 60, pause: float = 0.05) -> T:
    """Returns the first true result. An assertion that fails counts as a false one."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if found := find():
                return found
            assert time.monotonic() < deadline, "it did not happen in time"
        except AssertionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(pause)


class Service:
    def __init__(
        self,
        command: Sequence[str | Path],
        folder: Path,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._log = folder / "service.log"
        address = [] if "--listen" in command else ["--listen", "127.0.0.1:0"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *address], cwd=folder, env=variables, stderr=log
            )
        # Loading the public certificates would take longer than the service takes to start.
        self.http = httpx.Client(timeout=60, trust_env=False, verify=TRUSTS_NOBODY)

    def log(self) -> str:
        return self._log.read_text()

    def events(self, name: str) -> list[dict[str, str]]:
        lines = self.log().split("\n")[:-1]
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [entry for entry in entries if entry["event"] == name]

    def wait_for(self, name: str, seconds: float = 60) -> dict[str, str]:
        eventually(lambda: self.process.poll() is not None or self.events(name), seconds)
        assert self.events(name), self.log()
        self.url = self.events("listening")[0]["message"]
        self.http.base_url = httpx.URL(self.url)
        return self.events(name)[0]

    def get(self, path: str, **query: Any) -> Any:
        response = self.http.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def features(self, key: object, **query: Any) -> Any:
        return self.get("/v1/features", key=key, **query)["rows"][0]

    def wait_for_a_look(self) -> None:
        """Returns once it has found that its sources have nothing more than they had by now."""
        asked = time.monotonic()
        eventually(lambda: time.monotonic() - asked > self.get("/v1/status")["age"])

    def node(self, name: str) -> Any:
        return next(node for node in self.get("/v1/status")["nodes"] if node["name"] == name)

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.http.close()
