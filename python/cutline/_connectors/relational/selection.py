"""The statements that read one table."""

import difflib
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal

from cutline._connectors.relational.conditions import write_condition
from cutline._connectors.relational.dialect import TIMES, Column, Dialect, Kind
from cutline._connectors.relational.progress import Terms
from cutline.errors import DataError, RequestError

NEVER, ALWAYS = "1 = 0", "1 = 1"


def match_column(dialect: Dialect, columns: Sequence[Column], path: str) -> Column | None:
    exact = [column for column in columns if column.name == dialect.stored(path)]
    alike = exact or [column for column in columns if column.name.lower() == path.lower()]
    return alike[0] if len(alike) == 1 else None


def find_column(dialect: Dialect, columns: Sequence[Column], path: str) -> Column:
    if column := match_column(dialect, columns, path):
        return column
    names = [dialect.spoken(column.name) for column in columns]
    first = path.partition(".")[0]
    if first in names:
        advice = f'a path cannot look inside "{first}", so declare it as a string and use ->>'
    elif near := difflib.get_close_matches(path, names, 1):
        advice = f'did you mean "{near[0]}"?'
    else:
        advice = f"it has {', '.join(names)}"
    raise DataError(f'the table has no column "{path}"; {advice}')


class Selection:
    """Beside a row's values come its `digest`, and its `identity`, which tells it from its ties."""

    def __init__(
        self,
        dialect: Dialect,
        table: str,
        columns: Mapping[str, Column],
        terms: Terms,
        selected: Sequence[str],
    ) -> None:
        self._dialect, self._table = dialect, table
        self.columns = [columns[name] for name in selected]
        self._digested = [columns[name] for name in terms.columns]
        self.cursor = columns[terms.cursor] if terms.cursor else None
        self.unusable_cursor = dialect.unusable_cursor
        self._digest = dialect.digest(self._digested)
        self._identity = dialect.digest([columns[name] for name in terms.key or terms.columns])
        tests = (write_condition(dialect, columns[each.column], each) for each in terms.conditions)
        self._tests = [test for test in tests if test]
        kinds = (Kind.INTEGER, Kind.DECIMAL, *TIMES, *([Kind.TEXT] if dialect.byte_order else []))
        if self.cursor and self.cursor.kind not in kinds:
            raise RequestError(
                f'the cursor "{terms.cursor}" has a type that cannot be one; choose a column of '
                "integers, decimals, dates or timestamps"
            )

    def _from(self, *tests: str) -> str:
        where = " and ".join(filter(None, [*self._tests, *tests]))
        return f"from {self._table} as t" + (f" where {where}" if where else "")

    def _literal(self, kind: Kind, value: str) -> str:
        if kind in (Kind.INTEGER, Kind.DECIMAL):
            return f"{Decimal(value):f}"
        return self._dialect.cast(self._dialect.text(value), kind)

    def compare(self, operator: str, value: str | None) -> str:
        """A test of the cursor against its last value, or none if there is no such value."""
        if not self.cursor or value is None:
            return ""
        literal = self._literal(self.cursor.kind, value)
        return f"{self._dialect.ordered(self.cursor)} {operator} {literal}"

    def _is_usable(self) -> str:
        """A cursor that is NULL has no place in the order, and no value could follow infinity."""
        if not self.cursor:
            return ""
        subject = self._dialect.ordered(self.cursor)
        if self.cursor.kind in TIMES:
            kind = self.cursor.kind
            ends = (date.min, date.max) if kind is Kind.DATE else (datetime.min, datetime.max)
            first, last = (self._literal(kind, str(end)) for end in ends)
            return f"{subject} between {first} and {last}"
        if self.cursor.kind is Kind.DECIMAL:
            return f"{self._dialect.value(self.cursor)} not in ('NaN', 'Infinity', '-Infinity')"
        return self._dialect.is_usable_cursor(self.cursor)

    def before(self, value: str | None) -> str:
        return self.compare("<", value) or NEVER

    def up_to(self, value: str | None) -> str:
        return self.compare("<=", value) or NEVER

    def between(self, first: str | None, end: str | None) -> str:
        return " and ".join(filter(None, [self.compare(">=", first), self.before(end)]))

    def tied(self, value: str | None) -> str:
        return self.compare("=", value) or (NEVER if self.cursor else ALWAYS)

    def census(self, counted: Sequence[str], summed: Sequence[str], total: str | None) -> str:
        """How many rows there are: in all, usable, and that pass each counted test. Then the sum
        of the identities for each summed test, and the sum of the digests for the total's."""
        tests = (ALWAYS, self._is_usable() or ALWAYS, *counted)
        outputs = [f"count(case when {test} then 1 end)" for test in tests]
        sums = [(test, self._identity) for test in summed]
        for test, term in sums + ([(total, self._digest)] if total else []):
            outputs.append(self._dialect.sum_digests(test, term))
        # Two may be the same, and Arrow cannot always join chunks whose columns share a name.
        named = (f"{sql} as c{place}" for place, sql in enumerate(outputs))
        return f"select {', '.join(named)} {self._from()}"

    def _select(self, outputs: Mapping[str, str], test: str) -> str:
        """A pushdown settles ties in this order too, so it follows from the graph alone."""
        columns = dict.fromkeys([self.cursor, *self._digested] if self.cursor else self._digested)
        order = [f"{self._dialect.ordered(column)} nulls last" for column in columns]
        # The digest settles values that are equal but not the same, such as 1.0 and 1.00.
        order.append(self._digest)
        named = (f"{sql} as {self._dialect.name(name)}" for name, sql in outputs.items())
        source = self._from(self._is_usable(), test)
        return f"select {', '.join(named)} {source} order by {', '.join(order)}"

    def identities(self, test: str) -> str:
        return self._select({"identity": self._identity, "digest": self._digest}, test)

    def digests(self, test: str) -> str:
        return self._select({"digest": self._digest}, test)

    def rows(self, test: str) -> str:
        """The selected columns come first. The identity is left out if it is the digest."""
        value = self._dialect.value
        outputs = {f"c{place}": value(column) for place, column in enumerate(self.columns)}
        outputs["digest"] = self._digest
        if self._identity != self._digest:
            outputs["identity"] = self._identity
        return self._select(outputs | ({"cursor": value(self.cursor)} if self.cursor else {}), test)
