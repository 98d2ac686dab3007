#include "ingest/files/resume.h"

#include "ingest/files/backups.h"
#include "ingest/files/lost_files.h"

#include <sys/stat.h>
#include <xxhash.h>

/* Reading again needs every stream's file, but a retry only those that have bad records. */
static cut_status plan_to_read_again(const cut_matching *matching, cut_file_work *out,
                                     cut_error *err) {
    const cut_feed_setup *setup = matching->setup;
    CUT_EACH(stream, *setup->streams) {
        if (setup->options.replays && cut_feed_owns(setup, stream) && stream->next > 0 &&
            !stream->is_retired && cut_stream_kind(stream) != CUT_SOURCE_FILES)
            return CUT_FAIL(err, CUT_IO, "%s, which was read before, is no longer its source",
                            stream->name);
    }
    CUT_EACH(known, matching->streams) {
        const cut_stream *stream = cut_stream_of(matching, known);
        if (setup->options.replays && cut_stream_is_lost(known))
            return CUT_FAIL(err, CUT_IO, "%s, which was read before, %s", stream->name,
                            cut_match_named(matching, stream->name) ? "was rewritten" : "is gone");
        if (!known->has_records || !known->match) continue;
        cut_file_task task = {.file = *known->match->file,
                              .stream = known->index,
                              .end = stream->next,
                              .progress = known->progress};
        task.progress.head = known->match->content.head;
        CUT_ARENA_PUSH(matching->arena, out->tasks, task);
    }
    return CUT_OK;
}

/* A rebuild may find a file mended or overwritten, but not simply missing. Files that shared their
 * start before still do. */
static cut_status check_rebuild(cut_matching *matching, cut_error *err) {
    cut_feed_setup setup = *matching->setup;
    cut_streams replaced = *setup.options.replaced;
    setup.streams = &replaced;
    cut_matching before;
    cut_losses losses;
    cut_status status = cut_match_files(&setup, matching->listing, matching->arena, &before, err);
    if (status == CUT_OK) status = cut_judge_losses(&before, &losses, err);
    if (status == CUT_OK) status = cut_refuse_lost_history(&before, &losses, err);
    if (status == CUT_OK) status = cut_refuse_backups(&before, err);
    for (size_t i = 0; status == CUT_OK && i < before.files.count; i++) {
        const cut_file_match *match = &before.files.items[i];
        if (!cut_match_is_read(match)) continue;
        matching->files.items[i].shared_bytes =
            match->stream ? match->stream->progress.shared_bytes : match->shared_bytes;
    }
    return status;
}

static void note_loss(const cut_matching *matching, cut_known_stream *known, cut_loss loss) {
    cut_file_progress *progress = &known->progress;
    if (loss != CUT_LOSS_NONE) {
        bool is_kept = matching->setup->options.keeps_both || loss != CUT_LOSS_REPLACED;
        progress->fate = is_kept ? CUT_FILE_KEPT : CUT_FILE_REPLACED;
    } else if (progress->fate == CUT_FILE_PRESENT) {
        progress->fate = CUT_FILE_GONE;
        progress->read_at = (int64_t)matching->setup->streams->count;
    }
}

/* For each file, the number that a new stream of its name would have. */
static int64_t *next_numbers(const cut_matching *matching) {
    int64_t *numbers = CUT_ZEROED(matching->arena, int64_t, matching->files.count);
    CUT_EACH(stream, *matching->setup->streams) {
        const cut_file_match *match = cut_match_named(matching, stream->name);
        if (match && cut_feed_owns(matching->setup, stream))
            numbers[match - matching->files.items] = stream->number + 1;
    }
    return numbers;
}

/* A stream that has no records yet is used again for the file of its name. */
static void start_stream(const cut_matching *matching, cut_file_match *match, int64_t number) {
    cut_known_stream *known = match->namesake;
    if (!known || known->has_records) {
        known = CUT_ZEROED(matching->arena, cut_known_stream, 1);
        known->index = cut_feed_add_stream(matching->setup, match->file->name, number);
    }
    known->progress = (cut_file_progress){.used.hash = XXH3_64bits(NULL, 0),
                                          .shared_bytes = match->shared_bytes,
                                          .came_at = (int64_t)known->index};
    known->match = match;
    match->stream = known;
}

static bool is_all_read(const cut_file_match *match) {
    const cut_file_progress *progress = &match->stream->progress;
    if (match->role == CUT_MATCH_NEW) return false;
    if (match->stream == match->namesake && progress->bytes == match->file->bytes &&
        progress->changed_ns == match->file->changed_ns)
        return true;
    /* An Avro block is used whole before its records are read. */
    return match->content.is_measured && !match->content.is_cut_off &&
           match->content.whole.bytes == progress->used.bytes && progress->changed_ns != 0;
}

