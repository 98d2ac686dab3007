/* state/writing/retired.c: clears up after streams that others have replaced. Readers hide their
 * rows from the commit that retires them, so none of this is urgent. */
#include "base/timestamp.h"
#include "state/writing/parts.h"

/* The sink finds the entities that are gone by their retired rows. Once its cut is this far past a
 * retirement, it has sent from a view that shows it. */
#define SINK_MARGIN_US (60 * CUT_SECOND_US)

typedef struct {
    cut_writer *writer;
    const cut_node *node;
} reject_search;

static cut_status release_if_retired(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    const reject_search *at = context;
    if (cut_stream_is_retired(&cut_writer_node_state(at->writer, at->node)->streams,
                              reject->stream))
        cut_writer_release_reject(at->writer, at->node, reject);
    return CUT_OK;
}

cut_status cut_writer_note_retired(cut_writer *writer, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, writer->plan->nodes) {
        cut_open_node *opened = &writer->nodes[(*node)->index];
        if (status != CUT_OK || !cut_node_is_snapshot(cut_node_base(*node))) continue;
        size_t count = cut_count_retired(&cut_writer_base_state(writer, *node)->streams);
        if (count == opened->retired_streams) continue;
        opened->retired_streams = count;
        opened->retired_us = cut_clock_now(writer->clock);
        status = cut_writer_rejects(writer, *node, release_if_retired,
                                    &(reject_search){writer, *node}, err);
    }
    return status;
}

bool cut_writer_may_sweep_retired(const cut_writer *writer, const cut_node *node) {
    const cut_open_node *opened = &writer->nodes[node->index];
    return (int64_t)opened->retired_streams > opened->record->state.upkeep.swept_streams &&
           writer->kept_cuts_us[CUT_NOTE_SINK] > opened->retired_us + SINK_MARGIN_US;
}
