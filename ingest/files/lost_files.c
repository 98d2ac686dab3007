#include "ingest/files/lost_files.h"

#include "ingest/files/overwrite.h"

#include <unistd.h>

static cut_loss *loss_of(const cut_matching *matching, const cut_losses *losses,
                         const cut_known_stream *known) {
    return &losses->of[known - matching->streams.items];
}

static bool is_just_lost(const cut_known_stream *known) {
    return cut_stream_is_lost(known) && known->progress.fate == CUT_FILE_PRESENT;
}

static bool is_any_continued(const cut_matching *matching) {
    CUT_EACH(known, matching->streams) {
        if (known->has_records && known->match) return true;
    }
    return false;
}

/* A folder may be moved and lose its oldest file in one go. A store of format 1 may have changed
 * its source long ago. */
static bool is_of_other_source(const cut_matching *matching, const cut_known_stream *known,
                               bool is_any_continued) {
    const cut_feed_setup *setup = matching->setup;
    const char *name = known->progress.name;
    if (cut_source_would_list(setup, name, matching->arena)) return false;
    return !is_any_continued ||
           (known->progress.head != 0 &&
            access(cut_path_within(setup->plan->folder, name, matching->arena), F_OK) == 0);
}

/* A name that rotation gave it, such as log.csv.3, passes from one file to the next. */
static bool is_rewritten(const cut_matching *matching, const cut_known_stream *known) {
    const cut_file_match *match = cut_match_named(matching, known->progress.name);
    return match && match->namesake == known && match->role == CUT_MATCH_NEW && !known->has_copy &&
           strcmp(cut_stream_of(matching, known)->name, known->progress.name) == 0;
}

/* A store of format 1 has a stream for each version of a file, and does not mark the earlier ones.
 */
static bool has_later_version(const cut_matching *matching, const cut_known_stream *known) {
    if (cut_match_named(matching, known->progress.name)) return true;
    for (const cut_known_stream *later = known + 1;
         known->progress.head == 0 && later < matching->streams.items + matching->streams.count;
         later++) {
        if (strcmp(later->progress.name, known->progress.name) == 0) return true;
    }
    return false;
}

static bool is_emptied(const cut_matching *matching, const cut_known_stream *known) {
    const cut_file_match *match = cut_match_named(matching, known->progress.name);
    return cut_node_is_snapshot(matching->setup->node) && match && match->content.is_blank &&
           !match->content.is_cut_off;
}

static cut_loss judge_by_name(const cut_matching *matching, const cut_known_stream *known,
                              bool is_any_continued) {
    if (!is_just_lost(known)) return CUT_LOSS_NONE;
    if (is_of_other_source(matching, known, is_any_continued)) return CUT_LOSS_OTHER_SOURCE;
    if (is_emptied(matching, known)) return CUT_LOSS_EMPTIED;
    if (cut_node_replaces(matching->setup->node))
        return has_later_version(matching, known) ? CUT_LOSS_REPLACED : CUT_LOSS_NONE;
    return is_rewritten(matching, known) ? CUT_LOSS_REWRITTEN : CUT_LOSS_NONE;
}

/* Whether a table, or the partition of it that `within` gives, was written again under new names.
 * Files that each bring a few changes, and are deleted once read, look much the same. They are told
 * apart by their size, or by the user's having kept one before. */
static bool is_written_again(const cut_matching *matching, const cut_hive_partition *within) {
    int64_t old_bytes = 0;
    int64_t new_bytes = 0;
    CUT_EACH(known, matching->streams) {
        if (known->progress.fate == CUT_FILE_KEPT) return false;
        if (!known->has_records || (within && cut_hive_are_apart(*within, known->partition)))
            continue;
        if (known->match) return false;
        if (is_just_lost(known)) old_bytes += known->progress.bytes;
    }
    CUT_EACH(match, matching->files) {
        if (match->role == CUT_MATCH_NEW &&
            !(within && cut_hive_are_apart(*within, match->partition)))
            new_bytes += match->file->bytes;
    }
    return 2 * new_bytes >= old_bytes;
}

static void judge_table(const cut_matching *matching, cut_losses *losses) {
    bool is_all_written_again = is_written_again(matching, NULL);
    CUT_EACH(known, matching->streams) {
        cut_loss *loss = loss_of(matching, losses, known);
        if (!is_just_lost(known) || *loss != CUT_LOSS_NONE) continue;
        bool is_replaced = is_all_written_again || is_written_again(matching, &known->partition);
        *loss = is_replaced ? CUT_LOSS_REPLACED : CUT_LOSS_REMOVED;
    }
}

