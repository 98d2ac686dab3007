-- Each column at one end of an edge has a partner at the other.
select line, '`from` and `to` must list the same number of columns' as message
from edges
where id in (
    select edge from edge_columns group by edge having sum(side = 'from') <> sum(side = 'to')
)
