/* service/http/features.c: lookups and queries, as the calls of cutline.h that the command
 * line makes too. */
#include "base/json.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "engine/output/format.h"
#include "service/http/routes.h"
#include "service/served_lookup.h"

enum { MOST_KEYS = 10000, MOST_QUERIES = 2 };

typedef struct {
    cut_exchange *exchange;
    size_t request_bytes; /* Of the exchange's reservation. */
    cutline_options *options;
    cut_freshness_need need;
    cut_answer_outcome outcome;
    bool has_no_room; /* For its answer. */
    const cut_headings *headings;
    json_t *warnings;
    cut_error *err;
} asking;

/* Numbers are taken too, since a key may be either. NULL after a failure. */
static const char *text_of(asking *at, const char *name, const json_t *value) {
    cut_arena *arena = &at->options->arena;
    const char *text = json_string_value(value);
    if (json_is_integer(value)) return cut_arena_printf(arena, "%lld", json_integer_value(value));
    if (json_is_real(value) && (strcmp(name, "slice_percent") == 0 || strcmp(name, "max_age") == 0))
        return cut_arena_printf(arena, "%.9g", json_real_value(value));
    if (text && strlen(text) == json_string_length(value)) return text;
    cut_error_set(at->err, "%s must be text or a whole number, with no NUL", name);
    return NULL;
}

/* One value counts as a list of one. */
static size_t count_of(const json_t *values) {
    return json_is_array(values) ? json_array_size(values) : 1;
}
static const json_t *item_of(const json_t *values, size_t index) {
    return json_is_array(values) ? json_array_get(values, index) : values;
}

static const json_t *argument(const asking *at, const char *name) {
    const json_t *value = json_object_get(at->exchange->arguments, name);
    return json_is_null(value) ? NULL : value;
}

static cut_status set_option(asking *at, const char *name, const char *option) {
    const json_t *values = argument(at, name);
    for (size_t i = 0; values && i < count_of(values); i++) {
        const char *text = text_of(at, name, item_of(values, i));
        if (!text || cutline_options_set(at->options, option, text) != CUTLINE_OK)
            return CUT_BAD_REQUEST;
    }
    return CUT_OK;
}

static cut_status set_flag(asking *at, const char *name, const char *option) {
    const json_t *value = argument(at, name);
    if (value && !json_is_boolean(value))
        return CUT_FAIL(at->err, CUT_BAD_REQUEST, "%s must be true or false", name);
    return json_is_true(value) ? (cut_status)cutline_options_set(at->options, option, NULL)
                               : CUT_OK;
}

static cut_status set_columns(asking *at) {
    const json_t *names = argument(at, "columns");
    cut_buffer joined = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && names && i < count_of(names); i++) {
        const char *name = text_of(at, "columns", item_of(names, i));
        if (name) cut_buffer_printf(&joined, "%s%s", i > 0 ? "," : "", name);
        status = name ? CUT_OK : CUT_BAD_REQUEST;
    }
    if (status == CUT_OK && joined.size > 0)
        status = (cut_status)cutline_options_set(at->options, "columns", cut_buffer_text(&joined));
    cut_buffer_free(&joined);
    return status;
}

static cut_status read_freshness_need(asking *at) {
    const json_t *stale = argument(at, "stale");
    const char *word = stale && count_of(stale) == 1 ? json_string_value(item_of(stale, 0)) : NULL;
    if (stale && (!word || strcmp(word, "ok") != 0))
        return CUT_FAIL(at->err, CUT_BAD_REQUEST, "stale must be \"ok\", or be left out");
    cut_status status = set_option(at, "max_age", "max-age");
    at->need = (cut_freshness_need){stale != NULL, at->options->max_age_us};
    /* It is an option of a session, and not of one of its calls. */
    at->options->given &= ~CUT_ONLY(MAX_AGE);
    return status;
}

/* The first of names is required. */
static cut_status read_common_arguments(asking *at, const char *const *names) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(at->exchange->arguments, name, value) {
        if (cut_choose("parameter", name, names, at->err) < 0) return CUT_BAD_REQUEST;
    }
    return argument(at, names[0]) ? read_freshness_need(at)
                                  : CUT_FAIL(at->err, CUT_BAD_REQUEST,
                                             "the request needs `%s`; see /openapi.json", names[0]);
}

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const cut_exchange *exchange = ((const asking *)context)->exchange;
    return cut_steady_us() < exchange->deadline_us && !*exchange->is_closing;
}

