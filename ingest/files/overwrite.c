#include "ingest/files/overwrite.h"

typedef struct {
    const cut_matching *matching;
    const cut_gone_files *gone;
    bool is_dated;
    int64_t last_read_at;    /* The greatest of the streams' read_at. */
    cut_gone_files suspects; /* Those that the file in hand may cover. */
    cut_some_names *others;
} search;

static bool is_just_gone(const cut_gone_file *file) {
    return file->stream->progress.fate == CUT_FILE_PRESENT;
}

static bool has_unread_bytes(const cut_file_match *match) {
    const cut_file_progress *progress = &match->stream->progress;
    if (match->content.is_measured) return match->content.whole.bytes > progress->used.bytes;
    return match->file->bytes != progress->bytes || match->file->changed_ns != progress->changed_ns;
}

static bool is_new(const cut_file_match *match) {
    return match->role == CUT_MATCH_NEW ||
           (match->role == CUT_MATCH_GOES_ON && !match->stream->has_records);
}

/* Whether a file that is already stored may have been written to take the gone one's place. Where
 * dates cannot tell that from the next file of a series, only the latest files are suspected. */
static bool may_have_replaced(const search *at, const cut_known_stream *stored,
                              const cut_gone_file *gone) {
    if (!is_just_gone(gone) || stored->progress.came_at < gone->stream->progress.read_at)
        return false;
    bool is_latest = stored->progress.read_at == at->last_read_at;
    if (!at->is_dated) return is_latest;
    cut_date_span old = gone->overlap.gone;
    cut_date_span dates = cut_dates_of_stream(at->matching, stored);
    if (!cut_date_spans_meet(old, dates)) return false;
    return old.oldest_us == old.newest_us ? is_latest : dates.oldest_us < old.newest_us;
}

/* A file that was renamed and has grown may be the first of several that were run together. */
static bool may_hold_in_unread(const search *at, const cut_file_match *match,
                               const cut_gone_file *gone) {
    if (!at->is_dated && !is_just_gone(gone)) return false;
    if (is_new(match)) return true;
    return has_unread_bytes(match) && (is_just_gone(gone) || match->stream != match->namesake);
}

static cut_status compare(search *at, const cut_file_match *match, cut_error *err) {
    bool has_stored = !is_new(match);
    bool reads_stored = false;
    at->suspects.count = 0;
    CUT_EACH(each, *at->gone) {
        if ((*each)->is_covered) continue;
        bool is_in_stored = has_stored && may_have_replaced(at, match->stream, *each);
        if ((!is_in_stored && !may_hold_in_unread(at, match, *each)) ||
            cut_hive_are_apart(match->read_partition, (*each)->stream->read_partition))
            continue;
        reads_stored |= is_in_stored;
        CUT_PUSH(at->suspects, *each);
    }
    if (at->suspects.count == 0) return CUT_OK;
    int64_t first =
        has_stored && !reads_stored ? cut_stream_of(at->matching, match->stream)->next : 0;
    cut_date_span dates;
    cut_status status =
        cut_compare_with_gone(at->matching, match, first, &at->suspects, &dates, err);
    bool covers = false;
    CUT_EACH(each, at->suspects) covers |= (*each)->is_covered;
    if (covers) cut_some_names_add(at->others, match->file->name);
    return status;
}

/* With no dates to go by, rotation is known by its leaving some of the earlier files. */
static void find_whole_overwrite(const search *at, cut_gone_file *gone) {
    const cut_file_match *first_new = NULL;
    CUT_EACH(match, at->matching->files) {
        if (!cut_match_is_read(match) ||
            cut_hive_are_apart(match->read_partition, gone->stream->read_partition))
            continue;
        if (!is_new(match)) return;
        if (!first_new) first_new = match;
    }
    gone->is_covered = first_new != NULL;
    if (first_new && at->others->count == 0) cut_some_names_add(at->others, first_new->file->name);
}

/* An overwrite need not bring back every date, so it takes all the files that went with a covered
 * one. Of those in a store of format 1, it is not known when they went. */
static void add_those_that_went_along(const cut_gone_files *gone) {
    int64_t since = INT64_MAX;
    CUT_EACH(each, *gone) {
        if ((*each)->is_covered)
            since = CUT_MIN(since, is_just_gone(*each) ? INT64_MAX - 1
                                                       : (*each)->stream->progress.read_at);
    }
    CUT_EACH(each, *gone) {
        const cut_file_progress *progress = &(*each)->stream->progress;
        if (progress->head != 0)
            (*each)->is_covered |=
                is_just_gone(*each) ? since < INT64_MAX : progress->read_at == since;
    }
}

cut_status cut_find_overwrites(const cut_matching *matching, const cut_gone_files *gone,
                               cut_some_names *others, cut_error *err) {
    search at = {.matching = matching,
                 .gone = gone,
                 .is_dated = cut_node_event_time(matching->setup->node) != CUT_NO_COLUMN,
                 .others = others};
    bool is_any_just_gone = false;
    CUT_EACH(each, *gone) is_any_just_gone |= is_just_gone(*each);
    CUT_EACH(known, matching->streams) {
        if (known->match) at.last_read_at = CUT_MAX(at.last_read_at, known->progress.read_at);
    }
    CUT_EACH(each, *gone) {
        if (!at.is_dated) find_whole_overwrite(&at, *each);
    }
    cut_status status = CUT_OK;
    CUT_EACH(match, matching->files) {
        if (status != CUT_OK || !cut_match_is_read(match)) continue;
        if (is_any_just_gone || is_new(match) || match->stream != match->namesake)
            status = compare(&at, match, err);
    }
    free(at.suspects.items);
    add_those_that_went_along(gone);
    return status;
}
