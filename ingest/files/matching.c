#include "ingest/files/matching.h"

#include "ingest/files/copies.h"
#include "ingest/source_change.h"

static void list_streams(cut_matching *matching) {
    const cut_streams *streams = matching->setup->streams;
    for (size_t i = 0; i < streams->count; i++) {
        const cut_stream *stream = &streams->items[i];
        if (!cut_feed_owns(matching->setup, stream) || stream->is_retired ||
            cut_stream_kind(stream) != CUT_SOURCE_FILES)
            continue;
        cut_known_stream known = {.index = i,
                                  .progress = cut_file_progress_of(streams, i, matching->arena),
                                  .has_records = stream->next > 0};
        known.partition = cut_hive_partition_of(known.progress.name, matching->arena);
        known.read_partition = cut_hive_read_partition_of(
            known.progress.name, &matching->setup->node->source, matching->arena);
        CUT_ARENA_PUSH(matching->arena, matching->streams, known);
    }
}

static void match_names(cut_matching *matching) {
    CUT_EACH(known, matching->streams) {
        if (known->progress.fate == CUT_FILE_REPLACED) continue;
        cut_file_match *match = cut_match_named(matching, known->progress.name);
        if (match && known->progress.fate == CUT_FILE_PRESENT) match->namesake = known;
        CUT_EACH(copy, known->progress.copies) {
            match = cut_match_named(matching, copy->name);
            if (!match) continue;
            match->copied = known;
            match->copy = copy;
        }
    }
}

static bool is_unchanged_namesake(const cut_file_match *match) {
    const cut_file_progress *progress = match->namesake ? &match->namesake->progress : NULL;
    return progress && progress->bytes == match->file->bytes &&
           progress->changed_ns == match->file->changed_ns;
}

static bool is_unchanged_copy(const cut_file_match *match) {
    return match->copy && match->copy->bytes == match->file->bytes &&
           match->copy->changed_ns == match->file->changed_ns;
}

static void go_on(cut_file_match *match, cut_known_stream *known) {
    match->role = CUT_MATCH_GOES_ON;
    match->stream = known;
    known->match = match;
}

/* Settles the files that need not be opened, and reads the heads of the others. */
static cut_status read_heads(cut_matching *matching, cut_error *err) {
    CUT_EACH(match, matching->files) {
        match->is_settled =
            is_unchanged_namesake(match) || (match->namesake && match->file->has_only_grown);
        if (!match->is_settled) continue;
        go_on(match, match->namesake);
        match->content.head = match->namesake->progress.head;
    }
    CUT_EACH(match, matching->files) {
        if (!match->is_settled && is_unchanged_copy(match) && match->copied->match) {
            match->is_settled = true;
            match->role = CUT_MATCH_COPY;
            match->original = match->copied->match;
            match->content = (cut_file_content){.head = match->copied->progress.head,
                                                .is_measured = true,
                                                .whole = match->copy->content};
        }
        if (match->content.head != 0) continue;
        bool is_being_packed = false;
        cut_status status = cut_read_head(matching->setup, match->file, &match->content, err);
        if (status == CUT_OK && !match->is_settled)
            status = cut_is_being_packed(matching, match, &is_being_packed, err);
        if (status != CUT_OK) return status;
        if (is_being_packed) match->role = CUT_MATCH_BEING_PACKED;
        if (match->role == CUT_MATCH_GOES_ON) match->stream->progress.head = match->content.head;
    }
    return CUT_OK;
}

/* Files can be copies, or go on from a stream, only where these are equal. */
typedef struct {
    uint64_t head;
    cut_hive_partition partition;
} likeness;

static int compare_likeness(likeness a, likeness b) {
    if (a.head != b.head) return a.head < b.head ? -1 : 1;
    return cut_hive_compare(a.partition, b.partition);
}

static likeness likeness_of_file(const cut_file_match *match) {
    return (likeness){match->content.head, match->partition};
}

static likeness likeness_of_stream(const cut_matching *matching, const cut_file_start *start) {
    const cut_known_stream *known = &matching->streams.items[start->owner];
    return (likeness){known->progress.head, known->partition};
}

static int files_by_likeness(const void *left, const void *right) {
    return compare_likeness(likeness_of_file(*(cut_file_match *const *)left),
                            likeness_of_file(*(cut_file_match *const *)right));
}

static int streams_by_likeness(const void *left, const void *right, void *matching) {
    const cut_file_start *a = left;
    const cut_file_start *b = right;
    int order = compare_likeness(likeness_of_stream(matching, a), likeness_of_stream(matching, b));
    return order != 0 ? order : cut_compare_marks(a->mark, b->mark);
}

