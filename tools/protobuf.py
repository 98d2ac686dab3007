"""Message classes for a .proto file's text, made by protoc, for Confluent's serializer to take."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from confluent_kafka.schema_registry.confluent import meta_pb2
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.type import date_pb2, money_pb2


def _known_files() -> bytes:
    known = descriptor_pb2.FileDescriptorSet()
    for module in (meta_pb2, decimal_pb2, date_pb2, money_pb2):
        module.DESCRIPTOR.CopyToProto(known.file.add())
    return bytes(known.SerializeToString())


def compile_proto(text: str, imports: dict[str, str] | None = None) -> Callable[[str], Any]:
    """Returns what gives a message's class by its full name. `imports` are texts by file name."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in {"main.proto": text, **(imports or {})}.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(content)
        (folder / "known").write_bytes(_known_files())
        flags = ["-I.", "--descriptor_set_in=known", "--include_imports", "-oall"]
        subprocess.run(["protoc", *flags, "main.proto"], cwd=folder, check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString((folder / "all").read_bytes())
    pool = descriptor_pool.DescriptorPool()
    for each in files.file:
        pool.Add(each)
    return lambda message: message_factory.GetMessageClass(pool.FindMessageTypeByName(message))
