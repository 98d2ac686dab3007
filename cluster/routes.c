#include "cluster/routes.h"

#include "base/timestamp.h"
#include "cluster/answer_part.h"
#include "cluster/erasure.h"
#include "cluster/frames.h"
#include "cluster/shard_map.h"
#include "state/slice_bytes.h"

#define FRAMES "application/octet-stream"

static void answer_lookup(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    cut_bytes question = exchange->raw_body;
    cut_host_answer_lookup(exchange->context, question.size > 0 ? question : cut_bytes_of_text(""),
                           &exchange->body);
}

static void answer_part(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    exchange->stream =
        cut_frame_stream_start(cut_host_answer_part, exchange->context, exchange->raw_body);
}

static bool is_wanted(void *stream, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return cut_frame_stream_is_wanted(stream);
}

static cut_status erase(void *context, cut_bytes order, cut_frame_stream *stream, cut_error *err) {
    const cut_host *host = context;
    if (!host->is_set_up) return CUT_FAIL(err, CUT_IO, CUT_NOT_OPEN_YET);
    cut_buffer report = {0};
    cut_buffer frame = {0};
    cut_status status = cut_erase_from_group(
        host->worker, order, &(cut_observer){stream, NULL, is_wanted}, &report, err);
    cut_frame_add(&frame, CUT_FRAME_BYTES, cut_bytes_of(&report));
    cut_frame_stream_add(stream, cut_bytes_of(&frame));
    cut_buffer_free(&frame);
    cut_buffer_free(&report);
    return status;
}

static void answer_erasure(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    exchange->stream = cut_frame_stream_start(erase, exchange->context, exchange->raw_body);
}

/* The body is an offset. It answers once this worker's stores show the journal's entry there. */
static void answer_once_applied(cut_exchange *exchange) {
    const cut_host *host = exchange->context;
    cut_wire wire = {.rest = exchange->raw_body};
    int64_t offset = cut_wire_number_or(&wire, -1);
    if (wire.damaged || offset < 0 || offset == INT64_MAX) {
        cut_exchange_refuse(exchange, 400, "the body is not an offset");
        return;
    }
    cut_exchange_answer(exchange, json_boolean(cut_journal_await(host->worker->journal, offset,
                                                                 cut_steady_us() + CUT_SECOND_US)));
}

static void answer_slice(cut_exchange *exchange) {
    const cut_slice *slice = ((const cut_host *)exchange->context)->worker->group.slice;
    exchange->content_type = FRAMES;
    if (slice) cut_slice_encode(slice, &exchange->body);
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
    {CUT_ROWS_PATH, "POST", CUT_FOR_WORKERS, false, answer_part},
    {CUT_ERASURE_PATH, "POST", CUT_FOR_WORKERS, false, answer_erasure},
    {CUT_JOURNAL_PATH, "POST", CUT_FOR_WORKERS, false, answer_once_applied},
    {CUT_SLICE_PATH, "GET", CUT_FOR_WORKERS, false, answer_slice},
    {CUT_SHARD_MAP_PATH, "GET", CUT_FOR_WORKERS, false, answer_shard_map},
    {"/readyz", "GET", CUT_FOR_ANYONE, false, answer_readiness},
    {0},
};
