/* service/http/feast.c: answers a lookup as Feast's feature server does: column by column, with a
 * status and a time for each value. */
#include "base/calendar.h"
#include "base/timestamp.h"
#include "engine/output/format.h"
#include "service/http/feast_request.h"
#include "service/http/routes.h"
#include "service/served_lookup.h"

/* Each is an item of an array, with the comma after it. */
#define PRESENT "\"PRESENT\","
#define NOT_FOUND "\"NOT_FOUND\","
#define EPOCH "\"1970-01-01T00:00:00Z\","

/* Where the text of one value lies among those of all. */
typedef struct {
    uint32_t first, size;
    bool is_found;
} value_place;

typedef struct {
    cut_exchange *exchange;
    size_t request_bytes; /* Of the exchange's reservation. */
    cut_arguments arguments;
    cut_feast_request request;
    cut_answer_outcome outcome;
    bool has_no_room;      /* For its answer. */
    cut_buffer cut;        /* As an item of an array. */
    size_t fixed_bytes;    /* At most what the statuses and the times will take. */
    cut_buffer values;     /* Row by row. */
    value_place *places;   /* For each key, for each feature. */
    cut_buffer usual_rows; /* As /v1/features gives them, for the log of served rows. */
} answering;

/* Feast keeps a time in whole seconds. Its client takes each value's type from the value itself,
 * and fails at an empty list or map. */
static void add_value(cut_buffer *out, cut_type type, cut_cell value) {
    if (type == CUT_TIMESTAMP) {
        cut_json_add_value(out, CUT_INT,
                           (cut_cell){.integer = cut_floor_divide(value.integer, CUT_SECOND_US)});
    } else if (!cut_type_is_nested(type)) {
        cut_json_add_value(out, type, value);
    } else if (value.string->size == 0) {
        cut_buffer_add_text(out, "null");
    } else {
        cut_json_add_nested(out, type, value.string, add_value);
    }
}

/* The values are held twice while the answer is written. */
static cut_status make_room(answering *at, cut_error *err) {
    size_t bytes = at->fixed_bytes + at->values.size;
    if (cut_check_answer_size(bytes, err) != CUT_OK) return CUT_BAD_REQUEST;
    bytes += at->request_bytes + at->values.size + at->usual_rows.size;
    at->has_no_room = !cut_reservation_resize(at->exchange->reservation, bytes);
    return at->has_no_room ? CUT_FAIL(err, CUT_IO, CUT_NO_ROOM_FOR_MESSAGE) : CUT_OK;
}

/* Moves *index on to the heading with that name, which is nearly always the next one. */
static cut_status find_heading(const cut_headings *headings, const char *name, size_t *index,
                               cut_error *err) {
    for (size_t tries = 0; tries < headings->count; tries++) {
        *index = (*index + 1) % headings->count;
        if (strcmp(headings->items[*index].name, name) == 0) return CUT_OK;
    }
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "case matters to Feast; write the feature %s as the plan does",
                    cut_quote(cut_bytes_of_text(name)).text);
}

/* An unknown entity has the values that a spine gives it, such as a count of 0, so that serving
 * agrees with training. Only its NULLs are NOT_FOUND, since clients drop a value with that status.
 */
static cut_status take_row(void *context, size_t key, const cut_headings *headings,
                           const cut_batch *rows, cut_error *err) {
    answering *at = context;
    if (rows->rows != 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "Feast needs one row for each entity, and entity %zu has %zu", key + 1,
                        rows->rows);
    if (key == 0) at->values.size = 0; /* A lookup that turns out to be heavy starts again. */
    const cut_names *features = &at->request.lookup.columns;
    bool is_known = rows->columns[headings->count - 1].cells->integer;
    for (size_t i = 0, index = 0; i < features->count; i++) {
        if (find_heading(headings, features->items[i], &index, err) != CUT_OK)
            return CUT_BAD_REQUEST;
        const cut_column *column = &rows->columns[index];
        size_t first = at->values.size;
        cut_is_null(column, 0) ? cut_buffer_add_text(&at->values, "null")
                               : add_value(&at->values, column->type, *column->cells);
        cut_buffer_add_byte(&at->values, ',');
        bool is_null = at->values.bytes[first] == 'n';
        at->places[key * features->count + i] = (value_place){
            (uint32_t)first, (uint32_t)(at->values.size - first), is_known || !is_null};
    }
    if (at->exchange->service_status->served_log)
        cut_json_lines_format.encode(headings, rows, &at->usual_rows);
    return make_room(at, err);
}

static cut_status look_up(answering *at, cut_error *err) {
    cut_lookup *lookup = &at->request.lookup;
    lookup->outcome = &at->outcome;
    cut_json_add_value(&at->cut, CUT_TIMESTAMP, (cut_cell){.integer = lookup->cut_us});
    cut_buffer_add_byte(&at->cut, ',');
    size_t count = lookup->keys.count * lookup->columns.count;
    at->fixed_bytes = count * (strlen(NOT_FOUND) + at->cut.size);
    cut_status status = make_room(at, err);
    if (status != CUT_OK) return status;
    at->places = CUT_ZEROED(&at->arguments.arena, value_place, count);
    return cut_exchange_look_up(at->exchange, lookup, (cut_lookup_consumer){at, take_row, NULL},
                                &at->usual_rows, true, err);
}

