"""A real MySQL server from conda-forge: on loopback, with its data in a temporary folder."""

import subprocess
import tempfile
import time
from pathlib import Path

from tools.broker import free_ports

PROGRAMS = Path(__file__).resolve().parent.parent / ".cache" / "mysql" / "bin"
USER, DATABASE = "root", "shop"


class Mysql:
    """Its one user has no password."""

    def __init__(self) -> None:
        (self.port,) = free_ports(1)

    def __enter__(self) -> "Mysql":
        self._temporary = tempfile.TemporaryDirectory(prefix="cutline-mysql-")
        folder = Path(self._temporary.name)
        self._log = folder / "server.log"
        # It runs as root only if it is told to, and ignores that for anybody else.
        server = [f"{PROGRAMS}/mysqld", "--no-defaults", "--user=root", f"--datadir={folder}/data"]
        subprocess.run([*server, "--initialize-insecure"], check=True, capture_output=True)
        settings = [
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={folder}/socket",
            "--mysqlx=OFF",
            "--default-time-zone=+00:00",
            "--innodb-flush-log-at-trx-commit=0",
            "--sync-binlog=0",
        ]
        with self._log.open("w") as log:
            self._process = subprocess.Popen([*server, *settings], stdout=log, stderr=log)
        try:
            self._wait_until_ready()
            self._ask(f"create database {DATABASE}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < deadline:
            if "ready for connections" in self._log.read_text():
                return
            time.sleep(0.1)
        raise RuntimeError(f"MySQL did not start:\n{self._log.read_text()[-3000:]}")

    def _ask(self, script: str) -> str:
        address = ["--host=127.0.0.1", f"--port={self.port}", f"--user={USER}"]
        done = subprocess.run(
            [f"{PROGRAMS}/mysql", "--no-defaults", *address, "--batch", "--skip-column-names"],
            input=script,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def run(self, script: str) -> str:
        """Results come back with tabs between their columns."""
        return self._ask(f"use {DATABASE};\n{script}")

    def __exit__(self, *details: object) -> None:
        self._process.kill()
        self._process.wait()
        self._temporary.cleanup()
