# Each customer who has ordered, with their recent orders.
parent: customers
nodes:
  customers:
    prefix: cust
    primary_key: id
    columns: {id: int}
  orders:
    source: kafka://${BROKER}/orders
    prefix: ord
    date_key: placed_at
    columns: {customer_id: int, amount: float, placed_at: timestamp}
    reduce:
      - select: count(*) as count, sum(amount) as spend
        windows: [1h, 30d]
edges:
  - {from: customers.id, to: orders.customer_id}
