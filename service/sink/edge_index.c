#include "service/sink/edge_index.h"

#include "state/tables/scan.h"
#include "state/tables/sort.h"

enum { EDGE_KEY = CUT_FIRST_PLAN_COLUMN, STORED_KEY };

void cut_edge_index_start(cut_edge_index *index, cut_type edge_type, cut_type stored_type,
                          const cut_limits *limits) {
    *index = (cut_edge_index){.spill = cut_spill_new(0),
                              .layout = {.key = EDGE_KEY,
                                         .key_type = edge_type,
                                         .shape = {0, 1, &index->found},
                                         .time = CUT_NO_COLUMN},
                              .found = {.id = STORED_KEY, .type = stored_type},
                              .limits = *limits};
    index->limits.sort_bytes /= 4; /* A graph may have several. */
    index->sorter = cut_sorter_new(&index->layout, false, index->spill, &index->limits);
}

cut_status cut_edge_index_add(cut_edge_index *index, const cut_column *edge_keys,
                              const cut_column *stored_keys, const uint32_t *rows, size_t count,
                              cut_error *err) {
    cut_arena *arena = &index->arena;
    cut_arena_reset(arena);
    cut_column stored = cut_column_new(arena, STORED_KEY, stored_keys->type, count);
    cut_column edge = cut_column_new(arena, EDGE_KEY, edge_keys->type, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (cut_is_null(edge_keys, rows[i])) continue;
        stored.cells[kept] = stored_keys->cells[rows[i]];
        edge.cells[kept++] = edge_keys->cells[rows[i]];
    }
    if (kept == 0) return CUT_OK;
    cut_column columns[] = {stored, edge, cut_key_places(&edge, kept, CUT_COLUMN_PLACE, arena)};
    index->pairs += kept;
    return cut_sorter_add(index->sorter, &(cut_batch){kept, CUT_COUNT_OF(columns), columns}, err);
}

static cut_status add_found(void *bag, const cut_batch *rows, const uint8_t *is_first,
                            cut_error *err) {
    (void)is_first;
    return cut_key_bag_add(bag, cut_batch_column(rows, STORED_KEY), NULL, rows->rows, err);
}

cut_status cut_edge_index_find(cut_edge_index *index, const cut_slice *edge_keys, cut_key_bag *out,
                               cut_error *err) {
    cut_bucket sorted;
    cut_status status = cut_sorter_spill(index->sorter, &sorted, err);
    cut_scan scan = {&index->limits, {&index->found.id, 1, 1}, out, add_found};
    cut_keys keys = {edge_keys->key_count, edge_keys->places, edge_keys->keys};
    return status == CUT_OK ? cut_scan_bucket(&scan, sorted, &keys, err) : status;
}

void cut_edge_index_clear(cut_edge_index *index) {
    cut_sorter_free(index->sorter);
    cut_spill_free(index->spill);
    cut_arena_free(&index->arena);
    *index = (cut_edge_index){0};
}
