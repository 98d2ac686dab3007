"""The `%%cutline` cell magic, after `%load_ext cutline`."""

import argparse
import shlex
from typing import Any, NoReturn

from cutline.errors import RequestError
from cutline.session import Session


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"{message}\n{self.format_usage()}")


def _parse(line: str) -> argparse.Namespace:
    parser = _Parser(prog="%%cutline", add_help=False)
    parser.add_argument("session", nargs="?")
    parser.add_argument("--cut")
    parser.add_argument("--history", action="store_true")
    parser.add_argument("--changed-since")
    parser.add_argument("--complete-until")
    parser.add_argument("--into", metavar="VARIABLE")
    return parser.parse_args(shlex.split(line))


def _find_session(variables: dict[str, Any], name: str | None) -> Session:
    chosen = [variables.get(name)] if name else list(variables.values())
    sessions = {value for value in chosen if isinstance(value, Session)}
    if len(sessions) != 1:
        raise RequestError("name the variable that holds your Session, as in `%%cutline session`")
    return sessions.pop()


def load_ipython_extension(shell: Any) -> None:
    def cutline(line: str, cell: str) -> Any:
        """Runs the cell as a query, with the session's default slice, and gives a data frame."""
        given = _parse(line)
        session = _find_session(shell.user_ns, given.session)
        frame = session.query(
            cell,
            given.cut,
            history=given.history,
            changed_since=given.changed_since,
            complete_until=given.complete_until,
        ).to_pandas()
        if given.into:
            shell.user_ns[given.into] = frame
        return frame

    shell.register_magic_function(cutline, "cell")
