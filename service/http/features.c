/* service/http/features.c: answers lookups and queries with JSON. */
#include "base/timestamp.h"
#include "engine/load/stored_copies.h"
#include "engine/output/format.h"
#include "engine/query/query.h"
#include "service/committer.h"
#include "service/http/arguments.h"
#include "service/http/routes.h"
#include "service/served_lookup.h"

typedef struct {
    cut_exchange *exchange;
    size_t request_bytes; /* Of the exchange's reservation. */
    cut_arguments arguments;
    cut_answer_outcome outcome;
    bool is_trial;                /* Its answer will not be sent. */
    bool has_no_room;             /* For its answer. */
    const cut_headings *headings; /* Of a query. */
    json_t *warnings;
    cut_error *err;
} asking;

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return cut_exchange_has_time(((const asking *)context)->exchange);
}

static void keep_warning(void *context, const char *message) {
    json_array_append_new(((asking *)context)->warnings, json_string(message));
}

/* Makes the lines of JSON that were added from `first` on into items of an array. */
static cut_status finish_items(asking *at, size_t first, cut_error *err) {
    cut_buffer *body = &at->exchange->body;
    if (cut_check_answer_size(body->size, err) != CUT_OK) return CUT_BAD_REQUEST;
    at->has_no_room =
        !cut_reservation_resize(at->exchange->reservation, at->request_bytes + body->size);
    if (at->has_no_room) return CUT_FAIL(err, CUT_IO, CUT_NO_ROOM_FOR_MESSAGE);
    for (size_t i = first; i < body->size; i++) {
        char *ending = memchr(body->bytes + i, '\n', body->size - i);
        if (!ending) break;
        *ending = ',';
        i = (size_t)(ending - body->bytes);
    }
    return CUT_OK;
}

static cut_status add_lookup_rows(void *context, size_t key, const cut_headings *headings,
                                  const cut_batch *rows, cut_error *err) {
    (void)key;
    asking *at = context;
    size_t first = at->exchange->body.size;
    cut_json_lines_format.encode(headings, rows, &at->exchange->body);
    return finish_items(at, first, err);
}

static cut_lookup_weight weight_of(const cut_exchange *exchange) {
    if (exchange->is_on_event_loop) return CUT_ONLY_LIGHT;
    return exchange->has_proved_heavy ? CUT_KNOWN_HEAVY : CUT_ANY_WEIGHT;
}

cut_status cut_exchange_look_up(cut_exchange *exchange, const cut_lookup *lookup,
                                cut_lookup_consumer consumer, cut_buffer *answer, bool is_logged,
                                cut_error *err) {
    cut_served_lookup served = {exchange->service_status,
                                lookup,
                                consumer,
                                answer,
                                &(cut_observer){&(asking){.exchange = exchange}, NULL, has_time},
                                weight_of(exchange),
                                is_logged,
                                NULL};
    cut_status status = cut_serve_lookup(&served, err);
    if (status == CUT_NO_ROOM && exchange->is_on_event_loop)
        exchange->is_put_off = exchange->has_proved_heavy = true;
    return status;
}

static cut_status serve(asking *at, cut_lookup *lookup) {
    lookup->outcome = &at->outcome;
    return cut_exchange_look_up(at->exchange, lookup,
                                (cut_lookup_consumer){at, add_lookup_rows, NULL},
                                &at->exchange->body, !at->is_trial, at->err);
}

static cut_status look_up(asking *at, const char *keys_name) {
    cut_lookup lookup;
    cut_status status = cut_arguments_read_lookup(&at->arguments, keys_name, &lookup, at->err);
    return status == CUT_OK ? serve(at, &lookup) : status;
}

/* The rows have been scored once, which shows that none is bad. Now they are scored as stored, so
 * that each sees all that were recorded before it, as it will in an export. Where the source has
 * given an event already, its values stand. */
static cut_status record_and_score(asking *at, const cut_request_rows *rows, cut_lookup lookup) {
    cut_service_status *service_status = at->exchange->service_status;
    cut_arena *arena = &at->arguments.arena;
    cut_batch stored;
    cut_status status = cut_exchange_record(at->exchange, rows, arena, &stored, at->err);
    if (status != CUT_OK || stored.rows == 0) return status;
    if (!service_status->recorder) {
        cut_view *view = cut_take_current_view(service_status).view;
        status = cut_replace_by_stored(view->store, rows->node, &stored, arena, at->err);
        cut_view_release(view);
    }
    lookup.requests = &stored;
    lookup.need = (cut_freshness_need){.takes_stale = true};
    return status == CUT_OK ? serve(at, &lookup) : status;
}

static cut_status score_rows(asking *at, cut_request_rows *rows) {
    cut_lookup lookup;
    bool records = false;
    cut_status status =
        cut_arguments_read_requests(&at->arguments, &lookup, rows, &records, at->err);
    if (status != CUT_OK) return status;
    cut_admitted admitted;
    status = cut_requests_admit(rows,
                                (cut_given_rows){.now_us = rows->now_us, .will_be_stored = records},
                                &at->arguments.arena, &admitted, at->err);
    lookup.requests = &admitted.records;
    size_t first_size = at->exchange->body.size;
    at->is_trial = records;
    if (status == CUT_OK) status = serve(at, &lookup);
    at->is_trial = false;
    if (status != CUT_OK || !records) return status;
    at->exchange->body.size = first_size;
    return record_and_score(at, rows, lookup);
}

static cut_status score(asking *at) {
    cut_request_rows rows = {0};
    cut_status status = score_rows(at, &rows);
    cut_request_rows_close(&rows);
    return status == CUT_BAD_DATA ? CUT_BAD_REQUEST : status;
}

