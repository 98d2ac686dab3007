"""`cutline discover`: the features that it writes, and the columns that it holds back."""

import random
from datetime import datetime, timedelta

import duckdb
import pytest

from tests.support.discovery import discover, shop_tables, training_set, write_tables

START = datetime(2020, 1, 5)
FAILED = ("--parent", "riders", "--label", "results: bool_or(statusId <> 1)")


def league_tables():
    """A heat every two weeks for three years, and riders who change teams twice."""
    chance = random.Random(4)
    heats = [{"heatId": n, "date": START + timedelta(days=14 * n)} for n in range(1, 79)]
    results = [
        {
            "heatId": heat["heatId"],
            "riderId": rider,
            "teamId": (rider + (heat["heatId"] + rider) // 40) % 8 + 1,
            "statusId": chance.choice([1, 1, 2, 3]),
            "points": (points := chance.randrange(20)),
            "score": points,
            "series": 4,
            "tyres": chance.choice(["soft", "soft", "hard", "wet"]),
        }
        for heat in heats
        for rider in range(1, 25)
        if chance.random() < 0.8
    ]
    riders = [{"riderId": n, "name": f"rider {n}", "sport": "cycling"} for n in range(1, 25)]
    teams = [{"teamId": n, "budget": 10.5 * n} for n in range(1, 9)]
    return {"riders": riders, "heats": heats, "results": results, "teams": teams}


def ask_duckdb(project, sql):
    database = duckdb.connect()
    for path in project.folder.glob("data/*.csv"):
        database.read_csv(str(path)).create_view(path.stem)
    answer = database.sql(sql)
    return [dict(zip(answer.columns, row, strict=True)) for row in answer.fetchall()]


def assert_has(rows, wanted):
    key = next(iter(wanted[0]))
    by_key = {row[key]: row for row in rows}
    assert len(by_key) == len(wanted)
    for row in wanted:
        assert {name: by_key[row[key]][name] for name in row} == pytest.approx(row)


def test_a_fragment_is_the_label_and_its_past_gives_features(project):
    write_tables(project, league_tables())
    found = discover(project, "data", *FAILED, "--label-period", "30d")
    assert found.nodes["results"]["date_key"] == "heats.date"
    project.run("ingest")
    wanted = ask_duckdb(
        project,
        """with dated as (select *, statusId <> 1 as failed, date - timestamp '2022-06-01' as lead
                          from results join heats using (heatId)),
        past as (select *, row_number() over (partition by riderId order by date desc) as age
                 from dated where lead < interval 0 days)
        select riderId as rid_rider_id,
            (select bool_or(failed) from dated where riderId = past.riderId
             and lead >= interval 0 days and lead < interval 30 days) as res_label,
            bool_or(failed) filter (lead >= interval '-30 days') as res_past_30d,
            avg(failed::int) filter (age <= 10) as res_outcome_avg_last10,
            arg_max(points, date) as res_points_last,
            avg((tyres = 'soft')::int) filter (lead >= interval '-365 days')
                as res_tyres_soft_share_365d,
            count(*) filter (lead >= interval '-364 days' and lead < interval '-334 days')
                as res_count_year_ago_30d,
            10.5::double * arg_max(teamId, date) as team_budget,
            (select avg(failed::int) from past as mates where teamId =
                (select teamId from past as own where own.riderId = past.riderId and age = 1))
                as teamres_outcome_avg
        from past group by riderId""",
    )
    assert_has(project.rows("export", "--cut", "2022-06-01"), wanted)


def test_no_column_is_constant_or_equal_to_another(project):
    write_tables(project, league_tables())
    discover(project, "data", *FAILED)
    project.run("ingest")
    rows = project.rows("export", "--from", "2020-03-01", "--to", "2022-09-01", "--every", "45d")
    columns = {name: tuple(row[name] for row in rows) for name in rows[0]}
    assert len(set(columns.values())) == len(columns) > 50
    assert [name for name, values in columns.items() if len(set(values) - {None}) < 2] == []
    assert "rid_name" not in columns


def test_no_feature_changes_when_the_future_is_taken_away(project):
    chance = random.Random(5)
    cut = START + timedelta(days=200)
    rentals = []
    for number in range(600):
        rented = START + timedelta(hours=12 * number)
        returned = rented + timedelta(days=chance.randint(1, 40)) if number % 9 else ""
        rentals.append(
            {"member_id": chance.randint(1, 30), "rented_at": rented, "returned_at": returned}
            | {"fine": chance.randint(1, 9) if returned else 0, "price": chance.randint(1, 5)}
            | {"clerk_id": chance.randint(1, 3) if returned else ""}
            | {"stage_id": 2 if returned else 1}
            | {"status": "back" if returned else "out", "updated_at": returned or rented}
        )

    def tables(rentals):
        members = [
            {"id": n, "age": 20 + n % 7, "total_spent": sum(r["price"] for r in own)}
            | {"last_seen": max(r["rented_at"] for r in own)}
            for n in range(1, 31)
            for own in [[rental for rental in rentals if rental["member_id"] == n]]
        ]
        codes = [{"id": n, "grade": 1.5 * n} for n in (1, 2, 3)]
        return {"members": members, "rentals": rentals, "clerks": codes, "stages": codes}

    def as_it_stood(rental):
        still_out = {
            "returned_at": "",
            "fine": 0,
            "status": "out",
            "stage_id": 1,
            "clerk_id": "",
            "updated_at": rental["rented_at"],
        }
        return (
            rental | still_out if rental["returned_at"] and rental["returned_at"] >= cut else rental
        )

    write_tables(project, tables(rentals))
    found = discover(project, "data")
    columns = found.nodes["rentals"]["columns"]
    assert columns["returned_at"]["known_at"] == columns["fine"]["known_at"] == "returned_at"
    assert columns["price"] == "int" and found.has_doubt("no feature reads total_spent")
    project.run("ingest")
    flags = ("--cut", cut.isoformat(), "--no-labels")
    wanted = project.rows("export", *flags)
    assert sum(row["rent_returned_at_pending"] for row in wanted) > 60
    assert "clerks" in found.nodes and "stages" not in found.nodes
    assert sum(row["rent_fine_avg"] for row in wanted) > 0
    write_tables(project, tables([as_it_stood(row) for row in rentals if row["rented_at"] < cut]))
    project.store = "second"
    project.run("ingest")
    assert project.rows("export", *flags) == wanted


@pytest.mark.parametrize(
    ("gap", "period", "windows"),
    [
        (timedelta(minutes=4), "1h", ["10m", "1h", "6h"]),
        (timedelta(days=1), "14d", ["7d", "30d", "90d"]),
        (timedelta(days=14), "30d", ["30d", "90d", "365d"]),
    ],
)
def test_windows_follow_the_time_between_an_entity_s_rows(project, gap, period, windows):
    visits = [{"user_id": n % 2, "at": START - gap * (n // 4)} for n in range(1200)]
    write_tables(project, {"visits": visits})
    found = discover(project, "data", "--label-period", period)
    assert found.nodes["visits"]["reduce"][0] == {"family": "activity", "windows": windows}


def test_rows_that_come_later_are_not_dated_by_what_they_refer_to(project):
    tables = shop_tables()
    for product in tables["products"]:
        product["created_at"] = "2020-01-01"
    tables["wishes"] = [{"customer_id": n % 40 + 1, "sku": f"P-{n % 12}"} for n in range(90)]
    tables["refunds"] = [{"order_id": 1000 + 3 * n, "amount": 1.5} for n in range(30)]
    write_tables(project, tables)
    found = discover(project, "data", "--parent", "customers")
    assert found.has_doubt("wishes is left out") and found.has_doubt("refunds is left out")
    assert set(found.nodes) == {"customers", "orders", "order_items", "products"}


def test_secrets_are_neither_read_nor_quoted(project):
    tables = shop_tables()
    secrets = {"Password": "hunter", "apiKey": "hunter", "digest": "$2b$hunter", "email": "hunter"}
    for customer in tables["customers"]:
        customer |= secrets | {"ssn": 123456789, "salt": customer["id"] % 3 / 2}
    for number, order in enumerate(tables["orders"]):
        order["card_token"] = f"hunter{number % 2}"
    write_tables(project, tables)
    found = discover(project, "data")
    assert "hunter" not in found.text + found.doubts + str(training_set(project))
    assert found.has_doubt("password, api_key, digest, email, ssn")
    assert {"ssn", "salt"} & set(found.nodes["customers"]["columns"]) == {"salt"}


def test_a_short_table_name_is_linked_and_numbers_that_count_from_1_are_not(project):
    orders = [
        {"customer_id": n % 5 + 1, "clerk_id": n % 30 + 1, "at": START + timedelta(days=n)}
        for n in range(90)
    ]
    write_tables(project, {"cust": [{"id": n} for n in range(1, 31)], "orders": orders})
    found = discover(project, "data")
    assert found.edges == {("cust.id", "orders.customer_id"): True}
    assert found.has_doubt("orders.clerk_id is not joined, since both may only count from 1")


def test_a_parent_that_was_loaded_after_the_cut_still_has_rows(project):
    tables = shop_tables()
    for customer in tables["customers"]:
        customer["signed_up_at"] = "2025-06-01"
    write_tables(project, tables)
    assert discover(project, "data").has_doubt("customers is not dated by signed_up_at")
    assert len(training_set(project)) == 40


def test_a_label_period_longer_than_the_data_leaves_no_cut_with_no_rows(project):
    write_tables(project, {"sales": shop_tables()["orders"]})
    assert discover(project, "data", "--label-period", "900d").has_doubt("there is no cut_date")
    project.run("ingest")
    assert len(project.rows("export")) == 38


def test_an_empty_table_is_never_chosen_as_the_parent(project):
    project.write("data/customers.csv", "id,zip\n")
    project.write("data/shops.csv", "id,size\n1,5\n2,6\n")
    assert discover(project, "data").graph["parent"] == "shops"
    refusal = project.refusal("discover", "data", "--parent", "zip", status=2)
    assert "no table lists each" in refusal


def test_a_fragment_over_the_parent_hides_what_it_reads_and_what_mirrors_that(project):
    tables = shop_tables()
    for customer in tables["customers"]:
        customer["club"] = {"yes": "in", "no": "out"}[customer["is_member"]]
    write_tables(project, tables)
    discover(project, "data", "--label", "customers: not is_member")
    rows = training_set(project)
    assert {row["cust_id"]: row["cust_label"] for row in rows} == {
        customer["id"]: customer["is_member"] == "no" for customer in tables["customers"]
    }
    assert not {"cust_is_member", "cust_club"} & set(rows[0])


@pytest.mark.parametrize(
    ("fragment", "outcome"),
    [
        (
            "count(*) filter (where orders.amount > 50) > 1",
            "(case when amount > 50 then 1 else 0 end) > 1",
        ),
        ('max("amount")::int >= 80', '("amount")::int >= 80'),
        ("sum(amount)", None),
        ("stddev(amount) > 1", None),
        ("min(placed_at) < cut_date + interval '7 days'", None),
    ],
)
def test_any_fragment_gives_a_graph_that_runs(project, fragment, outcome):
    write_tables(project, shop_tables())
    found = discover(project, "data", "--label", f"orders: {fragment}")
    assert found.nodes["orders"].get("annotations") == (outcome and [f"{outcome} as outcome"])
    assert len({row["ord_label"] for row in training_set(project)}) > 1


def test_features_take_no_name_that_a_column_has(project):
    tables = shop_tables()
    for number, order in enumerate(tables["orders"]):
        order |= dict.fromkeys(
            ["gap", "seconds_since", "count", "past", "outcome_code", "label"], number % 7
        )
        order["grade"] = ["A+", "a-", "missing", ""][number % 4]
    for customer in tables["customers"]:
        customer["days_since_signed_up_at"] = customer["id"] + 400
    write_tables(project, tables)
    discover(project, "data", "--label", "orders: max(amount) > 50")
    assert {row["ord_label"] for row in training_set(project)} == {None, False, True}


def test_the_doubts_that_matter_come_first_and_the_rest_are_counted(project):
    prices = {f"price_{n}": "$5" for n in range(14)}
    visits = [{"user_id": n % 3, "at": START + timedelta(days=n), **prices} for n in range(9)]
    write_tables(project, {"visits": visits})
    found = discover(project, "data")
    said = found.doubts.splitlines()
    assert "the entities are taken to be" in said[0] and "the label" in said[1]
    assert "the graph has 4 more" in said[12] and found.text.count("# CHECK") == 16
    assert found.text.index("the entities are taken") < found.text.index("The tables")


def test_columns_that_come_with_a_later_time_are_hidden_until_it(project):
    chance = random.Random(6)
    flights = []
    for number in range(3000):
        left = START + timedelta(hours=number)
        has_arrived = number % 40 != 7
        flights.append(
            {"plane_id": number % 30, "left_at": left}
            | {"arrived_at": left + timedelta(hours=3) if has_arrived else ""}
            | {name: chance.randrange(99) for name in ("arr_time", "arrival_gate", "sched_arr")}
            | {"taxi": chance.randrange(99) if has_arrived or number % 400 == 7 else ""}
            | {"meals": chance.randrange(99) if number % 41 != 8 else "", "area": number % 7}
        )
    write_tables(project, {"flights": flights})
    found = discover(project, "data", "--parent", "plane_id")
    columns = found.nodes["flights"]["columns"]
    hidden = {name for name, column in columns.items() if "known_at" in column}
    assert hidden == {"arrived_at", "arr_time", "arrival_gate", "taxi"}
    assert found.has_doubt("Every other column is taken as known at the row's date")


def test_a_label_that_is_mostly_null_gets_a_doubt(project):
    write_tables(project, shop_tables())
    flags = ("data", "--label-period", "7d", "--label")
    found = discover(project, *flags, "orders: avg(amount) > 10")
    labels = [row["ord_label"] for row in training_set(project)]
    assert found.has_doubt(f"ord_label is NULL for {100 * labels.count(None) // len(labels)}%")
    filled = discover(project, *flags, "orders: coalesce(avg(amount) > 10, false)")
    assert "is NULL for" not in filled.doubts


def test_a_lookup_s_categories_are_those_of_the_rows_that_refer_to_it(project):
    tables = shop_tables()
    tables["makers"] = [{"maker_id": n, "land": "far" if n > 2 else f"l{n}"} for n in range(1, 30)]
    for number, product in enumerate(tables["products"]):
        product |= {"shelf": ["top", "low"][number % 2], "maker_id": 1 + number % 3 // 2}
    tables["products"] += [
        {"sku": f"P-{n}", "price": 1.5, "shelf": "unsold", "maker_id": 3 + n % 27}
        for n in range(12, 200)
    ]
    for number, order in enumerate(tables["orders"]):
        order["sku"] = f"P-{number % 12}"
    del tables["order_items"]
    write_tables(project, tables)
    found = discover(project, "data", "--parent", "customers")
    assert {
        family["columns"][0]: set(family["values"])
        for family in found.nodes["orders"]["reduce"]
        if family.get("family") == "categories" and family["columns"] != ["sku"]
    } == {"prod_shelf": {"top", "low"}, "mak_land": {"l1", "l2"}}
