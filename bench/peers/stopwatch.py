"""Times the work itself, without the start of Python or the loading of a library."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stopwatch() -> Iterator[None]:
    """Prints the seconds and the CPU seconds, which must be the process's last line."""
    start, start_cpu = time.perf_counter(), time.process_time()
    yield
    print(time.perf_counter() - start, time.process_time() - start_cpu)
