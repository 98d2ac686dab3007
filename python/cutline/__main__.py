"""The `cutline` command, which is the C library's own, but for `tune`."""

import ctypes
import logging
import os
import sys

from cutline import _vocabulary
from cutline._connectors.registration import running
from cutline._library import library
from cutline._tuning import command


def _run(words: list[str]) -> int:
    if words[1:2] == ["tune"] or words[1:] == ["help", "tune"]:
        _vocabulary.use_flags()
        return command.main(words[2:] if words[1] == "tune" else ["--help"])
    arguments = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
    return int(library.cutline_main(len(words), arguments))


def main() -> int:
    logging.disable()  # A driver's log may quote a secret.
    _vocabulary.is_command_line = True
    status = _run(sys.argv)
    if running:  # Python cannot shut down safely under a driver that is still waiting.
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)
        os._exit(status)
    return status


if __name__ == "__main__":
    sys.exit(main())
