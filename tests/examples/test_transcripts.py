"""The commands in the manual's `console` blocks print what the manual shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.manual import blocks
from tests.support.program import ROOT
from tools.service import Service, eventually

TUTORIAL = ROOT / "examples/tutorial"
SHOWN_ADDRESS = "http://127.0.0.1:7070"

# These pages' examples start where the tutorial's ingest ends.
PAGES_ON_THE_TUTORIAL_STORE = [
    "auditing",
    "automatic-features",
    "command-line",
    "fragments",
    "inspecting",
    "lakes",
    "limits",
    "operations",
    "planning",
    "pushdown",
    "slices",
    "sources",
    "time",
]

# What differs from one run, or one release, to the next.
VARYING = re.compile(
    r'"time":"[^"]+"|"age":[\d.]+|"age": [\d.]+| in [\d.]+ s$|127\.0\.0\.1:\d+'
    r"|cutline \d+\.\d+\.\d+|digest is \w+",
    re.MULTILINE,
)


def transcript(page):
    """Each command of the page, with the output that is shown below it."""
    steps = "".join(blocks(page, "console"))
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", steps, re.MULTILINE)


class Terminal:
    """A shell in a copy of the tutorial's folder, with `cutline` and `python` on its path."""

    def __init__(self, project):
        self.project = project
        self.address = SHOWN_ADDRESS
        shutil.copytree(TUTORIAL, project.folder, dirs_exist_ok=True)
        programs = project.folder / ".programs"
        programs.mkdir()
        (programs / "cutline").symlink_to(project.program)
        path = [str(programs), str(Path(sys.executable).parent), os.environ["PATH"]]
        project.variables = {
            "PATH": os.pathsep.join(path),
            "PYTHONPATH": str(ROOT / "python"),
            "no_proxy": "127.0.0.1",
        }

    def run(self, command):
        if command.startswith("cutline run"):
            return self.start_service(command)
        return subprocess.run(
            ["bash", "-c", command.replace(SHOWN_ADDRESS, self.address)],
            cwd=self.project.folder,
            env=self.project.environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        ).stdout

    def start_service(self, command):
        """Leaves it running on a free port, which later commands get in the place of 7070."""
        service = Service(shlex.split(command), self.project.folder, self.project.environment())
        self.project.services.append(service)
        service.wait_for("ready")
        self.address = service.url
        return service.log()

    def check(self, command, shown):
        def prints_what_is_shown():
            assert VARYING.sub("…", self.run(command)) == VARYING.sub("…", shown), command
            return True

        # A service takes a moment to read an appended line, and a lookup is safe to repeat.
        eventually(prints_what_is_shown, seconds=20 if command.startswith("curl") else 0)

    def follow(self, page):
        steps = transcript(page)
        assert steps
        for command, shown in steps:
            self.check(command, shown)


@pytest.fixture
def terminal(project):
    return Terminal(project)


def test_the_tutorial(terminal):
    assert blocks("docs/tutorial.md", "yaml") == [(TUTORIAL / "graph.yaml").read_text()]
    terminal.follow("docs/tutorial.md")


def test_the_readme(project, terminal):
    project.graph(blocks("README.md", "yaml")[0])
    terminal.run("python make_data.py")
    terminal.follow("README.md")


@pytest.mark.parametrize("name", PAGES_ON_THE_TUTORIAL_STORE)
def test_a_page_s_examples(project, terminal, name):
    page = f"docs/{name}.md"
    # A block whose first line is a comment with a file's name is that file.
    for block in blocks(page, "yaml"):
        if named := re.match(r"# (\S+\.yaml)\n", block):
            project.write(named[1], block)
    terminal.run("python make_data.py && cutline ingest graph.yaml --store shop.store")
    terminal.follow(page)
