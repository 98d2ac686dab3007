"""A row for each payment, with 30 features by five keys: its export, its ingest and scoring."""

import json
import sys
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
import pyarrow.compute
import yaml

from bench import data, live
from bench.measure import BUILD, HERE, Bench, cutline, ingest_anew, report, report_speed, run_peer
from bench.peers import windows
from tools.broker import Broker
from tools.compare import require_equal
from tools.cost import Cost
from tools.service import Service, eventually

PAYMENTS, RATE, SAMPLED = 10_000_000, 50_000, 64
PEERS = {"duckdb": "DuckDB", "polars": "Polars"}
FIELDS = {"id": "long", "ts": live.FIELDS["ts"], "amount": "double"} | dict.fromkeys(
    data.PAYMENT_KEYS, "long"
)


def write_graph(folder: Path, keys: int = 5, source: Any = "payments.csv") -> Path:
    graph = yaml.safe_load((HERE / "payments.yaml").read_text())
    graph["nodes"] = dict(list(graph["nodes"].items())[: 1 + keys])
    graph["edges"] = graph["edges"][:keys]
    graph["nodes"]["payments"]["source"] = source
    path = folder / f"{keys}.yaml"
    path.write_text(yaml.safe_dump(graph, sort_keys=False))
    return path


def sample_of(engine: str, source: Path) -> pyarrow.Table:
    """Every value is checked for one payment in 64."""
    is_sampled = pyarrow.compute.bit_wise_and(pyarrow.compute.field("pay_id"), SAMPLED - 1) == 0
    batches = windows.EXPORTS[engine](str(source))
    return pyarrow.concat_tables(pyarrow.table(each).filter(is_sampled) for each in batches)


def check_training_sets(database: duckdb.DuckDBPyConnection, sources: dict[str, Path]) -> None:
    samples = {engine: sample_of(engine, source) for engine, source in sources.items()}
    wanted, path = (
        database.from_arrow(samples.pop("duckdb")),
        sources["cutline"].with_suffix(".csv"),
    )
    database.execute("set timezone = 'UTC'")
    for sample in samples.values():
        database.from_arrow(sample).write_csv(str(path))
        require_equal(database, path, wanted, ["pay_id"])


def training(bench: Bench) -> None:
    """The training set of 10M payments beside window queries, and what five indexes cost."""
    folder, count = bench.folder / "payments", bench.rows(PAYMENTS)
    database, store = data.write(folder, data.payments(count)), folder / "store"
    one, five = bench.medians(
        *(partial(ingest_anew, write_graph(folder, n), store) for n in (1, 5))
    )
    ratio = f"{five.cpu_seconds / one.cpu_seconds:.2f} times its CPU"
    report("ingest with five indexes", five, "one index", one, ratio)

    sources = {"cutline": store, **dict.fromkeys(PEERS, folder / "payments.parquet")}
    ours, *theirs = bench.at_most(3).medians(
        *(partial(run_peer, sys.executable, "windows", *each) for each in sources.items())
    )
    assert {int(cost.output) for cost in (ours, *theirs)} == {count}
    check_training_sets(database, sources)
    whole = Cost(ours.seconds + five.seconds, ours.cpu_seconds + five.cpu_seconds)
    for name, cost in zip(PEERS.values(), theirs, strict=True):
        report_speed("a row for each payment", ours, name, cost)
        report_speed("the same, with the ingest of CSV", whole, name, cost)


def fill_redis(port: int, sizes: list[int]) -> None:
    """With a finished row of six features for each value of each key."""
    row = {
        f"{name}_{days}d": value
        for days in windows.WINDOWS
        for name, value in (("n", 12), ("mean", 249.12345678901234))
    }
    keys = [f"{kind}:{key:08}" for kind, size in enumerate(sizes) for key in range(size)]
    for first in range(0, len(keys), 10_000):
        live.set_in_redis(port, dict.fromkeys(keys[first : first + 10_000], row))


def end_history_now(folder: Path, count: int) -> None:
    """Else a request that is dated now would have no history but the load's."""
    shift = datetime.now(UTC).replace(tzinfo=None) - datetime(2026, 1, 1)
    shifted = f"ts + to_seconds({int(shift.total_seconds())}) as ts"
    data.write(
        folder,
        {"payments": f"select * replace ({shifted}) from ({data.payments(count)['payments']})"},
    )


def check_scoring(service: Service, store: Path) -> None:
    """Against the history that an export shows."""
    request = {"id": -1, "ts": datetime.now(UTC).isoformat(), **dict.fromkeys(data.PAYMENT_KEYS, 1)}
    [served] = service.http.post("/v1/features", json={"rows": [request]}).json()["rows"]
    spine = store.with_name("request.csv")
    spine.write_text(f"{','.join(request)}\n{','.join(map(str, request.values()))}\n")
    exported = cutline("export", "--store", store, "--spine", spine, "--format", "jsonl").output
    assert served == {**json.loads(exported), "known": True} and served["region_n_1d"] > 0


def peak_mebibytes(service: Service) -> int:
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10


def scoring(bench: Bench) -> None:
    """One request beside five pipelined GETs of Redis, under 50,000 payments a second."""
    folder, count = bench.folder / "scoring", bench.rows(PAYMENTS)
    sizes = [max(size * count // PAYMENTS, 1) for size in data.PAYMENT_KEYS.values()]
    end_history_now(folder, count)
    seconds = live.WARM_UP_SECONDS + bench.rounds * live.ROUND_SECONDS + 2
    with Broker(is_timed=True) as broker, live.redis_server() as redis_port:
        history = {"uri": "payments.csv", "until": datetime.now(UTC).isoformat()}
        graph = write_graph(
            folder, source=[history, live.make_topic(broker, folder, "payments", fields=FIELDS)]
        )
        cutline("ingest", graph, "--store", folder / "live")
        fill_redis(redis_port, sizes)
        load: tuple[Path | str | int, ...] = (
            BUILD / "bench" / "payment_load",
            broker.address,
            "payments",
            RATE,
            seconds,
            count,
            *sizes,
        )
        with live.serving(graph) as service, live.running(*load) as producer:
            time.sleep(live.WARM_UP_SECONDS)
            ports = (service.http.base_url.port or 0, redis_port)
            rounds = [
                live.time_client("score_client", *ports, live.ROUND_SECONDS, *sizes)
                for _ in range(bench.rounds)
            ]
            assert producer.poll() is None, "the load ended before the measurement did"
            produced = int(producer.communicate()[0])
            eventually(lambda: service.node("payments")["rows"] == count + produced, 5)
            check_scoring(service, folder / "live")
            peak = peak_mebibytes(service)
    live.report_latencies("scoring a request", "five GETs of Redis", rounds)
    report(
        "the service's memory, at most",
        f"{peak} MiB",
        "its budget",
        "512 MiB",
        f"{peak / 512:.2f} of it",
    )
