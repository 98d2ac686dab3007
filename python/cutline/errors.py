"""What can go wrong, by whose fault it is."""


class CutlineError(Exception):
    """The base of all of these."""


class RequestError(CutlineError, ValueError):
    """A fault in the call, the query or the graph."""


class DataError(CutlineError):
    """A bad record, or a value that cannot be computed."""


class SurroundingsError(CutlineError, OSError):
    """A fault in a file, a disk, a broker or a registry."""


class CorruptStoreError(CutlineError):
    """The store's bytes are not what was written."""


class CancelledError(CutlineError):
    """The work was stopped before its end."""


class CutlineWarning(UserWarning):
    """The work went on, but its result may surprise."""
