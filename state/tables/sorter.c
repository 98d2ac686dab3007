#include "state/tables/sorter.h"

#include "base/builder.h"
#include "state/tables/merge.h"
#include "state/tables/packing.h"
#include "state/tables/sort.h"

struct cut_sorter {
    const cut_layout *layout;
    const cut_limits *limits;
    bool in_order;
    cut_builder rows;
    CUT_LIST(cut_blob) blobs; /* Where the strings of rows that came packed lie. */
    size_t blob_bytes;
    cut_packed *packed; /* Room for one blob's columns. */
    cut_arena arena;
    cut_block block;
    cut_run memtable;
    cut_spill_page_store spilled;
    cut_page_store page_store;
    cut_runs runs;
};

cut_sorter *cut_sorter_new(const cut_layout *layout, bool in_order, cut_spill *spill,
                           const cut_limits *limits) {
    cut_sorter *sorter = cut_alloc(1, sizeof *sorter);
    *sorter = (cut_sorter){
        .layout = layout, .limits = limits, .in_order = in_order, .spilled.spill = spill};
    sorter->page_store = cut_spill_page_store_interface(&sorter->spilled);
    cut_layout_add_loose_columns(layout, &sorter->rows);
    sorter->packed = cut_alloc(sorter->rows.batch.width, sizeof(cut_packed));
    return sorter;
}

static void forget_rows(cut_sorter *sorter) {
    CUT_EACH(blob, sorter->blobs) cut_blob_release(blob);
    sorter->blobs.count = sorter->blob_bytes = 0;
    cut_builder_clear(&sorter->rows);
    cut_arena_reset(&sorter->arena);
}

void cut_sorter_clear(cut_sorter *sorter) {
    forget_rows(sorter);
    cut_runs_free(&sorter->runs);
    cut_spill_page_store_clear(&sorter->spilled);
}

static cut_bucket sort_in_memory(cut_sorter *sorter) {
    cut_batch rows = cut_builder_view(&sorter->rows, &sorter->arena);
    if (sorter->in_order) {
        size_t width = sorter->layout->shape.width;
        sorter->block = cut_group_keys(&rows.columns[width + 1], &rows.columns[width], rows.rows,
                                       &sorter->arena);
        sorter->block.rows = (cut_batch){rows.rows, width, rows.columns};
    } else {
        sorter->block = cut_sort_rows(sorter->layout, &rows, &sorter->arena);
    }
    sorter->memtable = (cut_run){.rows = rows.rows, .memtable = &sorter->block};
    return (cut_bucket){sorter->layout, &sorter->page_store, &sorter->memtable, rows.rows > 0};
}

/* A reader holds a page of each run, so their number is kept small. */
static cut_status merge_if_crowded(cut_sorter *sorter, cut_error *err) {
    cut_runs *runs = &sorter->runs;
    size_t count = cut_runs_to_merge(runs, sorter->limits->merge_runs, false);
    if (count == 0) return CUT_OK;
    cut_bucket newest = {sorter->layout, &sorter->page_store, runs->items + runs->count - count,
                         count};
    cut_run merged;
    cut_status status = cut_merge_runs(newest, &sorter->page_store, sorter->limits,
                                       sorter->spilled.runs.count, &merged, err);
    if (status != CUT_OK) return status;
    for (; count > 0; count--) {
        cut_run *run = &runs->items[--runs->count];
        cut_spill_page_store_drop(&sorter->spilled, run->id);
        free(run->pages.items);
    }
    CUT_PUSH(*runs, merged);
    return CUT_OK;
}

static cut_status write_run(cut_sorter *sorter, cut_error *err) {
    if (sorter->rows.batch.rows == 0) return CUT_OK;
    cut_run run;
    cut_status status = cut_merge_runs(sort_in_memory(sorter), &sorter->page_store, sorter->limits,
                                       sorter->spilled.runs.count, &run, err);
    forget_rows(sorter);
    if (status != CUT_OK) return status;
    CUT_PUSH(sorter->runs, run);
    return merge_if_crowded(sorter, err);
}

static cut_status spill_if_full(cut_sorter *sorter, cut_error *err) {
    bool is_full =
        cut_builder_bytes(&sorter->rows) + sorter->blob_bytes > sorter->limits->sort_bytes;
    return is_full ? write_run(sorter, err) : CUT_OK;
}

cut_status cut_sorter_add(cut_sorter *sorter, const cut_batch *rows, cut_error *err) {
    cut_builder_append(&sorter->rows, rows);
    return spill_if_full(sorter, err);
}

cut_status cut_sorter_add_packed(cut_sorter *sorter, cut_blob packed, cut_error *err) {
    CUT_PUSH(sorter->blobs, packed);
    sorter->blob_bytes += packed.bytes.size;
    cut_batch *batch = &sorter->rows.batch;
    cut_wire wire = {.rest = packed.bytes};
    cut_packed_rows added = {.columns = sorter->packed};
    cut_packed_rows_open(&wire, batch, &added);
    if (!wire.damaged) cut_builder_reserve(&sorter->rows, batch->rows + added.rows);
    for (size_t i = 0; !wire.damaged && i < batch->width; i++) {
        wire.damaged =
            !cut_unpack(&added.columns[i], 0, added.rows, &batch->columns[i], batch->rows);
        /* Where a few strings repeat, all pieces share them, so that each is read only once. */
        cut_cell *cells = batch->columns[i].cells + batch->rows;
        if (!wire.damaged && added.columns[i].heap.bytes && added.columns[i].heap.size < added.rows)
            cut_builder_copy_strings(&sorter->rows, cells, added.rows, cells);
    }
    cut_batch grown = {batch->rows + added.rows, batch->width, batch->columns};
    if (wire.damaged || !cut_loose_rows_are_sound(&grown, batch->rows))
        return CUT_DAMAGED(err, "a batch of rows");
    batch->rows = grown.rows;
    return spill_if_full(sorter, err);
}

cut_status cut_sorter_spill(cut_sorter *sorter, cut_bucket *out, cut_error *err) {
    cut_status status = write_run(sorter, err);
    *out =
        (cut_bucket){sorter->layout, &sorter->page_store, sorter->runs.items, sorter->runs.count};
    return status;
}

cut_status cut_sorter_finish(cut_sorter *sorter, cut_bucket *out, cut_error *err) {
    if (sorter->runs.count > 0) return cut_sorter_spill(sorter, out, err);
    *out = sort_in_memory(sorter);
    return CUT_OK;
}

void cut_sorter_free(cut_sorter *sorter) {
    if (!sorter) return;
    cut_sorter_clear(sorter);
    cut_builder_free(&sorter->rows);
    cut_arena_free(&sorter->arena);
    free(sorter->blobs.items);
    free(sorter->packed);
    free(sorter);
}
