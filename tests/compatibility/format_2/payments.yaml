parent: payments
grain: event
entity: card
log: {to: served, keep: 36500d}
nodes:
  payments:
    source: payments.jsonl
    prefix: pay
    primary_key: id
    date_key: ts
    columns: {id: int, card: string, shop: int, ts: timestamp, amount: "decimal(10,2)", kind: string}
  by_card:
    rows: payments
    prefix: card
    reduce:
      - count(*) as n, sum(amount) as spent, approx_count_distinct(shop) as shops
      - {select: count(*) as kinds, by: kind}
  by_shop:
    rows: payments
    prefix: shop
    reduce: [{select: max(amount) as most, windows: [10d]}]
  lines:
    source: baskets.jsonl
    prefix: line
    date_key: ts
    unnest: items
    columns: {card: string, ts: timestamp, weight: {type: int, path: items.weight}}
    reduce: sum(weight) as weight, last(weight) as last
  alerts:
    source: push://
    prefix: alert
    date_key: ts
    columns: {card: string, ts: timestamp}
    reduce: count(*) as n
edges:
  - {from: payments.card, to: by_card.card}
  - {from: payments.shop, to: by_shop.shop}
  - {from: payments.card, to: lines.card}
  - {from: payments.card, to: alerts.card}
