"""An event graph of payments, with a history by card and one by shop."""

import yaml

GRAPH = """
parent: payments
grain: event
compute_period: 30d
nodes:
  payments:
    source: payments.csv
    prefix: pay
    primary_key: id
    date_key: ts
    columns: {id: int, card: int, shop: string, ts: timestamp, amount: float}
  by_card: {rows: payments, prefix: card, reduce: "count(*) as n, sum(amount) as spend"}
  by_shop: {rows: payments, prefix: shop, reduce: count(*) as n}
edges:
  - {from: payments.card, to: by_card.card}
  - {from: payments.shop, to: by_shop.shop}
"""
HEADER = "id,card,shop,ts,amount\n"
ROWS = "1,17,a,2025-01-01,1\n2,18,a,2025-01-02,2\n3,17,b,2025-01-03,4\n4,17,a,2025-01-04,8\n"
# Of those rows, by id: the card's count and spend, and the shop's count.
HISTORIES = {1: [0, None, 0], 2: [0, None, 1], 3: [1, 1.0, 0], 4: [2, 5.0, 2]}


def payments_graph(payments=None, **settings):
    graph = {**yaml.safe_load(GRAPH), **settings}
    graph["nodes"]["payments"].update(payments or {})
    return graph


def open_payments(project, payments=None, **settings):
    graph = payments_graph(payments, **settings)
    project.graph(graph)
    project.write("payments.csv", HEADER + ROWS)
    return graph


def histories(rows):
    return {row["pay_id"]: [row["card_n"], row["card_spend"], row["shop_n"]] for row in rows}


def record(service, *rows):
    response = service.http.post("/v1/features", json={"rows": rows, "record": True})
    assert response.status_code == 200, response.text
    return response.json()["rows"]


def as_exported(served):
    return {row["pay_id"]: {name: row[name] for name in row if name != "known"} for row in served}


def exported(project, *arguments):
    return as_exported(project.rows("export", *arguments))
