"""What a snapshot must be, as plain SQL in DuckDB.

One query gives every cut: each step's rows have a `cut_date`, and are joined on it.
"""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import duckdb
import pyarrow

ARROW_TYPES = {
    "int": pyarrow.int64(),
    "float": pyarrow.float64(),
    "string": pyarrow.string(),
    "bool": pyarrow.bool_(),
    "decimal(9,2)": pyarrow.decimal128(9, 2),
    "timestamp": pyarrow.timestamp("us"),
}
# What the query says of each row, beside the columns of an export.
FACTS = ("is_entity", "passes", "passes_without_labels", "is_final")


@cache
def database():
    connection = duckdb.connect(config={"threads": 1})
    # For tables this small, planning well takes longer than running badly.
    connection.execute("pragma disable_optimizer")
    return connection


def literal(time):
    return f"timestamp '{time.isoformat(' ')}'"


def shifted(days):
    return f"cut_date + interval ({days}) day"


def names(node, bare_names):
    return [node.full(name) for name in bare_names]


def all_of(conditions):
    return " and ".join(f"({condition})" for condition in conditions) or "true"


def joined_on(node, upper_key=None):
    pairs = zip(upper_key or node.upper_key(), names(node, node.key), strict=True)
    return all_of(f"{above} = {own}" for above, own in pairs)


def join(kind, above, below, condition):
    """Of rows at the same cut."""
    return f"""(select a.*, b.* exclude cut_date from {above} a {kind} join {below} b
        on a.cut_date = b.cut_date and {condition})"""


def newest_date(times):
    """The last one or two are passed over if they lie far from the rest."""
    dates = sorted(set(times), reverse=True)
    for count in (2, 1):
        rest = dates[count : count + 8]
        if len(rest) >= count:
            least = timedelta(days=30 if len(rest) == 8 else 300)
            if dates[count - 1] - rest[0] > max(least, 2 * (rest[0] - rest[-1])):
                return rest[0]
    return dates[0]


def label_clock(node):
    """The node whose dates a label's window applies to."""
    return [step for step in node.path() if step.has_date()][-1]


