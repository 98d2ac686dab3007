"""Draws conditions and aggregates, each as our SQL and as DuckDB's."""

from dataclasses import dataclass

DECIMAL = "decimal(9,2)"
CONDITIONS = {
    DECIMAL: ["{} > -0.07", "{0} * 3 - 0.1 <= {0} or {0} in (0.35, 1, 1.4)", "round({}, 1) <> 0.4"],
    "int": ["{} > -3", "{} % 3 <> 0", "{0} is null or {0} < 6"],
    "float": ["{} between -4 and 9", "coalesce({}, 1) > 0"],
    "string": ["{} not like 'b%'", "{} is distinct from 'ant'"],
    "bool": ["{} is not null", "coalesce({}, true)"],
    "timestamp": ["{} is not null", "extract(dow from {}) <> 3"],
}
NUMBERS = ("int", "float", DECIMAL)


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    is_exact: bool = True  # No rounding can make two engines disagree about a comparison.
    is_own: bool = True
    labels: frozenset = frozenset()  # The names of the labels that it is, or is computed from.


@dataclass(frozen=True)
class Formula:
    """An annotation's value, or a filter. Both engines read the same SQL, unless it has ours."""

    sql: str
    labels: frozenset = frozenset()
    ours: str = ""


@dataclass(frozen=True)
class Aggregate:
    ours: str
    type: str
    theirs: str = ""  # {where} stands for the condition on the rows. With none, it is like ours.
    is_rounded: bool = False


def scalars(columns):
    return [column for column in columns if column.type in CONDITIONS]


def comparable(columns):
    return [column for column in scalars(columns) if column.is_exact]


def draw_condition(rng, columns):
    column = rng.choice(comparable(columns))
    return Formula(rng.choice(CONDITIONS[column.type]).format(column.name), column.labels)


def as_number(column):
    """An int that depends on a column of any type."""
    spellings = {
        "int": "{}",
        "float": "({} * 4)::bigint",
        DECIMAL: "({} * 10)::bigint",
        "string": "length({})",
        "bool": "{}::int",
        "timestamp": "extract(day from {})",
    }
    return spellings[column.type].format(column.name)


def number_aggregates(column):
    name = column.name
    found = [
        Aggregate(f"sum({name})", column.type),
        Aggregate(f"avg({name})", "float", is_rounded=True),
    ] * 2
    quantile = f"quantile_cont({name}::double, 0.3) filter (where {{where}})"
    found += [
        Aggregate(f"median({name})", "float", quantile.replace("0.3", "0.5"), True),
        Aggregate(f"quantile({name}, 0.3)", "float", quantile, True),
    ]
    for function in ("stddev", "variance", "skewness", "kurtosis") if column.is_own else ():
        theirs = f"nullif({function}({name}) filter (where {{where}}), 'nan'::double)"
        found.append(Aggregate(f"{function}({name})", "float", theirs, True))
    return found


def tally_aggregates(column):
    name = column.name
    counts = f"map_entries(histogram({name}) filter (where {{where}} and {name} is not null))"
    ranked = (
        f"list_transform(list_sort(list_transform({counts}, "
        "lambda e: (-e.value::bigint, e.key))), lambda e: struct_extract_at(e, 2))"
    )
    return [
        Aggregate(f"count(distinct {name})", "int"),
        Aggregate(f"mode({name})", column.type, f"{ranked}[1]"),
        Aggregate(f"top_k({name}, 2)", "list", f"{ranked}[1:2]"),
    ]


def ordered_aggregates(column, order):
    name, given = column.name, f"filter (where {{where}} and {column.name} is not null)"
    oldest, newest = ", ".join(order), ", ".join(f"{part} desc" for part in order)
    return [
        Aggregate(f"first({name})", column.type, f"first({name} order by {oldest}) {given}"),
        Aggregate(f"last({name})", column.type, f"first({name} order by {newest}) {given}"),
        Aggregate(f"last_k({name}, 3)", "list", f"(list({name} order by {newest}) {given})[1:3]"),
    ]


