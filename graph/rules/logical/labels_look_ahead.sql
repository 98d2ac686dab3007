-- A label counts rows that are dated after the cut, within the label period, and are the entity's own.
with labelled as (select node, line from node_keys where key = 'labels' and position = 1),
path as (
    select path.node, max(role = 'looked up') as has_lookup,
           max(ancestor in (select node from computed_edges)) as has_computed_edge,
           max(ancestor in (select node from keys where use = 'date_key')) as has_date
    from ancestors as path join tree on tree.node = ancestor
    where above is not null and path.node in (select node from labelled)
    group by path.node
),
judged as (
    select node, line, case
        when node = (select parent from graph)
            then 'it is the parent; put the label on the node whose rows lie ahead, or list '
                 || 'just the name of a column or an annotation, as in `labels: [defaulted]`'
        when has_lookup then 'it is a lookup, or is below one'
        when has_computed_edge then 'an edge on the way to it starts at a reduced or computed column'
        when not has_date then 'neither it nor a node between it and the parent has a date_key'
        when (select label_period from graph) is null
            then 'the graph has no label_period; add one, such as `label_period: 90d`'
    end as reason
    from labelled left join path using (node)
)
select line, printf('%s can have no labels: %s', node, reason) as message
from judged
where reason is not null
union all
select line, printf('only the parent can have a column as its label; reduce this one, as in '
                    || '`max(%s) as some_name`', value)
from node_keys
where key = 'label_column' and node <> (select parent from graph)
