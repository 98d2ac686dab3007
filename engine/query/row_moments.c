#include "engine/query/row_moments.h"

#include "base/builder.h"

/* One of the node's rows, paired with a record of the node at hand on the way to its date. */
typedef struct {
    uint32_t row, record;
    bool is_first;   /* Of the records under its key. */
    int64_t time_us; /* The latest of the times so far. */
} pair;
typedef CUT_LIST(pair) pairs;

typedef struct {
    const cut_store *store;
    const cut_plan *plan;
    const cut_node *dated;
    cut_row_moments *out;
    cut_arena *arena;
} finding;

bool cut_changes_may_drop_rows(const cut_node *node) {
    for (const cut_node *step = node->date_lookup; step && step != node; step = step->above) {
        if (step->version_key != CUT_NO_COLUMN || step->delayed_filters.count > 0) return true;
    }
    return node->delayed_filters.count > 0;
}

static void list_columns(const cut_plan *plan, const cut_node *dated, const cut_node *node,
                         cut_column_ids *out, cut_arena *arena) {
    const cut_column_id own[] = {node->key.id, cut_node_effective_clock(node),
                                 cut_node_stored_date(node), node->known_key};
    for (size_t i = 0; i < CUT_COUNT_OF(own); i++) cut_ids_add(out, own[i], arena);
    CUT_EACH(id, node->delayed) {
        if (!plan->columns.items[*id].known_at) continue;
        cut_ids_add(out, *id, arena);
        cut_ids_add(out, plan->columns.items[*id].known_at, arena);
    }
    if (node == dated->date_lookup) cut_ids_add(out, dated->date_in_lookup, arena);
    const cut_node *next = cut_node_child_towards(node, dated->date_lookup);
    if (!next) return;
    CUT_EACH(part, next->above_key.parts) cut_ids_add(out, *part, arena);
}

void cut_list_moment_columns(const cut_plan *plan, const cut_node *node, cut_column_ids *out,
                             cut_arena *arena) {
    list_columns(plan, node, node, out, arena);
}

/* Drops the pairs whose record has NULL there. id may be CUT_NO_COLUMN. */
static void wait_for(const cut_batch *records, cut_column_id id, pairs *list) {
    if (id == CUT_NO_COLUMN) return;
    const cut_column *times = cut_batch_column(records, id);
    size_t kept = 0;
    CUT_EACH(each, *list) {
        if (cut_is_null(times, each->record)) continue;
        each->time_us = CUT_MAX(each->time_us, times->cells[each->record].integer);
        list->items[kept++] = *each;
    }
    list->count = kept;
}

static void note_known_times(const finding *at, const cut_column *values, const cut_column *times,
                             const pairs *list) {
    CUT_EACH(each, *list) {
        if (!cut_is_null(values, each->record) && !cut_is_null(times, each->record))
            CUT_ARENA_PUSH(at->arena, at->out->changes,
                           (cut_row_moment){each->row, times->cells[each->record].integer});
    }
}

static void note_times(const finding *at, const cut_node *node, const cut_batch *records,
                       pairs *list) {
    wait_for(records, cut_node_effective_clock(node), list);
    wait_for(records, node->known_key, list);
    CUT_EACH(each, *list) {
        if (!each->is_first && node->version_key != CUT_NO_COLUMN)
            CUT_ARENA_PUSH(at->arena, at->out->changes, (cut_row_moment){each->row, each->time_us});
    }
    wait_for(records, cut_node_stored_date(node), list);
    CUT_EACH(id, node->delayed) {
        cut_column_id time = at->plan->columns.items[*id].known_at;
        if (time)
            note_known_times(at, cut_batch_column(records, *id), cut_batch_column(records, time),
                             list);
    }
}

static cut_status collect(void *builder, const cut_batch *rows, const uint8_t *is_first,
                          cut_error *err) {
    (void)is_first, (void)err;
    cut_builder_append(builder, rows);
    return CUT_OK;
}

static cut_status fetch_records(const finding *at, const cut_node *lookup, const cut_slice *keys,
                                cut_builder *out, cut_error *err) {
    cut_scan scan = {cut_store_limits(at->store), {0}, out, collect};
    list_columns(at->plan, at->dated, lookup, &scan.columns, at->arena);
    CUT_EACH(id, scan.columns) cut_builder_add_column(out, *id, cut_plan_type(at->plan, *id));
    cut_table table = cut_store_table(at->store, at->plan, lookup, CUT_TABLE_ROWS, at->arena);
    return cut_table_scan(&table, keys, &scan, err);
}

