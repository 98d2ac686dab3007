#include "state/tables/merge.h"

#include "state/tables/reader.h"
#include "state/tables/repeats.h"
#include "state/tables/run_writer.h"

size_t cut_runs_to_merge(const cut_runs *runs, size_t most_runs, bool settled) {
    bool is_crowded = runs->count >= most_runs;
    if (runs->count < 2 || !(is_crowded || settled)) return 0;
    /* Reach back to the oldest run that the newer ones, together, are not dwarfed by. */
    uint64_t ratio = settled ? CUT_SETTLED_RATIO : 1;
    uint64_t newer_rows = 0;
    size_t count = is_crowded ? 2 : 0;
    for (size_t i = runs->count - 1; i > 0; i--) {
        newer_rows += runs->items[i].rows;
        if (runs->items[i - 1].rows <= ratio * newer_rows) count = runs->count - i + 1;
    }
    return count;
}

static cut_status copy_block(const cut_layout *layout, cut_block block, cut_run_writer *writer,
                             cut_error *err) {
    cut_arena arena = {0};
    if (layout->is_distinct) block = cut_block_without_repeats(layout, block, &arena);
    cut_status status = cut_run_writer_add(writer, &block, err);
    cut_arena_free(&arena);
    return status;
}

static cut_status copy_runs(cut_bucket bucket, const cut_limits *limits, cut_run_writer *writer,
                            cut_error *err) {
    if (bucket.run_count == 1 && bucket.runs[0].memtable)
        return copy_block(bucket.layout, *bucket.runs[0].memtable, writer, err);
    cut_arena arena = {0};
    cut_column_ids columns = cut_layout_columns(bucket.layout, &arena);
    cut_reader *reader = cut_reader_new(limits);
    cut_reader_start(reader, bucket, &columns, limits->history_rows);
    cut_block block = {.keys.count = 1};
    cut_status status = CUT_OK;
    while (status == CUT_OK && block.keys.count > 0) {
        status = cut_reader_next(reader, &block, err);
        if (status == CUT_OK) status = cut_run_writer_add(writer, &block, err);
    }
    cut_reader_free(reader);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_merge_runs(cut_bucket bucket, const cut_page_store *page_store,
                          const cut_limits *limits, uint64_t id, cut_run *out, cut_error *err) {
    cut_run_writer *writer = cut_run_writer_new(bucket.layout, page_store, limits);
    cut_run_writer_begin(writer, id);
    cut_status status = copy_runs(bucket, limits, writer, err);
    if (status == CUT_OK) status = cut_run_writer_finish(writer, out, err);
    if (status == CUT_OK) out->is_distinct = bucket.layout->is_distinct;
    cut_run_writer_free(writer);
    return status;
}
