"""The streams of a folder: for each file that was read, how far, and what it was like."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cutline._connectors.connector import Mark
from cutline._connectors.lake.listing import DataFile
from cutline._connectors.marks import edition_of, in_edition

# Clocks are coarse, so a file this young may change again and keep its time.
SETTLING_NS = 2_000_000_000
FIRST_RELEASE_FIELDS = 7  # Of a bookmark.

State = Literal[
    "present",
    "copy",  # Its file repeats another, so it has no rows.
    "gone",  # Its rows stay, and new files must not repeat them.
    "kept",  # Gone, and the user has said that its rows stay whatever comes.
    "replaced",  # Gone, and to be retired once the files that overwrote it are read.
]


@dataclass(frozen=True)
class Bookmark:
    """A stream's resume text is a JSON list of these."""

    file: str  # Its name now, which is not the stream's if it was moved.
    bytes: int = 0
    changed_ns: int = 0
    is_settled: bool = False
    ending_hash: str = ""
    row_checksum: str = ""  # What the first release kept in the place of a digest, if anything.
    is_whole: bool = False
    start_hash: str = ""  # Of its first record. This and the ending's only find candidates.
    digest: str = ""  # Of the declared columns of the rows that were read, or of all of a text.
    has_gaps: bool = False  # A filter skipped some rows, which the digest leaves out.
    is_packed: bool = False  # The digest is of compressed text.
    state: State = "present"
    came_at: int = 0  # How many streams there were before the reading that first saw it.

    def fits(self, file: DataFile) -> bool:
        return (self.file, self.bytes, self.changed_ns) == (file.name, file.bytes, file.changed_ns)

    def text(self) -> str:
        return json.dumps(list(vars(self).values()), separators=(",", ":"))


@dataclass(eq=False)
class Stream:
    mark: Mark
    bookmark: Bookmark

    def move(self, next: int, bookmark: Bookmark) -> Mark:
        bookmark = replace(bookmark, came_at=self.bookmark.came_at)
        self.mark, self.bookmark = replace(self.mark, next=next, resume=bookmark.text()), bookmark
        return self.mark

    def become(self, state: State) -> Mark:
        return self.move(self.mark.next, replace(self.bookmark, state=state))


class Streams:
    def __init__(self, marks: Sequence[Mark]) -> None:
        self._listed_ns, self._count = time.time_ns(), len(marks)
        self._numbers = {mark.name: mark.number for mark in marks}
        self._edition = max(map(edition_of, marks), default=0)
        own = [mark for mark in marks if mark.resume.startswith('["') and not mark.is_retired]
        # In the order in which they were first read.
        self.all = [Stream(mark, self._bookmark_of(mark)) for mark in own]

    def _bookmark_of(self, mark: Mark) -> Bookmark:
        """The first release left all of an edition behind when it started the next."""
        saved = json.loads(mark.resume)
        is_left = len(saved) == FIRST_RELEASE_FIELDS and edition_of(mark) < self._edition
        return replace(Bookmark(*saved), state="kept") if is_left else Bookmark(*saved)

    def latest_by_file(self) -> dict[str, Stream]:
        """A copy may have taken over the stream of its original, which then comes first."""
        ordered = sorted(self.all, key=lambda stream: stream.bookmark.state == "present")
        return {stream.bookmark.file: stream for stream in ordered}

    def bookmark(self, file: DataFile, ending_hash: str) -> Bookmark:
        is_settled = self._listed_ns - file.changed_ns > SETTLING_NS
        return Bookmark(file.name, file.bytes, file.changed_ns, is_settled, ending_hash)

    def name_for(self, file: DataFile) -> str:
        return in_edition(self._edition, file.name)

    def add(self, file: DataFile, name: str) -> Stream:
        self._numbers[name] = self._numbers.get(name, -1) + 1
        bookmark = Bookmark(file.name, came_at=self._count)
        self.all.append(Stream(Mark(name, self._numbers[name], 1, ""), bookmark))
        return self.all[-1]

    def start_edition(self) -> None:
        """Streams that are added from now on come later in source order, so their rows win."""
        self._edition += 1
