-- One source hands over to the next at a time, so their records need one.
select line, printf('%s has several sources, so it needs a date_key or a version_key to say '
                    || 'which records are whose', name) as message
from nodes
where name in (select node from sources where position = 2)
  and name not in (select node from node_keys where key in ('date_key', 'version_key', 'envelope'))
