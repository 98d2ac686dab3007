"""Checks many random graphs cheaply: each by an export, and by one other way of asking.

    python -m tests.differential.sweep FIRST:END[:STEP] [--kind KIND] [--keep FOLDER]

It goes on past failures and crashes, prints a line for each, and exits with 1 if there were any.
"""

import argparse
import gc
import json
import shutil
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

from tests.differential import launcher
from tests.differential.shared_trial import EventTrial, SharedTrial
from tests.differential.trial import Trial
from tests.support.program import PROGRAM, Project

KINDS = {"entities": Trial, "shared": SharedTrial, "events": EventTrial}


class Launcher:
    """The process of launcher.py, which is started again after a crash."""

    def __init__(self):
        self.process = None

    def run(self, request):
        if not self.process:
            library = PROGRAM.with_name("libcutline.so")
            command = [sys.executable, "-I", "-S", launcher.__file__, library]
            self.process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True)
        print(request, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        return int(answer) if answer else self.close()

    def close(self):
        """Returns the status with which it ended."""
        process, self.process = self.process, None
        if not process:
            return None
        process.communicate()
        return process.returncode


class LaunchedProject(Project):
    def __init__(self, folder, runner):
        super().__init__(folder)
        self.runner = runner

    def attempt(self, verb, *arguments, timeout=60):
        command = self.command(verb, *arguments)
        variables = {"CUTLINE_TEST_LIMITS": self.environment()["CUTLINE_TEST_LIMITS"]}
        request = json.dumps([command, str(self.folder), variables, timeout])
        status = self.runner.run(request)
        self.write(".commands", request + "\n", "a")
        stdout, stderr = (
            (self.folder / name).read_text("utf-8", "replace") for name in launcher.OUTPUTS.values()
        )
        return subprocess.CompletedProcess(command, status, stdout, f"{verb}: {status}: {stderr}")


def cause_of_failure(kind, project, seed):
    """One line, or None if the seed passes."""
    try:
        trial = KINDS[kind](project, seed)
        trial.ingest()
        trial.check_export()
        trial.rng.choice(trial.other_checks())()
    except Exception as error:
        step = traceback.extract_tb(error.__traceback__)[1].name
        return " ".join(f"{step}: {type(error).__name__}: {error}".split())[:400]
    return None


def sweep(kind, seeds, keep):
    failures = 0
    with closing(Launcher()) as runner, tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        for count, seed in enumerate(seeds, 1):
            folder = Path(top) / str(seed)
            folder.mkdir()
            cause = cause_of_failure(kind, LaunchedProject(folder, runner), seed)
            if cause:
                failures += 1
                print(f"seed {seed}: {cause}", flush=True)
            if cause and keep:
                (folder / "store" / "socket").unlink(missing_ok=True)
                shutil.copytree(folder, keep / str(seed), symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(folder)
            if count % 500 == 0 or count == len(seeds):
                print(f"{count} of {len(seeds)} graphs are done; {failures} failed", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", metavar="FIRST:END[:STEP]")
    parser.add_argument("--kind", choices=KINDS, default="entities", help="of graph")
    parser.add_argument("--keep", type=Path, help="a folder for the files of seeds that fail")
    arguments = parser.parse_args()
    seeds = range(*map(int, arguments.seeds.split(":")))
    gc.freeze()  # The collector would otherwise walk through every module again and again.
    sys.exit(sweep(arguments.kind, seeds, arguments.keep) > 0)


if __name__ == "__main__":
    main()
