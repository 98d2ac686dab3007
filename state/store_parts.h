/* state/store_parts.h: what a view is made of, for the two places that make one: open.c, from a
 * folder, and writing/live.c, from a writer. */
#ifndef CUT_STATE_STORE_PARTS_H
#define CUT_STATE_STORE_PARTS_H

#include "state/catalog.h"
#include "state/changes/truncates.h"
#include "state/table_version.h"

/* Marks the runs that were made from the tail when the store was opened. */
#define CUT_TAIL_RUN (UINT64_C(1) << 63)

typedef struct {
    cut_node_state state; /* It borrows its streams. */
    uint32_t number;      /* In the catalog. */
    cut_ranks stream_ranks;
    cut_truncates truncates;
    bool has_retired_streams;
    size_t generation_count;
    cut_table_version *tables[CUT_TABLE_KINDS];
    /* These two only in a view of the past, whose nodes may lie in two stores. */
    cut_row_mask *mask;
    const cut_page_store *page_store;
} cut_store_node;

typedef struct {
    const char *name;
    cut_store_node node;
} cut_added_node;

typedef struct cut_store cut_store;
struct cut_store {
    cut_limits limits;
    const char *folder;
    const cut_database *database;
    const cut_plan *plan;
    const cut_slice *slice;
    cut_store_shape shape;
    uint64_t sequence;     /* Of the writer's commit. */
    int64_t opened_us;     /* When that writer was opened, if the store keeps a journal. */
    cut_store_node *nodes; /* As in the plan. */
    cut_page_store page_store;
    cut_arena arena;

    /* Of one that is joined, which has no nodes of its own. */
    const cut_store *shard, *copied;
    /* Of one that is extended, which has only the nodes that were added. */
    const cut_store *base;
    CUT_LIST(cut_added_node) added;
    int64_t disk_bytes; /* Of a metadata, which has no folder and no tables. */

    /* What those point to, if it was opened from a folder. */
    cut_database *own_database;
    cut_catalog catalog;
    cut_plan *own_plan;
    cut_spill_page_store tail;
};

cut_store *cut_store_new(const char *folder, const cut_limits *limits);
/* In whichever part has it, if the store is joined or extended; or NULL. */
const cut_store_node *cut_store_find_node(const cut_store *store, const cut_node *node);
/* The part that has the node, if the store is joined or extended; or else the store. */
const cut_store *cut_store_part_with(const cut_store *store, const cut_node *node);
/* Flushes an unsorted buffer as a writer would, but into scratch space, so that readers meet only
 * runs. */
cut_status cut_store_flush_unsorted(cut_store *store, const cut_unsorted_buffer *unsorted,
                                    const cut_layout *layout, cut_generation *out, cut_error *err);

#endif
