-- Every column that is read is made upstream of the step that reads it.
select line, printf('%s has no column "%s" here%s', node, name, coalesce(
           (select printf('; %s makes it, but it does not reach this step', node) from columns
            where name = misfits.name and type is not null),
           remark)) as message
from misfits
where name is not null
