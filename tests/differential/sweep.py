"""Checks many random graphs cheaply: each by an export, and by one other way of asking.

    python -m tests.differential.sweep FIRST:END[:STEP] [--keep FOLDER]

It goes on past failures and crashes, prints a line for each, and exits with 1 if there were any.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from tests.differential import launcher
from tests.differential.trial import Trial
from tests.support.program import PROGRAM, Project


class ForkingProject(Project):
    """Runs its commands through launcher.py."""

    def __init__(self, folder, process):
        super().__init__(folder)
        self.process = process

    def attempt(self, verb, *arguments, timeout=60):
        command = self.command(verb, *arguments)
        variables = {"CUTLINE_TEST_LIMITS": self.environment()["CUTLINE_TEST_LIMITS"]}
        request = json.dumps([command, str(self.folder), variables, timeout])
        print(request, file=self.process.stdin, flush=True)
        status = int(self.process.stdout.readline())
        self.write(".commands", request + "\n", "a")
        stdout, stderr = (
            (self.folder / name).read_text("utf-8", "replace") for name in launcher.OUTPUTS.values()
        )
        return subprocess.CompletedProcess(command, status, stdout, f"{verb}: {status}: {stderr}")


def start_launcher():
    command = [sys.executable, "-I", "-S", launcher.__file__, PROGRAM.with_name("libcutline.so")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def cause_of_failure(project, seed):
    """One line, or None if the seed passes."""
    try:
        trial = Trial(project, seed)
        trial.ingest()
        trial.check_export()
        trial.rng.choice(trial.other_checks())()
    except Exception as error:
        step = traceback.extract_tb(error.__traceback__)[1].name
        return " ".join(f"{step}: {type(error).__name__}: {error}".split())[:400]
    return None


def sweep(seeds, keep):
    failures = 0
    with start_launcher() as process, tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        for count, seed in enumerate(seeds, 1):
            folder = Path(top) / str(seed)
            folder.mkdir()
            cause = cause_of_failure(ForkingProject(folder, process), seed)
            if cause:
                failures += 1
                print(f"seed {seed}: {cause}", flush=True)
            if cause and keep:
                shutil.copytree(folder, keep / str(seed), symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(folder)
            if count % 500 == 0 or count == len(seeds):
                print(f"{count} of {len(seeds)} graphs are done; {failures} failed", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", metavar="FIRST:END[:STEP]")
    parser.add_argument("--keep", type=Path, help="a folder for the files of seeds that fail")
    arguments = parser.parse_args()
    seeds = range(*map(int, arguments.seeds.split(":")))
    sys.exit(sweep(seeds, arguments.keep) > 0)


if __name__ == "__main__":
    main()
