"""How a database spells names, values and the few expressions that reading needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto


class Kind(Enum):
    BOOL = auto()
    INTEGER = auto()
    FLOAT = auto()
    DECIMAL = auto()
    DATE = auto()
    LOCAL_TIME = auto()
    INSTANT = auto()
    TEXT = auto()
    NESTED = auto()  # Read as JSON.
    OTHER = auto()  # Read as the database prints it.


TIMES = (Kind.DATE, Kind.LOCAL_TIME, Kind.INSTANT)


@dataclass(frozen=True)
class Column:
    name: str  # As the catalog has it.
    kind: Kind


class Dialect(ABC):
    """Values are quoted rather than bound, since PostgreSQL streams no query with parameters."""

    kinds: Mapping[str, Kind]  # By the catalog's name for a type.
    types: Mapping[Kind, str]  # For FLOAT, TEXT and the TIMES.
    to_json = "to_json"
    byte_order = ""  # What follows text to make it compare by bytes, if that can be had.
    unusable_cursor = "NULL or not finite"

    def stored(self, name: str) -> str:
        """The catalog's spelling of a name in a graph."""
        return name

    def spoken(self, name: str) -> str:
        """The inverse of `stored`."""
        return name

    def name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def text(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"

    @abstractmethod
    def digest(self, columns: Sequence[Column]) -> str:
        """A hash of a row's values, as a 64-bit integer. Marks hold these, so it never changes."""

    def is_usable_cursor(self, column: Column) -> str:
        """A test that a value of a cursor of integers or text has a place in its order."""
        return f"{self.ordered(column)} is not null"

    def sum_digests(self, test: str, digest: str) -> str:
        """Their sum over the rows that pass, as text. Only its lowest 64 bits need be right."""
        sql = f"sum(case when {test} then cast({digest} as decimal(38, 0)) end)"
        return self.cast(sql, Kind.TEXT)

    def cast(self, sql: str, kind: Kind) -> str:
        return f"cast({sql} as {self.types[kind]})"

    def time(self, time: datetime, kind: Kind) -> str:
        """The time has no zone. Neither needs one, as the session is in UTC."""
        return self.cast(self.text(time.isoformat(" ")), kind)

    def reference(self, column: Column) -> str:
        return f"t.{self.name(column.name)}"

    def value(self, column: Column) -> str:
        """What is sent for a column. Decimals go as text, which the engine rounds only once."""
        reference = self.reference(column)
        if column.kind is Kind.NESTED:
            return f"{self.to_json}({reference})"
        if column.kind in (Kind.DECIMAL, Kind.TEXT, Kind.OTHER):
            return self.cast(reference, Kind.TEXT)
        return self.cast(reference, Kind.FLOAT) if column.kind is Kind.FLOAT else reference

    def ordered(self, column: Column) -> str:
        """The column as it is sorted and compared."""
        if column.kind is Kind.DECIMAL:
            return self.reference(column)
        is_text = column.kind in (Kind.TEXT, Kind.NESTED, Kind.OTHER)
        return self.value(column) + (self.byte_order if is_text else "")
