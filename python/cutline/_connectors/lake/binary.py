"""The option binary=hex, which makes text of columns of bytes, such as a key of 16 bytes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import pyarrow as pa
from pyarrow import types

from cutline._connectors.connector import Address, Piece
from cutline._connectors.options import choose

Answer = TypeVar("Answer")


def _is_binary(kind: pa.DataType) -> bool:
    return bool(types.is_binary(kind) or types.is_large_binary(kind) or types.is_binary_view(kind))


def _in_hex(rows: pa.RecordBatch) -> pa.RecordBatch:
    for index, field in enumerate(rows.schema):
        if _is_binary(field.type):
            texts = [None if value is None else value.hex() for value in rows[index].to_pylist()]
            rows = rows.set_column(index, field.name, pa.array(texts, pa.string()))
    return rows


def with_binary_option(address: Address, answers: Iterator[Answer]) -> Iterator[Answer | Piece]:
    is_hex = choose(address, "binary", ("hex",)) == "hex"
    for answer in answers:
        if is_hex and isinstance(answer, Piece) and answer.rows is not None:
            yield replace(answer, rows=_in_hex(answer.rows))
        else:
            yield answer
