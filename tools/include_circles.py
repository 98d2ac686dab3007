"""Fails if C modules include each other in a circle. A module is a header with its source file."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

INCLUDE = re.compile(r'^#include "(.+)\.h"', re.MULTILINE)


def find_circle(paths: list[Path]) -> list[str] | None:
    """The modules of one circle, each followed by one that it includes."""
    includes: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        module = path.with_suffix("").as_posix()
        includes[module] |= set(INCLUDE.findall(path.read_text())) - {module}
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return None


if __name__ == "__main__":
    if circle := find_circle([Path(name) for name in sys.argv[1:]]):
        sys.exit(f"these modules include each other in a circle: {' -> '.join(circle)}")
