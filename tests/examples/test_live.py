"""The live demo, and the systemd unit's command."""

import os
import re
import shlex
import subprocess
import sys

from tests.support.program import PROGRAM, ROOT
from tools.service import Service


def test_the_live_demo_shows_features_changing(tmp_path):
    shown = subprocess.check_output(
        [sys.executable, "-m", "examples.live.run", "--seconds", "6"],
        cwd=ROOT,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        text=True,
        timeout=200,
    )
    orders, sent = zip(*re.findall(r"(\d+) orders in 10 s.* (\d+) rows sent", shown), strict=True)
    assert int(orders[-1]) > int(orders[0]) and int(sent[-1]) > 500


def test_the_systemd_unit_s_command_runs(project, shop):
    unit = (ROOT / "examples/cutline.service").read_text().replace("\\\n", "")
    [line] = re.findall("ExecStart=(.*)", unit)
    line = re.sub("/etc/cutline|%S/cutline", ".", line).replace(":7070", ":0")
    project.write("token", "a-token-of-enough-letters")
    service = Service([PROGRAM, *shlex.split(line)[1:]], project.folder)
    project.services.append(service)
    service.wait_for("ready")
    assert service.http.get("/v1/status").status_code == 401
