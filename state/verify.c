#include "state/verify.h"

#include "base/wire.h"
#include "state/store_parts.h"
#include "state/tables/key_stream.h"
#include "state/tables/summary.h"

#include <math.h>

typedef struct {
    const cut_limits *limits;
    cut_verified *totals;
    cut_bucket bucket;
    size_t bucket_number;
    cut_column_ids columns;
    uint64_t rows;
    cut_builder previous; /* The last row of the batch before. */
    cut_arena arena;
} check;

static cut_status found(const char *what, cut_error *err) {
    return CUT_FAIL(err, CUT_CORRUPT,
                    "the store is damaged: %s; restore a backup, or use --rebuild", what);
}

static bool is_in_order(const cut_layout *layout, const cut_batch *before, size_t i,
                        const cut_batch *after, size_t j) {
    cut_cell a = cut_batch_column(before, layout->key)->cells[i];
    cut_cell b = cut_batch_column(after, layout->key)->cells[j];
    cut_type type = layout->key_type;
    int order = cut_key_compare(type, cut_key_place(type, a), a, cut_key_place(type, b), b);
    if (order != 0) return order < 0;
    cut_order first = cut_layout_order(layout, before);
    cut_order second = cut_layout_order(layout, after);
    return cut_order_compare(&first, i, &second, j) <= 0;
}

static cut_status check_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                             cut_error *err) {
    check *at = context;
    const cut_layout *layout = at->bucket.layout;
    const cut_column *keys = cut_batch_column(rows, layout->key);
    bool is_sound =
        at->previous.batch.rows == 0 || is_in_order(layout, &at->previous.batch, 0, rows, 0);
    for (size_t row = 0; is_sound && row < rows->rows; row++) {
        is_sound = (row == 0 || is_in_order(layout, rows, row - 1, rows, row)) &&
                   (!is_first[row] || cut_bucket_of(cut_key_place(keys->type, keys->cells[row])) ==
                                          at->bucket_number);
    }
    at->rows += rows->rows;
    cut_arena_reset(&at->arena);
    cut_builder_clear(&at->previous);
    cut_batch last = cut_batch_slice(rows, rows->rows - 1, 1, &at->arena);
    cut_builder_append(&at->previous, &last);
    return is_sound ? CUT_OK : found("some rows are out of order", err);
}

/* Floats that were added in another order round in another way, most of all where they cancel. */
static bool have_same_result(const cut_aggregate_state *a, const cut_aggregate_state *b,
                             cut_arena *arena) {
    const cut_aggregate *aggregate = a->aggregate;
    cut_cell cells[2] = {0};
    uint8_t nulls[2] = {0};
    cut_column results = {.type = aggregate->type, .cells = cells, .nulls = nulls};
    cut_error ignored;
    if (a->count != b->count || cut_aggregate_state_finish(a, &results, 0, arena, &ignored) !=
                                    cut_aggregate_state_finish(b, &results, 1, arena, &ignored))
        return false;
    if (nulls[0] || nulls[1]) return nulls[0] == nulls[1];
    if (cut_cell_compare(aggregate->type, cells[0], cells[1]) == 0) return true;
    return aggregate->type == CUT_FLOAT &&
           fabs(cells[0].real - cells[1].real) <= 1e-6 * (1 + fabs(cells[0].real));
}

/* What an entry of a summary should say, worked out from what lies directly under it. */
typedef struct {
    int64_t first_us, last_us;
    cut_aggregate_state *states;
} expected_entry;

static expected_entry new_expected(const cut_layout *layout) {
    cut_aggregate_state *states = cut_alloc(layout->summarized_count, sizeof *states);
    for (size_t i = 0; i < layout->summarized_count; i++) {
        states[i].aggregate = layout->summarized[i];
        states[i].stream_ranks = &layout->stream_ranks;
    }
    return (expected_entry){INT64_MAX, INT64_MIN, states};
}

static void free_expected(const cut_layout *layout, expected_entry *expected) {
    for (size_t i = 0; i < layout->summarized_count; i++)
        cut_aggregate_state_clear(&expected->states[i], 0);
    free(expected->states);
}

