"""The Python package, against the command line and DuckDB."""

import _thread
import gc
import threading
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow
import pytest
from IPython.core.interactiveshell import InteractiveShell

import cutline
from tests.differential.trial import plain
from tests.support.program import events_graph, table_graph
from tests.support.shop import CUT, GRAPH


@pytest.fixture
def session(project, shop):
    with cutline.Session(project.folder / "store") as opened:
        yield opened


def as_json(result):
    def naive(value):
        return value.replace(tzinfo=None) if isinstance(value, datetime) else value

    return [
        {name: plain(naive(value)) for name, value in row.items()}
        for row in result.to_arrow().to_pylist()
    ]


def test_an_export_equals_the_command_lines(project, session):
    result = session.export(start=date(2024, 2, 1), end="2024-03-01", every=timedelta(7))
    result.to_arrow().validate(full=True)
    assert as_json(result) == project.rows(
        "export", "--from", "2024-02-01", "--to", "2024-03-01", "--every", "7d"
    )
    assert (
        session.get(3, datetime(2024, 3, 1, tzinfo=UTC))
        == project.rows("get", 3, "--cut", "2024-03-01")[0]
    )
    assert session.status() == project.status()
    assert session.rejects().to_arrow().num_rows == 0


def test_write_guards_text_for_a_spreadsheet(session, tmp_path):
    sql = "select '=1' as x from features limit 1"
    session.write(tmp_path / "out.csv", sql=sql, spreadsheet=True)
    assert (tmp_path / "out.csv").read_text() == "x\n'=1\n"


def test_results_go_on_to_pandas_polars_and_duckdb(session, shop):
    total = shop.sql("select count(*) from earlier").fetchall()[0][0]
    result = session.export()
    assert result.to_pandas()["ord_n"].sum() == result.to_polars()["ord_n"].sum() == total
    assert result.to_duckdb().sum("ord_n").fetchall() == [(total,)]
    assert polars.DataFrame(session.export())["ord_n"].sum() == total
    assert duckdb.from_arrow(session.export()).sum("ord_n").fetchall() == [(total,)]


def test_batches_are_not_copied_and_outlive_everything(session):
    before = pyarrow.total_allocated_bytes()
    result = session.query("select cust_name, cust_id from features order by 2")
    session.close()
    column = next(iter(result)).column(1)
    assert pyarrow.total_allocated_bytes() - before < 1000
    with pytest.raises(cutline.RequestError, match="already read"):
        result.to_arrow()
    del result
    gc.collect()
    assert column.to_pylist() == list(range(200))


def test_batches_that_are_kept_do_not_change_as_the_memory_of_others_is_reused(
    project, shop, monkeypatch
):
    monkeypatch.setenv("CUTLINE_TEST_LIMITS", "batch_rows=20,threads=3")
    kept = []
    with cutline.Session(project.folder / "store") as session:
        for number, batch in enumerate(session.export(start="2023-01-01", end=CUT, every="1d")):
            if number % 3 == 0:
                kept.append((batch, batch.to_pylist()))
    assert len(kept) > 3
    assert all(batch.to_pylist() == rows for batch, rows in kept)


def test_a_querys_own_slice_replaces_the_default(project, session):
    session.set_default_cut("2024-02-01")
    session.set_default_slice(cutline.EntityPercentFilter(12.34))
    assert as_json(session.export()) == project.rows(
        "export", "--slice-percent", 12.34, "--cut", "2024-02-01"
    )
    assert as_json(
        session.query("select cust_id from features order by 1", slice=cutline.EntityFilter([7, 5]))
    ) == [{"cust_id": 5}, {"cust_id": 7}]
    assert as_json(session.export(slice=cutline.EntityFilter([]))) == []
    session.set_default_slice(None)
    assert session.export().to_arrow().num_rows == 200


