"""Workers that each have a network namespace, with a delay on every path between them and Kafka.

The broker and the proxies are in one more namespace, which the caller must be in. Proxies add the
delay, since not every kernel has netem."""

import asyncio
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from tools.service import eventually

KAFKA_HOST, PROXY_HOST = "10.77.0.1", "10.77.0.2"
DELAY_SECONDS = 0.02
LISTENERS = f"""
listeners=PLAINTEXT://127.0.0.1:9092,FAR://127.0.0.1:9093,CONTROLLER://127.0.0.1:9094
advertised.listeners=PLAINTEXT://127.0.0.1:9092,FAR://{KAFKA_HOST}:9095
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,FAR:PLAINTEXT,CONTROLLER:PLAINTEXT
controller.quorum.voters=1@127.0.0.1:9094
"""


def ip(command, prefix=()):
    subprocess.run([*prefix, "ip", *command.split()], check=True)


async def carry(reader, writer):
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while piece := await reader.read(1 << 16):
            loop.call_later(DELAY_SECONDS, writer.write, piece)
    loop.call_later(DELAY_SECONDS, writer.close)


class Network:
    def __init__(self):
        ip("link set lo up")
        ip("link add name hub type bridge")
        for host in (PROXY_HOST, KAFKA_HOST):  # Connections come from the first.
            ip(f"address add {host}/24 dev hub")
        ip("link set hub up")
        self._loop, self._servers, self.machines = asyncio.new_event_loop(), [], []
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.broker_address = self.add_proxy((KAFKA_HOST, 9095), ("127.0.0.1", 9093))

    def add_proxy(self, near, far):
        async def serve(asking, to_asker):
            try:
                answering, to_answerer = await asyncio.open_connection(*far)
            except OSError:
                to_asker.close()
                return
            await asyncio.gather(carry(asking, to_answerer), carry(answering, to_asker))

        starting = asyncio.run_coroutine_threadsafe(asyncio.start_server(serve, *near), self._loop)
        self._servers.append(starting.result())
        return f"{near[0]}:{near[1]}"

    def add_machine(self):
        self.machines.append(Machine(self, 10 + len(self.machines)))
        return self.machines[-1]

    def close(self):
        for machine in self.machines:
            machine.holder.communicate()


class Machine:
    """`prefix` runs a command in its namespace, which lasts until `holder` has no more input."""

    def __init__(self, network, number):
        self._link, host = f"link{number}", f"10.77.0.{number}"
        self.holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        eventually(lambda: Path(f"/proc/{self.holder.pid}/comm").read_text() == "cat\n")
        self.prefix = ["nsenter", "--target", str(self.holder.pid), "--net"]
        ip(f"link add name {self._link} type veth peer name eth0 netns {self.holder.pid}")
        ip(f"link set {self._link} master hub up")
        for command in (f"address add {host}/24 dev eth0", "link set eth0 up", "link set lo up"):
            ip(command, self.prefix)
        advertised = network.add_proxy((PROXY_HOST, 7000 + number), (host, 7070))
        self.url = f"http://{advertised}"
        self.flags = ["--listen", f"{host}:7070", "--advertise", advertised]

    def unplug(self):
        """Its packets are lost, and nobody is told."""
        ip(f"link set {self._link} nomaster")

    def plug_in(self):
        ip(f"link set {self._link} master hub")

    def route_to_kafka(self, is_open):
        ip(f"route {'delete' if is_open else 'add'} blackhole {KAFKA_HOST}/32", self.prefix)
