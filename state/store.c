#include "state/store.h"

#include "state/catalog.h"
#include "state/tables/merge.h"

#include <unistd.h>

/* Marks the runs that were made from the tail when the store was opened. */
#define TAIL_RUN (UINT64_C(1) << 63)

/* Views of the catalog's runs and of the tail's, by bucket. */
typedef struct {
    cut_runs buckets[CUT_BUCKETS];
    uint64_t rows;
} open_table;

typedef struct {
    const cut_node_record *record;
    cut_ranks stream_ranks;
    open_table tables[CUT_TABLE_KINDS];
} open_node;

struct cut_store {
    cut_limits limits;
    const char *folder;
    cut_database *database;
    cut_catalog catalog;
    cut_plan *plan;
    open_node *nodes; /* As in the plan. */
    open_table empty;
    cut_shelf shelf;
    cut_spill_shelf tail;
    cut_runs tail_runs;
    cut_arena arena;
};

static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    cut_store *store = context;
    if (!(run & TAIL_RUN)) return cut_database_get_blob(store->database, run, number, out, err);
    return cut_spill_shelf_view(&store->tail).get(&store->tail, run & ~TAIL_RUN, number, out, err);
}

static void add_run(cut_store *store, open_table *table, size_t bucket, const cut_run *run) {
    if (run->rows > 0) CUT_ARENA_PUSH(&store->arena, table->buckets[bucket], *run);
    table->rows += run->rows;
}

/* Folds a tail as a writer would, but into scratch space, so that readers meet only runs. */
static cut_status fold_tail(cut_store *store, const cut_pile *pile, const cut_layout *layout,
                            open_table *table, cut_error *err) {
    cut_sorter *sorter = cut_sorter_new(layout, false, store->tail.spill, &store->limits);
    cut_shelf shelf = cut_spill_shelf_view(&store->tail);
    cut_status status = CUT_OK;
    for (size_t bucket = 0; status == CUT_OK && bucket < CUT_BUCKETS; bucket++) {
        if (!pile->has_rows[bucket]) continue;
        cut_bucket sorted;
        cut_run run;
        status = cut_pile_sort(pile, bucket, sorter, &sorted, err);
        if (status == CUT_OK)
            status =
                cut_merge_runs(sorted, &shelf, &store->limits, store->tail.runs.count, &run, err);
        if (status != CUT_OK) break;
        run.id |= TAIL_RUN;
        CUT_PUSH(store->tail_runs, run);
        add_run(store, table, bucket, &run);
    }
    cut_sorter_free(sorter);
    return status;
}

static cut_status load_table(cut_store *store, const cut_node *node, cut_table_kind kind,
                             cut_error *err) {
    open_node *opened = &store->nodes[node->index];
    open_table *table = &opened->tables[kind];
    CUT_EACH(generation, opened->record->generations[kind]) {
        for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
            add_run(store, table, bucket, &(*generation)->runs[bucket]);
    }
    cut_pile pile = cut_pile_empty(store->tail.spill);
    cut_status status =
        cut_catalog_load_tail(store->database, (cut_table_name){opened->record, kind}, &pile, err);
    if (status == CUT_OK && pile.rows > 0) {
        cut_layout layout = cut_store_table(store, store->plan, node, kind, &store->arena).layout;
        status = fold_tail(store, &pile, &layout, table, err);
    }
    cut_pile_clear(&pile);
    return status;
}

static cut_status load(cut_store *store, cut_error *err) {
    const cut_catalog *catalog = &store->catalog;
    cut_status status = cut_catalog_load(store->database, &store->catalog, err);
    if (status != CUT_OK) return status;
    if (!catalog->graph_text) return CUT_DAMAGED(err, "its graph");
    status = cut_plan_parse(catalog->graph_text, catalog->graph_path, catalog->graph_folder,
                            &store->plan, err);
    if (status != CUT_OK) return status;
    store->nodes = CUT_ZEROED(&store->arena, open_node, store->plan->nodes.count);
    CUT_EACH(node, store->plan->nodes) {
        open_node *opened = &store->nodes[(*node)->index];
        opened->record = cut_catalog_find(catalog, (*node)->name);
        if (!opened->record || opened->record->signature != (*node)->stored_signature)
            return CUT_DAMAGED(err, "its list of nodes");
        opened->stream_ranks = cut_stream_ranks(&opened->record->state.streams, &store->arena);
        for (int kind = 0; status == CUT_OK && kind < CUT_TABLE_KINDS; kind++)
            status = load_table(store, *node, kind, err);
        if (status != CUT_OK) return status;
    }
    return CUT_OK;
}

