"""One reading of a table's log. The table is one stream: all of the first version that was read,
and then the files that each later one added. Each file takes as many positions as it has rows."""

import json
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from cutline._connectors.connector import Mark, Piece, Reading
from cutline._connectors.lake.bounds import may_pass
from cutline._connectors.lake.columnar import ParquetFile, blaming
from cutline._connectors.lake.columns import (
    check_no_variant,
    find_field,
    has_variant,
    lacks_column,
    leaves,
    select,
)
from cutline._connectors.lake.table_log import Change, Fields, TableFile, TableLog
from cutline._connectors.marks import (
    advise_rebuild,
    advise_rebuild_or_both,
    advise_rebuild_or_keep,
    check_change_of_source,
    has_rows,
    name_after,
    retire,
    retire_earlier_readings,
    source_of,
)
from cutline.errors import DataError, SurroundingsError


@dataclass(frozen=True)
class Progress:
    """A stream's resume text is this, as JSON."""

    table: str
    first_version: int
    version: int
    file: int | None = 0  # Among those that the version gives; None once they are all read.
    row: int = 0  # In that file, counting the deleted.
    start: int = 1  # The position at which that file starts.


@dataclass(frozen=True)
class Start:
    mark: Mark
    progress: Progress
    files: Sequence[TableFile]  # Those of its version.
    later: Sequence[int]  # The versions after it.


Step = tuple[pa.RecordBatch | None, int, Progress, float]  # With the next position and a fraction.


def _progress_of(mark: Mark) -> Progress:
    return Progress(**json.loads(mark.resume))