def test_the_magic_obeys_the_default_slice(session):
    shell = InteractiveShell(user_ns={"mine": session})
    shell.run_line_magic("load_ext", "cutline")
    session.set_default_slice(cutline.EntityFilter([4]))
    assert shell.run_cell_magic("cutline", "--into found", "select cust_id\nfrom features")[
        "cust_id"
    ].tolist() == [4]
    assert len(shell.user_ns["found"]) == 1


def test_a_spine_may_be_a_data_frame(project, session):
    spine = pandas.DataFrame(
        {
            "weight": [0.5, 2.0],
            "id": [9, 3],
            "cut_date": pandas.to_datetime(["2024-03-01", "2024-02-01"]),
        }
    )
    rows = as_json(session.export(spine=spine, labels=False))
    assert [row.pop("weight") for row in rows] == [0.5, 2.0]
    assert [{**row, "known": True} for row in rows] == [
        session.get(9, "2024-03-01"),
        session.get(3, "2024-02-01"),
    ]


def test_every_arrow_type_is_ingested(tmp_path):
    columns = {
        "u": (pyarrow.array([0, 2**64 - 1, None], pyarrow.uint64()), "string", str(2**64 - 1)),
        "i": (pyarrow.array([0, -3, None], pyarrow.int8()), "int", -3),
        "f": (pyarrow.array([0, 0.5, float("nan")], pyarrow.float32()), "float", 0.5),
        "b": (pyarrow.array([False, True, None]), "bool", True),
        "v": (
            pyarrow.array(["", "longer than twelve", None], pyarrow.string_view()),
            "string",
            "longer than twelve",
        ),
        "c": (
            pyarrow.array(["a", "é", None], pyarrow.large_string()).dictionary_encode(),
            "string",
            "é",
        ),
        "m": (pyarrow.array([Decimal(0), Decimal("-0.01"), None]), "float", -0.01),
        "t": (
            pyarrow.array([0, 1500, None], pyarrow.timestamp("ns", "Asia/Tokyo")),
            "timestamp",
            "1970-01-01T00:00:00.000001Z",
        ),
        "d": (pyarrow.array([0, 1, None], pyarrow.date32()), "timestamp", "1970-01-01T23:00:00Z"),
        "n": (pyarrow.nulls(3), "int", None),
        "s": (pyarrow.array([{"x": 0}, {"x": 4}, None]), {"type": "int", "path": "s.x"}, 4),
    }
    table = pyarrow.table(
        {"id": [0, 1, 2], **{name: values for name, (values, _, _) in columns.items()}}
    ).slice(1)
    graph = cutline.Graph.from_dict(
        table_graph(
            "arrow://",
            {name: kind for name, (_, kind, _) in columns.items()},
            timezone="Europe/Berlin",
        )
    )
    assert graph.ingest(tmp_path, {"things": table}) == cutline.IngestTotals(2, 2, 0)
    rows = as_json(cutline.Session(tmp_path).query("select * from features order by t_id"))
    assert [list(row.values())[2:] for row in rows] == [
        [expected for _, _, expected in columns.values()],
        [None] * len(columns),
    ]


def test_a_frame_that_is_given_again_adds_only_its_new_rows(tmp_path):
    graph = cutline.Graph.from_dict(
        events_graph("arrow://", {"x": "int"}, ["sum(x) as x"], key="string")
    )
    frame = pandas.DataFrame({"k": ["a,b"] * 3, "x": [1, 2, 4]})
    assert graph.ingest(tmp_path, {"events": frame[:2]}).rows == 2
    session = cutline.Session(tmp_path)
    assert graph.ingest(tmp_path, {"events": polars.from_pandas(frame)}).rows == 1
    assert graph.ingest(tmp_path).rows == 0
    with pytest.raises(cutline.DataError, match="another batch name"):
        graph.ingest(tmp_path, {"events": frame[1:]})
    graph.ingest(tmp_path, {"events": frame[1:]}, batch="second")
    assert session.get("a,b")["e_x"] == 3
    session.refresh()
    assert as_json(session.export(slice=cutline.EntityFilter(["a,b"])))[0]["e_x"] == 13


