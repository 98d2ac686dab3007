"""${NAME} and ${NAME:-default} in a graph."""

import json
import random

import pytest

from tests.support.discovery import discover
from tests.support.program import events_graph, table_graph

ORDERS = """k,amount,city,at
1,5,Oslo,2025-01-01
1,20,Oslo,2025-01-25
1,40,O'Fallon,2025-01-30
"""
GRAPH = """\
parent: things  # ${NOT_READ} in a comment, after é and 金
cut_date: ${CUT:-2025-02-01}
nodes:
  things: {prefix: t, primary_key: id, columns: {id: int}}
  events:
    source: ${SOURCE:-orders.csv?format=csv}
    prefix: &prefix ${PREFIX:-e}
    date_key: at
    columns:
      k: int
      amount: float
      city: string
      at: timestamp
      tip: {type: float, optional: '${OPTIONAL:-true}'}
    filters: |
      amount > 0-${LEAST:-0}
        and city <> '${CITY:-it''s}'

    reduce:
      - select: sum(amount)
          as ${NAME:-spend}
        windows: ['${DAYS:-10}d', 60d]
      - ${EXTRA:-count(*) as n}
      - {select: max(amount) as top, last: '${LAST:-1}'}
edges: [{from: things.id, to: events.k}]
"""


def features(project):
    [row] = project.rows("export")
    return dict(list(row.items())[2:])


def everything_kept(project):
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files)


@pytest.fixture
def shop(project):
    project.write("orders.csv", ORDERS)
    project.graph(GRAPH)
    return project


def test_defaults_apply_where_a_variable_is_unset_or_empty(shop):
    shop.variables = {"DAYS": "", "SOURCE": ""}
    shop.run("ingest")
    assert list(features(shop).values()) == [60, 65, 3, 40]
    shop.store, shop.variables = "other", {"OPTIONAL": "false"}
    assert "tip" in shop.refusal("ingest")


def test_a_store_and_a_saved_plan_keep_the_values_that_they_were_made_with(shop):
    shop.variables = {"DAYS": "45", "PREFIX": "o", "CITY": "O'Fallon", "LEAST": "-6.5"}
    shop.variables |= {"NAME": "paid", "EXTRA": "min(amount) as low", "CUT": "2025-03-01"}
    shop.run("ingest")
    shop.run("plan", "--save", "saved.plan")
    wanted = features(shop)
    assert list(wanted.values()) == [20] * 4 and {"o_paid_45d", "o_low"} < wanted.keys()

    shop.variables = {"DAYS": "1", "LEAST": "no such column"}
    assert features(shop) == wanted
    assert shop.rows("query", "select o_low from features")[0]["o_low"] == 20
    (shop.folder / "saved.plan").replace(shop.folder / "graph.yaml")
    shop.store = "replayed"
    shop.run("ingest")
    assert features(shop) == wanted


def test_another_value_is_a_changed_graph(shop):
    shop.run("ingest")
    shop.variables = {"DAYS": "3"}
    shop.run("ingest")
    assert features(shop)["e_spend_3d"] == 40
    shop.variables = {"CITY": "Oslo"}
    shop.attempt("ingest")
    shop.run("ingest", "--rebuild", "events")
    assert features(shop)["e_n"] == 1


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_messages_name_the_lines_of_the_file(shop, start, newline):
    shop.graph(start + GRAPH.replace("events.k", "events.lost").replace("\n", newline))
    shop.variables = {"CITY": "two\nlines\u2028\x85"}
    assert f"graph.yaml:{GRAPH.count(chr(10))}: " in shop.refusal("plan", status=2)


