#include "state/tables/key_bag.h"

#include "state/tables/reader.h"

enum { KEY = CUT_FIRST_PLAN_COLUMN };

cut_key_bag cut_key_bag_empty(cut_type type, cut_spill *spill, const cut_limits *limits) {
    return (cut_key_bag){.limits = limits,
                         .layout = {.key = KEY, .key_type = type, .time = CUT_NO_COLUMN},
                         .unsorted = cut_unsorted_buffer_empty(spill)};
}

cut_status cut_key_bag_add(cut_key_bag *bag, const cut_column *keys, const uint32_t *rows,
                           size_t count, cut_error *err) {
    cut_arena_reset(&bag->arena);
    cut_column listed = cut_column_new(&bag->arena, KEY, keys->type, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        if (!cut_is_null(keys, row)) listed.cells[kept++] = keys->cells[row];
    }
    if (kept == 0) return CUT_OK;
    cut_column columns[] = {listed, cut_key_places(&listed, kept, CUT_COLUMN_PLACE, &bag->arena)};
    return cut_feeder_add(&bag->feeder, &bag->layout, &(cut_batch){kept, 2, columns},
                          bag->limits->segment_bytes / 4, &bag->unsorted, err);
}

typedef struct {
    cut_key_bag *bag;
    cut_keys_visitor visit;
    void *context;
    size_t most_bytes;
    cut_builder list; /* The keys, and their places. */
} draining;

static cut_status hand_over(draining *at, cut_error *err) {
    const cut_batch *list = &at->list.batch;
    if (list->rows == 0) return CUT_OK;
    cut_slice keys = {.key_type = at->bag->layout.key_type,
                      .key_count = list->rows,
                      .keys = list->columns[0].cells,
                      .places = list->columns[1].cells};
    cut_status status = at->visit(at->context, &keys, err);
    cut_builder_clear(&at->list);
    return status;
}

static cut_status list_keys(draining *at, cut_reader *reader, cut_error *err) {
    cut_block block;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = cut_reader_next(reader, &block, err)) == CUT_OK &&
           block.keys.count > 0) {
        cut_column columns[] = {{KEY, at->bag->layout.key_type, block.keys.cells, NULL},
                                {CUT_COLUMN_PLACE, CUT_INT, block.keys.places, NULL}};
        cut_builder_append(&at->list, &(cut_batch){block.keys.count, 2, columns});
        if (cut_builder_bytes(&at->list) >= at->most_bytes) status = hand_over(at, err);
    }
    return status;
}

cut_status cut_key_bag_drain(cut_key_bag *bag, size_t most_bytes, cut_keys_visitor visit,
                             void *context, cut_error *err) {
    draining at = {.bag = bag, .visit = visit, .context = context, .most_bytes = most_bytes};
    cut_sorter *sorter = cut_sorter_new(&bag->layout, false, bag->unsorted.spill, bag->limits);
    cut_reader *reader = cut_reader_new(bag->limits);
    cut_status status = cut_feeder_flush(&bag->feeder, &bag->unsorted, err);
    for (size_t bucket = 0; status == CUT_OK && bucket < CUT_BUCKETS; bucket++) {
        if (!bag->unsorted.has_rows[bucket]) continue;
        cut_bucket sorted;
        status = cut_unsorted_buffer_sort(&bag->unsorted, bucket, sorter, &sorted, err);
        if (status != CUT_OK) break;
        cut_reader_start(reader, sorted, &(cut_column_ids){0}, bag->limits->history_rows);
        status = list_keys(&at, reader, err);
    }
    cut_reader_free(reader);
    cut_sorter_free(sorter);
    if (status == CUT_OK) status = hand_over(&at, err);
    cut_builder_free(&at.list);
    cut_key_bag_clear(bag);
    return status;
}

void cut_key_bag_clear(cut_key_bag *bag) {
    cut_feeder_free(&bag->feeder);
    cut_unsorted_buffer_clear(&bag->unsorted);
    cut_arena_free(&bag->arena);
}
