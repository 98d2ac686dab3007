-- Nothing is above the parent.
select line, printf('this edge leads to the parent, %s; `from` is the end nearer the parent, '
                    || 'so swap the ends', to_node) as message
from edges
where to_node = (select parent from graph)
