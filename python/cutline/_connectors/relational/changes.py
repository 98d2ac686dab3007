"""Sets a table against what a mark remembers of it: which rows are new, and which are lost."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from cutline._connectors.connector import Reading
from cutline._connectors.marks import advise_rebuild, advise_rebuild_or_both, advise_rebuild_or_keep
from cutline._connectors.relational.progress import (
    MODULUS,
    ChangedError,
    Progress,
    RowSet,
    Sieve,
    wrapped_sum,
)
from cutline._connectors.relational.selection import NEVER, Selection
from cutline._connectors.relational.session import Batches
from cutline._connectors.relational.snapshot import Snapshot
from cutline.errors import DataError, SurroundingsError

Query = Callable[[str], "closing[Batches]"]


def changed_meanwhile() -> SurroundingsError:
    return SurroundingsError("the table changed as it was being read; try again")


@dataclass
class Part:
    """The late rows, a stretch or the ties, as the table has them now."""

    test: str
    read: RowSet
    count: int
    new: int = 0
    new_total: int = 0  # The sum of the new rows' digests.
    new_identities: list[int] = field(default_factory=list)  # Only while they are few.
    gone: Counter[int] = field(default_factory=Counter)
    is_confused: bool = False  # It has so many rows that the new cannot be told from the old.


class Changes:
    def __init__(
        self,
        query: Query,
        selection: Selection,
        progress: Progress,
        snapshot: Snapshot | None,
        takes_total: bool,
    ) -> None:
        self._query, self._selection, self._progress = query, selection, progress
        value = progress.value
        starts = [*(each.first for each in progress.recent), value]
        tests = [*map(selection.between, starts, starts[1:]), selection.tied(value)]
        read = [*(each.rows for each in progress.recent), progress.ties]
        sums = [test for test, rows in zip(tests, read, strict=True) if rows.count()]
        behind, written = selection.before(starts[0]), NEVER
        if snapshot and progress.snapshot:
            written = f"{behind} and {snapshot.written_since(Snapshot(progress.snapshot))}"
        census = selection.census(
            [behind, written, *tests],
            sums,
            selection.up_to(value) if takes_total and selection.cursor else None,
        )
        self.count, usable, self.behind, written_count, *numbers = self._one_row(census)
        if usable < self.count:
            raise DataError(
                f'the cursor "{progress.terms.cursor}" is {selection.unusable_cursor} in '
                f"{self.count - usable} of the rows; give them values, or choose another cursor"
            )
        self.parts = [Part(*each) for each in zip(tests, read, numbers, strict=False)]
        self.ahead = self.count - self.behind - sum(part.count for part in self.parts)
        totals = (number % MODULUS for number in numbers[len(tests) :])
        for part in self.parts:
            total = next(totals) if part.read.count() else 0
            if (part.count, total) != (part.read.count(), part.read.total()):
                self._compare(part)
        self._total = next(totals, None)
        self._may_hide_late_rows = False
        if written_count or progress.late.count():
            self._find_late_rows(Part(written, progress.late, written_count))

    def _find_late_rows(self, written: Part) -> None:
        """An updated row has been written since too. If any old row is missing from the rest, it
        may be among these."""
        if self.behind - written.count == self._progress.behind:
            self.behind -= written.count
            self.parts.insert(0, written)
            self._compare(written)
        else:
            self._progress.close_late_rows()
            self._may_hide_late_rows = written.count > 0

    def _one_row(self, sql: str) -> list[int]:
        with self._query(sql) as batches:
            (row,) = [batch for batch in batches if batch.num_rows]
        return [int(column[0].as_py() or 0) for column in row.columns]

    def _compare(self, part: Part) -> None:
        part.new, part.new_total, part.new_identities = 0, 0, []
        if not part.read.count() and not self._selection.cursor:
            part.new = part.count
            return
        sieve, count = Sieve(part.read), 0
        try:
            with self._query(self._selection.identities(part.test)) as batches:
                for batch in batches:
                    unread = sieve.unread(batch)
                    count, part.new = count + len(batch), part.new + len(unread)
                    part.new_total += wrapped_sum(unread["digest"])
                    if part.new <= len(part.read.known) // 8:
                        part.new_identities += unread["identity"].to_pylist()
            sieve.finish()
        except ChangedError:
            part.is_confused = True
            return
        if count != part.count and self._selection.cursor:
            raise changed_meanwhile()
        part.gone = +sieve.unmatched

    @property
    def unread(self) -> int:
        return self.ahead + sum(part.new for part in self.parts)

    def _total_of_old_rows(self) -> int | None:
        new_total = sum(part.new_total for part in self.parts)
        return None if self._total is None else (self._total - new_total) % MODULUS

    def _has_lost_rows(self) -> bool:
        is_short = self.behind < self._progress.behind
        return is_short or any(part.gone or part.is_confused for part in self.parts)

    def _has_unfound_rows(self) -> bool:
        return self.behind > self._progress.behind

    def _has_gone_back(self) -> bool:
        """So it has if it was emptied, and its cursor started again."""
        is_past_the_end = self.ahead + self.parts[-1].count == 0
        return is_past_the_end and 0 < self.count < self._progress.count() - 1

    def are_only_new_rows(self) -> bool:
        """All that was read is still there, unchanged, and every other row can be found."""
        totals = self._progress.total, self._total_of_old_rows()
        is_same = None in totals or totals[0] == totals[1]
        return is_same and not self._has_lost_rows() and not self._has_unfound_rows()

    def settle(self, reading: Reading, keeps_removed: bool) -> bool:
        """Brings the progress in line with the table. False if it is to be read anew instead."""
        is_in_doubt = reading.replaces and self._may_hide_late_rows and self._total is None
        if is_in_doubt or not self.are_only_new_rows():
            settle = self._settle_by_key if reading.replaces else self._settle_events
            if not settle(reading, keeps_removed):
                return False
        self._progress.behind, self._progress.total = self.behind, self._total_of_old_rows()
        return True

    def _settle_by_key(self, reading: Reading, keeps_removed: bool) -> bool:
        """Here a row that is read again does no harm, and an update may move it past the cursor."""
        if reading.is_snapshot and not keeps_removed:
            return False
        lost = self._progress.count() - self.count
        if lost > 0 and not keeps_removed and not reading.keeps_both:
            raise DataError(
                f"the table has lost {lost} of the rows that were read, and does not say when; "
                f"{advise_rebuild_or_keep(reading)}"
            )
        may_have_unfound_rows = self._has_unfound_rows() or self._may_hide_late_rows
        only_lost_rows = self._has_lost_rows() and not may_have_unfound_rows
        if not self._selection.cursor or not only_lost_rows or self._has_gone_back():
            return False
        for part in self.parts:
            if part.is_confused:
                part.read.clear()
                self._compare(part)
            part.read.exchange(part.gone, [])
        return True

    def _settle_events(self, reading: Reading, keeps_removed: bool) -> bool:
        if reading.keeps_both and (not self._selection.cursor or self._has_gone_back()):
            return False
        if refusal := self._refusal(reading, keeps_removed):
            raise DataError(refusal)
        for part in self.parts:
            if part.is_confused:
                part.read.clear()
            are_updates = bool(part.gone) and not self._progress.terms.key
            part.read.exchange(part.gone, part.new_identities if are_updates else [])
            part.new = 0 if are_updates else part.new
        return True

    def _is_ambiguous(self, part: Part) -> bool:
        """One row gone and another come may be one row, updated, which must not count twice."""
        if part.is_confused or self._progress.terms.key or not part.gone or not part.new:
            return part.is_confused and part.count > 0
        return part.count > 1 if part is self.parts[-1] else part.new != part.gone.total()

    def _refusal(self, reading: Reading, keeps_removed: bool) -> str | None:
        cursor = self._progress.terms.cursor
        if not cursor:
            return (
                "the table has changed since it was read, and this node's rows do not replace each "
                f"other; {advise_rebuild_or_both(reading)}. Add cursor=COLUMN to its source so "
                "that later runs can find the new rows"
            )
        if self._has_unfound_rows():
            return (
                f"{self.behind - self._progress.behind} or more rows have appeared far behind the "
                f'cursor "{cursor}", where they cannot be told from those that were read; '
                f"{advise_rebuild(reading)}, and choose a cursor that only grows"
            )
        if self._has_gone_back():
            return (
                f'the cursor "{cursor}" has gone back from {self._progress.value}, as when a table '
                f"is emptied and filled anew; {advise_rebuild_or_both(reading)}"
            )
        if any(part.is_confused and part.count for part in self.parts) or (
            keeps_removed and any(map(self._is_ambiguous, self.parts))
        ):
            return (
                f'the rows whose "{cursor}" is at or just before {self._progress.value} have '
                "changed since they were read, and the new ones cannot be told from the old; "
                f"{advise_rebuild(reading)}. Declare the table's primary key among the node's "
                "columns, and choose a cursor that fewer rows share"
            )
        if keeps_removed:
            return None
        return (
            "rows that were read have been updated or deleted, and the store still has them as "
            f"they were; {advise_rebuild_or_keep(reading)}"
        )
