-- The stage is "ingest" or "cut".
create table steps (node text, position integer, stage text, step text, text text);
-- What is pushed down to a node's source: the only fields to decode, and the rows to keep.
create table pushed_fields (node text, column_id integer);
create table pushed_filters (node text, condition text);
-- why_whole is NULL for a node whose records a slice decides at ingest.
create table slicing (node text, why_whole text);
