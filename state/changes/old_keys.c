#include "state/changes/old_keys.h"

#include "graph/placeholder.h"
#include "state/changes/log_order.h"
#include "state/table_version.h"
#include "state/tables/scan.h"

/* A search of one key for the last value that a column had before some place in the log. */
typedef struct {
    const cut_node *node;
    cut_column_id column;
    cut_log_place create; /* Of the row under its next key. */
    cut_log_place before;
    bool is_found;
    cut_log_place place;
    int64_t change;
    cut_cell value;
    cut_arena arena; /* Holds the value. */
} value_search;

/* The delete is sent just before the create. If they are in two partitions and their times tie,
 * only the delete can tell which of the old key's changes came first. */
static cut_status find_tying_delete(void *context, const cut_batch *rows, const uint8_t *is_first,
                                    cut_error *err) {
    (void)is_first, (void)err;
    value_search *search = context;
    cut_log_columns log = cut_log_columns_of(search->node, rows);
    for (size_t row = 0; row < rows->rows; row++) {
        cut_log_place place = cut_log_place_of(&log, row);
        int64_t change = log.changes[row].integer;
        if (change & CUT_CHANGE_DELETES && change & CUT_CHANGE_MOVES &&
            place.stream != search->create.stream && place.time_us == search->create.time_us)
            search->before = place;
    }
    return CUT_OK;
}

static cut_status keep_last_value(void *context, const cut_batch *rows, const uint8_t *is_first,
                                  cut_error *err) {
    (void)is_first, (void)err;
    value_search *search = context;
    cut_log_columns log = cut_log_columns_of(search->node, rows);
    const cut_cell *values = cut_batch_column(rows, search->column)->cells;
    const cut_cell *last = NULL;
    for (size_t row = 0; row < rows->rows; row++) {
        cut_log_place place = cut_log_place_of(&log, row);
        if (log.changes[row].integer & CUT_CHANGE_DELETES || cut_is_placeholder(values[row]) ||
            !cut_log_place_precedes(place, search->before) ||
            (search->is_found && cut_log_place_precedes(place, search->place)))
            continue;
        search->is_found = true;
        search->place = place;
        search->change = log.changes[row].integer;
        last = &values[row];
    }
    if (!last) return CUT_OK;
    cut_arena_reset(&search->arena);
    search->value = last->string ? cut_cell_copy(CUT_STRING, *last, &search->arena) : *last;
    return CUT_OK;
}

static cut_status search_key(const cut_block_reading *reading, cut_bytes key_text,
                             value_search *search, cut_error *err) {
    cut_layout stored = *reading->bucket->layout;
    const cut_runs *buckets = stored.changes.table->buckets;
    stored.changes = (cut_change_log){0};
    search->create = search->before = search->place;
    search->is_found = false;
    cut_cell key = {.string = cut_string_new(reading->arena, key_text.bytes, key_text.size)};
    if (stored.key_type != CUT_STRING && !cut_value_parse(stored.key_type, key_text, &key))
        return CUT_OK;
    cut_cell place = {.integer = cut_key_place(stored.key_type, key)};
    const cut_runs *runs = &buckets[cut_bucket_of(place.integer)];
    cut_bucket bucket = {&stored, reading->bucket->page_store, runs->items, runs->count};
    cut_keys keys = {1, &place, &key};
    cut_scan scan = {.limits = reading->limits, .context = search, .visit = find_tying_delete};
    cut_log_columns_list(search->node, &scan.columns, reading->arena);
    cut_status status = cut_scan_bucket(&scan, bucket, &keys, err);
    cut_ids_add(&scan.columns, search->column, reading->arena);
    scan.visit = keep_last_value;
    return status == CUT_OK ? cut_scan_bucket(&scan, bucket, &keys, err) : status;
}

/* A row may have had many keys. Clocks that went back could lead round in a circle, which is
 * noticed by Brent's method. */
cut_status cut_find_under_old_key(const cut_block_reading *reading, cut_column_id column,
                                  cut_log_place place, cut_cell *value, cut_error *err) {
    value_search search = {.node = reading->bucket->layout->changes.node,
                           .column = column,
                           .is_found = true,
                           .place = place,
                           .change = CUT_CHANGE_MOVES,
                           .value = *value};
    cut_status status = CUT_OK;
    cut_log_place remembered = place;
    cut_bytes key;
    for (size_t step = 1; status == CUT_OK && search.is_found && search.change & CUT_CHANGE_MOVES &&
                          cut_placeholder_find_old_key(search.value, &key);
         step++) {
        status = search_key(reading, key, &search, err);
        search.is_found &= !cut_log_places_are_one(search.place, remembered);
        if ((step & (step - 1)) == 0) remembered = search.place;
    }
    *value = !search.is_found      ? cut_placeholder_new(reading->arena)
             : search.value.string ? cut_cell_copy(CUT_STRING, search.value, reading->arena)
                                   : search.value;
    cut_arena_free(&search.arena);
    return status;
}