static cut_status look_up_from_query(asking *at) { return look_up(at, "key"); }
static cut_status look_up_from_body(asking *at) { return look_up(at, "keys"); }

static cut_status encode_rows(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    cut_json_lines_format.encode(((const asking *)context)->headings, rows, out);
    return CUT_OK;
}

static cut_status add_lines(void *context, cut_buffer *lines, cut_error *err) {
    asking *at = context;
    size_t first = at->exchange->body.size;
    if (cut_check_answer_size(first + lines->size, err) != CUT_OK) return CUT_BAD_REQUEST;
    cut_buffer_add(&at->exchange->body, lines->bytes, lines->size);
    return finish_items(at, first, err);
}

static cut_status run_query(asking *at) {
    cut_query query;
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    request->outcome = &at->outcome;
    cut_status status = cut_arguments_read_query(&at->arguments, &query, request, at->err);
    if (status == CUT_OK)
        status = cut_take_fresh_view(at->exchange->service_status, request->need, &at->outcome,
                                     &request->view, at->err);
    if (status != CUT_OK) {
        cut_snapshot_request_free(request);
        return status;
    }
    cut_result *result = NULL;
    status = cut_query_open(&query, request, &result, at->err);
    if (status == CUT_OK) {
        at->headings = &result->headings;
        status = result->run(result, &(cut_row_consumer){at, encode_rows, add_lines},
                             &(cut_observer){at, keep_warning, has_time}, at->err);
    }
    if (result) result->free(result);
    return status;
}

static void add_member(cut_buffer *body, const char *start, bool is_known, cut_type type,
                       cut_cell value) {
    cut_buffer_add_text(body, start);
    is_known ? cut_json_add_value(body, type, value) : cut_buffer_add_text(body, "null");
}

void cut_exchange_end_answer(cut_exchange *exchange, cut_freshness freshness, json_t *warnings) {
    /* A group that was asked for no entity has asked no shard. */
    if (freshness.watermark_us == CUT_FRESHNESS_OF_NOTHING.watermark_us)
        freshness.watermark_us = INT64_MIN;
    cut_buffer *body = &exchange->body;
    body->size -= body->bytes[body->size - 1] == ',';
    cut_buffer_add_byte(body, ']');
    if (warnings) {
        char *text = json_dumps(warnings, JSON_COMPACT);
        cut_buffer_printf(body, ",\"warnings\":%s", text);
        free(text);
    }
    add_member(body, ",\"watermark\":", freshness.watermark_us != INT64_MIN, CUT_TIMESTAMP,
               (cut_cell){.integer = freshness.watermark_us});
    add_member(body, ",\"age\":", freshness.age_us != CUT_NOT_CAUGHT_UP, CUT_FLOAT,
               (cut_cell){.real = freshness.age_us == CUT_NOT_CAUGHT_UP
                                      ? 0
                                      : cut_age_seconds(freshness.age_us)});
    cut_buffer_add_text(body, "}\n");
}

static void answer(cut_exchange *exchange, cut_status (*add_all_rows)(asking *at),
                   cut_latencies *latencies) {
    enum { USUAL_ANSWER_BYTES = 1000 };
    int64_t start_us = cut_steady_us();
    cut_error err;
    asking at = {.exchange = exchange,
                 .request_bytes = exchange->reservation->bytes,
                 .arguments = {.values = exchange->arguments,
                               .plan = exchange->service_status->plan,
                               .role = exchange->role},
                 .warnings = add_all_rows == run_query ? json_array() : NULL,
                 .err = &err};

    cut_buffer_room(&exchange->body, USUAL_ANSWER_BYTES);
    cut_buffer_add_text(&exchange->body, "{\"rows\":[");
    cut_status status = add_all_rows(&at);
    if (status == CUT_OK) {
        cut_exchange_end_answer(exchange, at.outcome.freshness, at.warnings);
    } else if (!exchange->is_put_off) {
        at.outcome.is_busy |= at.has_no_room;
        cut_exchange_fail(exchange, status, &at.outcome, &err);
    }
    json_decref(at.warnings);
    cut_arena_free(&at.arguments.arena);
    if (!exchange->is_put_off) cut_latencies_add(latencies, cut_steady_us() - start_us);
}

bool cut_exchange_puts_off(cut_exchange *exchange, bool records) {
    exchange->is_put_off = exchange->is_on_event_loop &&
                           (records || cut_service_status_is_of_group(exchange->service_status));
    return exchange->is_put_off;
}

void cut_answer_lookup(cut_exchange *exchange) {
    if (!cut_exchange_puts_off(exchange, false))
        answer(exchange, look_up_from_query, &exchange->shared->lookups);
}

void cut_answer_batch(cut_exchange *exchange) {
    cut_service_status *service_status = exchange->service_status;
    bool has_rows = json_object_get(exchange->arguments, "rows") ||
                    (cut_plan_has_events(service_status->plan) &&
                     !json_object_get(exchange->arguments, "keys"));
    bool records = json_is_true(json_object_get(exchange->arguments, "record"));
    if (cut_exchange_puts_off(exchange, records)) return;
    if (has_rows && records && cut_plan_has_events(service_status->plan) &&
        !cut_exchange_may_record(exchange, cut_plan_parent(service_status->plan)))
        return;
    answer(exchange, has_rows ? score : look_up_from_body, &exchange->shared->lookups);
}

/* Each query may use every core and a share of the memory budget. */
void cut_answer_query(cut_exchange *exchange) {
    cut_service_status *service_status = exchange->service_status;
    if (++service_status->running_queries > CUT_MOST_QUERIES) {
        cut_exchange_refuse(exchange, 429, "%d queries are running, which is the limit; try again",
                            CUT_MOST_QUERIES);
    } else {
        answer(exchange, run_query, &exchange->shared->queries);
    }
    service_status->running_queries--;
}
