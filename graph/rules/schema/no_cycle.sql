-- There is one way down to each node. A cycle that misses the parent has to enter some node twice.
with first as (select to_node, min(id) as id, line from edges group by to_node)
select edges.line, printf('the edge on line %d already leads to %s; to use a table twice, add a '
                          || 'second node with the same source', first.line, to_node) as message
from edges join first using (to_node)
where edges.id > first.id and to_node <> (select parent from graph)
