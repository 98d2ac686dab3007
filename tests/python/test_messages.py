"""A message uses the names of the interface that gives it, and leaves the user's text alone."""

import subprocess
import sys

import pytest

import cutline
from tests.support.program import ROOT, events_graph


@pytest.fixture
def stocked(project):
    more = {"date_key": "at", "labels": "count(*) as next"}
    graph = events_graph("a.csv", {"at": "timestamp"}, "count(*) as n", **more)
    project.graph({**graph, "label_period": "1d"})
    project.write("a.csv", "k,at\n1,2025-01-01\n")
    project.run("ingest")
    return project


def message_of(call, *arguments, **options):
    with pytest.raises(cutline.CutlineError) as caught:
        call(*arguments, **options)
    return str(caught.value)


def test_python_names_its_arguments_and_methods(stocked):
    store = stocked.folder / "store"
    with cutline.Session(store) as session:
        export = session.export
        assert "all of start=, end= and every=, and no cut=" in message_of(export, start="now")
        assert message_of(export, end="--to").startswith('end: "--to" is not a time')
        assert "the list for start is empty" in message_of(export, start=[])
        with pytest.warns(cutline.CutlineWarning, match=r"final_only=True .* complete_until="):
            export("2025-01-02").to_arrow()
    stocked.graph(events_graph("a.csv", {"at": "string"}, "count(*) as n"))
    graph = cutline.Graph.load(stocked.folder / "graph.yaml")
    assert 'rebuild="events"' in message_of(graph.ingest, store)
    assert message_of(graph.ingest, store, keep_both="--stale").startswith(
        'keep_both: the graph has no node "--stale"'
    )
    assert "give only one" in message_of(graph.ingest, store, keep_both="events", rebuild="events")
    odd = stocked.folder / "my --rebuild x; `cutline plan`"
    assert message_of(cutline.Session, odd) == (
        f"there is no store in {odd}; make one with Graph.ingest()"
    )


def test_http_names_its_parameters_and_gives_only_advice_that_it_can_take(stocked):
    http = stocked.serve().http

    def ask(**body):
        return http.post("/v1/query", json={"sql": "select * from features", **body}).json()

    assert ask(changed_since="--cut")["error"].startswith('changed_since: "--cut" is not a time')
    assert ask(slice_percent=[1, 2])["error"].startswith("slice_percent is given twice")
    [warning] = ask(cut="2025-01-02")["warnings"]
    assert "complete_until=" in warning and "final-only" not in warning and "--" not in warning


def test_the_shell_names_its_commands(stocked):
    assert '\\cut: "soon" is not' in stocked.run("shell", input="\\cut soon\n", status=2).stderr
    warning = stocked.run("shell", input="select * from features;\n").stderr
    assert "\\complete" in warning and "--" not in warning


def test_c_names_its_options():
    program = f"""
import ctypes
library = ctypes.CDLL("{ROOT}/build/libcutline.so")
library.cutline_options_new.restype = ctypes.c_void_p
library.cutline_error.restype = ctypes.c_char_p
options = ctypes.c_void_p(library.cutline_options_new())
library.cutline_options_set(options, b"changed-since", b"--cut")
print(library.cutline_error().decode())
library.cutline_session_open(b"nowhere", None, ctypes.byref(ctypes.c_void_p()))
print(library.cutline_error().decode())
"""
    time, store = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert time.startswith('changed-since: "--cut" is not a time')
    assert store.endswith("make one with cutline_ingest()")
