"""docs/limits.md: past each limit the refusal is quick, small and clear."""

import gzip
import json
import os
import resource
import socket
import zlib
from string import ascii_lowercase

import pytest

from tests.support.program import RELEASE_PROGRAM, events_graph, table_graph

MIB = 1 << 20
CPU_SECONDS = 8
INGEST = ("ingest", "--memory", "64MiB")
PLAN = ("plan",)
DISCOVER = ("discover", "d")
KEY_LIST = ("plan", "--slice-keys-file", "keys.gz")


def caps(mebibytes):
    return {resource.RLIMIT_DATA: mebibytes * MIB, resource.RLIMIT_CPU: CPU_SECONDS}


def run_capped(project, arguments, status, mebibytes=256):
    def set_caps():
        for kind, most in caps(mebibytes).items():
            resource.setrlimit(kind, (most, most))

    project.program = RELEASE_PROGRAM  # The sanitizers' own memory is many times the cap.
    return project.run(*arguments, status=status, preexec_fn=set_caps)


def zipped(start, piece, mebibytes):
    """A small file that unzips to `start` and then so many MiB of `piece`."""
    return gzip.compress(start) + gzip.compress(piece * (MIB // len(piece))) * mebibytes


def table(name="a.csv", content="id,s\n1,a\n", **more):
    return {"graph.yaml": table_graph(name, {"s": "string"}, **more), name: content}


def annotated(sql, text="a"):
    return table(content=f"id,s\n1,{text}\n", annotations=[f"{sql} as x"])


def reduced(fragment, **more):
    return {"graph.yaml": events_graph("a.csv", {"x": "int"}, fragment, **more)}


def with_rules(count, sql):
    files = table()
    files["graph.yaml"]["rules"] = ["rule.sql"] * count
    return {**files, "rule.sql": sql}


def star(nodes, columns):
    graph = table_graph("a.csv", {})
    fields = {"k": "int", **{f"c{i}": "int" for i in range(columns)}}
    for i in range(nodes - 1):
        graph["nodes"][f"n{i}"] = {"source": "a.csv", "prefix": f"n{i}", "columns": fields}
    graph["edges"] = [{"from": "things.id", "to": f"n{i}.k"} for i in range(nodes - 1)]
    return {"graph.yaml": graph}


def aliased():
    files = star(256, 0)
    words = ["-"] * 20000  # One list, which YAML writes once and then refers to.
    for node in files["graph.yaml"]["nodes"].values():
        node["null_values"] = words
    return files


def doubling():
    return table(
        annotations=["s as s0", *(f"s{i} || s{i} as s{i + 1}" for i in range(40))],
        exclude=[f"s{i}" for i in range(41)],
    )


def avro_number(value):
    value, out = value * 2, b""
    while value > 127:
        value, out = value >> 7, out + bytes([value & 127 | 128])
    return out + bytes([value])


def avro_file(schema, block=b""):
    def text(value):
        return avro_number(len(value)) + value

    about = {b"avro.schema": json.dumps(schema).encode(), b"avro.codec": b"deflate"}
    header = avro_number(2) + b"".join(text(k) + text(v) for k, v in about.items()) + b"\0"
    sync = bytes(16)
    return table("a.avro", b"Obj\1" + header + sync + avro_number(1) + text(block) + sync)


def avro_record(depth):
    kind = "string"
    for _ in range(depth):
        kind = {"type": "array", "items": kind}
    fields = [{"name": "id", "type": "long"}, {"name": "s", "type": kind}]
    return {"type": "record", "name": "r", "fields": fields}


def deflated_zeros(mebibytes):
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes


def string_keys(content):
    return {"graph.yaml": events_graph("a.csv", {}, "count(*) as n", "string"), "keys.gz": content}


def sql_plan(*flags):
    return ("plan", "--format", "sql", "--dialect", "duckdb", *flags)


def case(name, files, arguments, words, status=2, mebibytes=256):
    return pytest.param(files, arguments, words, status, mebibytes, id=name)


CENTURY = ("--from", "2000-01-01", "--to", "2100-01-01")
CASES = [
    case(
        "csv record",
        lambda: table("a.csv.gz", zipped(b"id,s\n1,", b"a", 4096)),
        INGEST,
        "a.csv.gz:2: the record is over 16 MiB",
        1,
    ),
    case(
        "open quote",
        lambda: table("a.csv.gz", zipped(b'id,s\n1,"', b"bbbbbbb\n", 4096)),
        INGEST,
        "a.csv.gz:2: a quote is never closed",
        1,
    ),
    case(
        "json record",
        lambda: table("a.jsonl.gz", zipped(b'{"s":', b"[", 4096)),
        INGEST,
        "a.jsonl.gz:1: the record is over 16 MiB",
        1,
    ),
    case(
        "fields",
        lambda: table("a.csv.gz", zipped(b"id,s\n1", b",", 15)),
        INGEST,
        "a.csv.gz:2: the row has over 100000 fields",
        1,
    ),
    case("titles", lambda: table(content="title\n" * 21 + "id,s\n"), INGEST, "20 rows", 1),
    case(
        "avro block",
        lambda: avro_file(avro_record(0), deflated_zeros(4096)),
        INGEST,
        "64 MiB",
        1,
        384,
    ),
    case("avro nesting", lambda: avro_file(avro_record(101)), INGEST, "100 deep", 1),
    case(
        "json nesting",
        lambda: annotated("s ->> 'a'", "[" * 2049),
        INGEST,
        "maximum parsing depth",
        1,
    ),
    case(
        "json values",
        lambda: annotated("s ->> 'a'", '"[' + "{}," * 4000000 + '{}]"'),
        INGEST,
        "over 500000 commas",
        1,
    ),
    case(
        "folders",
        lambda: {**table("d/" * 33 + "a.csv"), "graph.yaml": table_graph("d", {})},
        INGEST,
        "nested too deep",
        1,
    ),
    case("graph file", lambda: {"graph.yaml": "#" * (MIB + 1)}, PLAN, "over 1 MiB"),
    case("saved plan", lambda: {"graph.yaml": 4096 * MIB}, PLAN, "over 256 MiB", 2, 768),
    case(
        "yaml nesting",
        lambda: {"graph.yaml": "[" * MIB},
        PLAN,
        "graph.yaml:1: the YAML nests over 32",
    ),
    case("yaml aliases", aliased, PLAN, "over 1000000 values"),
    case("nodes", lambda: star(257, 0), PLAN, "at most 256 nodes"),
    case("columns", lambda: star(20, 1000), PLAN, "over 50000 columns"),
    case("roles", lambda: table(roles=[f"r{i}" for i in range(64)]), PLAN, "at most 63 roles"),
    case("rules", lambda: with_rules(101, ""), PLAN, "at most 100 rules"),
    case("rule file", lambda: with_rules(1, " " * (MIB + 1)), PLAN, "rule.sql is over 1 MiB"),
    case("fragment size", lambda: annotated("'" + "a" * 65536 + "'"), PLAN, "over 65536 bytes"),
    case(
        "fragment depth", lambda: annotated("abs(" * 201 + "1" + ")" * 201), PLAN, "over 200 deep"
    ),
    case("operators", lambda: annotated("1" + "+1" * 30000), PLAN, "over 1000 operators"),
    case("k", lambda: reduced("top_k(x, 1001) as x"), PLAN, "1000"),
    case("text", doubling, INGEST, "over 64 MiB", 1, 384),
    case(
        "backtracking",
        lambda: annotated("s ~ '^(a+)+$'", "a" * 50 + "b"),
        INGEST,
        "takes too long",
        1,
    ),
    case(
        "rescanning", lambda: annotated("s ~ '[a-z]+[0-9]'", "a" * MIB), INGEST, "takes too long", 1
    ),
    case(
        "like",
        lambda: annotated(f"s like '%{'a' * 50000}b'", "a" * MIB),
        INGEST,
        "takes too long",
        1,
    ),
    case("pattern size", lambda: annotated(f"s ~ '{'a' * 9000}'"), PLAN, "too large"),
    case("cuts", table, sql_plan(*CENTURY, "--every", "1s"), "more than 100000 cuts"),
    case("cuts in sql", table, sql_plan(*CENTURY, "--every", "1d"), "at most 10000 cuts"),
    case(
        "keys",
        lambda: {**table(), "keys.gz": zipped(b"", b"1\n", 4096)},
        KEY_LIST,
        "keys.gz lists over 10000000 keys",
    ),
    case(
        "key bytes",
        lambda: string_keys(zipped(b"", b"k" * 1023 + b"\n", 4096)),
        KEY_LIST,
        "256 MiB",
        2,
        384,
    ),
    case(
        "tables",
        lambda: {f"d/{a}{b}.csv": f"{a}{b}\n1\n" for a in ascii_lowercase for b in "abcdefgh"},
        DISCOVER,
        "over 200 tables",
    ),
    case("files", lambda: {f"d/{i}.csv": "" for i in range(10001)}, DISCOVER, "over 10000"),
    case(
        "discovered fields",
        lambda: {"d/a.csv": ",".join(f"c{i}" for i in range(90000))},
        DISCOVER,
        "over 1000 fields",
        1,
    ),
    case(
        "tokens",
        lambda: {**table(), "tokens": "".join(f"{i:016}\n" for i in range(1001))},
        ("run", "--listen", "127.0.0.1:0", "--token-file", "tokens"),
        "tokens:1001: there may be at most 1000",
    ),
    case("memory", table, ("ingest", "--memory", "63MiB"), "64MiB"),
]


def write_all(project, files):
    """A dict is a graph, and a number the size of a file that is one hole."""
    for name, content in files.items():
        if isinstance(content, dict):
            project.graph(content)
        elif isinstance(content, int):
            os.truncate(project.write(name, ""), content)
        else:
            project.write(name, content)


@pytest.mark.parametrize(("files", "arguments", "words", "status", "mebibytes"), CASES)
def test_past_a_limit_the_refusal_is_quick_small_and_clear(
    project, files, arguments, words, status, mebibytes
):
    write_all(project, files())
    message = run_capped(project, arguments, status, mebibytes).stderr
    assert words in message and len(message) < 1000, message[:2000]


def test_a_request_past_a_limit_is_refused_and_the_service_goes_on(project):
    write_all(project, table())
    project.program = RELEASE_PROGRAM
    service = project.serve("--memory", "256MiB")
    for kind, most in caps(1024).items():
        resource.prlimit(service.process.pid, kind, (most, most))
    deep = "select " + "abs(" * 201 + "1" + ")" * 201 + " from features"
    for path, body, words in (
        ("/v1/features", b"[" * MIB, "depth"),
        ("/v1/features", json.dumps({"keys": [1] * 10001}), "10000 keys"),
        ("/v1/query", json.dumps({"sql": deep}), "over 200 deep"),
    ):
        answer = service.http.post(path, content=body)
        assert answer.status_code == 400 and words in answer.text
    address = (service.http.base_url.host, service.http.base_url.port)
    for head, status in ((f"Content-Length: {1 << 40}", b" 413 "), ("X: " + "x" * 65536, b" 431 ")):
        with socket.create_connection(address, timeout=60) as caller:
            caller.sendall(f"POST /v1/query HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert status in caller.recv(100)
    assert service.features(1)["t_s"] == "a"


def test_large_input_within_the_limits_is_taken(project):
    tests = ["s ~ '\\w+@\\w+' as mail", "s like '%words@%' as near", "length(s) as size"]
    tests.append(f"s ~ '^{'a' * 8000}' as long")
    text = "some words " * (MIB // 2) + "words@last"
    write_all(project, table(content=f"id,s\n1,{text}\n", annotations=tests, exclude=["s"]))
    run_capped(project, INGEST, 0)
    assert list(project.rows("export")[0].values())[2:] == [True, True, len(text), False]
    write_all(project, star(256, 10))
    assert "n254_c9_max" in run_capped(project, PLAN, 0).stdout
