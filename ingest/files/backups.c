#include "ingest/files/backups.h"

#include "ingest/files/overlap.h"

/* The new file, if there is one, under a name that this stream's file has left. */
static const cut_file_match *successor_of(const cut_matching *matching,
                                          const cut_known_stream *known) {
    if (!known->has_records || !known->match) return NULL;
    const char *names[] = {known->progress.name, cut_stream_of(matching, known)->name};
    for (size_t i = 0; i < CUT_COUNT_OF(names); i++) {
        const cut_file_match *match = cut_match_named(matching, names[i]);
        if (match && match->role == CUT_MATCH_NEW && match->shared_bytes == 0) return match;
    }
    return NULL;
}

static cut_status starts_alike(const cut_matching *matching, const cut_file_match *a,
                               const cut_file_match *b, bool *out, cut_error *err) {
    uint64_t hashes[2] = {0};
    cut_status status = cut_hash_first_record(matching, a, &hashes[0], err);
    if (status == CUT_OK && hashes[0] != 0)
        status = cut_hash_first_record(matching, b, &hashes[1], err);
    *out = hashes[0] != 0 && hashes[0] == hashes[1];
    return status;
}

/* For an edit of the very first record. A log's next file may repeat a record by chance, or have a
 * few late ones, but hardly both. */
static cut_status ends_alike(const cut_matching *matching, const cut_file_match *match,
                             cut_known_stream *known, bool *out, cut_error *err) {
    if (cut_node_event_time(matching->setup->node) == CUT_NO_COLUMN) return CUT_OK;
    cut_date_span old = cut_dates_of_stream(matching, known);
    cut_gone_file *moved = &(cut_gone_file){.stream = known, .overlap.gone = old};
    cut_date_span dates;
    cut_status status =
        cut_compare_with_gone(matching, match, 0, &(cut_gone_files){&moved, 1, 1}, &dates, err);
    *out = moved->has_repeated_last_record && dates.oldest_us < old.newest_us;
    return status;
}

static cut_status check_successor(const cut_matching *matching, const cut_file_match *match,
                                  cut_known_stream *known, cut_error *err) {
    bool repeats = false;
    cut_status status = starts_alike(matching, match, known->match, &repeats, err);
    if (status == CUT_OK && !repeats) status = ends_alike(matching, match, known, &repeats, err);
    if (status != CUT_OK || !repeats) return status;
    const char *node = matching->setup->node->name;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s repeats records of %s, which holds what was read under its name. If that "
                    "is a backup, move it out of the source, and then read the node afresh with "
                    "--rebuild %s; if both files count in full, add --keep-both %s",
                    match->file->name, known->match->file->name, node, node);
}

cut_status cut_refuse_backups(const cut_matching *matching, cut_error *err) {
    const cut_node *node = matching->setup->node;
    if (cut_node_replaces(node) || cut_node_drops_repeats(node)) return CUT_OK;
    /* Every rotated log once had the same name, and only the latest of them matters. */
    bool *is_checked = CUT_ZEROED(matching->arena, bool, matching->files.count);
    cut_status status = CUT_OK;
    for (size_t i = matching->streams.count; status == CUT_OK && i-- > 0;) {
        const cut_file_match *match = successor_of(matching, &matching->streams.items[i]);
        if (!match || is_checked[match - matching->files.items]) continue;
        is_checked[match - matching->files.items] = true;
        status = check_successor(matching, match, &matching->streams.items[i], err);
    }
    return status;
}
