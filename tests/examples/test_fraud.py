"""The fraud example, and its guide."""

import re
import subprocess
import sys

from tests.support.manual import blocks
from tests.support.program import ROOT


def test_the_model_learns_and_served_equals_trained():
    command = [sys.executable, "-m", "examples.fraud.run", "--payments", "40000"]
    shown = subprocess.check_output(command, cwd=ROOT, text=True, timeout=300)
    precision, guess = map(float, re.search(r"quarter: (.*); a guess gives (.*)\.", shown).groups())
    assert precision > 5 * guess > 0
    assert shown.splitlines()[-1].startswith("Served equals trained")


def test_the_guide_shows_the_example_s_graph():
    graph = (ROOT / "examples/fraud/graph.yaml").read_text()
    assert blocks("docs/fraud.md", "yaml")[0].strip() == graph.strip()