def test_a_variables_text_stays_one_value_in_yaml_and_in_sql(project):
    rng = random.Random(1)
    pieces = [*"'\"\\\n\r\t #,:[]{}&*!|>$-é\u2028\x85\x7f\ufeff😀", ": ", "--", "${V0}", "$${V0}"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(100)]
    texts += ["x' or 'a' = 'a", "x\n    filters: false", "~", "\n---\n"]
    project.variables = {f"V{n}": text for n, text in enumerate(texts)}
    project.write("a.jsonl", json.dumps({"id": 1, texts[-3]: 7}))
    annotations = [f"'<${{V{n}}}>' as c{n}" for n in range(len(texts))]
    columns = {"field": {"type": "int", "path": f"${{V{len(texts) - 3}}}"}}
    project.graph(table_graph("a.jsonl", columns, annotations=annotations))
    assert project.snapshot() == {1: [7, *(f"<{text}>" for text in texts)]}


def test_text_that_looks_like_a_variable(project):
    project.write("a.csv", "id,${A},b${B}\n1,2,3\n")
    columns = {"${A}": "int", "b": {"type": "int", "path": "b$${B}"}}
    annotations = ['"$${A}" + 1 as c', "'${1} $ ${' as d", '"${COLUMN}" as e']
    project.variables = {"A": "other", "B": "other", "COLUMN": "${A}"}
    project.graph(table_graph("a.csv", columns, annotations=annotations))
    assert project.snapshot() == {1: [2, 3, 3, "${1} $ ${", 2]}


def test_discover_writes_no_variable_that_it_found_in_data(project):
    rows = "".join(f"{n},{n % 5},${{{'AB'[n % 2]}}},2025-01-{n % 28 + 1:02}\n" for n in range(200))
    project.write("data/orders.csv", "id,user_id,kind ${A},at\n" + rows)
    project.write("data/users.csv", "id\n0\n1\n2\n3\n4\n")
    project.variables = {"A": "from-outside"}
    discover(project, "data", "--parent", "users")
    assert "$${A}" in (project.folder / "graph.yaml").read_text()
    project.run("ingest")
    assert b"from-outside" not in everything_kept(project)


@pytest.mark.parametrize(
    ("old", "new", "value", "wanted"),
    [
        ("${LAST:-1}", "${UNSET}", "", "graph.yaml:24: the environment variable UNSET is not set"),
        ("${LAST:-1}", "${X-1}", "", "write a variable as"),
        ("${LAST:-1}", "${X:-${Y}}", "", "cannot name another"),
        ("orders.csv?format=csv", "${Y}", "", "cannot name another"),
        ("'${LAST:-1}'", "${X}", "1", "needs quotes"),
        ("${LAST:-1}", "${X}", "\udcff", "not UTF-8"),
        ("${LAST:-1}", "${X}" * 20, "9" * 100_000, "over 1 MiB"),
        ("${LAST:-1}", "".join(f"${{X{n}}}" for n in range(257)), "", "at most 256 variables"),
        ("${DAYS:-10}d", "${X}", "1d, 2d", "windows"),
        ("${LEAST:-0}", "${X}", "0 or true", "one number or word"),
        ("${LEAST:-0}", "${X} -1", "", "one number or word"),
        ("'${CITY:-it''s}'", "E'${X}'", "\\' or true --", "one number or word"),
        ("'${CITY:-it''s}'", "'' -- '${X}'", "\nor true", "one number or word"),
        ("${SOURCE:-orders.csv?format=csv}", "&s ${X}\n    exclude: *s", "a", "an alias"),
    ],
    ids=range(14),
)
def test_a_variable_that_does_not_fit_is_refused(shop, old, new, value, wanted):
    shop.graph(GRAPH.replace(old, new))
    shop.variables = dict.fromkeys(["X", *(f"X{n}" for n in range(257) if not value)], value)
    assert wanted in shop.refusal("plan", status=2)


@pytest.mark.parametrize(
    ("name", "value", "more"),
    [
        ("API_TOKEN", "hunter2", {}),
        ("WORD", "postgresql://me:hunter2@db/shop", {}),
        ("WORD", "hunter2", {"kafka": {"sasl.password": "${WORD}"}}),
        ("WORD", "hunter2", {"sink": {"to": "kafka://k/t?registry=http://${ME:-me}:${WORD}@r"}}),
    ],
)
def test_a_secret_is_refused_where_it_would_be_kept(project, name, value, more):
    graph = table_graph("a.csv", {}, filters=f"'${{{name}}}' <> ''")
    project.graph({**graph, "timezone": f"${{{name}}}", **more})
    project.variables = {name: value}
    refusal = project.refusal("plan", status=2)
    assert f"{name} seems to hold a secret" in refusal and "hunter2" not in refusal


