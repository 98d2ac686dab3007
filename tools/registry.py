"""A stand-in for a schema registry, for what the real one in apicurio.py cannot be made to do:
fail, lag, restart, ask for a password, and keep Confluent's contexts."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

Reply = tuple[int, dict[str, Any]]


def _missing(code: int) -> Reply:
    return 404, {"error_code": code, "message": "Not found"}


def _context_of(subject: str) -> str:
    return subject[: subject.index(":", 1) + 1] if subject.startswith(":.") else ""


class Registry:
    """Set `failures_left` to have that many requests answered with HTTP 503, and `stale_left` to
    have that many for an id answered as by a member of a cluster that has yet to learn of it."""

    def __init__(self, credentials: str | None = None, server_pem: Path | None = None) -> None:
        self.failures_left = self.stale_left = 0
        self._authorization = (
            credentials and "Basic " + base64.b64encode(credentials.encode()).decode()
        )
        self._contexts: dict[str, list[dict[str, Any]]] = {}
        self._subjects: dict[str, list[int]] = {}
        self._server_pem = server_pem
        self._port = 0

    def start(self) -> None:
        """After `stop`, it comes back at its address, with its schemas."""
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

    def __enter__(self) -> "Registry":
        self.start()
        return self

    def __exit__(self, *details: object) -> None:
        self.stop()

    def _schemas(self, subject: str) -> list[dict[str, Any]]:
        return self._contexts.setdefault(_context_of(subject), [])

    def register(self, subject: str, schema: dict[str, Any]) -> int:
        schema = {k: schema[k] for k in ("schema", "schemaType", "references") if schema.get(k)}
        if schema.get("schemaType") == "AVRO":
            del schema["schemaType"]
        schemas = self._schemas(subject)
        if schema not in schemas:
            schemas.append(schema)
        number = schemas.index(schema) + 1
        if number not in self._subjects.setdefault(subject, []):
            self._subjects[subject].append(number)
        return number

    def _version(self, subject: str, version: str) -> Reply:
        numbers = self._subjects.get(subject, [])
        index = len(numbers) if version == "latest" else int(version)
        if not 0 < index <= len(numbers):
            return _missing(40402 if numbers else 40401)
        number = numbers[index - 1]
        return 200, {
            "subject": subject,
            "version": index,
            "id": number,
            **self._schemas(subject)[number - 1],
        }

    def _by_id(self, number: int, subject: str) -> Reply:
        self.stale_left -= 1
        schemas = self._schemas(subject) if self.stale_left < 0 else []
        return (200, schemas[number - 1]) if 0 < number <= len(schemas) else _missing(40403)

    def answer(self, path: str, authorization: str | None, body: bytes) -> Reply:
        if self.failures_left > 0:
            self.failures_left -= 1
            return 503, {"error_code": 50301, "message": "Unavailable"}
        if self._authorization and authorization != self._authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        match [unquote(step) for step in urlsplit(path).path.split("/")[1:]]:
            case ["schemas", "ids", number]:
                query = dict(parse_qsl(urlsplit(path).query))
                return self._by_id(int(number), query.get("subject", ""))
            case ["subjects", subject, "versions"] if body:
                return 200, {"id": self.register(subject, json.loads(body)), **json.loads(body)}
            case ["subjects", subject, "versions", version]:
                return self._version(subject, version)
        return _missing(404)


def _handler_for(registry: Registry) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = registry.answer(self.path, self.headers.get("Authorization"), body)
            text = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *details: Any) -> None:
            pass

    return Handler
