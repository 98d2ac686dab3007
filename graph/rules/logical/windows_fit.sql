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
union all
select distinct line, printf('`%s` needs a date_key on %s', key, node)
from window_frames as frames
where node not in (select node from keys where use = 'date_key')
union all
select frames.line, printf('this `since` needs rows that the retention of %s drops; keep them for %dd',
                           node, max(reach_seconds) / 86400)
from window_frames as frames join nodes on node = name
where reach_seconds > retention_seconds
group by frames.line, node
union all
select line, printf('an offset needs a date_key on %s', node)
from offsets
where node not in (select node from keys where use = 'date_key')
union all
select offsets.line, iif(longest_window is null,
    printf('the offset %s leaves nothing of the compute_period, %s; change one of them', spelling,
           compute_period),
    printf('the offset %s and the window %s together are longer than the compute_period, %s; '
           || 'change one of them', spelling, longest_window, compute_period))
from offsets, graph
where iif(longest_window is null, seconds >= compute_seconds,
          seconds + window_seconds > compute_seconds)
