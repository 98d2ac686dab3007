#include "state/memtable.h"

#include "state/tables/repeats.h"
#include "state/tables/sort.h"

/* whole has its own copies of the keys and the rows, and starts that are only borrowed. */
static cut_run run_of_bucket(const cut_block *whole, size_t bucket, cut_arena *arena) {
    cut_keys keys = cut_keys_in_bucket(whole->keys, bucket);
    if (keys.count == 0) return (cut_run){0};
    const uint32_t *starts = whole->starts + (keys.places - whole->keys.places);
    size_t rows = starts[keys.count] - starts[0];
    cut_block *block = CUT_ARRAY(arena, cut_block, 1);
    *block =
        (cut_block){.keys = keys,
                    .starts = CUT_ZEROED(arena, uint32_t, keys.count + 2), /* For 8-byte loads. */
                    .rows = cut_batch_slice(&whole->rows, starts[0], rows, arena)};
    for (size_t key = 0; key <= keys.count; key++) block->starts[key] = starts[key] - starts[0];
    return (cut_run){.rows = rows, .memtable = block};
}

cut_generation *cut_memtable_new(const cut_layout *layout, const cut_batch *rows,
                                 cut_arena *scratch) {
    cut_generation *memtable = cut_generation_new(0);
    cut_block whole = cut_sort_rows(layout, rows, scratch);
    if (layout->is_distinct) whole = cut_block_without_repeats(layout, whole, scratch);
    cut_column keys[] = {{CUT_COLUMN_PLACE, CUT_INT, whole.keys.places, NULL},
                         {layout->key, layout->key_type, whole.keys.cells, NULL}};
    cut_builder_append(&memtable->keys, &(cut_batch){whole.keys.count, CUT_COUNT_OF(keys), keys});
    cut_builder_append(&memtable->memtable_rows, &whole.rows);
    whole.keys.places = memtable->keys.batch.columns[0].cells;
    whole.keys.cells = memtable->keys.batch.columns[1].cells;
    whole.rows = cut_builder_view(&memtable->memtable_rows, scratch);
    cut_place_filter filter = cut_place_filter_new(whole.keys.count, &memtable->arena);
    for (size_t key = 0; key < whole.keys.count; key++)
        cut_place_filter_add(filter, whole.keys.places[key].integer);
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        memtable->runs[bucket] = run_of_bucket(&whole, bucket, &memtable->arena);
        memtable->runs[bucket].filter = filter;
        memtable->runs[bucket].is_distinct = layout->is_distinct;
    }
    memtable->rows = whole.rows.rows;
    memtable->repeats = rows->rows - memtable->rows;
    return memtable;
}

void cut_memtable_loosen(const cut_generation *memtable, cut_builder *out, cut_arena *scratch) {
    uint32_t *key_of_row = CUT_ARRAY(scratch, uint32_t, memtable->rows);
    size_t row = 0;
    uint32_t key = 0;
    for (const cut_run *run = memtable->runs; run < memtable->runs + CUT_BUCKETS; run++) {
        const cut_block *block = run->memtable;
        for (size_t i = 0; block && i < block->keys.count; i++, key++) {
            for (size_t at = block->starts[i]; at < block->starts[i + 1]; at++)
                key_of_row[row++] = key;
        }
    }
    cut_batch keys = cut_batch_gather(&memtable->keys.batch, key_of_row, row, scratch);
    cut_batch rows = memtable->memtable_rows.batch;
    for (size_t i = 0; i < keys.width; i++) cut_batch_put(&rows, keys.columns[i], scratch);
    cut_builder_append(out, &rows);
}

size_t cut_memtable_bytes(const cut_generation *memtable) {
    return sizeof *memtable + cut_builder_bytes(&memtable->keys) +
           cut_builder_bytes(&memtable->memtable_rows) + memtable->arena.used_bytes;
}
