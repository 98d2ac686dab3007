"""`cutline discover`: the keys, the tree and the label."""

import json
import subprocess

import duckdb
import pytest

from tests.support.discovery import Discovered, discover, shop_tables, training_set, write_tables


@pytest.fixture
def files(project):
    write_tables(project, shop_tables())
    return project


def ask_duckdb(project, found, sql):
    database = duckdb.connect()
    for path in project.folder.glob("data/*.csv"):
        database.read_csv(str(path)).create_view(path.stem)
    cut = f"timestamp '{found.graph['cut_date']}'"
    end = f"({cut} + interval '{found.graph['label_period']}')"
    return sorted(database.sql(sql.format(cut=cut, end=end)).fetchall())


def pick(rows, *columns):
    return sorted(
        tuple(round(row[name], 6) if type(row[name]) is float else row[name] for name in columns)
        for row in rows
    )


@pytest.fixture
def season(project):
    """Results and sponsors have no dates, and only results lead to a table that has."""
    races = [{"race_id": race, "date": f"2024-{race:02}-01"} for race in range(1, 7)]
    results = [
        {"race_id": race, "driver_id": driver, "points": 10 * race + driver}
        for race in range(1, 7)
        for driver in (1, 2)
    ]
    sponsors = [{"driver_id": driver, "fee": 5.5} for driver in (1, 1, 2)]
    drivers = [{"driver_id": 1, "name": "Ann"}, {"driver_id": 2, "name": "Bo"}]
    tables = {"drivers": drivers, "races": races, "results": results, "sponsors": sponsors}
    write_tables(project, tables)
    return project


def test_an_undated_table_counts_from_the_date_that_it_looks_up(season):
    found = discover(season, "data", "--parent", "drivers")
    assert found.nodes["results"]["date_key"] == "races.date"
    season.run("ingest")
    rows = season.rows("export", "--cut", "2024-02-15")
    assert pick(rows, "driv_driver_id", "res_count", "res_points_sum") == [(1, 2, 32), (2, 2, 34)]


def test_an_undated_table_that_nothing_dates_is_left_out(season):
    found = discover(season, "data", "--parent", "drivers")
    assert set(found.nodes) == {"drivers", "results", "races"}
    assert found.has_doubt("sponsors is left out") and found.has_doubt("--static sponsors")
    flags = ("--parent", "drivers", "--label", "sponsors")
    assert "has no date and is left out" in season.refusal("discover", "data", *flags, status=2)


def test_an_undated_table_is_taken_in_on_the_user_s_word(season):
    found = discover(season, "data", "--parent", "drivers", "--static", "sponsors")
    assert found.nodes["sponsors"]["static"] and "sponsors is left out" not in found.doubts
    assert "sponsors" in season.refusal("discover", "data", "--static", "sponsor", status=2)


def test_with_no_date_anywhere_an_undated_table_cannot_leak_into_a_label(project):
    loans = [{"loan_id": i, "size": i % 7, "defaulted": i % 3 == 0} for i in range(30)]
    reminders = [{"loan_id": 3 * (i % 10), "fee": 1.5 + i % 4} for i in range(25)]
    write_tables(project, {"loans": loans, "reminders": reminders})
    found = discover(project, "data", "--label", "loans.defaulted")
    assert set(found.nodes) == {"loans"} and found.has_doubt("--static reminders")

    # With no label it is drafted, but with no claim that would outlast a date that is added.
    found = discover(project, "data", "--parent", "loans")
    assert "static" not in found.nodes["reminders"] and training_set(project)
    project.graph({**found.graph, "label_period": "30d"})
    assert "reminders has no date_key" in project.refusal("plan", status=2)

    updated = [{**loan, "updated_at": f"2024-01-{1 + loan['loan_id']:02}"} for loan in loans]
    write_tables(project, {"loans": updated})
    assert set(discover(project, "data", "--parent", "loans").nodes) == {"loans"}


