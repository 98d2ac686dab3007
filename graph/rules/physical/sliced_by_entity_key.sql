-- A slice drops a node's records only where the entity's key decides them for good, and it does
-- so on every node that says `slice: required`.
select nodes.line, printf('%s is sliced, though the entity''s key does not decide its records', node)
       as message
from slicing join tree using (node) join nodes on name = node
where why_whole is null and above is not null
  and (node not in keyed_by_entity or role = 'looked up'
       or node in (select node from keys where use = 'version_key'))
union all
select line, printf('%s cannot be sliced, since %s; change that, or remove `slice: required`',
                    node, why_whole)
from slicing join node_keys using (node)
where key = 'slice' and why_whole is not null
