"""A request, as the JSON that the library reads."""

import json
import math
from collections.abc import Mapping
from datetime import date
from typing import Any


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    # These are how pandas says that a value is missing.
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, date):
        return value.isoformat()
    if type(value).__name__ == "datetime64":
        return _plain(value.astype("datetime64[us]").item())
    return _plain(value.item()) if hasattr(value, "item") else value


def row_text(row: Any) -> str:
    """`row` is a mapping, a pandas Series or a named tuple."""
    if hasattr(row, "_asdict"):
        row = row._asdict()
    return json.dumps(_plain(dict(row)), default=str)
