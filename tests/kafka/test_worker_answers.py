"""A group's answers are those of one store, whichever way it is asked."""

import json
import re

import pyarrow
import pytest

import cutline
from tests.kafka.conftest import Topic
from tests.kafka.market import CUSTOMERS, DAY, HOUR, Market, by_key, iso
from tests.support.program import Project, is_same
from tools.certificate import make_certificate
from tools.service import eventually
from tools.workers import Workers

pytestmark = pytest.mark.xdist_group("pair")
SHARDS, HOURS = 3, 72
READER = "reader-0123456789abcdef"


class Pair:
    """Two workers that speak TLS, and one store of the same events."""

    def __init__(self, folder, broker):
        self.project = Project(folder)
        self.project.limits = {"follow_ms": 200}
        self.market = Market(lambda count: Topic(broker).create(count), SHARDS, HOURS, 2)
        self.market.send_the_rest()
        graph = self.market.graph(Topic(broker))
        self.project.graph(graph.replace("    prefix: v\n", "    prefix: v\n    roles: [web]\n"))
        self.project.run("ingest")
        self.cut = iso(self.market.start + 40 * HOUR)
        self.workers = Workers(
            [self.project.program], folder / "graph.yaml", self.project.environment()
        )
        self.project.write("token", f"{READER} shop\n", "a")

    def start(self):
        self.certificate, both = make_certificate(self.project.folder)
        tls = ("--tls-cert", both, "--tls-key", both, "--tls-ca", self.certificate)
        for name in "ab":
            self.workers.start(name, *tls, trusted=self.certificate)
        self.workers.settle()
        self.first = self.workers.running["a"]
        eventually(lambda: self.market.is_stored_by(self.first))
        self.remote = Project(self.project.folder)
        self.remote.store = self.first.url
        self.access = ("--token-file", "token", "--tls-ca", self.certificate)

    def both(self, verb, *arguments):
        return self.project.rows(verb, *arguments), self.remote.rows(verb, *self.access, *arguments)


@pytest.fixture(scope="module")
def pair(tmp_path_factory, broker):
    pair = Pair(tmp_path_factory.mktemp("pair"), broker)
    try:
        pair.start()
        yield pair
        for name in "ab":
            pair.workers.stop(name)
    finally:
        pair.workers.kill_all()


def in_any_order(rows):
    return sorted(map(json.dumps, rows))


@pytest.mark.parametrize(
    "asked",
    [
        ["export", "--slice-percent", "30"],
        ["export", "--slice-keys", "1,2,3,4,5,999"],
        ["export", "--shard", "1/2", "--no-labels"],
        ["export", "--role", "shop"],
        ["query", "select c_id, o_n * 2 as twice from features where v_n > 3"],
        ["query", "select customer, last_k(page, 3), count(*) from visits group by customer"],
        ["query", "--history", "select customer, sum(amount) from orders group by customer"],
    ],
    ids=lambda asked: " ".join(asked)[:40],
)
def test_a_group_gives_the_rows_of_one_store(pair, asked):
    alone, together = pair.both(*asked, "--cut", pair.cut)
    assert len(alone) > 1
    assert in_any_order(together) == in_any_order(alone)


@pytest.mark.parametrize(("hours", "is_known"), [(63, False), (64, True)])
def test_a_group_takes_the_times_of_a_query(pair, hours, is_known):
    since, until = (iso(pair.market.start + count * HOUR) for count in (38, hours))
    times = ("--cut", pair.cut, "--changed-since", since, "--complete-until", until)
    alone, together = pair.both("query", *times, "select c_id, o_next from features")
    assert {row["o_next"] is not None for row in together} == {is_known}
    assert in_any_order(together) == in_any_order(alone)


@pytest.mark.parametrize("limit", ["", "limit 7"])
def test_a_query_is_ordered_across_the_shards(pair, limit):
    alone, together = pair.both(
        "query", "--cut", pair.cut, f"select c_id from features order by o_value desc, c_id {limit}"
    )
    assert together == alone and len(alone) >= 7


def test_a_spine_keeps_its_order_and_its_columns(pair):
    start = pair.market.start
    lines = [
        f"{'' if row == 5 else row * 7 % 310},{iso(start + row * 80)},n{row}" for row in range(3000)
    ]
    pair.project.write("spine.csv", "\n".join(["c_id,cut_date,note", *lines]))
    pair.remote.limits = {"spill_bytes": 1000}
    alone, together = pair.both("export", "--spine", "spine.csv")
    assert together == alone and len(alone) == 3000


