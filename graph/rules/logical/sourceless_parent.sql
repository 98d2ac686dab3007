-- A parent with no source is only the keys that the nodes below it name, unless it is of events.
with parent as (
    select name, line from nodes
    where name = (select parent from graph) and name not in (select node from sources)
      and not exists (select * from node_keys where key = 'grain')
)
select line, printf('%s has no source, so it can have only the columns of its primary_key, and no '
                    || 'annotations or filters', name) as message
from parent
where (select count(*) from fields where node = parent.name)
      > (select count(*) from keys where node = parent.name and use = 'primary_key')
   or name in (select node from node_keys
               where key in ('annotations', 'filters', 'deleted', 'envelope'))
union all
select line, printf('%s has no source, so it needs a node that is reduced or expanded below it by '
                    || 'its whole primary_key', name)
from parent
where not exists (select * from keyed_by_entity join tree using (node) where role <> 'looked up')
  and not exists (select * from tree where role is null)
