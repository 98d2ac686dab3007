"""The time that a search has left, and the bar that shows it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from cutline._options import deadline
from cutline.errors import CancelledError


class OutOfTimeError(Exception):
    """A phase has used up its share of the budget."""


class Budget:
    def __init__(self, start: float, seconds: float, shows_progress: bool) -> None:
        """`start` is by time.monotonic."""
        self._start, self.seconds = start, seconds
        self._shares = (0.0, 0.0)
        self.cut_short: list[str] = []  # The phases that ran out of time.
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._bar = tqdm(
            total=1.0,
            bar_format="{percentage:3.0f}%|{bar:24}| {elapsed} {desc}",
            leave=False,
            disable=not (shows_progress and is_watched),
        )

    def used(self) -> float:
        return time.monotonic() - self._start

    def check(self) -> None:
        """From any thread."""
        if self.used() >= self._shares[1] * self.seconds:
            raise OutOfTimeError

    def show(self, activity: str, done: float) -> None:
        """`done` is how much of the phase's work is behind it."""
        self.check()
        first, last = self._shares
        fraction = max(first + done * (last - first), self.used() / self.seconds)
        self._bar.n = max(self._bar.n, min(fraction, 1))
        self._bar.set_description_str(activity)

    @contextmanager
    def phase(self, name: str, until: float) -> Iterator[None]:
        """Leaves its block, and any call of the engine, once that share of the budget is used."""
        self._shares = (self._bar.n, until)
        earlier = deadline.set(self._start + until * self.seconds)
        try:
            self._bar.set_description_str(name)
            yield
        except (OutOfTimeError, CancelledError):
            self.cut_short.append(name)
        finally:
            deadline.reset(earlier)

    def close(self) -> None:
        self._bar.close()
