"""A real broker, which the program reaches through a proxy that can fail its connections."""

import asyncio
import threading
from contextlib import contextmanager, suppress

from tools.broker import Broker, free_ports

LISTENERS = """
listeners=PLAINTEXT://127.0.0.1:{direct},PROXIED://127.0.0.1:{behind},\
CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://127.0.0.1:{direct},PROXIED://127.0.0.1:{proxy}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT
controller.quorum.voters=1@127.0.0.1:{controller}
log.index.size.max.bytes=65536
num.network.threads=1
num.io.threads=2
"""


class Connection:
    def __init__(self, network, *writers):
        self.network, self.writers = network, writers
        self.is_flowing = asyncio.Event()
        self.is_flowing.set()
        self.loses_next_answer = False

    def cut(self):
        self.is_flowing.set()
        for writer in self.writers:
            writer.transport.abort()

    def stall(self):
        self.is_flowing.clear()

    def lose_next_answer(self):
        """The broker does what it was asked, and the program cannot tell."""
        self.loses_next_answer = True

    def mend(self):
        self.is_flowing.set()
        self.loses_next_answer = False

    async def carry(self, reader, writer, is_answer):
        with suppress(OSError):
            while piece := await reader.read(1 << 16):
                await self.is_flowing.wait()
                if writer.is_closing() or (is_answer and self.loses_next_answer):
                    break
                if not is_answer and piece[4:6] == self.network.dropped_api_key:
                    self.network.has_dropped_request = True
                    continue
                writer.write(piece)
        self.cut()


class Network:
    """Its methods are for the simulation's thread, and the proxy has one of its own."""

    def __init__(self, broker, port, broker_port):
        self.broker, self.address = broker, f"127.0.0.1:{port}"
        self.is_refusing = False
        self.dropped_api_key, self.has_dropped_request = None, False
        self._broker_port, self._connections = broker_port, []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._server = self._run(asyncio.start_server(self._serve, "127.0.0.1", port))

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _serve(self, asking, to_program):
        try:
            if self.is_refusing:
                raise ConnectionRefusedError
            answering, to_broker = await asyncio.open_connection("127.0.0.1", self._broker_port)
        except OSError:
            to_program.transport.abort()
            return
        connection = Connection(self, to_program, to_broker)
        self._connections.append(connection)
        await asyncio.gather(
            connection.carry(asking, to_broker, False),
            connection.carry(answering, to_program, True),
        )
        self._connections.remove(connection)

    def apply(self, action, start=0.0, share=1.0):
        """To at least one connection, in their order from the fraction `start` on. Returns whether
        there was any."""

        async def apply_to_some():
            count = len(self._connections)
            first = int(start * count)
            chosen = (self._connections * 2)[first : first + max(round(share * count), 1)]
            for connection in chosen:
                action(connection)
            return bool(chosen)

        return self._run(apply_to_some())

    def mend(self):
        self.is_refusing = False
        self.apply(Connection.mend)

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.apply(Connection.cut)


@contextmanager
def open_network(is_long=False):
    """A broker that runs for long gets all of Java's compilers."""
    ports = dict(zip(("direct", "behind", "proxy", "controller"), free_ports(4), strict=True))
    with Broker(ports["direct"], is_timed=is_long, settings=LISTENERS.format(**ports)) as broker:
        network = Network(broker, ports["proxy"], ports["behind"])
        try:
            yield network
        finally:
            network.close()
