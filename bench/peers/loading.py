"""Loads the events into a file of the engine's own, sorted by key and time.

loading ENGINE SOURCE TARGET, where Cutline's source is a graph."""

import sys
from pathlib import Path

import duckdb

import cutline
from bench.peers.stopwatch import load_libraries, stopwatch

COLUMNS = "{user_id: 'bigint', ts: 'timestamp', amount: 'double', kind: 'varchar'}"
READERS = {
    ".csv": f"read_csv(?, columns = {COLUMNS}, header = true, auto_detect = false)",
    ".jsonl": f"read_json(?, columns = {COLUMNS}, format = 'newline_delimited')",
    ".parquet": "read_parquet(?)",
}


def load_into_duckdb(source: str, target: str) -> None:
    with duckdb.connect(target) as database:
        database.execute("set enable_progress_bar = false")
        reader = READERS[Path(source).suffix]
        database.execute(f"create table events as from {reader} order by user_id, ts", [source])


def main(engine: str, source: str, target: str) -> None:
    load_libraries()
    with stopwatch():
        if engine == "cutline":
            cutline.Graph.load(source).ingest(target)
        else:
            load_into_duckdb(source, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
