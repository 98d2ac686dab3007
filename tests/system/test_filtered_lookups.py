"""A lookup's post-join filter, where an expansion below the lookup gives it several rows."""

import pytest

GRAPH = """
parent: customers
nodes:
  customers: {source: customers.csv, prefix: c, primary_key: id, columns: {id: int}}
  orders:
    source: orders.csv
    prefix: o
    columns: {customer: int, product: int, amount: int}
    reduce: [count(*) as rows, sum(amount) as spend, count(p_id) as matches]
  products:
    source: products.csv
    prefix: p
    primary_key: id
    columns: {id: int}
    post_join_filters: t_name like 'sale%'
  tags: {source: tags.csv, prefix: t, columns: {product: int, name: string}}
edges:
  - {from: customers.id, to: orders.customer}
  - {from: orders.product, to: products.id, reduce: false}
  - {from: products.id, to: tags.product, reduce: false}
"""


@pytest.mark.parametrize("verb", ["export", "get"])
def test_rows_that_fail_the_filter_do_not_multiply_the_row_above(project, verb):
    project.graph(GRAPH)
    project.write("customers.csv", "id\n1\n2\n3\n4\n")
    project.write("orders.csv", "customer,product,amount\n1,1,10\n2,2,10\n3,3,10\n4,9,10\n")
    project.write("products.csv", "id\n1\n2\n3\n")
    project.write(
        "tags.csv", "product,name\n1,red\n1,sale\n1,big\n2,red\n2,big\n3,sale1\n3,red\n3,sale2\n"
    )
    project.run("ingest")
    rows = project.rows(verb, "--cut", "2030-01-01", *([1, 2, 3, 4] if verb == "get" else []))
    got = {row["c_id"]: (row["o_rows"], row["o_spend"], row["o_matches"]) for row in rows}
    assert got == {1: (1, 10, 1), 2: (1, 10, 0), 3: (2, 20, 2), 4: (1, 10, 0)}
