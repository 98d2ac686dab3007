"""Real Feast on Cutline. tests/service/test_feast.py runs these in Feast's own environment."""

import random
import runpy
from datetime import UTC, timedelta, timezone

import pandas
import pyarrow
import pytest
import yaml
from feast import Entity, FeatureService, FeatureStore, FeatureView, Field, FileSource, ValueType
from feast.on_demand_feature_view import on_demand_feature_view
from feast.protos.feast.types.EntityKey_pb2 import EntityKey
from feast.protos.feast.types.Value_pb2 import Value
from feast.types import Float64, Int64, String

from cutline import DataError, RequestError
from cutline.feast import definitions
from tests.support.discovery import write_tables
from tests.support.manual import blocks
from tests.support.program import Project, events_graph, is_same, table_graph
from tests.support.visitors import GUEST_TOKEN, START, TOKEN, UNKNOWN_KEY, Visitors

N = ["customers:ord_n"]


def open_feast(project, url=None, token=None, **offline):
    """As the manual sets it up, with SQLite as the online store if there is no service."""
    settings = yaml.safe_load(blocks("docs/feast.md", "yaml")[0])
    settings["offline_store"] |= {"store": project.store, **offline}
    settings["online_store"] = (
        settings["online_store"] | {"path": url} if url else {"type": "sqlite"}
    )
    if token:
        settings["auth"] = {"type": "oidc", "token": token}
    project.write("feature_store.yaml", yaml.safe_dump(settings))
    return FeatureStore(str(project.folder))


@pytest.fixture(scope="module")
def visitors(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("visitors"))
    visitors = Visitors(project)
    try:
        visitors.project, visitors.url = project, project.serve("--token-file", "tokens").url
        visitors.feast = open_feast(project, visitors.url, TOKEN)
        visitors.feast.apply(definitions(project.folder / "graph.yaml"))
        yield visitors
    finally:
        project.end_services()


def frame_of(keys, times):
    return pandas.DataFrame({"cust_id": keys, "event_timestamp": times})


def history(feast, frame, features=N, **options):
    return feast.get_historical_features(frame, features, **options).to_df()


def test_a_lookup_has_every_type(visitors):
    keys = [*visitors.keys, 7, 7]
    answer = visitors.feast.get_online_features(
        visitors.references, [{"cust_id": key} for key in keys]
    )
    got = answer.to_dict()
    # Protobuf's maps have no order.
    for name in ("ord_kinds", "ord_dear"):
        got[name] = [each and dict(sorted(each.items())) for each in got[name]]
    assert is_same(got, {"cust_id": keys, **visitors.served(keys)}, 0)
    assert len(answer.to_df()) == len(keys)


def test_full_names_and_times_of_a_lookup(visitors):
    before = pandas.Timestamp.now(UTC).timestamp()
    answer = visitors.feast.get_online_features(N, {"id": [7]}, full_feature_names=True)
    got = answer.to_dict(include_event_timestamps=True)
    assert got["customers__ord_n"] == visitors.served([7])["ord_n"]
    assert int(before) <= got["customers__ord_n__ts"][0] <= pandas.Timestamp.now(UTC).timestamp()


def test_the_store_s_own_read_restores_the_declared_types(visitors):
    """Earlier releases of the client made every lookup in this way."""
    feast = visitors.feast
    keys = [EntityKey(join_keys=["cust_id"], entity_values=[Value(int64_val=k)]) for k in (7, 30)]
    rows = feast._get_provider().online_read(
        feast.config, feast.get_feature_view("customers"), keys, ["ord_n", "ord_last_at"]
    )
    assert {
        "ord_n": [values["ord_n"].int64_val for _, values in rows],
        "ord_last_at": [values["ord_last_at"].unix_timestamp_val for _, values in rows],
    }.items() <= visitors.served([7, 30]).items()


def test_tokens_and_roles(visitors):
    def look_up(token, features):
        feast = open_feast(visitors.project, visitors.url, token)
        return feast.get_online_features(features, {"id": [7]}).to_dict()

    assert "cust_name" in look_up(GUEST_TOKEN, ["customers:cust_name"])
    with pytest.raises(RuntimeError, match="may not read ord_n"):
        look_up(GUEST_TOKEN, N)
    with pytest.raises(RuntimeError, match="401"):
        look_up(None, N)
    with pytest.raises(RequestError, match="may not read ord_n"):
        history(open_feast(visitors.project, role="guest"), frame_of([7], [START]))


