-- A node has no key that its place in the graph would leave without effect.
with judged as (
    select node_keys.line, case
        when key = 'static' and node in (select node from keys where use in ('date_key', 'version_key'))
            then printf('%s is dated, so its rows do not hold at all times; remove `static`', node)
        when key = 'deleted' and node in (select node from shared_rows) then null
        when key = 'deleted' and position = 2 then '`deleted` takes one condition; join them with `or`'
        when key = 'deleted' and role in ('reduced', 'expanded')
             and node not in (select node from keys where use = 'version_key')
            then '`deleted` needs a version_key, which says when the row went'
        when key = 'reduce' and position = 1 and role <> 'reduced'
            then printf('%s is not reduced, since %s; remove its `reduce`', node,
                        iif(above is null, 'it is the parent', 'its edge says `reduce: false`'))
    end as message
    from node_keys join tree using (node)
    where key in ('static', 'deleted', 'reduce') and position <= 2
)
select * from judged where message is not null
