#include "ingest/files/content.h"

#include "ingest/files/format.h"

#include <ctype.h>
#include <xxhash.h>

uint64_t cut_hash_head(const cut_feed_setup *setup, const cut_listed_file *file,
                       const cut_input *input) {
    cut_bytes start = cut_input_start(input);
    size_t size = start.size > 0 ? file->format->head_bytes(&setup->records->text, start) : 0;
    return XXH3_64bits(start.bytes, size) | 1;
}

static cut_status open_content(const cut_feed_setup *setup, const cut_listed_file *file,
                               cut_input **out, cut_error *err) {
    cut_status status =
        cut_input_open(file->path, cut_settings_find(&setup->uri.options, "encoding"), out, err);
    if (status == CUT_OK) cut_input_follow(*out);
    return status;
}

static bool is_blank(cut_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (!isspace((unsigned char)text.bytes[i])) return false;
    }
    return text.size < CUT_INPUT_START_BYTES;
}

cut_status cut_read_head(const cut_feed_setup *setup, const cut_listed_file *file,
                         cut_file_content *out, cut_error *err) {
    cut_input *input = NULL;
    cut_bytes start = {0};
    cut_status status = open_content(setup, file, &input, err);
    if (status == CUT_OK) status = cut_input_peek(input, CUT_INPUT_START_BYTES, &start, err);
    if (status == CUT_OK) {
        bool has_no_text = is_blank(start);
        cut_input_use(input, start.size);
        *out = (cut_file_content){.head = cut_hash_head(setup, file, input),
                                  .is_cut_off = cut_input_is_cut_off(input),
                                  .is_blank = has_no_text,
                                  .is_measured = start.size < CUT_INPUT_START_BYTES,
                                  .whole = cut_input_used(input)};
    }
    cut_input_free(input);
    return status;
}

int cut_compare_marks(cut_input_mark a, cut_input_mark b) {
    if (a.bytes != b.bytes) return a.bytes < b.bytes ? -1 : 1;
    return (a.hash > b.hash) - (a.hash < b.hash);
}

typedef struct {
    cut_input *input;
    char last;      /* The last byte that was passed. */
    cut_bytes rest; /* Some of those after it; none at the end. */
} walk;

static cut_status walk_to(walk *at, uint64_t bytes, cut_error *err) {
    for (;;) {
        cut_status status = cut_input_peek(at->input, 1, &at->rest, err);
        size_t size = CUT_MIN(bytes - cut_input_used_bytes(at->input), at->rest.size);
        if (status != CUT_OK || size == 0) return status;
        at->last = at->rest.bytes[size - 1];
        cut_input_use(at->input, size);
    }
}

/* A last line that had no ending may have grown. */
static bool is_between_records(const walk *at, const cut_file_format *format) {
    return !format->record_ends || at->rest.size == 0 || cut_ends_line(at->last) ||
           cut_ends_line(at->rest.bytes[0]) || (at->last && strchr(format->record_ends, at->last));
}

/* The index of the first start that does not come before the mark. */
static size_t first_from(cut_start_search search, size_t low, cut_input_mark mark) {
    for (size_t high = search.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (cut_compare_marks(search.starts[middle].mark, mark) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

cut_status cut_find_starts(const cut_feed_setup *setup, const cut_listed_file *file,
                           cut_start_search search, cut_file_content *content, cut_arena *arena,
                           cut_file_starts *found, cut_error *err) {
    bool measures = search.measures && !content->is_measured;
    if (search.count == 0 && !measures) return CUT_OK;
    walk at = {.last = '\n', .rest.size = 1};
    cut_status status = open_content(setup, file, &at.input, err);
    for (size_t i = 0; status == CUT_OK && i < search.count && at.rest.size > 0;) {
        status = walk_to(&at, search.starts[i].mark.bytes, err);
        cut_input_mark here = cut_input_used(at.input);
        bool may_end_here = !search.needs_whole_records || is_between_records(&at, file->format);
        for (i = first_from(search, i, here); may_end_here && i < search.count &&
                                              cut_compare_marks(search.starts[i].mark, here) == 0;
             i++)
            CUT_ARENA_PUSH(arena, *found, search.starts[i]);
        i = first_from(search, i, (cut_input_mark){here.bytes + 1, 0});
    }
    if (status == CUT_OK && measures) status = walk_to(&at, UINT64_MAX, err);
    if (status == CUT_OK && at.rest.size == 0 && !content->is_measured)
        *content = (cut_file_content){.head = content->head,
                                      .is_cut_off = cut_input_is_cut_off(at.input),
                                      .is_measured = true,
                                      .whole = cut_input_used(at.input)};
    cut_input_free(at.input);
    return status;
}

static size_t common_size(cut_bytes a, cut_bytes b) {
    size_t size = CUT_MIN(a.size, b.size);
    if (memcmp(a.bytes, b.bytes, size) == 0) return size;
    size_t common = 0;
    while (a.bytes[common] == b.bytes[common]) common++;
    return common;
}

typedef struct {
    uint64_t common_bytes;
    bool are_equal;
} comparison;

static cut_status compare_files(const cut_feed_setup *setup, const cut_listed_file *first,
                                const cut_listed_file *second, comparison *out, cut_error *err) {
    cut_input *inputs[2] = {0};
    cut_status status = open_content(setup, first, &inputs[0], err);
    if (status == CUT_OK) status = open_content(setup, second, &inputs[1], err);
    *out = (comparison){0};
    for (size_t size = 1; status == CUT_OK && size > 0; out->common_bytes += size) {
        cut_bytes bytes[2] = {0};
        status = cut_input_peek(inputs[0], 1, &bytes[0], err);
        if (status == CUT_OK) status = cut_input_peek(inputs[1], 1, &bytes[1], err);
        size = status == CUT_OK ? common_size(bytes[0], bytes[1]) : 0;
        out->are_equal = status == CUT_OK && bytes[0].size == 0 && bytes[1].size == 0;
        cut_input_use(inputs[0], size);
        cut_input_use(inputs[1], size);
    }
    cut_input_free(inputs[0]);
    cut_input_free(inputs[1]);
    return status;
}

cut_status cut_count_common_bytes(const cut_feed_setup *setup, const cut_listed_file *first,
                                  const cut_listed_file *second, uint64_t *out, cut_error *err) {
    comparison found;
    cut_status status = compare_files(setup, first, second, &found, err);
    *out = found.common_bytes;
    return status;
}

bool cut_have_same_bytes(const cut_listed_file *first, const cut_listed_file *second) {
    comparison found;
    return compare_files(&(cut_feed_setup){0}, first, second, &found, &(cut_error){0}) == CUT_OK &&
           found.are_equal;
}