def test_a_training_set_has_every_type_in_the_frame_s_order(visitors):
    chance = random.Random(2)
    times = [order["at"] for order in visitors.orders] + [START + timedelta(100)] * 50
    pairs = [(chance.choice(visitors.keys), chance.choice(times)) for _ in range(2500)]
    pairs += [(order["customer_id"], order["at"]) for order in visitors.orders] * 2
    frame = frame_of(*zip(*pairs, strict=True))
    frame["note"] = [[number] for number in range(len(pairs))]
    frame.index = [chance.randrange(9) for _ in pairs]
    untouched = frame.copy()
    job = visitors.feast.get_historical_features(frame, visitors.references[::-1])
    table = job.to_arrow()
    assert table.column_names == [*frame.columns, *visitors.names[::-1]]
    rows = table.select(visitors.names).to_pylist(maps_as_pydicts="strict")
    assert is_same(rows, [visitors.features(*pair) for pair in pairs], 0)
    assert table.schema.field("ord_last_at").type == pyarrow.timestamp("us", "UTC")
    got = job.to_df()
    pandas.testing.assert_frame_equal(got[list(frame)], untouched.reset_index(drop=True))
    pandas.testing.assert_frame_equal(frame, untouched)
    assert list(got["ord_kinds"]) == [row["ord_kinds"] for row in rows]
    assert job.metadata.max_event_timestamp == max(times)


@pytest.mark.parametrize(
    "written",
    [
        lambda time: time.replace(tzinfo=None),
        lambda time: time.replace(tzinfo=None).isoformat(),
        lambda time: pandas.Timestamp(time).tz_convert("Asia/Kolkata"),
        lambda time: time.astimezone(timezone(timedelta(hours=time.hour - 12))),
        lambda time: time.astimezone(timezone(timedelta(hours=time.hour - 12))).isoformat(),
    ],
)
def test_a_time_with_no_zone_is_in_utc_and_not_in_the_graph_s_zone(visitors, written):
    pairs = [(order["customer_id"], order["at"]) for order in visitors.orders]
    frame = frame_of([key for key, _ in pairs], [written(time) for _, time in pairs])
    got = history(visitors.feast, frame)
    assert list(got["ord_n"]) == [visitors.features(*pair)["ord_n"] for pair in pairs]
    assert list(got["event_timestamp"]) == [time for _, time in pairs]


def test_frames_with_no_rows_no_keys_or_a_time_of_another_name(visitors):
    later, count = START + timedelta(100), visitors.features(7)["ord_n"]
    frame = frame_of([7, None, UNKNOWN_KEY], [later] * 3)
    assert list(history(visitors.feast, frame)["ord_n"]) == [count, 0, 0]
    assert history(visitors.feast, frame[:0], visitors.references).shape == (0, 13)
    renamed = frame.rename(columns={"event_timestamp": "applied_at"})
    assert list(history(visitors.feast, renamed)["ord_n"]) == [count, 0, 0]


def test_a_feature_service_with_an_alias_and_a_view_on_demand(visitors):
    feast = visitors.feast
    view = feast.get_feature_view("customers")

    @on_demand_feature_view(sources=[view[["ord_n"]]], schema=[Field(name="twice", dtype=Int64)])
    def derived(rows: pandas.DataFrame) -> pandas.DataFrame:
        return pandas.DataFrame({"twice": 2 * rows["ord_n"]})

    friend = view.with_name("friend").with_join_key_map({"cust_id": "friend_id"})
    service = FeatureService(
        name="pairs", features=[view.with_name("own")[["ord_n"]], friend[["ord_n"]]]
    )
    feast.apply([derived, service])
    frame = frame_of([7, 8], [START + timedelta(100)] * 2).assign(friend_id=[9, 7])
    got = history(feast, frame, service, full_feature_names=True)
    assert list(got["own__ord_n"]) == visitors.served([7, 8])["ord_n"]
    assert list(got["friend__ord_n"]) == visitors.served([9, 7])["ord_n"]
    assert list(history(feast, frame, ["derived:twice"])["twice"]) == list(2 * got["own__ord_n"])
    with pytest.raises(RuntimeError, match="feature service"):
        feast.get_online_features(service, {"cust_id": [7]})


def test_bad_requests_say_what_is_wrong(visitors):
    feast, frame = visitors.feast, frame_of([7], [START])
    for reason, entities in {
        "pandas frame": "select * from somewhere",
        'no column "cust_id"': frame.rename(columns={"cust_id": "customer"}),
        "holds numbers": frame_of([7], [1704067200]),
        "also a feature": frame.assign(ord_n=1),
    }.items():
        with pytest.raises(RequestError, match=reason):
            history(feast, entities)
    with pytest.raises(DataError, match="row 2"):
        history(feast, frame_of([7, 7], [START, None]))
    schema = [Field(name="ord_n", dtype=Int64)]
    feast.apply(FeatureView(name="others", entities=[feast.get_entity("cust_id")], schema=schema))
    with pytest.raises(RequestError, match="no feature view"):
        history(feast, frame, ["others:ord_n"])


