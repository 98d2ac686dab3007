"""The `cutline` command, which is the C library's own."""

import ctypes
import os
import sys

from cutline._library import library


def main() -> int:
    arguments = (ctypes.c_char_p * len(sys.argv))(*map(os.fsencode, sys.argv))
    return int(library.cutline_main(len(sys.argv), arguments))


if __name__ == "__main__":
    sys.exit(main())
