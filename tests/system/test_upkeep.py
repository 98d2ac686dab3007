"""Looking after a store: backups, rebuilds, retention, retries and erasure."""

import os
import random
import signal

import pytest
import xxhash

from tests.support.program import events_graph
from tests.support.shop import CUT, GRAPH
from tools.service import eventually

SMALL = {"history_rows": 4, "chunk_rows": 2, "fanout": 2, "tail_rows": 0}


def counting(project, reduce="sum(x) as x", source="a.csv", **more):
    project.graph(events_graph(source, {"x": "int"}, reduce, **more))


@pytest.mark.parametrize("is_running", [False, True])
def test_a_restored_backup_has_the_rows_and_reads_on(project, shop, is_running):
    wanted = project.rows("export")
    if is_running:
        project.serve()
    assert "checked 1900 rows" in project.run("backup", "backups/one/").stdout
    assert "is not empty" in project.refusal("backup", "backups/one", status=2)
    assert "is not empty" in project.refusal("restore", "backups/one", status=2)
    project.store = "restored"
    assert "there is no store" in project.refusal("restore", "nothing")
    project.run("restore", "backups/one")
    assert project.rows("export") == wanted
    project.write("customers.csv", "777,New\n", "a")
    assert "read 1 new record " in project.run("ingest").stderr


def test_damage_is_found_by_verify_and_never_copied(project):
    counting(project)
    project.write("a.csv", "k,x\n" + "".join(f"{i % 3},{i * 7919 % 10007}\n" for i in range(30000)))
    project.run("ingest")
    assert "30000 rows and 120 stored aggregates" in project.run("verify").stdout
    tables = (project.folder / "store/db").glob("*.sst")
    largest = max(
        (each for each in tables if b"CutL" not in each.read_bytes()), key=os.path.getsize
    )
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 1
    largest.write_bytes(content)
    assert "the node events" in project.refusal("verify")
    assert "damaged" in project.refusal("backup", "copy")
    assert list(project.folder.glob("copy*")) == []


def test_verify_finds_a_wrong_aggregate_under_a_good_checksum(project):
    """A service leaves a small file uncompressed, as one block that ends with its hash."""
    project.limits = {**SMALL, "flush_bytes": 1}
    counting(project)
    project.write("a.csv", "k,x\n" + "1,1000001\n" * 8)
    service = project.serve()
    eventually(lambda: service.get("/v1/status")["generations"] == 1)
    service.stop()
    project.run("verify")
    right, wrong = ((2000002 + error).to_bytes(8, "little") for error in (0, 1))
    [path] = [path for path in project.folder.glob("store/db/*.sst") if right in path.read_bytes()]

    def trailer(block):
        return b"\0" + xxhash.xxh3_64_intdigest(block).to_bytes(8, "little")[:4]

    content = path.read_bytes()
    end = next(i for i in range(1, len(content)) if content[i : i + 5] == trailer(content[:i]))
    block = content[:end].replace(right, wrong, 1)
    path.write_bytes(block + trailer(block) + content[end + 5 :])
    assert "a stored aggregate differs from its rows" in project.refusal("verify")


def test_a_new_reduction_gets_stored_aggregates_without_its_source(project):
    project.limits = SMALL
    counting(project, "count(*) as n", "data")
    project.write("data/a.csv", "k,x\n" + "1,5\n" * 8).with_name("b.csv").write_text("k,x\n2,1\n")
    project.run("ingest")
    assert " 6 stored aggregates" in project.run("verify").stdout
    (project.folder / "data/a.csv").unlink()
    counting(project, "sum(x) as x, max(x) as most", "data")
    assert project.snapshot() == {1: [40, 5], 2: [1, 1]}
    assert " 18 stored aggregates" in project.run("verify").stdout