def test_faults_are_exceptions_and_surprises_are_warnings(tmp_path, project, session):
    with pytest.raises(cutline.SurroundingsError, match="no store"):
        cutline.Session(tmp_path / "absent")
    with pytest.raises(cutline.RequestError, match="prefix"):
        cutline.Graph.from_dict({"parent": "a", "nodes": {"a": {"columns": {"id": "int"}}}})
    for wrong in (
        lambda: session.get("1\0"),
        lambda: session.get(1.5),
        lambda: session.export([]),
        lambda: session.export(slice=cutline.EntityPercentFilter(0)),
    ):
        with pytest.raises(cutline.RequestError):
            wrong()
    with pytest.raises(cutline.DataError, match="overflow"):
        session.query("select ord_n * 9223372036854775807 from features").to_arrow()
    with pytest.warns(cutline.CutlineWarning, match="not final"):
        session.export("2024-04-25").to_arrow()
    assert "sliced to 2 keys" in cutline.Graph.load(project.folder / "graph.yaml").plan(
        cutline.EntityFilter([1, 2])
    )


def test_plans_are_drawn_saved_and_traced_and_roles_apply(project):
    project.write("a.csv", "k\n1\n")
    described = events_graph("a.csv", {}, "count(*) as n", roles="risk")
    graph = cutline.Graph.from_dict(described, project.folder)
    assert ">roles: risk<" in graph._repr_svg_()
    assert "= count(*)" in graph.plan(lineage="e_n", save=project.folder / "plan")
    cutline.Graph.load(project.folder / "plan").ingest(project.folder / "store")
    with cutline.Session(project.folder / "store") as session:
        assert session.get(1, role="risk")["e_n"] == 1
        for call in (
            lambda: session.get(1, role="sales"),
            lambda: session.export(role="sales"),
            lambda: session.query("select * from features", role="sales"),
        ):
            with pytest.raises(cutline.RequestError, match="may not read"):
                call()


def test_other_threads_run_during_an_ingest_and_can_interrupt_it(project, monkeypatch):
    project.write("a.csv", "id\n" + "1\n" * 200000)
    graph = cutline.Graph.from_dict(table_graph("a.csv", {}), project.folder)
    monkeypatch.setenv("CUTLINE_TEST_LIMITS", "source_rows=1,commit_ms=0")
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        graph.ingest(project.folder / "store")
    assert project.status()["nodes"][0]["rows"] < 200000


def test_a_store_widens_from_the_same_frame(tmp_path):
    graph = cutline.Graph.from_dict(events_graph("a.csv", {"x": "int"}, ["sum(x) as x"]), tmp_path)
    frame, store = pandas.DataFrame({"k": [1, 2, 2], "x": [1, 2, 4]}), tmp_path / "store"
    graph.ingest(store, {"events": frame}, slice=cutline.EntityFilter([1]))
    everyone = cutline.EntityPercentFilter(100)
    with pytest.raises(cutline.DataError, match="not the one that was read"):
        graph.ingest(store, {"events": frame[::-1]}, slice=everyone)
    assert graph.ingest(store, {"events": frame}, slice=everyone).rows == 2
    assert [cutline.Session(store).get(key)["e_x"] for key in (1, 2)] == [1, 6]
    with pytest.raises(cutline.RequestError, match="which node"):
        graph.ingest(store, frame)


def test_a_session_explains_a_value_and_diffs_a_graph(project, shop, session):
    orders = shop.sql("select id from earlier where customer_id = 3").fetchall()
    report = session.explain(3, "ord_n", CUT)
    assert report["value"] == len(orders) > 0
    assert {row["place"] for row in report["rows"]} == {f"orders.csv:{i + 2}" for (i,) in orders}

    graph = cutline.Graph.from_text(GRAPH.replace("- count(*)", "- count(*) + 1"), project.folder)
    [changed] = session.diff(graph, CUT, slice=cutline.EntityFilter([3]))["changed"]
    [example] = changed["examples"]
    assert (example["key"], example["old"], example["new"]) == (3, len(orders), len(orders) + 1)
