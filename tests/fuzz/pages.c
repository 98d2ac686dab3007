/* Pages, histories and the tail, as a wrong writer might leave them under good checksums. Random
 * bytes would never get past a header, so an input is a list of changes to sound blobs. */
#include "targets.h"

#include "state/table.h"
#include "state/tables/merge.h"
#include "state/tables/summarize.h"
#include "state/tables/unsorted_buffer.h"

enum { ROWS = 30, RUNS = 2 };

static const char graph[] =
    "parent: things\n"
    "nodes:\n"
    "  things: {prefix: p, primary_key: id, columns: {id: string}}\n"
    "  events: {source: a.csv, prefix: e, date_key: t,\n"
    "    columns: {k: string, i: int, f: float, s: string, t: timestamp},\n"
    "    reduce: ['sum(i) as a', 'variance(i) as b', 'last(s) as c', 'min(f) as d']}\n"
    "edges: [{from: things.id, to: events.k}]\n";

typedef struct __attribute__((packed)) {
    uint8_t blob;
    uint16_t offset;
    uint8_t value;
} change;

static struct {
    cut_arena arena;
    cut_plan *plan;
    cut_layout layout;
    cut_limits limits;
    cut_spill *spill;
    cut_run run;
    cut_keys keys;
    CUT_LIST(cut_buffer) blobs; /* The run's, and then a segment of the tail of each kind. */
    cut_bytes changes;
} the;

static cut_status keep_blob(void *context, uint64_t run, uint32_t number, cut_bytes bytes,
                            cut_error *err) {
    (void)context, (void)run, (void)number, (void)err;
    CUT_PUSH(the.blobs, (cut_buffer){0});
    cut_buffer_add(&the.blobs.items[the.blobs.count - 1], bytes.bytes, bytes.size);
    return CUT_OK;
}

/* Each is a copy of its exact size. Only the first run is changed, and the second ties with it. */
static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    (void)context;
    if (number >= the.blobs.count) return CUT_DAMAGED(err, "a page");
    const cut_buffer *sound = &the.blobs.items[number];
    char *bytes = memcpy(cut_alloc(sound->size, 1), sound->bytes, sound->size);
    const change *changes = (const change *)the.changes.bytes;
    for (size_t i = 0; run == 0 && i < the.changes.size / sizeof(change); i++) {
        if (changes[i].blob % the.blobs.count == number)
            bytes[changes[i].offset % sound->size] = (char)changes[i].value;
    }
    *out = (cut_blob){{bytes, sound->size}, bytes, free};
    return CUT_OK;
}

static cut_cell make_value(const cut_column *column, size_t row) {
    /* Half of the rows have one key, which gets a history. */
    bool is_of_key = column->id == the.layout.key || column->id == CUT_COLUMN_PLACE;
    uint8_t letter = (uint8_t)('a' + (is_of_key && row % 2 ? 0 : row % 7));
    if (column->id == CUT_COLUMN_PLACE) return (cut_cell){.integer = letter};
    if (column->type == CUT_STRING)
        return (cut_cell){.string = cut_string_new(&the.arena, &letter, 1)};
    if (column->type == CUT_FLOAT) return (cut_cell){.real = (double)row / 4};
    if (column->id == CUT_COLUMN_STREAM) return (cut_cell){0};
    return (cut_cell){.integer = (int64_t)row * 1000};
}

/* All of their places are in the first bucket. */
static cut_batch make_loose_rows(void) {
    cut_builder shape = {0};
    cut_layout_add_loose_columns(&the.layout, &shape);
    cut_batch rows = {.rows = ROWS};
    for (size_t i = 0; i < shape.batch.width; i++) {
        const cut_column *wanted = &shape.batch.columns[i];
        cut_column column = cut_column_of_nulls(&the.arena, wanted->id, wanted->type, ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            column.nulls[row] = column.type == CUT_FLOAT && row % 5 == 0;
            if (!column.nulls[row]) column.cells[row] = make_value(&column, row);
        }
        cut_batch_put(&rows, column, &the.arena);
    }
    cut_builder_free(&shape);
    return rows;
}

static void make_blobs(const cut_batch *rows, cut_error *err) {
    cut_unsorted_buffer unsorted = cut_unsorted_buffer_empty(the.spill);
    cut_feeder feeder = {0};
    cut_sorter *sorter = cut_sorter_new(&the.layout, false, the.spill, &the.limits);
    cut_bucket sorted;
    CUT_ASSERT(cut_feeder_add(&feeder, &the.layout, rows, 0, &unsorted, err) == CUT_OK);
    CUT_ASSERT(cut_unsorted_buffer_sort(&unsorted, 0, sorter, &sorted, err) == CUT_OK);
    CUT_ASSERT(cut_merge_runs(sorted, &(cut_page_store){.put = keep_blob}, &the.limits, 0, &the.run,
                              err) == CUT_OK);
    keep_blob(NULL, 0, 0, cut_bytes_of(&feeder.segment), err);
    CUT_PUSH(the.blobs, (cut_buffer){0});
    cut_segment_of_unsplit(rows, &the.blobs.items[the.blobs.count - 1], &the.arena);
    cut_sorter_free(sorter);
    cut_feeder_free(&feeder);
    cut_unsorted_buffer_clear(&unsorted);
}

