"""Times the work itself, without the start of Python or the loading of a library."""

import importlib
import time
from collections.abc import Iterator
from contextlib import contextmanager


def load_libraries() -> None:
    """Those that an engine would load only at its first use of them. pyarrow looks for pandas."""
    for name in ("pandas", "pyarrow.compute", "pyarrow.parquet", "cutline._connectors.files"):
        importlib.import_module(name)


@contextmanager
def stopwatch() -> Iterator[None]:
    """Prints the seconds and the CPU seconds, which must be the process's last line."""
    start, start_cpu = time.perf_counter(), time.process_time()
    yield
    print(time.perf_counter() - start, time.process_time() - start_cpu)
