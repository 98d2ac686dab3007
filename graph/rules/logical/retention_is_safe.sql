-- Retention drops no row that a recent cut still needs.
with judged as (
    select name, nodes.line, retention_seconds, case
        when role in ('parent', 'looked up')
             or name in (select node from keys where use = 'version_key')
            then 'its latest record of a key may be of any age'
        when name not in (select node from keys where use = 'date_key') then 'it has no date_key'
        when (select compute_period from graph) is null then 'the graph has no compute_period'
        -- A label's clock is the nearest date key at or above it.
        when exists (
            select * from ancestors as below join ancestors as way using (node)
            where below.ancestor = name and node in (select node from node_keys where key = 'labels')
              and way.ancestor in (select node from keys where use = 'date_key')
              and way.ancestor not in (select ancestor from ancestors where node = name)
        ) then 'labels below it read its rows of any age'
    end as reason
    from nodes join tree on node = name
    where retention_seconds is not null
)
select judged.line, iif(reason is null,
    printf('the retention of %s is too short for any labelled cut; make it at least compute_period '
           || 'and label_period together', name),
    printf('%s cannot drop old rows, since %s; remove its `retention`', name, reason)) as message
from judged, graph
where reason is not null or retention_seconds < compute_seconds + coalesce(label_seconds, 0)