/* A longer copy that takes over from a file which is still there counts as having just come. */
static void note_file(const cut_matching *matching, cut_file_match *match) {
    cut_file_progress *progress = &match->stream->progress;
    bool is_read = is_all_read(match);
    const cut_file_match *earlier = match->role == CUT_MATCH_GOES_ON && !is_read
                                        ? cut_match_named(matching, progress->name)
                                        : NULL;
    if (earlier && earlier->original == match)
        progress->came_at = (int64_t)matching->setup->streams->count;
    progress->name = match->file->name;
    progress->bytes = match->file->bytes;
    progress->changed_ns = is_read ? match->file->changed_ns : 0;
    progress->head = match->content.head;
    progress->fate = CUT_FILE_PRESENT;
}

static void note_copy(const cut_matching *matching, const cut_file_match *match) {
    cut_known_stream *known = match->original ? match->original->stream : match->stream;
    const cut_listed_file *file = match->file;
    CUT_ARENA_PUSH(
        matching->arena, known->progress.copies,
        (cut_known_copy){file->name, file->bytes, file->changed_ns, match->content.whole});
}

static void note_streams(const cut_matching *matching, const cut_losses *losses) {
    CUT_EACH(known, matching->streams) {
        cut_stream *stream = cut_stream_of(matching, known);
        /* A store of format 1 did not save it, and the lines that are added would not show it. */
        if (known->has_records && known->progress.is_of_format_1) stream->oldest_us = INT64_MIN;
        known->progress.copies = (cut_known_copies){0};
        if (!known->match) note_loss(matching, known, losses->of[known - matching->streams.items]);
    }
    int64_t *numbers = next_numbers(matching);
    CUT_EACH(match, matching->files) {
        if (match->role == CUT_MATCH_NEW)
            start_stream(matching, match, numbers[match - matching->files.items]);
        if (cut_match_is_read(match)) note_file(matching, match);
    }
    CUT_EACH(match, matching->files) {
        if (match->role == CUT_MATCH_COPY) note_copy(matching, match);
    }
}

static void plan_to_read_on(const cut_matching *matching, cut_file_work *out) {
    CUT_EACH(match, matching->files) {
        if (!cut_match_is_read(match) || match->stream->progress.changed_ns != 0) continue;
        cut_known_stream *known = match->stream;
        cut_stream *stream = cut_stream_of(matching, known);
        known->progress.read_at = (int64_t)matching->setup->streams->count;
        cut_file_progress_save(&known->progress, stream);
        CUT_ARENA_PUSH(matching->arena, out->tasks,
                       (cut_file_task){.file = *match->file,
                                       .stream = known->index,
                                       .first = stream->next,
                                       .end = INT64_MAX,
                                       .progress = known->progress});
    }
    CUT_EACH(known, matching->streams) {
        cut_file_progress_save(&known->progress, cut_stream_of(matching, known));
        if (known->progress.fate == CUT_FILE_REPLACED &&
            cut_node_is_snapshot(matching->setup->node))
            CUT_ARENA_PUSH(matching->arena, out->replaced, known->index);
    }
}

/* Whether a file has done more than grow since it was listed. */
static bool was_replaced(const cut_matching *matching, const cut_file_match *match) {
    const cut_listed_file *file = match->file;
    struct stat about;
    if (stat(file->path, &about) != 0 || about.st_size < file->bytes) return true;
    if (about.st_ctim.tv_sec * 1000000000 + about.st_ctim.tv_nsec == file->changed_ns ||
        match->content.head == 0)
        return false;
    cut_file_content now;
    cut_error ignored;
    return cut_read_head(matching->setup, file, &now, &ignored) == CUT_OK &&
           now.head != match->content.head;
}

/* Matching opens a file several times. If a log is truncated in between, its copy seems to be a new
 * file, and would be counted again. */
static bool is_outdated(const cut_matching *matching) {
    CUT_EACH(match, matching->files) {
        if (was_replaced(matching, match)) return true;
    }
    return false;
}

static cut_status check_losses(cut_matching *matching, cut_losses *losses, cut_error *err) {
    const cut_source_options *options = &matching->setup->options;
    cut_status status = cut_judge_losses(matching, losses, err);
    if (status == CUT_OK && !options->keeps_both) status = cut_refuse_losses(matching, losses, err);
    if (status == CUT_OK && !options->keeps_both) status = cut_refuse_backups(matching, err);
    return status == CUT_OK && options->replaced ? check_rebuild(matching, err) : status;
}

cut_status cut_plan_file_work(const cut_feed_setup *setup, const cut_listing *files,
                              cut_arena *arena, cut_file_work *out, cut_error *err) {
    bool reads_again = setup->options.replays || setup->options.retries;
    cut_matching matching;
    cut_losses losses = {0};
    cut_status status = cut_match_files(setup, files, arena, &matching, err);
    if (status == CUT_OK && !reads_again) status = check_losses(&matching, &losses, err);
    *out = (cut_file_work){.is_outdated = status != CUT_CANCELLED && is_outdated(&matching)};
    if (out->is_outdated) return CUT_OK;
    if (status != CUT_OK) return status;
    CUT_EACH(match, matching.files) {
        if (cut_match_is_read(match)) out->last_file = match->file;
    }
    if (reads_again) return plan_to_read_again(&matching, out, err);
    note_streams(&matching, &losses);
    plan_to_read_on(&matching, out);
    return CUT_OK;
}
