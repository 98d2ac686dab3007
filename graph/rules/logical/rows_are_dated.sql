-- Where a graph has to do with time, each reduced or expanded row has a time from which it counts:
-- its own, or that of a reduced or expanded row above it. Else it would show at every cut.
-- The rows below a lookup do not begin with those above it, so a timestamp there calls for a choice.
with events as (select node from tree where role in ('reduced', 'expanded')),
dated as (select node from keys where use in ('date_key', 'version_key', 'known_key')),
-- Pairs of a node and one above it, with a lookup between them.
parted as (
    select lower.node, upper.ancestor
    from tree join ancestors as lower on lower.ancestor = tree.node
    join ancestors as upper on upper.node = tree.node
    where role = 'looked up' and lower.node in events and lower.node not in dated
),
timed as (
    select node from fields where type = 'timestamp'
    union select node from columns where kind = 'annotation' and type = 'timestamp'
),
-- The rows whose time a node's own rows may take: its own, and those above it.
dating as (
    select ancestors.node, ancestor from ancestors join tree on tree.node = ancestor
    where ancestor in dated and (role is null or role in ('reduced', 'expanded'))
      and not (ancestors.node in timed and (ancestors.node, ancestor) in parted)
),
undated as (
    select name, nodes.line,
           (select name from fields where node = nodes.name and type = 'timestamp' order by rowid)
               as suggestion
    from nodes join events on node = name
    where name not in (select node from node_keys where key = 'static')
      and name not in (select node from dating)
)
select undated.line,
       printf('%s has no date_key, so rows from after a cut would count at it; add %s, or '
              || '`static: true` if its rows hold at all times', name,
              coalesce('`date_key: ' || suggestion || '`', 'a date_key')) as message
from undated, graph
where name in timed or compute_period is not null or label_period is not null
   or exists (select * from keys where use = 'date_key')
