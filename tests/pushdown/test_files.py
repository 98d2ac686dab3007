"""Where DuckDB would read files otherwise than ingest does, the query fails and names one."""

import duckdb
import pyarrow as pa
import pytest

from tests.support.program import events_graph

pytestmark = pytest.mark.xdist_group("pushdown")
LATER = {"cut": "2030-01-01"}


def summing(duck, files, source):
    for name, content in files.items():
        path = duck.folder / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            duck.put(f"in/{name}", pa.table(content))
    return events_graph(source, {"x": "float"}, "sum(x) as x")


@pytest.mark.parametrize(
    ("files", "source", "fault"),
    [
        ({"a.csv": "k,x\n1,2\n", "b.csv": "k,x\n1,2\n1,4\n"}, "*.csv", "a.csv repeats the records"),
        ({"a": {"k": [1], "x": [2]}, "b": {"k": [1], "x": [2]}}, "*.parquet", "repeats the"),
        ({"a.csv": "k,x\n1,2\n", "b.csv/c.csv": "k,x\n1,4\n"}, "*.csv", "the folder of .*c.csv"),
        ({"a.csv": "k,x\n1,2\n", "b.csv": "k,y\n1,4\n"}, "*.csv", "b.csv does not name x"),
        ({"x=4/a.csv": "k,x\n1,\n1,2\n"}, "*/*.csv", "leaves x to its folder"),
        ({"x=4/a": {"k": [1], "x": [2]}}, "*/*.parquet", "other values for x"),
        ({"a.csv": "k;x\n1;1.250\n1;7\n"}, "a.csv", "needs the option decimal"),
        ({"a.csv": 'k,x,s\n1,1,"a\n1,2,b\n1,4,c"\n'}, "a.csv", "lines that may be rows"),
    ],
)
def test_files_that_sql_would_misread_are_named(duck, files, source, fault):
    with pytest.raises(duckdb.Error, match=f"events: .*{fault}"):
        duck.run(summing(duck, files, f"in/{source}"), **LATER)


@pytest.mark.parametrize(
    ("files", "source", "total"),
    [
        ({"a.csv": "k,x\n1,2\n1,1\n", "b.csv": "k,x\n1,2\n1,4\n"}, "*.csv", 9),
        ({"d=1/a.csv": "k,x\n1,2\n", "d=2/a.csv": "k,x\n1,2\n"}, "*/*.csv", 4),
        ({"x=4/a": {"k": [1], "x": [4]}}, "*/*.parquet", 4),
        ({"a.csv": "k;x\n1;1.250\n1;0.5\n"}, "a.csv", 1.75),
        ({"a.csv": '\ufeff"k","X",s\r\n1,1,"a, b\nc"\r\n'}, "a.csv", 1),
    ],
)
def test_files_that_are_only_like_those_are_read(duck, files, source, total):
    [rows] = duck.check(summing(duck, files, f"in/{source}"), LATER)
    assert rows["e_x"].to_pylist() == [total]
