parent: payments
grain: event
compute_period: 30d
nodes:
  payments:
    source: payments.csv
    prefix: pay
    primary_key: id
    date_key: ts
    columns:
      {id: int, ts: timestamp, amount: float, card: int, merchant: int, device: int, address: int, region: int}
  by_card:
    rows: payments
    prefix: card
    reduce: &history [{select: "count(*) as n, avg(amount) as mean", windows: [1d, 7d, 30d]}]
  by_merchant: {rows: payments, prefix: merchant, reduce: *history}
  by_device: {rows: payments, prefix: device, reduce: *history}
  by_address: {rows: payments, prefix: address, reduce: *history}
  by_region: {rows: payments, prefix: region, reduce: *history}
edges:
  - {from: payments.card, to: by_card.card}
  - {from: payments.merchant, to: by_merchant.merchant}
  - {from: payments.device, to: by_device.device}
  - {from: payments.address, to: by_address.address}
  - {from: payments.region, to: by_region.region}
