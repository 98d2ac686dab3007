"""Event-time features and labels, exact at any cut date.

graph = cutline.Graph.load("graph.yaml")
graph.ingest("shop.store")
with cutline.Session("shop.store") as session:
    training = session.export(cut="2025-01-01").to_pandas()
"""

from cutline import _vocabulary
from cutline._connectors.registration import register as _register
from cutline._library import library as _library
from cutline._magic import load_ipython_extension as load_ipython_extension
from cutline._tuning.report import Tuning
from cutline.discovery import discover
from cutline.errors import (
    CancelledError,
    CorruptStoreError,
    CutlineError,
    CutlineWarning,
    DataError,
    RequestError,
    SurroundingsError,
)
from cutline.graph import Graph, IngestTotals
from cutline.result import Result
from cutline.session import Session
from cutline.slices import EntityFilter, EntityPercentFilter
from cutline.tuning import tune

__version__: str = _library.cutline_version().decode()
_register()
_vocabulary.register()

__all__ = [
    "CancelledError",
    "CorruptStoreError",
    "CutlineError",
    "CutlineWarning",
    "DataError",
    "EntityFilter",
    "EntityPercentFilter",
    "Graph",
    "IngestTotals",
    "RequestError",
    "Result",
    "Session",
    "SurroundingsError",
    "Tuning",
    "discover",
    "tune",
]
