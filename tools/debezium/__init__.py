"""Real Debezium: its embedded engine, writing to a broker through Kafka Connect's converters."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools import mysql, postgres
from tools.broker import QUICK_JAVA, Broker

JARS = Path(__file__).resolve().parents[2] / ".cache" / "debezium"

Settings = dict[str, str]

JSON = {"converter": "org.apache.kafka.connect.json.JsonConverter"}
BARE_JSON = {**JSON, "converter.schemas.enable": "false"}
FLATTENED = {**JSON, "transform": "io.debezium.transforms.ExtractNewRecordState"}
REWRITTEN = {**FLATTENED, "transform.delete.tombstone.handling.mode": "rewrite-with-tombstone"}


def avro(registry_url: str) -> Settings:
    """Apicurio's converter, told to frame messages as Confluent's does."""
    return {
        "converter": "io.apicurio.registry.utils.converter.AvroConverter",
        "converter.apicurio.registry.url": registry_url,
        "converter.apicurio.registry.auto-register": "true",
        "converter.apicurio.registry.as-confluent": "true",
        "converter.apicurio.registry.use-id": "contentId",
        "converter.apicurio.registry.headers.enabled": "false",
    }


def postgres_connector(server: postgres.Postgres, table: str) -> Settings:
    return {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.hostname": "127.0.0.1",
        "database.port": str(server.port),
        "database.user": postgres.USER,
        "database.password": postgres.PASSWORD,
        "database.dbname": postgres.DATABASE,
        "plugin.name": "pgoutput",
        "slot.name": table,
        "table.include.list": f"public.{table}",
    }


def mysql_connector(server: mysql.Mysql) -> Settings:
    return {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "database.hostname": "127.0.0.1",
        "database.port": str(server.port),
        "database.user": mysql.USER,
        "database.password": "",
        "database.server.id": "2",
        "database.include.list": mysql.DATABASE,
        "include.schema.changes": "false",
        "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
    }


class Debezium:
    """One JVM, which runs any number of connectors."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    def __enter__(self) -> "Debezium":
        self._temporary = tempfile.TemporaryDirectory(prefix="cutline-debezium-")
        self._folder = Path(self._temporary.name)
        self._log = self._folder / "debezium.log"
        java = ["java", "-Xmx384m", *QUICK_JAVA, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*java, "-cp", f"{JARS}/*:{JARS}/classes", "Connectors", self._broker.address],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        return self

    def check(self) -> None:
        """A connector that fails ends the JVM."""
        if self._process.poll() is not None:
            raise RuntimeError(f"Debezium has stopped:\n{self._log.read_text()[-6000:]}")

    def _order(self, line: str) -> None:
        assert self._process.stdin and self._process.stdout
        self.check()
        print(line, file=self._process.stdin, flush=True)
        if not self._process.stdout.readline():
            self._process.wait()
        self.check()

    @contextmanager
    def connector(
        self, name: str, settings: Settings, forms: dict[str, Settings]
    ) -> Iterator[None]:
        """Writes each table in each form, to the topic NAME.SCHEMA.TABLE.FORM."""
        properties = {
            "name": name,
            "topic.prefix": name,
            "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
            "poll.interval.ms": "10",
            "forms": ",".join(forms),
            **{f"{form}.{key}": value for form in forms for key, value in forms[form].items()},
            **settings,
        }
        file = self._folder / f"{name}.properties"
        file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        self._order(f"start {file}")
        try:
            yield
        finally:
            self._order(f"stop {file}")

    def __exit__(self, *details: object) -> None:
        self._process.kill()
        self._process.communicate()
        self._temporary.cleanup()
