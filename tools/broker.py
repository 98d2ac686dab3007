"""A real Apache Kafka broker: one KRaft node on loopback, with its data in a temporary folder."""

import contextlib
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import TracebackType

from confluent_kafka import KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ResourceType,
)
from confluent_kafka.cimpl import NewTopic

from tools.certificate import make_certificate

JARS = Path(__file__).resolve().parent.parent / ".cache" / "kafka"
USER, PASSWORD = "reader", "reader-secret"
# Java's second compiler costs a short-lived program more than it saves.
QUICK_JAVA = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

SETTINGS = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{address},SASL_SSL://{secure_address},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://{address},SASL_SSL://{secure_address}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs={folder}/data
log.retention.ms=-1
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
log.cleaner.backoff.ms=200
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=\
org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
"""


def free_ports(count: int) -> list[int]:
    holders = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [holder.getsockname()[1] for holder in holders]
    for holder in holders:
        holder.close()
    return ports


class Broker:
    """`address` is plain. `secure_address` takes SASL over TLS, signed by `certificate`."""

    def __init__(
        self, port: int | None = None, *, is_timed: bool = False, settings: str = ""
    ) -> None:
        self._more_settings = settings
        self._tuning = [] if is_timed else QUICK_JAVA
        plain, secure, self._controller = free_ports(3)
        self.address = f"127.0.0.1:{port or plain}"
        self.secure_address = f"127.0.0.1:{secure}"

    def __enter__(self) -> "Broker":
        self._temporary = tempfile.TemporaryDirectory(prefix="cutline-kafka-")
        folder = Path(self._temporary.name)
        self.data = folder / "data"
        self.certificate, _ = make_certificate(folder)
        settings = folder / "server.properties"
        settings.write_text(
            SETTINGS.format(
                address=self.address,
                secure_address=self.secure_address,
                controller=self._controller,
                folder=folder,
                user=USER,
                password=PASSWORD,
            )
            + self._more_settings
        )
        java = [
            "java",
            "-Xmx1g",
            *self._tuning,
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-cp",
            f"{JARS}/*:{JARS}/classes",
        ]
        storage = ["kafka.tools.StorageTool", "format", "-t", "Y3V0bGluZS1rYWZrYS0wMQ"]
        subprocess.run([*java, *storage, "-c", settings], check=True, stdout=subprocess.DEVNULL)
        self._log = folder / "broker.log"
        self._command = [*java, "kafka.Kafka", str(settings)]
        try:
            self.start()
        except BaseException:
            self._stop()
            raise
        return self

    def start(self) -> None:
        """After `kill`, it comes back with its topics."""
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        self._wait_until_ready()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.admin.list_topics(timeout=1)
                return
            except KafkaException:
                continue
        raise RuntimeError(f"the broker did not start:\n{self._log.read_text()[-3000:]}")

    def create_topic(
        self, name: str, partitions: int = 1, config: dict[str, str] | None = None
    ) -> None:
        self.admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result()
        while name not in self.admin.list_topics(timeout=10).topics:
            time.sleep(0.05)

    def alter_topic(self, name: str, config: dict[str, str]) -> None:
        entries = [
            ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
            for key, value in config.items()
        ]
        topic = ConfigResource(ResourceType.TOPIC, name, incremental_configs=entries)
        self.admin.incremental_alter_configs([topic])[topic].result()

    def _stop(self) -> None:
        self.kill()
        self._temporary.cleanup()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._stop()


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Broker(int(sys.argv[1]) if len(sys.argv) > 1 else 9092) as broker:
        print(
            f"Kafka is listening on {broker.address}. Ctrl-C stops it, and deletes its data.",
            flush=True,
        )
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()


if __name__ == "__main__":
    main()
