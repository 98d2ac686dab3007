-- The stage is "ingest" or "cut".
create table steps (node text, position integer, stage text, step text, text text);
-- why_whole is NULL for a node whose records a slice decides at ingest.
create table slicing (node text, why_whole text);