def unportable_aggregates(column, other, order, date):
    """Those that pushdown refuses. `other` is a column of the node itself."""
    name, kind, given = column.name, column.type, f"{{where}} and {column.name} is not null"
    oldest, newest = ", ".join(order), ", ".join(f"{part} desc" for part in order)

    def listed(by, where=given, values=name):
        return f"(list({values} order by {by}) filter (where {where}))"

    def plain(call):
        return Aggregate(
            call, "float", f"nullif({call} filter (where {{where}}), 'nan'::double)", True
        )

    found = [Aggregate(f"max_k({name}, 3)", "list", f"{listed(f'{name} desc')}[1:3]")]
    if column.is_exact:
        distinct = listed(name, values=f"distinct {name}")
        entropy = f"if({distinct} is null, null, entropy({name}) filter (where {given}))"
        found += [
            Aggregate(f"array_agg(distinct {name})", "list", distinct),
            Aggregate(f"entropy({name})", "float", entropy, True),
            Aggregate(
                f"(max_k({name}, 3){{filter}})[-2]", kind, f"{listed(f'{name} desc')}[1:3][-2]"
            ),
            Aggregate(f"len(max_k({name}, 3){{filter}})", "int", f"len({listed(name)}[1:3])"),
        ]
        found += [Aggregate(f"sum(distinct {name})", kind)] * (kind in NUMBERS)
        # So few values are counted exactly.
        counted = f"count(distinct {name}) filter (where {{where}})"
        found.append(Aggregate(f"approx_count_distinct({name})", "int", counted))
    if not column.is_own:
        return found
    ranked = f"{{where}} and {other.name} is not null"
    found += [
        Aggregate(f"first_k({name}, 3)", "list", f"{listed(oldest)}[1:3]"),
        Aggregate(f"nth_last({name}, 2)", kind, f"{listed(newest, '{where}')}[2]"),
        *(
            Aggregate(f"arg_{end}({name}, {other.name})", kind, f"{listed(by, ranked)}[1]")
            for end, way in (("max", "desc"), ("min", "asc"))
            for by in [f"{other.name} {way}, {newest}"]
        ),
    ]
    if kind in NUMBERS:
        found += [plain(f"{function}({name})") for function in ("stddev_pop", "var_pop")]
        step = f"pow(2, floor(log2(abs({name}::double) + 1e-300)) - 6)"
        rounded = f"quantile_cont(round({name} / {step}) * {step}, 0.8) filter (where {{where}})"
        found.append(Aggregate(f"approx_quantile({name}, 0.8)", "float", rounded, True))
        pair = f"{name}, {as_number(other)}"
        found += [plain(f"{function}({pair})") for function in ("covar_samp", "corr", "regr_slope")]
    if kind in NUMBERS and date:
        weight = f"pow(0.5, abs(epoch(cut_date) - epoch({date})) / 259200)"
        theirs = (
            f"sum({name} * {weight}) filter (where {given}) / sum({weight}) filter (where {given})"
        )
        found.append(Aggregate(f"decayed_avg({name}, interval '3 days')", "float", theirs, True))
    return found


def gap_aggregates(name):
    times = f"list_sort(list(epoch_us({name})) filter (where {{where}} and {name} is not null))"
    gaps = f"list_transform(list_zip({times}[2:], {times}, true), lambda p: (p[1] - p[2]) / 1e6)"
    return [
        Aggregate(f"{ours}_gap({name})", "float", f"list_aggregate({gaps}, '{theirs}')", True)
        for ours, theirs in [("min", "min"), ("max", "max"), ("stddev", "stddev_samp")]
    ]


def column_aggregates(column, order, date):
    name, kind = column.name, column.type
    found = [Aggregate(f"count({name})", "int")]
    functions = ["min", "max", *(["bool_or", "bool_and"] if kind == "bool" else [])]
    found += [Aggregate(f"{function}({name})", kind) for function in functions]
    found += number_aggregates(column) if kind in NUMBERS else []
    found += tally_aggregates(column) if column.is_exact else []
    found += ordered_aggregates(column, order) if column.is_own else []
    found += gap_aggregates(name) if kind == "timestamp" else []
    if date and kind in ("int", DECIMAL):
        weight = f"pow(0.5, abs(epoch(cut_date) - epoch({date})) / 259200)"
        theirs = f"sum({name} * {weight}) filter (where {{where}})"
        found.append(Aggregate(f"decayed_sum({name}, interval '3 days')", "float", theirs, True))
    return found


def draw_aggregate(rng, columns, order, date, is_portable):
    """`order` lists the columns that sort the rows. `date` is None where it may not be read."""
    choices = [Aggregate("count(*)", "int")]
    column = rng.choice(scalars(columns) or [None])
    if column:
        choices += column_aggregates(column, order, date)
    own = [each for each in columns if each.is_own]
    if column and not is_portable and rng.random() < 0.4:
        choices = unportable_aggregates(column, rng.choice(own or [column]), order, date)
    elif date:
        choices += [
            Aggregate(f"max({date})", "timestamp"),
            rng.choice(gap_aggregates(date)),
            Aggregate(f"sum(datediff('day', {date}, cut_date))", "int"),
        ]
    chosen = rng.choice(choices)
    ours, kind = chosen.ours, chosen.type
    theirs = chosen.theirs or f"{ours} filter (where {{where}})"
    # A filter follows the call, which need not end the fragment.
    call, _, rest = ours.partition("{filter}")
    ours = call + rest
    if own and rng.random() < 0.25:
        condition = draw_condition(rng, own).sql
        ours = f"{call} filter (where {condition}){rest}"
        theirs = theirs.replace("{where}", f"{{where}} and ({condition})")
    if kind == "timestamp" and rng.random() < 0.5:
        ours, theirs = (f"datediff('hour', {each}, cut_date)" for each in (ours, theirs))
        kind = "int"
    is_rounded = chosen.is_rounded or (kind != "int" and bool(column) and not column.is_exact)
    return Aggregate(ours, kind, theirs, is_rounded)
