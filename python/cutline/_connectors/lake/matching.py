"""Sets the files that there are against the streams that were read, by name and then by content."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from cutline._connectors.connector import Reading
from cutline._connectors.lake.columnar import UnfinishedFileError
from cutline._connectors.lake.content import Content, Likeness
from cutline._connectors.lake.listing import TEXT_FORMATS, DataFile
from cutline._connectors.lake.streams import Stream, Streams
from cutline._connectors.marks import has_rows

PATIENCE_NS = 600_000_000_000  # For a file that a service finds half written.
MOST_CANDIDATES = 8  # Of those that only start alike.
Opener = Callable[[DataFile], AbstractContextManager[Content]]


@contextmanager
def waiting_for(file: DataFile, reading: Reading) -> Iterator[None]:
    """A service leaves a half-written file to a later reading."""
    try:
        yield
    except UnfinishedFileError:
        if not reading.follows or time.time_ns() - file.changed_ns > PATIENCE_NS:
            raise


class Candidates:
    """Finds the streams whose records a file may have, by the hashes of its start and ending."""

    def __init__(self, streams: Iterable[Stream]) -> None:
        self._by_hash: dict[str, list[Stream]] = defaultdict(list)
        for stream in streams:
            self.add(stream)

    def add(self, stream: Stream) -> None:
        self._by_hash[stream.bookmark.ending_hash].append(stream)
        self._by_hash[stream.bookmark.start_hash].append(stream)

    def of(self, content: Content) -> list[Stream]:
        same_start = self._by_hash.get(content.start_hash, [])[: -MOST_CANDIDATES - 1 : -1]
        return list(dict.fromkeys(self._by_hash.get(content.ending_hash, []) + same_start))


class Matching:
    def __init__(
        self,
        files: list[DataFile],
        wanted: list[DataFile],
        streams: Streams,
        reading: Reading,
        open_file: Opener,
    ) -> None:
        """Files that are not wanted, since they fail a filter, are not opened."""
        self._reading, self._open = reading, open_file
        self.namesakes = streams.latest_by_file()
        self.stream_of: dict[DataFile, Stream] = {}  # The one that each file goes on with.
        self.likeness: dict[DataFile, Likeness] = {}  # For those files that had to be opened.
        self.waiting: set[DataFile] = set()
        self.moved: set[Stream] = set()
        is_wanted = set(wanted)
        for file in files:
            self._match_by_name(file, file in is_wanted)
        # Where records replace each other, a file's earlier versions are not missed.
        known = self.namesakes.values() if reading.replaces else streams.all
        found = set(self.stream_of.values())
        self.lost = [stream for stream in known if has_rows(stream.mark) and stream not in found]
        if self.lost:
            self._match_by_content(wanted)
        self.new = [
            file
            for file in wanted
            if file not in self.stream_of
            and file not in self.waiting
            and (file.bytes or self.namesakes.get(file.name) in self.lost)
        ]

    def _match_by_name(self, file: DataFile, is_wanted: bool) -> None:
        stream = self.namesakes.get(file.name)
        if not stream:
            return
        then = stream.bookmark
        is_done = then.fits(file) and then.is_settled and then.is_whole
        if not is_wanted or (is_done and then.state in ("present", "copy")):
            self.stream_of[file] = stream
            return
        self.waiting.add(file)
        with waiting_for(file, self._reading), self._open(file) as content:
            self.waiting.remove(file)
            if then.state != "copy":
                self._take(file, stream, content.likeness(stream))
            elif content.is_untouched(then):
                self._take(file, stream, Likeness.SAME)
        if file in self.waiting:
            self.stream_of[file] = stream

    def _take(self, file: DataFile, stream: Stream, likeness: Likeness) -> None:
        if likeness is not Likeness.OTHER:
            self.stream_of[file], self.likeness[file] = stream, likeness

    def _match_by_content(self, files: list[DataFile]) -> None:
        """A file that was moved or packed keeps its stream, and so does a copy that outlives it."""
        candidates = Candidates(self.lost)
        is_loss_new = any(stream.bookmark.state == "present" for stream in self.lost)
        for file in files:
            stream = self.stream_of.get(file)
            is_free = is_loss_new and stream.bookmark.state == "copy" if stream else True
            is_new_version = self._reading.replaces and file.name in self.namesakes
            if file.bytes and is_free and not is_new_version:
                self.waiting.add(file)
                with waiting_for(file, self._reading), self._open(file) as content:
                    self.waiting.remove(file)
                    self._find_lost_stream(content, candidates)
        self.lost = [stream for stream in self.lost if stream not in self.moved]

    def _find_lost_stream(self, content: Content, candidates: Candidates) -> None:
        for stream in candidates.of(content):
            likeness = Likeness.OTHER if stream in self.moved else content.likeness(stream)
            if likeness is not Likeness.OTHER and self._is_move(content, stream, likeness):
                self._take(content.file, stream, likeness)
                self.moved.add(stream)
                return

    def _is_move(self, content: Content, stream: Stream, likeness: Likeness) -> bool:
        """A log may grow before it is rotated, but a longer Parquet file is a compaction. With no
        date, rows that agree in the declared columns alone may well be other events."""
        if (
            content.file.format in TEXT_FORMATS
            or content.ending_hash == stream.bookmark.ending_hash
        ):
            return True
        was_copy = content.file in self.stream_of
        is_certain = was_copy or self._reading.is_dated or self._reading.replaces
        return likeness is Likeness.SAME and is_certain
