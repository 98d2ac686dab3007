parent: customers
compute_period: 365d
nodes:
  customers: {source: customers.csv, prefix: cust, primary_key: id, columns: {id: int}}
  orders:
    source: orders.csv
    prefix: ord
    primary_key: id
    date_key: ts
    columns: {id: int, customer_id: int, ts: timestamp, fee: float}
  items:
    source: items.csv
    prefix: item
    columns: {order_id: int, price: float, weight: float}
edges:
  - {from: customers.id, to: orders.customer_id}
  - {from: orders.id, to: items.order_id}
