#include "cluster/answer_part.h"

#include "base/timestamp.h"
#include "cluster/group_log.h"
#include "cluster/host.h"
#include "cluster/packed_rows.h"
#include "cluster/shard_inspection.h"
#include "cluster/shard_reach.h"
#include "cluster/shard_rejects.h"
#include "cluster/shard_request.h"

#include <unistd.h>

enum { WAIT_US = 10000 };
#define CATCH_UP_US (30 * CUT_SECOND_US)
#define CATCH_UP_FOR_REPLAY_US (5 * CUT_SECOND_US)

typedef struct {
    cut_held_store *held;
    cut_frame_stream *stream;
    size_t width;
    int64_t asked_us;
} computing;

static bool is_wanted(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const computing *at = context;
    return at->held->is_open && cut_frame_stream_is_wanted(at->stream);
}

static void pass_warning_on(void *context, const char *message) {
    cut_buffer frame = {0};
    cut_frame_add(&frame, CUT_FRAME_WARNING, cut_bytes_of_text(message));
    cut_frame_stream_add(((computing *)context)->stream, cut_bytes_of(&frame));
    cut_buffer_free(&frame);
}

static cut_status encode_rows(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    cut_buffer packed = {0};
    cut_wire_add_rows(&packed,
                      &(cut_batch){rows->rows, ((const computing *)context)->width, rows->columns});
    if (rows->rows > 0) cut_frame_add(out, CUT_FRAME_ROWS, cut_bytes_of(&packed));
    cut_buffer_free(&packed);
    return CUT_OK;
}

static cut_status send_rows(void *context, cut_buffer *bytes, cut_error *err) {
    computing *at = context;
    cut_frame_stream_add(at->stream, cut_bytes_of(bytes));
    while (cut_frame_stream_is_full(at->stream)) {
        if (!is_wanted(at, "", 0, 0)) return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
    }
    return CUT_OK;
}

static cut_status send_piece(void *context, cut_bytes piece, cut_error *err) {
    cut_buffer frame = {0};
    cut_frame_add(&frame, CUT_FRAME_BYTES, piece);
    cut_status status = send_rows(context, &frame, err);
    cut_buffer_free(&frame);
    return status;
}

static cut_status answer_with_rows(cut_part *part, cut_error *err) {
    computing *at = part->answer.context;
    cut_result *result = NULL;
    cut_status status = cut_shard_request_open(&part->question, part->view, &result, err);
    if (status == CUT_OK) {
        at->width = result->headings.count;
        status = result->run(result, &(cut_row_consumer){at, encode_rows, send_rows},
                             part->observer, err);
    }
    if (result) result->free(result);
    return status;
}

/* Until the store has all that its sources have now. If that takes too long, the need says so. */
static cut_freshness_need wait_for_sources(computing *at, int64_t most_us) {
    for (int64_t start_us = cut_steady_us();
         is_wanted(at, "", 0, 0) && cut_steady_us() - start_us <= most_us; usleep(WAIT_US)) {
        int64_t waited_us = cut_steady_us() - start_us;
        cut_current_view current = cut_take_current_view(at->held->service_status);
        cut_view_release(current.view);
        if (current.age_us <= waited_us) return (cut_freshness_need){0};
    }
    return (cut_freshness_need){.max_age_us = most_us};
}

/* The caller owns *out. */
static cut_status take_fresh_view(const computing *at, cut_freshness_need need, cut_view **out,
                                  cut_error *err) {
    cut_current_view current = cut_take_current_view(at->held->service_status);
    if (cut_freshness_check(cut_current_view_freshness(current), need, err) != CUT_OK) {
        cut_held_store_name_in_error(at->held, err);
        cut_view_release(current.view);
        return CUT_IO;
    }
    cut_buffer frame = {0};
    cut_frame_add_freshness(&frame, cut_current_view_freshness(current));
    cut_frame_stream_add(at->stream, cut_bytes_of(&frame));
    cut_buffer_free(&frame);
    *out = current.view;
    return CUT_OK;
}

static cut_status compute(computing *at, cut_part_head head, cut_wire question, cut_error *err) {
    static cut_status (*const answerers[CUT_PART_KINDS])(cut_part *, cut_error *) = {
        answer_with_rows, cut_answer_with_rejects, cut_answer_with_inspection,
        cut_answer_with_reach, cut_answer_with_inspection};
    cut_vocabulary_set_for_thread(cut_name_in_http);
    cut_part part = {question,
                     NULL,
                     {at, send_piece},
                     &(cut_observer){at, pass_warning_on, is_wanted},
                     at->asked_us};
    cut_status status = take_fresh_view(at, head.need, &part.view, err);
    if (status == CUT_OK) status = answerers[head.kind](&part, err);
    cut_view_release(part.view);
    return status;
}

static bool take_place(cut_host *host, computing *at) {
    while (is_wanted(at, "", 0, 0)) {
        if (++host->parts <= host->most_parts) return true;
        host->parts--;
        usleep(WAIT_US);
    }
    return false;
}

/* Another copy of the store may have been ahead of this one when it served a row. */
static cut_status prepare_replay(const cut_worker *worker, computing *at, cut_error *err) {
    if (!worker->group.plan->log.folder) return CUT_OK;
    at->asked_us = cut_now_us();
    cut_status status = cut_check_log_is_shared(worker, err);
    if (status == CUT_OK) wait_for_sources(at, CATCH_UP_FOR_REPLAY_US);
    return status;
}

cut_status cut_host_answer_part(void *context, cut_bytes question, cut_frame_stream *stream,
                                cut_error *err) {
    cut_host *host = context;
    computing at = {.stream = stream};
    cut_wire wire = {.rest = question};
    cut_part_head head;
    cut_status status = cut_wire_part_head(&wire, host->worker->group.plan, &head, err);
    if (status == CUT_OK) status = cut_host_enter(host, head.store, &at.held, err);
    if (status != CUT_OK) return status;
    if (head.kind == CUT_PART_REACH) head.need = wait_for_sources(&at, CATCH_UP_US);
    if (head.kind == CUT_PART_REPLAY) status = prepare_replay(host->worker, &at, err);
    bool has_place = status == CUT_OK && take_place(host, &at);
    if (status == CUT_OK) status = has_place ? compute(&at, head, wire, err) : CUT_CANCELLED;
    host->parts -= has_place;
    cut_held_store_leave(at.held);
    return status == CUT_CANCELLED ? cut_refuse_moved_shard(head.store, err) : status;
}
