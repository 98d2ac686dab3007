#include "engine/load/borrowed_dates.h"

#include "base/builder.h"
#include "ingest/event_time.h"
#include "state/tables/key_bag.h"

/* The reading of one node on the way from the dated node to its lookup. */
typedef struct {
    const cut_store *store;
    const cut_node *dated, *node;
    const cut_node *next; /* NULL at the end of the way. */
    int64_t now_us;
    const cut_observer *observer;
    cut_latest_dates *dates;
    cut_column_ids columns;
    cut_key_bag next_keys;
    cut_builder latest; /* A lookup's last record so far. */
    cut_arena arena;
} reading;

static cut_status take_rows(reading *at, cut_batch rows, const uint8_t *is_taken, cut_error *err) {
    const cut_column *gone = cut_batch_find(&rows, CUT_COLUMN_GONE);
    const cut_column *own_keys = cut_batch_column(&rows, at->node->key.id);
    uint32_t *listed = CUT_ARRAY(&at->arena, uint32_t, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        if ((!is_taken || is_taken[row]) && !(gone && gone->cells[row].integer) &&
            !cut_is_null(own_keys, row))
            listed[count++] = row;
    }
    if (at->next) {
        cut_key_add_column(&at->next->above_key, &rows, &at->arena);
        return cut_key_bag_add(&at->next_keys, cut_batch_column(&rows, at->next->above_key.id),
                               listed, count, err);
    }
    const cut_column *dates = cut_batch_column(&rows, at->dated->date_in_lookup);
    for (size_t i = 0; i < count; i++) {
        if (!cut_is_null(dates, listed[i]))
            cut_latest_dates_add(at->dates,
                                 cut_time_by_clock(dates->cells[listed[i]].integer, at->now_us));
    }
    return CUT_OK;
}

static cut_status take_latest(reading *at, cut_error *err) {
    if (at->latest.batch.rows == 0) return CUT_OK;
    return take_rows(at, cut_builder_view(&at->latest, &at->arena), NULL, err);
}

/* Of a lookup only each key's last record counts, which is the one before the next key's first. */
static cut_status visit_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                             cut_error *err) {
    reading *at = context;
    cut_arena_reset(&at->arena);
    cut_status status = cut_progress(at->observer, "finding the watermark", 0, -1, err);
    if (status != CUT_OK || rows->rows == 0) return status;
    if (at->node == at->dated) return take_rows(at, *rows, NULL, err);
    if (is_first[0]) status = take_latest(at, err);
    cut_batch read = cut_batch_project(rows, at->columns.items, at->columns.count, &at->arena);
    cut_batch last = cut_batch_slice(&read, rows->rows - 1, 1, &at->arena);
    cut_builder_clear(&at->latest);
    cut_builder_append(&at->latest, &last);
    cut_batch others = cut_batch_slice(rows, 0, rows->rows - 1, &at->arena);
    return status == CUT_OK ? take_rows(at, others, is_first + 1, err) : status;
}

/* keys is NULL for all. */
static cut_status read_keys(void *context, const cut_slice *keys, cut_error *err) {
    reading *at = context;
    cut_arena arena = {0};
    cut_scan scan = {cut_store_limits(at->store), {0}, at, visit_rows};
    cut_ids_add(&scan.columns, at->node->key.id, &arena);
    if (cut_node_replaces(at->node)) cut_ids_add(&scan.columns, CUT_COLUMN_GONE, &arena);
    if (at->next) {
        CUT_EACH(part, at->next->above_key.parts) cut_ids_add(&scan.columns, *part, &arena);
    } else {
        cut_ids_add(&scan.columns, at->dated->date_in_lookup, &arena);
    }
    at->columns = scan.columns;
    cut_table table =
        cut_store_table(at->store, cut_store_plan(at->store), at->node, CUT_TABLE_ROWS, &arena);
    cut_status status = cut_table_scan(&table, keys, &scan, err);
    if (status == CUT_OK) status = take_latest(at, err);
    cut_builder_free(&at->latest);
    at->latest = (cut_builder){0};
    cut_arena_free(&arena);
    return status;
}

/* Reads at.node under the keys in a bag, or all of it for NULL, and goes on to the next node. */
static cut_status read_from(reading at, cut_key_bag *keys, cut_spill *spill, cut_error *err) {
    const cut_limits *limits = cut_store_limits(at.store);
    at.next = cut_node_child_towards(at.node, at.dated->date_lookup);
    if (at.next)
        at.next_keys = cut_key_bag_empty(cut_plan_type(cut_store_plan(at.store), at.next->key.id),
                                         spill, limits);
    cut_status status = keys ? cut_key_bag_drain(keys, limits->sort_bytes, read_keys, &at, err)
                             : read_keys(&at, NULL, err);
    cut_arena_free(&at.arena);
    if (!at.next) return status;
    reading next = {
        at.store,         at.dated, at.next, .now_us = at.now_us, .observer = at.observer,
        .dates = at.dates};
    if (status == CUT_OK) status = read_from(next, &at.next_keys, spill, err);
    cut_key_bag_clear(&at.next_keys);
    return status;
}

cut_status cut_find_borrowed_dates(const cut_store *store, const cut_node *node, int64_t now_us,
                                   const cut_observer *observer, cut_latest_dates *out,
                                   cut_error *err) {
    *out = (cut_latest_dates){0};
    cut_spill *spill = cut_spill_new(cut_store_limits(store)->sort_bytes);
    reading first = {store, node, node, .now_us = now_us, .observer = observer, .dates = out};
    cut_status status = read_from(first, NULL, spill, err);
    cut_spill_free(spill);
    return status;
}

void cut_store_borrowed_dates(cut_writer *writer, const cut_node *node,
                              const cut_latest_dates *dates) {
    cut_node_state *state = cut_writer_node_state(writer, node);
    int64_t newest_us = cut_latest_dates_newest(dates);
    if (newest_us < state->newest_us) cut_writer_withdraw_watermark(writer, node);
    state->dates = *dates;
    state->newest_us = newest_us;
}
