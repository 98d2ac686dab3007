#include "cluster/frames.h"

void cut_frame_add(cut_buffer *out, cut_frame_kind kind, cut_bytes bytes) {
    cut_buffer_add(out, &(cut_frame_head){kind, bytes.size}, sizeof(cut_frame_head));
    cut_buffer_add(out, bytes.bytes, bytes.size);
}

void cut_frame_add_end(cut_buffer *out, cut_status status, const cut_error *err) {
    cut_buffer outcome = {0};
    cut_wire_add(&outcome, status);
    if (status != CUT_OK) cut_buffer_add_text(&outcome, err->message);
    cut_frame_add(out, CUT_FRAME_END, cut_bytes_of(&outcome));
    cut_buffer_free(&outcome);
}

void cut_frame_add_freshness(cut_buffer *out, cut_freshness freshness) {
    cut_frame_add(out, CUT_FRAME_FRESHNESS,
                  (cut_bytes){(const char *)&freshness, sizeof freshness});
}

void cut_frame_note(uint64_t kind, cut_bytes bytes, cut_answer_outcome *outcome) {
    if (!outcome) return;
    outcome->is_busy |= kind == CUT_FRAME_BUSY;
    cut_freshness freshness;
    if (kind != CUT_FRAME_FRESHNESS || bytes.size != sizeof freshness) return;
    memcpy(&freshness, bytes.bytes, sizeof freshness);
    cut_freshness_add(&outcome->freshness, freshness);
}

void cut_wire_add_need(cut_buffer *out, cut_freshness_need need) {
    cut_wire_add(out, need.takes_stale);
    cut_wire_add(out, (uint64_t)need.max_age_us);
}

cut_freshness_need cut_wire_need(cut_wire *wire) {
    bool takes_stale = cut_wire_number(wire) != 0;
    return (cut_freshness_need){takes_stale, (int64_t)cut_wire_number(wire)};
}

/* Another worker's damage, or its stopping, is to the asker a fault in its surroundings. */
cut_status cut_frame_outcome(cut_bytes bytes, cut_error *err) {
    cut_wire wire = {.rest = bytes};
    uint64_t status = cut_wire_number(&wire);
    if (status == CUT_OK && !wire.damaged) return CUT_OK;
    return CUT_FAIL(
        err, status == CUT_BAD_REQUEST || status == CUT_BAD_DATA ? (cut_status)status : CUT_IO,
        "%.*s", (int)wire.rest.size, wire.rest.bytes);
}

cut_status cut_frames_are_cut_short(const char *url, cut_error *err) {
    return CUT_FAIL(err, CUT_IO, "the answer of the worker at %s is not whole; try again", url);
}

cut_status cut_check_protocol(cut_wire *wire, cut_error *err) {
    return cut_wire_number(wire) == CUT_PROTOCOL
               ? CUT_OK
               : CUT_FAIL(err, CUT_IO,
                          "a worker runs cutline " CUTLINE_VERSION
                          ", and cannot read this question; use one release throughout");
}

cut_status cut_refuse_moved_shard(uint32_t shard, cut_error *err) {
    return CUT_FAIL(err, CUT_IO, "shard %u moved while it was read; try again shortly", shard);
}

cut_status cut_refuse_damaged_question(cut_error *err) {
    return CUT_FAIL(err, CUT_IO, "a worker was asked a question that is not whole");
}

cut_status cut_check_same_plan(cut_wire *wire, const cut_plan *plan, cut_error *err) {
    return cut_bytes_equal(cut_wire_bytes(wire), cut_bytes_of_text(plan->digest.text))
               ? CUT_OK
               : CUT_FAIL(err, CUT_IO,
                          "the workers do not all run the same graph; try again once they do");
}

cut_status cut_refuse_damaged_answer(cut_error *err) {
    return CUT_FAIL(err, CUT_IO, "a worker's answer is not whole; try again");
}