static void set_up(void) {
    cut_error err;
    the.plan = plan_of(graph);
    the.layout =
        cut_table_layout(the.plan, cut_plan_find(the.plan, "events"), CUT_TABLE_ROWS, &the.arena);
    CUT_ASSERT(cut_limits_from_budget(0, &the.limits, &err) == CUT_OK);
    the.limits.page_rows = the.limits.history_rows = 6;
    the.limits.chunk_rows = 4;
    the.limits.fanout = 3;
    the.spill = cut_spill_new(SIZE_MAX / 2);
    cut_batch rows = make_loose_rows();
    make_blobs(&rows, &err);
    the.keys = (cut_keys){1, cut_batch_column(&rows, CUT_COLUMN_PLACE)->cells,
                          cut_batch_column(&rows, the.layout.key)->cells};
}

static cut_status touch_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                             cut_error *err) {
    (void)context, (void)is_first, (void)err;
    for (size_t i = 0; i < rows->width; i++) touch_strings(&rows->columns[i], rows->rows);
    return CUT_OK;
}

static bool scan(cut_bucket bucket, const cut_keys *keys, cut_arena *arena) {
    cut_scan all = {&the.limits, cut_layout_columns(&the.layout, arena), NULL, touch_rows};
    cut_ids_add(&all.columns, the.layout.key, arena);
    cut_error err;
    return cut_scan_bucket(&all, bucket, keys, &err) == CUT_OK;
}

static cut_status summarize_key(const cut_long_key *key, cut_arena *arena, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < the.layout.summarized_count; i++) {
        const cut_aggregate *aggregate = the.layout.summarized[i];
        cut_running_aggregate running = {the.layout.definitions[i], {.aggregate = aggregate}};
        cut_column result = {
            .type = aggregate->type, .cells = &(cut_cell){0}, .nulls = &(uint8_t){0}};
        status = cut_summarize(key, (cut_summarized_rows){.first_us = 2500, .last_us = 26500},
                               &running, 1, err);
        if (status == CUT_OK)
            status = cut_aggregate_state_finish(&running.state, &result, 0, arena, err);
        if (status == CUT_OK) touch_strings(&result, 1);
        cut_aggregate_state_clear(&running.state, 0);
    }
    return status;
}

static bool summarize(cut_bucket bucket, cut_arena *arena) {
    cut_column_ids columns = cut_layout_columns(&the.layout, arena);
    cut_reader *reader = cut_reader_new(&the.limits);
    cut_reader_start(reader, bucket, &columns, 1);
    cut_block block;
    cut_error err;
    cut_status status = cut_reader_fetch(reader, the.keys, &block, &err);
    if (status == CUT_OK && cut_block_long_key(&block, 0))
        status = summarize_key(block.long_keys[0], arena, &err);
    cut_reader_free(reader);
    return status == CUT_OK;
}

static bool merge(cut_bucket bucket) {
    cut_spill_page_store target = {.spill = the.spill};
    cut_page_store page_store = cut_spill_page_store_interface(&target);
    cut_run merged = {0};
    cut_error err;
    cut_status status = cut_merge_runs(bucket, &page_store, &the.limits, 0, &merged, &err);
    free(merged.pages.items);
    cut_spill_page_store_clear(&target);
    return status == CUT_OK;
}

static bool read_segment(uint32_t number, cut_arena *arena) {
    cut_unsorted_buffer unsorted = cut_unsorted_buffer_empty(the.spill);
    cut_feeder feeder = {0};
    cut_sorter *sorter = cut_sorter_new(&the.layout, false, the.spill, &the.limits);
    cut_blob segment = {0};
    cut_error err;
    bool is_read =
        get_blob(NULL, 0, number, &segment, &err) == CUT_OK &&
        cut_feeder_add_segment(&feeder, &the.layout, segment.bytes, 0, &unsorted, &err) == CUT_OK;
    for (size_t bucket = 0; is_read && bucket < CUT_BUCKETS; bucket++) {
        cut_bucket sorted;
        is_read = !unsorted.has_rows[bucket] ||
                  (cut_unsorted_buffer_sort(&unsorted, bucket, sorter, &sorted, &err) == CUT_OK &&
                   scan(sorted, NULL, arena) && merge(sorted));
    }
    cut_sorter_free(sorter);
    cut_feeder_free(&feeder);
    cut_unsorted_buffer_clear(&unsorted);
    cut_blob_release(&segment);
    return is_read;
}

bool fuzz_pages(cut_bytes input) {
    if (!the.plan) set_up();
    the.changes = input;
    cut_run runs[RUNS] = {the.run, the.run};
    runs[1].id = 1;
    cut_bucket bucket = {&the.layout, &(cut_page_store){.get = get_blob}, runs, RUNS};
    cut_arena arena = {0};
    bool is_read = scan(bucket, NULL, &arena);
    is_read &= scan(bucket, &the.keys, &arena);
    is_read &= summarize(bucket, &arena);
    is_read &= merge(bucket);
    for (size_t number = the.run.blobs; number < the.blobs.count; number++)
        is_read &= read_segment((uint32_t)number, &arena);
    cut_arena_free(&arena);
    CUT_ASSERT(is_read || input.size >= sizeof(change));
    return is_read;
}
