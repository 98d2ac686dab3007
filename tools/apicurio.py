"""A real schema registry: Apicurio's, on loopback, with its schemas in memory."""

import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from tools.broker import QUICK_JAVA, free_ports

FOLDER = Path(__file__).resolve().parent.parent / ".cache" / "apicurio"


class Apicurio:
    """`url` speaks Confluent's API, and `own_url` Apicurio's, which its converter needs."""

    def __init__(self) -> None:
        (self._port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self._port}/apis/ccompat/v6"
        self.own_url = f"http://127.0.0.1:{self._port}/apis/registry/v2"

    def __enter__(self) -> "Apicurio":
        self._temporary = tempfile.TemporaryDirectory(prefix="cutline-apicurio-")
        self._log = Path(self._temporary.name) / "registry.log"
        settings = [
            "-Dquarkus.http.host=127.0.0.1",
            f"-Dquarkus.http.port={self._port}",
            "-Dquarkus.oidc.tenant-enabled=false",
        ]
        command = ["java", "-Xmx384m", *QUICK_JAVA, *settings, "-jar", *FOLDER.glob("*-runner.jar")]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [str(word) for word in command], stdout=log, stderr=log, cwd=self._temporary.name
            )
        try:
            self._wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                urllib.request.urlopen(f"{self.url}/subjects", timeout=30).close()
                return
            except OSError:
                time.sleep(0.1)
        raise RuntimeError(f"the registry did not start:\n{self._log.read_text()[-3000:]}")

    def __exit__(self, *details: object) -> None:
        self._process.kill()
        self._process.wait()
        self._temporary.cleanup()
