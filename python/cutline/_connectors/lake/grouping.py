"""Tells a folder that is one table from a folder of tables."""

import re
from collections.abc import Sequence

from cutline._connectors.connector import Table
from cutline._connectors.lake.columnar import blaming, open_columnar
from cutline._connectors.lake.listing import TEXT_FORMATS, DataFile, is_hidden, list_files
from cutline._connectors.lake.storage import Storage, joined

# Where the parts of one table start to differ: at a number, a date or a UUID.
SERIAL = re.compile(r"[0-9a-f]{8}|[0-9]")


def _columns(storage: Storage, file: DataFile) -> frozenset[str]:
    """Text is the engine's to parse, so each such table counts as unlike the others."""
    if file.format in TEXT_FORMATS or file.bytes == 0:
        return frozenset([file.name])
    with blaming(file.name), storage.open(file.name) as opened:
        return frozenset(open_columnar(opened, file.name, file.format).schema.names)


def _table(stem: str, children: Sequence[str]) -> Table:
    if len(children) == 1:
        return Table(children[0].partition(".")[0], {"table": children[0]})
    starts = sorted({child[len(stem)] for child in children})
    pattern = "[0-9]" if starts[-1].isdigit() else "[0-9a-f]"
    return Table(stem.strip("-_. ") or "parts", {"table": f"{stem}{pattern}*"})


def list_tables(storage: Storage, format: str | None) -> list[Table] | None:
    names = [name for name, _ in storage.within(storage.root, deep=True)]
    logs = (re.fullmatch("([^/]+)/_delta_log/.*", name) for name in names)
    deltas = sorted({log[1] for log in logs if log})
    children = sorted({name.partition("/")[0] for name in names}.difference(deltas))
    if any("=" in child or child == "_delta_log" for child in children):
        return None
    groups: dict[str, list[str]] = {}
    for child in children:
        if not is_hidden(child):
            serial = SERIAL.search(child)
            groups.setdefault(child[: serial.start()] if serial else child, []).append(child)
    samples = {}
    for stem, group in groups.items():
        if files := list_files(storage, joined(storage.root, group[-1]), format)[0]:
            samples[stem] = files[0]
    if not deltas and len({_columns(storage, file) for file in samples.values()}) <= 1:
        return None
    return [
        *(_table(stem, groups[stem]) for stem in samples),
        *(Table(name, {"table": name, "format": "delta"}) for name in deltas),
    ]
