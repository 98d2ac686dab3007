#include "engine/load/key_set.h"

#include "state/table.h"
#include "state/tables/key_bag.h"
#include "state/tables/merge.h"

/* A search reads a whole page for each key, so pages are short. */
enum { PAGE_ROWS = 256 };

struct cut_key_set {
    cut_limits limits;
    cut_spill *spill;
    cut_key_bag unsorted;
    cut_spill_page_store pages;
    cut_page_store page_store;
    cut_runs buckets[CUT_BUCKETS];
};

cut_key_set *cut_key_set_new(const cut_limits *limits) {
    cut_key_set *set = cut_alloc(1, sizeof *set);
    set->limits = *limits;
    set->limits.page_rows = CUT_MIN(limits->page_rows, PAGE_ROWS);
    set->spill = set->pages.spill = cut_spill_new(limits->sort_bytes);
    set->unsorted = cut_key_bag_empty(CUT_STRING, set->spill, &set->limits);
    set->page_store = cut_spill_page_store_interface(&set->pages);
    return set;
}

cut_status cut_key_set_add(cut_key_set *set, const cut_column *keys, size_t count, cut_error *err) {
    return cut_key_bag_add(&set->unsorted, keys, NULL, count, err);
}

static cut_status sort_bucket(cut_key_set *set, size_t bucket, cut_sorter *sorter, cut_error *err) {
    cut_bucket sorted;
    cut_run run;
    cut_status status =
        cut_unsorted_buffer_sort(&set->unsorted.unsorted, bucket, sorter, &sorted, err);
    if (status == CUT_OK)
        status = cut_merge_runs(sorted, &set->page_store, &set->limits, set->pages.runs.count, &run,
                                err);
    if (status == CUT_OK) CUT_PUSH(set->buckets[bucket], run);
    return status;
}

cut_status cut_key_set_sort(cut_key_set *set, cut_error *err) {
    cut_key_bag *bag = &set->unsorted;
    cut_sorter *sorter = cut_sorter_new(&bag->layout, false, set->spill, &set->limits);
    cut_status status = cut_feeder_flush(&bag->feeder, &bag->unsorted, err);
    for (size_t bucket = 0; status == CUT_OK && bucket < CUT_BUCKETS; bucket++) {
        if (bag->unsorted.has_rows[bucket]) status = sort_bucket(set, bucket, sorter, err);
    }
    cut_sorter_free(sorter);
    cut_key_bag_clear(bag);
    return status;
}

static cut_status collect(void *context, const cut_batch *rows, const uint8_t *is_first,
                          cut_error *err) {
    (void)is_first, (void)err;
    cut_builder_append(context, rows);
    return CUT_OK;
}

/* The caller owns *out, a list of those keys that the set has; it is NULL if there are none. */
static cut_status list_held(cut_key_set *set, const cut_slice *keys, cut_slice **out,
                            cut_error *err) {
    cut_table table = {
        .layout = set->unsorted.layout, .page_store = &set->page_store, .buckets = set->buckets};
    cut_builder found = {0};
    cut_builder_add_column(&found, table.layout.key, CUT_STRING);
    cut_scan scan = {&set->limits, {&table.layout.key, 1, 1}, &found, collect};
    cut_status status = cut_table_scan(&table, keys, &scan, err);
    if (status == CUT_OK && found.batch.rows > 0)
        status =
            cut_slice_of_keys(CUT_STRING, found.batch.columns->cells, found.batch.rows, out, err);
    cut_builder_free(&found);
    return status;
}

cut_status cut_key_set_find(cut_key_set *set, const cut_column *keys, size_t count,
                            uint8_t *is_held, cut_error *err) {
    cut_slice *wanted = NULL;
    cut_slice *held = NULL;
    cut_status status = cut_slice_of_keys(CUT_STRING, keys->cells, count, &wanted, err);
    if (status == CUT_OK) status = list_held(set, wanted, &held, err);
    for (size_t i = 0; i < count; i++)
        is_held[i] = held && cut_slice_holds(held, CUT_STRING, keys->cells[i]);
    cut_slice_free(wanted);
    cut_slice_free(held);
    return status;
}

void cut_key_set_free(cut_key_set *set) {
    if (!set) return;
    cut_key_bag_clear(&set->unsorted);
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) cut_runs_free(&set->buckets[bucket]);
    cut_spill_page_store_clear(&set->pages);
    cut_spill_free(set->spill);
    free(set);
}