def test_an_order_does_not_date_the_promotions_of_its_product(project):
    orders = [
        {"customer_id": n % 3, "product_id": n % 4, "placed_at": f"2024-{n % 12 + 1:02}-01"}
        for n in range(36)
    ]
    tables = {
        "customers": [{"customer_id": n, "name": f"name {n}"} for n in range(3)],
        "orders": orders,
        "products": [{"product_id": n, "title": f"title {n}"} for n in range(4)],
        "promotions": [{"product_id": n % 4, "week": n % 7} for n in range(40)],
    }
    write_tables(project, tables)
    found = discover(project, "data", "--parent", "customers")
    assert set(found.nodes) == {"customers", "orders", "products"}
    assert found.has_doubt("promotions is left out from below products")


def test_a_folder_becomes_the_training_set_that_duckdb_computes(files):
    found = discover(files, "data")
    assert found.edges == {
        ("customers.id", "orders.customer_id"): True,
        ("orders.order_id", "order_items.order_id"): True,
        ("order_items.sku", "products.sku"): False,
    }
    assert found.nodes["order_items"]["primary_key"] == ["order_id", "line_no"]
    assert found.has_doubt("the entities are taken to be the rows of customers")
    assert found.has_doubt("rows are dated by placed_at, and not by shipped_at")
    rows = training_set(files)
    wanted = ask_duckdb(
        files,
        found,
        """select id, zip, is_member,
            (select round(sum(amount), 6) from orders where customer_id = id and placed_at < {cut}),
            (select sum(price) from orders join order_items using (order_id)
                join products using (sku) where customer_id = id and placed_at < {cut}),
            (select count(*) from orders
                where customer_id = id and placed_at >= {cut} and placed_at < {end})
        from customers""",
    )
    names = "cust_id cust_zip cust_is_member ord_amount_sum prod_price_sum_sum ord_count_label"
    assert pick(rows, *names.split()) == wanted
    assert len({row["ord_count_label"] for row in rows}) > 2


def test_a_parent_s_later_dates_are_neither_its_date_key_nor_exported(files):
    assert discover(files, "data").nodes["customers"]["date_key"] == "signed_up_at"
    row = training_set(files)[0]
    assert "cust_birth_date" in row and "cust_last_login" not in row


@pytest.mark.parametrize(
    ("label", "column", "value"),
    [
        ("orders.amount", "ord_amount_label", "round(coalesce(sum(amount), 0), 6) from orders"),
        (
            "Order Items.Quantity",
            "item_quantity_label",
            "coalesce(sum(quantity), 0) from orders join order_items using (order_id)",
        ),
        (
            "order_items.csv.sku",
            "item_sku_label",
            "count(distinct sku) from orders join order_items using (order_id)",
        ),
    ],
)
def test_a_column_gives_the_label(files, label, column, value):
    found = discover(files, "data", "--label", label)
    ahead = "where customer_id = id and placed_at >= {cut} and placed_at < {end}"
    wanted = ask_duckdb(files, found, f"select id, (select {value} {ahead}) from customers")
    assert pick(training_set(files), "cust_id", column) == wanted


def test_a_column_of_the_parent_stands_as_the_label(files):
    found = discover(files, "data", "--label", "customers.is_member")
    assert found.has_doubt("the label is the column cust_is_member as it stands")
    rows = training_set(files)
    assert sum(row["ord_count"] for row in rows) == 300
    assert {row["cust_is_member"] for row in rows} == {True, False}
    assert "cust_is_member" not in files.rows("get", 1)[0]
    assert "cannot be the label" in files.refusal(
        "discover", "data", "--label", "customers.id", status=2
    )


def test_parent_and_hops_choose_the_tree(files):
    found = discover(files, "data", "--parent", "products", "--hops", "2")
    assert found.edges == {
        ("products.sku", "order_items.sku"): True,
        ("order_items.order_id", "orders.order_id"): False,
    }
    assert found.has_doubt("no keys lead to them within --hops 2 of products: customers")
    assert found.nodes["order_items"]["date_key"] == "orders.placed_at"
    assert len(training_set(files)) == 12


