-- A label of the parent reaches a feature through `rows` only after it was known: the feature has
-- an offset, or the node has a known_key. Filters and keys decide the rows of all of a node's features.
with copied as (
    select column_id, columns.node, columns.kind, columns.line, label.name as label
    from copied_labels
    join columns on columns.id = column_id
    join columns as label on label.id = label_id
),
undelayed as (
    select id, node, name, line from columns
    where kind = 'feature' and id not in (select column_id from column_offsets)
),
deciding as (
    select node, label, line from copied where kind in ('filter', 'post-join filter')
    union
    select copied.node, label, keys.line from copied join keys using (column_id)
)
select undelayed.line,
       printf('%s reads the label %s of earlier rows, which may not have been known by the cut; '
              || 'give it an `offset` as long as labels take to arrive, or give %s a known_key',
              name, min(label), undelayed.node) as message
from undelayed
join lineage on lineage.column_id = id
join copied on copied.column_id = input_id
group by id
union all
select min(deciding.line),
       printf('the label %s decides the rows of %s, and may not have been known by the cut; give '
              || iif(role = 'reduced', 'each of its features an `offset`, or give ', '')
              || 'it a known_key', label, node)
from deciding join tree using (node)
where role <> 'reduced' or node in (select node from undelayed)
group by node
union all
-- With `closed: right`, or `as_of: event`, an event sees the rows at its own instant.
select known.line,
       printf('%s is known at its own date, so with `%s` an event would read its own '
              || 'label %s; give the time at which the label arrived as the known_key',
              known.node, iif(as_of_event, 'as_of: event', 'closed: right'), min(label.name))
from keys as known
join keys as date using (node, column_id)
join shared_rows using (node)
join tree using (node)
join columns as label on label.node = base and label.is_label and label.kind = 'field'
where known.use = 'known_key' and date.use = 'date_key' 
  and (as_of_event or (select closed from graph) = 'right')
group by known.node
