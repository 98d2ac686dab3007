"""A small seeded shop, as files in a project and as tables in DuckDB."""

import random
from datetime import datetime, timedelta

import duckdb

CUT = "2024-04-01"
GRAPH = f"""
parent: customers
cut_date: {CUT}
label_period: 20d
closed: left
nodes:
  customers:
    source: customers.csv
    prefix: cust
    primary_key: id
    columns: {{id: int, name: string}}
  orders:
    source: orders.csv
    prefix: ord
    primary_key: id
    date_key: ts
    columns: {{id: int, customer_id: int, amount: float, ts: timestamp}}
    reduce:
      - count(*) as n
      - last_k(id, 2) as latest
      - {{select: sum(amount) as spend, windows: [30d]}}
    labels: count(*) as next
  returns:
    source: returns.csv
    prefix: ret
    date_key: ts
    columns: {{order_id: int, ts: timestamp}}
    reduce: count(*) as n
edges:
  - {{from: customers.id, to: orders.customer_id}}
  - {{from: orders.id, to: returns.order_id}}
"""


def open_shop(project):
    """Writes and ingests it, and returns the database."""
    rng = random.Random(3)

    def day():
        return datetime(2024, 1, 1) + timedelta(rng.randrange(120))

    def customer():
        return min(rng.randrange(190), rng.randrange(400))

    files = {
        "customers": [
            "id,name",
            *(f"{i},{rng.choice(['Ann', 'Bo', 'Çem', ''])}" for i in range(200)),
        ],
        "orders": [
            "id,customer_id,amount,ts",
            *(f"{i},{customer()},{rng.randint(-20, 400) / 4},{day()}" for i in range(1500)),
        ],
        "returns": ["order_id,ts", *(f"{rng.randrange(1500)},{day()}" for _ in range(200))],
    }
    database = duckdb.connect()
    for name, lines in files.items():
        path = project.write(f"{name}.csv", "\n".join(lines) + "\n")
        database.execute(f"create table {name} as from '{path}'")
    database.execute(f"""
        create view earlier as from orders where ts < '{CUT}';
        create view features as select c.id as cust_id, name as cust_name, count(ts) as ord_n,
            sum(amount) filter (ts >= date '{CUT}' - 30) as ord_spend_30d
        from customers c left join earlier on c.id = customer_id group by all""")
    project.graph(GRAPH)
    project.run("ingest")
    return database
