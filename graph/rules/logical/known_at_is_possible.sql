-- `known_at` names a timestamp, and hides no value that says what a row is or when it counts.
select own.line, printf('known_at must be a timestamp, but %s is of type %s; for numbers, declare '
                        || 'it as {type: timestamp, unit: ms}', time.name, time.type) as message
from known_times
join columns as own on own.id = column_id
join columns as time on time.id = time_id
where time.type <> 'timestamp'
group by own.line, time.name
union all
select keys.line,
       printf('%s is known only later than its row, so it cannot be %s; if the whole row is known '
              || 'only then, use known_key in the place of known_at', name,
              iif(use = 'to', 'the `to` of an edge', 'in the ' || use))
from keys
join delayed_columns using (column_id)
join columns on id = column_id
where use <> 'from' and columns.node = keys.node
  and not (use = 'known_key' and (id, id) in (select column_id, time_id from known_times))
group by column_id