static cut_status add_chunk(check *at, const cut_long_key *key, const cut_run *run, uint64_t blob,
                            expected_entry *expected, cut_error *err) {
    const cut_layout *layout = at->bucket.layout;
    cut_page *chunk = NULL;
    cut_batch rows;
    cut_arena_reset(&at->arena);
    cut_status status = cut_chunk_open(&at->bucket, run, (uint32_t)blob, &chunk, err);
    if (status == CUT_OK)
        status = cut_long_key_decode(key, (cut_span){chunk, 0, (uint32_t)chunk->rows}, &at->arena,
                                     &rows, err);
    if (status == CUT_OK) {
        const cut_column *times = cut_batch_find(&rows, layout->time);
        expected->first_us = times ? times->cells[0].integer : 0;
        expected->last_us = times ? times->cells[rows.rows - 1].integer : 0;
    }
    for (size_t i = 0; status == CUT_OK && i < layout->summarized_count; i++) {
        cut_error ignored; /* The state is then unknown, as the stored one must be. */
        (void)cut_aggregate_state_add_rows(&expected->states[i], &rows, layout->time, &at->arena,
                                           &ignored);
    }
    cut_page_free(chunk);
    return status;
}

static cut_status check_entry(check *at, const cut_summary *summary, size_t entry,
                              const expected_entry *found_below, expected_entry *expected,
                              cut_error *err) {
    const cut_layout *layout = at->bucket.layout;
    cut_summary_entry span = cut_summary_entry_at(summary, entry);
    bool is_sound = span.first_us == found_below->first_us && span.last_us == found_below->last_us;
    expected->first_us = CUT_MIN(expected->first_us, span.first_us);
    expected->last_us = CUT_MAX(expected->last_us, span.last_us);
    for (size_t i = 0; is_sound && i < layout->summarized_count; i++) {
        cut_aggregate_state_merge(&expected->states[i], &found_below->states[i]);
        cut_aggregate_state stored = {.aggregate = layout->summarized[i]};
        size_t place = cut_summary_find(summary, layout->definitions[i]);
        if (cut_summary_state(summary, place, entry, &stored)) {
            at->totals->aggregates++;
            stored.cut_us = found_below->states[i].cut_us = span.last_us;
            is_sound = have_same_result(&stored, &found_below->states[i], &at->arena);
        }
        cut_aggregate_state_clear(&stored, 0);
    }
    return is_sound ? CUT_OK : found("a stored aggregate differs from its rows", err);
}

static cut_status add_summary(check *at, const cut_long_key *key, const cut_run *run, uint64_t blob,
                              uint64_t above, expected_entry *expected, cut_error *err) {
    cut_summary summary;
    cut_status status = cut_summary_open(&at->bucket, run, blob, above, &summary, err);
    if (status != CUT_OK) return status;
    for (size_t entry = 0; status == CUT_OK && entry < summary.entry_count; entry++) {
        expected_entry below = new_expected(at->bucket.layout);
        uint64_t child = cut_summary_entry_at(&summary, entry).blob;
        status = summary.level == 0 ? add_chunk(at, key, run, child, &below, err)
                                    : add_summary(at, key, run, child, summary.level, &below, err);
        if (status == CUT_OK) status = check_entry(at, &summary, entry, &below, expected, err);
        free_expected(at->bucket.layout, &below);
    }
    cut_blob_release(&summary.blob);
    return status;
}

static cut_status check_history(check *at, const cut_long_key *key, cut_error *err) {
    const cut_key_piece *piece = key->pieces;
    if (piece->history_rows == 0) return CUT_OK;
    expected_entry expected = new_expected(at->bucket.layout);
    cut_status status = add_summary(at, key, piece->run, piece->history_blob,
                                    CUT_MOST_SUMMARY_LEVELS, &expected, err);
    free_expected(at->bucket.layout, &expected);
    return status;
}

