"""`profile` against numpy over an export."""

import math
import random
from collections import Counter
from datetime import datetime

import numpy as np
import pytest

from tests.support.discovery import write_tables
from tests.support.program import table_graph
from tests.support.subscribers import CUTS, Subscribers, report


def number(value):
    if isinstance(value, str):
        return datetime.fromisoformat(value).timestamp()
    return len(value) if isinstance(value, list | dict) else value


def deciles(values):
    return [sorted(values)[math.ceil(len(values) * tenth / 10) - 1] for tenth in range(1, 10)]


def commonest(values):
    return sorted(Counter(values).items(), key=lambda entry: (-entry[1], entry[0]))[:10]


def stability(before, after, is_category):
    """The index as the manual defines it."""
    known = [value for value in before if value is not None]
    points = deciles(known) if known and not is_category else []
    own = {value for value, count in commonest(known if is_category else points) if count > 1}

    def bin_of(value):
        if value is None or value in own:
            return ("own", value)
        return ("between", sum(point < value for point in points))

    counts = [Counter(map(bin_of, values)) for values in (before, after)]
    shares = [
        ((counts[0][name] or 0.5) / len(before), (counts[1][name] or 0.5) / len(after))
        for name in counts[0] | counts[1]
    ]
    return sum((new - old) * math.log(new / old) for old, new in shares)


def check_numbers(got, values):
    assert (number(got["min"]), number(got["max"])) == (min(values), max(values))
    assert number(got["mean"]) == pytest.approx(np.mean(values), rel=1e-12)
    for name, quantile in got["quantiles"].items():
        below = np.mean(np.array(values) < number(quantile))
        at_most = np.mean(np.array(values) <= number(quantile))
        assert below < int(name[1:]) / 100 <= at_most
    histogram = got["histogram"]
    bins = np.searchsorted([number(edge) for edge in histogram["edges"]], values, side="right")
    counts = np.bincount(bins, minlength=len(histogram["edges"]) + 1)
    assert [histogram["below"], *histogram["counts"], histogram["above"]] == list(counts)
    assert histogram["below"] + histogram["above"] <= 0.02 * len(values)


def comparable(column, rows):
    values = [row[column["name"]] for row in rows]
    if column["kind"] == "category":
        return values
    values = [None if value is None else number(value) for value in values]
    if column["kind"] != "time":
        return values
    cuts = [number(row["cut_date"]) for row in rows]
    return [value and cut - value for value, cut in zip(values, cuts, strict=True)]


def check(profile, tables):
    """tables has the exported rows of each of the profile's cuts."""
    assert [(cut["rows"], cut["exact"]) for cut in profile["cuts"]] == [
        (len(rows), True) for rows in tables
    ]
    for column in profile["columns"]:
        is_category = column["kind"] == "category"
        for got, rows in zip(column["cuts"], tables, strict=True):
            values = [row[column["name"]] for row in rows if row[column["name"]] is not None]
            assert got["nulls"] == len(rows) - len(values)
            assert got["null_share"] == got["nulls"] / len(rows)
            if is_category:
                listed = [(entry["value"], entry["count"]) for entry in got["commonest"]]
                assert listed == commonest(values)
                assert got["others"] == len(values) - sum(count for _, count in listed)
            elif values:
                check_numbers(got, [number(value) for value in values])
            wanted = stability(comparable(column, tables[0]), comparable(column, rows), is_category)
            assert got["psi"] == pytest.approx(wanted, abs=1e-12), column["name"]


def stabilities(profile):
    return {column["name"]: column["cuts"][-1]["psi"] for column in profile["columns"]}


@pytest.mark.parametrize("flags", [[], ["--slice-percent", 20], ["--memory", "64MiB"]])
def test_every_figure_is_that_of_an_export(project, flags):
    business = Subscribers(project)
    business.nodes["orders"]["reduce"] += [
        "last_k(id, 3) as latest",
        "max(amount)::decimal(8,2) as most",
        "last(id % 13)::string as shop",
        "last(id % 2)::string as side",
        "last(id)::string as last_id",
        {"select": "count(*) as by_parity", "by": "id % 2"},
        "max(amount) filter (where amount < 0) as never",
    ]
    business.ingest()
    profile = report(project, "profile", *CUTS, *flags)
    rows = project.rows("export", *CUTS, *flags)
    assert [column["name"] for column in profile["columns"]] == list(rows[0])[2:]
    check(
        profile, [[row for row in rows if row["cut_date"] == cut["cut"]] for cut in profile["cuts"]]
    )


