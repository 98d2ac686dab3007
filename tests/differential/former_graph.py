"""A graph as it was before its user changed it: a store of that must become one of the graph."""

import copy
import random


def former(graph, seed):
    """Some nodes have their columns in another order, and a column and an annotation more."""
    rng, graph = random.Random(seed), copy.deepcopy(graph)
    for node in graph["nodes"].values():
        if rng.random() < 0.6 or "header=no" in str(node.get("source")):
            continue
        if "source" in node:
            spare = {"type": "string", "path": "no_such_field", "optional": True}
            columns = [*node["columns"].items(), ("spare_field", {**spare, "from_now_on": True})]
            node["columns"] = dict(rng.sample(columns, len(columns)))
        if "source" in node or "rows" in node:
            spare = f"{rng.randrange(3)} as spare_{rng.getrandbits(30)}"
            others = node.get("annotations", [])
            node["annotations"] = [spare, *([others] if isinstance(others, str) else others)]
    return graph