class Oracle:
    def __init__(self, model, records, complete_until=None, repeats=None):
        """`records` has each node's, in source order. `repeats` has those that a handover leaves
        to its history, whose dates still bear on the watermark."""
        self.repeats = repeats or {}
        self.model, self.records, self.complete_until = model, records, complete_until
        self.parent = model.parent
        self.key = names(self.parent, self.parent.key)
        self.labels = {
            label.column.name: (node, label) for node in model.nodes for label in node.labels
        }

    def table(self, node, records):
        columns = {
            node.full(name): pyarrow.array([record[name] for record in records], ARROW_TYPES[kind])
            for name, kind in node.columns.items()
        }
        places = pyarrow.array(range(len(records)), pyarrow.int64())
        return pyarrow.table({**columns, node.full("position"): places})

    def stored_in_full(self, node):
        rows, position = node.name, node.full("position")
        if node.primary_key and not node.base().replaces():
            once = f"* exclude {position}, min({position}) as {position}"
            rows = f"(select {once} from {rows} group by all)"
        annotations = "".join(
            f", {formula.sql} as {node.full(name)}" for name, formula in node.annotations.items()
        )
        takes_passed = node.shares and not node.shares.replaces()
        passed = (
            [each.sql for each in node.filters[: len(node.shares.filters)]] if takes_passed else []
        )
        return f"(from (select * {annotations} from {rows}, cuts) where {all_of(passed)})"

    def without_unknown(self, rows, node, event=None):
        """As features read them at the cut or, if that is given, at an event's date."""
        if not node.delayed():
            return rows

        def is_known(time):
            return f"{node.full(time)} <= {event}" if event else self.before(node.full(time))

        values = ", ".join(
            f"case when {is_known(time)} then {node.full(name)} end as {node.full(name)}"
            for name, time in node.delayed().items()
        )
        rows = f"(select * replace ({values}) from {rows})"
        for name, formula in node.annotations.items():
            rows = f"(select * replace ({formula.sql} as {node.full(name)}) from {rows})"
        return rows

    def stored(self, node, event=None):
        rows = self.stored_in_full(node)
        if node is self.parent and node.delayed():
            copies = "".join(f", {name} as {name}_full" for name in names(node, node.key_sizes))
            rows = f"(select * {copies} from {rows})"
        return self.without_unknown(rows, node, event)

    def matches(self, top, reduction):
        """Labels follow an edge by the full value of its key."""
        if not reduction.column.labels or not self.parent.delayed():
            return joined_on(top)
        return joined_on(top, [name + "_full" * (name not in self.key) for name in top.upper_key()])

    def before(self, column, time="cut_date"):
        return f"{column} {'<=' if self.model.closed == 'right' else '<'} {time}"

    def after(self, column, time):
        return f"{column} {'>=' if self.model.closed in ('left', None) else '>'} {time}"

    def known(self, node, time="cut_date"):
        return [self.before(node.full("kn"), time)] if node.has_known else []

    def stands(self, node):
        deleted = [f"{node.full('gone')} is not true"] if "gone" in node.columns else []
        return [formula.sql for formula in node.filters] + deleted

    def age(self, node):
        """Of a key's records, the latest has the greatest."""
        clock = [node.clock()] if node.clock() else []
        known = ["kn"] if node.has_known and node.has_one_row() else []
        return f"row({', '.join(names(node, [*clock, *known, 'position']))})"

    def latest(self, rows, node, by):
        return (
            f"(select unnest(arg_max(r, {self.age(node)})) from {rows} r group by {', '.join(by)})"
        )

    def with_borrowed_date(self, rows, node, end):
        dated = rows
        for step in node.date_path:
            is_for_labels = end != "cut_date"
            lookup = self.own_rows(step, end, is_all_known=is_for_labels)
            if not is_for_labels:
                lookup = f"(from {lookup} where {all_of(self.known(step))})"
            dated = join("inner", dated, lookup, joined_on(step))
        own = f"columns('^(cut_date|{node.full('.*')})$')"
        return f"(select {own}, {self.borrowed(node)} from {dated})"

    def borrowed(self, node):
        return f"{node.date_path[-1].full(node.date_name)} as {node.full('ts')}"

    def own_rows(self, node, end="cut_date", is_all_known=False):
        """After its filters, and dated before `end`. That is another time only for labels."""
        rows = self.stored(node) if end == "cut_date" else self.stored_in_full(node)
        if node.replaces():
            earlier = [self.before(node.full(node.clock()), end)] if node.clock() else []
            earlier += (
                self.known(node, "'infinity'" if is_all_known else end)
                if node.has_one_row()
                else []
            )
            by = ["cut_date", *names(node, node.primary_key)]
            rows = self.latest(f"(from {rows} where {all_of(earlier)})", node, by)
        rows = self.with_borrowed_date(rows, node, end) if node.borrows_date else rows
        dated = [self.before(node.full("ts"), end)] if node.has_date() else []
        return f"(from {rows} where {all_of(self.stands(node) + dated)})"

    def feature_rows(self, node):
        conditions, days = self.known(node), self.model.compute_days
        if node.role == "expanded" and node.has_date() and days:
            conditions.append(self.after(node.full("ts"), shifted(-days)))
        return f"(from {self.own_rows(node)} where {all_of(conditions)})"

    def with_map(self, above, top, rows, reduction, window):
        keys, name = ", ".join(["cut_date", *names(top, top.key)]), reduction.column.name
        entries = f"""(select {keys}, {reduction.by.name} as k,
            {reduction.theirs.replace("{where}", "true")} as v from {rows}
            where {window} and {reduction.by.name} is not null
            group by {keys}, {reduction.by.name})"""
        return f"""(select a.*, coalesce({name}, map()) as {name} from {above} a left join
            (select {keys}, map(list(k order by k), list(v order by k)) as {name}
                from {entries} group by {keys}) b
            on a.cut_date = b.cut_date and {self.matches(top, reduction)})"""

    def with_reductions(self, above, top, rows, reductions, windows):
        """Joins reductions of `rows` to `above`. With no rows, counts are 0 and the rest NULL."""
        pairs = list(zip(reductions, windows, strict=True))
        for each, window in pairs:
            above = self.with_map(above, top, rows, each, window) if each.by else above
        reductions = [each for each in reductions if not each.by]
        if not reductions:
            return above
        terms = ", ".join(
            f"{each.theirs.replace('{where}', window)} as {each.column.name}"
            for each, window in pairs
            if not each.by
        )
        keys = ", ".join(["cut_date", *names(top, top.key)])
        results = ", ".join(
            f"coalesce({name}, 0) as {name}" if each.theirs.startswith("count(") else name
            for each in reductions
            for name in [each.column.name]
        )
        return f"""(select a.*, {results} from {above} a
            left join (select {keys}, {terms} from {rows} group by {keys}) b
            on a.cut_date = b.cut_date and {self.matches(top, reductions[0])})"""

    def as_of_event(self, above, node):
        """Finds the record for each key and time that the rows above have."""
        event, mine = node.above.full("ts"), node.full("event")
        is_stored = not (node.has_computed_key or node.above.borrows_date)
        events = self.stored_in_full(node.above) if is_stored else above
        asked = f"(select distinct cut_date, {', '.join(node.upper_key())}, {event} from {events})"
        times = names(node, [node.clock(), *["kn"] * node.has_known])
        earlier = all_of([joined_on(node), *(f"{time} <= {event}" for time in times)])
        pairs = f"""(select b.*, {event} as {mine} from {asked} a join {self.stored_in_full(node)} b
            on a.cut_date = b.cut_date and {earlier})"""
        rows = self.latest(pairs, node, ["cut_date", mine, *names(node, node.key)])
        rows = self.without_unknown(rows, node, mine)
        dated = [f"{node.full('ts')} <= {mine}"] if node.is_dated else []
        rows = self.after_joins(f"(from {rows} where {all_of(self.stands(node) + dated)})", node)
        return join("left", above, rows, f"{joined_on(node)} and {event} = {mine}")

    def window(self, node, feature):
        date, offset = node.full("ts"), feature.offset_days
        if "since" in feature.frame:
            zone, unit = self.model.zone, feature.frame["since"]
            local = f"timezone('{zone}', timezone('UTC', cut_date))"
            start = f"timezone('{zone}', date_trunc('{unit}', {local})::timestamp)"
            return f"{date} >= timezone('UTC', {start})"
        days = feature.days + offset if feature.days else self.model.compute_days
        ends = [self.after(date, shifted(-days))] if days and node.has_date() else []
        return all_of(ends + [self.before(date, shifted(-offset))] * bool(offset))

    def framed(self, rows, node, feature):
        """Returns the rows, and the condition for those that the feature reads."""
        window, flag, date = (
            self.window(node, feature),
            f"{feature.column.name}_in",
            node.full("ts"),
        )
        newest_first = f"""(partition by cut_date, {", ".join(names(node, node.key))}, ({window})
            order by {date} desc, {node.full("position")} desc"""
        if "last" in feature.frame:
            is_in = f"row_number() over {newest_first}) <= {feature.frame['last']}"
        elif "session" in feature.frame:
            later = f"lag({date}, 1, {shifted(-feature.offset_days)}) over {newest_first})"
            is_near = f"{later} < {date} + interval {feature.frame['session']} hour"
            rows = f"(select *, {is_near} as {flag}_near from {rows})"
            is_in = f"bool_and({flag}_near) over {newest_first} range unbounded preceding)"
        else:
            return rows, window
        return f"(select *, {is_in} as {flag} from {rows})", all_of([window, flag])

    def join_below(self, rows, node):
        for child in node.below:
            if child.computed_key == node.full("link"):
                link = node.late_annotations["link"].sql
                rows = f"(select *, {link} as {child.computed_key} from {rows})"
            if child.as_of_event:
                rows = self.as_of_event(rows, child)
                continue
            below = self.after_joins(self.join_below(self.feature_rows(child), child), child)
            if child.role == "reduced":
                windows = []
                for feature in child.features:
                    below, window = self.framed(below, child, feature)
                    windows.append(window)
                rows = self.with_reductions(rows, child, below, child.features, windows)
            else:
                rows = join("left", rows, below, joined_on(child))
        return rows

    def annotated(self, rows, node):
        annotations = "".join(
            f", case when {self.are_final(each.labels)} then {each.sql} end as {node.full(name)}"
            for name, each in node.late_annotations.items()
            if name != "link"
        )
        return f"(select * {annotations} from {rows})"

    def after_joins(self, rows, node):
        filters = all_of(formula.sql for formula in node.late_filters)
        return f"(from {self.annotated(rows, node)} where {filters})"

    def passed_at_ingest(self, rows, node):
        later = [each.sql for each in node.filters if node.reads_delayed(each)]
        return (
            f"(from {rows} where {all_of(each for each in self.stands(node) if each not in later)})"
        )

    def dates_of(self, node):
        """Those that its watermark follows."""
        if not node.borrows_date:
            records = [*self.records[node.name], *self.repeats.get(node.name, [])]
            return [record["ts"] for record in records]
        rows = self.passed_at_ingest(self.stored_in_full(node), node)
        for step in node.date_path:
            by = ["cut_date", *names(step, step.primary_key)]
            latest = self.latest(self.stored_in_full(step), replace(step, has_known=False), by)
            rows = join("inner", rows, self.passed_at_ingest(latest, step), joined_on(step))
        date = node.date_path[-1].full(node.date_name)
        given = all_of(f"{name} is not null" for name in [date, *names(node, node.key)])
        query = f"with cuts as (select 0 as cut_date) select {date} from {rows} where {given}"
        return [date for (date,) in database().execute(query).fetchall()]

    def is_final(self, name):
        """Whether the data reaches the end of a label's window."""
        node, label = self.labels[name]
        dates = self.dates_of(label_clock(node))
        watermark = dates and newest_date(dates) - timedelta(self.model.lateness_days or 0)
        reached = self.complete_until or watermark
        end = shifted(label.days or self.model.label_days)
        return f"{end} <= {literal(reached)}" if reached else "false"

    def are_final(self, labels):
        return all_of(self.is_final(name) for name in sorted(labels) if name in self.labels)

    def with_labels(self, rows, node):
        end, path = shifted(self.model.label_days), node.path()
        chain = self.own_rows(path[0], end)
        for step in path[1:]:
            chain = join("inner", chain, self.own_rows(step, end), joined_on(step))
        date = label_clock(node).full("ts")
        windows = [
            all_of([self.after(date, "cut_date"), self.before(date, shifted(days))])
            for each in node.labels
            for days in [each.days or self.model.label_days]
        ]
        final = ", ".join(
            f"case when {self.is_final(name)} then {name} end as {name}"
            for name in (each.column.name for each in node.labels)
        )
        rows = self.with_reductions(rows, path[0], chain, node.labels, windows)
        return f"(select * replace ({final}) from {rows})"

    def entities(self):
        if self.parent.has_source:
            return self.own_rows(self.parent)
        named = " union all ".join(
            f"select cut_date, {', '.join(names(child, child.key))} from {self.own_rows(child)}"
            for child in self.parent.below
            if not child.has_computed_key
        )
        return f"""(select distinct * from ({named}) keys(cut_date, {", ".join(self.key)})
            where {all_of(f"{key} is not null" for key in self.key)})"""

    def query(self, cuts):
        rows = f"""(from (select *, true as is_entity from {self.entities()})
            full join (from asked, cuts) using (cut_date, {", ".join(self.key)}))"""
        for node in self.model.nodes:
            rows = self.with_labels(rows, node) if node.labels else rows
        rows = self.annotated(self.join_below(rows, self.parent), self.parent)
        filters = self.parent.late_filters
        passes = all_of(f"({each.sql}) or not ({self.are_final(each.labels)})" for each in filters)
        unlabelled = all_of(each.sql for each in filters if not each.labels)
        times = ", ".join(map(literal, cuts))
        return f"""with cuts as not materialized (select unnest([{times}]) as cut_date)
            select *, {passes} as passes, {unlabelled} as passes_without_labels,
                {self.are_final(self.labels)} as is_final from {rows}"""

    def rows(self, cuts, keys=()):
        """The rows of the entities and of `keys` at each cut, unfiltered, each with its FACTS."""
        connection, parent = database(), self.parent
        for node in self.model.nodes:
            if node.has_source:
                connection.register(node.name, self.table(node, self.records[node.name]))
        parts = {
            parent.full(name): pyarrow.array([key[i] for key in keys], ARROW_TYPES[kind])
            for i, name in enumerate(parent.key)
            for kind in [parent.columns[name]]
        }
        connection.register("asked", pyarrow.table(parts))
        cursor = connection.execute(self.query(cuts))
        hidden = {
            node.full(name)
            for node in self.model.nodes
            for name in [
                *["position", "event", *node.excluded, *["ts"] * node.borrows_date],
                *(f"{key}_full" for key in node.key_sizes),
            ]
        }
        shown = [
            (place, column[0])
            for place, column in enumerate(cursor.description)
            if column[0] not in hidden
        ]
        return [{name: row[place] for place, name in shown} for row in cursor.fetchall()]

    def snapshot(self, cut):
        return exported(self.rows([cut]))


def without(row, left_out):
    return {name: value for name, value in row.items() if name not in left_out}


def exported(rows):
    return [without(row, FACTS) for row in rows if row["is_entity"] and row["passes"]]