static void keep_warning(void *context, const char *message) {
    json_array_append_new(((asking *)context)->warnings, json_string(message));
}

/* Takes lines of JSON, and makes them items of an array. */
static cut_status add_rows(void *context, const char *lines, size_t size, cut_error *err) {
    asking *at = context;
    cut_buffer *body = &at->exchange->body;
    if (cut_check_answer_size(body->size + size, err) != CUT_OK) return CUT_BAD_REQUEST;
    at->has_no_room =
        !cut_reservation_resize(at->exchange->reservation, at->request_bytes + body->size + size);
    if (at->has_no_room) return CUT_FAIL(err, CUT_IO, CUT_NO_ROOM_FOR_MESSAGE);
    size_t first = body->size;
    cut_buffer_add(body, lines, size);
    for (size_t i = first; i < body->size; i++) {
        if (body->bytes[i] == '\n') body->bytes[i] = ',';
    }
    return CUT_OK;
}

static cut_status look_up(asking *at, const char *const *names) {
    cut_status status = read_common_arguments(at, names);
    if (status != CUT_OK) return status;
    const json_t *keys = argument(at, names[0]);
    if (count_of(keys) > MOST_KEYS)
        return CUT_FAIL(at->err, CUT_BAD_REQUEST,
                        "a request may have %d keys; split it into several", MOST_KEYS);
    /* All of the keys get the same moment. */
    status = set_option(at, "cut", "cut");
    if (status == CUT_OK && !cut_has_option(at->options, CUT_OPTION_CUT))
        status = (cut_status)cutline_options_set(at->options, "cut", "now");
    if (status == CUT_OK) status = set_columns(at);
    cut_names texts = {0};
    for (size_t i = 0; status == CUT_OK && i < count_of(keys); i++) {
        const char *key = text_of(at, "a key", item_of(keys, i));
        CUT_ARENA_PUSH(&at->options->arena, texts, key);
        status = key ? CUT_OK : CUT_BAD_REQUEST;
    }
    if (status != CUT_OK) return status;
    cut_served_lookup lookup = {.service_status = at->exchange->service_status,
                                .keys = texts,
                                .options = at->options,
                                .need = at->need,
                                .caller = &(cut_observer){at, NULL, has_time},
                                .answer = &at->exchange->body,
                                .lines = {at, NULL, add_rows}};
    status = cut_serve_lookup(&lookup, at->err);
    at->outcome = lookup.outcome;
    return status;
}

static cut_status look_up_from_query(asking *at) {
    return look_up(at, (const char *const[]){"key", "cut", "columns", "stale", "max_age", NULL});
}
static cut_status look_up_from_body(asking *at) {
    return look_up(at, (const char *const[]){"keys", "cut", "columns", "stale", "max_age", NULL});
}

static cut_status encode_rows(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    cut_json_lines_format.encode(((const asking *)context)->headings, rows, out);
    return CUT_OK;
}

static cut_status set_query_options(asking *at) {
    static const char *const names[] = {"sql",
                                        "cut",
                                        "slice_percent",
                                        "slice_keys",
                                        "changed_since",
                                        "complete_until",
                                        "history",
                                        "no_labels",
                                        "stale",
                                        "max_age",
                                        NULL};
    cut_status status = read_common_arguments(at, names);
    if (status == CUT_OK) status = set_option(at, "cut", "cut");
    if (status == CUT_OK) status = set_option(at, "slice_percent", "slice-percent");
    /* An empty list is still a slice: of no entity. */
    if (status == CUT_OK && argument(at, "slice_keys"))
        status = (cut_status)cutline_options_set(at->options, "slice-keys", "");
    if (status == CUT_OK) status = set_option(at, "slice_keys", "slice-key");
    if (status == CUT_OK) status = set_option(at, "changed_since", "changed-since");
    if (status == CUT_OK) status = set_option(at, "complete_until", "complete-until");
    if (status == CUT_OK) status = set_flag(at, "history", "history");
    return status == CUT_OK ? set_flag(at, "no_labels", "no-labels") : status;
}

