"""Under the library, memory that runs short gives an error, and the caller's process goes on."""

import gzip
import subprocess
import sys
import textwrap

import pytest
import yaml

from tests.support.program import events_graph, table_graph

MIB = 1 << 20
START = """
import re, resource, pyarrow, cutline

def allow_only(mebibytes):
    used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
    resource.setrlimit(resource.RLIMIT_DATA, (used + (mebibytes << 20),) * 2)

def refusal(call):
    try:
        call()
    except cutline.CutlineError as error:
        return str(error)
    raise AssertionError("it was not refused")
"""


def run_python(project, code):
    done = subprocess.run(
        [sys.executable, "-c", START + textwrap.dedent(code)],
        cwd=project.folder,
        env=project.environment(),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture
def wide(project):
    """Entity 1 has a string of 100 kB, and expands into 4,000 rows that each show it."""
    graph = table_graph("a.csv", {"s": "string"})
    graph["nodes"]["lines"] = {
        "source": "b.csv",
        "prefix": "l",
        "columns": {"k": "int", "x": "int"},
    }
    graph["edges"] = [{"from": "things.id", "to": "lines.k", "reduce": False}]
    project.graph(graph)
    project.write("a.csv", f"id,s\n1,{'a' * 100000}\n2,b\n")
    project.write("b.csv", "k,x\n2,0\n" + "".join(f"1,{i}\n" for i in range(4000)))
    project.run("ingest")
    return project


def test_a_result_larger_than_memory_can_be_streamed_and_is_refused_whole(wide):
    run_python(
        wide,
        """
        session = cutline.Session("store", memory="64MiB")
        allow_only(256)
        assert sum(batch.num_rows for batch in session.export()) == 4001
        ordered = session.query("select t_s from features where l_x < 2000 order by l_x")
        assert sum(batch.num_rows for batch in ordered) == 2001
        assert "its limit on memory" in refusal(lambda: session.export().to_arrow())
        assert "the limit for a lookup" in refusal(lambda: session.get(1))
        assert session.get(2)["t_s"] == "b"
        """,
    )


def test_text_that_outgrows_the_memory_is_refused(wide):
    graph = yaml.safe_load((wide.folder / "graph.yaml").read_text())
    graph["nodes"]["things"]["post_join_annotations"] = ["length(t_s || l_x::text) as size"]
    wide.graph(graph)
    wide.run("ingest")
    run_python(
        wide,
        """
        session = cutline.Session("store", memory="64MiB")
        def ask():
            return session.query("select t_size from features").to_arrow()
        assert "256 MiB of text from one batch" in refusal(ask)
        allow_only(200)
        assert "its limit on memory" in refusal(ask)
        assert session.get(2)["t_s"] == "b"
        """,
    )


def test_an_ingest_whose_annotations_outgrow_the_memory_stops_and_loses_nothing(project):
    swell = ["s as s0", *(f"s{i} || s{i} as s{i + 1}" for i in range(16)), "length(s16) as size"]
    hidden = [f"s{i}" for i in range(17)]
    project.graph(
        table_graph(
            "a.csv", {"s": "string"}, annotations=swell, exclude=hidden, on_error="quarantine"
        )
    )
    project.write("a.csv", "id,s\n0,a\n")
    project.run("ingest")
    project.write("a.csv", "".join(f"{i},{i:020}\n" for i in range(1, 4000)), "a")
    run_python(
        project,
        """
        allow_only(700)
        graph = cutline.Graph.load("graph.yaml")
        assert "of text from one batch" in refusal(lambda: graph.ingest("store", memory="64MiB"))
        """,
    )
    assert [(node["records"], node["rejects"]) for node in project.status()["nodes"]] == [(1, 0)]


def test_lists_of_long_strings_at_many_cuts_are_made_a_few_at_a_time(project):
    columns = {"s": "string", "ts": "timestamp"}
    project.graph(events_graph("a.csv", columns, "last_k(s, 1000) as all", date_key="ts"))
    lines = (f"1,{i:02000},2024-01-01 00:{i // 60:02}:{i % 60:02}\n" for i in range(500))
    project.write("a.csv", "k,s,ts\n" + "".join(lines))
    project.run("ingest")
    run_python(
        project,
        """
        session = cutline.Session("store", memory="128MiB")
        allow_only(200)
        result = session.export(start="2024-01-01 00:00:01", end="2024-01-01 00:08:20", every="1s")
        sizes = [len(items) for batch in result for items in batch["e_all"]]
        assert sizes == list(range(1, 501))
        """,
    )


def test_a_list_of_keys_must_fit_in_the_budget(project):
    project.graph(table_graph("a.csv", {}))
    project.write("a.csv", "id\n1\n")
    project.run("ingest")
    project.write("keys.gz", gzip.compress(b"1\n" * (2 * MIB)))
    flags = ("--slice-keys-file", "keys.gz", "--memory")
    assert "more keys than fit in 64 MiB" in project.refusal("export", *flags, "64MiB", status=2)
    assert len(project.rows("export", *flags, "128MiB")) == 1
    graph = events_graph("b.csv", {}, "count(*) as n", "string")
    project.graph(graph)
    project.write("b.csv", "k\na\n")
    project.store = "texts"
    project.run("ingest")
    run_python(
        project,
        """
        keys = cutline.EntityFilter([f"{i:01000}" for i in range(40000)])
        session = cutline.Session("texts", memory="64MiB")
        assert "raise memory" in refusal(lambda: session.export(slice=keys))
        """,
    )
