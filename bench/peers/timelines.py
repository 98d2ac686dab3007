"""A new reduction of a slice in Kaskada: timelines PARQUET OUTPUT snapshot|history CUT.

Its Python package has no slices, so the events say in a column whether they are in ours. They are
prepared before the clock starts, as Cutline's are ingested."""

import asyncio
import sys
from datetime import datetime

import kaskada

from bench.peers.stopwatch import stopwatch


async def main(source: str, output: str, kind: str, cut: datetime) -> None:
    kaskada.init_session()
    events = await kaskada.sources.Parquet.create(source, time_column="ts", key_column="user_id")
    amount = events.col("amount").filter(events.col("is_in_slice"))
    reduced = kaskada.record({"n": amount.count(), "total": amount.sum(), "most": amount.max()})
    if kind == "history":
        query, results = reduced.filter(amount.is_not_null()), kaskada.results.History(until=cut)
    else:
        query, results = reduced.if_(amount.count() > 0), kaskada.results.Snapshot(at=cut)
    with stopwatch():
        frame = query.to_pandas(results)
    frame.to_csv(output, index=False)


if __name__ == "__main__":
    source, output, kind, day = sys.argv[1:]
    asyncio.run(main(source, output, kind, datetime.fromisoformat(f"{day}T00:00Z")))