def test_the_manual_s_repository(project):
    project.store = "shop.store"
    write_tables(project, {"rows": [{"id": 2, "k": 2}]})
    graph = events_graph("data/rows.csv", {}, "count(*) as count_30d", prefix="ord")
    graph["nodes"]["customers"] = graph["nodes"].pop("things") | {"prefix": "cust"}
    project.graph(
        graph | {"parent": "customers", "edges": [{"from": "customers.id", "to": "events.k"}]}
    )
    feast = open_feast(project, project.serve().url)
    declaration, use = blocks("docs/feast.md", "python")[:2]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project.folder)
        declared = runpy.run_path(project.write("features.py", declaration))
        feast.apply([each for each in declared.values() if isinstance(each, Entity | FeatureView)])
        results = runpy.run_path(project.write("use.py", use))
    assert results["served"]["ord_count_30d"] == list(results["training"]["ord_count_30d"]) == [1]


def test_the_rows_are_those_of_feast_s_own_join(project):
    """Of a table of versions with a key of two parts, in Feast's store on DuckDB."""
    chance = random.Random(3)

    def row(hour):
        key = {"shop": chance.choice(["a", "a|b"]), "id": chance.randrange(5)}
        return {**key, "event_timestamp": START + timedelta(hours=hour)}

    versions = [
        row(hour) | {"t_score": chance.choice([chance.random(), None])} for hour in range(60)
    ]
    write_tables(project, {"things": versions})
    pandas.DataFrame(versions).to_parquet(project.folder / "things.parquet")
    columns = {
        "shop": "string",
        "event_timestamp": "timestamp",
        "score": {"type": "float", "path": "t_score"},
    }
    graph = table_graph(
        "data/things.csv", columns, primary_key=["shop", "id"], version_key="event_timestamp"
    )
    project.graph(graph | {"closed": "right"})
    project.run("ingest")
    entities = [
        Entity(name="shop", value_type=ValueType.STRING),
        Entity(name="id", value_type=ValueType.INT64),
    ]
    fields = {"shop": String, "id": Int64, "t_score": Float64}
    view = FeatureView(
        name="things",
        entities=entities,
        schema=[Field(name=name, dtype=dtype) for name, dtype in fields.items()],
        source=FileSource(
            path=str(project.folder / "things.parquet"), timestamp_field="event_timestamp"
        ),
    )
    ours = open_feast(project)
    ours.apply([*entities, view])
    settings = {"project": ours.project, "registry": "registry.db", "offline_store": "duckdb"}
    theirs = FeatureStore(
        fs_yaml_file=project.write("duckdb.yaml", yaml.safe_dump(settings | {"provider": "local"})),
        repo_path=str(project.folder),
    )
    frame = pandas.DataFrame([row(chance.randrange(70)) | {"row": n} for n in range(500)])
    got, wanted = (
        history(feast, frame, ["things:t_score"], full_feature_names=True)
        for feast in (ours, theirs)
    )
    assert got["things__t_score"].nunique() > 10
    pandas.testing.assert_frame_equal(
        got, wanted.sort_values("row", ignore_index=True), check_dtype=False, check_exact=True
    )
    with pytest.raises(RequestError, match="nothing to materialize"):
        ours.materialize(START, START + timedelta(1))


@pytest.mark.parametrize("fault", ["slice", "expands", "event"])
def test_no_row_of_the_frame_is_lost_or_repeated(project, fault):
    project.write("rows.csv", "id,k,at\n1,1,2023-01-01\n2,1,2023-01-01\n")
    graph = table_graph("rows.csv", {"k": "int", "at": "timestamp"}, date_key="at")
    project.graph(graph)
    feast = open_feast(project)
    feast.apply(definitions(project.folder / "graph.yaml"))
    if fault == "expands":
        graph["nodes"]["more"] = {"source": "rows.csv", "prefix": "m", "static": True}
        graph["nodes"]["more"]["columns"] = {"k": "int"}
        graph["edges"] = [{"from": "things.id", "to": "more.k", "reduce": False}]
    project.graph(graph | {"grain": "event" if fault == "event" else "entity"})
    project.run("ingest", *(["--slice-keys", 1] if fault == "slice" else []))
    frame = pandas.DataFrame({"t_id": [1, 2], "event_timestamp": START})
    with pytest.raises(RequestError, match=fault):
        history(feast, frame, ["things:t_k"])