static void add_copies(cut_buffer *out, cut_bytes item, size_t count) {
    for (size_t i = 0; i < count; i++) cut_buffer_add(out, item.bytes, item.size);
}

/* Takes the comma off an array's last item. */
static void end_array(cut_buffer *out, const char *then) {
    out->size -= out->bytes[out->size - 1] == ',';
    cut_buffer_add_byte(out, ']');
    cut_buffer_add_text(out, then);
}

static void write_metadata(const cut_feast_request *request, cut_arena *arena, cut_buffer *out) {
    cut_buffer_add_text(out, "\"metadata\":{\"feature_names\":[");
    CUT_EACH(key, request->join_keys) {
        cut_json_add_string(out, cut_bytes_of_text(key->name));
        cut_buffer_add_byte(out, ',');
    }
    CUT_EACH(feature, request->lookup.columns) {
        const char *name = request->has_full_names
                               ? cut_arena_printf(arena, "%s__%s", request->view, *feature)
                               : *feature;
        cut_json_add_string(out, cut_bytes_of_text(name));
        cut_buffer_add_byte(out, ',');
    }
    end_array(out, "");
    if (request->wants_view_metadata) {
        cut_buffer_add_text(out, ",\"feature_view_metadata\":[{\"name\":");
        cut_json_add_string(out, cut_bytes_of_text(request->view));
        cut_buffer_add_text(out, "}]");
    }
    cut_buffer_add_text(out, "},");
}

static void write_join_key(const cut_join_key *key, cut_buffer *out) {
    size_t count = json_array_size(key->values);
    cut_buffer_add_text(out, "{\"values\":[");
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_array_get(key->values, i);
        json_is_integer(value)
            ? cut_json_add_value(out, CUT_INT, (cut_cell){.integer = json_integer_value(value)})
            : cut_json_add_string(out, cut_bytes_of_text(json_string_value(value)));
        cut_buffer_add_byte(out, ',');
    }
    end_array(out, ",\"statuses\":[");
    add_copies(out, cut_bytes_of_text(PRESENT), count);
    end_array(out, ",\"event_timestamps\":[");
    add_copies(out, cut_bytes_of_text(EPOCH), count);
    end_array(out, "},");
}

static void write_feature(const answering *at, size_t feature, cut_buffer *out) {
    size_t width = at->request.lookup.columns.count;
    size_t count = at->request.lookup.keys.count;
    cut_buffer_add_text(out, "{\"values\":[");
    for (size_t key = 0; key < count; key++) {
        const value_place *place = &at->places[key * width + feature];
        cut_buffer_add(out, at->values.bytes + place->first, place->size);
    }
    end_array(out, ",\"statuses\":[");
    for (size_t key = 0; key < count; key++)
        cut_buffer_add_text(out, at->places[key * width + feature].is_found ? PRESENT : NOT_FOUND);
    end_array(out, ",\"event_timestamps\":[");
    add_copies(out, cut_bytes_of(&at->cut), count);
    end_array(out, "},");
}

static void write_answer(answering *at) {
    cut_buffer *body = &at->exchange->body;
    cut_buffer_add_byte(body, '{');
    write_metadata(&at->request, &at->arguments.arena, body);
    cut_buffer_add_text(body, "\"results\":[");
    CUT_EACH(key, at->request.join_keys) write_join_key(key, body);
    for (size_t i = 0; i < at->request.lookup.columns.count; i++) write_feature(at, i, body);
    cut_exchange_end_answer(at->exchange, at->outcome.freshness, NULL);
}

void cut_answer_feast(cut_exchange *exchange) {
    if (cut_exchange_puts_off(exchange, false)) return;
    int64_t start_us = cut_steady_us();
    answering at = {.exchange = exchange,
                    .request_bytes = exchange->reservation->bytes,
                    .arguments = {.values = exchange->arguments,
                                  .plan = exchange->service_status->plan,
                                  .role = exchange->role}};
    cut_error err;
    cut_status status = cut_feast_request_read(&at.arguments, &at.request, &err);
    if (status == CUT_OK) status = look_up(&at, &err);
    if (status == CUT_OK) {
        write_answer(&at);
    } else if (!exchange->is_put_off) {
        at.outcome.is_busy |= at.has_no_room;
        cut_exchange_fail(exchange, status, &at.outcome, &err);
    }
    cut_buffer_free(&at.cut);
    cut_buffer_free(&at.values);
    cut_buffer_free(&at.usual_rows);
    cut_arena_free(&at.arguments.arena);
    if (!exchange->is_put_off)
        cut_latencies_add(&exchange->shared->lookups, cut_steady_us() - start_us);
}
