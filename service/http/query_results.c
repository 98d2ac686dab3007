/* service/http/query_results.c: gives the first rows of a query with their types, or the whole
 * result as a file. That file is finished in temporary space before any of it is sent, so a failure
 * is an error, and never a file that is cut short. */
#include "base/file.h"
#include "base/json.h"
#include "base/suggest.h"
#include "engine/output/format.h"
#include "engine/query/query.h"
#include "service/http/arguments.h"
#include "service/http/routes.h"
#include "service/served_lookup.h"

#include <unistd.h>

enum { PREVIEW_ROWS = 1000, PREVIEW_BYTES = 4 << 20 };
enum { LARGEST_DOWNLOAD_BYTES = 256 << 20, MOST_DOWNLOADS = 4, LARGEST_HEADER_BYTES = 4096 };

typedef struct {
    cut_exchange *exchange;
    cut_arguments arguments;
    cut_answer_outcome outcome;
    cut_result *result;
    const cut_format *format;
    json_t *warnings;
    size_t rows, bytes; /* That have been kept. */
    bool has_more;      /* Than a preview shows. */
    /* Of a download. */
    int file;
    const char *content_type;
} querying;

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return cut_exchange_has_time(((const querying *)context)->exchange);
}

static void keep_warning(void *context, const char *message) {
    json_array_append_new(((querying *)context)->warnings, cut_json_text(message));
}

static cut_status open_result(querying *at, cut_error *err) {
    cut_service_status *service_status = at->exchange->service_status;
    at->arguments = (cut_arguments){.values = at->exchange->arguments,
                                    .plan = service_status->plan,
                                    .role = at->exchange->role};
    cut_query query;
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    request->outcome = &at->outcome;
    cut_status status = cut_arguments_read_query(&at->arguments, &query, request, err);
    if (status == CUT_OK)
        status =
            cut_take_fresh_view(service_status, request->need, &at->outcome, &request->view, err);
    if (status == CUT_OK) return cut_query_open(&query, request, &at->result, err);
    cut_snapshot_request_free(request);
    return status;
}

static cut_status encode(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)err;
    const querying *at = context;
    at->format->encode(&at->result->headings, rows, out);
    return CUT_OK;
}

/* A row is an array, so that a wide result does not repeat its names in every row. */
static void encode_arrays(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    for (size_t row = 0; row < CUT_MIN(rows->rows, (size_t)PREVIEW_ROWS + 1); row++) {
        for (size_t i = 0; i < headings->count; i++) {
            const cut_column *column = &rows->columns[i];
            cut_buffer_add_byte(out, i == 0 ? '[' : ',');
            cut_is_null(column, row) ? cut_buffer_add_text(out, "null")
                                     : cut_json_add_value(out, column->type, column->cells[row]);
        }
        cut_buffer_add_text(out, "]\n");
    }
}

static cut_status keep_first_lines(void *context, cut_buffer *bytes, cut_error *err) {
    querying *at = context;
    cut_buffer *body = &at->exchange->body;
    const char *lines = bytes->bytes;
    for (size_t size = bytes->size; size > 0;) {
        at->has_more = at->rows == PREVIEW_ROWS || at->bytes > PREVIEW_BYTES;
        if (at->has_more) return CUT_FAIL(err, CUT_CANCELLED, "the preview is full");
        size_t length = (size_t)((const char *)memchr(lines, '\n', size) - lines);
        if (cut_check_answer_size(body->size + length, err) != CUT_OK) return CUT_BAD_REQUEST;
        if (at->rows++ > 0) cut_buffer_add_byte(body, ',');
        cut_buffer_add(body, lines, length);
        at->bytes += length;
        lines += length + 1;
        size -= length + 1;
    }
    return CUT_OK;
}

static void end_preview(const querying *at) {
    json_t *columns = json_array();
    CUT_EACH(heading, at->result->headings)
        json_array_append_new(columns, json_pack("{s:o,s:s}", "name", cut_json_text(heading->name),
                                                 "type", cut_type_name(heading->type).text));
    json_t *rest = json_pack("{s:o,s:b,s:O}", "columns", columns, "has_more", at->has_more,
                             "warnings", at->warnings);
    char *text = json_dumps(rest, JSON_COMPACT | JSON_EMBED);
    cut_buffer_printf(&at->exchange->body, "],%s}\n", text);
    free(text);
    json_decref(rest);
}

static cut_status preview(querying *at, cut_error *err) {
    static const cut_format arrays = {NULL, encode_arrays};
    cut_exchange *exchange = at->exchange;
    at->format = &arrays;
    cut_buffer_add_text(&exchange->body, "{\"rows\":[");
    cut_status status = open_result(at, err);
    if (status == CUT_OK)
        status = at->result->run(at->result, &(cut_row_consumer){at, encode, keep_first_lines},
                                 &(cut_observer){at, keep_warning, has_time}, err);
    if (status != CUT_OK && !(status == CUT_CANCELLED && at->has_more)) return status;
    end_preview(at);
    at->outcome.is_busy = !cut_reservation_resize(
        exchange->reservation, exchange->reservation->bytes + exchange->body.size);
    return at->outcome.is_busy ? CUT_FAIL(err, CUT_IO, CUT_NO_ROOM_FOR_MESSAGE) : CUT_OK;
}

