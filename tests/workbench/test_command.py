"""`cutline ui` as a process and a server: who may use it, and what it writes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pyarrow.csv
import pyarrow.parquet
import pytest

from tests.support.shop import CUT, GRAPH
from tools.service import eventually

FILE = "/v1/workbench/file"
OWN_ROUTES = [
    ("get", "/v1/workbench"),
    ("get", FILE),
    ("post", FILE),
    ("post", "/v1/workbench/preview"),
    ("post", "/v1/workbench/diff"),
    ("post", "/v1/workbench/schema"),
    ("post", "/v1/workbench/draft"),
    ("post", "/v1/reopen"),
]


def service_routes(workbench):
    paths = workbench.get("/openapi.json")["paths"]
    return [
        (method, path.format(node="orders"))
        for path, methods in paths.items()
        for method in methods
        if path not in ("/healthz", "/readyz")
    ]


def test_nothing_but_the_pages_is_served_without_the_token(project, shop):
    workbench = project.open_workbench("graph.yaml")
    other = project.open_workbench("graph.yaml")
    with httpx.Client(base_url=workbench.url, trust_env=False) as stranger:
        for headers in ({}, other.http.headers):
            for method, path in OWN_ROUTES + service_routes(workbench):
                assert stranger.request(method, path, headers=headers).status_code == 401, path
        for path in ("/", "/workbench.js"):
            assert workbench.token not in stranger.get(path).raise_for_status().text


def test_another_origin_or_host_name_gains_nothing(project, shop):
    workbench = project.open_workbench("graph.yaml")
    body = {"text": "", "version": workbench.get(FILE)["version"]}
    origin = {"Origin": "http://localhost:1"}
    with httpx.Client(base_url=workbench.url, trust_env=False) as stranger:
        for headers in (origin, {"Host": "other.test"}, {"Cookie": f"token={workbench.token}"}):
            answer = stranger.post(
                FILE, json=body, headers=headers, params={"token": workbench.token}
            )
            assert answer.status_code == 401
        # Without this consent, a browser lets no other page send an Authorization header.
        asked = stranger.options(FILE, headers=origin | {"Access-Control-Request-Method": "POST"})
        assert asked.status_code == 405
        assert not [name for name in asked.headers if name.startswith("access-control")]
        assert "frame-ancestors 'none'" in stranger.get("/").headers["Content-Security-Policy"]
    assert (project.folder / "graph.yaml").read_text() == GRAPH


@pytest.mark.parametrize("opened", ["graph.yaml", "store", "new.yaml"])
def test_each_route_of_a_service_answers_or_says_why_not(project, shop, opened):
    workbench = project.open_workbench(opened)
    has_graph = opened != "new.yaml"
    eventually(lambda: bool(workbench.get("/v1/workbench")["loaded"]) == has_graph)
    for method, path in OWN_ROUTES + service_routes(workbench):
        response = workbench.http.request(method, path, json={} if method == "post" else None)
        assert response.status_code == 200 or response.json()["error"], path
    if has_graph:
        [row] = workbench.get("/v1/features", key=3, cut=CUT)["rows"]
        assert row.pop("known")
        assert row.items() <= project.rows("get", "--cut", CUT, 3)[0].items()


def test_a_service_and_a_lone_store_edit_nothing(project, shop):
    workbench = project.open_workbench("store")
    service = project.serve()
    for method, path in OWN_ROUTES[1:-1]:
        assert workbench.http.request(method, path, json={}).status_code == 403
        assert service.http.request(method, path, json={}).status_code == 404
    assert service.get("/v1/graph")["text"] == workbench.get("/v1/graph")["text"] == GRAPH


def test_a_service_withholds_a_graph_that_holds_a_password(project, shop):
    project.graph(GRAPH + "kafka: {sasl.password: open-sesame}\n")
    answer = project.serve().http.get("/v1/graph")
    assert answer.json()["text"] is None and "open-sesame" not in answer.text
    assert len(answer.json()["plan"]["nodes"]) == 3


def test_saving_replaces_only_the_version_that_was_read(project, shop):
    real = project.write("kept/real.yaml", GRAPH)
    real.chmod(0o640)
    (project.folder / "link.yaml").symlink_to(real)
    workbench = project.open_workbench("link.yaml")
    opened = workbench.get(FILE)
    saved = workbench.post(FILE, text="# é\n", version=opened["version"])
    assert real.read_text() == "# é\n" and real.stat().st_mode & 0o777 == 0o640
    assert (project.folder / "link.yaml").is_symlink()

    real.write_text("# theirs\n")
    for version in (saved["version"], opened["version"], ""):
        assert workbench.http.post(FILE, json={"text": "", "version": version}).status_code == 409
    elsewhere = {"text": "", "version": workbench.get(FILE)["version"], "path": "orders.csv"}
    assert workbench.http.post(FILE, json=elsewhere).status_code == 400
    assert real.read_text() == "# theirs\n"
    assert os.listdir(real.parent) == ["real.yaml"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
def test_it_leaves_nothing_behind(project, shop, ending):
    def files():
        return {path: path.stat().st_mtime_ns for path in project.folder.rglob("*.*")}

    before = files()
    workbench = project.open_workbench("graph.yaml", "--store", "store")
    workbench.preview(GRAPH.replace("prefix: ord", "prefix: ord\n    lateness: 1d"))
    [private] = (project.folder / "temporary").iterdir()
    assert private.stat().st_mode & 0o777 == 0o700 and list(private.iterdir())
    workbench.process.send_signal(ending)
    assert workbench.process.wait(60) == 0
    assert files() == before and not private.exists()


def test_the_browser_gets_the_token_in_a_private_file(project):
    opener = project.write("bin/xdg-open", '#!/bin/sh\necho "$@" > given.new; mv given.new given\n')
    opener.chmod(0o755)
    project.variables = {"DISPLAY": ":0", "PATH": f"{opener.parent}:{os.environ['PATH']}"}
    workbench = project.open_workbench()
    eventually((project.folder / "given").exists)
    page = Path((project.folder / "given").read_text().strip())
    assert workbench.token not in str(page) and workbench.link in page.read_text()
    assert page.parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["orders.csv"], "does not end in .yaml"),
        (["missing/graph.yaml"], "cannot open missing"),
        (["binary.yaml"], "is not text in UTF-8"),
        (["--listen", "0.0.0.0:0"], "only on loopback"),
        (["--slice-percent", "0"], "from 0.1 to 100"),
        (["--store", "missing"], "missing"),
        (["a.yaml", "b.yaml"], "did not expect"),
    ],
)
def test_bad_arguments_are_refused(project, arguments, reason):
    project.write("orders.csv", "id\n1\n")
    project.write("binary.yaml", b"\xff\0")
    done = subprocess.run(
        [project.program, "ui", *arguments],
        cwd=project.folder,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode != 0 and reason in done.stderr and not done.stdout


def test_the_python_command_drafts_and_previews_parquet(project, shop):
    (project.folder / "lake").mkdir()
    for name in ("customers", "orders"):
        table = pyarrow.csv.read_csv(project.folder / f"{name}.csv")
        pyarrow.parquet.write_table(table, project.folder / f"lake/{name}.parquet")
    project.variables = {"PYTHONPATH": str(Path(__file__).parents[2] / "python")}
    workbench = project.open_workbench("lake", command=[sys.executable, "-m", "cutline"])
    schema = workbench.post("/v1/workbench/schema", sources=["lake"])
    assert [(link["from"], link["to"]) for link in schema["links"]] == [("orders", "customers")]
    text = workbench.post("/v1/workbench/draft", sources=["lake"], parent=schema["parent"])["text"]
    assert "orders.parquet" in text
    assert workbench.preview(text)["data"]["rows"] == [200, 1500]
    workbench.post(FILE, text=text, version="")
    assert (project.folder / "lake/graph.yaml").read_text() == text
