"""RocksDB's C API does not say that a compaction failed, and erasing rests on one."""

import resource

from tests.support.program import events_graph
from tests.system.test_upkeep import files_holding


def test_forget_fails_while_the_bytes_cannot_be_removed(project):
    others = "".join(f"2,{'bad' * 300},\n" for _ in range(1000))
    project.write("a.csv", f"k,x,s\n1,5,SECRETWORD\n{others}")
    project.graph(
        events_graph("a.csv", {"x": "int", "s": "string"}, ["max(s) as s"], on_error="quarantine")
    )
    project.run("ingest")

    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))

    message = project.run("forget", 1, status=1, preexec_fn=allow_only_small_files).stderr
    assert files_holding(project, "SECRETWORD") and "still in them" in message
    assert "unless it was erased before" in project.run("forget", 1, status=1).stderr
    assert not files_holding(project, "SECRETWORD")
