#include "ingest/files/resume.h"

#include <stdio.h>

/* A stream's resume text is these four numbers. changed_ns is 0 until the file is read to its end.
 */
typedef struct {
    cut_input_mark used;
    int64_t file_bytes, changed_ns;
} bookmark;

static bookmark bookmark_of(const cut_stream *stream) {
    char *at = stream->resume ? stream->resume : "";
    bookmark mark;
    mark.used.bytes = strtoull(at, &at, 10);
    mark.used.hash = strtoull(at, &at, 10);
    mark.file_bytes = strtoll(at, &at, 10);
    mark.changed_ns = strtoll(at, &at, 10);
    return mark;
}

void cut_file_task_advance(const cut_file_task *task, cut_streams *streams, int64_t next,
                           cut_input_mark used, bool is_whole) {
    char text[96];
    (void)snprintf(text, sizeof text, "%lu %lu %ld %ld", (unsigned long)used.bytes,
                   (unsigned long)used.hash, (long)task->file.bytes,
                   is_whole ? (long)task->file.changed_ns : 0);
    cut_stream_advance(&streams->items[task->stream], next, text);
}

static bool is_untouched(const cut_listed_file *file, const cut_stream *stream) {
    bookmark mark = bookmark_of(stream);
    return mark.file_bytes == file->bytes && mark.changed_ns == file->changed_ns;
}

/* Whether the file starts with the bytes that the stream was read from. */
static cut_status continues(const cut_feed_setup *setup, const cut_listed_file *file,
                            const cut_stream *stream, bool *out, cut_error *err) {
    cut_input_mark wanted = bookmark_of(stream).used;
    *out = stream->next == 0 || is_untouched(file, stream);
    if (*out) return CUT_OK;
    cut_input *input = NULL;
    cut_status status =
        cut_input_open(file->path, cut_settings_find(&setup->uri.options, "encoding"), &input, err);
    cut_bytes bytes = {0};
    char last = '\n';
    for (uint64_t left = wanted.bytes; status == CUT_OK;) {
        status = cut_input_peek(input, 1, &bytes, err);
        size_t size = CUT_MIN(left, bytes.size);
        if (size == 0) break;
        last = bytes.bytes[size - 1];
        cut_input_use(input, size);
        left -= size;
    }
    if (status == CUT_OK) {
        cut_input_mark used = cut_input_used(input);
        /* A last line that had no ending may have grown. */
        bool is_between_records = file->format == CUT_FILE_AVRO || bytes.size == 0 ||
                                  last == '\n' || last == '\r' || bytes.bytes[0] == '\n' ||
                                  bytes.bytes[0] == '\r';
        *out = used.bytes == wanted.bytes && used.hash == wanted.hash && is_between_records;
    }
    cut_input_free(input);
    return status;
}

static int by_name(const void *name, const void *file) {
    return strcmp(name, ((const cut_listed_file *)file)->name);
}

/* The file's own name, without its folder or ".gz". */
static cut_bytes base_name(const char *name) {
    cut_bytes base = cut_bytes_of_text(strrchr(name, '/') ? strrchr(name, '/') + 1 : name);
    if (base.size > 3 && strcmp(base.bytes + base.size - 3, ".gz") == 0) base.size -= 3;
    return base;
}

typedef struct {
    const cut_feed_setup *setup;
    int64_t *stream_of;    /* For each file, its latest stream, or -1. */
    CUT_LIST(size_t) lost; /* The streams that have records, and whose names no file has. */
} matching;

/* A file that was moved, renamed or zipped keeps its stream, so its records do not count twice. */
static cut_status find_moved(matching *match, const cut_listed_file *file, int64_t *out,
                             cut_error *err) {
    for (size_t i = match->lost.count; i-- > 0;) {
        const cut_stream *stream = &match->setup->streams->items[match->lost.items[i]];
        if (bookmark_of(stream).file_bytes != file->bytes &&
            !cut_bytes_equal(base_name(stream->name), base_name(file->name)))
            continue;
        bool is_same = false;
        cut_status status = continues(match->setup, file, stream, &is_same, err);
        if (status != CUT_OK) return status;
        if (!is_same) continue;
        *out = (int64_t)match->lost.items[i];
        match->lost.items[i] = match->lost.items[--match->lost.count];
        break;
    }
    return CUT_OK;
}

static cut_status plan_task(matching *match, const cut_listed_file *file, int64_t stream,
                            cut_file_task *out, cut_error *err) {
    const cut_feed_setup *setup = match->setup;
    cut_streams *streams = setup->streams;
    *out = (cut_file_task){.file = *file};
    bool is_same = true;
    cut_status status = stream < 0 ? find_moved(match, file, &stream, err)
                                   : continues(setup, file, &streams->items[stream], &is_same, err);
    if (status != CUT_OK) return status;
    if (setup->options.replays && stream >= 0 && (!is_same || streams->items[stream].number > 0)) {
        return CUT_FAIL(err, CUT_BAD_DATA, "%s was rewritten since it was first read", file->path);
    }
    if (!is_same && !cut_node_replaces(setup->node)) {
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s was rewritten since it was read, and reading it again would count its "
                        "records twice; restore it and append to it, put new records in a new "
                        "file, or ingest into a new store",
                        file->path);
    }
    if (setup->options.replays) {
        if (stream >= 0)
            *out = (cut_file_task){*file, (size_t)stream, 0, streams->items[stream].next};
        return CUT_OK;
    }
    if (stream < 0 || !is_same)
        stream = (int64_t)cut_streams_add(streams, file->name,
                                          stream < 0 ? 0 : streams->items[stream].number + 1);
    if (!is_untouched(file, &streams->items[stream]))
        *out = (cut_file_task){*file, (size_t)stream, streams->items[stream].next, INT64_MAX};
    return CUT_OK;
}

cut_status cut_plan_file_tasks(const cut_feed_setup *setup, const cut_listing *files,
                               cut_arena *arena, cut_file_tasks *out, cut_error *err) {
    matching match = {setup, CUT_ARRAY(arena, int64_t, files->count), {0}};
    for (size_t i = 0; i < files->count; i++) match.stream_of[i] = -1;
    for (size_t i = 0; i < setup->streams->count; i++) {
        const cut_stream *stream = &setup->streams->items[i];
        const cut_listed_file *file =
            bsearch(stream->name, files->items, files->count, sizeof *file, by_name);
        if (file) match.stream_of[file - files->items] = (int64_t)i;
        if (!file && stream->next > 0) CUT_ARENA_PUSH(arena, match.lost, i);
    }
    for (size_t i = 0; i < files->count; i++) {
        cut_file_task task;
        cut_status status = plan_task(&match, &files->items[i], match.stream_of[i], &task, err);
        if (status != CUT_OK) return status;
        if (task.first < task.end) CUT_ARENA_PUSH(arena, *out, task);
    }
    if (!setup->options.replays || match.lost.count == 0) return CUT_OK;
    return CUT_FAIL(err, CUT_IO, "%s, which was read before, is gone",
                    setup->streams->items[match.lost.items[0]].name);
}
