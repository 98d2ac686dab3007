"""Made format_2/ with release 0.2.0: `python -m tests.compatibility.make_format_2 FOLDER`.

Those files stay as they are. Each store remembers its place under FOLDER, which must be new."""

import shutil
import sys
import tarfile
from pathlib import Path

from tests.compatibility import payments
from tests.compatibility.make import KEPT, SMALL, fill_store
from tests.compatibility.shop import PERCENT
from tests.support.program import Project
from tests.support.served_log import wait_until_logged

FORMAT_2 = Path(__file__).parent / "format_2"


def make_shop(project):
    shutil.copy(KEPT / "graph.yaml", project.folder)
    project.run("plan", "--slice-percent", PERCENT, "--save", "shop.plan")
    fill_store(project)
    return ["store", "shop.plan"]


def post(service, path, **body):
    answer = service.http.post(path, json=body)
    assert answer.status_code == 200, answer.text


def make_payments(project):
    """The store is rebuilt by a reload, so that it lies where a reload leaves it."""
    graph = (FORMAT_2 / "payments.yaml").read_text()
    project.graph(graph.replace("weight: {type: int", "weight: {type: float"))
    project.limits = {**SMALL, "tail_rows": 0}
    payments.write_sources(project, payments.FIRST)
    project.run("ingest")
    project.run("forget", "--by", "payments.card", payments.FORGOTTEN_CARD)

    project.limits = SMALL
    service = project.serve()
    project.graph(graph)
    post(service, "/v1/reload", rebuild=["lines"])
    post(service, "/v1/events/alerts", rows=payments.ALERTS)
    for key in payments.SERVED_IDS:
        service.features(key)
    wait_until_logged(service, len(payments.SERVED_IDS))
    payments.write_sources(project, payments.FIRST + payments.SECOND)
    post(service, "/v1/events/payments", rows=payments.RECORDED)
    service.wait_for_a_look()
    service.stop()
    return ["store", "served"]


def main(folder):
    for name, make in (("shop", make_shop), ("payments", make_payments)):
        project = Project(Path(folder, name).resolve())
        project.folder.mkdir(parents=True)
        try:
            kept = make(project)
        finally:
            project.end_services()
        with tarfile.open(FORMAT_2 / f"{name}.tar.gz", "w:gz") as archive:
            for each in kept:
                archive.add(project.folder / each, each)


if __name__ == "__main__":
    main(*sys.argv[1:])
