"""A table that is computed as it is read."""

import ctypes
import errno
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cutline._description import Description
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


def _to_pandas(table: "pyarrow.Table") -> "pandas.DataFrame":
    import pandas
    import pyarrow

    nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
    maps = [field.name for field in table.schema if pyarrow.types.is_map(field.type)]
    frame = table.drop_columns(maps).to_pandas(types_mapper=nullable.get)
    # pyarrow's own dicts would have floats for the ints of a map that holds a NULL.
    for name in maps:
        dicts = [None if pairs is None else dict(pairs) for pairs in table[name].to_pylist()]
        frame.insert(table.schema.get_field_index(name), name, pandas.Series(dicts, dtype=object))
    return frame


class Result:
    """An Arrow stream, whose batches are the engine's own memory.

    Iterating, or handing it to an Arrow consumer, reads it once in bounded memory. The `to_`
    methods read all of it, and keep it for each other.
    """

    def __init__(
        self, stream: ArrowStream, options: Options, plan: Description | None = None
    ) -> None:
        import pyarrow

        self._stream, self._options = stream, options
        self._close = weakref.finalize(self, stream.release, ctypes.byref(stream))
        self._table: pyarrow.Table | None = None
        self._is_started = False
        self._plan = plan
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
        """Ints with NULLs stay ints, so that no large key loses a digit. Maps are dicts."""
        return _to_pandas(self.to_arrow())

    @property
    def features(self) -> "pandas.DataFrame":
        """What a model may learn from: neither labels, nor the columns that a spine brought.

        The index is the cut and the entity's key, as in `labels`.
        """
        return self._part(are_labels=False)

    @property
    def labels(self) -> "pandas.DataFrame":
        """The labels, and whatever is computed from them."""
        return self._part(are_labels=True)

    def _part(self, are_labels: bool) -> "pandas.DataFrame":
        if self._plan is None:
            raise RequestError("only an export has features and labels; use to_pandas()")
        outputs = [each for each in self._plan["outputs"] if each["name"] in self.schema.names]
        key = self._plan["nodes"][0]["primary_key"]
        index = [
            each["name"] for each in outputs if each["id"] in key or each["name"] == "cut_date"
        ]
        names = [
            each["name"]
            for each in outputs
            if each["label"] == are_labels and each["name"] not in index
        ]
        return _to_pandas(self.to_arrow().select(index + names)).set_index(index)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_duckdb(self) -> "duckdb.DuckDBPyRelation":
        import duckdb

        return duckdb.from_arrow(self.to_arrow())
