-- A node has a source or another node's rows. Only the parent can do with neither.
select line, printf('%s needs a `source`, or `rows`; only the parent may lack one', name) as message
from nodes
where name not in (select node from sources) and name <> (select parent from graph)
  and name not in (select node from node_keys where key = 'rows')
  and (select parent from graph) in (select name from nodes)
