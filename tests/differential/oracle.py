"""What a snapshot must be, as plain SQL in DuckDB, one cut at a time."""

from datetime import timedelta

import duckdb
import pyarrow

ARROW_TYPES = {
    "int": pyarrow.int64(),
    "float": pyarrow.float64(),
    "string": pyarrow.string(),
    "bool": pyarrow.bool_(),
    "timestamp": pyarrow.timestamp("us"),
}


def literal(time):
    return f"timestamp '{time.isoformat(' ')}'"


def names(node, bare_names):
    return [node.full(name) for name in bare_names]


def joined_on(node):
    pairs = zip(names(node.above, node.above_key), names(node, node.key), strict=True)
    return " and ".join(f"{above} = {own}" for above, own in pairs)


def all_of(conditions):
    return " and ".join(f"({condition})" for condition in conditions) or "true"


class Oracle:
    def __init__(self, model, records):
        """`records` has each node's, in source order."""
        self.model = model
        self.database = duckdb.connect(config={"threads": 1})
        for node in model.parent.walk():
            self.load(node, records.get(node.name, []))

    def load(self, node, records):
        columns = {
            node.full(name): pyarrow.array([record[name] for record in records], ARROW_TYPES[kind])
            for name, kind in node.columns.items()
        }
        self.database.register(
            "loading",
            pyarrow.table(
                {
                    **columns,
                    node.full("position"): pyarrow.array(range(len(records)), pyarrow.int64()),
                }
            ),
        )
        annotations = "".join(f", {sql} as {node.full(name)}" for name, sql in node.annotations)
        self.database.execute(f"create table {node.name} as select * {annotations} from loading")

    def before(self, column, time):
        return f"{column} {'<=' if self.model.closed == 'right' else '<'} {literal(time)}"

    def between(self, column, start, end):
        return (
            f"{column} {'>=' if self.model.closed == 'left' else '>'} {literal(start)} "
            f"and {self.before(column, end)}"
        )

    def newest_first(self, node):
        clock = ["ver"] if node.has_versions else ["ts"] if node.is_dated else []
        return ", ".join(f"{name} desc" for name in names(node, [*clock, "position"]))

    def stands(self, node):
        return all_of(
            [*node.filters, *([f"{node.full('gone')} is not true"] if node.has_versions else [])]
        )

    def own_rows(self, node, time, start=None):
        """After its filters, dated before `time` and, if there is one, after `start`."""
        rows = node.name
        if node.replaces():
            clock = (
                node.full("ver")
                if node.has_versions
                else node.full("ts")
                if node.is_dated
                else None
            )
            rows = f"""(from {rows} where {self.before(clock, time) if clock else "true"}
                qualify row_number() over (partition by {", ".join(names(node, node.primary_key))}
                    order by {self.newest_first(node)}) = 1)"""
        dated = (
            "true"
            if not node.is_dated
            else self.between(node.full("ts"), start, time)
            if start
            else self.before(node.full("ts"), time)
        )
        return f"(from {rows} where {self.stands(node)} and {dated})"

    def feature_rows(self, node, cut):
        days = self.model.compute_days if node.role in ("reduced", "expanded") else None
        rows = self.own_rows(node, cut, days and cut - timedelta(days))
        return (
            f"(from {rows} where {self.before(node.full('kn'), cut)})" if node.has_known else rows
        )

    def with_reductions(self, above, top, rows, reductions, windows):
        """Joins reductions of `rows` to `above`; a key with no rows gets those of the empty set."""
        terms = ", ".join(
            f"{each.theirs.replace('{where}', window)} as {each.column.name}"
            for each, window in zip(reductions, windows, strict=True)
        )
        keys = ", ".join(names(top, top.key))
        chosen = ", ".join(
            (
                f"case when found.found then found.{each.column.name} else "
                f"nothing.{each.column.name} end as {each.column.name}"
            )
            for each in reductions
        )
        dated = f"(select *, the_cut() as cut_date from {rows})"
        return f"""(select above.*, {chosen} from {above} above
            left join (select {keys}, true as found, {terms} from {dated} group by {keys}) found
                on {joined_on(top).replace("= ", "= found.")}
            cross join (select {terms} from {dated} where false) nothing)"""

    def as_of_event(self, above, node, cut):
        event = node.above.full("ts")
        clock = node.full("ver" if node.has_versions else "ts")
        latest = (
            f"(from {node.name} where {joined_on(node)} and {clock} <= {event} "
            f"order by {self.newest_first(node)} limit 1)"
        )
        dated = f"{node.full('ts')} <= {event}" if node.is_dated else "true"
        rows = self.after_joins(f"(from {latest} where {self.stands(node)} and {dated})", node)
        return f"(from {above} left join lateral {rows} on true)"

    def join_below(self, rows, node, cut):
        for child in node.below:
            if child.as_of_event:
                rows = self.as_of_event(rows, child, cut)
                continue
            below = self.after_joins(
                self.join_below(self.feature_rows(child, cut), child, cut), child
            )
            if child.role == "reduced":
                windows = [
                    self.between(child.full("ts"), cut - timedelta(each.days), cut)
                    if each.days
                    else "true"
                    for each in child.features
                ]
                rows = self.with_reductions(rows, child, below, child.features, windows)
            else:
                rows = f"(from {rows} left join {below} on {joined_on(child)})"
        return rows

    def after_joins(self, rows, node, filters=True):
        annotations = "".join(
            f", {sql.replace('cut_date', 'the_cut()')} as {node.full(name)}"
            for name, sql in node.late_annotations
        )
        return (
            f"(from (select * {annotations} from {rows}) "
            f"where {all_of(node.late_filters if filters else [])})"
        )

    def with_labels(self, rows, node, cut):
        end = cut + timedelta(self.model.label_days)
        path = node.path()
        clock = [step for step in path if step.is_dated][-1]
        chain = self.own_rows(path[0], end)
        for step in path[1:]:
            chain = f"(from {chain} join {self.own_rows(step, end)} on {joined_on(step)})"
        windows = [
            self.between(clock.full("ts"), cut, cut + timedelta(each.days) if each.days else end)
            for each in node.labels
        ]
        return self.with_reductions(rows, path[0], chain, node.labels, windows)

    def entities(self, cut):
        parent = self.model.parent
        if parent.has_source:
            return self.own_rows(parent, cut)
        named = [
            f"""from (select distinct {", ".join(names(child, child.key))}
                from {self.own_rows(child, cut)}) keys({", ".join(names(parent, parent.key))})"""
            for child in parent.below
        ]
        return (
            f"(from ({' union '.join(named)}) where "
            f"{all_of(f'{key} is not null' for key in names(parent, parent.key))})"
        )

    def fetch(self, rows, cut, filters=True):
        parent = self.model.parent
        for node in parent.walk():
            rows = self.with_labels(rows, node, cut) if node.labels else rows
        rows = self.after_joins(self.join_below(rows, parent, cut), parent, filters)
        self.database.execute(f"create or replace macro the_cut() as {literal(cut)}")
        cursor = self.database.execute(f"select the_cut() as cut_date, * from {rows}")
        columns = [column[0] for column in cursor.description]
        hidden = {
            node.full(name) for node in parent.walk() for name in ["position", *node.excluded]
        }
        return [
            {name: value for name, value in zip(columns, row, strict=True) if name not in hidden}
            for row in cursor.fetchall()
        ]

    def snapshot(self, cut):
        return self.fetch(self.entities(cut), cut)

    def spine(self, keys, cut):
        """The rows of some keys, each with `row`: its index among them."""
        parent = self.model.parent
        key_names = names(parent, parent.key)
        columns = {
            name: pyarrow.array(
                [key[i] for key in keys], ARROW_TYPES[parent.columns[parent.key[i]]]
            )
            for i, name in enumerate(key_names)
        }
        self.database.register("spine", pyarrow.table({**columns, "row": range(len(keys))}))
        return self.fetch(
            f"(from spine left join {self.entities(cut)} using ({', '.join(key_names)}))",
            cut,
            filters=False,
        )
