"""An offline store for Feast, which computes its training sets along a spine.

offline_store:
  type: cutline.feast.CutlineOfflineStore
  store: shop.store
"""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy
import pandas
import pyarrow
from feast import Entity, FeatureView, Field, OnDemandFeatureView, RepoConfig, types
from feast.infra.offline_stores.offline_store import OfflineStore, RetrievalJob, RetrievalMetadata
from feast.infra.offline_stores.offline_utils import infer_event_timestamp_from_entity_df
from feast.repo_config import FeastConfigBaseModel

from cutline._description import Description, describe
from cutline._library import library
from cutline._options import PathLike, deadline
from cutline.errors import RequestError
from cutline.graph import Graph
from cutline.session import Session

_ROW_NUMBER = "(row)"
_TYPES = {
    "bool": types.Bool,
    "int": types.Int64,
    "float": types.Float64,
    "decimal": types.Float64,
    "string": types.String,
    "timestamp": types.UnixTimestamp,
    "map": types.Map,
}


def _feast_type(name: str) -> Any:
    if name.startswith("list of "):
        return types.Array(_feast_type(name.removeprefix("list of ")))
    return _TYPES[name.replace("(", " ").split()[0]]


def _refuse_events(plan: Description) -> None:
    if plan["grain"] == "event":
        raise RequestError(
            "Feast needs one row for each entity, and the graph has one for each event; use "
            "Session.export"
        )


def definitions(graph: Graph | PathLike) -> list[Any]:
    """An `Entity` for each part of the parent's key, and then the `FeatureView` of all features."""
    graph = graph if isinstance(graph, Graph) else Graph.load(graph)
    plan = describe(graph._handle)
    _refuse_events(plan)
    parent = plan["nodes"][0]
    schema = [
        Field(name=column["name"], dtype=_feast_type(column["type"]))
        for column in plan["outputs"][1:]
        if not column["label"]
    ]
    entities = [
        Entity(name=field.name, value_type=field.dtype.to_value_type())
        for field in schema[: len(parent["primary_key"])]
    ]
    return [*entities, FeatureView(name=parent["name"], entities=entities, schema=schema)]


def _replace_decimals(kind: pyarrow.DataType, new: pyarrow.DataType) -> pyarrow.DataType:
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(kind.key_type, _replace_decimals(kind.item_type, new))
    if pyarrow.types.is_list(kind):
        return pyarrow.list_(_replace_decimals(kind.value_type, new))
    return new if pyarrow.types.is_decimal(kind) else kind


def _without_empties(values: pyarrow.Array) -> pyarrow.Array:
    is_empty = numpy.diff(values.offsets) == 0
    return values.take(pyarrow.array(numpy.arange(len(values)), mask=is_empty))


