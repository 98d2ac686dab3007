"""What every connector does with the streams that were read before its present one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cutline._connectors.connector import Mark, Piece, Reading
from cutline._vocabulary import option
from cutline.errors import DataError

# Source order is by name, and this sign comes after the letters of every script.
EDITION = "\N{FULLWIDTH NUMBER SIGN}"
MOST_NAMES_SHOWN = 5


def edition_of(mark: Mark) -> int:
    match = re.match(rf"{EDITION}(\d+) ", mark.name)
    return int(match[1]) if match else 0


def in_edition(edition: int, name: str) -> str:
    return f"{EDITION}{edition:06} {name}" if edition else name


def name_after(marks: Sequence[Mark], name: str) -> str:
    """A name for a stream that comes after all of these."""
    return in_edition(max(map(edition_of, marks), default=-1) + 1, name)


def source_of(mark: Mark) -> str:
    """The file or table that the stream was first read from."""
    return mark.name.removeprefix(in_edition(edition_of(mark), ""))


def has_rows(mark: Mark) -> bool:
    return mark.next > 1 and not mark.is_retired


def retire(marks: Iterable[Mark]) -> Iterator[Piece]:
    """This comes once their replacement is read, so that a service is never without the rows."""
    for mark in marks:
        if not mark.is_retired:
            yield Piece(None, replace(mark, is_retired=True))


def retire_earlier_readings(marks: Iterable[Mark], latest: Mark) -> Iterator[Piece]:
    return retire(
        mark for mark in marks if mark.name == latest.name and mark.number < latest.number
    )


def advise_rebuild(reading: Reading) -> str:
    return f"read the node afresh with {option('--rebuild', reading.node)}"


def advise_rebuild_or_both(reading: Reading) -> str:
    return f"{advise_rebuild(reading)}, or keep both with {option('--keep-both', reading.node)}"


def advise_rebuild_or_keep(reading: Reading) -> str:
    return (
        f"{advise_rebuild(reading)}, or keep the rows that were read by adding on_removal=keep to "
        "the source's options"
    )


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(names[:MOST_NAMES_SHOWN]) + f" and {more} more" * (more > 0)


def refuse_new_source(reading: Reading, earlier: Sequence[str]) -> DataError:
    node = reading.node
    return DataError(
        f"{node} has records from {listed(earlier)}, which it no longer reads; replace them by "
        f"those of its new source with {option('--rebuild', node)}, or count both with "
        + option("--keep-both", node)
    )


def check_change_of_source(reading: Reading, earlier: Iterable[Mark]) -> None:
    """For a source that has none of the records of the earlier streams."""
    names = {source_of(mark) for mark in earlier if has_rows(mark)}
    if names and not reading.keeps_both:
        raise refuse_new_source(reading, sorted(names))
