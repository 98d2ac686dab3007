"""Graphs with their tables and the rows that they must give, to run from any kind of source.

They are those of the folder that CUTLINE_CASES names, or else a few seeded ones. There, a case is
a folder with graph.yaml, case.json (the arguments of ingest and export) and expected.csv.
"""

import copy
import csv
import io
import json
import os
import random
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import yaml

import cutline
from tests.differential.model import Model
from tests.differential.oracle import ARROW_TYPES, Oracle
from tests.differential.records import csv_line, draw_records, draw_time
from tests.support.program import is_same

FOLDER = os.environ.get("CUTLINE_CASES") and Path(os.environ["CUTLINE_CASES"]).resolve()
NAMES = (
    sorted(str(path.parent.relative_to(FOLDER)) for path in FOLDER.rglob("expected.csv"))
    if FOLDER
    else [f"seed/{seed}" for seed in range(4)]
)
POSITION = "source_row"
TYPES = {**ARROW_TYPES, "timestamp": pa.timestamp("us", "UTC")}
UNITS = {"s": 10**6, "ms": 1000, "us": 1}
KEYWORDS = {"--from": "start", "--to": "end", "--every": "every", "--spine": "spine"}


@dataclass
class Case:
    name: str
    graph: dict  # Its sources are absent, or CSV files by their whole paths.
    tables: dict  # By node: its declared columns, typed, and POSITION, which counts from 1.
    ingest: list  # Arguments.
    export: list
    expected: bytes | list  # CSV, or rows.
    tolerance: float = 1e-9

    def with_sources(self, source_of):
        """The graph over typed copies of the tables, which lie at `source_of(node)`."""
        graph = copy.deepcopy(self.graph)
        for name in self.tables:
            node = graph["nodes"][name]
            node["source"] = str(source_of(name))
            node.pop("null_values", None)
            for column in node["columns"].values():
                for key in ("unit", "format") if isinstance(column, dict) else ():
                    column.pop(key, None)
        return graph

    def from_csv(self, folder):
        """The graph over CSV files, which are written to `folder` if the case has none."""
        if all("source" in self.graph["nodes"][name] for name in self.tables):
            return self.graph
        for name, table in self.tables.items():
            lines = [table.column_names, *(row.values() for row in table.to_pylist())]
            (folder / f"{name}.csv").write_text("".join(map(csv_line, lines)), encoding="utf-8")
        return self.with_sources(lambda name: folder / f"{name}.csv")

    def export_keywords(self):
        """As Session.export takes them. With no slice of its own, it gets the store's."""
        pairs = list(zip(self.export[::2], self.export[1::2], strict=True))
        return {
            "cut": [value for flag, value in pairs if flag == "--cut"] or None,
            "slice": slice_of(self.export) or slice_of(self.ingest),
            **{KEYWORDS[flag]: value for flag, value in pairs if flag in KEYWORDS},
        }

    def run(self, graph, folder):
        """Ingests into a new store in `folder` and exports, in this process."""
        with warnings.catch_warnings(action="ignore", category=cutline.CutlineWarning):
            planned = cutline.Graph.from_dict(graph, folder)
            planned.ingest(folder / "store", slice=slice_of(self.ingest))
            with cutline.Session(folder / "store") as session:
                return session.export(**self.export_keywords()).to_arrow()

    def check(self, table):
        wanted = self.expected
        if isinstance(wanted, bytes):
            wanted = read_expected(wanted, table.schema).to_pylist()
        assert_rows(table.to_pylist(), wanted, "--spine" in self.export, self.tolerance)


def slice_of(arguments):
    flags = dict(zip(arguments[::2], arguments[1::2], strict=True))
    if "--slice-percent" in flags:
        return cutline.EntityPercentFilter(float(flags["--slice-percent"]))
    if "--slice-keys" in flags:
        return cutline.EntityFilter(flags["--slice-keys"].split(","))
    return None


