"""The wheel of `./dev wheel`, on a system without Debian's libraries, zones or certificates."""

import re
import ssl
import subprocess
import zipfile

import httpx
import pyarrow.parquet
import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from tests.kafka.conftest import Topic
from tests.support import bare_system
from tests.support.program import ROOT, events_graph, table_graph
from tools.broker import PASSWORD, USER, Broker
from tools.certificate import make_certificate
from tools.registry import Registry
from tools.service import eventually
from tools.token_server import TokenServer

pytestmark = pytest.mark.peers

OAUTH_SETTINGS = """\
sasl.enabled.mechanisms=SCRAM-SHA-256,OAUTHBEARER
sasl.oauthbearer.jwks.endpoint.url={keys}
sasl.oauthbearer.expected.audience={audience}
listener.name.sasl_ssl.oauthbearer.sasl.server.callback.handler.class=\
org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
unsecuredLoginStringClaim_sub="broker";
"""
DEBIANS_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
RED_HATS_AUTHORITIES = "/etc/pki/tls/certs/ca-bundle.crt"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    bare_system.install_wheel(folder)
    return folder


@pytest.fixture
def bare(project, environment):
    bare_system.enter(project, environment)
    return project


@pytest.fixture(scope="module")
def https(tmp_path_factory):
    """The certificate of the token server and the registry, and the same with its key."""
    return make_certificate(tmp_path_factory.mktemp("https"))


@pytest.fixture(scope="module")
def tokens(https):
    with TokenServer(https[1]) as running:
        yield running


@pytest.fixture(scope="module")
def broker(tokens, tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys") / "keys.json"
    keys.write_text(tokens.key_set())
    settings = OAUTH_SETTINGS.format(keys=keys.as_uri(), audience=tokens.AUDIENCE)
    with pytest.MonkeyPatch.context() as patch:
        allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys.as_uri()}"
        patch.setenv("JDK_JAVA_OPTIONS", allowed)
        with Broker(settings=settings) as running:
            yield running


def test_each_bundled_library_has_its_licence():
    [path] = (ROOT / "dist").glob("cutline-*-py3-none-manylinux_*.whl")
    with zipfile.ZipFile(path) as wheel:
        sizes = {each.filename: each.file_size for each in wheel.infolist() if not each.is_dir()}
        [index] = [name for name in sizes if name.endswith("/licenses/bundled/README.txt")]
        packages = dict(re.findall(r"^(cutline.libs/\S+): (\S+)", wheel.read(index).decode(), re.M))
    assert packages.keys() == {name for name in sizes if name.startswith("cutline.libs/")}
    assert "librdkafka" in packages.values()
    for package in packages.values():
        folder = index.replace("README.txt", f"{package}/")
        assert sum(size for name, size in sizes.items() if name.startswith(folder)) > 400, package


def test_the_demo_runs(bare):
    done = subprocess.run([bare.program, "demo"], capture_output=True, text=True)
    assert done.returncode == 0 and "churned" in done.stdout, done.stderr


def test_parquet_is_read_and_written_as_duckdb_would(project, shop, environment):
    shop.sql(f"copy (from '{project.folder}/orders.csv') to '{project.folder}/orders.parquet'")
    project.graph(
        (project.folder / "graph.yaml").read_text().replace("orders.csv", "orders.parquet")
    )
    bare_system.enter(project, environment, bare_system.FOR_CONNECTORS)
    project.store = "again"
    project.run("ingest")
    project.run("export", "-o", "out.parquet")
    written = pyarrow.parquet.read_table(project.folder / "out.parquet").to_pydict()
    assert (
        sorted(zip(written["cust_id"], written["ord_n"], strict=True))
        == shop.sql("select cust_id, ord_n from features order by 1").fetchall()
    )


