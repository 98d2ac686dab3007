-- A node whose rows are pushed has no other input, and its rows are no change events.
with pushed as (select node, uri, line from sources where uri glob 'push://*')
select line, 'write this source as just push://' as message from pushed where uri <> 'push://'
union all
select line, printf('push:// stands alone, since rows can be pushed to a node with any source; '
                    || 'remove it from the list of %s', node)
from pushed
where node in (select node from sources where position = 2)
union all
select line, printf('rows are pushed as they are, so %s can have no `envelope`', node)
from pushed
where node in (select node from node_keys where key = 'envelope')
