-- No feature descends from a label. The parent's post-join steps may read one, and what they make
-- is then a label too. Only the first step of a leak is reported.
with recursive descent (id, label, is_leak) as (
    select id, name, false from columns where kind = 'label'
    union
    select reader.id, label,
           not (reader.node = (select parent from graph) and reader.kind glob 'post-join *')
    from descent
    join lineage on input_id = descent.id
    join columns as reader on reader.id = column_id
    where not is_leak
)
select line, printf('%s is a label, and reading it here would leak the future; only the parent''s '
                    || 'post-join steps may read a label', label) as message
from descent join columns using (id)
where is_leak
union all
-- A label that is the parent's own column decides neither which rows there are nor what they join.
select columns.line, printf('%s is a label, and a filter on it would decide which entities are '
                            || 'served; use post_join_filters, which serving leaves out', input.name)
from columns
join lineage on column_id = columns.id
join columns as input on input.id = input_id
where columns.kind = 'filter' and input.is_label and input.kind in ('field', 'annotation')
  and input.node = (select parent from graph)
union all
select keys.line, printf('%s is a label, so it cannot be %s, which features rest on', name,
                         iif(use = 'from', 'the key of an edge', 'in the ' || use))
from keys join columns on id = column_id
where is_label and (use = 'from' or columns.node = (select parent from graph))
