/* state/open.c: makes a view from a store's folder. */
#include "state/store.h"
#include "state/store_parts.h"
#include "state/tables/merge.h"

cut_status cut_store_flush_unsorted(cut_store *store, const cut_unsorted_buffer *unsorted,
                                    const cut_layout *layout, cut_generation *out, cut_error *err) {
    cut_sorter *sorter = cut_sorter_new(layout, false, store->tail.spill, &store->limits);
    cut_page_store page_store = cut_spill_page_store_interface(&store->tail);
    cut_status status = CUT_OK;
    for (size_t bucket = 0; status == CUT_OK && bucket < CUT_BUCKETS; bucket++) {
        if (!unsorted->has_rows[bucket]) continue;
        cut_bucket sorted;
        cut_run *run = &out->runs[bucket];
        status = cut_unsorted_buffer_sort(unsorted, bucket, sorter, &sorted, err);
        if (status == CUT_OK)
            status = cut_merge_runs(sorted, &page_store, &store->limits, store->tail.runs.count,
                                    run, err);
        run->id |= CUT_TAIL_RUN;
    }
    out->rows = unsorted->rows;
    cut_sorter_free(sorter);
    return status;
}

static cut_status load_table(cut_store *store, const cut_node *node, cut_table_name name,
                             cut_error *err) {
    cut_unsorted_buffer unsorted = cut_unsorted_buffer_empty(store->tail.spill);
    cut_generations tail = {0};
    cut_layout layout;
    cut_segment_numbers numbers;
    cut_status status = CUT_OK;
    if (cut_node_has_table(node, name.kind)) {
        layout = cut_table_layout(store->plan, node, name.kind, &store->arena);
        layout.stream_ranks = store->nodes[node->index].stream_ranks;
        /* Only a writer may drop an equal row, since the journal must say where it was. */
        if (store->plan->log.folder && !layout.has_retractions) layout.is_distinct = false;
        status = cut_catalog_load_tail(store->database, name, &layout, &store->limits, &unsorted,
                                       &numbers, err);
    }
    if (status == CUT_OK && unsorted.rows > 0) {
        CUT_PUSH(tail, cut_generation_new(0));
        status = cut_store_flush_unsorted(store, &unsorted, &layout, tail.items[0], err);
    }
    store->nodes[node->index].tables[name.kind] =
        cut_table_version_new(&name.node->generations[name.kind], &tail);
    cut_generations_release(&tail);
    cut_unsorted_buffer_clear(&unsorted);
    return status;
}

static cut_status load_node(cut_store *store, const cut_node *node, cut_error *err) {
    const cut_node_record *record = cut_catalog_find(&store->catalog, node->name);
    const cut_node_record *base = cut_catalog_find(&store->catalog, cut_node_base(node)->name);
    if (!record || !base) return CUT_DAMAGED(err, "its list of nodes");
    cut_node_state state =
        record == base ? record->state : cut_state_of_sharer(&record->state, &base->state);
    store->nodes[node->index] =
        (cut_store_node){.state = state,
                         .number = record->number,
                         .stream_ranks = cut_stream_ranks(&state.streams, &store->arena),
                         .truncates = cut_truncates_sort(&state.truncates, &store->arena),
                         .has_retired_streams = cut_count_retired(&state.streams) > 0,
                         .generation_count = record->generations[CUT_TABLE_ROWS].count};
    cut_status status = CUT_OK;
    for (int kind = 0; status == CUT_OK && kind < CUT_TABLE_KINDS; kind++)
        status = load_table(store, node, (cut_table_name){record, kind}, err);
    return status;
}

static cut_status load(cut_store *store, cut_error *err) {
    const cut_catalog *catalog = &store->catalog;
    cut_status status = cut_catalog_load(store->database, &store->catalog, err);
    if (status != CUT_OK) return status;
    if (!catalog->plan.text) return CUT_DAMAGED(err, "its graph");
    status = cut_plan_recall(&catalog->plan, &store->own_plan, err);
    if (status != CUT_OK) return status;
    store->plan = store->own_plan;
    store->slice = catalog->slice;
    store->shape.commit_us = catalog->commit_us;
    store->shape.is_finished = catalog->is_finished;
    store->shape.epoch = catalog->epoch;
    store->nodes = CUT_ZEROED(&store->arena, cut_store_node, store->plan->nodes.count);
    CUT_EACH(node, store->plan->nodes) {
        if (status == CUT_OK) status = load_node(store, *node, err);
    }
    return status;
}

cut_status cut_store_open(const char *folder, const cut_limits *limits, cut_store **out,
                          cut_error *err) {
    *out = NULL;
    cut_read_lease lease;
    cut_status status = cut_read_lease_take(folder, &lease, err);
    if (status != CUT_OK) return status;
    cut_store *store = cut_store_new(folder, limits);
    store->tail.spill = cut_spill_new(limits->cache_bytes);
    store->shape.writer = lease.writer;
    status = cut_database_open(lease.folder, false, limits->cache_bytes, &store->own_database, err);
    store->database = store->own_database;
    cut_read_lease_return(&lease);
    if (status == CUT_OK) status = load(store, err);
    if (status != CUT_OK) cut_store_free(store);
    *out = status == CUT_OK ? store : NULL;
    return status;
}
