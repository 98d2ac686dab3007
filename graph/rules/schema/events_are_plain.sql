-- An event has a date, and one set of values, which its features see at that date.
with grain as (select node, line from node_keys where key = 'grain')
select line, printf('`grain: event` cuts each row at its own date, so %s needs a date_key', node)
       || iif(node in (select node from node_keys where key = 'date_lookup'),
              ' that is its own column, and not a lookup''s', '')
       as message
from grain
where node in (select name from nodes)
  and node not in (select node from node_keys where key = 'date_key')
union all
select node_keys.line,
       printf('with `grain: event`, %s cannot have versions, since an event''s row would differ from '
              || 'the one that was scored; remove its `%s`, and put what changes later in a node '
              || 'below it', node, key)
from node_keys join grain using (node)
where key in ('version_key', 'envelope')
union all
select grain.line, 'with `grain: event`, each row is cut at its own date; remove `cut_date`'
from grain, graph
where cut_date is not null
union all
select outlets.line, printf('%s has no source, so it has no events for `%s`; give it one, such as '
                            || 'push://', node, kind)
from grain, outlets
where kind in ('sink', 'snapshots') and node not in (select node from sources)
union all
select line, '`entity` needs `grain: event`; without that, the entity is the parent''s primary_key'
from node_keys
where key = 'entity' and position = 1 and not exists (select * from grain)
