#include "engine/load/widening_check.h"

typedef struct {
    const cut_node *node;
    const cut_slice *slice;
} search;

static cut_status check_keys(void *context, const cut_batch *rows, const uint8_t *is_first,
                             cut_error *err) {
    (void)is_first;
    const search *at = context;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_column *keys = cut_batch_column(rows, at->node->key.id);
    for (size_t row = 0; row < rows->rows; row++) {
        /* A recorded row is stored whatever its key, since no source could give it later. */
        if (streams[row].integer == CUT_RECORDED_STREAM ||
            cut_slice_holds(at->slice, keys->type, keys->cells[row]))
            continue;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has rows from outside the slice, since an earlier graph kept it whole, "
                        "and they would count twice; add --rebuild %s",
                        at->node->name, at->node->name);
    }
    return CUT_OK;
}

cut_status cut_check_rows_are_within_slice(cut_writer *writer, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, cut_writer_plan(writer)->nodes) {
        if (status != CUT_OK || cut_node_why_whole(*node)) continue;
        search at = {*node, cut_writer_slice(writer)};
        cut_column_id read[] = {(*node)->key.id, CUT_COLUMN_STREAM};
        cut_scan scan = {cut_writer_limits(writer), {read, 2, 2}, &at, check_keys};
        status = cut_writer_scan(writer, *node, CUT_TABLE_ROWS, &scan, err);
    }
    return status;
}
