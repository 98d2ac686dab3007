-- Only the parent can get its rows from other nodes.
select line, printf('%s needs a `source`; only the parent may lack one', name) as message
from nodes
where name not in (select node from sources) and name <> (select parent from graph)
  and (select parent from graph) in (select name from nodes)
