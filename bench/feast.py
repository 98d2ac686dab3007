"""Feast's lookups and training sets, from Cutline and from Feast's own stores."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb

from bench import data, events
from bench.live import redis_server, serving
from bench.measure import HERE, PEERS, Bench, ingest_anew, report
from tools.cost import run

EVENTS, ENTITIES, EXAMPLES, WEEKS = 1_000_000, 100_000, 100_000, 12
PYTHON = PEERS.parent / "feast" / "bin" / "python"


def write_events(bench: Bench, folder: Path, now: datetime) -> duckdb.DuckDBPyConnection:
    """Feast's client can only ask about the present. So the events are moved to end now, each to
    a time of day twelve hours off, and none leaves a window while the benchmark runs."""
    [query] = data.events(bench.rows(EVENTS), bench.rows(ENTITIES), data.UNIFORM_INTS).values()
    days_ago = "date_diff('day', ts, date '2025-12-31')::int"
    moved = f"timestamp '{now - timedelta(hours=12)}' - to_days({days_ago})"
    return data.write(folder, {"events": f"select * replace ({moved} as ts) from ({query})"})


def write_finished_rows(bench: Bench, folder: Path, now: datetime) -> None:
    """Feast computes no feature, so it is given each week's rows, and the time of that is not
    counted. The examples are at just those cuts, since it could be right at no other."""
    database = write_events(bench, folder, now)
    weeks = (events.features_sql(now - timedelta(weeks=week)) for week in range(WEEKS))
    database.execute(f"create table finished as {' union all '.join(weeks)}")
    database.sql("from finished order by cut_date, user_id").write_parquet(
        str(folder / "finished.parquet")
    )
    database.sql(
        f"""select user_id, cut_date as event_timestamp from finished
        order by hash(user_id, cut_date - timestamp '{now}') limit {bench.rows(EXAMPLES)}"""
    ).write_parquet(str(folder / "examples.parquet"))


def feast(bench: Bench) -> None:
    """Lookups and a training set through Feast, beside Feast on Redis and on DuckDB."""
    folder = bench.folder / "feast"
    write_finished_rows(bench, folder, datetime.now(UTC).replace(tzinfo=None, microsecond=0))
    graph = events.write_graph(folder, data.UNIFORM_INTS)
    ingest_anew(graph, folder / "live")
    with redis_server() as redis_port, serving(graph) as service:
        arguments = map(str, (folder, service.url, redis_port, bench.rounds))
        lines = run(PYTHON, "-m", "bench.peers.feast_stores", *arguments, cwd=HERE.parent).output
    for work, ours, peer, theirs in json.loads(lines.splitlines()[-1]):
        ratio = f"{theirs / ours:.2f} times its speed"
        report(work, f"{ours * 1e3:.2f} ms", peer, f"{theirs * 1e3:.2f} ms", ratio)