/* What was read of each stream that a file may go on from, sorted by likeness. One with no head is
 * from a store of format 1. Each new file must be read to rule it out, so once it is known to be
 * gone it is looked for only where its records are needed again. */
static cut_file_starts list_starts(cut_matching *matching) {
    const cut_source_options *options = &matching->setup->options;
    bool needs_all = options->replays || options->retries || options->replaced;
    bool is_table = cut_node_is_snapshot(matching->setup->node);
    cut_file_starts starts = {0};
    CUT_EACH(known, matching->streams) {
        const cut_file_progress *progress = &known->progress;
        if (!known->has_records || (is_table && progress->fate == CUT_FILE_REPLACED) ||
            (progress->head == 0 && progress->fate != CUT_FILE_PRESENT && !needs_all))
            continue;
        CUT_ARENA_PUSH(matching->arena, starts,
                       (cut_file_start){progress->used, (size_t)(known - matching->streams.items)});
    }
    if (starts.count > 1)
        qsort_r(starts.items, starts.count, sizeof(cut_file_start), streams_by_likeness, matching);
    return starts;
}

/* How many of the starts come before those that are like `wanted`, or up to their end. */
static size_t count_before(const cut_matching *matching, const cut_file_starts *starts,
                           likeness wanted, bool with_alike) {
    size_t low = 0;
    for (size_t high = starts->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_likeness(likeness_of_stream(matching, &starts->items[middle]), wanted) <
            with_alike) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static cut_start_search search_among(const cut_matching *matching, const cut_file_starts *starts,
                                     likeness wanted) {
    size_t first = count_before(matching, starts, wanted, false);
    size_t count = count_before(matching, starts, wanted, true) - first;
    return (cut_start_search){.starts = count > 0 ? starts->items + first : NULL,
                              .count = count,
                              .needs_whole_records = true};
}

static cut_status search_file(const cut_matching *matching, cut_file_match *match,
                              cut_start_search search, cut_error *err) {
    return cut_find_starts(matching->setup, match->file, search, &match->content, matching->arena,
                           &match->starts, err);
}

static cut_status find_streams(const cut_matching *matching, const cut_file_starts *starts,
                               cut_file_match *match, bool measures, cut_error *err) {
    cut_start_search alike = search_among(matching, starts, likeness_of_file(match));
    alike.measures = measures;
    cut_status status = search_file(matching, match, alike, err);
    if (status == CUT_OK)
        status = search_file(matching, match,
                             search_among(matching, starts, (likeness){0, match->partition}), err);
    /* A head changes with the source's options, and as a very short file grows. */
    const cut_known_stream *namesake = match->namesake;
    if (status != CUT_OK || !namesake || !namesake->has_records ||
        namesake->progress.head == match->content.head)
        return status;
    cut_file_start own = {namesake->progress.used, (size_t)(namesake - matching->streams.items)};
    return search_file(matching, match, (cut_start_search){&own, 1, true, false}, err);
}

static bool starts_with_namesake(const cut_matching *matching, const cut_file_match *match) {
    CUT_EACH(start, match->starts) {
        if (&matching->streams.items[start->owner] == match->namesake) return true;
    }
    return false;
}

/* A table that is changed back to an earlier content is news, and must be read again. */
static bool is_earlier_version(const cut_matching *matching, const cut_file_match *match,
                               const cut_known_stream *known) {
    return cut_node_replaces(matching->setup->node) && match->namesake &&
           (known->progress.fate != CUT_FILE_PRESENT ||
            strcmp(known->progress.name, match->file->name) == 0);
}

/* Of the streams that it starts with, the longest that is taken by another file, or is not. */
static cut_known_stream *longest_stream(const cut_matching *matching, const cut_file_match *match,
                                        bool is_taken) {
    cut_known_stream *longest = NULL;
    CUT_EACH(start, match->starts) {
        cut_known_stream *known = &matching->streams.items[start->owner];
        if ((known->match != NULL) == is_taken && !is_earlier_version(matching, match, known) &&
            (!longest || start->mark.bytes > longest->progress.used.bytes))
            longest = known;
    }
    return longest;
}

/* A copy that has grown in another way than its original still shares their start. Where records
 * replace each other it does no harm to read that twice. */
static cut_status find_shared_bytes(const cut_matching *matching, cut_file_match *match,
                                    cut_error *err) {
    if (cut_node_replaces(matching->setup->node)) return CUT_OK;
    const cut_known_stream *original = longest_stream(matching, match, true);
    if (!original && match->copy) {
        cut_file_start as_copied = {match->copy->content, 0};
        cut_file_starts found = {0};
        cut_status status = cut_find_starts(matching->setup, match->file,
                                            (cut_start_search){.starts = &as_copied, .count = 1},
                                            &match->content, matching->arena, &found, err);
        if (status != CUT_OK || found.count == 0) return status;
        original = match->copied;
        match->shared_bytes = CUT_MIN(as_copied.mark.bytes, original->progress.used.bytes);
    }
    return original && original->match
               ? cut_count_common_bytes(matching->setup, match->file, original->match->file,
                                        &match->shared_bytes, err)
               : CUT_OK;
}

/* A table's rows are those of its files, so its short copy has to be read in its own right. */
static bool stays_a_copy(const cut_matching *matching, const cut_file_match *match) {
    return is_unchanged_copy(match) && !cut_node_is_snapshot(matching->setup->node);
}

/* A file has the first claim on the stream of its name, unless it is the start of another file. A
 * copy keeps a stream of its own, if it has one that its original does not take. */
static void assign_streams(const cut_matching *matching, cut_alike_files files) {
    cut_file_match **end = files.items + files.count;
    for (cut_file_match **each = files.items; each < end; each++) {
        if (!(*each)->original && starts_with_namesake(matching, *each) &&
            !(*each)->namesake->match)
            go_on(*each, (*each)->namesake);
    }
    for (cut_file_match **each = end; each-- > files.items;) {
        if ((*each)->original || (*each)->stream) continue;
        cut_known_stream *longest = longest_stream(matching, *each, false);
        if (longest) go_on(*each, longest);
    }
    for (cut_file_match **each = files.items; each < end; each++) {
        cut_file_match *match = *each;
        if (!match->original && (match->stream || !stays_a_copy(matching, match))) continue;
        if (starts_with_namesake(matching, match) && !match->namesake->match) {
            go_on(match, match->namesake);
            continue;
        }
        match->role = CUT_MATCH_COPY;
        if (match->original) continue;
        match->stream = match->copied;
        match->stream->has_copy = true;
        match->content.whole = match->copy->content;
    }
}

static void unsettle(cut_file_match *match) {
    if (match->stream) match->stream->match = NULL;
    match->role = CUT_MATCH_NEW;
    match->stream = NULL;
    match->original = NULL;
}

static cut_status match_alike(const cut_matching *matching, const cut_file_starts *starts,
                              cut_alike_files files, cut_error *err) {
    bool are_settled = true;
    for (size_t i = 0; i < files.count; i++) are_settled &= files.items[i]->is_settled;
    if (are_settled) return CUT_OK;
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < files.count; i++) {
        unsettle(files.items[i]);
        status = find_streams(matching, starts, files.items[i], files.count > 1, err);
        if (status == CUT_OK)
            status = cut_progress(matching->setup->options.observer, "comparing files", 0, -1, err);
    }
    if (status == CUT_OK) status = cut_find_originals(matching, files, err);
    if (status == CUT_OK) assign_streams(matching, files);
    return status;
}

