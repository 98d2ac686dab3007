-- A group divides the parent's rows among its shards, and takes rows from sources alone.
with unsupported (what, line) as (
    select '`grain: event`', line from node_keys where key = 'grain'
    union all
    select 'a node that shares the parent''s `rows`', line from node_keys
    where key = 'rows' and value = (select parent from graph)
      and not exists (select * from node_keys where key = 'grain')
    union all
    select 'a push:// source', line from sources where uri glob 'push://*'
)
select line, printf('a group of workers cannot run a graph with %s; remove `workers`, and run one '
                    || 'service', what) as message
from unsupported
where exists (select * from outlets where kind = 'workers')
