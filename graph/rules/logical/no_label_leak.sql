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
