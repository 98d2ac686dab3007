-- Every column that is read is made upstream of the step that reads it.
select line, printf('%s has no column "%s" here%s', node, name, coalesce(
           (select printf('; %s makes it, but it does not reach this step. A node sees only the '
                          || 'reductions of one below it, unless their edge has `reduce: false`, '
                          || 'and a label sees no column of a lookup node', node) from columns
            where name = misfits.name and type is not null),
           remark)) as message
from misfits
where name is not null
