-- A sink's topic keeps the latest message of each key, so an entity can have only one row.
with recursive unreduced (node, role) as (
    select node, role from tree where above is null
    union all
    select tree.node, tree.role from unreduced join tree on above = unreduced.node
    where unreduced.role <> 'expanded' and tree.role <> 'reduced'
)
select line, printf('a sink keeps one row for each entity, and the edge to %s makes several; '
                    || 'reduce that node, or remove the sink', node) as message
from outlets cross join unreduced
where kind = 'sink' and role = 'expanded'
