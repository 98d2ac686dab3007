#include "ingest/files/resume.h"

#include <stdio.h>
#include <unistd.h>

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

/* A stream that a file may be the continuation of. */
typedef struct {
    size_t stream;
    cut_input_mark used;
} candidate;
typedef CUT_LIST(candidate) candidates;

/* Reads on to the end of what a stream used, and says whether those were the same bytes. */
static cut_status reaches(cut_input *input, const cut_listed_file *file, cut_input_mark wanted,
                          char *last, bool *out, cut_error *err) {
    cut_bytes bytes = {0};
    for (uint64_t left = wanted.bytes - cut_input_used(input).bytes;;) {
        cut_status status = cut_input_peek(input, 1, &bytes, err);
        if (status != CUT_OK) return status;
        size_t size = CUT_MIN(left, bytes.size);
        if (size == 0) break;
        *last = bytes.bytes[size - 1];
        cut_input_use(input, size);
        left -= size;
    }
    cut_input_mark used = cut_input_used(input);
    /* A last line that had no ending may have grown. */
    bool is_between_records = file->format == CUT_FILE_AVRO || bytes.size == 0 || *last == '\n' ||
                              *last == '\r' || bytes.bytes[0] == '\n' || bytes.bytes[0] == '\r';
    *out = used.bytes == wanted.bytes && used.hash == wanted.hash && is_between_records;
    return CUT_OK;
}

typedef struct {
    const cut_feed_setup *setup;
    const cut_listing *files;
    int64_t *namesake_of; /* For each file, the latest stream of its name, or -1. */
    int64_t *stream_of;   /* For each file, the stream that it continues, or -1. */
    bool *is_continued;   /* For each stream that was there at the start. */
    size_t stream_count;
} matching;

/* Finds the longest of the streams, which ascend in size, whose bytes the file starts with. */
static cut_status find_start(matching *match, size_t index, candidates streams, cut_error *err) {
    const cut_listed_file *file = &match->files->items[index];
    cut_input *input = NULL;
    cut_status status = cut_input_open(
        file->path, cut_settings_find(&match->setup->uri.options, "encoding"), &input, err);
    char last = '\n';
    CUT_EACH(each, streams) {
        /* A table that is changed back to an earlier content is news, and must be read again. */
        bool is_superseded =
            (int64_t)each->stream != match->namesake_of[index] &&
            strcmp(match->setup->streams->items[each->stream].name, file->name) == 0;
        if (status != CUT_OK || is_superseded || match->is_continued[each->stream]) continue;
        bool is_same = false;
        status = reaches(input, file, each->used, &last, &is_same, err);
        if (is_same) match->stream_of[index] = (int64_t)each->stream;
    }
    if (match->stream_of[index] >= 0) match->is_continued[match->stream_of[index]] = true;
    cut_input_free(input);
    return status;
}

static int by_name(const void *name, const void *file) {
    return strcmp(name, ((const cut_listed_file *)file)->name);
}

static const cut_listed_file *find_file(const cut_listing *files, const char *name) {
    return files->count > 0
               ? bsearch(name, files->items, files->count, sizeof(cut_listed_file), by_name)
               : NULL;
}

static cut_status match_by_name(matching *match, cut_error *err) {
    const cut_listing *files = match->files;
    const cut_stream *streams = match->setup->streams->items;
    for (size_t i = 0; i < files->count; i++) match->namesake_of[i] = match->stream_of[i] = -1;
    for (size_t i = 0; i < match->stream_count; i++) {
        const cut_listed_file *file = find_file(files, streams[i].name);
        if (file && cut_feed_owns(match->setup, &streams[i]))
            match->namesake_of[file - files->items] = (int64_t)i;
    }
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < files->count; i++) {
        int64_t stream = match->namesake_of[i];
        if (stream < 0) continue;
        if (streams[stream].next == 0 || files->items[i].has_only_grown ||
            is_untouched(&files->items[i], &streams[stream])) {
            match->stream_of[i] = stream;
            match->is_continued[stream] = true;
            continue;
        }
        candidate only = {(size_t)stream, bookmark_of(&streams[stream]).used};
        status = find_start(match, i, (candidates){&only, 1, 1}, err);
    }
    return status;
}

static int shortest_first(const void *left, const void *right) {
    uint64_t a = ((const candidate *)left)->used.bytes;
    uint64_t b = ((const candidate *)right)->used.bytes;
    return (a > b) - (a < b);
}

/* The streams that have records, and that no file is yet known to continue. */
static candidates list_lost(const matching *match, cut_arena *arena) {
    candidates lost = {0};
    for (size_t i = 0; i < match->stream_count; i++) {
        const cut_stream *stream = &match->setup->streams->items[i];
        if (!match->is_continued[i] && stream->next > 0 && cut_feed_owns(match->setup, stream) &&
            (match->setup->options.replays || !cut_names_table(stream->name)))
            CUT_ARENA_PUSH(arena, lost, (candidate){i, bookmark_of(stream).used});
    }
    if (lost.count > 1) qsort(lost.items, lost.count, sizeof(candidate), shortest_first);
    return lost;
}

