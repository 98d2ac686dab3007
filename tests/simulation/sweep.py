"""Simulates a range of seeds, and counts the faults. It goes on past a seed that fails."""

import argparse
import shutil
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.simulation.network import open_network
from tests.simulation.simulation import Simulation


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", help="FIRST:END or FIRST:END:STEP")
    parser.add_argument("--keep", type=Path, help="a folder for the files of the seeds that fail")
    arguments = parser.parse_args()
    faults, failed = Counter(), []
    with open_network(is_long=True) as network:
        for seed in range(*map(int, arguments.seeds.split(":"))):
            with tempfile.TemporaryDirectory(prefix="cutline-simulation-") as folder:
                start, simulation = time.monotonic(), Simulation(seed, network, Path(folder))
                try:
                    simulation.run()
                except Exception:
                    failed.append(seed)
                    print(*simulation.story, traceback.format_exc(), sep="\n")
                    if arguments.keep:
                        ignored = shutil.ignore_patterns("socket")
                        shutil.copytree(folder, arguments.keep / str(seed), ignore=ignored)
                faults += simulation.faults
                outcome = "FAILED after" if seed in failed else "passed"
                seconds = time.monotonic() - start
                print(f"seed {seed} {outcome} {simulation.faults.total()} faults, {seconds:.0f} s")
    print(f"{faults.total()} faults: {dict(sorted(faults.items()))}\nfailed seeds: {failed}")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
