"""Which of PostgreSQL's transactions a reading sees. Each row bears the number of the one that
wrote it, so a later reading can find the rows that this one could not see, wherever they sort."""

from dataclasses import dataclass

NUMBERS = 2**32  # A row has only the low bits of its transaction's number.


@dataclass(frozen=True)
class Snapshot:
    text: str  # As PostgreSQL prints it: oldest running:first not yet begun:all that are running.

    def _end(self) -> int:
        return int(self.text.split(":")[1])

    def _running(self) -> list[int]:
        return [int(each) for each in self.text.split(":")[2].split(",") if each]

    def written_since(self, earlier: "Snapshot") -> str:
        """A test of a row. It may err, as for a savepoint's rows, so callers check the count."""
        writer, end = "t.xmin::text::bigint", earlier._end()
        tests = [f"(({writer} - {end % NUMBERS}) & {NUMBERS - 1}) < {self._end() - end}"]
        if running := earlier._running():
            tests.append(f"{writer} in ({', '.join(str(each % NUMBERS) for each in running)})")
        return f"({' or '.join(tests)})"
