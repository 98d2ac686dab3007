"""Data frames as Arrow tables, whatever their indexes and their columns hold."""

import sys
import warnings
from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from cutline.errors import CutlineWarning, RequestError

if TYPE_CHECKING:
    import pyarrow

Wanted = Callable[[str], bool]


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Without importing a package that the caller does not use."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _text_of(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value)


def _as_text(values: Any, is_missing: Any) -> "pyarrow.Array":
    """The engine reads text as the type that the graph declares, or refuses the record."""
    import pyarrow

    pairs = zip(values, is_missing, strict=True)
    texts = [None if missing else _text_of(value) for value, missing in pairs]
    return pyarrow.array(texts, pyarrow.large_string())


def _mixes_times(values: Any) -> bool:
    """pyarrow goes by the first value, so it would drop the others' hours or guess their zones."""
    kinds = {
        (type(value), isinstance(value, datetime) and value.tzinfo is None)
        for value in values.dropna()
    }
    return len(kinds) > 1 and any(issubclass(kind, date) for kind, _ in kinds)


def _pandas_column(values: Any) -> "pyarrow.Array":
    import pandas
    import pyarrow

    if isinstance(values.dtype, pandas.CategoricalDtype):
        categories = _pandas_column(pandas.Series(values.cat.categories))
        codes = values.cat.codes.to_numpy()
        return categories.take(pyarrow.array(codes, mask=codes < 0))
    if isinstance(values.dtype, pandas.PeriodDtype):
        values = values.dt.start_time
    if isinstance(values.dtype, pandas.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype == object and _mixes_times(values):
        return _as_text(values, values.isna())
    try:
        array = pyarrow.array(values, from_pandas=True)
    except (pyarrow.ArrowException, OverflowError, TypeError):
        return _as_text(values, values.isna())
    if isinstance(array.type, pyarrow.BaseExtensionType):
        return _as_text(values, values.isna())
    return array.cast(pyarrow.float32()) if pyarrow.types.is_float16(array.type) else array


def _pandas_columns(frame: Any) -> Iterator[tuple[str, Any]]:
    """An index with no name only numbers the rows, however they were since filtered or sorted."""
    for place, name in enumerate(frame.columns):
        yield str(name), frame.iloc[:, place]
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            yield str(name), frame.index.get_level_values(level).to_series()


def _polars_column(values: Any) -> "pyarrow.Array":
    import polars

    if values.dtype == polars.Object:
        return _as_text(values, values.is_null())
    if values.dtype.is_integer() and str(values.dtype).endswith("128"):  # Arrow has no such type.
        values = values.cast(polars.String)
    return values.to_arrow()


def _join_columns(
    columns: list[tuple[str, Any]], convert: Callable[[Any], "pyarrow.Array"], is_wanted: Wanted
) -> "pyarrow.Table":
    """A column that is not wanted keeps only its name, for messages to suggest."""
    import pyarrow

    names = [name for name, _ in columns]
    for name in filter(is_wanted, names):
        if names.count(name) > 1:
            raise RequestError(f'the frame has two columns called "{name}"; rename or drop one')
    arrays = [
        convert(values) if is_wanted(name) else pyarrow.nulls(len(values))
        for name, values in columns
    ]
    return pyarrow.Table.from_arrays(arrays, names)


def to_reader(table: Any, is_wanted: Wanted = lambda name: True) -> "pyarrow.RecordBatchReader":
    """`table` is a pandas or Polars frame, or any Arrow stream."""
    import pyarrow

    if _is_instance(table, "polars", "LazyFrame"):
        table = table.collect()
    if _is_instance(table, "pandas", "DataFrame"):
        table = _join_columns(list(_pandas_columns(table)), _pandas_column, is_wanted)
    elif _is_instance(table, "polars", "DataFrame"):
        table = _join_columns([(each.name, each) for each in table], _polars_column, is_wanted)
    elif not hasattr(table, "__arrow_c_stream__"):
        raise RequestError(
            f"a {type(table).__name__} is not a table; give a data frame or an Arrow stream"
        )
    return pyarrow.RecordBatchReader.from_stream(table)


def refuse_single_use(name: str, table: Any) -> None:
    """Read again, such a stream would pass for a table with no rows."""
    if _is_instance(table, "pyarrow", "RecordBatchReader"):
        raise RequestError(
            f"the stream for {name} can be read only once, and its rows are needed again; give "
            "the table that its read_all() returns"
        )


def _has_unnamed_labels(table: Any) -> bool:
    """Whether a level of a pandas index is left out, though it is more than row numbers."""
    if not _is_instance(table, "pandas", "DataFrame") or table.empty:
        return False
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    return any(level.name is None and level.dtype.kind not in "iu" for level in levels)


def refuse_unnamed_labels(name: str, table: Any) -> None:
    """They may be the rows' dates, and a graph drafted without those would show the future."""
    if _has_unnamed_labels(table):
        raise RequestError(
            f"the index of {name} has no name, and may hold its key or its dates; name it, as in "
            'frame.rename_axis("id"), or drop it with frame.reset_index(drop=True)'
        )


def warn_of_unnamed_labels(name: str, table: Any, stacklevel: int) -> None:
    """A graph names the columns that it reads, so this only explains one that is not found."""
    if _has_unnamed_labels(table):
        warnings.warn(
            f"the index of {name} has no name, so it is left out; if it is a key or a date, "
            'name it, as in frame.rename_axis("id")',
            CutlineWarning,
            stacklevel=stacklevel + 1,
        )


def key_in_index(table: Any) -> list[str]:
    """The names of a pandas index that tells the rows apart. One of times only orders them."""
    if not _is_instance(table, "pandas", "DataFrame") or None in table.index.names:
        return []
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    is_plain = all(level.dtype.kind in "iuO" and not level.hasnans for level in levels)
    return list(map(str, table.index.names)) if is_plain and table.index.is_unique else []
