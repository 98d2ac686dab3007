"""The log that Spark's streaming file sink keeps in its folder."""

import json
import re
from urllib.parse import unquote

from cutline._connectors.lake.storage import Storage, joined
from cutline.errors import DataError

LOG_NAME = "_spark_metadata"


def sink_folder_of(folder: str) -> str:
    """The folder above its partitions."""
    return re.sub(r"((^|/)[^/]*=[^/]*)+$", "", folder) or "."


def committed_files(storage: Storage, folder: str) -> set[str]:
    """Their last names, each of which holds a UUID.

    The log has a file for each batch, named by its number. One that ends in .compact stands for
    all up to it. Each has a line with its version, and then a line of JSON for each data file.
    """
    log = joined(folder, LOG_NAME)
    matches = (re.fullmatch(r"(\d+)(\.compact)?", name) for name, _ in storage.within(log))
    batches = sorted((int(match[1]), match[0]) for match in matches if match)
    first = max((number for number, name in batches if name.endswith(".compact")), default=0)
    names = set()
    for batch in (joined(log, name) for number, name in batches if number >= first):
        with storage.open(batch) as opened:
            version, *lines = opened.read().splitlines() or [b""]
        if version != b"v1":
            raise DataError(f"{batch} is not a log of Spark's version 1; copy the data elsewhere")
        names |= {unquote(json.loads(line)["path"].rpartition("/")[2]) for line in lines if line}
    return names
