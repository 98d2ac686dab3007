-- A column's name says which node made it.
with first as (select lower(prefix) as prefix, min(rowid), name from nodes group by 1)
select node_keys.line, printf('%s and %s both have the prefix "%s"; give each its own',
                              first.name, node, value) as message
from node_keys join first on first.prefix = lower(value)
where key = 'prefix' and node <> first.name
