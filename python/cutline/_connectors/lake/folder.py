"""One reading of a folder's files. Each file is a stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cutline._connectors.connector import Download, Piece, Reading, Succession
from cutline._connectors.lake.columnar import blaming
from cutline._connectors.lake.columnar_content import ColumnarContent
from cutline._connectors.lake.content import Content, Likeness, Pieces
from cutline._connectors.lake.folder_columns import FolderColumns
from cutline._connectors.lake.listing import TEXT_FORMATS, DataFile
from cutline._connectors.lake.losses import Losses
from cutline._connectors.lake.matching import Candidates, Matching, waiting_for
from cutline._connectors.lake.storage import Storage
from cutline._connectors.lake.streams import Stream, Streams
from cutline._connectors.lake.text_content import TextContent
from cutline._connectors.marks import advise_rebuild, has_rows, retire
from cutline._vocabulary import option
from cutline.errors import DataError, SurroundingsError


class FolderReading:
    def __init__(self, storage: Storage, files: list[DataFile], reading: Reading) -> None:
        self._storage, self._reading = storage, reading
        self._columns = FolderColumns(storage, files, reading)
        self._streams = Streams(reading.marks)
        self._wanted = files if reading.replays else self._columns.passing_files()
        self._matching = Matching(files, self._wanted, self._streams, reading, self._open)
        # The streams whose files are there, which a new file may be a copy of.
        self._file_of = {
            stream: file
            for file, stream in self._matching.stream_of.items()
            if stream.bookmark.state != "copy"
        }
        self._originals = Candidates(self._file_of)

    @contextmanager
    def _open(self, file: DataFile) -> Iterator[Content]:
        with blaming(file.name), self._storage.open(file.name) as opened:
            if file.format in TEXT_FORMATS:
                yield TextContent(file, opened, self._reading, self._streams)
            else:
                yield ColumnarContent(file, opened, self._reading, self._streams, self._columns)

    def new_rows(self, keeps_removed: bool) -> Iterator[Piece | Download | Succession]:
        matching, reading = self._matching, self._reading
        self._check_backups()
        yield from Losses(
            self._storage.root, self._streams, matching, reading, keeps_removed
        ).settle()
        yield from self._record_moves()
        unread = {*matching.new, *matching.likeness} - matching.waiting
        files = [file for file in self._wanted if file in unread]
        done_bytes, total_bytes = 0, sum(file.bytes for file in files) + 1
        is_all_read = not matching.waiting
        for file in files:
            is_read = False
            with waiting_for(file, reading), self._open(file) as content:
                for piece in self._read(content):
                    if isinstance(piece, Piece):
                        within = (piece.fraction or 0) * file.bytes
                        piece = replace(piece, fraction=(done_bytes + within) / total_bytes)
                    yield piece
                is_read = True
            done_bytes, is_all_read = done_bytes + file.bytes, is_all_read and is_read
        if reading.is_snapshot and not keeps_removed and is_all_read:
            yield from self._retire_replaced()

    def _check_backups(self) -> None:
        """A file that was copied aside and then edited looks rotated, but starts as it did."""
        reading = self._reading
        if reading.replaces or reading.keeps_both:
            return
        for file in self._matching.new:
            earlier = self._matching.namesakes.get(file.name)
            if not file.bytes or not earlier or earlier not in self._matching.moved:
                continue
            with waiting_for(file, reading), self._open(file) as content:
                if content.start_hash == earlier.bookmark.start_hash:
                    raise DataError(
                        f"{file.name} repeats records of {self._file_of[earlier].name}, which "
                        "holds what was read under its name. If that is a backup, move it out of "
                        "the source, and then read the node afresh with "
                        f"{option('--rebuild', reading.node)}; if both files count in full, add "
                        f"{option('--keep-both', reading.node)}"
                    )

    def _record_moves(self) -> Iterator[Piece]:
        """This comes first, since a new file may have taken a moved one's name."""
        for stream in self._streams.all:
            if stream in self._matching.moved:
                name = self._file_of[stream].name
                moved = replace(stream.bookmark, file=name, changed_ns=0, state="present")
                yield Piece(None, stream.move(stream.mark.next, moved))

    def _retire_replaced(self) -> Iterator[Piece]:
        latest = self._streams.latest_by_file()
        return retire(
            stream.mark
            for stream in self._streams.all
            if stream.bookmark.state == "replaced"
            or (stream.bookmark.state == "present" and latest[stream.bookmark.file] is not stream)
        )

    def _read(self, content: Content) -> Pieces:
        if content.file in self._matching.waiting:
            return
        stream = self._matching.stream_of.get(content.file)
        if stream and stream.bookmark.is_whole and content.is_untouched(stream.bookmark):
            is_settled = self._streams.bookmark(content.file, "").is_settled
            state = stream.bookmark.state if stream.bookmark.state == "copy" else "present"
            bookmark = replace(stream.bookmark, is_settled=is_settled, state=state)
            yield Piece(None, stream.move(stream.mark.next, bookmark))
            return
        if not stream and self._may_repeat_others():
            original, likeness = self._find_original(content)
            if likeness is Likeness.SAME:
                yield self._record_copy(content)
                return
            stream = original
        stream = stream or self._add_stream(content.file)
        yield from content.new_rows(stream)
        self._file_of[stream] = content.file
        self._originals.add(stream)

    def _may_repeat_others(self) -> bool:
        """Where records replace each other, a copy does no harm, and may be the latest word."""
        return not self._reading.replaces and self._reading.columns is not None

    def _find_original(self, content: Content) -> tuple[Stream | None, Likeness]:
        """The same if another file has all of its records, and longer if it goes on from one."""
        for stream in self._originals.of(content):
            file = self._file_of[stream]
            if file in self._matching.waiting or file.partitions != content.file.partitions:
                continue
            with self._open(file) as original:
                if content.is_within(original):
                    return stream, Likeness.SAME
                if file.format in TEXT_FORMATS and original.is_within(content):
                    # That file is left with no stream, and the next reading finds it a copy.
                    self._matching.waiting.add(file)
                    return stream, Likeness.LONGER
        self._check_former_copy(content)
        return None, Likeness.OTHER

    def _check_former_copy(self, content: Content) -> None:
        earlier = self._matching.namesakes.get(content.file.name)
        if not earlier or earlier.bookmark.state != "copy" or self._reading.keeps_both:
            return
        if earlier.bookmark.start_hash == content.start_hash:
            raise DataError(
                f"{content.file.name} was a copy of another file, and now differs from it, so some "
                f"of its rows may count twice; remove it, or {advise_rebuild(self._reading)}"
            )

    def _record_copy(self, content: Content) -> Piece:
        stream = self._streams.add(content.file, self._streams.name_for(content.file))
        return Piece(None, stream.move(1, replace(content.bookmark(), is_whole=True, state="copy")))

    def _add_stream(self, file: DataFile) -> Stream:
        """A file's new version keeps its place in source order."""
        earlier = self._matching.namesakes.get(file.name)
        is_version = earlier and earlier.bookmark.state == "present" and self._reading.replaces
        name = earlier.mark.name if earlier and is_version else self._streams.name_for(file)
        return self._streams.add(file, name)

    def old_rows(self) -> Pieces:
        names = {file.name for file in self._wanted}
        for stream in self._streams.all:
            if not has_rows(stream.mark):
                continue
            if stream not in self._file_of:
                fate = "was rewritten" if stream.bookmark.file in names else "is gone"
                raise SurroundingsError(f"{stream.bookmark.file}, which was read before, {fate}")
            with self._open(self._file_of[stream]) as content:
                yield from content.old_rows(stream)
