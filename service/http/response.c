#include "service/http/response.h"

/* The workbench loads only the program's own files, and the browser refuses to make markup of any
 * text. Its editor and its charts add styles of their own, which can fetch nothing either. */
#define PAGE_POLICY                                                                                \
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src "        \
    "'self'; "                                                                                     \
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                 \
    "require-trusted-types-for 'script'"

enum { PIECE_BYTES = 64 << 10 };

/* A stream may wait for its next piece, so that is read away from the event loop. */
typedef struct {
    cut_caller caller;
    cut_body_stream *stream;
    size_t size, sent;
    char piece[PIECE_BYTES];
} streaming;

static void read_piece(void *context) {
    streaming *at = context;
    at->size = at->stream->read(at->stream, at->piece, sizeof at->piece);
    at->sent = 0;
    /* A stream of a known size is ready, so only its caller can keep it waiting. */
    cut_caller_set_busy(&at->caller, at->size > 0 && at->stream->size_bytes == 0);
}

static ssize_t send_piece(void *context, uint64_t position, char *into, size_t most) {
    (void)position;
    streaming *at = context;
    if (at->caller.has_worked && at->size == 0) return MHD_CONTENT_READER_END_OF_STREAM;
    if (at->sent == at->size)
        return cut_caller_work_aside(&at->caller, read_piece, at)
                   ? 0
                   : MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = CUT_MIN(most, at->size - at->sent);
    memcpy(into, at->piece + at->sent, size);
    at->sent += size;
    return (ssize_t)size;
}

static void free_stream(void *context) {
    streaming *at = context;
    (void)atomic_load(&at->caller.has_worked); /* It orders this after the last read. */
    at->stream->free(at->stream);
    free(at);
}

static struct MHD_Response *make_response(const cut_caller *caller, cut_exchange *exchange) {
    if (exchange->constant_body)
        return MHD_create_response_from_buffer(strlen(exchange->constant_body),
                                               (void *)exchange->constant_body,
                                               MHD_RESPMEM_PERSISTENT);
    if (!exchange->stream) {
        /* A refusal may be left in the buffer of a large answer. */
        char *bytes = cut_resize(exchange->body.bytes, exchange->body.size, 1);
        return MHD_create_response_from_buffer(exchange->body.size, bytes, MHD_RESPMEM_MUST_FREE);
    }
    streaming *at = cut_alloc(1, sizeof *at);
    at->caller = (cut_caller){.connection = caller->connection,
                              .connections = caller->connections,
                              .threads = caller->threads};
    at->stream = exchange->stream;
    uint64_t size = at->stream->size_bytes > 0 ? at->stream->size_bytes : MHD_SIZE_UNKNOWN;
    struct MHD_Response *response =
        MHD_create_response_from_callback(size, PIECE_BYTES, send_piece, at, free_stream);
    if (at->stream->warnings)
        MHD_add_response_header(response, "Cutline-Warnings", at->stream->warnings);
    return response;
}

enum MHD_Result cut_respond(const cut_caller *caller, cut_exchange *exchange) {
    struct MHD_Response *response = make_response(caller, exchange);
    exchange->body = (cut_buffer){0};
    exchange->stream = NULL;
    MHD_add_response_header(response, "Content-Type", exchange->content_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (strncmp(exchange->content_type, "text/html", strlen("text/html")) == 0)
        MHD_add_response_header(response, "Content-Security-Policy", PAGE_POLICY);
    if (exchange->status == 401) MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (exchange->allowed) MHD_add_response_header(response, "Allow", exchange->allowed);
    if (exchange->status == 429 || exchange->status == 503)
        MHD_add_response_header(response, "Retry-After", "1");
    exchange->shared->responses[exchange->status / 100]++;
    enum MHD_Result result = MHD_queue_response(caller->connection, exchange->status, response);
    MHD_destroy_response(response);
    return result;
}
