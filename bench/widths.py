"""Whether many keys or many columns in one request cost no more than their number."""

import json
import random
from functools import partial

from bench import busy_keys, data
from bench.measure import Bench, cutline, cutline_to_csv, ingest_anew, report
from tools.cost import Cost

BATCH_KEYS = 2000


def report_time(work: str, ours: Cost, other: str, theirs: Cost) -> None:
    report(work, ours, other, theirs, f"{ours.seconds / theirs.seconds:.2f} times its time")


def batch(bench: Bench) -> None:
    """A get of 2,000 keys through a lookup and a grandchild, beside an export of them."""
    folder, entities = bench.folder / "batch", bench.rows(100_000)
    data.write(folder, busy_keys.tables(10 * entities, entities))
    features = ["count(*) as n", "sum(quantity * p_price) as spend", "max(i_weight) as heaviest"]
    store = folder / "store"
    ingest_anew(busy_keys.write_graph(folder, features), store)
    keys = [str(key) for key in random.Random(1).sample(range(entities), BATCH_KEYS)]
    asked = ("--store", store, "--cut", data.CUT)
    got, exported = bench.medians(
        partial(cutline, "get", *asked, "--", *keys),
        partial(cutline, "export", *asked, "--format", "jsonl", "--slice-keys", ",".join(keys)),
    )
    rows = (json.loads(line) for line in got.output.splitlines())
    known = sorted(json.dumps(row) for row in rows if row.pop("known"))
    assert known == sorted(json.dumps(json.loads(line)) for line in exported.output.splitlines())
    report_time(f"a get of {BATCH_KEYS:,} keys", got, "an export of them", exported)


def columns(bench: Bench) -> None:
    """An export of 10,000 columns, beside one of 1,000."""
    folder = bench.folder / "columns"
    database = data.write(folder, busy_keys.tables(bench.rows(20_000), bench.rows(1000)))
    costs = []
    for count in (1000, 10_000):
        windows = [f"{days}d" for days in range(10, 110, 10)]
        features = [
            {"select": f"sum(amount + {i}) as x{i}", "windows": windows} for i in range(count // 10)
        ]
        store, output = folder / "store", folder / "ours.csv"
        ingest_anew(busy_keys.write_graph(folder, features), store)
        costs += bench.medians(partial(cutline_to_csv, store, output, "--cut", data.CUT))
        last = count // 10 - 1
        [(got,)] = database.read_csv(str(output)).sum(f"e_x{last}_100d").fetchall()
        recent = f"ts < '{data.CUT}' and ts >= timestamp '{data.CUT}' - interval 100 days"
        [(wanted,)] = database.sql(
            f"select sum(amount + {last}) from events where {recent}"
        ).fetchall()
        assert abs(got - wanted) <= 1e-9 * wanted, (got, wanted)
    report_time("an export of 10,000 columns", costs[1], "1,000 columns", costs[0])
