#include "cluster/recorded_entry.h"

#include "base/log.h"
#include "cluster/journal.h"
#include "ingest/requests/json.h"

/* A row's position is its entry's offset and then its index, so it is the same in every store. */
enum { INDEX_BITS = 14 };
/* Dates go back only after a worker's clock was this far ahead. Else they would stay ahead. */
#define LARGEST_SKEW_US (60 * CUT_SECOND_US)

void cut_recorded_entry_encode(const cut_node *node, const json_t *objects, int64_t now_us,
                               cut_buffer *out) {
    CUT_ASSERT(json_array_size(objects) < 1 << INDEX_BITS);
    char *text = json_dumps(objects, JSON_COMPACT);
    cut_wire_add(out, CUT_ENTRY_RECORDED_ROWS);
    cut_wire_add(out, (uint64_t)now_us);
    cut_wire_add(out, json_array_size(objects));
    cut_wire_add_text(out, node->name);
    cut_wire_add_text(out, text);
    free(text);
}

static cut_status add_rows(cut_committer *committer, const cut_node *node, cut_bytes text,
                           int64_t offset, int64_t now_us, cut_error *err) {
    json_t *objects = json_loadb(text.bytes, text.size, JSON_ALLOW_NUL, NULL);
    cut_request_rows rows;
    cut_status status =
        cut_requests_read_json(committer->service_status->plan, node, objects, false, &rows, err);
    if (status == CUT_OK)
        status = cut_committer_add_recorded(committer, &rows, offset << INDEX_BITS, now_us, err);
    cut_request_rows_close(&rows);
    json_decref(objects);
    if (status != CUT_BAD_REQUEST) return status;
    /* The worker that took them found them good. The reason is left out, since it may quote a
     * value. */
    cut_log(CUT_LOG_ERROR, "recording_skipped", node->name,
            "%sthis graph cannot store the rows at offset %ld of the journal",
            committer->service_status->label, (long)offset);
    return CUT_OK;
}

cut_status cut_recorded_entry_apply(cut_committer *committer, cut_wire *wire, int64_t offset,
                                    int64_t *next_date_us, bool *has_rows, cut_error *err) {
    int64_t now_us = (int64_t)cut_wire_number(wire);
    uint64_t count = cut_wire_number(wire);
    char *name = cut_wire_text(wire);
    cut_bytes text = cut_wire_bytes(wire);
    const cut_node *node = cut_plan_find(committer->service_status->plan, name);
    wire->damaged |= !cut_timestamp_fits(now_us) || count >= 1 << INDEX_BITS;
    cut_status status = wire->damaged || (node && cut_node_has_source(node))
                            ? CUT_OK
                            : CUT_FAIL(err, CUT_IO,
                                       "rows were recorded in the node %s, which this graph lacks; "
                                       "restart this worker with the graph that has it",
                                       name);
    free(name);
    if (status != CUT_OK || wire->damaged) return status;
    if (*next_date_us - now_us < LARGEST_SKEW_US) now_us = CUT_MAX(now_us, *next_date_us);
    if (cut_slice_stores_node(cut_writer_slice(committer->writer), node)) {
        *has_rows = true;
        status = add_rows(committer, node, text, offset, now_us, err);
    }
    if (status == CUT_OK) *next_date_us = now_us + (int64_t)count;
    return status;
}
