"""A cut with no offset is in the graph's zone, however it is given."""

import json
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cutline
from tests.support.program import events_graph

NOON = "2025-03-01 12:00:00"
NOON_IN_UTC = "2025-03-01T03:00:00Z"


def zoned_graph(zone, **more):
    return events_graph(
        "a.csv", {"at": "timestamp"}, "count(*) as n", date_key="at", timezone=zone, **more
    )


@pytest.fixture
def tokyo(project):
    project.graph({**zoned_graph("Asia/Tokyo", labels="count(*) as next"), "label_period": "1d"})
    project.write("a.csv", "k,at\n1,2025-03-01 09:00\n1,2025-03-01 15:00\n2,2025-02-01\n")
    project.run("ingest")
    return project


def first_row(project, verb, *arguments):
    return next(row for row in project.rows(verb, *arguments) if row["t_id"] == 1)


def test_flags_and_csv_spines(tokyo):
    tokyo.write("spine.csv", f"id,cut_date\n1,{NOON}\n")
    tokyo.write("dotted.csv", "id,cut_date\n1,01.03.2025 12\n")
    for command in [
        ("export", "--cut", NOON),
        ("export", "--cut", NOON_IN_UTC),
        ("export", "--from", NOON, "--to", NOON, "--every", "1h"),
        ("export", "--spine", "spine.csv"),
        ("export", "--spine", "dotted.csv?date_format=%25d.%25m.%25Y %25H"),
        ("get", "--cut", NOON, 1),
        ("query", "--cut", NOON, "select * from features"),
    ]:
        row = first_row(tokyo, *command)
        assert (row["cut_date"], row["e_n"]) == (NOON_IN_UTC, 1), command
    assert first_row(tokyo, "query", "select * from features", "--changed-since", NOON)["e_n"] == 2


@pytest.mark.parametrize(("until", "label"), [("2025-03-02 12:00", 1), ("2025-03-02 11:59", None)])
def test_complete_until_on_every_interface(tokyo, until, label):
    sql = "select t_id, e_next from features where t_id = 1"
    flags = ("--cut", NOON, "--complete-until", until)
    assert first_row(tokyo, "export", *flags)["e_next"] == label
    assert first_row(tokyo, "query", sql, *flags)["e_next"] == label
    shell_sql = "select 7000 + e_next as x from features where t_id = 1;\n"
    for shell in (
        tokyo.run("shell", *flags, input=shell_sql),
        tokyo.run("shell", input=f"\\cut {NOON}\n\\complete {until}\n{shell_sql}"),
    ):
        assert ("7001" in shell.stdout) == (label == 1)
    body = {"sql": sql, "cut": NOON, "complete_until": until}
    service = tokyo.serve()
    assert service.http.post("/v1/query", json=body).json()["rows"][0]["e_next"] == label
    assert service.features(1, cut=NOON)["cut_date"] == NOON_IN_UTC


def test_python_times_and_frames(tokyo):
    noon = datetime.fromisoformat(NOON)
    frame = pa.table({"id": [1], "cut_date": [noon], "passed": [noon]})
    pq.write_table(frame, tokyo.folder / "spine.parquet")
    with cutline.Session(tokyo.folder / "store") as session:
        assert session.get(1, noon)["cut_date"] == NOON_IN_UTC
        assert session.get(1, noon.replace(tzinfo=UTC))["e_n"] == 2
        session.set_default_cut(date(2025, 3, 1))
        assert session.get(1)["cut_date"] == "2025-02-28T15:00:00Z"
        texts = frame.set_column(1, "cut_date", [[NOON]])
        for spine in (frame, texts, tokyo.folder / "spine.parquet"):
            session.write(tokyo.folder / "out.parquet", spine=spine, complete_until="2026-01-01")
            [row] = pq.read_table(tokyo.folder / "out.parquet").to_pylist()
            assert row["cut_date"] == datetime.fromisoformat(NOON_IN_UTC)
            assert (row["e_n"], row["e_next"], row["passed"]) == (1, 1, noon.replace(tzinfo=UTC))
    manifest = json.loads(
        pq.read_schema(tokyo.folder / "out.parquet").metadata[b"cutline.manifest"]
    )
    assert manifest["complete_until"] == "2025-12-31T15:00:00Z"


def test_sql_holds_the_instant(tokyo):
    flags = ("--format", "sql", "--dialect", "duckdb", "--cut", NOON)
    sql = tokyo.run("plan", *flags).stdout
    assert "03:00:00" in sql and "12:00:00" not in sql


def test_days_from_a_local_time_are_the_calendar_s(project):
    project.graph(zoned_graph("Europe/Paris"))
    project.write("a.csv", "k,at\n1,2025-03-01\n")
    project.run("ingest")

    def cuts(first, every):
        rows = project.rows("export", "--from", first, "--to", "2025-03-31", "--every", every)
        return [row["cut_date"][5:13] for row in rows]

    assert cuts("2025-03-29", "1d") == ["03-28T23", "03-29T23", "03-30T22"]
    assert cuts("2025-03-24", "1w") == ["03-23T23", "03-30T22"]
    assert cuts("2025-03-29", "24h") == ["03-28T23", "03-29T23"]
    assert cuts("2025-03-29T00:00:00+01:00", "1d") == ["03-28T23", "03-29T23"]
    with cutline.Session(project.folder / "store") as session:
        table = session.export(start="2025-03-29", end="2025-03-31", every=timedelta(1)).to_arrow()
    assert [cut.hour for cut in table["cut_date"].to_pylist()] == [23, 23, 22]


def test_nodes_in_two_zones_take_only_cuts_with_an_offset(project):
    graph = zoned_graph("Asia/Tokyo")
    graph["nodes"]["more"] = {**graph["nodes"]["events"], "prefix": "m", "timezone": "Europe/Paris"}
    graph["edges"].append({"from": "things.id", "to": "more.k"})
    project.graph(graph)
    project.write("a.csv", "k,at\n1,2025-03-01 09:00\n")
    project.write("local.csv", f"id,cut_date\n1,{NOON_IN_UTC}\n1,{NOON}\n")
    project.write("exact.csv", f"id,cut_date\n1,{NOON_IN_UTC}\n")
    project.run("ingest")
    for flags in (("--cut", NOON), ("--spine", "local.csv"), ("--complete-until", NOON)):
        refused = project.run("export", *flags, status=2)
        assert "`timezone`" in refused.stderr and not refused.stdout
    for flags in (("--cut", NOON_IN_UTC), ("--spine", "exact.csv")):
        row = first_row(project, "export", *flags)
        assert (row["e_n"], row["m_n"]) == (1, 0)
    spine = pa.table({"id": [1], "cut_date": [datetime.fromisoformat(NOON)]})
    with (
        cutline.Session(project.folder / "store") as session,
        pytest.raises(cutline.RequestError, match="`timezone`"),
    ):
        session.export(spine=spine).to_arrow()
