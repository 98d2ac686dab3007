"""A table that is computed as it is read."""

import ctypes
import errno
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cutline._library import ERRORS, ArrowStream
from cutline._options import Options
from cutline.errors import RequestError

if TYPE_CHECKING:
    import duckdb
    import pandas
    import polars
    import pyarrow

_STATUSES = {errno.EINVAL: 1, errno.EDOM: 2, errno.EIO: 3, errno.EBADMSG: 4, errno.ECANCELED: 5}
_ArrowStruct = ctypes.c_void_p * 10
_ARRAY_RELEASE = 8


class Result:
    """An Arrow stream, whose batches are the engine's own memory.

    Iterating, or handing it to an Arrow consumer, reads it once in bounded memory. The `to_`
    methods read all of it, and keep it for each other.
    """

    def __init__(self, stream: ArrowStream, options: Options) -> None:
        import pyarrow

        self._stream, self._options = stream, options
        self._close = weakref.finalize(self, stream.release, ctypes.byref(stream))
        self._table: pyarrow.Table | None = None
        self._is_started = False
        schema = _ArrowStruct()
        stream.get_schema(ctypes.addressof(stream), schema)
        self.schema: pyarrow.Schema = pyarrow.Schema._import_from_c(ctypes.addressof(schema))

    def _next_batch(self) -> "pyarrow.RecordBatch | None":
        import pyarrow

        array, address = _ArrowStruct(), ctypes.addressof(self._stream)
        code = self._stream.get_next(address, array)
        batch = (
            pyarrow.RecordBatch._import_from_c(ctypes.addressof(array), self.schema)
            if array[_ARRAY_RELEASE]
            else None
        )
        self._options.report()
        if code:
            raise ERRORS[_STATUSES[code]](
                self._stream.get_last_error(address).decode(errors="replace")
            )
        return batch

    def __iter__(self) -> "Iterator[pyarrow.RecordBatch]":
        if self._table is not None:
            yield from self._table.to_batches()
            return
        if self._is_started:
            raise RequestError(
                "this result was already read; ask again, or keep it with to_arrow()"
            )
        self._is_started = True
        try:
            while (batch := self._next_batch()) is not None:
                yield batch
        finally:
            self._close()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        import pyarrow

        reader = pyarrow.RecordBatchReader.from_batches(self.schema, iter(self))
        return reader.__arrow_c_stream__(requested_schema)

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        if self._table is None:
            self._table = pyarrow.Table.from_batches(list(self), self.schema)
        return self._table

    def to_pandas(self) -> "pandas.DataFrame":
        """Ints with NULLs stay ints, so that no large key loses a digit."""
        import pandas
        import pyarrow

        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        return self.to_arrow().to_pandas(types_mapper=nullable.get)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_duckdb(self) -> "duckdb.DuckDBPyRelation":
        import duckdb

        return duckdb.from_arrow(self.to_arrow())
