"""Each way of installing, used from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.program import ROOT
from tests.support.shop import CUT

MAIN_JOB = """
import json, cutline
cutline.Graph.load("graph.yaml").ingest("again")
with cutline.Session("again") as session:
    table = session.export().to_arrow()
    print(json.dumps([cutline.__file__, table["cust_id"].to_pylist(), table["ord_n"].to_pylist()]))
"""


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env={**environment, **variables}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_cmake_installs_what_a_c_program_needs(project, shop):
    prefix = project.folder / "installed"
    run("cmake", "--install", ROOT / "build", "--prefix", prefix)
    [description] = prefix.rglob("cutline.pc")
    flags = run("pkg-config", "--cflags", "--libs", description).split()
    run("cc", "-std=c11", ROOT / "examples/c/lookup.c", *flags, "-o", project.folder / "lookup")
    printed = run(
        "./lookup",
        "graph.yaml",
        "again",
        CUT,
        "3",
        cwd=project.folder,
        LD_LIBRARY_PATH=str(description.parents[1]),
    )
    assert [json.loads(printed)] == project.rows("get", "--cut", CUT, 3)
    project.program = prefix / "bin" / "cutline"
    assert [json.loads(printed)] == project.rows("get", "--cut", CUT, 3)


def clone_working_tree(folder):
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Copy", cwd=folder)


@pytest.mark.peers
def test_the_package_runs_the_main_job_in_a_new_environment(project, shop):
    """pip installs from git by way of a wheel, so one build shows both."""
    source, environment = project.folder / "source", project.folder / "environment"
    clone_working_tree(source)
    address = f"git+file://{source}"
    quickly = "--config-settings=cmake.build-type=None"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", quickly, "-w", project.folder, address)
    [package] = project.folder.glob("cutline-*.whl")
    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", package)
    shutil.rmtree(source)

    where, keys, counts = json.loads(
        run(environment / "bin/python", "-c", MAIN_JOB, cwd=project.folder)
    )
    assert where.startswith(str(environment))
    assert (
        sorted(zip(keys, counts, strict=True))
        == shop.sql("select cust_id, ord_n from features order by 1").fetchall()
    )
    expected = project.run("export").stdout
    project.program, project.store = environment / "bin/cutline", "again"
    assert project.run("export").stdout == expected
