"""What messages call options and commands when they are read in Python."""

import ctypes

from cutline._library import library

# A name that ends in "=" is followed by its value, where the message gives one.
_NAMES = {
    "-o": "output=",
    "--batch": "batch=",
    "--budget": "budget=",
    "--changed-since": "changed_since=",
    "--columns": "columns=",
    "--complete-until": "complete_until=",
    "--connection": "connection=",
    "--cut": "cut=",
    "--dialect": "dialect=",
    "--every": "every=",
    "--final-only": "final_only=True",
    "--format": "format=",
    "--from": "start=",
    "--history": "history=True",
    "--hops": "hops=",
    "--keep-both": "keep_both=",
    "--label": "label=",
    "--label-period": "label_period=",
    "--limit": "limit=",
    "--lineage": "lineage=",
    "--max-age": "max_age=",
    "--max-features": "max_features=",
    "--memory": "memory=",
    "--no-labels": "labels=False",
    "--output": "output=",
    "--parent": "parent=",
    "--per-shard": "per_shard=True",
    "--rebuild": "rebuild=",
    "--retry-rejects": "retry_rejects=True",
    "--role": "role=",
    "--save": "save=",
    "--seed": "seed=",
    "--shard": "shard=",
    "--slice-key": "slice=",
    "--slice-keys": "slice=",
    "--slice-percent": "slice=",
    "--spine": "spine=",
    "--spreadsheet": "spreadsheet=True",
    "--stale": "stale=True",
    "--static": "static=",
    "--tls-ca": "tls_ca=",
    "--to": "end=",
    "--token-file": "token_file=",
    "cutline discover": "cutline.discover()",
    "cutline export": "Session.export()",
    "cutline ingest": "Graph.ingest()",
    "cutline plan": "Graph.plan()",
    "cutline rejects": "Session.rejects()",
    "cutline status": "Session.status()",
}
# The library borrows this for as long as the process lives.
_PAIRS = (ctypes.c_char_p * (2 * len(_NAMES) + 1))(
    *(text.encode() for pair in _NAMES.items() for text in pair)
)
_FLAGS = (ctypes.c_char_p * len(_PAIRS))(*(name.encode() for name in _NAMES for _ in range(2)))

is_command_line = False


def register() -> None:
    library.cutline_name_options(_PAIRS)


def use_flags() -> None:
    """For a command that calls the library as a program would."""
    library.cutline_name_options(_FLAGS)


def option(flag: str, value: str | None = None) -> str:
    """For a connector's message, which the library passes on as it is."""
    if is_command_line:
        return flag if value is None else f"{flag} {value}"
    return _NAMES[flag] if value is None else f'{_NAMES[flag]}"{value}"'
