"""A `cutline ui` on a free port of loopback, and a client that bears its token."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx


class Workbench:
    def __init__(
        self,
        command: Sequence[str | Path],
        folder: Path,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.process = subprocess.Popen(
            [*command, "--listen", "127.0.0.1:0"],
            cwd=folder,
            env=variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        links = (re.search(r"(http://\S+)/#token=(\w+)", line) for line in self.process.stdout)
        found = next(filter(None, links), None)
        assert found, "it printed no link"
        self.link, self.url, self.token = found.group(0, 1, 2)
        self.http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=120,
            trust_env=False,
        )

    def get(self, path: str, **query: Any) -> Any:
        response = self.http.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, path: str, **body: Any) -> Any:
        response = self.http.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def preview(self, text: str, **more: Any) -> Any:
        return self.post("/v1/workbench/preview", text=text, **more)

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(60) == 0

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.http.close()