def test_a_new_node_is_read_alone(project, shop):
    settings = "source: orders.csv, prefix: again, static: true, columns: {customer_id: int}"
    again = f"  again: {{{settings}}}\nedges:\n"
    project.graph(
        GRAPH.replace("edges:\n", again + "  - {from: customers.id, to: again.customer_id}\n")
    )
    assert "read 1500 new records" in project.run("ingest").stderr
    [(count,)] = shop.sql("select count(*) from orders where customer_id = 3").fetchall()
    assert project.rows("get", 3)[0]["again_count"] == count


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"filters": "x > 1"}, "filters"),
        ({"annotations": "x + 1 as y", "filters": "y > 2"}, "filters"),
        ({"null_values": ["1"]}, "null_values"),
    ],
)
def test_a_change_that_needs_the_source_names_the_reason(project, change, reason):
    counting(project)
    project.write("a.csv", "k,x\n7,1\n7,2\n")
    project.run("ingest")
    counting(project, **change)
    assert (
        f"node events has to be read from its source again, since its {reason} changed"
        in project.refusal("ingest", status=2)
    )
    assert '"events"' in project.refusal("ingest", "--rebuild", "event", status=2)
    assert (
        project.snapshot("--rebuild", "events")
        == project.snapshot()
        == {7: [3 if reason == "annotations" else 2]}
    )


def test_until_a_rebuild_ends_readers_see_the_old_store(project):
    counting(project)
    project.write("a.csv", "k,x\n" + "".join(f"{i % 2},{i % 10}\n" for i in range(100000)))
    old = project.snapshot()
    counting(project, "count(*) as n", filters="x > 7")
    project.limits = {"source_rows": 5, "commit_ms": 0, "flush_bytes": 100000}
    old_files = set(project.folder.glob("store/db/*.sst"))
    rebuild = project.start("ingest", "--rebuild", "events")
    eventually(lambda: len(set(project.folder.glob("store/db/*.sst")) - old_files) > 2)
    project.limits = {}
    assert project.rows("get", 1)[0]["e_x"] == old[1][0]
    rebuild.kill()
    assert rebuild.wait() == -signal.SIGKILL
    assert project.rows("get", 1)[0]["e_x"] == old[1][0]
    assert project.serve("--rebuild", "events").features(1)["e_n"] == 10000
    assert "20000 rows" in project.run("verify").stdout


def test_a_rebuild_that_would_lose_records_is_refused(project):
    def write(name, *days):
        lines = "".join(f"1,2025-01-0{day},{2**day}\n" for day in days)
        project.write(f"data/{name}.csv", "k,ts,x\n" + lines)

    columns = {"ts": "timestamp", "x": "int"}
    project.graph(events_graph("data", columns, "sum(x) as x", date_key="ts"))
    write("a", 1)
    write("b", 2)
    project.run("ingest")
    rebuild = ("ingest", "--rebuild", "events")
    write("a")
    assert "an earlier data/a.csv, which was read before, is gone" in project.refusal(*rebuild)
    (project.folder / "data/a.csv").unlink()
    write("c", 3, 4)
    assert "data/a.csv, which was read before, is gone" in project.refusal(*rebuild)
    assert project.snapshot() == {1: [30]}
    write("moved", 1)
    write("b", 2, 5)
    assert project.snapshot("--rebuild", "events") == {1: [62]}
    project.graph(events_graph("data/b.csv", columns, "sum(x) as x", date_key="ts"))
    assert project.snapshot("--rebuild", "events") == {1: [36]}


def test_quarantined_lines_can_be_retried_in_their_own_place(project):
    graph = events_graph(
        "a.csv", {"x": "float"}, "sum(x) as x, first(x) as first", on_error="quarantine"
    )
    project.graph(graph)
    project.write("a.csv", 'k,x\n1,"1,5"\n1,2\n1,oops\n')
    assert project.snapshot() == {1: [2, 2]}
    graph["nodes"]["events"]["source"] += "?decimal=comma"
    project.graph(graph)
    assert "1 of the 2 quarantined records" in project.run("ingest", "--retry-rejects").stderr
    assert project.snapshot("--retry-rejects") == {1: [3.5, 1.5]}
    assert [reject["where"] for reject in project.rows("rejects")] == ["a.csv:4"]
    assert [project.status()["nodes"][1][name] for name in ("records", "rows", "rejects")] == [
        3,
        2,
        1,
    ]