static cut_status judge_overwrites(const cut_matching *matching, cut_losses *losses,
                                   cut_error *err) {
    cut_gone_files gone = {0};
    CUT_EACH(known, matching->streams) {
        if (!cut_stream_is_lost(known) || known->progress.fate > CUT_FILE_GONE ||
            *loss_of(matching, losses, known) != CUT_LOSS_NONE)
            continue;
        cut_gone_file *file = CUT_ARRAY(matching->arena, cut_gone_file, 1);
        *file =
            (cut_gone_file){.stream = known, .overlap.gone = cut_dates_of_stream(matching, known)};
        CUT_ARENA_PUSH(matching->arena, gone, file);
    }
    cut_status status = cut_find_overwrites(matching, &gone, &losses->overwriters, err);
    CUT_EACH(file, gone) {
        if ((*file)->is_covered) *loss_of(matching, losses, (*file)->stream) = CUT_LOSS_OVERWRITTEN;
    }
    return status;
}

cut_status cut_judge_losses(const cut_matching *matching, cut_losses *out, cut_error *err) {
    *out = (cut_losses){.of = CUT_ARRAY(matching->arena, cut_loss, matching->streams.count)};
    bool is_continued = is_any_continued(matching);
    CUT_EACH(known, matching->streams)
        *loss_of(matching, out, known) = judge_by_name(matching, known, is_continued);
    if (!cut_node_is_snapshot(matching->setup->node)) return judge_overwrites(matching, out, err);
    judge_table(matching, out);
    return CUT_OK;
}

static cut_some_names names_with(const cut_matching *matching, const cut_losses *losses,
                                 cut_loss loss) {
    cut_some_names names = {0};
    CUT_EACH(known, matching->streams) {
        if (*loss_of(matching, losses, known) == loss)
            cut_some_names_add(&names, known->progress.name);
    }
    return names;
}

static cut_status refuse_emptied(const cut_feed_setup *setup, const char *name, cut_error *err) {
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s had rows and is now empty, as after a dump that failed; write it again. If "
                    "the table truly has no rows, leave the header in a CSV file or [] in a JSON "
                    "one, or drop the old rows with --rebuild %s",
                    name, setup->node->name);
}

cut_status cut_refuse_losses(const cut_matching *matching, const cut_losses *losses,
                             cut_error *err) {
    const cut_feed_setup *setup = matching->setup;
    cut_some_names names = names_with(matching, losses, CUT_LOSS_OTHER_SOURCE);
    if (names.count > 0) return cut_refuse_new_source(setup, &names, err);
    names = names_with(matching, losses, CUT_LOSS_OVERWRITTEN);
    if (names.count > 0) return cut_refuse_overwrite(setup, &names, &losses->overwriters, err);
    names = names_with(matching, losses, CUT_LOSS_REMOVED);
    if (names.count > 0) return cut_refuse_removal(setup, &names, err);
    names = names_with(matching, losses, CUT_LOSS_EMPTIED);
    if (names.count > 0) return refuse_emptied(setup, names.first[0], err);
    names = names_with(matching, losses, CUT_LOSS_REWRITTEN);
    if (names.count == 0) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_DATA,
        "%s was rewritten since it was read, or its last line has grown, and reading it "
        "again may count its records twice; restore it and append to it, or read the "
        "node afresh with --rebuild %s, or count both old and new with --keep-both %s. "
        "If it was rotated, give a glob that finds the old file too",
        cut_match_named(matching, names.first[0])->file->path, setup->node->name,
        setup->node->name);
}

/* A shorter file that has only later dates is the next of a series, and not a correction. */
static cut_status is_rotated(const cut_matching *matching, const cut_known_stream *known, bool *out,
                             cut_error *err) {
    const cut_file_match *match = cut_match_named(matching, known->progress.name);
    cut_date_span old_dates = cut_dates_of_stream(matching, known);
    *out = old_dates.newest_us > INT64_MIN && match->file->bytes < known->progress.bytes;
    if (!*out) return CUT_OK;
    cut_date_span dates;
    cut_status status =
        cut_compare_with_gone(matching, match, 0, &(cut_gone_files){0}, &dates, err);
    *out = dates.oldest_us > old_dates.newest_us;
    return status;
}

/* The earlier versions of a file are history where they give a row's values at earlier cuts. */
static bool keeps_versions(const cut_node *node) {
    return !cut_node_is_snapshot(node) &&
           (node->role != CUT_PARENT || node->version_key != CUT_NO_COLUMN);
}

cut_status cut_refuse_lost_history(const cut_matching *matching, const cut_losses *losses,
                                   cut_error *err) {
    const cut_node *node = matching->setup->node;
    bool is_overwritten = losses->overwriters.count > 0;
    CUT_EACH(known, matching->streams) {
        if (!cut_stream_is_lost(known)) continue;
        cut_loss loss = *loss_of(matching, losses, known);
        bool is_history = loss == CUT_LOSS_NONE;
        if (known->progress.fate == CUT_FILE_REPLACED)
            is_history = keeps_versions(node) && !is_overwritten;
        cut_status status =
            loss == CUT_LOSS_REWRITTEN ? is_rotated(matching, known, &is_history, err) : CUT_OK;
        if (status != CUT_OK) return status;
        if (!is_history) continue;
        const char *name = cut_stream_of(matching, known)->name;
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s%s, which was read before, is gone; put it back or, to go on without "
                        "it, rename the node",
                        cut_match_named(matching, name) ? "an earlier " : "", name);
    }
    return CUT_OK;
}
