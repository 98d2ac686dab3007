-- A time that the graph writes with no offset can be in only one zone.
select line, printf('%s "%s" has no offset, and %s is in %s while the graph is not; write the offset, '
                    || 'as in 2025-01-01T00:00:00Z, or give the graph that `timezone`',
                    key, spelling, node, zone) as message
from unclear_times
