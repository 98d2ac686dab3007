"""Lends frames to `discover` as the tables of a catalog, since it reads each more than once."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from cutline._connectors.connector import Connector, Mark, Piece, Reading, Table
from cutline._connectors.relational.session import empty_batch
from cutline.errors import RequestError

_lent: dict[str, Mapping[str, tuple[Table, pa.Table]]] = {}


@contextmanager
def lend(tables: Mapping[str, pa.Table], keys: Mapping[str, list[str]]) -> Iterator[str]:
    """Gives the catalog's address. `keys` has each table's primary key, or no names."""
    token = uuid.uuid4().hex
    _lent[token] = {
        name: (Table(name, {"table": name}, keys[name]), rows) for name, rows in tables.items()
    }
    try:
        yield f"frames://{token}"
    finally:
        del _lent[token]


class Frames(Connector):
    def _catalog(self) -> Mapping[str, tuple[Table, pa.Table]]:
        if self.address.host not in _lent:
            raise RequestError("frames:// is not a source; write arrow:// for a node of frames")
        return _lent[self.address.host]

    def tables(self) -> list[Table]:
        return [table for table, _ in self._catalog().values()]

    def read(self, reading: Reading) -> Iterator[Piece]:
        table, rows = self._catalog()[self.address.options["table"]]
        position = 1
        yield Piece(empty_batch(rows.schema), Mark(table.name, 0, position, ""))
        for batch in () if reading.is_survey else rows.to_batches(reading.most_rows):
            position += len(batch)
            yield Piece(batch, Mark(table.name, 0, position, ""))
