/* state/catalog.h: every entry of a store but its pages. docs/stored-format.md lists the keys. */
#ifndef CUT_STATE_CATALOG_H
#define CUT_STATE_CATALOG_H

#include "base/wire.h"
#include "slices/slice.h"
#include "state/generation.h"
#include "state/node_state.h"
#include "state/note.h"
#include "state/table.h"

/* A node keeps its entries under its name, whatever else changes in the graph. */
typedef struct {
    char *name; /* "" in a record that is free for another node. */
    uint32_t number;
    bool is_rebuild; /* It is being filled, to take the place of the record of its name. */
    uint64_t signature;
    cut_buffer definition; /* Of the node that stored its rows. Empty in format 1. */
    cut_node_state state;
    cut_generations generations[CUT_TABLE_KINDS];
} cut_node_record;

typedef struct {
    cut_kept_plan plan; /* Its text is NULL in a new store. */
    cut_slice *slice;
    int64_t commit_us;
    uint64_t epoch;                    /* See cut_store_shape. */
    bool is_finished;                  /* The last ingest reached the end of every source. */
    CUT_LIST(cut_node_record *) nodes; /* By number. */
} cut_catalog;

/* Free it whether this fails or not. */
cut_status cut_catalog_load(const cut_database *database, cut_catalog *out, cut_error *err);
void cut_catalog_free(cut_catalog *catalog);
/* NULL if there is none, or only a rebuild. */
cut_node_record *cut_catalog_find(const cut_catalog *catalog, const char *name);
cut_node_record *cut_catalog_add(cut_catalog *catalog, const char *name);
/* Deletes all of a node's entries, and leaves its record free. Its generations are the caller's to
 * take first. */
void cut_catalog_clear_node(cut_node_record *node, cut_changes *changes);
void cut_catalog_clear_rejects(cut_node_record *node, cut_changes *changes);

void cut_catalog_put_graph(const cut_plan *plan, cut_changes *changes);
void cut_catalog_put_slice(const cut_slice *slice, cut_changes *changes);
/* The time, each node's counts, and the streams that changed. */
void cut_catalog_put_progress(cut_catalog *catalog, int64_t now_us, cut_changes *changes);
/* Changes that one fact of the last commit, at once. */
cut_status cut_catalog_mark_unfinished(cut_database *database, cut_error *err);
/* Says that the record's rows are those of this node. */
void cut_catalog_put_definition(cut_node_record *record, const cut_node *node,
                                cut_changes *changes);
void cut_catalog_put_upkeep(const cut_node_record *node, cut_changes *changes);
/* Does nothing for one that the node has already. */
void cut_catalog_add_truncate(cut_node_record *node, cut_log_place truncate, cut_changes *changes);

typedef struct {
    const cut_node_record *node;
    cut_table_kind kind;
} cut_table_name;

void cut_catalog_put_generation(cut_table_name table, const cut_generation *generation,
                                cut_changes *changes);
void cut_catalog_delete_generation(cut_table_name table, uint64_t id, cut_changes *changes);

/* A table's tail is its segments, whose numbers follow one another. */
void cut_catalog_put_segment(cut_table_name table, size_t number, cut_bytes segment,
                             cut_changes *changes);
void cut_catalog_delete_segment(cut_table_name table, size_t number, cut_changes *changes);
typedef struct {
    size_t first, end;
} cut_segment_numbers;
cut_status cut_catalog_load_tail(const cut_database *database, cut_table_name table,
                                 const cut_layout *layout, const cut_limits *limits,
                                 cut_unsorted_buffer *unsorted, cut_segment_numbers *out,
                                 cut_error *err);

void cut_catalog_put_reject(const cut_node_record *node, const cut_reject *reject,
                            cut_changes *changes);
void cut_catalog_delete_reject(const cut_node_record *node, const cut_reject *reject,
                               cut_changes *changes);
cut_status cut_catalog_visit_rejects(const cut_database *database, uint32_t node_number,
                                     cut_reject_visitor visit, void *context, cut_error *err);

/* The values of their entries. A stream's runs to the wire's end, and its texts are from malloc. A
 * reject's lacks its stream and its position. */
void cut_stream_encode(const cut_stream *stream, cut_buffer *out);
cut_stream cut_stream_decode(cut_wire *wire);
void cut_reject_encode(const cut_reject *reject, cut_buffer *out);
void cut_reject_decode(cut_wire *wire, cut_arena *arena, cut_reject *reject);

/* Empty bytes delete the note. */
void cut_catalog_put_note(cut_note_kind kind, uint64_t number, cut_bytes bytes,
                          cut_changes *changes);
cut_status cut_catalog_read_notes(const cut_database *database, cut_note_kind kind,
                                  cut_arena *arena, cut_notes *out, cut_error *err);

#endif
