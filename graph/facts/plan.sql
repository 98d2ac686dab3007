pragma page_size = 1024;
pragma application_id = 0x4375744c;

-- These say how a plan was made and is to be run. They are no part of its digest.
create table plan (format integer, release text, digest text);
create table rule_log (phase text, rule text, sql text, violations integer);
create table slice (percent text); -- One row if there is a slice; NULL for a list of keys.
create table slice_keys (key text);