def test_planted_drift_stands_out(project):
    business = Subscribers(project, count=1500)
    april = datetime(2024, 4, 1)
    business.add_column("orders", "way", "string", lambda row: ["web", "shop"][row["id"] % 2])
    business.add_column("orders", "weight", "float", lambda row: business.chance.random())
    business.add_column("orders", "version", "int", lambda row: 5)
    for order in business.orders:
        if order["placed_at"] >= april:
            order |= {"amount": 100 * order["amount"], "way": "app", "weight": None, "version": 3}
    drifting = "last(way) as way, avg(weight) as weight, max(version) as version"
    business.nodes["orders"]["reduce"].append({"select": drifting, "windows": ["30d"]})
    business.ingest()
    moved = stabilities(report(project, "profile", *CUTS, "--no-labels"))
    for name in ("spend", "way", "weight", "version"):
        assert moved[f"ord_{name}_30d"] > 1
    assert moved["ord_n_30d"] < 0.02 and moved["cust_plan"] == 0
    # A timestamp moves with the cut, and that is no drift.
    assert (
        stabilities(report(project, "profile", "--cut", "2024-05-25", "--cut", "2024-06-25"))[
            "ord_last_at"
        ]
        < 0.03
    )
    [label] = report(
        project, "profile", "--cut", april, "--cut", "2024-06-20", "--columns", "ord_next_spend"
    )["columns"]
    assert [(cut["final"], cut["psi"]) for cut in label["cuts"]] == [(True, 0), (False, None)]


def test_many_rows_are_tallied_exactly_and_sampled_fairly(project):
    values = np.random.default_rng(1).lognormal(size=70_000)
    rows = [{"id": i, "x": None if i % 10 == 0 else x} for i, x in enumerate(values)]
    write_tables(project, {"things": rows})
    project.graph(table_graph("data/things.csv", {"x": "float"}))
    project.run("ingest")
    profile = report(project, "profile", "--cut", "2025-01-01")
    assert (
        profile["cuts"][0] | {"rows": 70_000, "sampled_rows": 20_000, "exact": False}
        == profile["cuts"][0]
    )
    [got] = profile["columns"][0]["cuts"]
    known = np.delete(values, np.s_[::10])
    assert (got["nulls"], got["min"], got["max"]) == (7000, known.min(), known.max())
    for name, quantile in got["quantiles"].items():
        assert np.mean(known <= quantile) == pytest.approx(int(name[1:]) / 100, abs=0.01)
    project.limits = {"threads": 1, "batch_rows": 77}
    [again] = report(project, "profile", "--cut", "2025-01-01")["columns"][0]["cuts"]
    assert again["histogram"] == got["histogram"]
    assert "from a sample" in project.run("profile").stdout


def test_awkward_values(project):
    floats = [math.inf, -math.inf, 1.7e308, -1.7e308, 5e-324, 0.0]
    rows = [
        {
            "id": i,
            "x": x,
            "tiny": i * 5e-324,
            "big": 2**63 - 1 - i,
            "at": ["0001-01-01", "9999-12-31"][i % 2],
            "text": ["\x1b[2J", "a" + "é" * 99 + str(i)][i > 1],
        }
        for i, x in enumerate(floats)
    ]
    types = {"x": "float", "tiny": "float", "big": "int", "at": "timestamp", "text": "string"}
    write_tables(project, {"things": rows})
    project.graph(table_graph("data/things.csv", types))
    project.run("ingest")
    *numbers, text = [column["cuts"][0] for column in report(project, "profile")["columns"]]
    for got in numbers:
        histogram = got["histogram"]
        assert histogram["below"] + sum(histogram["counts"]) + histogram["above"] == 6
    assert (numbers[0]["min"], numbers[0]["mean"], numbers[2]["max"]) == ("-inf", None, 2**63 - 1)
    shortened = {"value": "a" + "é" * 49 + "…", "count": 1}
    assert text["commonest"] == [{"value": "\x1b[2J", "count": 2}, *[shortened] * 4]
    assert "\x1b" not in project.run("profile").stdout
    many = ["--from", "2000-01-01", "--to", "2025-01-01", "--every", "1d"]
    assert "ask for fewer cuts" in project.refusal("profile", *many, status=2)


def test_an_event_graph_is_profiled_by_periods(project):
    chance = random.Random(2)
    rows = [
        {"id": i, "x": chance.random() + (i % 3 == 2), "at": f"2024-0{1 + i % 3}-{1 + i % 28:02}"}
        for i in range(900)
    ]
    write_tables(project, {"things": rows})
    graph = table_graph("data/things.csv", {"x": "float", "at": "timestamp"}, date_key="at")
    project.graph({**graph, "grain": "event"})
    project.run("ingest")
    events = project.rows("export")
    profile = report(
        project,
        "profile",
        "--from",
        "2024-01-01",
        "--to",
        "2024-04-01",
        "--every",
        "1mo",
        "--columns",
        "t_x",
    )
    check(profile, [[row for row in events if row["cut_date"][6] == month] for month in "123"])
    assert stabilities(profile)["t_x"] > 1
    check(report(project, "profile", "--columns", "t_x"), [events])
    assert "bounds of periods" in project.refusal("profile", "--cut", "2024-02-01", status=2)