def test_labels_are_final_only_where_every_shard_is_past_them(pair):
    watermark = iso(pair.market.start + (HOURS - 1 - 3) * HOUR)
    eventually(lambda: pair.first.node("orders")["watermark"] == watermark)
    cuts = ("--from", pair.cut, "--to", iso(pair.market.start + 3 * DAY), "--every", "3h")
    alone, together = pair.both("export", "--final-only", *cuts)
    assert in_any_order(together) == in_any_order(alone)
    assert len({row["cut_date"] for row in together}) == 2
    warnings = pair.remote.run("export", *pair.access, *cuts).stderr
    assert warnings.count("the labels of 9 cuts are not final") == 1


def test_a_file_for_each_shard_comes_with_a_manifest(pair):
    flags = (*pair.access, "--cut", pair.cut, "--per-shard", "--format", "jsonl", "-o", "parts")
    pair.remote.run("export", *flags)
    folder = pair.project.folder / "parts"
    manifest = json.loads((folder / "manifest.json").read_text())
    files = [(folder / each["file"]).read_text().splitlines() for each in manifest["files"]]
    assert [len(lines) for lines in files] == [each["rows"] for each in manifest["files"]]
    rows = [json.loads(line) for lines in files for line in lines]
    assert (len(files), len(rows)) == (SHARDS, manifest["rows"])
    assert by_key(rows) == pair.market.oracle(pair.market.start + 40 * HOUR, labels=True)
    assert "parts is there already" in pair.remote.refusal("export", *flags, status=2)


def test_any_worker_answers_any_lookup_in_the_order_asked(pair):
    keys = [*range(CUSTOMERS, 0, -3), 3, 3]
    alone, together = pair.both("get", "--cut", pair.cut, *keys)
    assert together == alone
    for worker in pair.workers.running.values():
        assert worker.get("/v1/features", key=keys, cut=pair.cut)["rows"] == alone
        as_reader = {"Authorization": f"Bearer {READER}"}
        rows = worker.http.get("/v1/features", params={"key": keys}, headers=as_reader).json()[
            "rows"
        ]
        assert all("o_n" in row and "v_n" not in row for row in rows)


def test_any_worker_answers_feast(pair):
    keys = [*range(CUSTOMERS + 3, 0, -3), 3, 3]
    rows = pair.project.rows("get", "--cut", pair.cut, *keys)
    names = ["v_n", "o_n"]
    body = {"features": [f"customers:{name}" for name in names], "entities": {"id": keys}}
    for worker in pair.workers.running.values():
        answer = worker.http.post("/get-online-features", json=body | {"cut": pair.cut}).json()
        assert [result["values"] for result in answer["results"]] == [
            [row[name] for row in rows] for name in ("c_id", *names)
        ]
        as_reader = {"Authorization": f"Bearer {READER}"}
        refused = worker.http.post("/get-online-features", json=body, headers=as_reader)
        assert refused.status_code == 400 and "v_n" in refused.json()["error"]


def test_python_opens_a_worker_s_address(pair):
    access = {"token_file": pair.workers.token_file, "tls_ca": pair.certificate}
    spine = pyarrow.table({"c_id": [9, 2, 7], "cut_date": [pair.cut] * 3})
    with (
        cutline.Session(pair.first.url, **access) as together,
        cutline.Session(pair.project.folder / "store") as alone,
    ):
        assert together.export(spine=spine).to_arrow() == alone.export(spine=spine).to_arrow()
        assert together.get(9, pair.cut) == alone.get(9, pair.cut)
        assert [shard["state"] for shard in together.status()["shards"]] == ["ready"] * SHARDS


def test_only_a_token_with_no_role_speaks_as_a_worker(pair):
    for method, path in [("GET", "roster"), ("POST", "rows"), ("POST", "lookup")]:
        for token, status in [("x" * 32, 401), (READER, 403)]:
            headers = {"Authorization": f"Bearer {token}"}
            assert (
                pair.first.http.request(method, f"/group/{path}", headers=headers).status_code
                == status
            )
    for path in ("rows", "lookup"):
        assert b"cannot read this question" in pair.first.http.post(f"/group/{path}").content
    assert b"not whole" in pair.first.http.post("/group/lookup", content=b"\3" + b"\0" * 9).content
    assert "--tls-ca" in pair.remote.refusal("status", "--token-file", "token")
    assert "--token-file" in pair.remote.refusal("status", status=2)


