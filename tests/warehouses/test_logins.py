"""Addresses, and where credentials come from and never go."""

import sys

import pytest
import redshift_connector

from cutline.errors import RequestError, SurroundingsError
from tests.support.program import table_graph
from tests.warehouses.warehouse import ONE_SERVER, connector_of
from tools.postgres import PASSWORD, USER

pytestmark = ONE_SERVER


@pytest.mark.parametrize(
    ("uri", "advice"),
    [
        ("postgresql://127.0.0.1?table=t", "HOST/DATABASE"),
        ("postgresql://127.0.0.1/db/public?table=t", "HOST/DATABASE"),
        ("postgresql://127.0.0.1/db?tabel=t", "there are schema, table"),
        ("postgresql://127.0.0.1/db?table=t&cursor=", '"cursor" is empty'),
        ("snowflake://acme/db?format=csv", "format is relational"),
        ("snowflake:///db", "ACCOUNT/DATABASE"),
        ("redshift://127.0.0.1/db?sslmode=require", "verify-full, verify-ca, disable"),
        ("redshift://127.0.0.1/db?auth=okta", "auth=iam"),
        ("databricks://token:x@127.0.0.1/main", "DATABRICKS_TOKEN"),
    ],
)
def test_a_bad_address_is_refused_with_advice(open_warehouse, uri, advice):
    with pytest.raises(RequestError, match=advice):
        connector_of(uri).tables()


def test_a_schema_is_no_source(postgres):
    with pytest.raises(RequestError, match="add table=NAME"):
        postgres.reader(None, ["id"]).read()
    with pytest.raises(SurroundingsError, match="has no tables"):
        postgres.connector().tables()


def test_a_missing_driver_is_named_with_its_install(warehouse, monkeypatch):
    drivers = ["adbc_driver_postgresql.dbapi", "redshift_connector", "databricks.sql"]
    for name in [*drivers, "snowflake.connector"]:
        monkeypatch.setitem(sys.modules, name, None)
    extra = warehouse.scheme.removesuffix("ql")
    with pytest.raises(RequestError, match=rf"pip install 'cutline\[{extra}\]'"):
        warehouse.connector().tables()


def test_no_password_reaches_the_store_or_an_error(warehouse, monkeypatch):
    warehouse.run("create table t as select 1 as id")
    graph = table_graph(warehouse.uri("t", cursor="id"), {})
    assert warehouse.snapshot(graph) == {1: []}
    stored = b"".join(path.read_bytes() for path in warehouse.folder.rglob("*") if path.is_file())
    assert b"more_sum" in stored and PASSWORD.encode() not in stored

    for name in ("PGPASSWORD", "SNOWFLAKE_PASSWORD", "DATABRICKS_TOKEN"):
        monkeypatch.setenv(name, "a-wrong-secret")
    with pytest.raises(SurroundingsError, match="password") as refusal:
        warehouse.snapshot(graph)
    assert "a-wrong-secret" not in str(refusal.value)


def test_a_variable_may_hold_an_address_with_options(postgres, monkeypatch):
    postgres.run("create table t as select 1 as id")
    monkeypatch.setenv("DATABASE_URL", postgres.uri())
    with pytest.raises(RequestError, match=r"write \$\{NAME\}&table"):
        postgres.snapshot(table_graph("${DATABASE_URL}?table=t", {}))
    assert postgres.snapshot(table_graph("${DATABASE_URL}&table=t", {})) == {1: []}


@pytest.mark.parametrize("password", ["hunter?x=2", "hunter?2"])
def test_a_password_with_a_question_mark_is_not_stored_or_shown(postgres, password):
    source = postgres.uri("t").replace("//", f"//{USER}:{password}@")
    with pytest.raises(RequestError, match=r"\$\{") as refusal:
        postgres.snapshot(table_graph(source, {}))
    assert "hunter" not in str(refusal.value) and not (postgres.folder / "store").exists()


def test_postgres_reads_its_password_file(postgres, monkeypatch, tmp_path):
    postgres.run("create table t as select 1 as id")
    (tmp_path / "pgpass").write_text(f"127.0.0.1:*:*:{USER}:{PASSWORD}\n")
    (tmp_path / "pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    monkeypatch.delenv("PGPASSWORD")
    assert postgres.reader("t", ["id"]).read() == [(1,)]
    with pytest.raises(SurroundingsError, match="SSL was required"):
        postgres.reader("t", ["id"], sslmode="require").read()


def test_redshift_wants_tls_unless_told_otherwise(open_warehouse, server):
    with pytest.raises(SurroundingsError, match="Server refuses SSL"):
        connector_of(f"redshift://127.0.0.1:{server.port}/postgres").tables()


@pytest.mark.parametrize(
    ("host", "wanted"),
    [
        ("ann@shop.c1.us-east-1.redshift.amazonaws.com", ("shop", "ann", False)),
        ("shop.c1.us-east-1.redshift.amazonaws.com", ("shop", None, True)),
        ("shop.123.us-east-1.redshift-serverless.amazonaws.com", (None, None, False)),
    ],
)
def test_redshift_s_driver_takes_an_iam_login(open_warehouse, monkeypatch, host, wanted):
    def stop_before_asking_aws(login):
        assert (login.cluster_identifier, login.db_user, login.group_federation) == wanted
        raise RuntimeError(f"would ask {login.region}")

    monkeypatch.delenv("PGUSER")
    monkeypatch.setattr(redshift_connector.IamHelper, "set_iam_credentials", stop_before_asking_aws)
    with pytest.raises(SurroundingsError, match=r"^would ask us-east-1$"):
        connector_of(f"redshift://{host}/dev?auth=iam").tables()


def test_snowflake_takes_the_address_and_then_a_connection_or_variables(
    open_warehouse, monkeypatch
):
    snowflake = open_warehouse("snowflake")

    def login(**options):
        snowflake.connector(**options).connect().close()
        names = ("account", "connection_name", "user", "role", "authenticator")
        return [snowflake.logins[-1].get(name) for name in names]

    monkeypatch.setenv("SNOWFLAKE_ROLE", "wide")
    assert login(role="narrow") == ["acme-one", None, USER, "narrow", None]
    assert login(connection="night") == ["acme-one", "night", None, None, None]
    monkeypatch.delenv("SNOWFLAKE_PASSWORD")
    assert login() == ["acme-one", "usual", USER, "wide", None]
    monkeypatch.setenv("SNOWFLAKE_PRIVATE_KEY_FILE", "key.p8")
    assert login() == ["acme-one", None, USER, "wide", "SNOWFLAKE_JWT"]


def test_a_databricks_session_is_strict_whatever_the_workspace_s_default(open_warehouse):
    databricks = open_warehouse("databricks")
    databricks.connector().connect().close()
    assert databricks.logins[-1]["session_configuration"]["ANSI_MODE"] == "TRUE"


def test_databricks_needs_a_sql_warehouse(open_warehouse, monkeypatch):
    databricks = open_warehouse("databricks")
    monkeypatch.delenv("DATABRICKS_HTTP_PATH")
    with pytest.raises(RequestError, match="add http_path="):
        databricks.connector().tables()
    databricks.connector(http_path="/sql/2").connect().close()
    assert databricks.logins[-1].items() >= {"http_path": "/sql/2", "catalog": "postgres"}.items()
