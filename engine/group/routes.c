#include "engine/group/routes.h"

#include "base/timestamp.h"
#include "engine/group/frame_stream.h"
#include "engine/group/frames.h"
#include "engine/group/packed_rows.h"
#include "engine/group/part.h"
#include "engine/group/roster.h"

#include <unistd.h>

#define FRAMES "application/octet-stream"
enum { WAIT_US = 10000 };

static cut_status add_lines(void *context, const char *bytes, size_t size, cut_error *err) {
    (void)err;
    cut_frame_add(context, CUT_FRAME_ROWS, (cut_bytes){bytes, size});
    return CUT_OK;
}

static cut_status look_up_in_shard(cut_host *host, cut_wire *wire, cutline_options *options,
                                   cut_buffer *answer, cut_error *err) {
    uint32_t shard = (uint32_t)cut_wire_number(wire);
    cut_names keys = {0};
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        const char *key = cut_wire_text_in(wire, &options->arena);
        CUT_ARENA_PUSH(&options->arena, keys, key);
    }
    cut_tenure *tenure = NULL;
    cut_status status =
        wire->damaged ? CUT_OK : cut_holdings_enter(host->holdings, shard, &tenure, err);
    if (!tenure) return status;
    cutline_session *session = cut_board_borrow_session(tenure->board);
    status =
        cut_session_get_all(session, &keys, options, &(cut_sink){answer, NULL, add_lines}, err);
    cut_board_return_session(tenure->board, session);
    cut_tenure_leave(tenure);
    return status;
}

static cutline_options *read_lookup_options(cut_wire *wire) {
    static const char *const names[] = {"columns", "role"};
    cutline_options *options = cutline_options_new();
    int64_t cut_us = (int64_t)cut_wire_number(wire);
    wire->damaged |= !cut_timestamp_fits(cut_us);
    CUT_ARENA_PUSH(&options->arena, options->times, (cut_given_time){CUT_OPTION_CUT, NULL, cut_us});
    for (size_t i = 0; i < CUT_COUNT_OF(names); i++) {
        bool is_given = cut_wire_number(wire);
        const char *value = cut_wire_text_in(wire, &options->arena);
        if (is_given) cutline_options_set(options, names[i], value);
    }
    return options;
}

void cut_host_answer_lookup(void *context, cut_bytes question, cut_buffer *answer) {
    cut_error err;
    cut_wire wire = {.rest = question};
    cut_status status = cut_check_protocol(&wire, &err);
    cutline_options *options = read_lookup_options(&wire);
    while (status == CUT_OK && wire.rest.size > 0 && !wire.damaged)
        status = look_up_in_shard(context, &wire, options, answer, &err);
    if (status == CUT_OK && wire.damaged)
        status = CUT_FAIL(&err, CUT_IO, "a worker was asked a question that is not whole");
    cut_frame_add_end(answer, status, &err);
    cutline_options_free(options);
}

static void answer_lookup(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    cut_bytes question = exchange->raw_body;
    cut_host_answer_lookup(exchange->context, question.size > 0 ? question : cut_bytes_of_text(""),
                           &exchange->body);
}

typedef struct {
    cut_tenure *tenure;
    cut_frame_stream *stream;
    size_t width;
} computing;

static bool is_wanted(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const computing *at = context;
    return at->tenure->is_open && cut_frame_stream_is_wanted(at->stream);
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

static cut_status compute(computing *at, cut_bytes question, cut_error *err) {
    cut_vocabulary_set_for_thread(cut_name_in_http);
    cut_result *result = NULL;
    cut_status status =
        cut_part_open(question, cut_board_edition(at->tenure->board).view, &result, err);
    if (status == CUT_OK) {
        at->width = result->headings.count;
        status = result->run(result, &(cut_sink){at, encode_rows, send_rows},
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
    uint32_t shard = 0;
    cut_status status = cut_part_shard(question, host->plan, &shard, err);
    if (status == CUT_OK) status = cut_holdings_enter(host->holdings, shard, &at.tenure, err);
    if (status != CUT_OK) return status;
    bool has_place = take_place(host, &at);
    status = has_place ? compute(&at, question, err) : CUT_CANCELLED;
    host->parts -= has_place;
    cut_tenure_leave(at.tenure);
    return status == CUT_CANCELLED
               ? CUT_FAIL(err, CUT_IO, "shard %u moved while it was read; try again shortly", shard)
               : status;
}

static void answer_rows(cut_exchange *exchange) {
    exchange->content_type = FRAMES;
    exchange->stream = cut_frame_stream_start(make_part, exchange->context, exchange->raw_body);
}

static void answer_roster(cut_exchange *exchange) {
    cut_store_view *view = cut_board_edition(exchange->board).view;
    view ? cut_exchange_answer(exchange, cut_roster_json(view))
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
    {CUT_LOOKUP_PATH, "POST", CUT_FOR_WORKERS, answer_lookup},
    {CUT_ROWS_PATH, "POST", CUT_FOR_WORKERS, answer_rows},
    {CUT_ROSTER_PATH, "GET", CUT_FOR_WORKERS, answer_roster},
    {"/readyz", "GET", CUT_FOR_ANYONE, answer_readiness},
    {0},
};