def test_time_zones_and_archives_need_nothing_of_the_system(bare):
    with zipfile.ZipFile(bare.folder / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", "id,at\n1,2024-07-01 06:00\n")
    bare.graph(table_graph("t.zip", {"at": "timestamp"}, timezone="America/Mexico_City"))
    assert bare.snapshot() == {1: ["2024-07-01T12:00:00Z"]}
    assert "install its package, graphviz" in bare.refusal("plan", "--format", "svg")


def count_securely(project, topic, **settings):
    topic.send({"k": 1, "x": 2}, {"k": 1, "x": 3})
    source = f"kafka://{topic.broker.secure_address}/{topic.name}"
    settings = {name.replace("_", "."): value for name, value in settings.items()}
    kafka = {"security.protocol": "sasl_ssl", **settings}
    project.graph(events_graph(source, {"x": "int"}, "sum(x) as x", kafka=kafka))


def trust(project, environment, path, *certificates):
    bundle = project.write("authorities", "".join(each.read_text() for each in certificates))
    bare_system.enter(project, environment, {path: bundle})


def test_scram_logs_in_to_a_broker_that_the_system_trusts(bare, environment, topic, broker):
    how = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096)
    upsertion = UserScramCredentialUpsertion(USER, how, PASSWORD.encode())
    broker.admin.alter_user_scram_credentials([upsertion])[USER].result()
    eventually(lambda: USER in broker.admin.describe_user_scram_credentials().result())
    count_securely(
        bare, topic, sasl_mechanism="SCRAM-SHA-256", sasl_username=USER, sasl_password="${SECRET}"
    )
    bare.variables = {"SECRET": PASSWORD}
    assert "certificate verify failed" in bare.refusal("ingest")
    trust(bare, environment, DEBIANS_AUTHORITIES, broker.certificate)
    assert bare.snapshot() == {1: [5]}
    bare.variables = {"SECRET": "wrong"}
    assert "Authentication failed" in bare.refusal("ingest")


def test_oauth_logs_in_with_a_token_from_https(bare, environment, topic, broker, tokens, https):
    count_securely(
        bare,
        topic,
        sasl_mechanism="OAUTHBEARER",
        sasl_oauthbearer_method="oidc",
        sasl_oauthbearer_token_endpoint_url=f"{tokens.url}/token",
        sasl_oauthbearer_client_id=tokens.CLIENT,
        sasl_oauthbearer_client_secret="${SECRET}",
    )
    trust(bare, environment, RED_HATS_AUTHORITIES, broker.certificate, https[0])
    bare.variables = {"SECRET": "wrong"}
    assert "token" in bare.refusal("ingest") and tokens.forms == []
    bare.variables = {"SECRET": tokens.SECRET}
    assert bare.snapshot() == {1: [5]} and tokens.forms != []


def test_a_registry_that_the_system_trusts_is_read(bare, environment, topic, https):
    fields = [{"name": name, "type": "long"} for name in ("k", "x")]
    with Registry(server_pem=https[1]) as registry:
        schema = {"type": "record", "name": "event", "fields": fields}
        serialize = topic.serializer(registry, schema, settings={"ssl.ca.location": str(https[0])})
        topic.send(serialize({"k": 1, "x": 7}))
        bare.graph(
            events_graph(topic.source, {"x": "int"}, "sum(x) as x", registry={"url": registry.url})
        )
        trust(bare, environment, RED_HATS_AUTHORITIES, topic.broker.certificate)
        assert "certificate" in bare.refusal("ingest")
        trust(bare, environment, RED_HATS_AUTHORITIES, https[0])
        assert bare.snapshot() == {1: [7]}


def test_the_compose_file_s_graph_is_served_over_tls(bare, broker, https):
    Topic(broker, "orders").create().send(
        {"customer_id": 1, "amount": 2.5, "placed_at": "2025-01-01"}
    )
    bare.graph((ROOT / "examples/compose/graph.yaml").read_text())
    bare.variables = {"BROKER": broker.address}
    bare.write("server.pem", https[1].read_text())
    service = bare.serve("--tls-cert", "server.pem", "--tls-key", "server.pem")
    with httpx.Client(
        verify=ssl.create_default_context(cafile=https[0]), trust_env=False
    ) as client:
        [row] = client.get(f"{service.url}/v1/features?key=1&cut=2025-01-02").json()["rows"]
        assert (row["ord_count_1h"], row["ord_spend_30d"]) == (0, 2.5)
        assert "<script" in client.get(service.url).text
    service.kill()  # bwrap passes no signal on.