def plain(value):
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, list):
        return [plain(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value


def assert_rows(got, wanted, is_ordered=False, tolerance=1e-9):
    """Columns are matched by name, and floats may differ by rounding."""
    assert len(got) == len(wanted)
    columns = list(wanted[0]) if wanted else []
    assert not got or sorted(got[0]) == sorted(columns)
    got, wanted = (
        [[plain(row[name]) for name in columns] for row in rows] for rows in (got, wanted)
    )

    def exact_part(place, row):
        exact = [value for value in row[:2] if not isinstance(value, float | list)]
        return place if is_ordered else repr(exact)

    unmatched = {}
    for place, row in enumerate(got):
        unmatched.setdefault(exact_part(place, row), []).append(row)
    for place, row in enumerate(wanted):
        near = unmatched.get(exact_part(place, row))
        assert near, f"there is no row like {row}"
        match = next((other for other in near if is_same(other, row, tolerance)), None)
        if match is None:
            nearest = max(near, key=lambda other: sum(map(is_same, other, row)))
            triples = zip(columns, nearest, row, strict=True)
            wrong = [each for each in triples if not is_same(*each[1:], tolerance)]
            raise AssertionError(f"in the row of {row[:2]}, (column, got, wanted): {wrong}")
        near.remove(match)


def read_expected(text, schema):
    types = {
        field.name: TYPES["timestamp"] if pa.types.is_timestamp(field.type) else field.type
        for field in schema
    }
    options = pyarrow.csv.ConvertOptions(
        column_types=types,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return pyarrow.csv.read_csv(io.BytesIO(text), convert_options=options)


def read_time(text, column, zone):
    if "unit" in column:
        return datetime.fromtimestamp(0, UTC) + timedelta(
            microseconds=int(text) * UNITS[column["unit"]]
        )
    format_ = column.get("format")
    time = datetime.strptime(text, format_) if format_ else datetime.fromisoformat(text)
    return (time if time.tzinfo else time.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)


def typed(texts, column, node):
    kind = column["type"]
    nulls = node.get("null_values", []) + ["NULL", "NA", "N/A", "\\N"] * (kind != "string")
    texts = pc.if_else(pc.is_in(texts, pa.array(nulls, pa.string())), None, texts)
    if kind not in ("int", "timestamp"):
        return texts.cast(TYPES[kind])
    zone = node.get("timezone", "UTC")
    values = [
        text and (int(Decimal(text)) if kind == "int" else read_time(text, column, zone))
        for text in texts.to_pylist()
    ]
    return pa.array(values, TYPES[kind])


@cache
def read_table(node_as_json):
    node = json.loads(node_as_json)
    with open(node["source"], encoding="utf-8", newline="") as file:
        schema = pa.schema((name, pa.string()) for name in next(csv.reader(file)))
    texts = read_expected(Path(node["source"]).read_bytes(), schema)
    columns = {}
    for name, column in node["columns"].items():
        column = column if isinstance(column, dict) else {"type": column}
        path = column.get("path", name)
        columns[path] = typed(texts[path], column, node)
    return numbered(pa.table(columns))


def numbered(table):
    return table.append_column(POSITION, pa.array(range(1, len(table) + 1), pa.int64()))


def from_folder(name):
    folder = FOLDER / name
    graph = yaml.safe_load((folder / "graph.yaml").read_text(encoding="utf-8"))
    arguments = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    tables = {}
    for node_name, node in graph["nodes"].items():
        if "source" in node:
            node["source"] = str((folder / node["source"]).resolve())
            tables[node_name] = read_table(json.dumps(node))
    export = arguments["export"]
    if "--spine" in export:
        place = export.index("--spine") + 1
        export[place] = str((folder / export[place]).resolve())
    expected = (folder / "expected.csv").read_bytes()
    return Case(name, graph, tables, arguments["ingest"], export, expected)


def seeded(seed):
    rng = random.Random(seed)
    model = Model(rng, is_portable=True)
    nodes = [node for node in model.parent.walk() if node.has_source]
    records = {node.name: draw_records(rng, node) for node in nodes}
    oracle = Oracle(model, records)
    cuts = sorted({draw_time(rng) for _ in range(3)})
    tables = {}
    for node in nodes:
        schema = pa.schema((name, TYPES[kind]) for name, kind in node.columns.items())
        tables[node.name] = numbered(pa.Table.from_pylist(records[node.name], schema))
    export = [word for cut in cuts for word in ("--cut", cut.isoformat())]
    expected = [row for cut in cuts for row in oracle.snapshot(cut)]
    # DuckDB's higher moments lose about this much to cancellation.
    return Case(f"seed/{seed}", model.graph(lambda _: None), tables, [], export, expected, 1e-7)


@cache
def load(name):
    return from_folder(name) if FOLDER else seeded(int(name.removeprefix("seed/")))
