-- Retention drops no row that a recent cut still needs.
with recursive
-- A label's clock is the nearest date key at or above it.
above_label (node, is_dated_below) as (
    select node, false from node_keys where key = 'labels'
    union
    select above, is_dated_below or node in (select node from keys where use = 'date_key')
    from above_label join tree using (node)
    where above is not null
),
events as (select node from node_keys where key = 'grain'),
judged as (
    select name, nodes.line, retention_seconds, case
        when name in events
            then iif((select compute_period from graph) is null,
                     'the graph has no compute_period', null)
        when role in ('parent', 'looked up')
             or name in (select node from shared_rows where has_versions)
             or name in (select node from keys where use = 'version_key')
            then 'its latest record of a key may be of any age'
        when name in (select node from node_keys where key = 'date_lookup')
            then 'its date is that of a lookup, which may change'
        when name not in (select node from keys where use = 'date_key') then 'it has no date_key'
        when (select compute_period from graph) is null then 'the graph has no compute_period'
        when name in (select node from above_label where is_dated_below) then 'labels below it read its rows of any age'
    end as reason
    from nodes join tree on node = name
    where retention_seconds is not null
)
select judged.line, iif(reason is null,
    printf('the retention of %s is too short for any labelled cut; make it at least compute_period '
           || 'and label_period together', name),
    printf('%s cannot drop old rows, since %s; remove its `retention`%s', name, reason,
           coalesce((select ', or that of ' || base from shared_rows where node = name), '')))
    as message
from judged, graph
where reason is not null or retention_seconds < compute_seconds + coalesce(label_seconds, 0)
