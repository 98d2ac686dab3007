-- A role or a type is NULL where a fault that is reported elsewhere leaves it unknown.
create table tree (node text primary key, above text, role text, as_of_event integer, line integer);
create table columns (
    id integer primary key, node text, name text, kind text, type text, formula text,
    is_label integer, is_restricted integer, line integer
);
create table lineage (column_id integer, input_id integer);
-- The use is primary_key, date_key, known_key, version_key, entity, or the "from" or "to" of the
-- node's edge.
create table keys (node text, use text, position integer, column_id integer, line integer);
-- A name that means no column where it is written; or, with no name, types that fit no function.
create table misfits (node text, line integer, name text, remark text);
-- A node with `rows`, and the one whose source gives them.
create table shared_rows (node text, base text, has_versions integer, line integer);
-- A column that holds one of the parent's labels through `rows`, or is computed from such a column
-- with no aggregate, on a node with no known_key.
create table copied_labels (column_id integer, label_id integer);
create table column_offsets (column_id integer, seconds integer);
-- A column with `known_at`, and the one that it names.
create table known_times (column_id integer, time_id integer);
create table delayed_columns (column_id integer); -- Those, and the annotations that read them.
create table outputs (position integer primary key, column_id integer);
create table column_tags (column_id integer, tag text);
create table column_roles (column_id integer, role text); -- Only of restricted columns.

create view output_tags as
select name, tag, line from outputs join column_tags using (column_id) join columns on id = column_id;

-- Each node with itself and every node above it.
create view ancestors as
with recursive path (node, ancestor) as (
    select node, node from tree
    union all
    select path.node, above from path join tree on tree.node = ancestor where above is not null
)
select * from path;

-- The nodes whose edge starts at a column that the rows above do not store.
create view computed_edges as
select keys.node, keys.line from keys
join tree using (node)
join columns on id = column_id
where use = 'from' and type is not null
  and (columns.node <> above or kind not in ('field', 'annotation'))
group by keys.node;

-- The nodes that are joined to the parent by the whole of the entity's key, and nothing else.
create view keyed_by_entity as
with entity as (
    select column_id from keys
    where use = iif(exists (select * from keys where use = 'entity'), 'entity', 'primary_key')
      and node = (select parent from graph)
)
select node from keys where use = 'from' group by node
having count(*) = (select count(*) from entity) and min(column_id in entity);
