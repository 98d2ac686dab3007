#include "state/extension.h"

#include "state/store_parts.h"

cut_store *cut_store_extend(const cut_store *base) {
    cut_store *store = cut_store_new("", &base->limits);
    store->folder = base->folder;
    store->plan = base->plan;
    store->slice = base->slice;
    store->base = base;
    store->tail.spill = cut_spill_new(base->limits.sort_bytes);
    return store;
}

cut_store *cut_store_with_plan(const cut_store *base, const cut_plan *plan) {
    cut_store *store = cut_store_extend(base);
    store->plan = plan;
    return store;
}

cut_status cut_store_add_table(cut_store *store, const char *node, cut_layout layout,
                               const cut_unsorted_buffer *unsorted, cut_error *err) {
    static const uint32_t only_stream = 0;
    layout.stream_ranks = (cut_ranks){&only_stream, 1};
    cut_added_node added = {cut_arena_printf(&store->arena, "%s", node),
                            {.state = CUT_EMPTY_NODE_STATE, .stream_ranks = layout.stream_ranks}};
    added.node.state.rows = (int64_t)unsorted->rows;
    cut_generations flushed = {0};
    CUT_PUSH(flushed, cut_generation_new(0));
    cut_status status = cut_store_flush_unsorted(store, unsorted, &layout, flushed.items[0], err);
    added.node.tables[CUT_TABLE_ROWS] = cut_table_version_new(&(cut_generations){0}, &flushed);
    cut_generations_release(&flushed);
    CUT_ARENA_PUSH(&store->arena, store->added, added);
    return status;
}
