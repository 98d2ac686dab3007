parent: users
closed: left
nodes:
  users: {prefix: user, primary_key: id, columns: {id: int}}
  events:
    source: events.csv
    prefix: e
    date_key: ts
    columns: {user_id: int, ts: timestamp, amount: float, kind: string}
    reduce:
      - count(*) as n, max(ts) as last_ts
      - select: >
          count(*) as n, count(*) filter (where kind = 'paid') as paid,
          sum(amount) as sum, avg(amount) as avg, min(amount) as min, max(amount) as max
        windows: [7d, 30d, 90d]
edges:
  - {from: users.id, to: events.user_id}
