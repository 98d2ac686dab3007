#include "ingest/files/progress.h"

#include <inttypes.h>

static uint64_t take_number(char **at) { return strtoull(*at, at, 10); }

/* A name may hold any character, so its length comes first. */
static const char *take_name(char **at, cut_arena *arena) {
    size_t size = take_number(at);
    if (**at) ++*at;
    size = strnlen(*at, size);
    *at += size;
    return cut_arena_copy(arena, *at - size, size);
}

static cut_input_mark take_mark(char **at) {
    uint64_t bytes = take_number(at);
    return (cut_input_mark){bytes, take_number(at)};
}

static void take_copies(char *at, cut_arena *arena, cut_file_progress *progress) {
    while (*at == '\n') {
        at++;
        cut_known_copy copy = {.content = take_mark(&at)};
        copy.bytes = (int64_t)take_number(&at);
        copy.changed_ns = (int64_t)take_number(&at);
        copy.name = take_name(&at, arena);
        CUT_ARENA_PUSH(arena, progress->copies, copy);
    }
}

cut_file_progress cut_file_progress_of(const cut_streams *streams, size_t stream,
                                       cut_arena *arena) {
    const cut_stream *saved = &streams->items[stream];
    char *at = saved->resume ? saved->resume : "";
    cut_file_progress progress = {.used = take_mark(&at),
                                  .name = saved->name,
                                  .records = CUT_MAX(saved->next - 2, 1),
                                  .came_at = (int64_t)stream,
                                  .read_at = (int64_t)streams->count};
    progress.bytes = (int64_t)take_number(&at);
    progress.changed_ns = (int64_t)take_number(&at);
    progress.is_of_format_1 = !*at;
    if (progress.is_of_format_1) return progress;
    progress.head = take_number(&at);
    progress.last_record = take_number(&at);
    progress.shared_bytes = take_number(&at);
    progress.records = (int64_t)take_number(&at);
    progress.came_at = (int64_t)take_number(&at);
    progress.read_at = (int64_t)take_number(&at);
    progress.fate = (cut_file_fate)take_number(&at);
    progress.name = take_name(&at, arena);
    take_copies(at, arena, &progress);
    return progress;
}

static void add_file(cut_buffer *text, cut_input_mark mark, int64_t bytes, int64_t changed_ns) {
    cut_buffer_printf(text, "%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64, mark.bytes, mark.hash,
                      bytes, changed_ns);
}

static void add_name(cut_buffer *text, const char *name) {
    cut_buffer_printf(text, " %zu %s", strlen(name), name);
}

void cut_file_progress_save(const cut_file_progress *progress, cut_stream *stream) {
    cut_buffer text = {0};
    add_file(&text, progress->used, progress->bytes, progress->changed_ns);
    cut_buffer_printf(&text,
                      " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64 " %d",
                      progress->head, progress->last_record, progress->shared_bytes,
                      progress->records, progress->came_at, progress->read_at, (int)progress->fate);
    add_name(&text, progress->name);
    CUT_EACH(copy, progress->copies) {
        cut_buffer_add_byte(&text, '\n');
        add_file(&text, copy->content, copy->bytes, copy->changed_ns);
        add_name(&text, copy->name);
    }
    stream->changed |= !stream->resume || strcmp(stream->resume, cut_buffer_text(&text)) != 0;
    free(stream->resume);
    stream->resume = cut_buffer_text(&text);
}
