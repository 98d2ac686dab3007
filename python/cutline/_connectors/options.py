"""The options of an address."""

from collections.abc import Collection

from cutline._connectors.connector import Address
from cutline.errors import RequestError

S3_OPTIONS = ("endpoint", "region")


def allow_options(address: Address, names: Collection[str]) -> None:
    for name in address.options:
        if name not in names:
            raise RequestError(
                f'{address.shown} cannot have the option "{name}"; it takes {", ".join(names)}'
            )


def choose(address: Address, name: str, choices: Collection[str]) -> str | None:
    value = address.options.get(name)
    if value is not None and value not in choices:
        raise RequestError(f'{address.shown}: {name} is one of {", ".join(choices)}, not "{value}"')
    return value


def keeps_removed(address: Address) -> bool:
    return choose(address, "on_removal", ("keep",)) == "keep"
