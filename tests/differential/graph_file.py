"""Writes a model as a graph file, in the names and spellings of a naming."""

from tests.differential.naming import PlainNaming


def without_empty(section):
    return {key: value for key, value in section.items() if value}


def days_text(days):
    return days and f"{days}d"


def graph_file(model, source_of, naming=None, left_out=()):
    """`left_out` lists features that it does not have yet."""
    naming = naming or PlainNaming()
    sections = {
        "parent": naming.node(model.parent),
        "closed": model.closed,
        "label_period": days_text(model.label_days),
        "compute_period": days_text(model.compute_days),
        "lateness": days_text(model.lateness_days),
        "nodes": {
            naming.node(node): node_section(
                node, node.has_source and source_of(node), naming, left_out
            )
            for node in naming.shuffle(model.nodes)
        },
        "edges": [edge_section(node, naming) for node in naming.shuffle(model.nodes[1:])],
    }
    return without_empty(sections)


def reductions(node, drawn, naming):
    entries = []
    for each in drawn:
        if each.ours:
            select = f"{naming.sql(node, each.ours)} as {naming.alias(node, each.name)}"
            windows = each.days and [days_text(each.days)]
            times = without_empty({"windows": windows, "offset": days_text(each.offset_days)})
            times |= {key: f"{n}h" if key == "session" else n for key, n in each.frame.items()}
            times |= {"by": naming.sql(node, each.by.name)} if each.by else {}
            entries.append({"select": select, **times} if times else select)
    return entries


def column_settings(node, name, naming):
    return {"known_at": naming.bare(node, node.known_at[name])} if name in node.known_at else {}


def declared(kind, settings):
    return {"type": kind, **settings} if settings else kind


def borrowed_date(node, naming):
    lookup = node.date_path[-1]
    return f"{naming.node(lookup)}.{naming.bare(lookup, node.date_name)}"


def node_section(node, source, naming, left_out):
    def column(name):
        return name in node.columns and naming.bare(node, name)

    def columns(names):
        return [naming.bare(node, name) for name in names]

    def annotations(formulas):
        return naming.shorten(
            [
                f"{naming.sql(node, formula.ours or formula.sql)} as {naming.alias(node, name)}"
                for name, formula in formulas.items()
            ]
        )

    def filters(formulas):
        return naming.shorten([naming.sql(node, formula.sql) for formula in formulas])

    features = reductions(node, [each for each in node.features if each not in left_out], naming)
    says_auto = node.is_automatic and (bool(features) or naming.says_default())
    targets = [naming.alias(node, name) for name in node.targets]
    section = {
        "source": source,
        "prefix": naming.prefix(node),
        "columns": {
            naming.bare(node, name): declared(kind, column_settings(node, name, naming))
            for name, kind in node.columns.items()
        },
        "primary_key": naming.shorten(columns(node.primary_key)),
        "date_key": borrowed_date(node, naming) if node.borrows_date else column("ts"),
        "version_key": column("ver"),
        "deleted": "gone" in node.columns and naming.sql(node, node.full("gone")),
        "known_key": column("kn"),
        "static": node.is_static,
        "exclude": columns(node.excluded),
        "annotations": annotations(node.annotations),
        "filters": filters(node.filters),
        "post_join_annotations": annotations(node.late_annotations),
        "post_join_filters": filters(node.late_filters),
        "reduce": naming.shorten(["auto"] * says_auto + features),
        "labels": naming.shorten(targets + reductions(node, node.labels, naming)),
    }
    return without_empty(section)


def edge_section(node, naming):
    def end(at, key):
        return naming.shorten([f"{naming.node(at)}.{naming.bare(at, name)}" for name in key])

    section = {"from": end(node.above, node.above_key), "to": end(node, node.key)}
    if node.has_computed_key:
        section["from"] = f"{naming.node(node.above)}.{naming.output(node.computed_key)}"
    if node.role != "reduced" or naming.says_default():
        section["reduce"] = node.role == "reduced"
    if node.as_of_event:
        section["as_of"] = "event"
    return section