class TableReading:
    def __init__(self, log: TableLog, reading: Reading, keeps_removed: bool) -> None:
        self._log, self._reading, self._keeps_removed = log, reading, keeps_removed
        self._marks = [
            mark
            for mark in reading.marks
            if mark.resume.startswith('{"table"') and not mark.is_retired
        ]
        self._changes: dict[int, Change] = {}
        self._columns = self._find_columns()

    def _find_columns(self) -> dict[str, Fields]:
        log = self._log
        if self._reading.columns is None:
            return {path: at for path, at in leaves(log.schema) if not has_variant(at)}
        found = {path: find_field(log.schema, path, log.name) for path in self._reading.columns}
        for group in self._reading.required_groups:
            if not any(found[path] for path in group):
                raise lacks_column(log.name, group[0], log.schema.names)
        for path, fields in found.items():
            if fields:
                check_no_variant(log.name, path, fields)
        return {path: fields for path, fields in found.items() if fields}

    def pieces(self) -> Iterator[Piece]:
        if self._reading.replays:
            for mark in self._marks:
                yield from self._old_rows(mark)
            return
        if self._reading.columns is None:
            nulls = {path: pa.scalar(None, at[-1].type) for path, at in self._columns.items()}
            yield Piece(select(pa.record_batch([]), nulls, False), Mark(self._log.name, 0, 1, ""))
        if self._log.current is not None:
            yield from self._new_rows(self._log.current)
        elif self._marks:  # It was made again, and has no commit yet.
            last = self._mark_to_replace()
            yield from retire([last] if last and self._retires() else [])

    def _retires(self) -> bool:
        reading = self._reading
        return reading.is_snapshot and not self._keeps_removed and not reading.keeps_both

    def _new_rows(self, current: int) -> Iterator[Piece]:
        start = self._going_on(current) or self._starting(current)
        mark = start.mark
        for rows, next, reached, fraction in self._steps(start):
            mark = replace(mark, next=max(next, mark.next), resume=json.dumps(vars(reached)))
            yield Piece(rows, mark, fraction)
        if self._retires():
            yield from retire_earlier_readings(self._marks, mark)

    def _own_marks(self) -> list[Mark]:
        return [mark for mark in self._marks if _progress_of(mark).table == self._log.identity]

    def _going_on(self, current: int) -> Start | None:
        """None if the table is to be read whole. It judges every commit before any row is given."""
        if not (own := self._own_marks()):
            return None
        log, mark, progress = self._log, own[-1], _progress_of(own[-1])
        files = [] if progress.file is None else self._files(progress)
        later = log.versions(progress.version, current)
        if files is None or later is None:
            self._allow_new_reading(
                f"no longer has its history from {log.version_word} {progress.version} on", mark
            )
            return None
        start = Start(mark, progress, files, later)
        if not all(self._allows(version) for version in later):
            return None
        if missing := self._first_missing_file(start):
            self._allow_new_reading(f"was compacted and vacuumed before {missing} was read", mark)
            return None
        return start

    def _change(self, version: int) -> Change:
        if version not in self._changes:
            self._changes[version] = self._log.change(version)
        return self._changes[version]

    def _first_missing_file(self, start: Start) -> str | None:
        """Only a commit that takes files out of the table lets them be deleted."""
        removals = [
            at for at, each in enumerate(start.later) if self._change(each) is not Change.ADDS
        ]
        if not removals:
            return None
        files = list(start.files[start.progress.file or 0 :])
        for version in start.later[: removals[-1]]:
            files += self._added_files(replace(start.progress, version=version))
        return next((file.name for file in files if not file.exists()), None)

    def _allow_new_reading(self, fault: str, mark: Mark) -> None:
        reading = self._reading
        if reading.keeps_both or reading.is_snapshot or not has_rows(mark):
            return
        if not reading.replaces:
            raise DataError(
                f"{self._log.name} {fault}, so its new rows cannot be told from the old; "
                + advise_rebuild_or_both(reading)
            )
        if not self._keeps_removed:
            raise DataError(
                f"{self._log.name} {fault}, and may have deleted rows that the store still has; "
                + advise_rebuild_or_keep(reading)
            )

    def _allows(self, version: int) -> bool:
        """Whether reading may go on through this commit, rather than start anew."""
        change, reading = self._change(version), self._reading
        if change in (Change.ADDS, Change.MOVES):
            return True
        if self._retires():
            return False  # Even an update may have changed a row's key.
        if reading.keeps_both or (reading.replaces and change is Change.UPDATES):
            return True
        what = f"{self._log.name}: {self._log.version_word} {version} {change.value}"
        if change is not Change.REMOVES and not reading.replaces:
            raise DataError(
                f"{what}, and reading on would count rows twice; {advise_rebuild_or_both(reading)}"
                ". Give it a version_key if its rows change"
            )
        if not self._keeps_removed:
            raise DataError(f"{what}, which the store still has; {advise_rebuild_or_keep(reading)}")
        return True

    def _mark_to_replace(self) -> Mark | None:
        """The last of this table, or of one that had its name and was dropped. Rows that are
        kept stay under their own stream's name, where no later reading retires them."""
        if self._reading.keeps_both:
            return None
        if own := self._own_marks():
            return own[-1]
        namesakes = [mark for mark in self._marks if source_of(mark) == self._log.name]
        if namesakes:
            self._allow_new_reading("is not the table that was read before", namesakes[-1])
            return namesakes[-1]
        check_change_of_source(self._reading, self._reading.marks)
        return None

    def _starting(self, current: int) -> Start:
        last = self._mark_to_replace()
        name = last.name if last else name_after(self._reading.marks, self._log.name)
        numbers = [mark.number for mark in self._reading.marks if mark.name == name]
        progress = Progress(self._log.identity, current, current)
        mark = Mark(name, max(numbers, default=-1) + 1, 1, "")
        return Start(mark, progress, self._known_files(progress), [])

    def _added_files(self, progress: Progress) -> Sequence[TableFile]:
        gives_rows = self._change(progress.version) not in (Change.MOVES, Change.REMOVES)
        return self._known_files(progress) if gives_rows else []

    def _files(self, progress: Progress) -> Sequence[TableFile] | None:
        return self._log.files(progress.version, progress.version != progress.first_version)

    def _known_files(self, progress: Progress) -> Sequence[TableFile]:
        files = self._files(progress)
        if files is None:
            raise self._expired(progress.version)
        return files

    def _expired(self, version: int) -> SurroundingsError:
        return SurroundingsError(
            f"{self._log.name} no longer has its history from {self._log.version_word} {version} "
            f"on; {advise_rebuild(self._reading)}"
        )

    def _old_rows(self, mark: Mark) -> Iterator[Piece]:
        end = _progress_of(mark)
        later = self._log.versions(end.first_version, end.version)
        if end.table != self._log.identity or later is None:
            raise self._expired(end.first_version)
        first = Progress(end.table, end.first_version, end.first_version)
        start = Start(mark, first, self._known_files(first), later)
        for rows, next, _, _ in self._steps(start):
            if rows is not None and next - len(rows) < mark.next:
                wanted = rows.slice(0, mark.next - (next - len(rows)))
                yield Piece(wanted, replace(mark, next=min(next, mark.next)))
            if next >= mark.next:
                return

    def _steps(self, start: Start) -> Iterator[Step]:
        progress, files = start.progress, start.files
        for number, version in enumerate([progress.version, *start.later]):
            if number > 0:
                progress = replace(progress, version=version, file=0)
                files = self._added_files(progress)
            if progress.file is None:
                continue
            for index in range(progress.file, len(files)):
                fraction = (number + index / len(files)) / (len(start.later) + 1)
                with blaming(files[index].name):
                    count = yield from self._file_steps(files[index], progress, fraction)
                progress = replace(progress, file=index + 1, row=0, start=progress.start + count)
            progress = replace(progress, file=None)
            yield None, 0, progress, (number + 1) / (len(start.later) + 1)

    def _may_pass(self, file: TableFile) -> bool:
        return all(
            may_pass(condition, file.bounds(self._columns[condition.column]))
            for condition in self._reading.conditions
            if condition.column in self._columns
        )

    def _file_steps(
        self, file: TableFile, progress: Progress, fraction: float
    ) -> Generator[Step, None, int]:
        """Returns the number of positions that the file takes."""
        if file.row_count is not None and not self._may_pass(file):
            return file.row_count
        with file.open() as opened:
            stored = ParquetFile(opened, file.name)
            selection = {path: file.locate(at, stored.schema) for path, at in self._columns.items()}
            live = file.live_rows(stored.row_count)
            for first, rows in stored.batches(selection, self._reading, progress.row):
                end = first + len(rows)
                if live is not None:
                    rows = rows.filter(live[first:end])
                next = progress.start + (end if live is None else live[:end].true_count)
                yield rows, next, replace(progress, row=end), fraction
        return stored.row_count if file.row_count is None else file.row_count