static cut_status check_histories(check *at, cut_error *err) {
    cut_reader *reader = cut_reader_new(at->limits);
    cut_reader_start(reader, at->bucket, &at->columns, 1);
    cut_status status = CUT_OK;
    for (cut_block block = {.keys.count = 1}; status == CUT_OK && block.keys.count > 0;) {
        status = cut_reader_next(reader, &block, err);
        for (size_t key = 0; status == CUT_OK && key < block.keys.count; key++) {
            if (cut_block_long_key(&block, key))
                status = check_history(at, block.long_keys[key], err);
        }
    }
    cut_reader_free(reader);
    return status;
}

/* Each run is read alone, since a merge would put right what is wrong with the order. */
static cut_status check_run(check *at, cut_error *err) {
    at->rows = 0;
    cut_builder_clear(&at->previous);
    cut_status status = cut_scan_bucket(&(cut_scan){at->limits, at->columns, at, check_rows},
                                        at->bucket, NULL, err);
    if (status == CUT_OK && at->rows != at->bucket.runs->rows)
        status = found("some rows are missing", err);
    return status == CUT_OK ? check_histories(at, err) : status;
}

static cut_status check_table(const cut_store *store, const cut_node *node, cut_table_kind kind,
                              const cut_observer *observer, cut_verified *totals, cut_error *err) {
    cut_arena arena = {0};
    cut_table table =
        cut_table_as_stored(cut_store_table(store, cut_store_plan(store), node, kind, &arena));
    table.layout.is_distinct = false; /* Every stored row is to be seen. */
    check at = {.limits = cut_store_limits(store),
                .totals = totals,
                .columns = cut_layout_columns(&table.layout, &arena)};
    cut_ids_add(&at.columns, table.layout.key, &arena);
    const cut_node_state *state = cut_store_node_state(store, node);
    bool is_whole =
        kind != CUT_TABLE_ROWS || (int64_t)table.rows == state->rows - state->upkeep.removed_rows;
    cut_status status = is_whole ? CUT_OK : found("some rows are missing", err);
    for (; status == CUT_OK && at.bucket_number < CUT_BUCKETS; at.bucket_number++) {
        CUT_EACH(run, table.buckets[at.bucket_number]) {
            at.bucket = (cut_bucket){&table.layout, table.page_store, run, 1};
            if (status == CUT_OK) status = check_run(&at, err);
            totals->rows += kind == CUT_TABLE_ROWS ? (int64_t)run->rows : 0;
        }
        if (status == CUT_OK) status = cut_progress(observer, "verifying", totals->rows, -1, err);
    }
    cut_builder_free(&at.previous);
    cut_arena_free(&at.arena);
    cut_arena_free(&arena);
    return status;
}

static cut_status count_reject(void *context, const cut_reject *reject, cut_error *err) {
    (void)reject, (void)err;
    ++*(int64_t *)context;
    return CUT_OK;
}

static cut_status check_node(const cut_store *store, const cut_node *node,
                             const cut_observer *observer, cut_verified *totals, cut_error *err) {
    int64_t rejects = 0;
    cut_status status = cut_store_rejects(store, node, count_reject, &rejects, err);
    if (status == CUT_OK && rejects != cut_store_node_state(store, node)->rejects)
        status = found("some quarantined records are missing", err);
    for (int kind = 0; status == CUT_OK && kind < CUT_TABLE_KINDS; kind++) {
        if (cut_node_has_table(node, kind))
            status = check_table(store, node, kind, observer, totals, err);
    }
    if (status == CUT_CORRUPT) cut_error_prefix(err, "the node %s", node->name);
    return status;
}

static cut_status pass_entry(void *context, cut_bytes key, cut_bytes value, cut_error *err) {
    (void)context, (void)key, (void)value, (void)err;
    return CUT_OK;
}

cut_status cut_store_verify(const cut_store *store, const cut_observer *observer, cut_verified *out,
                            cut_error *err) {
    *out = (cut_verified){0};
    cut_status status = cut_database_scan_sent(store->database, pass_entry, NULL, err);
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        if (status == CUT_OK) status = check_node(store, *node, observer, out, err);
    }
    return status;
}
