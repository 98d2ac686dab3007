"""Calls inside one open session: lookups, sliced queries and histories."""

import json
import random
import shutil
from functools import partial
from pathlib import Path

from bench import data
from bench.events import Events, check_slice, features_sql, write_events
from bench.measure import (
    BUILD,
    PEERS,
    Bench,
    bytes_on_disk,
    cutline,
    ingest_anew,
    report,
    report_size,
    run_peer,
    seconds_in_session,
)
from tools.compare import require_equal
from tools.cost import Cost, run

LOOKUPS = 100_000
NEW_REDUCTION = """select user_id, count(*) as n, sum(amount) as total, max(amount) as most
    from events group by user_id"""


def write_keys(events: Events, name: str, keys: list[object]) -> Path:
    path = events.folder / f"{name}.keys"
    path.write_text("".join(f"{key}\n" for key in keys))
    return path


def ordinary_keys(events: Events) -> Path:
    """Drawn evenly from the entities, so that most are far from the one before."""
    found = events.database.sql(
        f"select distinct user_id from events where ts < '{data.CUT}' order by 1 offset 1"
    ).fetchall()
    return write_keys(
        events, "ordinary", [key for (key,) in random.Random(1).choices(found, k=LOOKUPS)]
    )


def time_lookups(store: Path, keys: Path) -> Cost:
    [seconds] = seconds_in_session(store, data.CUT, "get", keys)
    return Cost(seconds, 0)


def time_rocksdb(rows: Path, keys: Path) -> Cost:
    folder = rows.with_name("rocksdb")
    shutil.rmtree(folder, ignore_errors=True)
    return Cost(float(run(BUILD / "bench" / "rocksdb_get", folder, rows, keys).output), 0)


def check_lookups(store: Path, rows: dict[object, str], keys: Path) -> None:
    asked = keys.read_text().split()[:1000]
    for line in cutline(
        "get", "--store", store, "--cut", data.CUT, "--", *asked
    ).output.splitlines():
        got = json.loads(line)
        for name, value in json.loads(rows[got["user_id"]]).items():
            if not isinstance(value, str):
                assert got[name] == value or abs(got[name] - value) <= 1e-9 * abs(value), name


def lookup(bench: Bench) -> None:
    """Twenty features of an ordinary entity and of a very busy one, beside a RocksDB Get."""
    events = write_events(bench, busy=True)
    store, path = events.ingest(), events.folder / "rows"
    query = f"select user_id, to_json(features) from ({features_sql()}) features"
    rows = dict(events.database.sql(query).fetchall())
    path.write_text("".join(f"{key} {row}\n" for key, row in rows.items()))
    ordinary, busy = ordinary_keys(events), write_keys(events, "busy", [-1] * (LOOKUPS // 10))
    # The finished row of a busy entity is like any other, so one figure stands for both.
    theirs, *ours = bench.at_most(3).medians(
        partial(time_rocksdb, path, ordinary),
        *(partial(time_lookups, store, keys) for keys in (ordinary, busy)),
    )
    names = ("an ordinary entity", f"an entity with {events.count // 2:,} events")
    for name, keys, cost in zip(names, (ordinary, busy), ours, strict=True):
        check_lookups(store, rows, keys)
        report(
            f"lookup of {name}",
            f"{cost.seconds * 1e6:.1f} µs",
            "RocksDB Get",
            f"{theirs.seconds * 1e6:.2f} µs",
            f"{cost.seconds / theirs.seconds:.1f} times its time",
        )


def slices(bench: Bench) -> None:
    """A 1% query and a 1% store, beside the whole ones."""
    events = write_events(bench)
    whole, sliced = events.ingest(), events.folder / "sliced"
    ingest_anew(events.graph(), sliced, "--slice-percent", "1")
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
    report_size("1% store", bytes_on_disk(sliced), "all entities", bytes_on_disk(whole))


def check_timeline(events: Events, ours: Path, theirs: Path, is_history: bool) -> None:
    """Kaskada has a row for each of an entity's events at one instant, and we for the last."""
    keys = ["cut_date", "user_id"] if is_history else ["user_id"]
    wanted = (
        events.database.read_csv(str(theirs))
        .filter("n is not null")
        .aggregate(
            f"""{"_time::timestamp as cut_date," * is_history} _key as user_id, max(n) as n,
        max_by(total, n) as total, max(most) as most"""
        )
    )
    require_equal(events.database, ours, wanted, keys)


def history(bench: Bench) -> None:
    """A new reduction of a 1% slice, at the cut and as a history, beside Kaskada."""
    events = write_events(bench)
    store, folder = events.ingest(), events.folder
    ours, theirs, marked = folder / "ours.csv", folder / "theirs.csv", folder / "marked.parquet"
    asked = ("query", "--store", store, "--cut", data.CUT, "--slice-percent", "1", "-o", ours)
    cutline(*asked, NEW_REDUCTION)
    events.database.read_csv(str(ours)).create_view("slice")
    events.database.sql(
        f"""select user_id, ts, amount, user_id in (select user_id from slice) as is_in_slice
        from events where ts < '{data.CUT}' order by ts"""
    ).write_parquet(str(marked))
    python = PEERS / "python" / "bin" / "python"
    for kind, flags in (("query", []), ("history", ["--history"])):
        [peer] = bench.at_most(3).medians(
            partial(run_peer, python, "timelines", marked, theirs, kind, data.CUT)
        )
        [seconds] = seconds_in_session(store, data.CUT, kind, NEW_REDUCTION, "1")
        cutline(*asked, *flags, NEW_REDUCTION)
        check_timeline(events, ours, theirs, kind == "history")
        ratio = f"{peer.seconds / seconds:.0f} times its speed"
        report(f"1% {kind}", f"{seconds * 1e3:.1f} ms", "Kaskada", peer, ratio)
