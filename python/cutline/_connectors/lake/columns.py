"""Finds the declared columns in a schema, and gives them in types that the engine takes."""

import json
import math
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from cutline._connectors.connector import decimal_text_field
from cutline.errors import DataError

Steps = tuple[str, ...]
# For each column to give: the field that holds it, or the value that it has in every row.
Selection = Mapping[str, Steps | pa.Scalar]
NULL = pa.NULL


def _loosely(name: str) -> str:
    return re.sub("[ -]", "_", name.strip().lower())


def find_name(names: Iterable[str], wanted: str, where: str) -> str | None:
    """As in a CSV header, case matters only where it must, and a space stands for a _."""
    alike = [name for name in names if _loosely(name) == _loosely(wanted)]
    found = [name for name in alike if name == wanted] or alike
    if len(found) > 1:
        raise DataError(f'{where} has the column "{wanted}" twice; rename one')
    return found[0] if found else None


def find_field(fields: Iterable[pa.Field], path: str, where: str) -> list[pa.Field] | None:
    """The fields that lead to it. A dot may be a part of a name, or a step into a struct."""
    fields = list(fields)
    names = [field.name for field in fields]
    for end in (len(path), *(dot.start() for dot in re.finditer(r"\.", path))):
        name = find_name(names, path[:end], where)
        if name is None:
            continue
        field = fields[names.index(name)]
        if end == len(path):
            return [field]
        rest = types.is_struct(field.type) and find_field(field.type, path[end + 1 :], where)
        if rest:
            return [field, *rest]
    return None


def _is_variant(kind: pa.DataType) -> bool:
    """A variant is stored as a struct of two encoded parts."""
    parts = kind if types.is_struct(kind) else ()
    return {"metadata", "value"} <= {part.name for part in parts if "binary" in str(part.type)}


def _stored_type(field: pa.Field) -> pa.DataType:
    return field.type.storage_type if isinstance(field.type, pa.BaseExtensionType) else field.type


def _holds_variant(field: pa.Field) -> bool:
    kind = _stored_type(field)
    return _is_variant(kind) or any(map(_holds_variant, map(kind.field, range(kind.num_fields))))


def has_variant(fields: Sequence[pa.Field]) -> bool:
    """Whether the column that these fields lead to is a variant, or is in one, or holds one."""
    return any(_is_variant(_stored_type(field)) for field in fields) or _holds_variant(fields[-1])


def check_no_variant(where: str, path: str, fields: Sequence[pa.Field]) -> None:
    if has_variant(fields):
        raise DataError(
            f'{where}: the column "{path}" is a variant, which cannot be read; add a column with '
            "its JSON text, or with the values that are needed"
        )


def leaves(
    fields: Iterable[pa.Field], above: Sequence[pa.Field] = ()
) -> Iterator[tuple[str, Sequence[pa.Field]]]:
    """The dotted path of each column that is not a struct, and the fields that lead to it."""
    for field in fields:
        steps = [*above, field]
        if types.is_struct(field.type):
            yield from leaves(field.type, steps)
        else:
            yield ".".join(step.name for step in steps), steps


def lacks_column(where: str, path: str, names: Iterable[str]) -> DataError:
    listed = ", ".join(f'"{name}"' for name in names)[:1000]
    return DataError(
        f'{where} has no column "{path}"; it has {listed}. Fix the name, or add the column'
    )


def _as_json(value: Any, kind: pa.DataType) -> Any:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if types.is_map(kind):
        return {str(key): _as_json(item, kind.item_type) for key, item in value}
    if types.is_struct(kind):
        return {field.name: _as_json(value[field.name], field.type) for field in kind}
    if isinstance(value, list):
        return [_as_json(item, kind.value_type) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if types.is_decimal(kind):
        # As a string, it keeps the digits that a float would lose.
        return float(value) if Decimal(repr(float(value))) == value else f"{value:f}"
    return value


def _json_texts(array: pa.Array) -> pa.Array:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode
    values = (_as_json(value, array.type) for value in array.to_pylist())
    return pa.array([None if value is None else encode(value) for value in values], pa.string())


def _plain(array: pa.Array) -> pa.Array:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name != "arrow.uuid":
            return _plain(array.storage)
        values = array.storage.to_pylist()
        return pa.array([value and str(uuid.UUID(bytes=value)) for value in values], pa.string())
    if types.is_dictionary(kind):
        return _plain(array.dictionary_decode())
    if types.is_run_end_encoded(kind):
        return _plain(pc.run_end_decode(array))
    if types.is_time(kind) or (types.is_decimal(kind) and not types.is_decimal128(kind)):
        return array.cast(pa.string())
    if types.is_duration(kind):
        return array.cast(pa.int64())
    if types.is_float16(kind):
        return array.cast(pa.float32())
    return array.cast(pa.binary()) if types.is_fixed_size_binary(kind) else array


def _stored_array(batch: pa.RecordBatch, source: Steps | pa.Scalar) -> pa.Array:
    if not isinstance(source, tuple):
        return pa.repeat(source, len(batch))
    array = batch.column(source[0])
    return pc.struct_field(array, list(source[1:])) if source[1:] else array


def select(batch: pa.RecordBatch, selection: Selection, nested_as_json: bool) -> pa.RecordBatch:
    arrays, fields = [], []
    for name, source in selection.items():
        stored = _stored_array(batch, source)
        array = _plain(stored)
        if nested_as_json and types.is_nested(array.type):
            array = _json_texts(array)
        arrays.append(array)
        is_decimal = types.is_decimal(stored.type)
        fields.append((decimal_text_field if is_decimal else pa.field)(name, array.type))
    return pa.record_batch(arrays, pa.schema(fields))
