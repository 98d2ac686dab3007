"""The `cutline` command, which is the C library's own."""

import ctypes
import logging
import os
import sys

from cutline import _vocabulary
from cutline._connectors.registration import running
from cutline._library import library


def main() -> int:
    logging.disable()  # A driver's log may quote a secret.
    _vocabulary.is_command_line = True
    arguments = (ctypes.c_char_p * len(sys.argv))(*map(os.fsencode, sys.argv))
    status = int(library.cutline_main(len(sys.argv), arguments))
    if running:  # Python cannot shut down safely under a driver that is still waiting.
        ctypes.CDLL(None).fflush(None)
        os._exit(status)
    return status


if __name__ == "__main__":
    sys.exit(main())