static cut_status match_contents(cut_matching *matching, cut_error *err) {
    CUT_LIST(cut_file_match *) sorted = {0};
    CUT_EACH(match, matching->files) {
        if (match->role != CUT_MATCH_BEING_PACKED) CUT_ARENA_PUSH(matching->arena, sorted, match);
    }
    if (sorted.count == 0) return CUT_OK;
    qsort((void *)sorted.items, sorted.count, sizeof(cut_file_match *), files_by_likeness);
    cut_file_starts starts = list_starts(matching);
    cut_status status = CUT_OK;
    for (size_t first = 0, end = 0; status == CUT_OK && first < sorted.count; first = end) {
        while (end < sorted.count && files_by_likeness((const void *)&sorted.items[first],
                                                       (const void *)&sorted.items[end]) == 0)
            end++;
        status = match_alike(matching, &starts,
                             (cut_alike_files){sorted.items + first, end - first}, err);
    }
    CUT_EACH(match, matching->files) {
        if (status == CUT_OK && match->role == CUT_MATCH_NEW)
            status = find_shared_bytes(matching, match, err);
    }
    return status;
}

cut_status cut_match_files(const cut_feed_setup *setup, const cut_listing *listing,
                           cut_arena *arena, cut_matching *out, cut_error *err) {
    *out = (cut_matching){.setup = setup, .listing = listing, .arena = arena};
    CUT_EACH(file, *listing) {
        CUT_ARENA_PUSH(arena, out->files,
                       (cut_file_match){.file = file,
                                        .partition = cut_hive_partition_of(file->name, arena),
                                        .read_partition = cut_hive_read_partition_of(
                                            file->name, &setup->node->source, arena)});
    }
    list_streams(out);
    match_names(out);
    cut_status status = read_heads(out, err);
    return status == CUT_OK ? match_contents(out, err) : status;
}
