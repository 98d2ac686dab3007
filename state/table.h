/* state/table.h: the tables that a node keeps, and how their rows are laid out. */
#ifndef CUT_STATE_TABLE_H
#define CUT_STATE_TABLE_H

#include "base/stream.h"
#include "graph/handover.h"
#include "slices/slice.h"
#include "state/tables/run.h"
#include "state/tables/scan.h"

typedef enum {
    /* The stored rows under cut_node_stored_key, by the node's clock and then source order. */
    CUT_TABLE_ROWS,
    /* Under each value of the edge's key, the primary keys of the versions that had it. */
    CUT_TABLE_INDEX,
    /* The primary key and STREAM of each record from before a handover that has no stored row. */
    CUT_TABLE_HISTORY_KEYS,
    /* The latest version of each row under the edge's key, by its date. It is derived from the
     * first, and counts only as far as the node's cut_latest_rows says. */
    CUT_TABLE_LATEST,
    CUT_TABLE_KINDS,
} cut_table_kind;

static inline bool cut_node_has_table(const cut_node *node, cut_table_kind kind) {
    if (kind == CUT_TABLE_HISTORY_KEYS) return cut_node_lists_history_keys(node);
    if (kind == CUT_TABLE_LATEST && cut_node_stored_date(node) == CUT_NO_COLUMN) return false;
    return kind == CUT_TABLE_ROWS || cut_node_stored_key(node)->id != node->key.id;
}

/* Both live in arena. */
cut_layout cut_table_layout(const cut_plan *plan, const cut_node *node, cut_table_kind kind,
                            cut_arena *arena);
cut_ranks cut_stream_ranks(const cut_streams *streams, cut_arena *arena);

/* What a node's histories keep for a feature of a node with a known_key: it skips the rows that are
 * never known. It lives in arena. */
const cut_aggregate *cut_aggregate_of_known_rows(const cut_plan *plan, const cut_node *node,
                                                 const cut_aggregate *aggregate, cut_arena *arena);

/* A table, to be read. */
typedef struct {
    cut_layout layout;
    const cut_page_store *page_store;
    const cut_runs *buckets;
    uint64_t rows;
} cut_table;

static inline cut_bucket cut_table_bucket(const cut_table *table, size_t bucket) {
    return (cut_bucket){&table->layout, table->page_store, table->buckets[bucket].items,
                        table->buckets[bucket].count};
}

/* The same as it lies on disk: with the rows of retired streams, which stay until they are swept,
 * and with a change stream's changes in the place of its versions. */
static inline cut_table cut_table_as_stored(cut_table table) {
    table.layout.streams_to_heed = NULL;
    table.layout.changes = (cut_change_log){0};
    return table;
}

/* keys is a list, or NULL for all. */
cut_status cut_table_scan(const cut_table *table, const cut_slice *keys, const cut_scan *scan,
                          cut_error *err);

#endif