def test_a_table_reached_twice_becomes_two_nodes(project):
    accounts = [{"id": n, "manager_id": n // 4 or "", "tier": n % 3} for n in range(1, 21)]
    transfers = [
        {"payer_id": n % 20 + 1, "to_account": n % 7 + 1, "at": f"2024-{n % 12 + 1:02}-05"}
        for n in range(100)
    ]
    write_tables(project, {"accounts": accounts, "transfers": transfers})
    found = discover(project, "data", "--hops", "1")
    assert found.has_doubt("transfers.payer_id is joined, by its values alone, to accounts.id")
    assert found.edges == {
        ("accounts.manager_id", "manager_accounts.id"): False,
        ("accounts.id", "transfers_by_payer.payer_id"): True,
        ("accounts.id", "transfers_by_to_account.to_account"): True,
    }
    prefixes = [found.nodes[f"transfers_by_{role}"]["prefix"] for role in ("payer", "to_account")]
    assert pick(training_set(project), "acc_id", *(f"{p}_count" for p in prefixes)) == ask_duckdb(
        project,
        found,
        """select id, (select count(*) from transfers where payer_id = id and "at" < {cut}),
            (select count(*) from transfers where to_account = id and "at" < {cut})
        from accounts""",
    )


def test_numbers_that_only_happen_to_fit_a_key_are_not_joined(project):
    tables = shop_tables()
    for number, order in enumerate(tables["orders"]):
        order |= {"store_id": number % 5 + 1, "floor": number % 40 + 1, "product_id": f"X{number}"}
    write_tables(project, tables)
    found = discover(project, "data")
    assert len(found.edges) == 3
    assert found.has_doubt("orders.product_id is not joined, in spite of its name, to products.sku")


@pytest.mark.parametrize(
    ("table", "key", "column"),
    [
        ("movies", "id", "movieId"),
        ("categories", "id", "categoryid"),
        ("shop_vendors_export", "id", "vend_no"),
        ("nation", "n_nationkey", "o_nationkey"),
        ("rooms", "number", "room"),
        ("people", "id", "person_id"),
    ],
)
def test_a_name_joins_numbers_that_values_alone_would_not(project, table, key, column):
    events = [{"user_id": 1, column: number % 3, "other_id": number % 3} for number in range(9)]
    write_tables(project, {table: [{key: n, "size": 1} for n in range(50)], "events": events})
    found = discover(project, "data", "--parent", "user_id")
    assert [to for (_, to), reduces in found.edges.items() if not reduces] == [f"{table}.{key}"]


def test_both_ends_of_an_edge_get_one_type(project):
    project.write("data/users.csv", "id\n1\n2\nguest\n")
    project.write("data/teams.csv", "id\n7\n8\n")
    project.write(
        "data/visits.csv", "user_id,team,day\n1,7.0,2024-01-01\n1,,2024-01-02\n2,8.0,2024-03-01\n"
    )
    columns = discover(project, "data").nodes["visits"]["columns"]
    assert (columns["user_id"], columns["team"]) == ("string", "int")
    counts = pick(training_set(project), "user_id", "vis_count")
    assert counts == [("1", 2), ("2", 0), ("guest", 0)]


def test_a_composite_key_may_hold_a_time(project):
    days = [f"2024-01-{day:02}" for day in range(1, 29)]
    rates = [
        {"currency": currency, "day": f"{day}T00:00:00Z", "rate": number + extra}
        for number, day in enumerate(days)
        for currency, extra in (("EUR", 0.25), ("GBP", 0.5))
    ]
    sales = [{"user_id": n % 3, "currency": "GBP", "day": day} for n, day in enumerate(days)]
    write_tables(project, {"rates": rates, "sales": sales})
    found = discover(project, "data")
    assert pick(training_set(project), "user_id", "rate_rate_sum") == ask_duckdb(
        project,
        found,
        """select user_id, sum(rate) from sales join rates on sales.currency = rates.currency
            and epoch(sales.day) = epoch(rates.day) where sales.day < {cut} group by all""",
    )


@pytest.mark.parametrize(
    ("flags", "key", "entities"), [([], "cust_id", 38), (["--parent", "order_id"], "ord_id", 200)]
)
def test_a_lone_table_of_events_gets_a_parent_with_no_source(project, flags, key, entities):
    write_tables(project, {"sales": shop_tables()["orders"]})
    found = discover(project, "data/sales.csv", *flags)
    assert "source" not in found.nodes[found.graph["parent"]]
    assert len({row[key] for row in training_set(project)}) >= entities


def test_a_key_that_repeats_with_a_time_of_change_has_versions(files):
    files.write(
        "data/customers.csv",
        "id,tier,updated_at\n"
        + "".join(f"{n},old,2023-01-01\n{n},new,2025-06-01\n" for n in range(1, 41)),
    )
    assert discover(files, "data").has_doubt("records are taken as versions of a row")
    assert [row["cust_tier"] for row in training_set(files)] == ["old"] * 40


def test_stray_dates_do_not_move_the_cut(files):
    cut = discover(files, "data").graph["cut_date"]
    files.write("data/orders.csv", "1,1,,9999-12-31,1\n2,1,,1970-01-01,1\n3,1,,2026-06-01,1\n", "a")
    assert abs((discover(files, "data").graph["cut_date"] - cut).days) < 10


def test_numbers_of_a_table_s_own_rows_are_not_joined(files):
    tables = shop_tables()
    for name, rows in tables.items():
        tables[name] = [{"row_id": number, **row} for number, row in enumerate(rows, 1)]
    for order in tables["orders"]:
        order["order_no"] = 1000 + order["order_id"] % 50
    for name in ("exams", "marks"):
        tables[name] = [{"record_id": number, name: 0.5} for number in range(1, 9)]
    write_tables(files, tables)
    found = discover(files, "data")
    assert "(row_id) ->" not in found.text and "(order_no) ->" not in found.text
    assert found.has_doubt("marks.record_id is not joined, since both may only count from 1")
    assert "(record_id) ->" not in found.text


def test_a_table_of_some_customers_refers_to_them_all(files):
    files.write(
        "data/churned_customers.csv", "customer_id,churned_at\n3,2024-02-01\n9,2024-12-20\n"
    )
    found = discover(files, "data")
    assert found.edges["customers.id", "churned_customers.customer_id"]
    assert found.edges["customers.id", "orders.customer_id"]


def test_small_numbers_are_joined_by_their_role_and_not_by_chance(project):
    posts = [
        {"id": n, "parent_id": n % 4 + 1, "created_by": n % 4 + 1, "ward_id": n % 4 + 1}
        | {"target_id": n % 20 + 1, "target_type": ["User", "Post"][n % 2]}
        for n in range(1, 61)
    ]
    users = [{"id": n, "age": 30} for n in range(1, 21)]
    write_tables(
        project, {"groups": [{"id": n} for n in range(1, 5)], "posts": posts, "users": users}
    )
    found = discover(project, "data")
    assert "(parent_id) -> posts" in found.text and "(created_by) -> users" in found.text
    assert "-> groups" not in found.text and "(target_id) ->" not in found.text
    assert found.has_doubt("posts.target_id is not joined, since target_type may name other tables")


def test_the_label_is_not_of_a_table_that_ends_early_or_has_a_row_for_each(project):
    tables = {
        "users": [{"id": n, "age": 30} for n in range(20)],
        "profiles": [{"user_id": n, "created": f"2024-{n % 12 + 1:02}-01"} for n in range(20)],
        "plans": [{"id": n, "user_id": n % 20, "at": f"2023-0{n % 9 + 1}-01"} for n in range(30)],
        "bills": [{"plan_id": n % 30, "at": f"2024-{n % 12 + 1:02}-01"} for n in range(90)],
    }
    write_tables(project, tables)
    assert "labels" in discover(project, "data").nodes["bills"]
    assert len({row["bill_count_label"] for row in training_set(project)}) > 1
    assert discover(project, "data", "--label", "plans").has_doubt("bills starts at about 2024-01")
    assert discover(project, "data", "--label", "profiles").has_doubt("may be 0 for them all")


def test_a_parent_that_changed_after_the_cut_is_said_to_leak(files):
    rows = "".join(f"{n},churned,2025-01-{n % 28 + 1:02}\n" for n in range(1, 41))
    files.write("data/customers.csv", "id,status,updated_at\n" + rows)
    assert discover(files, "data").has_doubt("updated_at runs past the cut")


def test_an_empty_table_is_not_the_parent_nor_an_empty_key_the_label_s(files):
    files.write("data/customers.csv", "id,zip\n")
    files.write("data/visits.csv", "customer_id,at\n" + ",2024-01-01\n,2025-01-01\n" * 200)
    discover(files, "data")
    assert len({row["ord_count_label"] for row in training_set(files)}) > 2


def test_many_related_tables_still_give_a_graph_that_plans(project):
    for table in range(12):
        others = "".join(f",t{other}x_id" for other in range(table))
        rows = "".join(f"{n},2024-0{n}-01,1.5{f',{n}' * table}\n" for n in range(1, 9))
        project.write(f"data/t{table}x.csv", f"id,created_at,amount{others}\n{rows}")
    found = discover(project, "data", "--hops", "20")
    assert found.has_doubt("some nodes are left out") and 12 <= len(found.nodes) <= 100
    project.run("plan")


def test_sources_are_relative_to_the_graph_and_no_file_is_overwritten(files):
    printed = files.run("discover", "./data/")
    assert Discovered(printed.stdout, "").nodes["orders"]["source"] == "data/orders.csv"
    (files.folder / "deep/er").mkdir(parents=True)
    (files.folder / "link").symlink_to("deep/er")
    for path, source in (("link/g.yaml", "../../data/orders.csv"), ("data/g.yaml", "orders.csv")):
        files.run("discover", "data", "-o", path)
        text = (files.folder / path).read_text()
        assert Discovered(text, "").nodes["orders"]["source"] == source
        store = path.replace("/", "-")
        subprocess.run(
            [files.program, "ingest", path, "--store", store], cwd=files.folder, check=True
        )
    assert "data/g.yaml exists" in files.refusal("discover", "data", "-o", "data/g.yaml", status=2)
    assert (files.folder / "data/g.yaml").read_text() == text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--hops", "-1"], "not a whole number from 0 to 20"),
        (["--parent", "customer"], 'did you mean "customers"'),
        (["--label", "order"], 'did you mean "orders"'),
        (["--label", "orders.amont"], 'did you mean "amount"'),
        (["--parent", "customers", "--label", "products"], "it is looked up"),
        (["--parent", "customers", "--label", "customers"], "it is the parent"),
        (["--label", "order_items", "--hops", "1"], "within the --hops"),
        (["--label", "order: sum(amount)"], 'did you mean "orders"'),
        (["--label", "orders: sum(amont)"], 'did you mean "amount"'),
        (["--label", "orders: amount"], "--label: amount has a value for each row"),
        (["--label", "orders: sum("], "--label: "),
        (["--label", "orders: sum(amount) as total"], "give one expression with no name"),
        (["--label", "orders: count(*) -- all"], "give one expression with no name"),
        (["--label-period", "3 months"], "--label-period: "),
        (["--label", "customers.zip", "--label-period", "7d"], "needs a label from a dated table"),
        (["--connection", "data/orders.csv"], "must be a map"),
    ],
)
def test_a_flag_that_cannot_be_followed_is_refused(files, flags, words):
    assert words in files.refusal("discover", "data", "-o", "graph.yaml", *flags, status=2)
    assert not (files.folder / "graph.yaml").exists()


