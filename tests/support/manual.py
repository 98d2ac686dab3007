"""Reads the manual's pages."""

import re

from tests.support.program import ROOT


def blocks(page, language):
    """The text of each fenced block of that language. page is relative to the repository."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