cut_status cut_store_open(const char *folder, const cut_limits *limits, cut_store **out,
                          cut_error *err) {
    *out = NULL;
    int lock = -1;
    cut_status status = cut_folder_lock_to_read(folder, &lock, err);
    if (status != CUT_OK) return status;
    cut_store *store = cut_alloc(1, sizeof *store);
    store->limits = *limits;
    store->folder = cut_arena_copy(&store->arena, folder, strlen(folder));
    store->shelf = (cut_shelf){.context = store, .get = get_blob};
    store->tail.spill = cut_spill_new(limits->cache_bytes);
    status = cut_database_open(folder, false, limits->cache_bytes, &store->database, err);
    close(lock);
    if (status == CUT_OK) status = load(store, err);
    if (status == CUT_OK) {
        *out = store;
    } else {
        cut_store_free(store);
    }
    return status;
}

void cut_store_free(cut_store *store) {
    if (!store) return;
    cut_runs_free(&store->tail_runs);
    cut_spill_shelf_clear(&store->tail);
    cut_spill_free(store->tail.spill);
    cut_plan_free(store->plan);
    cut_catalog_free(&store->catalog);
    cut_database_free(store->database);
    cut_arena_free(&store->arena);
    free(store);
}

const cut_plan *cut_store_plan(const cut_store *store) { return store->plan; }
const cut_slice *cut_store_slice(const cut_store *store) { return store->catalog.slice; }
const cut_limits *cut_store_limits(const cut_store *store) { return &store->limits; }

static const open_node *find_node(const cut_store *store, const cut_node *node) {
    CUT_EACH(own, store->plan->nodes) {
        if (strcmp((*own)->name, node->name) != 0) continue;
        CUT_ASSERT((*own)->stored_signature == node->stored_signature);
        return &store->nodes[(*own)->index];
    }
    return NULL;
}

const cut_node_state *cut_store_node_state(const cut_store *store, const cut_node *node) {
    static const cut_node_state nothing = {.newest_us = INT64_MIN};
    const open_node *opened = find_node(store, node);
    return opened ? &opened->record->state : &nothing;
}

cut_table cut_store_table(const cut_store *store, const cut_plan *plan, const cut_node *node,
                          cut_table_kind kind, cut_arena *arena) {
    const open_node *opened = find_node(store, node);
    const open_table *held = opened ? &opened->tables[kind] : &store->empty;
    cut_table table = {cut_table_layout(plan, node, kind, arena), &store->shelf, held->buckets,
                       held->rows};
    if (opened) table.layout.stream_ranks = opened->stream_ranks;
    return table;
}

cut_store_shape cut_store_measure(const cut_store *store) {
    cut_store_shape shape = {.disk_bytes = cut_folder_bytes(store->folder),
                             .commit_us = store->catalog.commit_us,
                             .is_finished = store->catalog.is_finished};
    for (size_t i = 0; i < store->plan->nodes.count; i++) {
        const cut_generations *generations = &store->nodes[i].record->generations[CUT_TABLE_ROWS];
        shape.most_runs = CUT_MAX(shape.most_runs, (int64_t)generations->count);
        shape.tail_rows += (int64_t)store->nodes[i].tables[CUT_TABLE_ROWS].rows;
        CUT_EACH(generation, *generations) shape.tail_rows -= (int64_t)(*generation)->rows;
    }
    return shape;
}

cut_status cut_store_rejects(const cut_store *store, const cut_node *node, cut_reject_visitor visit,
                             void *context, cut_error *err) {
    return cut_catalog_visit_rejects(store->database, store->nodes[node->index].record, visit,
                                     context, err);
}
