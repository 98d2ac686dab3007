"""Judges the files that were read and are gone or rewritten, before any new row is given."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cutline._connectors.connector import Piece, Reading, Rivals, StoredFile, Succession
from cutline._connectors.lake.columns import find_name
from cutline._connectors.lake.content import Likeness
from cutline._connectors.lake.listing import DataFile, is_within, partitions_of
from cutline._connectors.lake.matching import Matching
from cutline._connectors.lake.streams import State, Stream, Streams
from cutline._connectors.marks import (
    advise_rebuild_or_both,
    check_change_of_source,
    has_rows,
    listed,
    refuse_new_source,
)
from cutline._vocabulary import option
from cutline.errors import DataError, SurroundingsError

Partitions = frozenset[tuple[str, str | None]]


def _partitions(name: str, columns: Sequence[str] | None) -> Partitions:
    """With `columns`, only the keys that those read. Others, such as an export's number, say
    nothing of which records are in a file."""
    values = partitions_of(name)
    if not values:
        return frozenset()
    keys = values if columns is None else {find_name(values, path, name) for path in columns}
    return frozenset((key, value) for key, value in values.items() if key in keys)


def _may_share_rows(first: Partitions, second: Partitions) -> bool:
    """They may, unless some key has one value here and another there."""
    return len(first | second) == len(dict(first | second))


def _files_of(streams: Iterable[Stream]) -> list[str]:
    return [stream.bookmark.file for stream in streams]


def _gone(streams: Sequence[Stream]) -> str:
    was, is_ = ("was", "is") if len(streams) == 1 else ("were", "are")
    return f"{listed(_files_of(streams))} {was} read before and {is_} gone"


def _change(streams: Iterable[Stream], state: State) -> Iterator[Piece]:
    for stream in streams:
        if stream.bookmark.state != state:
            yield Piece(None, stream.become(state))


class _ByPartition:
    def __init__(self, files: Iterable[DataFile], columns: Sequence[str] | None = None) -> None:
        self._files: dict[Partitions, list[DataFile]] = defaultdict(list)
        for file in files:
            self._files[_partitions(file.name, columns)].append(file)
        self._layouts = {frozenset(dict(partitions)) for partitions in self._files}

    def rivals(self, partitions: Partitions) -> list[DataFile]:
        """The files that may hold rows of that partition."""
        if self._layouts == {frozenset(dict(partitions))}:
            return self._files.get(partitions, [])
        groups = self._files.items()
        return [file for own, files in groups if _may_share_rows(own, partitions) for file in files]


def _by_partition(
    streams: Iterable[Stream], columns: Sequence[str] | None = None
) -> dict[Partitions, list[Stream]]:
    groups = defaultdict(list)
    for stream in streams:
        groups[_partitions(stream.bookmark.file, columns)].append(stream)
    return groups


@dataclass
class Losses:
    root: str
    streams: Streams
    matching: Matching
    reading: Reading
    keeps_removed: bool

    def settle(self) -> Iterator[Piece | Succession]:
        """Raises, or gives the marks that record what became of those files."""
        reading = self.reading
        lost = [each for each in self.matching.lost if each.bookmark.state in ("present", "gone")]
        names = {file.name for file in self.matching.new}
        rewritten = [s for s in lost if s.bookmark.state == "present" and s.bookmark.file in names]
        gone = sorted(set(lost).difference(rewritten), key=lambda stream: stream.bookmark.file)
        if reading.keeps_both:
            is_new_kind = bool(reading.marks) and not self.streams.all
            if (reading.is_snapshot and gone) or (reading.replaces and is_new_kind):
                self.streams.start_edition()
            keeps_versions = reading.replaces and not reading.is_snapshot
            yield from _change(gone if keeps_versions else lost, "kept")
            return
        self._check_source(gone)
        if reading.is_snapshot and not self.keeps_removed:
            self._check_emptied(rewritten)
        if rewritten and not reading.replaces:
            raise DataError(
                f"{rewritten[0].bookmark.file} was rewritten since it was read, and reading it "
                "again would count its rows twice; restore it and add rows in a new file, or "
                + advise_rebuild_or_both(reading)
            )
        if self.keeps_removed or not gone:
            yield from _change(gone, "kept")
        elif reading.is_snapshot:
            self._check_overwrite_of_table(gone)
            yield from _change(gone, "replaced")
        else:
            yield from self._successions(gone) if reading.is_dated else self._check_undated(gone)
            yield from _change(gone, "gone")
        if reading.rebuilds:
            self._check_history(rewritten)

    def _check_emptied(self, rewritten: list[Stream]) -> None:
        empty = {file.name for file in self.matching.new if not file.bytes}
        if emptied := sorted(empty.intersection(_files_of(rewritten))):
            raise DataError(
                f"{emptied[0]} had rows and is now empty, as after a dump that failed; write it "
                "again. If the table truly has no rows, leave the header in a CSV file or [] in a "
                f"JSON one, or drop the old rows with {option('--rebuild', self.reading.node)}"
            )

    def _check_history(self, rewritten: list[Stream]) -> None:
        """Nothing has taken the place of these files, so a rebuild would only lose their rows."""
        if history := [stream for stream in self.matching.lost if stream not in rewritten]:
            raise SurroundingsError(
                f"{_gone(history)}; put back what is missing or, to go on without it, rename the "
                "node"
            )

    def _check_source(self, gone: list[Stream]) -> None:
        """Some files may have been deleted before their folder was moved."""
        if not self.streams.all:
            check_change_of_source(self.reading, self.reading.marks)
        elsewhere = [each for each in gone if not is_within(self.root, each.bookmark.file)]
        if self.matching.stream_of:
            # The first release went on after a change of source, and did not record it.
            elsewhere = [s for s in elsewhere if s.bookmark.digest and s.bookmark.state != "gone"]
        if elsewhere and not self.matching.moved:
            raise refuse_new_source(self.reading, _files_of(elsewhere))

    def _check_overwrite_of_table(self, gone: list[Stream]) -> None:
        """Spark and its like delete all of a partition's files, and write about as many bytes.
        Files that each bring a few changes look much the same, and the user has kept those."""
        has_kept = any(stream.bookmark.state == "kept" for stream in self.streams.all)
        new, old = _ByPartition(self.matching.new), _ByPartition(self._files_read_in_place())
        for partitions, streams in _by_partition(gone).items():
            new_bytes = sum(file.bytes for file in new.rivals(partitions))
            is_small = 2 * new_bytes < sum(stream.bookmark.bytes for stream in streams)
            if has_kept or is_small or old.rivals(partitions):
                node = self.reading.node
                raise DataError(
                    f"{_gone(streams)}; drop those rows with {option('--rebuild', node)}, or keep "
                    f"them with {option('--keep-both', node)}"
                )

    def _files_read_in_place(self) -> list[DataFile]:
        """One that has just been moved or rewritten may be a part of an overwrite."""
        streams = self.matching.stream_of
        return [file for file, stream in streams.items() if stream not in self.matching.moved]

    def _check_undated(self, gone: list[Stream]) -> Iterable[Succession]:
        """Nothing tells an overwrite from a rotation here."""
        matching = self.matching
        longer = [file for file, each in matching.likeness.items() if each is Likeness.LONGER]
        moved_and_longer = [file for file in longer if matching.stream_of[file] in matching.moved]
        new = matching.new + moved_and_longer
        for streams, rivals in self._undated_rivals(gone, new):
            if rivals:
                raise DataError(
                    f"{_gone(streams)}, and {listed([file.name for file in rivals])} may hold the "
                    f"same records; {advise_rebuild_or_both(self.reading)}. If old files are only "
                    "ever deleted, add on_removal=keep to the source's options"
                )
        return ()

    def _undated_rivals(
        self, gone: list[Stream], new_files: list[DataFile]
    ) -> Iterator[tuple[list[Stream], list[DataFile]]]:
        """Any new file in a gone one's own partition is suspect. One in a partition that differs
        only by unread keys is not while earlier files are left, as in a folder for each day."""
        for columns in (None, self.reading.columns):
            new = _ByPartition(new_files, columns)
            read = _ByPartition(self._stored_files(), columns)
            for partitions, streams in _by_partition(gone, columns).items():
                left = read.rivals(partitions)
                unread = new.rivals(partitions) if columns is None or not left else []
                yield streams, unread or self._successors(streams, left)

    def _stored_files(self) -> list[DataFile]:
        """Where records replace each other, it does no harm that a stored file repeats some."""
        streams = {} if self.reading.replaces else self.matching.stream_of
        return [file for file, stream in streams.items() if has_rows(stream.mark)]

    def _came_at(self, file: DataFile) -> int:
        return self.matching.stream_of[file].bookmark.came_at

    def _came_after(self, gone: list[Stream], files: list[DataFile]) -> list[DataFile]:
        """A compaction's new files may have been read before its old ones were deleted."""
        arrivals = [each.bookmark.came_at for each in gone if each.bookmark.state == "present"]
        last = max(arrivals, default=None)
        return [file for file in files if last is not None and self._came_at(file) > last]

    def _successors(self, gone: list[Stream], files: list[DataFile]) -> list[DataFile]:
        """All of the files, if they came together and none of the earlier ones is left."""
        return self._came_after(gone, files) if len(set(map(self._came_at, files))) == 1 else []

    def _successions(self, gone: list[Stream]) -> Iterator[Succession]:
        """Only the engine knows the rows' dates."""
        matching = self.matching
        names = {file: self.streams.name_for(file) for file in matching.new}
        for file, likeness in matching.likeness.items():
            if likeness is Likeness.LONGER:
                names[file] = matching.stream_of[file].mark.name
        stored = self._stored_files()
        latest = max(map(self._came_at, stored), default=0)
        columns = self.reading.columns
        unread, read = _ByPartition(names, columns), _ByPartition(stored, columns)
        groups = []
        for partitions, streams in _by_partition(gone, columns).items():
            if new := [names[file] for file in unread.rivals(partitions)]:
                groups.append(Rivals([each.mark for each in streams], new, []))
            if later := self._came_after(streams, read.rivals(partitions)):
                just_gone = [each.mark for each in streams if each.bookmark.state == "present"]
                groups.append(Rivals(just_gone, [], [self._stored(file, latest) for file in later]))
        if groups:
            yield Succession(groups)

    def _stored(self, file: DataFile, latest: int) -> StoredFile:
        mark = self.matching.stream_of[file].mark
        return StoredFile(mark, self.streams.name_for(file), self._came_at(file) == latest)