/* A file that was moved, zipped or rotated keeps its stream, so its records do not count twice. */
static cut_status match_by_content(matching *match, cut_arena *arena, cut_error *err) {
    candidates lost = list_lost(match, arena);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && lost.count > 0 && i < match->files->count; i++) {
        bool is_new_version = match->namesake_of[i] >= 0 && cut_node_replaces(match->setup->node);
        if (match->stream_of[i] < 0 && !is_new_version) status = find_start(match, i, lost, err);
    }
    return status;
}

static cut_status plan_task(const matching *match, size_t index, cut_file_task *out,
                            cut_error *err) {
    const cut_listed_file *file = &match->files->items[index];
    cut_streams *streams = match->setup->streams;
    int64_t stream = match->stream_of[index];
    int64_t namesake = match->namesake_of[index];
    *out = (cut_file_task){.file = *file, .stream = (size_t)stream};
    if (match->setup->options.replays || match->setup->options.retries) {
        if (stream >= 0) out->end = streams->items[stream].next;
        return CUT_OK;
    }
    if (stream < 0 && namesake >= 0 && !match->is_continued[namesake] &&
        !cut_node_replaces(match->setup->node)) {
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s was rewritten since it was read, or its last line has grown, and "
                        "reading it again would count its records twice; restore it and append to "
                        "it, or read the node afresh with --rebuild %s. If it was rotated, give a "
                        "glob that finds the old file too",
                        file->path, match->setup->node->name);
    }
    if (stream < 0)
        out->stream = cut_feed_add_stream(match->setup, file->name,
                                          namesake < 0 ? 0 : streams->items[namesake].number + 1);
    if (is_untouched(file, &streams->items[out->stream])) return CUT_OK;
    out->first = streams->items[out->stream].next;
    out->end = INT64_MAX;
    return CUT_OK;
}

/* Files that are deleted once read are no surprise. One that is still there, while none of the
 * source's files was read before, means that the source now points elsewhere. */
static cut_status check_lost(const matching *match, cut_arena *arena, cut_error *err) {
    const cut_feed_setup *setup = match->setup;
    candidates lost = list_lost(match, arena);
    bool is_all_new = !memchr(match->is_continued, true, match->stream_count);
    CUT_EACH(each, lost) {
        const char *name = setup->streams->items[each->stream].name;
        bool is_listed = find_file(match->files, name) != NULL;
        if (setup->options.replays)
            return CUT_FAIL(err, CUT_IO, "%s, which was read before, %s", name,
                            is_listed ? "was rewritten" : "is gone");
        if (!is_all_new || is_listed ||
            access(cut_path_within(setup->plan->folder, name, arena), F_OK) != 0)
            continue;
        cut_warn_of_earlier_source(setup, name);
        break;
    }
    return CUT_OK;
}

static cut_status match_files(const cut_feed_setup *setup, const cut_listing *files,
                              cut_arena *arena, matching *out, cut_error *err) {
    *out = (matching){.setup = setup,
                      .files = files,
                      .namesake_of = CUT_ARRAY(arena, int64_t, files->count),
                      .stream_of = CUT_ARRAY(arena, int64_t, files->count),
                      .is_continued = CUT_ZEROED(arena, bool, setup->streams->count),
                      .stream_count = setup->streams->count};
    cut_status status = match_by_name(out, err);
    return status == CUT_OK ? match_by_content(out, arena, err) : status;
}

/* A rebuild may find a file mended, but not missing. */
static cut_status check_replaced(cut_feed_setup setup, const cut_listing *files, cut_arena *arena,
                                 cut_error *err) {
    cut_streams replaced = *setup.options.replaced;
    setup.streams = &replaced;
    matching match;
    cut_status status = match_files(&setup, files, arena, &match, err);
    if (status != CUT_OK) return status;
    candidates lost = list_lost(&match, arena);
    CUT_EACH(each, lost) {
        const char *name = replaced.items[each->stream].name;
        const cut_listed_file *file = find_file(files, name);
        if (!file || (!cut_node_replaces(setup.node) &&
                      match.namesake_of[file - files->items] != (int64_t)each->stream))
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "%s%s, which was read before, is gone; put it back or, to go on "
                            "without it, rename the node",
                            file ? "an earlier " : "", name);
    }
    return CUT_OK;
}

cut_status cut_plan_file_tasks(const cut_feed_setup *setup, const cut_listing *files,
                               cut_arena *arena, cut_file_tasks *out, cut_error *err) {
    matching match;
    cut_status status = match_files(setup, files, arena, &match, err);
    if (status == CUT_OK && setup->options.replaced)
        status = check_replaced(*setup, files, arena, err);
    if (status == CUT_OK) status = check_lost(&match, arena, err);
    for (size_t i = 0; status == CUT_OK && i < files->count; i++) {
        cut_file_task task;
        status = plan_task(&match, i, &task, err);
        if (task.first < task.end) CUT_ARENA_PUSH(arena, *out, task);
    }
    return status;
}
