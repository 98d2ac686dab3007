-- A date_key of the form node.column names a lookup that a reduced or expanded node reaches through
-- lookups alone, by columns that its records have.
with borrowing as (select node, value as lookup, line from node_keys where key = 'date_lookup'),
-- The nodes on the way, with the lookup and without the borrower.
steps as (
    select borrowing.node, tree.node as step, role, as_of_event
    from borrowing
    join ancestors as lower on lower.node = lookup
    join ancestors as upper on upper.node = lower.ancestor and upper.ancestor = borrowing.node
    join tree on tree.node = lower.ancestor
    where tree.node <> borrowing.node
),
judged as (
    select node, lookup, borrowing.line, case
        when role in ('parent', 'looked up')
            then 'only a reduced or expanded node can be; the date of a parent or a lookup says '
                 || 'which of its own records is the latest'
        when lookup in (select ancestor from ancestors where node = borrowing.node)
            then 'that node is above it; remove the date_key, and its rows count with those above'
        when node not in (select node from steps)
             or node in (select node from steps where role <> 'looked up')
            then printf('it does not look that node up; add an edge from %s to the primary_key of '
                        || '%s, with `reduce: false`', node, lookup)
        when node in (select node from steps where as_of_event)
            then 'a lookup with `as_of: event` needs that date first; remove the `as_of`'
        when node in (select steps.node from steps join computed_edges on computed_edges.node = step)
            then 'the edge to it starts at a column that is computed after the rows are dated'
    end as reason
    from borrowing join tree using (node)
)
select line, printf('%s cannot be dated by %s: %s', node, lookup, reason) as message
from judged
where reason is not null
union all
-- Only a node with a source has a watermark of its own, to say when labels are final.
select distinct borrowing.line,
       printf('%s is dated by a lookup and has `rows`, so it cannot date labels; give it the source '
              || 'and the columns of %s in the place of `rows`', borrowing.node, base)
from borrowing
join shared_rows using (node)
join ancestors on ancestor = borrowing.node
join node_keys as label on label.node = ancestors.node and label.key = 'labels'