static cut_status run_query(asking *at) {
    cut_status status = set_query_options(at);
    const char *sql = status == CUT_OK ? text_of(at, "sql", argument(at, "sql")) : NULL;
    if (!sql) return CUT_BAD_REQUEST;
    cut_service_status *service_status = at->exchange->service_status;
    cutline_session *session = NULL;
    status = cut_service_status_borrow_session(service_status, at->need, &at->outcome, &session,
                                               at->err);
    if (status != CUT_OK) return status;
    cut_result *result = NULL;
    status = cut_session_open_query(session, sql, at->options, &result, at->err);
    if (status == CUT_OK) {
        at->headings = &result->headings;
        status = result->run(result, &(cut_row_consumer){at, encode_rows, add_rows},
                             &(cut_observer){at, keep_warning, has_time}, at->err);
    }
    if (result) result->free(result);
    cut_service_status_return_session(service_status, session);
    return status;
}

static void end_answer(const asking *at) {
    cut_freshness freshness = at->outcome.freshness;
    /* A group that was asked for no entity has asked no shard. */
    if (freshness.watermark_us == CUT_FRESHNESS_OF_NOTHING.watermark_us)
        freshness.watermark_us = INT64_MIN;
    json_t *rest =
        json_pack("{s:O*,s:o,s:o}", "warnings", at->warnings, "watermark",
                  cut_json_time(freshness.watermark_us), "age", cut_json_age(freshness.age_us));
    char *text = json_dumps(rest, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15));
    cut_buffer *body = &at->exchange->body;
    body->size -= body->bytes[body->size - 1] == ',';
    cut_buffer_printf(body, "],%s}\n", text);
    free(text);
    json_decref(rest);
}

static unsigned http_status_of(const asking *at, cut_status failure) {
    static const unsigned statuses[] = {
        [CUT_BAD_REQUEST] = 400, [CUT_BAD_DATA] = 422, [CUT_IO] = 500, [CUT_CORRUPT] = 500};
    if (failure != CUT_IO) return statuses[failure];
    if (at->outcome.is_busy || at->has_no_room) return 429;
    return at->outcome.is_unavailable ||
                   cut_service_status_is_of_group(at->exchange->service_status)
               ? 503
               : 500;
}

static void answer(cut_exchange *exchange, cut_status (*add_all_rows)(asking *at),
                   cut_latencies *latencies) {
    int64_t start_us = cut_steady_us();
    asking at = {.exchange = exchange,
                 .request_bytes = exchange->reservation->bytes,
                 .options = cutline_options_new(),
                 .warnings = add_all_rows == run_query ? json_array() : NULL,
                 .err = cut_thread_error()};
    if (exchange->role) cutline_options_set(at.options, "role", exchange->role);
    cut_buffer_add_text(&exchange->body, "{\"rows\":[");
    cut_status status = add_all_rows(&at);
    if (status == CUT_OK) {
        end_answer(&at);
    } else if (status == CUT_CANCELLED) {
        cut_exchange_refuse(exchange, 503, CUT_TOOK_TOO_LONG);
    } else {
        cut_exchange_refuse(exchange, http_status_of(&at, status), "%s", at.err->message);
    }
    json_decref(at.warnings);
    cutline_options_free(at.options);
    cut_latencies_add(latencies, cut_steady_us() - start_us);
}

void cut_answer_lookup(cut_exchange *exchange) {
    answer(exchange, look_up_from_query, &exchange->service_status->lookups);
}
void cut_answer_batch(cut_exchange *exchange) {
    answer(exchange, look_up_from_body, &exchange->service_status->lookups);
}

/* Each query may use every core and a share of the memory budget. */
void cut_answer_query(cut_exchange *exchange) {
    cut_service_status *service_status = exchange->service_status;
    if (++service_status->running_queries > MOST_QUERIES) {
        cut_exchange_refuse(exchange, 429, "%d queries are running, which is the limit; try again",
                            MOST_QUERIES);
    } else {
        answer(exchange, run_query, &service_status->queries);
    }
    service_status->running_queries--;
}
