"""Draws the table of speeds in docs/performance.md as docs/performance.svg."""

import re
from dataclasses import dataclass

import matplotlib
from matplotlib.figure import Figure

from bench.measure import HERE

PAGE = HERE.parent / "docs" / "performance.md"
ROW = re.compile(
    r"^\| (?P<work>[^|]+) \|[^|]+\| (?P<peer>[^|:]+):[^|]+\| (?P<ratio>[\d.]+) \|$", re.MULTILINE
)
COLOUR = "#2a7f62"


@dataclass(frozen=True)
class Row:
    label: str
    ratio: float


def read_rows(page: str) -> list[Row]:
    """Those with a bare ratio, which only the table of speeds has."""
    return [
        Row(f"{found['work']} / {found['peer']}", float(found["ratio"]))
        for found in ROW.finditer(page)
    ]


def draw(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(9, 1 + 0.28 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    # The bars start from a tie, so that a loss points the other way.
    bars = axes.barh(
        places,
        [row.ratio - 1 for row in rows],
        left=1,
        color=COLOUR,
    )
    for place, row in enumerate(rows):
        axes.text(max(row.ratio, 1) * 1.1, place, f"{row.ratio:g}", va="center")
    axes.set_yticks(places, [row.label for row in rows])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.set_xscale("log")
    axes.set_xlim(0.25, 2.5 * max(row.ratio for row in rows))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Cutline's speed, as a multiple of the peer's")
    axes.axvline(1, color="gray", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    # Text stays text, and the same table gives the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cutline"})
    nothing = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    draw(read_rows(PAGE.read_text())).savefig(PAGE.with_suffix(".svg"), metadata=nothing)


if __name__ == "__main__":
    main()