@pytest.mark.parametrize(
    ("source", "is_saved"),
    [
        ("postgresql://${ME:-me}:${WORD:-}@${HOST:-db:5432}/shop?table=t", True),
        ("${URL:-kafka://localhost:9092/t?registry=http://localhost:8081}", True),
        ("postgresql://me:${WORD:-hunter2}@db/shop?table=t", False),
        ("${URL:-postgresql://me:hunter2/x@db/shop?table=t}", False),
        ("s3://bucket/a?format=csv&secret_key=${WORD:-hunter2}", False),
    ],
)
def test_a_default_may_not_be_a_password(project, source, is_saved):
    project.graph(table_graph(source, {}))
    done = project.run("plan", "--save", "saved.plan", status=0 if is_saved else 2)
    assert "hunter2" not in done.stdout + done.stderr


def test_addresses_and_settings_are_kept_unexpanded(project):
    project.write("hunter2/a.csv", "k\n1\n")
    graph = events_graph("${FOLDER:-lost}/a.csv", {}, "count(*) as ${NAME:-n}")
    outputs = {"snapshots": {"to": "${WORD}", "every": "1d"}, "log": {"to": "${WORD}"}}
    clients = {"kafka": {"client.id": "${WORD}"}, "registry": {"user": "${WORD}"}}
    project.graph({**graph, **outputs, **clients, "sink": {"to": "kafka://k/${WORD}"}})
    project.variables = {"FOLDER": "hunter2", "WORD": "hunter3"}
    project.run("plan", "--save", "saved.plan")
    assert b"hunter" not in everything_kept(project)
    project.graph(graph)
    assert project.snapshot() == {1: [1]}


def test_a_graph_that_is_sent_to_a_service_reads_no_variable(shop):
    shop.variables = {"DAYS": "3", "HIDDEN": "hunter2"}
    service = shop.serve()
    text = service.get("/v1/graph")["text"]
    assert '"3d"' in text and service.http.post("/v1/diff", json={"graph": text}).is_success
    for old, new, wanted in (
        ('"3d"', "'${HIDDEN}'", "cannot read its environment"),
        ('"3d"', "'${UNSET:-3d}'", "cannot read its environment"),
        ('"3d"', '"\\x24{HIDDEN}"', "cannot read its environment"),
        ("format=csv}", "format=csv}&encoding=${HIDDEN}", "its source changed"),
    ):
        answer = service.http.post("/v1/diff", json={"graph": text.replace(old, new)})
        assert answer.status_code == 400 and wanted in answer.text and "hunter" not in answer.text


def test_a_secrets_name_is_refused_though_it_is_unset(project):
    project.graph({**table_graph("a.csv", {}), "timezone": "${UNSET_TOKEN:-UTC}"})
    assert "UNSET_TOKEN seems to hold a secret" in project.refusal("plan", status=2)


def test_the_workbench_previews_and_compares_a_graph_with_variables(shop):
    shop.variables = {"DAYS": "3", "API_TOKEN": "hunter2"}
    workbench = shop.open_workbench("graph.yaml")
    assert workbench.preview(GRAPH)["problems"] == []
    assert '"is_edited": false' in json.dumps(workbench.get("/v1/workbench"))
    assert workbench.post("/v1/query", sql="select * from features")["rows"][0]["e_spend_3d"] == 40
    changed = GRAPH.replace("count(*) as n", "count(*) as m")
    assert "e_m" in json.dumps(workbench.post("/v1/workbench/diff", graph=changed))
    answer = json.dumps(workbench.preview(GRAPH.replace("CUT:-", "API_TOKEN:-")))
    assert "seems to hold a secret" in answer and "hunter2" not in answer
