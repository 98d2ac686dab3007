-- Each column suits every use that is made of it: in a formula, in a key, and across an edge.
with part as materialized (
    select keys.*, type, name,
           printf('%s.%s', columns.node, substr(name, length(prefix) + 2)) as spelled
    from keys join columns on id = column_id
    join (select name as owner, prefix from nodes) on owner = columns.node
)
select line, remark as message from misfits where name is null
union all
select line, printf('a key must be an int, a string or a timestamp, but %s is of type %s', spelled, type)
from part
where use in ('primary_key', 'entity', 'from', 'to') and type not in ('int', 'string', 'timestamp')
union all
select line, printf('%s must be a timestamp, but %s is of type %s; for numbers, declare it as '
                    || '{type: timestamp, unit: ms}', use, spelled, type)
from part
where use in ('date_key', 'known_key', 'version_key') and type <> 'timestamp'
union all
select upper.line, printf('%s is of type %s but %s is of type %s; declare both ends of an edge '
                          || 'with one type', upper.spelled, upper.type, lower.spelled, lower.type)
from part as upper join part as lower using (node, position)
where upper.use = 'from' and lower.use = 'to' and upper.type <> lower.type