/* Takes `format` out of the arguments, so that the rest are a query's. */
static cut_status choose_format(querying *at, cut_error *err) {
    static const char *const names[] = {"csv", "spreadsheet", "jsonl", "avro", NULL};
    static const struct {
        const cut_format *format;
        const char *content_type;
    } formats[] = {{&cut_csv_format, "text/csv; charset=utf-8"},
                   {&cut_spreadsheet_format, "text/csv; charset=utf-8"},
                   {&cut_json_lines_format, "application/jsonl"},
                   {&cut_avro_format, "application/avro"}};
    const char *name = json_string_value(json_object_get(at->exchange->arguments, "format"));
    if (!name)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the request needs `format`: csv, spreadsheet, jsonl or avro");
    int chosen = cut_choose("format", name, names, err);
    if (chosen < 0) return CUT_BAD_REQUEST;
    json_object_del(at->exchange->arguments, "format");
    at->format = formats[chosen].format;
    at->content_type = formats[chosen].content_type;
    return CUT_OK;
}

static cut_status add_to_file(void *context, cut_buffer *bytes, cut_error *err) {
    querying *at = context;
    at->bytes += bytes->size;
    if (at->bytes > LARGEST_DOWNLOAD_BYTES)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the file is over %d MiB, the limit; take a slice or fewer cuts, or write "
                        "it with `cutline export`",
                        LARGEST_DOWNLOAD_BYTES >> 20);
    return cut_file_write(at->file, cut_bytes_of(bytes), "a temporary file", err);
}

static cut_status write_file(querying *at, cut_error *err) {
    cut_buffer header = {0};
    cut_status status = choose_format(at, err);
    if (status == CUT_OK) status = open_result(at, err);
    if (status == CUT_OK) status = cut_file_open_temporary(&at->file, err);
    if (status == CUT_OK && at->format->begin)
        status = at->format->begin(&at->result->headings, &header, err);
    if (status == CUT_OK) status = add_to_file(at, &header, err);
    cut_buffer_free(&header);
    return status == CUT_OK
               ? at->result->run(at->result, &(cut_row_consumer){at, encode, add_to_file},
                                 &(cut_observer){at, keep_warning, has_time}, err)
               : status;
}

/* The process's temporary files count, whichever of its services has them. */
static atomic_int open_downloads;

typedef struct {
    cut_body_stream stream;
    int file;
    off_t sent;
} file_stream;

static size_t read_file(cut_body_stream *stream, char *into, size_t most) {
    file_stream *self = (file_stream *)stream;
    ssize_t size = pread(self->file, into, most, self->sent);
    if (size < 0) return 0; /* The caller then gets less than the length that it was promised. */
    self->sent += size;
    return (size_t)size;
}

static void close_file(cut_body_stream *stream) {
    close(((file_stream *)stream)->file);
    free(stream->warnings);
    free(stream);
    open_downloads--;
}

/* As many of the first as fit in a header. */
static char *warnings_for_header(json_t *warnings) {
    const size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII;
    while (json_dumpb(warnings, NULL, 0, flags) > LARGEST_HEADER_BYTES)
        json_array_remove(warnings, json_array_size(warnings) - 1);
    return json_dumps(warnings, flags);
}

static cut_status download(querying *at, cut_error *err) {
    at->outcome.is_busy = ++open_downloads > MOST_DOWNLOADS;
    cut_status status =
        at->outcome.is_busy
            ? CUT_FAIL(err, CUT_IO, "%d files are being sent, which is the limit; try again",
                       MOST_DOWNLOADS)
            : write_file(at, err);
    if (status != CUT_OK) {
        if (at->file >= 0) close(at->file);
        open_downloads--;
        return status;
    }
    file_stream *sending = cut_alloc(1, sizeof *sending);
    *sending = (file_stream){.stream = {.read = read_file,
                                        .free = close_file,
                                        .size_bytes = at->bytes,
                                        .warnings = warnings_for_header(at->warnings)},
                             .file = at->file};
    at->exchange->stream = &sending->stream;
    at->exchange->content_type = at->content_type;
    return CUT_OK;
}

static void answer(cut_exchange *exchange, cut_status (*deliver)(querying *at, cut_error *err)) {
    querying at = {.exchange = exchange, .warnings = json_array(), .file = -1};
    cut_error err;
    at.outcome.is_busy = ++exchange->service_status->running_queries > CUT_MOST_QUERIES;
    cut_status status =
        at.outcome.is_busy
            ? CUT_FAIL(&err, CUT_IO, "%d queries are running, which is the limit; try again",
                       CUT_MOST_QUERIES)
            : deliver(&at, &err);
    if (at.result) at.result->free(at.result);
    exchange->service_status->running_queries--;
    if (status != CUT_OK) cut_exchange_fail(exchange, status, &at.outcome, &err);
    json_decref(at.warnings);
    cut_arena_free(&at.arguments.arena);
}

void cut_answer_query_preview(cut_exchange *exchange) { answer(exchange, preview); }
void cut_answer_query_download(cut_exchange *exchange) { answer(exchange, download); }
