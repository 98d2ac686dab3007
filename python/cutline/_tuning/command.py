"""`cutline tune`, which the C library's command line lacks."""

import argparse
import signal
import sys
import warnings
from collections.abc import Sequence

from cutline.errors import CutlineError, RequestError
from cutline.slices import EntityPercentFilter
from cutline.tuning import tune


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cutline tune",
        description="Search for the features that predict a label, and write a small graph.",
        epilog="Example:\n  cutline tune graph.yaml --budget 10m -o tuned.yaml",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("graph", metavar="GRAPH", help="a graph file with a label")
    add("-o", "--output", metavar="FILE", help="write to a new file, and not to standard output")
    add("--label", metavar="COLUMN", help="the label to predict, if there are several")
    add("--budget", default="5m", metavar="DURATION", help="the time to take; 5m unless given")
    add("--max-features", type=int, metavar="N", help="keep no more than so many")
    add("--from", dest="start", metavar="T", help="use no cut before this")
    add("--to", dest="end", metavar="T", help="the last cut to use")
    add("--every", metavar="DURATION", help="the step between cuts; the label period unless given")
    add("--slice-percent", type=float, metavar="P", help="ingest only this share of the entities")
    add("--seed", type=int, default=0, metavar="N", help="for the samples and the models")
    return parser


def _warn(message: Warning | str, *details: object, **more: object) -> None:
    print(f"cutline: warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    flags = vars(_parser().parse_args(arguments))
    percent = flags.pop("slice_percent")
    output = flags["output"] = None if flags["output"] == "-" else flags["output"]
    warnings.showwarning = _warn
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the store is removed.
    try:
        tuning = tune(**flags, slice=None if percent is None else EntityPercentFilter(percent))
    except CutlineError as error:
        print(f"cutline: {error}", file=sys.stderr)
        return 2 if isinstance(error, RequestError) else 1
    except KeyboardInterrupt:
        return 130
    print(tuning, file=sys.stdout if output else sys.stderr)
    if output:
        print(f"wrote {output}; next:\n  cutline run {output} --store tuned.store", file=sys.stderr)
    else:
        print(tuning.graph.text, end="")
    return 0
