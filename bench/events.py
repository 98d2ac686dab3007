"""One table of events: ingest from Kafka, export, slices, and lookups."""

import json
from pathlib import Path
from typing import Any

import duckdb
import yaml

from bench import data
from bench.measure import (
    BUILD,
    HERE,
    Bench,
    bytes_on_disk,
    cutline,
    cutline_to_csv,
    duckdb_to_csv,
    ingest_anew,
    report,
    report_speed,
    seconds_in_session,
)
from tools.broker import Broker
from tools.compare import require_equal
from tools.cost import run
from tools.produce import produce
from tools.registry import Registry

EVENTS, ENTITIES = 10_000_000, 1_000_000
NEW_REDUCTION = (
    "select user_id, max(amount) as most, min(amount) as least from events group by user_id"
)


def features_sql() -> str:
    columns = ["count(*) as e_n", "max(ts) as e_last_ts"]
    for days in (7, 30, 90):
        recent = f"ts >= timestamp '{data.CUT}' - interval {days} days"
        columns.append(f"count(*) filter ({recent}) as e_n_{days}d")
        columns.append(f"count(*) filter ({recent} and kind = 'paid') as e_paid_{days}d")
        columns += [
            f"{name}(amount) filter ({recent}) as e_{name}_{days}d"
            for name in ("sum", "avg", "min", "max")
        ]
    return f"""select timestamp '{data.CUT}' as cut_date, user_id, {", ".join(columns)}
        from events where ts < '{data.CUT}' group by user_id"""


def write_graph(folder: Path, **changes: Any) -> Path:
    graph = yaml.safe_load((HERE / "events.yaml").read_text())
    graph["nodes"]["events"].update(changes)
    path = folder / "graph.yaml"
    path.write_text(yaml.safe_dump(graph, sort_keys=False))
    return path


def write_events(bench: Bench) -> tuple[Path, duckdb.DuckDBPyConnection]:
    folder = bench.folder / "events"
    return folder, data.write(folder, data.events(bench.rows(EVENTS), bench.rows(ENTITIES)))


def check_store(store: Path, database: duckdb.DuckDBPyConnection) -> None:
    output = store.with_suffix(".csv")
    cutline("export", "--store", store, "--cut", data.CUT, "-o", output)
    require_equal(database, output, database.sql(features_sql()), ["user_id"])


def ingest(bench: Bench) -> None:
    """Avro from a real broker into durable state, beside a consumer that discards it."""
    folder, database = write_events(bench)
    with Broker() as broker, Registry() as registry:
        produce(
            broker, registry.url, "events", database.table("events").to_arrow_table(), "user_id"
        )
        graph = write_graph(
            folder, source=f"kafka://{broker.address}/events?format=avro&registry={registry.url}"
        )
        consume = (BUILD / "bench" / "bare_consumer", broker.address, "events")
        for _ in range(3):  # The broker's JIT warms up.
            run(*consume)
        bare, whole, sliced = bench.medians(
            lambda: run(*consume),
            lambda: ingest_anew(graph, folder / "whole"),
            lambda: ingest_anew(graph, folder / "sliced", "--slice-percent", "1"),
        )
    assert int(bare.output) == bench.rows(EVENTS)
    check_store(folder / "whole", database)
    check_slice(folder / "sliced", folder / "whole")
    report_speed("Avro ingest", whole, "bare librdkafka", bare)
    report_speed("Avro ingest of a 1% slice", sliced, "bare librdkafka", bare)


def export(bench: Bench) -> None:
    """Twenty features at one cut, to CSV, beside DuckDB from Parquet."""
    folder, database = write_events(bench)
    store = folder / "whole"
    ingest_anew(write_graph(folder), store)
    ours, theirs = bench.medians(
        lambda: cutline_to_csv(store, folder / "ours.csv", "--cut", data.CUT),
        lambda: duckdb_to_csv(database, features_sql(), folder / "theirs.csv"),
    )
    check_store(store, database)
    report_speed("export at one cut", ours, "DuckDB", theirs)
    size, parquet = bytes_on_disk(store), (folder / "events.parquet").stat().st_size
    report(
        "state on disk",
        f"{size / 1e6:.1f} MB",
        "Snappy Parquet",
        f"{parquet / 1e6:.1f} MB",
        f"{size / parquet:.2f} times its size",
    )


def check_slice(sliced: Path, whole: Path) -> None:
    flags = ("--cut", data.CUT, "--slice-percent", "1")
    ours, theirs = (cutline("export", "--store", store, *flags).output for store in (sliced, whole))
    assert ours == theirs and "\n" in ours


def slices(bench: Bench) -> None:
    """A 1% query and a 1% store, beside the whole ones."""
    folder, _ = write_events(bench)
    graph, whole, sliced = write_graph(folder), folder / "whole", folder / "sliced"
    ingest_anew(graph, whole)
    ingest_anew(graph, sliced, "--slice-percent", "1")
    check_slice(sliced, whole)
    for name, query in (
        ("all features", "select * from features"),
        ("a new reduction", NEW_REDUCTION),
    ):
        everyone, few = seconds_in_session(whole, data.CUT, "query", query, "100", "1")
        report(
            f"1% query of {name}",
            f"{few * 1e3:.2f} ms",
            "all entities",
            f"{everyone * 1e3:.0f} ms",
            f"{few / everyone:.2%} of its time",
        )
    small, large = bytes_on_disk(sliced), bytes_on_disk(whole)
    report(
        "1% store",
        f"{small / 1e6:.2f} MB",
        "all entities",
        f"{large / 1e6:.1f} MB",
        f"{small / large:.2%} of its size",
    )


def lookup(bench: Bench) -> None:
    """Count, sum, min and max of an entity with half of all events, beside an ordinary one's."""
    folder, store = bench.folder / "busy", bench.folder / "busy" / "store"
    count, entities = bench.rows(EVENTS), bench.rows(ENTITIES)
    database = data.write(folder, data.events(count, entities // 2, busy_count=count // 2))
    aggregates = "count(*) as n, sum(amount) as sum, min(amount) as min, max(amount) as max"
    ingest_anew(write_graph(folder, reduce=aggregates), store)

    got = json.loads(cutline("get", "--store", store, "--cut", data.CUT, "--", "-1").output)
    [wanted] = database.sql(
        f"select {aggregates} from events where user_id = -1 and ts < '{data.CUT}'"
    ).fetchall()
    for name, value in zip(("n", "sum", "min", "max"), wanted, strict=True):
        assert abs(got[f"e_{name}"] - value) <= 1e-9 * value

    [busy] = seconds_in_session(store, data.CUT, "get", *["-1"] * 5000)
    for peer, keys in (
        ("ordinary entities", range(5000)),
        ("one ordinary entity, again and again", [7] * 5000),
    ):
        [ordinary] = seconds_in_session(store, data.CUT, "get", *map(str, keys))
        report(
            f"lookup among {count // 2:,} events",
            f"{busy * 1e6:.1f} µs",
            peer,
            f"{ordinary * 1e6:.1f} µs",
            f"{busy / ordinary:.2f} times its time",
        )
