parent: customers
compute_period: 180d
closed: left
nodes:
  customers:
    source: customers.csv
    prefix: cust
    primary_key: id
    columns: {id: int, country: string}
  orders:
    source: orders.csv
    prefix: ord
    primary_key: id
    date_key: ts
    columns: {id: int, customer_id: int, ts: timestamp}
    reduce:
      - max(item_total) as largest, sum(item_food) as food
      - {select: 'count(*) as n, sum(item_total) as spend', windows: [30d, 180d]}
  items:
    source: items.csv
    prefix: item
    columns: {order_id: int, product_id: int, quantity: int}
    reduce:
      - sum(quantity * prod_price) as total
      - count(*) filter (where prod_category = 'food') as food
  products:
    source: products.csv
    prefix: prod
    primary_key: id
    columns: {id: int, price: float, category: string}
edges:
  - {from: customers.id, to: orders.customer_id}
  - {from: orders.id, to: items.order_id}
  - {from: items.product_id, to: products.id, reduce: false}
