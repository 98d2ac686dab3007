"""Tokens and certificates that change while a service runs, and its access log."""

import json
import shutil
import socket
import ssl

import httpx
import pytest

from tests.support.reloads import Ledger, hang_up, reload
from tools.certificate import make_certificate
from tools.service import eventually

READER, OPERATOR, SCRAPER, NEWCOMER = (f"secret-{letter * 16}" for letter in "rosn")
TOKENS = f"{READER} +write\n{OPERATOR} +reload\n{SCRAPER} +metrics\n"


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def status_of(service, token, path="/v1/features?key=1", method="GET"):
    return service.http.request(method, path, headers=bearing(token)).status_code


def serve_with_tokens(project, *flags):
    Ledger(project)
    project.write("tokens", TOKENS)
    service = project.serve("--token-file", "tokens", *flags)
    service.http.headers.update(bearing(OPERATOR))
    return service


def test_the_metrics_token_reads_nothing_else_and_only_its_own_token_reloads(project):
    service = serve_with_tokens(project)
    open_to_all = {"/healthz", "/readyz"}
    for path, methods in service.get("/openapi.json")["paths"].items():
        for method in methods:
            wanted = 200 if path in {"/metrics", "/openapi.json", *open_to_all} else 403
            assert status_of(service, SCRAPER, path.format(node="notes"), method) == wanted, path
    assert status_of(service, READER, "/metrics") == 200
    assert status_of(service, NEWCOMER, "/metrics") == 401
    statuses = [status_of(service, token, "/v1/reload", "POST") for token in (READER, OPERATOR)]
    assert statuses == [403, 200]


def test_tokens_are_taken_on_even_beside_a_bad_graph_and_a_bad_file_changes_none(project):
    service = serve_with_tokens(project)
    for text, reason in {
        "": "one token at least",
        f"{NEWCOMER} +metrics +write\n": "nothing else",
        f"{NEWCOMER} analyst +reload\n": "no role",
        f"{NEWCOMER}\nshort\n": "tokens:2",
    }.items():
        project.write("tokens", text)
        assert reason in reload(service, 422)["refused"]["tokens"]
        assert [status_of(service, READER), status_of(service, NEWCOMER)] == [200, 401]
    project.write("tokens", TOKENS.replace(READER, NEWCOMER))
    project.graph("nodes: [")
    assert list(hang_up(service)) == ["graph"]
    assert [status_of(service, READER), status_of(service, NEWCOMER)] == [401, 200]
    assert "secret-" not in service.log()


def test_new_connections_get_the_new_certificate_and_open_ones_go_on(project):
    def make(name):
        (project.folder / name).mkdir()
        return make_certificate(project.folder / name)

    def install(certificate, key):
        shutil.copy(certificate, project.folder / "chain.pem")
        shutil.copy(key, project.folder / "key.pem")

    def is_shown(certificate):
        address = ("127.0.0.1", httpx.URL(service.url).port)
        trusting = ssl.create_default_context(cafile=certificate)
        try:
            with trusting.wrap_socket(
                socket.create_connection(address), server_hostname=address[0]
            ):
                return True
        except ssl.SSLCertVerificationError:
            return False

    (old, old_key), (new, new_key) = make("old"), make("new")
    install(old, old_key)
    Ledger(project)
    service = project.serve("--tls-cert", "chain.pem", "--tls-key", "key.pem")
    trusting = ssl.create_default_context(cafile=old)
    lasting = httpx.Limits(keepalive_expiry=60)
    service.http = httpx.Client(
        base_url=service.url, verify=trusting, trust_env=False, limits=lasting, timeout=60
    )
    install(new, old_key)
    assert "its own key" in hang_up(service)["certificate"]
    assert (is_shown(old), is_shown(new)) == (True, False)
    install(new, new_key)
    assert hang_up(service) == {}
    assert (is_shown(old), is_shown(new)) == (False, True)


def test_the_access_log_has_each_response_and_no_token_or_key(project):
    service = serve_with_tokens(project, "--access-log", "access.jsonl")
    path = project.folder / "access.jsonl"

    def entries(file=path):
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]]

    asked = [
        (READER, "GET", "/v1/features?key=86753091", "/v1/features", 200, 1),
        (NEWCOMER, "GET", f"/v1/features?token={READER}", "/v1/features", 401, None),
        (SCRAPER, "GET", "/v1/status", "/v1/status", 403, 3),
        (READER, "GET", f"/{READER}", None, 404, 1),
        (READER, "POST", f"/v1/events/{READER}", "/v1/events/*", 400, 1),
    ]
    answers = [
        service.http.request(method, target, headers=bearing(token) | {"User-Agent": 'a "b"'})
        for token, method, target, *_ in asked
    ]
    eventually(lambda: len(entries()) == len(asked))
    fields = ("method", "path", "status", "token_line", "bytes", "caller", "user_agent")
    assert [tuple(entry[name] for name in fields) for entry in entries()] == [
        (method, *logged, len(answer.content), "127.0.0.1", 'a "b"')
        for (_, method, _, *logged), answer in zip(asked, answers, strict=True)
    ]
    assert "secret-" not in path.read_text() and "86753091" not in path.read_text()

    rotated = path.rename(project.folder / "access.1")
    reload(service)
    service.get("/healthz")
    service.stop()
    assert len(entries(rotated)) + len(entries()) == len(asked) + 2
    assert entries()[-1]["path"] == "/healthz"


@pytest.mark.parametrize("name", ["sales.csv", "graph.yaml", "tokens"])
def test_the_access_log_is_never_added_to_an_input(project, name):
    Ledger(project)
    project.write("tokens", TOKENS)
    flags = ["--token-file", "tokens", "--listen", "127.0.0.1:0", "--access-log", name]
    assert "--access-log" in project.run("run", *flags, status=2, timeout=30).stderr
