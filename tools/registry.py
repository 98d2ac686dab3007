"""A stand-in for a schema registry, for what the real one in apicurio.py cannot be made to do:
fail, lag, restart, ask for a password or a token, and keep Confluent's contexts and GUIDs."""

import base64
import json
import uuid
from collections.abc import Callable
from email.message import Message
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from tools.json_server import JsonServer, Reply


def _missing(code: int) -> Reply:
    return 404, {"error_code": code, "message": "Not found"}


def _context_of(subject: str) -> str:
    return subject[: subject.index(":", 1) + 1] if subject.startswith(":.") else ""


def _guid_of(schema: dict[str, Any]) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(schema)))


def _essentials(schema: dict[str, Any]) -> dict[str, Any]:
    keys = ("schema", "schemaType", "references")
    return {key: schema[key] for key in keys if schema.get(key) not in (None, [], "AVRO")}


class Registry(JsonServer):
    """Set `stale_left` to have that many requests for an id answered as by a member of a cluster
    that has yet to learn of it."""

    def __init__(
        self,
        credentials: str | None = None,
        server_pem: Path | None = None,
        accepts_token: Callable[[str], bool] | None = None,
    ) -> None:
        super().__init__(server_pem)
        self.stale_left = 0
        self.has_guids = True
        self._authorization = (
            credentials and "Basic " + base64.b64encode(credentials.encode()).decode()
        )
        self._accepts_token = accepts_token
        self._contexts: dict[str, list[dict[str, Any]]] = {}
        self._subjects: dict[str, list[int]] = {}

    def _schemas(self, subject: str) -> list[dict[str, Any]]:
        return self._contexts.setdefault(_context_of(subject), [])

    def register(self, subject: str, schema: dict[str, Any]) -> int:
        schema = _essentials(schema)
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

    def _by_guid(self, guid: str) -> Reply:
        schemas = [schema for context in self._contexts.values() for schema in context]
        found = [schema for schema in schemas if _guid_of(schema) == guid]
        return (200, found[0]) if found else _missing(40403)

    def _lets_in(self, authorization: str) -> bool:
        if self._accepts_token:
            scheme, _, token = authorization.partition(" ")
            return scheme == "Bearer" and self._accepts_token(token)
        return not self._authorization or authorization == self._authorization

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        self.last_headers = headers
        if not self._lets_in(headers.get("Authorization", "")):
            return 401, {"error_code": 401, "message": "Unauthorized"}
        match [unquote(step) for step in urlsplit(path).path.split("/")[1:]]:
            case ["schemas", "ids", number]:
                query = dict(parse_qsl(urlsplit(path).query))
                return self._by_id(int(number), query.get("subject", ""))
            case ["schemas", "guids", guid] if self.has_guids:
                return self._by_guid(guid)
            case ["subjects", subject, "versions"] if body:
                schema = json.loads(body)
                guid = _guid_of(_essentials(schema))
                return 200, {"id": self.register(subject, schema), "guid": guid, **schema}
            case ["subjects", subject, "versions", version]:
                return self._version(subject, version)
        return _missing(404)