def test_a_shard_s_own_store_is_inspected_but_never_computed_from(pair):
    shard = Project(pair.project.folder)
    number = pair.first.events("shard_taken")[-1]["message"]
    [shard.store] = pair.workers.folder("a").glob(f"state/*/shard-{number}")
    shard.run("verify")
    assert shard.status()["slice"] == f"a group's shard {number}/3, by murmur2"
    for asked in (["export"], ["get", "1"]):
        assert "only a part of a group's state" in shard.refusal(*asked, status=2)


def test_the_plan_says_how_each_node_reaches_its_shard(pair):
    routes = re.findall(r"shard +(\w+ \w+)", pair.project.run("plan").stdout)
    assert routes == ["read in", "read in", "copied to", "copied to", "repartitioned through"]


def test_profiles_audits_and_drift_are_those_of_one_store(pair):
    asked = ["--format", "json", "--cut", iso(pair.market.start + 30 * HOUR), "--cut", pair.cut]
    for verb, *more in (["profile"], ["audit"], ["audit", "--role", "shop"]):
        local = pair.project.attempt(verb, *asked, *more)
        remote = pair.remote.attempt(verb, *pair.access, *asked, *more)
        assert is_same(json.loads(remote.stdout), json.loads(local.stdout)), remote.stderr
    eventually(lambda: pair.first.get("/v1/drift")["edges"])
    metrics = pair.first.http.get("/metrics").text
    assert "cutline_feature_null_ratio{" in metrics and "cutline_checkpoints_stalled 0" in metrics


def reports(pair, verb, *arguments):
    asked = [*arguments, "--format", "json", "--cut", pair.cut]
    local = pair.project.run(verb, *asked).stdout
    return json.loads(local), json.loads(pair.remote.run(verb, *pair.access, *asked).stdout)


@pytest.mark.parametrize("key", range(3))
def test_an_entity_is_explained_by_its_owner(pair, key):
    column = next(name for name in pair.project.rows("get", key)[0] if "value" in name)
    local, remote = reports(pair, "explain", key, column)
    assert remote == local
    timeline = pair.first.http.post("/v1/timeline", json={"key": key, "cut": pair.cut}).json()
    assert {each["column"]: each["value"] for each in timeline["features"]}[column] == local[
        "value"
    ]
    assert timeline["nodes"]


def test_a_diff_adds_up_the_shards(pair):
    graph = (pair.project.folder / "graph.yaml").read_text()
    graph = graph.replace("sum(p_price)", "max(p_price)")
    pair.project.write(
        "new.yaml", graph.replace("    prefix: i\n", "    prefix: i\n    filters: product > 0\n")
    )
    for flags in ([], ["--slice-percent", "50"]):
        local, remote = reports(pair, "diff", "new.yaml", "--limit", 1000, *flags)
        for column in local["changed"] + remote["changed"]:
            column["examples"].sort(key=lambda example: example["key"])
        assert remote == local and local["changed_rows"] > 3
    pair.project.write("new.yaml", graph.replace("price: int", "price: int, weight: int"))
    assert "reads no source" in pair.remote.refusal("diff", *pair.access, "new.yaml", status=2)


@pytest.mark.parametrize("path", ["graph", "catalog", "history", "rejects?node=items", "workbench"])
def test_a_worker_serves_what_the_workbench_reads(pair, path):
    answer = pair.first.http.get(f"/v1/{path}")
    assert answer.status_code == 200 and answer.json(), answer.text


def test_a_worker_previews_and_downloads_a_query(pair):
    body = {"sql": "select c_id from features order by c_id", "cut": pair.cut}
    wanted = [row["c_id"] for row in pair.project.rows("query", body["sql"], "--cut", pair.cut)]
    preview = pair.first.http.post("/v1/query/preview", json=body)
    assert [int(row[0]) for row in preview.json()["rows"]] == wanted
    download = pair.first.http.post("/v1/query/download", json={**body, "format": "csv"})
    assert download.text.split() == ["c_id", *map(str, wanted)]
