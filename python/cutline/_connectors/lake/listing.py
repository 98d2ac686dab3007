"""The data files of a folder or a glob, and the Hive partitions that their names give."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from posixpath import basename, dirname
from urllib.parse import unquote

from pyarrow import fs

from cutline._connectors.lake.spark_sink import LOG_NAME, committed_files, sink_folder_of
from cutline._connectors.lake.storage import Storage, joined
from cutline.errors import RequestError

COLUMNAR_FORMATS = {
    **dict.fromkeys(("parquet", "parq", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "arrows", "feather", "ipc"), "arrow"),
}
TEXT_FORMATS = ("csv", "tsv", "jsonl", "ndjson", "json", "avro")
# A rotated log has a number or a date after its extension.
TEXT_NAME = re.compile(rf"\.({'|'.join(TEXT_FORMATS)})[-._0-9]*(\.(gz|zst|bz2|xz|zip))?$")
NO_DATA = re.compile(
    r"(readme|licen[sc]e)(\.txt)?|thumbs\.db|.*~|.*_\$folder\$|.*\.(md|rst|pdf|html|png|jpg|ya?ml|toml"
    r"|ini|py|sql|sh|ipynb|avsc|crc|md5|sha1|sha256|lock|tmp|part|partial|crdownload|inprogress)",
    re.IGNORECASE,
)
WILDCARD = re.compile(r"[*?\[{]")
# In these folders, only a log knows which of the files are still a part of the table.
LOGS = [
    (re.compile(r"(.*/|)_delta_log/.*"), "a Delta table; give its folder with ?format=delta"),
    (re.compile(r"(.*/|)metadata/.*\.metadata\.json"), "an Iceberg table; give its catalog"),
    (re.compile(r"(.*/|)\.hoodie/.*"), "a Hudi table, which cannot be read; export it to Parquet"),
]


@dataclass(frozen=True)
class DataFile:
    name: str
    format: str
    bytes: int
    changed_ns: int

    @property
    def partitions(self) -> dict[str, str | None]:
        return partitions_of(self.name)


def partitions_of(name: str) -> dict[str, str | None]:
    pairs = (step.split("=", 1) for step in name.split("/")[:-1] if "=" in step)
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }


def is_within(root: str, name: str) -> bool:
    """Whether a file of that name might be one of those that the path gives."""
    if wildcard := WILDCARD.search(root):
        return name.startswith(root[: wildcard.start()])
    return name == root or name.startswith(joined(root, ""))


def is_hidden(step: str) -> bool:
    """As are _SUCCESS, _temporary and .crc files, but not the partition _day=1."""
    return step.startswith(".") or (step.startswith("_") and "=" not in step)


def _name_within_zip(storage: Storage, name: str) -> str:
    with suppress(zipfile.BadZipFile), storage.open(name) as opened:
        members = zipfile.ZipFile(opened).namelist()
        shown = (each for each in members if not any(map(is_hidden, each.split("/"))))
        return next((each for each in shown if TEXT_NAME.search(each.lower())), name)
    return name


def format_of(name: str, storage: Storage) -> str | None:
    if not storage.is_local:
        if name.lower().endswith(".zip") and not TEXT_NAME.search(name.lower()):
            name = _name_within_zip(storage, name)
        if text := TEXT_NAME.search(name.lower()):
            return text[1]
    return COLUMNAR_FORMATS.get(name.lower().rpartition(".")[2])


def _in_folder(storage: Storage, folder: str) -> Iterator[tuple[str, fs.FileInfo]]:
    for name, about in storage.within(folder, deep=True):
        for pattern, advice in LOGS:
            if match := pattern.fullmatch(name):
                raise RequestError(f"{joined(folder, match[1]).rstrip('/') or '.'} is {advice}")
        if not any(map(is_hidden, name.removesuffix(LOG_NAME).split("/"))):
            yield joined(folder, name), about


def _without_braces(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [
        each for word in braces[1].split(",") for each in _without_braces(before + word + after)
    ]


def _steps_match(steps: list[str], patterns: list[str]) -> bool:
    """A file also matches when one of its folders does."""
    if not patterns or not steps:
        return not patterns
    if patterns[0] == "**":
        return _steps_match(steps, patterns[1:]) or _steps_match(steps[1:], patterns)
    return fnmatchcase(steps[0], patterns[0]) and _steps_match(steps[1:], patterns[1:])


def _matches(storage: Storage, folder: str, pattern: str) -> Iterator[tuple[str, fs.FileInfo]]:
    """It lists no folder that the pattern rules out, since there may be very many."""
    step, _, rest = pattern.partition("/")
    if step == "**":
        for name, about in _in_folder(storage, folder):
            steps = name.removeprefix(joined(folder, "")).split("/")
            if steps[-1] == LOG_NAME or _steps_match(steps, pattern.split("/")):
                yield name, about
        return
    for name, about in storage.within(folder):
        if name == LOG_NAME:
            yield joined(folder, name), about
        if not fnmatchcase(name, step) or (is_hidden(name) and name != step):
            continue
        if about.type == fs.FileType.Directory:
            yield from _matches(storage, joined(folder, name), rest or "**")
        elif not rest:
            yield joined(folder, name), about


def _find(storage: Storage, name: str) -> Iterator[tuple[str, fs.FileInfo]]:
    about = storage.about(name)
    wildcard = WILDCARD.search(name)
    if about.type == fs.FileType.Directory:
        yield from _in_folder(storage, name)
    elif about.type == fs.FileType.File:
        yield name, about
    elif wildcard:
        start = name.rfind("/", 0, wildcard.start()) + 1
        for pattern in _without_braces(name[start:]):
            yield from _matches(storage, name[:start] or ".", pattern)


def _committed(storage: Storage, root: str) -> dict[str, fs.FileInfo]:
    """Spark's streaming sink leaves the files of failed tasks among those that its log lists."""
    found = dict(_find(storage, root))
    if root in found:
        return found
    sinks = {dirname(name) or "." for name in found if basename(name) == LOG_NAME}
    wildcard = WILDCARD.search(root)
    above = sink_folder_of(dirname(root[: wildcard.start()]) if wildcard else root)
    if above not in sinks and storage.about(joined(above, LOG_NAME)).type == fs.FileType.Directory:
        sinks.add(above)
    logs = {folder: committed_files(storage, folder) for folder in sinks}

    def is_committed(name: str) -> bool:
        log = logs.get(sink_folder_of(dirname(name)))
        return log is None or basename(name) in log

    return {name: about for name, about in found.items() if is_committed(name)} if logs else found


def list_files(
    storage: Storage, root: str, given_format: str | None
) -> tuple[list[DataFile], list[str]]:
    """In the order of their names, and then the names of those whose format is unknown."""
    files, others = [], []
    for name, about in sorted(_committed(storage, root).items()):
        is_no_data = name != root and NO_DATA.fullmatch(name.rpartition("/")[2])
        if about.type != fs.FileType.File or is_no_data:
            continue
        if format := given_format or format_of(name, storage):
            files.append(DataFile(name, format, about.size, about.mtime_ns))
        elif about.size > 0:
            others.append(name)
    return files, others
