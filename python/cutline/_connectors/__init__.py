"""Lakes and warehouses. Nothing here imports pyarrow or a driver until an address needs it."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cutline._connectors.connector import Address, Connector

# A path goes by its format, and any other address by its scheme.
CLASSES = {
    "parquet": "files.Files",
    "arrow": "files.Files",
    "s3": "files.Files",
    "delta": "delta.Delta",
    "iceberg": "iceberg.Iceberg",
    "postgresql": "postgres.Postgres",
    "postgres": "postgres.Postgres",
    "redshift": "redshift.Redshift",
    "snowflake": "snowflake.Snowflake",
    "databricks": "databricks.Databricks",
    "sqlite": "sqlite.Sqlite",
    "duckdb": "duckdb.DuckDb",
    "frames": "frames.Frames",
}


def _kind_of(address: "Address") -> str:
    from cutline._connectors.database_files import database_format_of

    if address.scheme in ("", "s3") and address.options.get("format") == "delta":
        return "delta"
    return address.scheme or database_format_of(address) or "parquet"


def connect(address: "Address") -> "Connector":
    module, name = CLASSES[_kind_of(address)].split(".")
    connector: Connector = getattr(importlib.import_module(f"{__name__}.{module}"), name)(address)
    return connector