/* The pairs with each of the records under their keys, which lie together. */
static pairs pair_with(const finding *at, const pairs *list, const cut_column *asked,
                       const cut_slice *keys, const cut_column *found, size_t found_count) {
    uint32_t *first = CUT_ZEROED(at->arena, uint32_t, keys->key_count);
    uint32_t *end = CUT_ZEROED(at->arena, uint32_t, keys->key_count);
    for (uint32_t record = 0; record < found_count; record++) {
        size_t key = cut_slice_find(keys, found->type, found->cells[record]);
        if (end[key] == 0) first[key] = record;
        end[key] = record + 1;
    }
    pairs joined = {0};
    CUT_EACH(each, *list) {
        if (cut_is_null(asked, each->record)) continue;
        size_t key = cut_slice_find(keys, asked->type, asked->cells[each->record]);
        for (uint32_t record = first[key]; record < end[key]; record++)
            CUT_ARENA_PUSH(at->arena, joined,
                           (pair){each->row, record, record == first[key], each->time_us});
    }
    return joined;
}

static cut_status follow(const finding *at, const cut_node *node, cut_batch records, pairs list,
                         cut_error *err);

static cut_status look_up(const finding *at, const cut_node *lookup, cut_batch above,
                          const pairs *list, cut_error *err) {
    cut_key_add_column(&lookup->above_key, &above, at->arena);
    const cut_column *asked = cut_batch_column(&above, lookup->above_key.id);
    cut_cell *cells = CUT_ARRAY(at->arena, cut_cell, list->count);
    size_t count = 0;
    CUT_EACH(each, *list) {
        if (!cut_is_null(asked, each->record)) cells[count++] = asked->cells[each->record];
    }
    if (count == 0) return CUT_OK;
    cut_slice *keys = NULL;
    cut_builder fetched = {0};
    cut_status status = cut_slice_of_keys(asked->type, cells, count, &keys, err);
    if (status == CUT_OK) status = fetch_records(at, lookup, keys, &fetched, err);
    if (status == CUT_OK && fetched.batch.rows > 0) {
        cut_batch records = cut_builder_view(&fetched, at->arena);
        const cut_column *found = cut_batch_column(&records, lookup->key.id);
        status =
            follow(at, lookup, records, pair_with(at, list, asked, keys, found, records.rows), err);
    }
    cut_builder_free(&fetched);
    cut_slice_free(keys);
    return status;
}

static cut_status follow(const finding *at, const cut_node *node, cut_batch records, pairs list,
                         cut_error *err) {
    note_times(at, node, &records, &list);
    const cut_node *next = cut_node_child_towards(node, at->dated->date_lookup);
    if (next) return look_up(at, next, records, &list, err);
    if (at->dated->date_lookup) wait_for(&records, at->dated->date_in_lookup, &list);
    CUT_EACH(each, list)
        CUT_ARENA_PUSH(at->arena, at->out->arrivals, (cut_row_moment){each->row, each->time_us});
    return CUT_OK;
}

static void drop_early_changes(cut_row_moments *moments, size_t rows, cut_arena *arena) {
    int64_t *first_us = CUT_ARRAY(arena, int64_t, rows);
    for (size_t row = 0; row < rows; row++) first_us[row] = INT64_MAX;
    CUT_EACH(arrival, moments->arrivals)
        first_us[arrival->row] = CUT_MIN(first_us[arrival->row], arrival->time_us);
    size_t kept = 0;
    CUT_EACH(change, moments->changes) {
        if (change->time_us > first_us[change->row]) moments->changes.items[kept++] = *change;
    }
    moments->changes.count = kept;
}

cut_status cut_find_row_moments(const cut_store *store, const cut_plan *plan, const cut_node *node,
                                const cut_batch *rows, cut_arena *arena, cut_row_moments *out,
                                cut_error *err) {
    *out = (cut_row_moments){0};
    if (rows->rows == 0) return CUT_OK;
    const cut_column *keys = cut_batch_column(rows, node->key.id);
    pairs list = {CUT_ARRAY(arena, pair, rows->rows), 0, rows->rows};
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (!cut_is_null(keys, row)) list.items[list.count++] = (pair){row, row, true, INT64_MIN};
    }
    cut_status status = follow(&(finding){store, plan, node, out, arena}, node, *rows, list, err);
    drop_early_changes(out, rows->rows, arena);
    return status;
}
