#include "cluster/routes.h"

#include "cluster/frame_stream.h"
#include "cluster/frames.h"
#include "cluster/packed_rows.h"
#include "cluster/shard_map.h"
#include "cluster/shard_request.h"

#include <unistd.h>

#define FRAMES "application/octet-stream"
enum { WAIT_US = 10000 };

static void answer_lookup(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    cut_bytes question = exchange->raw_body;
    cut_host_answer_lookup(exchange->context, question.size > 0 ? question : cut_bytes_of_text(""),
                           &exchange->body);
}

typedef struct {
    cut_owned_shard *owned_shard;
    cut_frame_stream *stream;
    size_t width;
} computing;

static bool is_wanted(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const computing *at = context;
    return at->owned_shard->is_open && cut_frame_stream_is_wanted(at->stream);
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

static cut_status send_rows(void *context, const char *bytes, size_t size, cut_error *err) {
    computing *at = context;
    cut_frame_stream_add(at->stream, (cut_bytes){bytes, size});
    while (cut_frame_stream_is_full(at->stream)) {
        if (!is_wanted(at, "", 0, 0)) return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
    }
    return CUT_OK;
}

/* The caller owns *out. */
static cut_status take_fresh_view(const computing *at, cut_freshness_need need, cut_view **out,
                                  cut_error *err) {
    cut_current_view current = cut_take_current_view(at->owned_shard->service_status);
    if (cut_freshness_check(cut_current_view_freshness(current), need, err) != CUT_OK) {
        cut_error_prefix(err, "shard %u", at->owned_shard->shard);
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

static cut_status compute(computing *at, cut_bytes question, cut_freshness_need need,
                          cut_error *err) {
    cut_vocabulary_set_for_thread(cut_name_in_http);
    cut_view *view = NULL;
    cut_result *result = NULL;
    cut_status status = take_fresh_view(at, need, &view, err);
    if (status == CUT_OK) status = cut_shard_request_open(question, view, &result, err);
    if (status == CUT_OK) {
        at->width = result->headings.count;
        status = result->run(result, &(cut_row_consumer){at, encode_rows, send_rows},
                             &(cut_observer){at, pass_warning_on, is_wanted}, err);
    }
    if (result) result->free(result);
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

static cut_status make_part(void *context, cut_bytes question, cut_frame_stream *stream,
                            cut_error *err) {
    cut_host *host = context;
    computing at = {.stream = stream};
    cut_shard_request_head head;
    cut_status status = cut_shard_request_read_head(question, host->plan, &head, err);
    if (status == CUT_OK)
        status = cut_shard_table_enter(host->shard_table, head.shard, &at.owned_shard, err);
    if (status != CUT_OK) return status;
    bool has_place = take_place(host, &at);
    status = has_place ? compute(&at, question, head.need, err) : CUT_CANCELLED;
    host->parts -= has_place;
    cut_owned_shard_leave(at.owned_shard);
    return status == CUT_CANCELLED ? cut_refuse_moved_shard(head.shard, err) : status;
}

static void answer_rows(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    exchange->stream = cut_frame_stream_start(make_part, exchange->context, exchange->raw_body);
}

static void answer_shard_map(cut_exchange *exchange) {
    cut_view *view = cut_take_current_view(exchange->service_status).view;
    view ? cut_exchange_answer(exchange, cut_shard_map_json(cut_shard_map_of(view)))
         : cut_exchange_refuse(exchange, 503, CUT_NOT_OPEN_YET);
    cut_view_release(view);
}

/* It can forward any lookup by then. Were it to wait for every shard, one that moves would take all
 * of the workers out of a load balancer. */
static void answer_readiness(cut_exchange *exchange) {
    ((cut_host *)exchange->context)->has_joined
        ? cut_exchange_answer(exchange, json_pack("{s:b}", "ok", true))
        : cut_exchange_refuse(exchange, 503, "the worker has not joined its group yet");
}

const cut_route cut_group_routes[] = {
    {CUT_LOOKUP_PATH, "POST", CUT_FOR_WORKERS, false, answer_lookup},
    {CUT_ROWS_PATH, "POST", CUT_FOR_WORKERS, false, answer_rows},
    {CUT_SHARD_MAP_PATH, "GET", CUT_FOR_WORKERS, false, answer_shard_map},
    {"/readyz", "GET", CUT_FOR_ANYONE, false, answer_readiness},
    {0},
};
