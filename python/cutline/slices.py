"""Choices of the parent's entities. A slice never changes a value."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from cutline.errors import RequestError

Key = int | str | date | tuple[int | str | date, ...]


@dataclass(frozen=True)
class EntityPercentFilter:
    """The entities whose keys hash into this percent, from 0.1 to 100. Smaller ones nest in it."""

    percent: float


@dataclass(frozen=True, init=False)
class EntityFilter:
    """The entities with these keys. A composite key is a tuple of its parts."""

    keys: tuple[Key, ...]

    def __init__(self, keys: Iterable[Key]) -> None:
        if isinstance(keys, str):
            raise RequestError(f"EntityFilter takes a list of keys; write EntityFilter([{keys!r}])")
        object.__setattr__(self, "keys", tuple(keys))


Slice = EntityPercentFilter | EntityFilter


def key_text(key: Key) -> str:
    if isinstance(key, tuple):
        return "|".join(key_text(part).replace("\\", "\\\\").replace("|", "\\|") for part in key)
    if isinstance(key, str):
        return key
    if isinstance(key, date):
        return key.isoformat()
    if not hasattr(key, "__index__"):
        raise RequestError(f"{key!r} is not a key; give an int, a str, a time, or a tuple of them")
    return str(operator.index(key))