def test_an_undated_table_counts_from_the_first_dated_row_below_it(project):
    users = [{"user_id": user, "name": f"n{user}"} for user in (1, 2)]
    accounts = [{"account_id": 10 + i, "user_id": 1 + i % 2} for i in range(4)]
    payments = [{"account_id": 10 + i % 4, "paid_at": f"2024-{1 + i:02}-01"} for i in range(12)]
    write_tables(project, {"users": users, "accounts": accounts, "payments": payments})
    discover(project, "data", "--parent", "users", "--label", "payments", "--label-period", "31d")
    project.run("ingest")
    rows = project.rows("export", "--cut", "2024-03-15")
    assert pick(rows, "user_user_id", "acc_count", "paym_count_label") == [(1, 2, 0), (2, 1, 1)]


def test_no_cut_is_chosen_before_the_first_change_of_a_change_stream(project):
    rows = [{"id": i, "user_id": i % 3, "placed_at": f"2009-{1 + i:02}-01"} for i in range(12)]
    events = [
        {
            "op": "r",
            "ts_ms": 1_700_000_000_000,
            "before": None,
            "after": row,
            "source": {"ts_ms": 1},
        }
        for row in rows
    ]
    project.write("data/orders.jsonl", "\n".join(map(json.dumps, events)))
    found = discover(project, "data", "--parent", "user_id")
    assert found.has_doubt("the changes of orders start at 2023-11-14")
    assert "cut_date:" not in (project.folder / "graph.yaml").read_text()
