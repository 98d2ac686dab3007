-- Edges join every node to the parent. Their direction is for single_root and no_cycle to judge,
-- and a misspelled name for known_nodes.
with recursive
link (one, other) as materialized (
    select from_node, to_node from edges union all select to_node, from_node from edges
),
reached (name) as (select parent from graph union select other from reached join link on one = name)
select line, printf('no path of edges leads from the parent, %s, to %s; add an edge, or remove '
                    || 'the node', (select parent from graph), name) as message
from nodes
where name not in reached
  and not exists (select one from link union select parent from graph except select name from nodes)
