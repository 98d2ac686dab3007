"""The C library's symbols. One may be added to symbols.txt, but none may go."""

import re
import subprocess

from tests.support.program import ROOT

SYMBOLS = (ROOT / "tests/compatibility/symbols.txt").read_text().split()


def test_the_library_exports_these_symbols_and_no_others():
    listing = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", ROOT / "build/libcutline.so.0"], text=True
    )
    assert sorted(line.split()[-1] for line in listing.splitlines()) == SYMBOLS


def test_the_header_declares_the_same():
    header = (ROOT / "api/cutline.h").read_text()
    assert sorted(re.findall(r"^CUTLINE_API [^(]*?(\w+)\(", header, re.MULTILINE)) == SYMBOLS
