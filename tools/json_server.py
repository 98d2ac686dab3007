"""What the stand-ins for a registry and a token server share: JSON over HTTP on loopback."""

import json
import ssl
import threading
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

Reply = tuple[int, dict[str, Any]]


class JsonServer:
    """Set `failures_left` to have that many requests answered with HTTP 503."""

    def __init__(self, server_pem: Path | None) -> None:
        self.failures_left = 0
        self._server_pem = server_pem
        self._port = 0

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        raise NotImplementedError

    def start(self) -> None:
        """After `stop`, it comes back at its address, with all that it knew."""
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _handler_for(self))
        self._port = self._server.server_port
        if self._server_pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self._server_pem)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self._server_pem else 'http'}://127.0.0.1:{self._port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *details: object) -> None:
        self.stop()


def _handler_for(server: JsonServer) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = 503, {"error_code": 50301, "message": "Unavailable"}
            if server.failures_left > 0:
                server.failures_left -= 1
            else:
                status, reply = server.answer(self.path, self.headers, body)
            text = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *details: Any) -> None:
            pass

    return Handler
