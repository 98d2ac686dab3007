"""Reads what a table has past its mark. progress.py says how that is known."""

import bisect
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import pyarrow as pa

from cutline._connectors.connector import Mark, Piece, Reading, decimal_text_field
from cutline._connectors.marks import advise_rebuild, name_after, retire_earlier_readings
from cutline._connectors.relational.changes import Changes, changed_meanwhile
from cutline._connectors.relational.dialect import Kind
from cutline._connectors.relational.progress import (
    FEWEST_RECENT_ROWS,
    MODULUS,
    MOST_KNOWN_TIES,
    ChangedError,
    Progress,
    RowSet,
    Sieve,
    extend_chain,
    weighted_sum,
    wrapped_sum,
)
from cutline._connectors.relational.selection import Selection
from cutline._connectors.relational.session import Batches, Session
from cutline._connectors.relational.snapshot import Snapshot
from cutline.errors import SurroundingsError

# A batch is held by the driver, as it grows, here, and in the engine's queue.
BATCHES_IN_BUDGET = 8


@dataclass
class Scan:
    session: Session
    selection: Selection
    reading: Reading
    places: Mapping[str, int]  # Of each of the graph's columns, among those that are selected.
    progress: Progress
    mark: Mark
    snapshot: Snapshot | None

    def read(self, keeps_removed: bool) -> Iterator[Piece]:
        changes = self._changes(takes_total=not keeps_removed)
        if not changes.settle(self.reading, keeps_removed):
            self.progress = Progress(self.progress.terms, table=self.progress.table)
            self.mark = self._next_stream()
            yield from self.read(keeps_removed)
            return
        yield from self._new_rows(changes)
        if self.mark.resume != self.progress.dump():
            yield Piece(None, self._move(0, self.progress.dump()))
        if self.reading.is_snapshot and not keeps_removed:
            yield from retire_earlier_readings(self.reading.marks, self.mark)

    def _next_stream(self) -> Mark:
        """Rows that are kept stay under their own stream's name, where nothing retires them."""
        if self.reading.keeps_both:
            return Mark(name_after(self.reading.marks, self.progress.table), 0, 1, "")
        return Mark(self.mark.name, self.mark.number + 1, 1, "")

    def has_rows_read(self) -> bool:
        """Whether this table holds all that was read, which came from a table of another name."""
        if not self._changes(takes_total=True).are_only_new_rows():
            return False
        return self.progress.total is not None or not self.selection.cursor or self._is_in_order()

    def _changes(self, takes_total: bool) -> Changes:
        return Changes(self._batches, self.selection, self.progress, self.snapshot, takes_total)

    def _batches(self, sql: str) -> "closing[Batches]":
        return closing(self.session.batches(sql, self.reading.memory_bytes // BATCHES_IN_BUDGET))

    def _new_rows(self, changes: Changes) -> Iterator[Piece]:
        first, expected = self.mark.next, changes.unread
        ahead = self.selection.compare(">", self.progress.value)
        most_known = MOST_KNOWN_TIES if self.selection.cursor else 0
        for part in changes.parts:
            for rows in self._unread(part.test, part.read) if part.new else ():
                part.read.add(rows["identity"], most_known)
                yield self._piece(rows, self._count_in(rows), first, expected)
        self.progress.close_late_rows()
        self.progress.snapshot = self.snapshot.text if self.snapshot else None
        if (changes.ahead and self.selection.cursor) or not self.mark.resume:
            for rows in self._unread(ahead, RowSet()):
                left = first + expected - self.mark.next - len(rows)
                self._move_cursor(rows, most_known, stays_recent=left < FEWEST_RECENT_ROWS)
                yield self._piece(rows, self._count_in(rows), first, expected)

    def _unread(self, test: str, read: RowSet) -> Iterator[pa.RecordBatch]:
        most, sieve = self.reading.most_rows, Sieve(read)
        try:
            with self._batches(self.selection.rows(test)) as batches:
                for batch in batches:
                    if "identity" not in batch.schema.names:
                        batch = batch.append_column("identity", batch["digest"])
                    rows = sieve.unread(batch)
                    yield from (rows.slice(start, most) for start in range(0, len(rows), most))
            sieve.finish()
        except ChangedError:
            raise changed_meanwhile() from None
        # Even a table with no rows shows its columns.
        if not self.mark.resume:
            yield rows

    def _cursor_text(self, value: pa.Scalar) -> str:
        """Equal values have one text."""
        cursor = value.as_py()
        if self.selection.cursor and self.selection.cursor.kind is Kind.DECIMAL:
            digits = f"{Decimal(cursor):f}"
            return digits.rstrip("0").removesuffix(".") if "." in digits else digits
        return str(cursor.replace(tzinfo=None) if isinstance(cursor, datetime) else cursor)

    def _move_cursor(self, rows: pa.RecordBatch, most_known: int, stays_recent: bool) -> None:
        first_tie = 0
        if self.selection.cursor and rows.num_rows:
            last = self._cursor_text(rows["cursor"][-1])
            if last != self.progress.value:
                first_tie = bisect.bisect_left(
                    rows["cursor"], True, key=lambda value: self._cursor_text(value) == last
                )
                self.progress.move_on(last, rows["identity"][:first_tie], stays_recent)
        self.progress.ties.add(rows["identity"][first_tie:], most_known)

    def _count_in(self, rows: pa.RecordBatch) -> str:
        """Adds the rows to the progress's sums, and returns the text to resume by."""
        progress, digests = self.progress, rows["digest"]
        if progress.total is not None:
            progress.total = (progress.total + wrapped_sum(digests)) % MODULUS
        if progress.weighted_total is None:
            progress.chain = extend_chain(progress.chain, digests)
        else:
            weighted = progress.weighted_total + weighted_sum(digests, self.mark.next)
            progress.weighted_total = weighted % MODULUS
        return progress.dump()

    def _move(self, count: int, resume: str) -> Mark:
        self.mark = Mark(self.mark.name, self.mark.number, self.mark.next + count, resume)
        return self.mark

    def _field(self, path: str, array: pa.Array) -> pa.Field:
        is_decimal = self.selection.columns[self.places[path]].kind is Kind.DECIMAL
        return (decimal_text_field if is_decimal else pa.field)(path, array.type)

    def _piece(self, rows: pa.RecordBatch, resume: str, first: int, expected: int) -> Piece:
        mark = self._move(rows.num_rows, resume)
        arrays = [rows.column(place) for place in self.places.values()]
        declared = pa.record_batch(arrays, pa.schema(map(self._field, self.places, arrays)))
        return Piece(declared, mark, min((mark.next - first) / max(expected, 1), 1))

    def replay(self) -> Iterator[Piece]:
        """The digests are checked alone first, so that no wrong row is given."""
        count, resume, most = self.mark.next - 1, self.mark.resume, self.reading.most_rows
        try:
            if not self._is_in_order():
                raise ChangedError
            self.mark = Mark(self.mark.name, self.mark.number, 1, resume)
            test = self.selection.compare("<=", self.progress.value)
            for batch in self._checked(self.selection.rows(test), count):
                for start in range(0, batch.num_rows, most):
                    yield self._piece(batch.slice(start, most), resume, 1, count)
        except ChangedError:
            raise cannot_replay(self.reading) from None

    def _is_in_order(self) -> bool:
        """Whether the table starts with the rows that were read, in their order."""
        sql = self.selection.digests(self.selection.compare("<=", self.progress.value))
        try:
            for _ in self._checked(sql, self.mark.next - 1):
                pass
        except ChangedError:
            return False
        return True

    def _checked(self, sql: str, count: int) -> Iterator[pa.RecordBatch]:
        chain, weighted, done = 0, 0, 0
        with self._batches(f"{sql} limit {count}") as batches:
            for batch in filter(len, batches):
                chain = extend_chain(chain, batch["digest"])
                weighted = (weighted + weighted_sum(batch["digest"], done + 1)) % MODULUS
                done += batch.num_rows
                yield batch
        saved = self.progress.weighted_total
        if done < count or (chain != self.progress.chain if saved is None else weighted != saved):
            raise ChangedError


def cannot_replay(reading: Reading) -> SurroundingsError:
    return SurroundingsError(
        "the table no longer has the rows that were read, in their order; "
        + advise_rebuild(reading)
    )
