"""Times Feast on its own stores and on Cutline: feast_stores FOLDER SERVICE REDIS_PORT ROUNDS.

Its last line is JSON: each piece of work with Cutline's seconds, the peer, and the peer's seconds.
"""

import contextlib
import http.client
import json
import random
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import pandas
import yaml
from feast import FeatureStore, FeatureView, FileSource

from cutline.feast import definitions
from tools.service import eventually

# For each number of entities in a lookup, how many lookups make a round.
LOOKUPS = {1: 200, 100: 10}
Line = tuple[str, float, str, float]


def open_store(folder: Path, name: str, online: object, offline: object) -> FeatureStore:
    """All share one registry, which is never read again."""
    settings = {
        "project": "bench",
        "provider": "local",
        "registry": {"path": str(folder / "registry.db"), "cache_ttl_seconds": 0},
        "online_store": online,
        "offline_store": offline,
    }
    (folder / name).mkdir(exist_ok=True)
    (folder / name / "feature_store.yaml").write_text(yaml.safe_dump(settings))
    return FeatureStore(str(folder / name))


def declare(store: FeatureStore, folder: Path) -> list[str]:
    """With a ttl of under a week, Feast's join meets only one row for each example."""
    user, users = definitions(folder / "graph.yaml")
    source = FileSource(path=str(folder / "finished.parquet"), timestamp_field="cut_date")
    view = FeatureView(
        name=users.name, entities=[user], schema=users.schema, source=source, ttl=timedelta(6)
    )
    store.apply([user, view])
    return [f"{users.name}:{feature.name}" for feature in users.features]


@contextlib.contextmanager
def feature_server(repository: Path) -> Iterator[str]:
    """Yields its address. Its worker is never replaced, and it logs no request."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", "from feast.cli.cli import cli; cli()", "serve"]
    flags = f"--host 127.0.0.1 --port {port} --no-access-log --max-requests 0 --registry_ttl_sec 0"
    with subprocess.Popen([*command, *flags.split()], cwd=repository, stdout=sys.stderr) as server:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0, 300)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def post(connection: http.client.HTTPConnection, features: list[str], keys: list[int]) -> bytes:
    body = json.dumps({"features": features, "entities": {"user_id": keys}}).encode()
    connection.request("POST", "/get-online-features", body, {"Content-Type": "application/json"})
    return connection.getresponse().read()


def look_up(store: FeatureStore, features: list[str], keys: list[int]) -> Any:
    return store.get_online_features(features, {"user_id": keys}).to_dict()


def as_frame(answer: Any) -> pandas.DataFrame:
    """A time is in seconds over HTTP, and a datetime straight from Redis."""
    if isinstance(answer, bytes):
        body = json.loads(answer)
        values = (result["values"] for result in body["results"])
        answer = dict(zip(body["metadata"]["feature_names"], values, strict=True))
    frame = pandas.DataFrame(answer)
    return frame.map(lambda x: x.timestamp() if isinstance(x, datetime) else x).astype(float)


def require_equal(ours: pandas.DataFrame, theirs: pandas.DataFrame) -> None:
    """Sums in another order round in another way."""
    assert ours["e_n"].min() > 0
    pandas.testing.assert_frame_equal(
        ours, theirs, check_like=True, check_dtype=False, rtol=1e-12, atol=0
    )


def take_turns(
    contenders: list[Callable[[Any], Any]], rounds: list[list[Any]]
) -> tuple[list[float], list[list[Any]]]:
    """Each one's median seconds for a request, and its answers. The first round only warms up."""
    seconds: list[list[float]] = [[] for _ in contenders]
    answers: list[list[Any]] = [[] for _ in contenders]
    for requests in rounds:
        for contender, own_seconds, own_answers in zip(contenders, seconds, answers, strict=True):
            for request in requests:
                start = time.perf_counter()
                own_answers.append(contender(request))
                own_seconds.append(time.perf_counter() - start)
    return [statistics.median(each[len(rounds[0]) :]) for each in seconds], answers


def time_lookups(
    addresses: list[str], stores: list[FeatureStore], features: list[str], rounds: list[list[Any]]
) -> list[Line]:
    """The addresses are Cutline's and Feast's. The stores ask those two, and Redis itself."""
    connections = [http.client.HTTPConnection(each.removeprefix("http://")) for each in addresses]

    def reconnecting(connection: http.client.HTTPConnection, keys: list[int]) -> bytes:
        try:
            return post(connection, features, keys)
        except ConnectionError:  # It was idle during the others' turns.
            connection.close()
            return post(connection, features, keys)

    contenders = [partial(reconnecting, each) for each in connections]
    contenders += [partial(look_up, store, features) for store in stores]
    (bare, their_bare, client, their_client, direct), answers = take_turns([*contenders], rounds)
    ours, *others = (pandas.concat(map(as_frame, each)) for each in answers)
    for theirs in others:
        require_equal(ours, theirs)
    work = f"Feast lookup of {len(rounds[0][0])} by {len(features)} values"
    return [
        (f"{work}, over HTTP", bare, "Feast's server on Redis", their_bare),
        (f"{work}, by Feast's client", client, "Feast's server on Redis", their_client),
        (f"{work}, by Feast's client", client, "Redis with no server between", direct),
    ]


def time_training_set(
    stores: list[FeatureStore], features: list[str], examples: pandas.DataFrame, rounds: int
) -> Line:
    def retrieve(store: FeatureStore, frame: pandas.DataFrame) -> Any:
        return store.get_historical_features(frame, features).to_df()

    (seconds, their_seconds), answers = take_turns(
        [partial(retrieve, store) for store in stores], [[examples]] * (rounds + 1)
    )
    ours, theirs = (each[-1].sort_values(list(examples), ignore_index=True) for each in answers)
    theirs["e_last_ts"] = pandas.to_datetime(theirs["e_last_ts"], utc=True)
    require_equal(ours, theirs)
    return f"Feast training set of {len(ours):,} rows", seconds, "Feast on DuckDB", their_seconds


def main(folder: Path, service: str, redis_port: int, rounds: int) -> list[Line]:
    redis = {"type": "redis", "connection_string": f"127.0.0.1:{redis_port}"}
    plug_in = {"type": "cutline.feast.CutlineOfflineStore", "store": str(folder / "live")}
    theirs = open_store(folder, "theirs", redis, "duckdb")
    features = declare(theirs, folder)
    ours = open_store(folder, "ours", {"type": "remote", "path": service}, plug_in)
    finished = pandas.read_parquet(folder / "finished.parquet", columns=["user_id", "cut_date"])
    now = finished["cut_date"].max().tz_localize("UTC").to_pydatetime()
    theirs.materialize(now - timedelta(1), now + timedelta(1))
    keys, chance = finished["user_id"].unique().tolist(), random.Random(1)
    lines = []
    with feature_server(folder / "theirs") as server:
        remote = open_store(folder, "remote", {"type": "remote", "path": server}, "duckdb")
        for size, count in LOOKUPS.items():
            asked = [[chance.sample(keys, size) for _ in range(count)] for _ in range(rounds + 1)]
            lines += time_lookups([service, server], [ours, remote, theirs], features, asked)
    examples = pandas.read_parquet(folder / "examples.parquet")
    return [*lines, time_training_set([ours, theirs], features, examples, rounds)]


if __name__ == "__main__":
    path, address, port, count = sys.argv[1:]
    print(json.dumps(main(Path(path).resolve(), address, int(port), int(count))))
