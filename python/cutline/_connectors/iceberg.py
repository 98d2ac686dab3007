"""Iceberg tables of a REST catalog. pyiceberg says which files make up a snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cutline._connectors import extras
from cutline._connectors.connector import Connector, Piece, Reading, Table
from cutline._connectors.lake.binary import with_binary_option
from cutline._connectors.lake.storage import s3_settings
from cutline._connectors.lake.table_reading import TableReading
from cutline._connectors.options import S3_OPTIONS, allow_options, choose, keeps_removed
from cutline.errors import CutlineError, RequestError, SurroundingsError

OPTIONS = ("warehouse", "schema", "table", "catalog", "tls", "on_removal", "binary", *S3_OPTIONS)
SECRET_WORDS = ("token", "credential", "secret", "password")


def _secrets(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _secrets(value)
        elif any(word in name for word in SECRET_WORDS):
            yield from str(value).replace(":", " ").split()


class Iceberg(Connector):
    def _settings(self) -> tuple[str, dict[str, Any]]:
        """pyiceberg's own for the catalog of that name, under those that the address gives."""
        address = self.address
        allow_options(address, OPTIONS)
        if not address.host or "@" in address.host or "schema" not in address.options:
            raise RequestError(
                "an Iceberg address is iceberg://HOST/PATH?warehouse=NAME&schema=NAMESPACE&table="
                "NAME, and credentials are pyiceberg's, such as PYICEBERG_CATALOG__DEFAULT__TOKEN"
            )
        config = extras.require("pyiceberg.utils.config", "iceberg").Config()
        name = address.options.get("catalog", config.get_default_catalog_name())
        usual = config.get_catalog_config(name)
        if usual is None and "catalog" in address.options:
            raise RequestError(f'pyiceberg has no settings for the catalog "{name}"; add them')
        scheme = "http" if choose(address, "tls", ("on", "off")) == "off" else "https"
        s3 = {f"s3.{key}": value for key, value in s3_settings(address).items()}
        if "s3.endpoint" in s3:
            s3.setdefault("s3.region", "us-east-1")  # Else pyiceberg asks Amazon for it.
        given = {f"s3.{key}": address.options[key] for key in S3_OPTIONS if key in address.options}
        if "warehouse" in address.options:
            given["warehouse"] = address.options["warehouse"]
        given["uri"] = f"{scheme}://{address.host}/{address.path}".rstrip("/")
        given["py-io-impl"] = "pyiceberg.io.pyarrow.PyArrowFileIO"
        return name, s3 | (usual or {}) | given

    @contextmanager
    def _catalog(self) -> Iterator[Any]:
        name, settings = self._settings()
        rest = extras.require("pyiceberg.catalog.rest", "iceberg")
        faults = extras.require("pyiceberg.exceptions", "iceberg")
        try:
            yield rest.RestCatalog(name, **settings)
        except CutlineError:
            raise
        except (faults.NoSuchTableError, faults.NoSuchNamespaceError):
            raise SurroundingsError(
                f"the catalog has no {'.'.join(self._identifier())}; check the warehouse, the "
                "schema and the table, and that you may read it"
            ) from None
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            for secret in _secrets(settings):
                message = message.replace(secret, "***")
            raise SurroundingsError(f"cannot read from {settings['uri']}: {message}") from None

    def _identifier(self) -> tuple[str, ...]:
        options = self.address.options
        return (*options["schema"].split("."), *([options["table"]] if "table" in options else []))

    def read(self, reading: Reading) -> Iterator[Piece]:
        with self._catalog() as catalog:
            if "table" not in self.address.options:
                raise RequestError(f"{self.address.shown} is a namespace; add &table=NAME")
            # It imports pyiceberg, which is now known to be there.
            from cutline._connectors.lake.iceberg_log import IcebergLog

            log = IcebergLog(catalog.load_table(self._identifier()))
            table = TableReading(log, reading, keeps_removed(self.address))
            yield from with_binary_option(self.address, table.pieces())

    def tables(self) -> list[Table] | None:
        if "table" in self.address.options:
            return None
        with self._catalog() as catalog:
            tables = []
            for identifier in sorted(catalog.list_tables(self._identifier())):
                schema = catalog.load_table(identifier).schema()
                key = [schema.find_column_name(number) for number in schema.identifier_field_ids]
                tables.append(Table(identifier[-1], {"table": identifier[-1]}, key))
            return tables
