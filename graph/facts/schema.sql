create table graph_file (text text);
create table user_rules (file text, line integer, sql text);
create table graph (
    parent text, line integer, cut_date text, closed text,
    compute_period text, compute_seconds integer, label_period text, label_seconds integer
);
create table nodes (name text, line integer, prefix text, retention_seconds integer);
-- One row for each value of a node's key, such as date_key, or for each of its fragments.
create table node_keys (node text, key text, position integer, value text, line integer);
create table sources (node text, position integer, uri text, until text, line integer);
create table fields (node text, name text, type text, path text, line integer);
create table edges (
    id integer primary key, from_node text, to_node text, reduce integer, as_of_event integer,
    line integer
);
create table edge_columns (edge integer, side text, position integer, name text);
create table windows (node text, key text, spelling text, seconds integer, line integer);
create table window_frames (node text, key text, reach_seconds integer, line integer);
create table offsets (
    node text, spelling text, seconds integer, longest_window text, window_seconds integer,
    line integer
);
-- The owner is "graph", "sink", "workers" or "node NAME". The client is "kafka" or "registry".
create table settings (owner text, client text, name text, value text, line integer);
-- A time that is written with no offset, and would be another instant in that node's zone.
create table unclear_times (key text, spelling text, node text, zone text, line integer);
create table outlets (kind text, uri text, every_seconds integer, line integer);
