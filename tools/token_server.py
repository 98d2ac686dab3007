"""An OAuth server on loopback that knows one client, and signs its tokens as a broker wants."""

import base64
import json
import time
import uuid
from email.message import Message
from pathlib import Path
from urllib.parse import parse_qsl

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tools.json_server import JsonServer, Reply


def _encode(part: bytes) -> str:
    return base64.urlsafe_b64encode(part).decode().rstrip("=")


class TokenServer(JsonServer):
    """`forms` has each request that got a token."""

    CLIENT, SECRET, AUDIENCE = "features", "client-secret", "kafka"

    def __init__(self, server_pem: Path | None = None) -> None:
        super().__init__(server_pem)
        self.life_seconds = 3600
        self.forms: list[dict[str, str]] = []
        self._issued: set[str] = set()
        self._key = rsa.generate_private_key(65537, 2048)

    def key_set(self) -> str:
        modulus = _encode(self._key.public_key().public_numbers().n.to_bytes(256))
        key = {"kty": "RSA", "kid": "only", "use": "sig", "alg": "RS256", "n": modulus, "e": "AQAB"}
        return json.dumps({"keys": [key]})

    def issue(self) -> str:
        now = int(time.time())
        claims = {"sub": self.CLIENT, "aud": self.AUDIENCE, "iat": now, "exp": now + 3600}
        parts = [{"alg": "RS256", "kid": "only"}, {**claims, "jti": uuid.uuid4().hex}]
        signed = ".".join(_encode(json.dumps(part).encode()) for part in parts)
        signature = self._key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        self._issued.add(token := f"{signed}.{_encode(signature)}")
        return token

    def has_issued(self, token: str) -> bool:
        return token in self._issued

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        login = base64.b64encode(f"{self.CLIENT}:{self.SECRET}".encode()).decode()
        form = dict(parse_qsl(body.decode()))
        if (
            headers["Authorization"] != f"Basic {login}"
            or form.get("grant_type") != "client_credentials"
        ):
            return 401, {"error": "invalid_client"}
        self.forms.append(form)
        token = {"access_token": self.issue(), "token_type": "Bearer"}
        return 200, {**token, "expires_in": self.life_seconds}
