/* engine/store_batch.c: adds one batch from a source to a store, and counts its records. */
#include "engine/pipeline.h"

cut_status cut_pipeline_add(cut_writer *writer, const cut_node *node, const cut_source_batch *batch,
                            cut_error *err) {
    for (size_t i = 0; i < batch->reject_count; i++)
        cut_writer_reject(writer, node, &batch->rejects[i]);
    return cut_writer_add(writer, node, &batch->rows, err);
}

cut_status cut_pipeline_store(cut_writer *writer, const cut_node *node,
                              const cut_source_batch *batch, cut_error *err) {
    cut_node_state *state = cut_writer_node_state(writer, node);
    state->records += batch->records;
    state->newest_us = CUT_MAX(state->newest_us, batch->newest_us);
    const cut_column *clock = cut_batch_find(&batch->rows, cut_node_clock(node));
    int64_t late = 0;
    for (size_t row = 0; clock && row < batch->rows.rows; row++)
        late += clock->cells[row].integer < state->watermark_us;
    state->late += late;
    return cut_pipeline_add(writer, node, batch, err);
}
