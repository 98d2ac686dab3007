"""A real PostgreSQL server from Debian: on loopback, with its data in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

USER, PASSWORD, DATABASE = "reader", "reader-secret", "postgres"

# Neither the collation nor the time zone is the engine's, so that whatever leans on them shows.
CLUSTER = ("--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US")
SETTINGS = (
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "timezone=America/St_Johns",
    "fsync=off",
    "autovacuum=off",
    "jit=off",
    "wal_level=logical",
)


def _program(name: str) -> Path:
    versions = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    return max(versions, key=lambda path: float(path.parts[-3]))


class Postgres:
    """`uri` holds the password. `public_uri` does not, and needs it in PGPASSWORD or the like."""

    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as holder:
            self.port: int = holder.getsockname()[1]
        self.uri = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{DATABASE}"
        self.public_uri = self.uri.replace(f":{PASSWORD}", "")

    def __enter__(self) -> "Postgres":
        self._temporary = tempfile.TemporaryDirectory(prefix="cutline-postgres-")
        folder = Path(self._temporary.name)
        self.log = folder / "server.log"
        # The server refuses to run as root.
        account: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:
            account |= {"user": "postgres", "group": "postgres", "extra_groups": []}
            shutil.chown(folder, "postgres", "postgres")
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        # Redshift's driver cannot log in by SCRAM.
        login = [f"--username={USER}", "--pwfile=password", "--auth=md5"]
        create = [str(_program("initdb")), "--no-sync", *CLUSTER, *login, "data"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **account)
        serve = [str(_program("postgres")), "-D", "data", "-p", str(self.port)]
        serve += [f"--{setting}" for setting in SETTINGS]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(serve, stdout=log, stderr=log, **account)
        try:
            self._wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            if "ready to accept connections" in self.log.read_text():
                return
            time.sleep(0.02)
        raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()[-3000:]}")

    def run(self, script: str) -> str:
        """Through psql, so rows may follow `copy ... from stdin`. Results come back as CSV."""
        options = ["--no-psqlrc", "--quiet", "--csv", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        done = subprocess.run(
            [_program("psql"), *options, self.uri],
            input=script,
            capture_output=True,
            encoding="utf-8",
            env={"PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"},
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def __exit__(self, *details: object) -> None:
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        self._temporary.cleanup()
