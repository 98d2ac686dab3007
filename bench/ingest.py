"""From a real broker into durable state."""

import shutil
from functools import partial
from pathlib import Path

from bench import data
from bench.events import Events, check_slice, write_events
from bench.measure import (
    BUILD,
    PEERS,
    Bench,
    bytes_on_disk,
    ingest_anew,
    megabytes,
    report,
    report_speed,
)
from tools.broker import Broker
from tools.compare import require_equal
from tools.cost import Cost, run
from tools.produce import Encoder, avro_encoder, produce, protobuf_encoder
from tools.registry import Registry

JAVA = ("java", "-XX:+UseParallelGC", "-Xmx512m")
BUDGET = ("--memory", "320MiB")  # Beside those heaps, which are capped too.
TILES_SQL = """select user_id, count(*) as n, count(*) filter (kind = 'paid') as paid,
    sum(amount) as sum, min(amount) as min, max(amount) as max, epoch_us(max(ts)) as last
    from events group by user_id, ts::date"""


def fill(
    broker: Broker,
    registry: Registry | None,
    events: Events,
    topic: str,
    encoder: Encoder = avro_encoder,
) -> Path:
    """Returns the graph that reads it. With no registry, the topic holds JSON."""
    table = events.database.table("events").to_arrow_table()
    produce(broker, registry.url if registry else None, topic, table, "user_id", encoder=encoder)
    for _ in range(3):  # The broker's JIT warms up.
        assert int(consume(broker, topic).output) == events.count
    source = f"kafka://{broker.address}/{topic}"
    if registry:
        return events.graph(source=f"{source}?registry={registry.url}")
    return events.graph({"ts": {"type": "timestamp", "unit": "us"}}, source=f"{source}?format=json")


def consume(broker: Broker, topic: str) -> Cost:
    return run(BUILD / "bench" / "bare_consumer", broker.address, topic)


def ingest(bench: Bench) -> None:
    """Avro and JSON from Kafka, beside a consumer that discards them."""
    for keys in (data.UNIFORM_INTS, data.ZIPF_UUIDS):
        events = write_events(bench, keys)
        whole, sliced = events.folder / "whole", events.folder / "sliced"
        with Broker(is_timed=True) as broker, Registry() as registry:
            for form in ("Avro", "JSON"):
                graph = fill(broker, registry if form == "Avro" else None, events, form)
                bare, ours, ours_sliced = bench.medians(
                    partial(consume, broker, form),
                    partial(ingest_anew, graph, whole),
                    partial(ingest_anew, graph, sliced, "--slice-percent", "1"),
                )
                events.check_store(whole)
                check_slice(sliced, whole)
                report_speed(f"{form} ingest, {keys.name}", ours, "bare librdkafka", bare)
                report_speed("the same, of a 1% slice", ours_sliced, "bare librdkafka", bare)


def protobuf(bench: Bench) -> None:
    """Protobuf from Kafka, beside the same events in Avro."""
    for keys in (data.UNIFORM_INTS, data.ZIPF_UUIDS):
        events = write_events(bench, keys)
        stores = [events.folder / "protobuf", events.folder / "avro"]
        with Broker(is_timed=True) as broker, Registry() as registry:
            runs = []
            for store, encoder in zip(stores, (protobuf_encoder, avro_encoder), strict=True):
                graph = fill(broker, registry, events, store.name, encoder)
                graph = graph.rename(store.with_suffix(".yaml"))
                runs.append(partial(ingest_anew, graph, store))
            ours, avro = bench.medians(*runs)
        for store in stores:
            events.check_store(store)
        report_speed(f"Protobuf ingest, {keys.name}", ours, "Avro ingest", avro)


def run_job(peer: str, broker: Broker, events: Events) -> Cost:
    folder = events.folder / peer
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    job = (*JAVA, "-cp", f"{PEERS / peer}/*:{PEERS / peer}/classes", "Job")
    topics = ("warm-up", str(events.count // 10), "events", str(events.count))
    done = run(*job, broker.address, events.keys.type, folder, *topics)
    seconds, cpu_seconds, peak, size = map(float, done.output.split())
    return Cost(seconds, cpu_seconds, peak, megabytes(int(size)))


def check_tiles(events: Events, path: Path) -> None:
    wanted = events.database.sql(TILES_SQL)
    headed = path.with_name("headed.csv")
    with headed.open("wb") as out, path.open("rb") as tiles:
        out.write(f"{','.join(wanted.columns)}\n".encode())
        shutil.copyfileobj(tiles, out)
    require_equal(events.database, headed, wanted, ["user_id", "last"])


def streams(bench: Bench) -> None:
    """Avro from Kafka, beside Kafka Streams and Flink, which keep only daily tiles."""
    for keys in (data.UNIFORM_INTS, data.ZIPF_UUIDS):
        events = write_events(bench, keys)
        store = events.folder / "whole"
        with Broker(is_timed=True) as broker, Registry() as registry:
            first = events.database.table("events").limit(events.count // 10).to_arrow_table()
            produce(broker, registry.url, "warm-up", first, "user_id")
            graph = fill(broker, registry, events, "events")
            [ours] = bench.medians(partial(ingest_anew, graph, store, *BUDGET))
            theirs = bench.at_most(1).medians(
                *(partial(run_job, peer, broker, events) for peer in ("streams", "flink"))
            )
        events.check_store(store)
        for peer, name, cost in zip(
            ("streams", "flink"), ("Kafka Streams", "Flink"), theirs, strict=True
        ):
            check_tiles(events, events.folder / peer / "tiles.csv")
            report(
                f"Avro into state, {keys.name}",
                f"{ours}, {megabytes(bytes_on_disk(store))}",
                name,
                f"{cost}, {cost.output}",
                f"{cost.cpu_seconds / ours.cpu_seconds:.1f} times its events per CPU second, in "
                f"{ours.peak_mebibytes / cost.peak_mebibytes:.2f} of its memory",
            )
