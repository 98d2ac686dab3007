"""What a command costs in time and memory."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

Argument = str | Path

# A child's peak memory starts at its parent's size, so a small process stands between them.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mebibytes: float = 0
    output: str = ""

    def __str__(self) -> str:
        memory = f", {self.peak_mebibytes:.0f} MiB" if self.peak_mebibytes else ""
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} CPU s{memory})"


def run(*command: Argument, cwd: Path | None = None) -> Cost:
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *command], cwd=cwd, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    *output, figures = done.stdout.splitlines()
    seconds, cpu_seconds, peak = map(float, figures.split())
    return Cost(seconds, cpu_seconds, peak, "\n".join(output))
