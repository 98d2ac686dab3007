"""The wheel in dist/, on a system that has only Python and what manylinux promises."""

import shlex
import subprocess
import sysconfig
from pathlib import Path

from tests.support.program import ROOT

PYTHON = Path("/usr/bin/python3").resolve()
LIBRARIES = Path("/lib") / sysconfig.get_config_var("MULTIARCH")
PROMISED = ["libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0"]
PROMISED += ["libresolv.so.2", "libstdc++.so.6", "libgcc_s.so.1", "libz.so.1", "libexpat.so.1"]
FOR_CTYPES = "libffi.so.8"
# For Python's own modules, which connectors import. A test that needs none goes without them.
FOR_CONNECTORS = {
    LIBRARIES / name: LIBRARIES / name
    for name in ("libssl.so.3", "libcrypto.so.3", "libbz2.so.1.0", "liblzma.so.5")
}


def install_wheel(environment):
    [wheel] = (ROOT / "dist").glob("cutline-*.whl")
    subprocess.run([PYTHON, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", wheel], check=True)


def enter(project, environment, files=None):
    """Has the project run the wheel's command there. `files` maps more paths in it to ours."""
    own = [PYTHON, f"/usr/lib/{PYTHON.name}", "/lib64/ld-linux-x86-64.so.2", environment]
    own += [LIBRARIES / name for name in (*PROMISED, FOR_CTYPES)]
    command = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for inside, outside in ({path: path for path in own} | (files or {})).items():
        command += ["--ro-bind", outside, inside]
    command += ["--bind", project.folder, project.folder]
    # Our own environment may name a file of certificate authorities.
    command += ["--unsetenv", "SSL_CERT_FILE", "--unsetenv", "SSL_CERT_DIR"]
    command += [environment / "bin/cutline"]
    project.program = project.write(
        "bare", f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'
    )
    project.program.chmod(0o755)
