"""Workers of one group on loopback, each with a folder of its own."""

import secrets
import ssl
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx

from tools.service import Service, eventually


class Workers:
    """`program` is the command that stands for `cutline`."""

    def __init__(
        self,
        program: Sequence[str | Path],
        graph: Path,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.program, self._graph, self.variables = program, graph, variables
        self.token = secrets.token_hex(16)
        self.token_file = graph.parent / "token"
        self.token_file.write_text(self.token + " +write\n")
        self.running: dict[str, Service] = {}

    def folder(self, name: str) -> Path:
        return self._graph.parent / name

    def start(
        self, name: str, *flags: str | Path, until: str = "advertised", trusted: Path | None = None
    ) -> Service:
        self.folder(name).mkdir(exist_ok=True)
        run: list[str | Path] = ["run", self._graph, "--store", "state"]
        command = [*self.program, *run, "--token-file", self.token_file, *flags]
        worker = self.running[name] = Service(command, self.folder(name), self.variables)
        if trusted:
            verifier = ssl.create_default_context(cafile=trusted)
            worker.http = httpx.Client(timeout=60, trust_env=False, verify=verifier)
        worker.wait_for(until)
        worker.http.headers["Authorization"] = f"Bearer {self.token}"
        return worker

    def stop(self, name: str) -> None:
        self.running[name].stop()
        self.kill(name)

    def kill(self, name: str) -> None:
        self.running.pop(name).kill()

    def kill_all(self) -> None:
        for name in list(self.running):
            self.kill(name)

    def _even_shares(self, names: Sequence[str]) -> list[dict[str, Any]]:
        urls = [self.running[name].url for name in names]
        shards: list[dict[str, Any]] = []
        for name in names:
            worker = self.running[name]
            assert worker.process.poll() is None, worker.log()
            shards = worker.get("/v1/status")["shards"]
            shares = Counter(shard["worker"] for shard in shards if shard["state"] == "ready")
            assert sum(shares[url] for url in urls) == len(shards), shards
            assert max(shares.values()) - min(shares[url] for url in urls) <= 1, shards
        return shards

    def wait_for_standbys(self) -> list[dict[str, Any]]:
        """Until every worker sees the shards settled, each with one standby that is ready."""

        def find() -> list[dict[str, Any]]:
            shards = self._even_shares(list(self.running))
            urls = {worker.url for worker in self.running.values()}
            for worker in self.running.values():
                for shard in worker.get("/v1/status")["shards"]:
                    assert [each["state"] for each in shard["standbys"]] == ["ready"], shard
                    assert shard["standbys"][0]["worker"] in urls - {shard["worker"]}, shard
            return shards

        return eventually(find, 120, pause=0.2)

    def settle(self, *names: str, seconds: float = 120) -> list[dict[str, Any]]:
        """Waits until these workers, or else all, see every shard ready and evenly among them."""
        return eventually(lambda: self._even_shares(names or list(self.running)), seconds)
