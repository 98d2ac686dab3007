-- A column's name needs no quotes for its prefix.
select line, printf('the prefix "%s" must be letters, digits and _, and not start with a digit',
                    value) as message
from node_keys
where key = 'prefix' and (value not glob '[A-Za-z_]*' or value glob '*[^A-Za-z0-9_]*')
