-- Where a later record takes the place of an earlier one, a key says which.
select line, printf('%s needs a primary_key, since it %s', name,
                    iif(name = (select parent from graph), 'is the parent', 'has versions'))
       as message
from nodes
where name not in (select node from node_keys where key = 'primary_key')
  and (name = (select parent from graph)
       or name in (select node from node_keys where key in ('version_key', 'envelope')))
