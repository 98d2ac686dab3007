#include "engine/load/quarantine.h"

#include "engine/load/reject_batches.h"
#include "engine/load/store_batch.h"

typedef struct {
    cut_writer *writer;
    const cut_node *node;
    int64_t rows;
} retrying;

/* Each batch is retried in one commit. */
static cut_status retry_batch(void *context, const cut_source_options *options, cut_error *err) {
    retrying *at = context;
    cut_writer *writer = at->writer;
    CUT_EACH(reject, *options->retries) cut_writer_release_reject(writer, at->node, reject);
    cut_source *source = NULL;
    cut_status status =
        cut_source_open(cut_writer_plan(writer), at->node,
                        &cut_writer_node_state(writer, at->node)->streams, options, &source, err);
    int64_t records = 0;
    for (cut_source_batch batch = {0}; status == CUT_OK && !batch.at_end;) {
        status = cut_source_read(source, &batch, err);
        if (status != CUT_OK) break;
        records += batch.records;
        at->rows += (int64_t)batch.rows.rows;
        if (batch.rows.rows > 0) cut_writer_raise_epoch(writer);
        if (batch.rows.rows > 0 || batch.truncates.count > 0)
            cut_writer_node_state(writer, at->node)->lineage.retries++;
        status = cut_store_decoded_batch(writer, at->node, &batch, err);
        if (status == CUT_OK)
            status = cut_progress(options->observer, "retrying", records, -1, err);
    }
    cut_source_free(source);
    if (status == CUT_OK && records != (int64_t)options->retries->count)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "cannot retry the records of %s, since a file that they came from is gone "
                        "or was rewritten; put it back, or use --rebuild",
                        at->node->name);
    bool is_durable = false;
    while (status == CUT_OK && !is_durable) status = cut_writer_commit(writer, &is_durable, err);
    return status;
}

cut_status cut_quarantine_retry(cut_writer *writer, const cut_node *node,
                                const cut_source_options *options, int64_t *rows, cut_error *err) {
    retrying at = {.writer = writer, .node = node};
    cut_source_options own = *options;
    if (cut_node_why_whole(node)) own.keep = NULL;
    const cut_node_state *state = cut_writer_node_state(writer, node);
    int64_t tried = state->rejects;
    cut_status status = cut_reject_batches_visit(
        &(cut_reject_batches){writer, node, &state->streams, &at, retry_batch}, own, err);
    *rows += at.rows;
    if (status == CUT_OK && state->rejects > 0)
        cut_warn(options->observer, "%ld of the %ld quarantined records of %s are still bad",
                 (long)state->rejects, (long)tried, node->name);
    return status;
}
