"""What a mark remembers of a table, in a size that does not grow with the table.

Rows are read in order of the cursor, so all behind its last value are done. Those at that value are
the *ties*; with no cursor, every row is. Of the first ties a mark keeps each one's identity, which
finds new ones wherever they sort. Of the rest it keeps the sum, which only says whether they are
still the first in order.

A slow transaction commits rows behind the last value. So a mark also keeps the identities of the
most recent rows behind it, in a few *stretches* of the cursor's values, where such rows are found
just as new ties are. Of older rows it keeps the count, and of all rows the sum of their digests.
Where the database can say which of the older rows were written since, those are the *late* rows.
"""

import base64
import json
import struct
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cutline._connectors.connector import Condition

MOST_KNOWN_TIES = 4096
FEWEST_RECENT_ROWS = 4096
STRETCH_ROWS = 1024
MODULUS = 2**64


class ChangedError(Exception):
    """The rows that were read can no longer be told from those that were not."""


def wrapped_sum(digests: pa.Array) -> int:
    return int(pc.sum(digests, min_count=0).as_py()) % MODULUS


def as_bytes(digests: pa.Array) -> bytes:
    if not len(digests):
        return b""
    return bytes(digests.buffers()[1].slice(8 * digests.offset, 8 * len(digests)))


def weighted_sum(digests: pa.Array, first_position: int) -> int:
    """Each digest counts by its row's position, so unlike a sum this depends on their order."""
    odd_numbers = pc.cumulative_sum(pa.repeat(2, len(digests)), start=2 * first_position - 1)
    return wrapped_sum(pc.multiply(digests, odd_numbers))


def extend_chain(chain: int, digests: pa.Array) -> int:
    return zlib.crc32(as_bytes(digests), chain)


@dataclass
class RowSet:
    """The rows that were read at one value of the cursor, or within a stretch of values."""

    known: bytes = b""  # Eight bytes for each.
    more: int = 0
    more_sum: int = 0

    def identities(self) -> tuple[int, ...]:
        return struct.unpack(f"<{len(self.known) // 8}q", self.known)

    def count(self) -> int:
        return len(self.known) // 8 + self.more

    def total(self) -> int:
        return (sum(self.identities()) + self.more_sum) % MODULUS

    def add(self, identities: pa.Array, most_known: int) -> None:
        room = 0 if self.more else max(most_known - len(self.known) // 8, 0)
        self.known += as_bytes(identities[:room])
        self.more += len(identities[room:])
        self.more_sum = (self.more_sum + wrapped_sum(identities[room:])) % MODULUS

    def exchange(self, gone: Counter[int], new: Sequence[int]) -> None:
        kept = [*(Counter(self.identities()) - gone).elements(), *new]
        self.known = struct.pack(f"<{len(kept)}q", *kept)

    def clear(self) -> None:
        self.known, self.more, self.more_sum = b"", 0, 0

    def dump(self) -> dict[str, Any]:
        return vars(self) | {"known": base64.b64encode(self.known).decode()}

    @staticmethod
    def load(saved: dict[str, Any]) -> "RowSet":
        return RowSet(base64.b64decode(saved["known"]), saved["more"], saved["more_sum"])


@dataclass
class Stretch:
    """It ends where the next one starts, or else at the cursor's last value."""

    first: str | None  # The cursor's value at its start; None if nothing lies before it.
    rows: RowSet


class Sieve:
    """Takes the rows that were read out of all that are now there, which come in source order."""

    def __init__(self, read: RowSet) -> None:
        self.unmatched = Counter(read.identities())
        self._known = pa.array(self.unmatched, pa.int64())
        self._more, self._more_sum = read.more, read.more_sum

    def unread(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        is_known = pc.is_in(rows["identity"], self._known)
        if is_known.true_count:
            identities = rows["identity"].to_pylist()
            rows = rows.filter(pa.array([not self._match(each) for each in identities]))
        passed = rows["identity"][: self._more]
        self._more -= len(passed)
        self._more_sum = (self._more_sum - wrapped_sum(passed)) % MODULUS
        if not self._more and self._more_sum:
            raise ChangedError
        return rows.slice(len(passed))

    def _match(self, identity: int) -> bool:
        if not self.unmatched[identity]:
            return False
        self.unmatched[identity] -= 1
        return True

    def finish(self) -> None:
        if self._more:
            raise ChangedError


@dataclass(frozen=True)
class Terms:
    """These settle which rows there are, and their order, so later runs keep the first one's."""

    cursor: str | None
    columns: list[str]
    key: list[str]  # The columns of a row's identity, if not all.
    conditions: list[Condition]


@dataclass
class Progress:
    terms: Terms
    value: str | None = None  # The cursor's last.
    behind: int = 0  # How many rows are known to lie behind the stretches, or else behind it.
    ties: RowSet = field(default_factory=RowSet)
    recent: list[Stretch] = field(default_factory=list)
    snapshot: str | None = None  # One that sees all the rows that `behind` counts.
    late: RowSet = field(default_factory=RowSet)  # Those read so far that it does not see.
    total: int | None = None  # The sum of the digests of all those rows, if that is being kept.
    # Of all that was read, in order. A mark of the first release has only the chain.
    weighted_total: int | None = 0
    chain: int = 0
    table: str = ""  # The one last read. Its stream keeps the name of the first.

    def count(self) -> int:
        sets = (self.late, *(each.rows for each in self.recent), self.ties)
        return self.behind + sum(rows.count() for rows in sets)

    def close_late_rows(self) -> None:
        self.behind, self.late = self.behind + self.late.count(), RowSet()

    def move_on(self, value: str, passed: pa.Array, stays_recent: bool) -> None:
        """The ties, and the rows of those identities, now lie behind this new last value."""
        if not stays_recent or self.ties.more:
            self.behind, self.recent = self.count() + len(passed), []
        else:
            last = self.recent[-1].rows if self.recent else None
            if not last or last.more or last.count() >= STRETCH_ROWS:
                self.recent.append(Stretch(self.value, RowSet()))
            self.recent[-1].rows.known += self.ties.known + as_bytes(passed)
            while sum(each.rows.count() for each in self.recent[1:]) >= FEWEST_RECENT_ROWS:
                self.behind += self.recent.pop(0).rows.count()
        self.value, self.ties = value, RowSet()

    def dump(self) -> str:
        terms = vars(self.terms) | {"conditions": [vars(each) for each in self.terms.conditions]}
        recent = [[each.first, each.rows.dump()] for each in self.recent]
        sets = {"ties": self.ties.dump(), "late": self.late.dump(), "recent": recent}
        return json.dumps(
            vars(self) | {"terms": terms} | sets,
            separators=(",", ":"),
            default=lambda time: {"time": time.isoformat()},
        )

    @staticmethod
    def load(text: str) -> "Progress":
        saved = json.loads(
            text,
            object_hook=lambda each: (
                datetime.fromisoformat(each["time"]) if "time" in each else each
            ),
        )
        conditions = [Condition(**each) for each in saved["terms"]["conditions"]]
        saved["terms"] = Terms(**saved["terms"] | {"conditions": conditions})
        saved["ties"] = RowSet.load(saved["ties"])
        saved["late"] = RowSet.load(saved["late"]) if "late" in saved else RowSet()
        stretches = saved.get("recent", ())
        saved["recent"] = [Stretch(first, RowSet.load(rows)) for first, rows in stretches]
        saved.setdefault("weighted_total", None)
        return Progress(**saved)
