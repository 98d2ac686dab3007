#include "ingest/files/copies.h"

#include "ingest/files/file_names.h"

static int preference(const cut_file_match *match) {
    bool was_read = match->namesake && match->namesake->has_records;
    return 2 * !match->content.is_cut_off + was_read;
}

/* Of equal files, the one to read comes last. */
static int shortest_first(const void *left, const void *right) {
    const cut_file_match *a = *(cut_file_match *const *)left;
    const cut_file_match *b = *(cut_file_match *const *)right;
    int order = cut_compare_marks(a->content.whole, b->content.whole);
    if (order == 0) order = preference(a) - preference(b);
    return order != 0 ? order : strcmp(b->file->name, a->file->name);
}

/* A hash only finds the candidate. */
static cut_status take_if_copy(const cut_matching *matching, cut_file_match *candidate,
                               cut_file_match *original, cut_error *err) {
    if (candidate->original) return CUT_OK;
    uint64_t common = 0;
    cut_status status =
        cut_count_common_bytes(matching->setup, candidate->file, original->file, &common, err);
    if (status == CUT_OK && common >= candidate->content.whole.bytes)
        candidate->original = original;
    return status;
}

cut_status cut_find_originals(const cut_matching *matching, cut_alike_files files, cut_error *err) {
    if (files.count < 2) return CUT_OK;
    qsort((void *)files.items, files.count, sizeof(cut_file_match *), shortest_first);
    cut_file_start *wholes = CUT_ARRAY(matching->arena, cut_file_start, files.count);
    for (size_t i = 0; i < files.count; i++)
        wholes[i] = (cut_file_start){files.items[i]->content.whole, i};
    cut_status status = CUT_OK;
    for (size_t i = files.count - 1; status == CUT_OK && i > 0; i--) {
        cut_file_match *longer = files.items[i];
        if (longer->original) continue;
        cut_file_starts found = {0};
        status = cut_find_starts(matching->setup, longer->file,
                                 (cut_start_search){.starts = wholes, .count = i}, &longer->content,
                                 matching->arena, &found, err);
        CUT_EACH(start, found) {
            if (status == CUT_OK)
                status = take_if_copy(matching, files.items[start->owner], longer, err);
        }
    }
    return status;
}

cut_status cut_is_being_packed(const cut_matching *matching, const cut_file_match *match, bool *out,
                               cut_error *err) {
    const char *name = match->file->name;
    const cut_file_match *plain =
        cut_match_named(matching, cut_arena_copy(matching->arena, name, cut_without_packing(name)));
    bool is_too_short_to_tell = match->file->bytes < 2;
    *out = plain && plain != match && is_too_short_to_tell;
    if (!plain || plain == match || !match->content.is_cut_off || !match->content.is_measured)
        return CUT_OK;
    uint64_t common = 0;
    cut_status status =
        cut_count_common_bytes(matching->setup, match->file, plain->file, &common, err);
    *out = common >= match->content.whole.bytes;
    return status;
}
