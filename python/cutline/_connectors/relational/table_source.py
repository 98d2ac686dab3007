"""Finds the graph's columns in a table, and the stream that a reading of it goes on with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cutline._connectors.connector import Mark, Piece, Reading
from cutline._connectors.marks import advise_rebuild, check_change_of_source, has_rows, name_after
from cutline._connectors.relational.dialect import Column, Dialect
from cutline._connectors.relational.progress import Progress, Terms
from cutline._connectors.relational.scan import Scan, cannot_replay
from cutline._connectors.relational.selection import Selection, find_column, match_column
from cutline._connectors.relational.session import Session
from cutline._connectors.relational.snapshot import Snapshot
from cutline.errors import DataError


def _is_of_table(mark: Mark) -> bool:
    return mark.resume.startswith('{"terms"') and not mark.is_retired


@dataclass
class TableSource:
    session: Session
    dialect: Dialect
    name: str  # With its database and schema.
    sql_name: str
    columns: Sequence[Column]
    cursor_option: str | None
    primary_key: Callable[[], list[str]]
    reading: Reading
    snapshot: Snapshot | None

    @cached_property
    def _found(self) -> Mapping[str, str]:
        """The table's name for each of the graph's paths that it has."""
        dialect, columns = self.dialect, self.columns
        paths = self.reading.columns or [dialect.spoken(column.name) for column in columns]
        found = {path: match_column(dialect, columns, path) for path in paths}
        for group in self.reading.required_groups:
            if not any(found[path] for path in group):
                find_column(dialect, columns, group[0])
        return {path: column.name for path, column in found.items() if column}

    @cached_property
    def _cursor(self) -> str | None:
        given = self.cursor_option
        return given and find_column(self.dialect, self.columns, given).name

    def new_rows(self, keeps_removed: bool) -> Iterator[Piece]:
        marks = [mark for mark in self.reading.marks if _is_of_table(mark)]
        own = [
            mark for mark in marks if (Progress.load(mark.resume).table or mark.name) == self.name
        ]
        if own:
            return self._going_on(own[-1]).read(keeps_removed)
        moved = self._resumed(marks[-1]) if marks and has_rows(marks[-1]) else None
        if moved and moved.has_rows_read():
            return moved.read(keeps_removed)
        check_change_of_source(self.reading, self.reading.marks)
        return self._starting(name_after(self.reading.marks, self.name), 0).read(keeps_removed)

    def old_rows(self) -> Iterator[Piece]:
        for mark in filter(has_rows, self.reading.marks):
            scan = self._resumed(mark) if _is_of_table(mark) else None
            if not scan:
                raise cannot_replay(self.reading)
            yield from scan.replay()

    def _going_on(self, mark: Mark) -> Scan:
        if scan := self._resumed(mark):
            return scan
        if self.reading.replaces or not has_rows(mark):
            return self._starting(mark.name, mark.number + 1)
        raise DataError(
            "the table was read with another cursor or other columns; "
            + advise_rebuild(self.reading)
        )

    def _resumed(self, mark: Mark) -> Scan | None:
        """None if it was read on other terms."""
        progress = Progress.load(mark.resume)
        terms = self._renamed(progress.terms)
        if terms.cursor != self._cursor or not self._can_go_on_with({*terms.columns}):
            return None
        return self._scan(replace(progress, terms=terms, table=self.name), mark)

    def _can_go_on_with(self, digested: set[str]) -> bool:
        """Digests keep their columns, so a change to another is not seen. That would leave a stale
        value where rows replace each other."""
        new = {path for path, name in self._found.items() if name not in digested}
        if self.reading.replaces:
            return digested == {*self._found.values()}
        return new <= {*self.reading.from_now_on} and digested <= {c.name for c in self.columns}

    def _renamed(self, terms: Terms) -> Terms:
        """A column that is gone goes on under another of its paths. Digests hold no names."""
        read = [Column(name, self.columns[0].kind) for name in terms.columns]
        names = {}
        for group in self.reading.required_groups:
            now = next(self._found[path] for path in group if path in self._found)
            for path in group:
                earlier = match_column(self.dialect, read, path)
                if earlier and path not in self._found:
                    names[earlier.name] = now
        return Terms(
            terms.cursor and names.get(terms.cursor, terms.cursor),
            [names.get(name, name) for name in terms.columns],
            [names.get(name, name) for name in terms.key],
            [
                replace(each, column=names.get(each.column, each.column))
                for each in terms.conditions
            ],
        )

    def _starting(self, name: str, number: int) -> Scan:
        selected = list(dict.fromkeys(self._found.values()))
        # Where an updated row would count twice, it must not be taken for a new one. A key is of
        # no use unless the graph declares all of it: no other column is read.
        key = self.primary_key() if self._cursor and not self.reading.replaces else []
        key = key if {*key} <= {*selected} else []
        conditions = [
            replace(each, column=self._found[each.column]) for each in self.reading.conditions
        ]
        terms = Terms(self._cursor, selected, key, conditions)
        return self._scan(Progress(terms, table=self.name), Mark(name, number, 1, ""))

    def _scan(self, progress: Progress, mark: Mark) -> Scan:
        columns = {column.name: column for column in self.columns}
        names = list(dict.fromkeys([*progress.terms.columns, *self._found.values()]))
        selection = Selection(self.dialect, self.sql_name, columns, progress.terms, names)
        places = {path: names.index(name) for path, name in self._found.items()}
        return Scan(self.session, selection, self.reading, places, progress, mark, self.snapshot)