@pytest.mark.parametrize("closed", ["left", "right"])
def test_after_retention_a_cut_is_right_or_refused(project, closed):
    project.limits = SMALL
    lines = [f"{key},{day},2024-01-{day:02}\n" for day in range(1, 31) for key in (1, 1, day)]
    project.write("a.csv", "k,x,ts\n" + "".join(lines))
    graph = events_graph("a.csv", {"x": "int", "ts": "timestamp"}, "sum(x) as x", date_key="ts")
    graph |= {"compute_period": "3d", "closed": closed}
    project.graph(graph)
    project.run("ingest")
    edge = "2024-01-22T00:00:00.000001Z" if closed == "left" else "2024-01-22T00:00:00Z"
    cuts = [f"--cut={cut}" for cut in (edge, "2024-01-25", "2024-03-01")]
    wanted = [
        row
        for row in project.rows("export", *cuts)
        if row["cut_date"] < "2024-03"
        and row["t_id"] not in range(2, int(row["cut_date"][8:10]) - 9)
    ]

    graph["nodes"]["events"]["retention"] = "10d"
    project.graph(graph)
    project.run("ingest")
    events = project.status()["nodes"][1]
    # Seven older rows are all that make their keys entities at the cuts that are left.
    assert (events["rows"], events["dropped_through"]) == (11 * 3 + 7, "2024-01-19T00:00:00Z")
    assert project.rows("export", *cuts) == wanted
    project.write("spine.csv", "id,cut_date\n1,2024-01-25\n1,2024-01-21\n")
    history = ["--history", "select k, sum(x) from events group by k"]
    for asking in (
        ["export", "--cut=2024-01-21T23:59:59.999999"],
        ["get", "--cut=2024-01-21", 1],
        ["export", "--spine=spine.csv"],
        ["query", *history],
    ):
        assert "rows of events that retention has dropped; ask for 2024-01-22" in project.refusal(
            *asking, status=2
        )
    assert len(project.rows("query", "--changed-since=2024-01-30", *history)) == 2
    project.run("verify")

    del graph["compute_period"], graph["nodes"]["events"]["retention"]
    project.graph(graph)
    project.run("ingest")
    assert "--rebuild events" in project.refusal("get", 1, status=2)
    assert project.snapshot("--rebuild", "events")[2] == [2]


def files_holding(project, text):
    return [
        path.name
        for path in (project.folder / "store").rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("is_running", [False, True])
def test_forget_leaves_no_byte_of_an_entity_and_changes_no_other(project, shop, is_running):
    # Letters that do not repeat stay as they are under compression.
    secret = "".join(random.Random(1).sample("BCDFGHJKLMNPQRSTVWXZ", 20))
    project.write("customers.csv", f"3,{secret}\n", "a")
    project.run("ingest")
    service = is_running and project.serve()
    assert files_holding(project, secret)
    before = project.rows("export")
    [(orders, returns)] = shop.sql("""select count(distinct id), count(order_id)
        from orders left join returns on id = order_id where customer_id in (3, 4)""").fetchall()

    assert "is not an int" in project.refusal("forget", "x", status=2)
    assert 'no row of "12345"' in project.refusal("forget", 12345)
    report = project.run("forget", 3, 4, 12345).stdout
    assert report.splitlines() == [
        "customers: erased 3 rows",
        f"orders: erased {orders} rows",
        f"returns: erased {returns} rows",
    ]
    eventually(lambda: not files_holding(project, secret))
    if service:
        assert service.features(3, cut=CUT)["ord_n"] == 0
        project.write("customers.csv", "777,New\n", "a")
        eventually(lambda: service.features(777)["known"])
        service.stop()
    project.run("ingest")
    after = [row for row in project.rows("export") if row["cust_id"] != 777]
    assert after == [row for row in before if row["cust_id"] not in (3, 4)]
    project.run("verify")
