"""Random trees, names and records, against a store of the same sources.

SEEDS=FIRST:END draws others than the usual ones.
"""

import os
import random

import pyarrow as pa
import pytest

import cutline
from tests.differential.graph_file import graph_file
from tests.differential.model import Model
from tests.differential.naming import Naming
from tests.differential.records import draw_key_part, draw_records, draw_time
from tests.support import cases

pytestmark = pytest.mark.xdist_group("pushdown")
SEEDS = range(*map(int, os.environ.get("SEEDS", "103:104").split(":")))


def draw_table(rng, node, naming):
    schema = pa.schema((name, cases.TYPES[kind]) for name, kind in node.columns.items())
    table = pa.Table.from_pylist(draw_records(rng, node), schema)
    return cases.numbered(table.rename_columns([naming.bare(node, name) for name in node.columns]))


def draw_graph(rng, database):
    """Puts its tables in the database. Returns it, and the types of the parent's key by name."""
    model = Model(rng, is_portable=True)
    naming, parent = Naming(rng, model), model.parent
    graph = graph_file(
        model, lambda node: database.put(naming.node(node), draw_table(rng, node, naming)), naming
    )
    return graph, {naming.bare(parent, name): parent.columns[name] for name in parent.key}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_of_asking_agrees_with_a_store(database, seed):
    rng = random.Random(seed)
    graph, kinds = draw_graph(rng, database)
    keys = [
        tuple(draw_key_part(rng, kind, len(kinds)) for kind in kinds.values()) for _ in range(12)
    ]
    spine = [
        {**dict(zip(kinds, key, strict=True)), "cut_date": draw_time(rng), "spine_row": str(row)}
        for row, key in enumerate([*keys, [None] * len(kinds)])
    ]
    some = cutline.EntityFilter(key if len(key) > 1 else key[0] for key in keys[:4])
    cuts = sorted({draw_time(rng) for _ in range(3)})
    requests = [
        {"cut": cuts},
        {"cut": cuts, "slice": some, "labels": False},
        {"spine": pa.Table.from_pylist(spine + spine[:2])},
    ]
    for asked, wanted in zip(requests, database.from_store(graph, *requests), strict=True):
        got = database.run(graph, **asked)
        assert got.column_names == wanted.column_names
        cases.assert_rows(got.to_pylist(), wanted.to_pylist())
        assert (
            "spine" not in asked or got["spine_row"].to_pylist() == wanted["spine_row"].to_pylist()
        )
