"""One table of events, which most benchmarks share, and what its features must be."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import yaml

from bench import data
from bench.measure import HERE, Bench, cutline, ingest_anew
from tools.compare import require_equal

EVENTS, ENTITIES = 10_000_000, 1_000_000


def features_sql(cut: object = data.CUT) -> str:
    """As plainly as it can be said, for checking. bench/peers/frames.py says it for speed."""
    columns = ["count(*) as e_n", "max(ts) as e_last_ts"]
    for days in (7, 30, 90):
        recent = f"ts >= timestamp '{cut}' - interval {days} days"
        columns.append(f"count(*) filter ({recent}) as e_n_{days}d")
        columns.append(f"count(*) filter ({recent} and kind = 'paid') as e_paid_{days}d")
        columns += [
            f"{name}(amount) filter ({recent}) as e_{name}_{days}d"
            for name in ("sum", "avg", "min", "max")
        ]
    return f"""select timestamp '{cut}' as cut_date, user_id, {", ".join(columns)}
        from events where ts < '{cut}' group by user_id"""


def write_graph(
    folder: Path, keys: data.Keys, columns: dict[str, Any] | None = None, **changes: Any
) -> Path:
    graph = yaml.safe_load((HERE / "events.yaml").read_text())
    graph["nodes"]["users"]["columns"]["id"] = keys.type
    graph["nodes"]["events"]["columns"] |= {"user_id": keys.type, **(columns or {})}
    graph["nodes"]["events"] |= changes
    path = folder / "graph.yaml"
    path.write_text(yaml.safe_dump(graph, sort_keys=False))
    return path


@dataclass(frozen=True)
class Events:
    """In a folder, as events.csv and events.parquet, and as a view in a database."""

    keys: data.Keys
    count: int
    folder: Path
    database: duckdb.DuckDBPyConnection

    def graph(self, columns: dict[str, Any] | None = None, **changes: Any) -> Path:
        return write_graph(self.folder, self.keys, columns, **changes)

    def ingest(self) -> Path:
        ingest_anew(self.graph(), self.folder / "whole")
        return self.folder / "whole"

    def check(self, output: Path) -> None:
        require_equal(self.database, output, self.database.sql(features_sql()), ["user_id"])

    def check_store(self, store: Path) -> None:
        output = store.with_suffix(".csv")
        cutline("export", "--store", store, "--cut", data.CUT, "-o", output)
        self.check(output)


def write_events(bench: Bench, keys: data.Keys = data.UNIFORM_INTS, busy: bool = False) -> Events:
    """If `busy`, the entity -1 has as many again."""
    count = bench.rows(EVENTS) * (1 + busy)
    folder = bench.folder / ("busy" if busy else keys.name.replace(" ", "_"))
    tables = data.events(count, bench.rows(ENTITIES), keys, count // 2 * busy)
    return Events(keys, count, folder, data.write(folder, tables))


def check_slice(sliced: Path, whole: Path) -> None:
    flags = ("--cut", data.CUT, "--slice-percent", "1")
    ours, theirs = (cutline("export", "--store", store, *flags).output for store in (sliced, whole))
    assert ours == theirs and "\n" in ours
