/* engine/load/store_batch.c: adds one batch from a source to a store, and counts its records. */
#include "engine/load/store_batch.h"

#include "base/timestamp.h"
#include "ingest/event_time.h"

typedef struct {
    cut_column_id id;
    cut_latest_dates *dates;
    int64_t now_us;
} date_search;

static cut_status note_stored_dates(void *context, const cut_batch *rows, const uint8_t *is_first,
                                    cut_error *err) {
    (void)is_first, (void)err;
    date_search *search = context;
    const cut_column *dates = cut_batch_column(rows, search->id);

    for (size_t row = 0; row < rows->rows; row++) {
        if (!cut_is_null(dates, row))
            cut_latest_dates_add(search->dates,
                                 cut_time_by_clock(dates->cells[row].integer, search->now_us));
    }
    return CUT_OK;
}

/* Format 1 kept only the newest date, which may be an outlier. The rows give those before it. */
static cut_status recover_dates(cut_writer *writer, const cut_node *node, cut_error *err) {
    cut_node_state *state = cut_writer_node_state(writer, node);
    if (state->dates.count > 0 || state->newest_us == INT64_MIN) return CUT_OK;
    cut_latest_dates_add(&state->dates, state->newest_us);
    CUT_EACH(stream, state->streams) cut_latest_dates_add(&state->dates, stream->newest_us);
    date_search search = {cut_node_event_time(node), &state->dates,
                          cut_clock_now(cut_writer_clock(writer))};
    cut_scan scan = {cut_writer_limits(writer), {&search.id, 1, 1}, &search, note_stored_dates};
    return cut_writer_scan(writer, node, CUT_TABLE_ROWS, &scan, err);
}

cut_status cut_store_note_dates(cut_writer *writer, const cut_node *node,
                                const cut_latest_dates *dates, cut_error *err) {
    cut_status status = recover_dates(writer, node, err);
    if (status != CUT_OK) return status;
    cut_node_state *state = cut_writer_node_state(writer, node);
    cut_latest_dates_merge(&state->dates, dates);
    int64_t newest_us = cut_latest_dates_newest(&state->dates);
    if (newest_us < state->newest_us) cut_writer_withdraw_watermark(writer, node);
    state->newest_us = newest_us;
    return CUT_OK;
}

cut_status cut_store_replayed_batch(cut_writer *writer, const cut_node *node,
                                    const cut_source_batch *batch, cut_error *err) {
    for (size_t i = 0; i < batch->reject_count; i++)
        cut_writer_reject(writer, node, &batch->rejects[i]);
    CUT_EACH(truncate, batch->truncates) cut_writer_add_truncate(writer, node, *truncate);
    cut_status status = cut_writer_add_history_keys(writer, node, &batch->history_keys, err);
    return status == CUT_OK ? cut_writer_add(writer, node, &batch->rows, err) : status;
}

cut_status cut_store_decoded_batch(cut_writer *writer, const cut_node *node,
                                   const cut_source_batch *batch, cut_error *err) {
    cut_writer_node_state(writer, node)->keyless += batch->keyless;
    cut_status status = cut_store_note_dates(writer, node, &batch->dates, err);
    return status == CUT_OK ? cut_store_replayed_batch(writer, node, batch, err) : status;
}

cut_status cut_store_new_batch(cut_writer *writer, const cut_node *node,
                               const cut_source_batch *batch, cut_error *err) {
    cut_status status = cut_store_decoded_batch(writer, node, batch, err);
    cut_node_state *state = cut_writer_node_state(writer, node);
    state->records += batch->records;
    const cut_column *clock = cut_batch_find(&batch->rows, cut_node_clock(node));
    int64_t late = 0;
    for (size_t row = 0; clock && row < batch->rows.rows; row++)
        late += clock->cells[row].integer < state->watermark_us;
    state->late += late;
    return status;
}
