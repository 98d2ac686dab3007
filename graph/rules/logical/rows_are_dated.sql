-- Where a graph has to do with time, each reduced or expanded row has a time from which it counts:
-- its own, or that of a reduced or expanded row above it. Else it would show at every cut.
with events as (select node from tree where role in ('reduced', 'expanded')),
dated as (select node from keys where use in ('date_key', 'version_key', 'known_key')),
undated as (
    select name, nodes.line,
           (select name from fields where node = nodes.name and type = 'timestamp' order by rowid)
               as suggestion
    from nodes join events on node = name
    where name not in (select node from node_keys where key = 'static')
      and not exists (select * from ancestors
                      where ancestors.node = name and ancestor in dated
                        and ancestor in (select node from tree
                                         where role is null or role in ('reduced', 'expanded')))
)
select undated.line,
       printf('%s has no date_key, so rows from after a cut would count at it; add %s, or '
              || '`static: true` if its rows hold at all times', name,
              coalesce('`date_key: ' || suggestion || '`', 'a date_key')) as message
from undated, graph
where suggestion is not null or compute_period is not null or label_period is not null
   or exists (select * from keys where use = 'date_key')
   or exists (select * from columns
              where node = undated.name and kind = 'annotation' and type = 'timestamp')
