"""Where files lie: on this machine, or in an S3 bucket."""

import atexit
import configparser
import os
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from cutline._connectors.connector import Address
from cutline._connectors.registration import running
from cutline.errors import RequestError


@atexit.register
def _leave_running_requests() -> None:
    """pyarrow's own handler, which comes after this one, would wait for each to end."""
    if running:
        atexit.unregister(fs.ensure_s3_finalized)


def _profile() -> Mapping[str, str]:
    config = configparser.RawConfigParser(strict=False)
    config.read(os.path.expanduser(os.environ.get("AWS_CONFIG_FILE", "~/.aws/config")))
    name = os.environ.get("AWS_PROFILE", "default")
    section = name if name == "default" else f"profile {name}"
    return config[section] if config.has_section(section) else {}


def s3_settings(address: Address) -> dict[str, str]:
    """Those of S3_OPTIONS that are set, in AWS's order. Each library finds credentials itself."""
    options, variables, profile = address.options, os.environ, _profile()
    settings = {
        "endpoint": options.get("endpoint")
        or variables.get("AWS_ENDPOINT_URL_S3")
        or variables.get("AWS_ENDPOINT_URL")
        or profile.get("endpoint_url"),
        "region": options.get("region")
        or variables.get("AWS_REGION")
        or variables.get("AWS_DEFAULT_REGION")
        or profile.get("region"),
    }
    return {name: value for name, value in settings.items() if value}


def _open_s3(address: Address) -> fs.FileSystem:
    if not address.host or "@" in address.host or ":" in address.host:
        raise RequestError(
            "an S3 address is s3://BUCKET/PATH; give a server as ?endpoint=URL, and credentials "
            "as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or in a profile"
        )
    settings = s3_settings(address)
    # Parts that are sent in the background would wait in memory, without bound.
    return fs.S3FileSystem(
        endpoint_override=settings.get("endpoint"),
        region=settings.get("region"),
        background_writes=False,
    )


class Storage:
    """A name is as a user writes it: a path from the graph's folder, or an s3:// address."""

    def __init__(self, address: Address) -> None:
        self.is_local = address.scheme != "s3"
        self.system = fs.LocalFileSystem() if self.is_local else _open_s3(address)
        self._folder = Path(address.folder).absolute()
        if self.is_local:
            self.root = str(Path(address.path))
        else:
            self.root = f"s3://{address.host}/{address.path}".rstrip("/")
        if "table" in address.options:
            self.root = joined(self.root, address.options["table"])

    def path(self, name: str) -> str:
        """As `system` takes it."""
        return str(self._folder / name) if self.is_local else name.partition("://")[2]

    def open(self, name: str) -> pa.NativeFile:
        return self.system.open_input_file(self.path(name))

    def about(self, name: str) -> fs.FileInfo:
        return self.system.get_file_info(self.path(name))

    def within(self, name: str, deep: bool = False) -> list[tuple[str, fs.FileInfo]]:
        """What a folder holds, by names relative to it."""
        path = self.path(name).rstrip("/")
        selector = fs.FileSelector(path or "/", allow_not_found=True, recursive=deep)
        return [(each.path[len(path) + 1 :], each) for each in self.system.get_file_info(selector)]


def joined(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder.removesuffix('/')}/{name}"