def _as_served(values: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    """Feast's client gets a float for a decimal, and NULL for an empty list or map. A model must be
    trained on the same. Arrow finds the float that is nearest to a decimal only by way of text."""
    kind = values.type
    values = values.cast(_replace_decimals(kind, pyarrow.string()))
    values = values.cast(_replace_decimals(kind, pyarrow.float64()))
    if not pyarrow.types.is_nested(kind):
        return values
    return pyarrow.chunked_array(map(_without_empties, values.chunks), values.type)


def _in_utc(times: pandas.Series) -> pandas.Series:
    """To Feast a time with no zone is in UTC, whatever zone the graph has."""
    if len(times) > 0 and pandas.api.types.is_numeric_dtype(times.infer_objects()):
        raise RequestError(
            f"{times.name} holds numbers, whose unit is unknown; make them times with "
            "pandas.to_datetime(..., unit=...)"
        )
    return pandas.to_datetime(times, utc=True, format="ISO8601", cache=False)


@dataclass(frozen=True)
class _Export:
    """What is asked of one feature view. With an alias, the same view may be asked for twice."""

    view: str
    spine: pandas.DataFrame
    features: dict[str, str]  # By their references.

    def run(self, session: Session, role: str | None) -> dict[str, pyarrow.ChunkedArray]:
        names = list(self.features.values())
        table = session.export(spine=self.spine, columns=names, labels=False, role=role).to_arrow()
        if not numpy.array_equal(table[_ROW_NUMBER], self.spine[_ROW_NUMBER]):
            raise RequestError(
                "Feast needs one row for each row of entity_df, but the store's slice lacks some "
                "of its entities, or the graph expands its parent; use Session.export"
            )
        for name in set(names) - set(table.column_names):
            raise RequestError(
                f'case matters to Feast; write the feature "{name}" as the plan does'
            )
        return {reference: _as_served(table[name]) for reference, name in self.features.items()}


def _export_of(view: Any, references: list[str], frame: pandas.DataFrame, cuts: str) -> _Export:
    spine = {"cut_date": frame[cuts], _ROW_NUMBER: numpy.arange(len(frame))}
    for key in view.entity_columns:
        name = view.projection.join_key_map.get(key.name, key.name)
        if name not in frame:
            raise RequestError(f'entity_df has no column "{name}", a join key of {view.name}')
        spine[key.name] = frame[name]
    start = f"{view.projection.name_to_use()}:"
    features = {each: each.removeprefix(start) for each in references if each.startswith(start)}
    return _Export(view.name, pandas.DataFrame(spine), features)


def _check_views(session: Session, exports: list[_Export]) -> None:
    plan = describe(library.cutline_session_graph(session._handle))
    _refuse_events(plan)
    parent = plan["nodes"][0]["name"]
    for view in {export.view for export in exports} - {parent}:
        raise RequestError(
            f'the store has no feature view "{view}"; its only one is the graph\'s parent, {parent}'
        )


def _compute(config: Any, exports: list[_Export]) -> dict[str, pyarrow.ChunkedArray]:
    """Each reference's values. All come from one session, and so from one commit of a store."""
    settings = config.offline_store

    def located(path: str | None) -> Any:
        return path and (path if "://" in path else os.path.join(config.repo_path or "", path))

    with Session(
        located(settings.store),
        memory=settings.memory,
        max_age=settings.max_age,
        token_file=located(settings.token_file),
        tls_ca=located(settings.tls_ca),
    ) as session:
        _check_views(session, exports)
        columns = (export.run(session, settings.role) for export in exports)
        return {reference: values for each in columns for reference, values in each.items()}


@dataclass
class CutlineRetrievalJob(RetrievalJob):  # type: ignore[misc]
    """The entity frame's own columns, and then the features in the order that they were asked."""

    _entities: pyarrow.Table
    _names: dict[str, str]  # Of the result's columns, by reference.
    _compute: Callable[[], dict[str, pyarrow.ChunkedArray]]
    # Feast declares these three as properties.
    full_feature_names: bool = False
    on_demand_feature_views: Any = ()
    metadata: Any = None

    def _to_arrow_internal(self, timeout: int | None = None) -> pyarrow.Table:
        earlier = deadline.set(time.monotonic() + (timeout or math.inf))
        try:
            columns = self._compute()
        finally:
            deadline.reset(earlier)
        table = self._entities
        for reference, name in self._names.items():
            table = table.append_column(name, columns[reference])
        return table

    def _to_df_internal(self, timeout: int | None = None) -> pandas.DataFrame:
        return self._to_arrow_internal(timeout).to_pandas(maps_as_pydicts="strict")

    def to_df(self, validation_reference: Any = None, timeout: int | None = None) -> Any:
        """A map is a dict, as it is in a lookup."""
        return self.to_arrow(validation_reference, timeout).to_pandas(maps_as_pydicts="strict")

    def persist(self, *arguments: Any, **options: Any) -> None:
        raise RequestError("Cutline keeps no saved datasets; write to_arrow() to a file")


class CutlineOfflineStoreConfig(FeastConfigBaseModel):  # type: ignore[misc]
    """Paths are relative to the feature repository. `Session` describes the rest."""

    type: Literal["cutline.feast.CutlineOfflineStore"] = "cutline.feast.CutlineOfflineStore"
    store: str
    role: str | None = None
    memory: str | None = None
    max_age: str | float | None = None
    token_file: str | None = None
    tls_ca: str | None = None


class CutlineOfflineStore(OfflineStore):  # type: ignore[misc]
    @staticmethod
    def get_historical_features(
        config: RepoConfig,
        feature_views: list[FeatureView],
        feature_refs: list[str],
        entity_df: Any,
        registry: Any,
        project: str,
        full_feature_names: bool = False,
        **dates: Any,
    ) -> RetrievalJob:
        if not isinstance(entity_df, pandas.DataFrame):
            raise RequestError("give entity_df as a pandas frame of join keys and event_timestamp")
        frame = entity_df.reset_index(drop=True)
        cuts = infer_event_timestamp_from_entity_df(dict(frame.dtypes))
        frame[cuts] = _in_utc(frame[cuts])
        exports = [_export_of(view, feature_refs, frame, cuts) for view in feature_views]
        features = {ref: name for export in exports for ref, name in export.features.items()}
        names = {
            reference: reference.replace(":", "__", 1)
            if full_feature_names
            else features[reference]
            for reference in feature_refs
            if reference in features
        }
        for name in set(names.values()) & set(frame.columns):
            raise RequestError(
                f'entity_df has a column "{name}", which is also a feature; drop it, or rename it'
            )
        keys = [name for name in frame.columns if name != cuts]
        return CutlineRetrievalJob(
            pyarrow.Table.from_pandas(frame, preserve_index=False),
            names,
            partial(_compute, config, exports),
            full_feature_names,
            OnDemandFeatureView.get_requested_odfvs(feature_refs, project, registry),
            RetrievalMetadata(feature_refs, keys, frame[cuts].min(), frame[cuts].max()),
        )

    @staticmethod
    def pull_latest_from_table_or_query(*arguments: Any, **options: Any) -> RetrievalJob:
        raise RequestError(
            "there is nothing to materialize, since `cutline run` serves the features; give its "
            "address as the path of a remote online store"
        )

    # Feast materializes by either of the two.
    pull_all_from_table_or_query = pull_latest_from_table_or_query
