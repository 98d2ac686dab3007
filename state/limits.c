#include "state/limits.h"

#include "base/cores.h"
#include "base/memory.h"
#include "base/number_text.h"

#include <string.h>

#define NAMED(field)                                                                               \
    { #field, offsetof(cut_limits, field) }
static const struct {
    const char *name;
    size_t offset;
} fields[] = {
    NAMED(threads),       NAMED(source_rows), NAMED(commit_ms),   NAMED(flush_bytes),
    NAMED(tail_rows),     NAMED(merge_runs),  NAMED(page_rows),   NAMED(history_rows),
    NAMED(chunk_rows),    NAMED(fanout),      NAMED(batch_rows),  NAMED(block_rows),
    NAMED(segment_bytes), NAMED(sort_bytes),  NAMED(spill_bytes), NAMED(lookup_bytes),
    NAMED(follow_ms),     NAMED(request_ms),  NAMED(timer_cuts),  NAMED(light_rows),
    NAMED(heavy_lookups),
};

static bool override(cut_limits *limits, char *setting) {
    const char *name = strsep(&setting, "=");
    int64_t value = 0;
    if (!setting || !cut_int_parse(setting, strlen(setting), &value) || value < 0) return false;
    for (size_t i = 0; i < CUT_COUNT_OF(fields); i++) {
        if (strcmp(name, fields[i].name) != 0) continue;
        *(size_t *)((char *)limits + fields[i].offset) = (size_t)value;
        return true;
    }
    return false;
}

static cut_status override_for_tests(cut_limits *limits, cut_error *err) {
    const char *text = getenv("CUTLINE_TEST_LIMITS");
    if (!text || !*text) return CUT_OK;
    char *copy = cut_copy_text(text);
    bool is_sound = true;
    for (char *rest = copy; is_sound && rest;) is_sound = override(limits, strsep(&rest, ","));
    free(copy);
    return is_sound ? CUT_OK
                    : CUT_FAIL(err, CUT_BAD_REQUEST,
                               "CUTLINE_TEST_LIMITS=%s cannot be read; unset it", text);
}

cut_status cut_limits_from_budget(size_t memory_bytes, cut_limits *out, cut_error *err) {
    if (memory_bytes == 0) memory_bytes = CUT_DEFAULT_MEMORY_BYTES;
    if (memory_bytes < CUT_SMALLEST_MEMORY_BYTES) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the memory budget is too small; give at least %zuMiB",
                        CUT_SMALLEST_MEMORY_BYTES >> 20);
    }
    /* The program, its libraries and the gaps in its heap take this much, whatever the work. */
    size_t usable = memory_bytes - ((size_t)36 << 20);
    size_t cores = cut_usable_cores();
    size_t threads = CUT_MIN(cores, memory_bytes / CUT_SMALLEST_MEMORY_BYTES);
    size_t sort_bytes = usable / threads / 16;
    *out = (cut_limits){
        .budget_bytes = memory_bytes,
        .threads = threads,
        .cache_bytes = usable / 16,
        .source_bytes = usable / 4,
        .source_rows = 32768,
        .commit_ms = 5000,
        .follow_ms = 500,
        /* What spill_bytes has no room for waits in a file, which costs less than a merge. */
        .flush_bytes = usable / 2,
        .tail_rows = 20000,
        /* A merge holds a few copies of a page from each of up to twice this many runs. */
        .merge_runs = CUT_MIN(usable / threads / ((size_t)8 << 20), 12),
        .page_rows = 4096,
        .page_bytes = CUT_MIN(sort_bytes / 16, (size_t)512 << 10),
        .history_rows = 2048,
        .chunk_rows = 512,
        .fanout = 32,
        .batch_rows = 2048,
        .block_rows = CUT_MIN(sort_bytes / 128, 65536),
        .block_bytes = CUT_MIN(sort_bytes / 2, (size_t)8 << 20),
        .segment_bytes = CUT_MIN(sort_bytes / 2, (size_t)4 << 20),
        .sort_bytes = sort_bytes,
        .spill_bytes = usable / 3,
        .lookup_bytes = usable / 12,
        .timer_cuts = 1024,
        .request_ms = 10000,
        .light_rows = CUT_MIN(sort_bytes / 64, 65536),
        .heavy_lookups = 2 * threads,
    };
    return override_for_tests(out, err);
}

cut_status cut_service_limits_from_budget(size_t memory_bytes, size_t stores, size_t sources,
                                          cut_service_limits *out, cut_error *err) {
    enum { SMALLEST_SOURCE_BYTES = 4 << 20, MOST_GENERATIONS = 8, MOST_PAGE_ROWS = 1024 };
    if (memory_bytes == 0) memory_bytes = CUT_DEFAULT_MEMORY_BYTES;
    if (memory_bytes < 4 * CUT_SMALLEST_MEMORY_BYTES)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the memory budget is too small for a service; give at least %zuMiB",
                        4 * CUT_SMALLEST_MEMORY_BYTES >> 20);
    out->cache_bytes = memory_bytes / 4 / stores;
    out->message_bytes = memory_bytes / 8;
    out->light_lookups = memory_bytes / ((size_t)32 << 20);
    size_t reading_bytes = CUT_MAX(memory_bytes / 4 / stores, CUT_SMALLEST_MEMORY_BYTES);
    cut_status status = cut_limits_from_budget(memory_bytes / 2, &out->writing, err);
    if (status == CUT_OK) status = cut_limits_from_budget(reading_bytes, &out->reading, err);
    out->writing.source_bytes =
        CUT_MAX(out->writing.source_bytes / CUT_MAX(sources, 1) / stores, SMALLEST_SOURCE_BYTES);
    /* A service keeps its whole tail in memory. At 0, even an empty tail would start a flush. */
    out->writing.flush_bytes = CUT_MAX(out->writing.flush_bytes / (4 * stores), 1);
    out->writing.spill_bytes /= stores;
    /* A lookup reads a page of each generation. */
    out->writing.page_rows = CUT_MIN(out->writing.page_rows, MOST_PAGE_ROWS);
    out->writing.merge_runs = CUT_MIN(out->writing.merge_runs, MOST_GENERATIONS);
    return status;
}
