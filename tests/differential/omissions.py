"""Settings that a first ingest leaves out. It must name the setting, or store nothing wrong."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.differential.node import Node


@dataclass
class Omission:
    node: Node
    setting: str
    remove: Callable  # From the node's section.
    must_stop: bool = False

    def is_named_in(self, message):
        """A record that lacks a key is a bad one, whatever other fields it has. And a first row
        with a stray quote is a broken header, where one is expected."""
        other = {"path": "key is NULL", "header": ":1: a quote is"}.get(self.setting, self.setting)
        return self.setting in message or other in message


def without_option(name, source):
    if isinstance(source, list):
        return [without_option(name, each) for each in source]
    if isinstance(source, dict):
        return {**source, "uri": without_option(name, source["uri"])}
    return re.sub(rf"(?<=[?&]){name}=\w+&?", "", source).rstrip("?&")


def remove_option(name, section):
    section["source"] = without_option(name, section["source"])


def remove_optional(name, section):
    del section["columns"][name]["optional"]


def remove_new_path(name, section):
    section["columns"][name]["path"] = section["columns"][name]["path"][1]


def list_omissions(model, source):
    node, reading = source.node, source.reading
    if node.is_static:
        has_known_time = any(
            step.has_many_rows() and (step.has_times() or step.borrows_date) for step in node.path()
        )
        must_stop = model.needs_static(node) and not has_known_time
        yield Omission(node, "static", lambda each: each.pop("static"), must_stop)
    for name in ("decimal", "header", "short_rows"):
        if name in reading.options:
            yield Omission(node, name, partial(remove_option, name))
    for name, each in reading.fields.items():
        if "optional" in each.settings:
            is_absent = source.counts[0] > 0 and name not in reading.written
            yield Omission(node, "optional", partial(remove_optional, each.name), is_absent)
        if len(each.paths()) > 1:
            yield Omission(node, "path", partial(remove_new_path, each.name))
