-- A lookup as of an event needs a time on both sides.
with judged as (
    select line, case
        when role <> 'looked up'
            then 'needs a lookup: `reduce: false`, with the node''s primary_key as `to`'
        when above not in (select node from keys where use = 'date_key')
            then 'needs a date_key on the node above'
        when node not in (select node from keys where use in ('date_key', 'version_key'))
            then 'needs a date_key on the node that is looked up'
        when node in (select above from tree) then 'cannot lead to a node that has others below it'
    end as reason
    from tree
    where as_of_event
)
select line, '`as_of: event` ' || reason as message from judged where reason is not null
