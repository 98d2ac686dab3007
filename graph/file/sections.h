/* graph/file/sections.h: readers for the larger parts of a graph file. */
#ifndef CUT_GRAPH_FILE_SECTIONS_H
#define CUT_GRAPH_FILE_SECTIONS_H

#include "graph/file/document.h"

/* The keys of `node` that say how its records are read. graph gives the default settings. */
cut_source_spec cut_read_source(cut_document *document, const cut_yaml_map *graph,
                                const cut_yaml_map *node, int line);
/* For a source that has its addresses and its fields. */
void cut_read_unnest(cut_document *document, const cut_yaml_map *node, cut_source_spec *spec);

/* Moves each date_key of the form node.column to borrowed_date, once all nodes are read. */
void cut_split_date_keys(cut_document *document, cut_draft *draft);

/* Refuses the keys that `rows` stands in for. */
void cut_check_keys_beside_rows(cut_document *document, const cut_yaml_map *node);
/* Gives each node with `rows` what it takes from the node that it names, once all are read. */
void cut_copy_shared_rows(cut_document *document, cut_draft *draft);

/* The graph's `kafka` and `registry`, and then those of a node or of the sink. */
cut_client_settings cut_read_clients(cut_document *document, const cut_yaml_map *graph,
                                     const cut_yaml_map *own);

/* The `timezone` of the graph or of a node, or NULL. */
const char *cut_read_zone(cut_document *document, const cut_yaml_map *owner);
bool cut_is_known_zone(const char *name);
/* What tzdata calls the zone that a store of format 1 names, or else the same name. */
const char *cut_present_name_of_zone(const char *name, cut_arena *arena);
/* Gives a node that has no zone of its own the graph's. */
void cut_inherit_zone(const cut_plan *settings, cut_source_spec *source);
/* Sets the zone of cuts, once the nodes are read. */
void cut_settle_cut_zone(cut_draft *draft);
/* Each takes the times that the document has read since the last call: those of the latest node,
 * or the graph's own. */
void cut_note_unclear_handovers(cut_document *document, cut_draft *draft);
void cut_note_unclear_cuts(cut_document *document, cut_draft *draft);

cut_sink_spec cut_read_sink(cut_document *document, const cut_yaml_map *graph);
cut_schedule_spec cut_read_schedule(cut_document *document, const cut_yaml_map *graph);
cut_log_spec cut_read_log(cut_document *document, const cut_yaml_map *graph);
cut_group_spec cut_read_group(cut_document *document, const cut_yaml_map *graph);

typedef enum { CUT_CONDITIONS, CUT_ANNOTATIONS, CUT_REDUCTIONS, CUT_LABELS } cut_fragment_kind;
cut_window_frames cut_read_window_frames(cut_document *document, const cut_yaml_map *entry);
cut_fragments cut_read_fragments(cut_document *document, const cut_yaml_map *node, const char *key,
                                 cut_fragment_kind kind);
/* Returns a node's reduced labels, and adds the entries that only name a column to `columns`. */
cut_fragments cut_read_labels(cut_document *document, const cut_yaml_map *node, cut_words *columns);

#endif
