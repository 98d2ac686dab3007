-- A window lies within its period, and has a time to be measured on.
select line, printf('windows need a date_key on %s', node) as message
from windows
where key = 'reduce' and node not in (select node from keys where use = 'date_key')
union all
select windows.line, printf('the window %s is longer than the %s, %s; change one of them', spelling,
                            iif(key = 'labels', 'label_period', 'compute_period'),
                            iif(key = 'labels', label_period, compute_period))
from windows, graph
where seconds > iif(key = 'labels', label_seconds, compute_seconds)
