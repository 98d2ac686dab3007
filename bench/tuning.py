"""How well a model does on the few features that `cutline tune` keeps of a discovered graph."""

import argparse
import tempfile
from datetime import datetime
from pathlib import Path

import pandas

import cutline
from bench.models import describe, discover, export_labelled, list_cuts, without_labels


def score(graph: Path, given: argparse.Namespace) -> str:
    frame = export_labelled(graph, list_cuts(given.start, given.split, given.end, given.period))
    (label,) = (name for name in frame if name.endswith("_label"))
    return describe(without_labels(frame), frame[label], given.split.isoformat())


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.tuning", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of tables")
    parser.add_argument("parent")
    parser.add_argument("label", help="a fragment that gives a bool, or NULL")
    parser.add_argument("period", help="the label period, in days")
    for name in ("start", "split", "end"):
        parser.add_argument(name, type=datetime.fromisoformat, help="as for bench.models")
    parser.add_argument("--searches", type=int, default=3, help="how many seeds to tune with")
    given = parser.parse_args()
    # The search sees no label whose window reaches past the split.
    last = given.split - pandas.Timedelta(given.period.upper())
    with tempfile.TemporaryDirectory(prefix="cutline-tuning-") as folder:
        graph = Path(folder) / "discovered.yaml"
        label = ("--label", given.label, "--label-period", given.period)
        discover(given.data, graph, "--parent", given.parent, *label)
        print(f"discovered: {score(graph, given)}", flush=True)
        for seed in range(given.searches):
            tuned = graph.with_stem(f"tuned_{seed}")
            tuning = cutline.tune(graph, tuned, start=given.start, end=last, seed=seed)
            cut_short = ", ".join(tuning.cut_short) or "nothing"
            print(
                f"seed {seed}: {score(tuned, given)}, after {tuning.seconds:.0f} s with "
                f"{cut_short} cut short",
                flush=True,
            )


if __name__ == "__main__":
    main()
