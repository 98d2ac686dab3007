#include "engine/query/rejects.h"

#include "base/builder.h"
#include "base/json.h"
#include "engine/query/backend.h"

enum { NODE, WHERE, REASON, ENCODING, RECORD, KEY, WIDTH };

static cut_heading headings[WIDTH] = {{"node", CUT_STRING},   {"where", CUT_STRING},
                                      {"reason", CUT_STRING}, {"encoding", CUT_STRING},
                                      {"record", CUT_STRING}, {"key", CUT_STRING}};

typedef struct {
    cut_result result;
    cut_view *view;
    const cut_node *node;
    const cut_row_consumer *consumer;
    const cut_observer *observer;
    cut_builder rows;
    cut_buffer encoded;
    cut_arena arena;
} listing;

static bool is_text(cut_bytes bytes) {
    return bytes.size == 0 || (!memchr(bytes.bytes, 0, bytes.size) && cut_bytes_are_utf8(bytes));
}

static cut_bytes in_hex(cut_bytes bytes, cut_arena *arena) {
    char *text = cut_arena_alloc(arena, 2 * bytes.size + 1);
    for (size_t i = 0; i < 2 * bytes.size; i++)
        text[i] = "0123456789abcdef"[(uint8_t)bytes.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return (cut_bytes){bytes.bytes ? text : NULL, 2 * bytes.size};
}

/* A message may have been cut in the middle of a character, and a path may be any bytes. */
static cut_bytes as_text(const char *text, cut_arena *arena) {
    return cut_bytes_of_text(
        is_text(cut_bytes_of_text(text))
            ? text
            : cut_arena_printf(arena, "%s", cut_quote(cut_bytes_of_text(text)).text));
}

static cut_status flush(listing *self, cut_error *err) {
    if (self->rows.batch.rows == 0) return CUT_OK;
    self->encoded.size = 0;
    cut_status status =
        self->consumer->encode(self->consumer->context, &self->rows.batch, &self->encoded, err);
    cut_builder_clear(&self->rows);
    if (status == CUT_OK)
        status = self->consumer->write(self->consumer->context, &self->encoded, err);
    return status == CUT_OK ? cut_progress(self->observer, "listing", 0, -1, err) : status;
}

static cut_status add_reject(void *context, const cut_reject *reject, cut_error *err) {
    listing *self = context;
    cut_arena *arena = &self->arena;
    cut_arena_reset(arena);
    cut_bytes record = {reject->record, reject->record_size};
    cut_bytes key = {reject->key, reject->key_size};
    bool is_plain = is_text(record) && is_text(key);
    const cut_bytes values[WIDTH] = {cut_bytes_of_text(self->node->name),
                                     as_text(reject->where, arena),
                                     as_text(reject->reason, arena),
                                     cut_bytes_of_text(is_plain ? "text" : "hex"),
                                     is_plain ? record : in_hex(record, arena),
                                     is_plain ? key : in_hex(key, arena)};
    cut_column columns[WIDTH];
    for (cut_column_id i = 0; i < WIDTH; i++) {
        columns[i] =
            values[i].bytes
                ? cut_column_repeat(
                      arena, i, CUT_STRING,
                      (cut_cell){.string = cut_string_new(arena, values[i].bytes, values[i].size)},
                      1)
                : cut_column_of_nulls(arena, i, CUT_STRING, 1);
    }
    cut_builder_append(&self->rows, &(cut_batch){1, WIDTH, columns});
    return cut_builder_bytes(&self->rows) > (1 << 20) ? flush(self, err) : CUT_OK;
}

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    listing *self = (listing *)result;
    self->consumer = consumer;
    self->observer = observer;
    cut_status status = CUT_OK;
    CUT_EACH(node, cut_store_plan(self->view->store)->nodes) {
        self->node = *node;
        if (status == CUT_OK)
            status =
                cut_backend_of(self->view)
                    ->visit_rejects(self->view, *node, INT64_MAX, add_reject, self, observer, err);
    }
    return status == CUT_OK ? flush(self, err) : status;
}

static void free_result(cut_result *result) {
    listing *self = (listing *)result;
    cut_view_release(self->view);
    cut_builder_free(&self->rows);
    cut_buffer_free(&self->encoded);
    cut_arena_free(&self->arena);
    free(self);
}

cut_status cut_rejects_open(cut_view *view, cut_result **out, cut_error *err) {
    (void)err;
    listing *self = cut_alloc(1, sizeof *self);
    *self =
        (listing){.result = {.headings = {headings, WIDTH, WIDTH}, .run = run, .free = free_result},
                  .view = cut_view_hold(view)};
    *out = &self->result;
    return CUT_OK;
}

enum { PAGE_REJECTS = 100, SHOWN_BYTES = 2048, CHECK_EVERY = 4096 };

typedef struct {
    int64_t skip, visited;
    const cut_observer *observer;
    json_t *rejects;
    cut_arena arena;
} paging;

/* Text is cut between its characters. */
static json_t *describe_start(cut_bytes bytes, bool is_plain, cut_arena *arena) {
    if (!bytes.bytes) return json_null();
    cut_bytes start = {bytes.bytes, CUT_MIN(bytes.size, (size_t)SHOWN_BYTES)};
    while (is_plain && start.size < bytes.size && (bytes.bytes[start.size] & 0xC0) == 0x80)
        start.size--;
    if (!is_plain) start = in_hex(start, arena);
    return json_stringn(start.bytes, start.size);
}

static cut_status add_to_page(void *context, const cut_reject *reject, cut_error *err) {
    paging *page = context;
    if (page->visited++ < page->skip)
        return page->visited % CHECK_EVERY ? CUT_OK
                                           : cut_progress(page->observer, "listing", 0, -1, err);
    cut_bytes record = {reject->record, reject->record_size};
    cut_bytes key = {reject->key, reject->key_size};
    bool is_plain = is_text(record) && is_text(key);
    json_array_append_new(
        page->rejects,
        json_pack("{s:o,s:o,s:s,s:o,s:I,s:o}", "where", cut_json_text(reject->where), "reason",
                  cut_json_text(reject->reason), "encoding", is_plain ? "text" : "hex", "record",
                  describe_start(record, is_plain, &page->arena), "bytes", (json_int_t)record.size,
                  "key", describe_start(key, is_plain, &page->arena)));
    return json_array_size(page->rejects) < PAGE_REJECTS
               ? CUT_OK
               : CUT_FAIL(err, CUT_CANCELLED, "the page is full");
}

cut_status cut_rejects_page(const cut_view *view, const cut_node *node, int64_t skip,
                            const cut_observer *observer, json_t **out, cut_error *err) {
    *out = NULL;
    paging page = {.skip = skip, .observer = observer, .rejects = json_array()};
    int64_t most = CUT_MIN(skip, INT64_MAX - PAGE_REJECTS) + PAGE_REJECTS;
    cut_status status =
        cut_backend_of(view)->visit_rejects(view, node, most, add_to_page, &page, observer, err);
    if (json_array_size(page.rejects) == PAGE_REJECTS) status = CUT_OK;
    if (status == CUT_OK)
        *out = json_pack("{s:I,s:O}", "total",
                         (json_int_t)cut_store_node_state(view->store, node)->rejects, "rejects",
                         page.rejects);
    json_decref(page.rejects);
    cut_arena_free(&page.arena);
    return status;
}
