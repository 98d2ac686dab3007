"""What the connectors of SQLite and DuckDB share: a database that is one local file."""

import subprocess
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from cutline._connectors.connector import Address, Mark, Piece, Reading
from cutline._connectors.relational.database import Database
from cutline._connectors.relational.dialect import Column
from cutline._connectors.relational.session import Session, empty_batch
from cutline.errors import RequestError, SurroundingsError

FORMATS = {".sqlite": "sqlite", ".sqlite3": "sqlite", ".duckdb": "duckdb", ".ddb": "duckdb"}
SHARED_SUFFIXES = (".db", ".db3")


def _format_by_content(path: Path) -> str:
    """Another process looks: closing the file in this one would drop its connections' locks."""
    start = subprocess.run(["head", "-c", "12", "--", path], capture_output=True).stdout
    return "duckdb" if start[8:] == b"DUCK" else "sqlite"


def database_format_of(address: Address) -> str | None:
    """None unless the path is a database's."""
    given, path = address.options.get("format"), address.folder / address.path
    if given or path.is_dir():
        return given if given in FORMATS.values() else None
    suffix = path.suffix.lower()
    return _format_by_content(path) if suffix in SHARED_SUFFIXES else FORMATS.get(suffix)


class DatabaseFile(Database):
    default_schema = "main"
    connection_options = ()

    def read_address(self, address: Address) -> str:
        """A table is known by its own name, so that the file may move."""
        if address.scheme:
            raise RequestError("give the path of the file, as in shop.db?table=orders")
        self.path: Path = (address.folder / address.path).resolve()
        if not self.path.is_file():
            raise SurroundingsError(f"there is no file {self.path}; fix the path")
        return "file"

    @abstractmethod
    def survey(self, session: Session, table: str, columns: Sequence[Column]) -> list[pa.DataType]:
        """The type that `discover` should see for each column; null to have it inferred."""

    def read(self, reading: Reading) -> Iterator[Piece]:
        if not reading.is_survey or "table" not in self.options:
            yield from super().read(reading)
            return
        table = self.options["table"]
        with self._session() as session:
            columns = self._columns(session, table)
            types = self.survey(session, table, columns)
        schema = pa.schema(zip((column.name for column in columns), types, strict=True))
        yield Piece(empty_batch(schema), Mark(table, 0, 1, ""))
