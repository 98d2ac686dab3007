#include "state/generation.h"

#include "base/parallel.h"
#include "slices/place.h"
#include "state/tables/merge.h"
#include "state/tables/scan.h"
#include "state/tables/stored_repeats.h"

/* Fewer rows are not worth a file and a thread of their own. */
enum { ROWS_PER_PART = 200000 };
enum { BRIEF_PAGE_ROWS = 256 };

cut_generation *cut_generation_new(uint64_t id) {
    cut_generation *generation = cut_alloc(1, sizeof *generation);
    generation->id = id;
    generation->holders = 1;
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        generation->runs[bucket].id = id << CUT_BUCKET_BITS | bucket;
    return generation;
}

cut_generation *cut_generation_hold(cut_generation *generation) {
    generation->holders++;
    return generation;
}

void cut_generation_release(cut_generation *generation) {
    if (!generation || --generation->holders > 0) return;
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        free(generation->runs[bucket].pages.items);
    cut_builder_free(&generation->keys);
    cut_builder_free(&generation->memtable_rows);
    cut_arena_free(&generation->arena);
    free(generation);
}

void cut_generations_release(cut_generations *generations) {
    CUT_EACH(generation, *generations) cut_generation_release(*generation);
    free((void *)generations->items);
    *generations = (cut_generations){0};
}

/* A run's last blob is a page, and the blobs that are not pages are histories'. */
static bool has_histories(const cut_run *run) {
    size_t pages = run->pages.count;
    return pages > 0 && run->pages.items[pages - 1].blob >= pages;
}

bool cut_generation_has_histories(const cut_generation *generation) {
    for (const cut_run *run = generation->runs; run < generation->runs + CUT_BUCKETS; run++) {
        if (has_histories(run)) return true;
    }
    return false;
}

void cut_generation_encode(const cut_generation *generation, cut_buffer *out) {
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        const cut_run *run = &generation->runs[bucket];
        cut_wire_add(out, run->rows);
        cut_wire_add_bytes(out, (const char *)run->pages.items,
                           run->pages.count * sizeof(cut_page_entry));
    }
    cut_wire_add(out, generation->is_distinct);
}

cut_status cut_generation_decode(cut_generation *generation, cut_bytes manifest, cut_error *err) {
    cut_wire wire = {.rest = manifest};
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        cut_run *run = &generation->runs[bucket];
        run->rows = cut_wire_number(&wire);
        generation->rows += run->rows;
        cut_bytes pages = cut_wire_bytes(&wire);
        run->pages.count = pages.size / sizeof(cut_page_entry);
        run->pages.items = cut_alloc(run->pages.count, sizeof(cut_page_entry));
        memcpy(run->pages.items, pages.bytes, run->pages.count * sizeof(cut_page_entry));
    }
    generation->is_distinct = cut_wire_number_or(&wire, false) != 0;
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        generation->runs[bucket].is_distinct = generation->is_distinct;
    return wire.damaged ? CUT_DAMAGED(err, "a list of pages") : CUT_OK;
}

typedef struct {
    cut_generation *generation;
    const cut_generation_input *input;
    size_t parts;
    bool compresses;
    cut_limits limits;
    cut_place_filter filter;
} writing;

/* A page that is merged is never read again, so it would only crowd the cache. */
static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    return cut_database_get_blob(context, run, number, false, out, err);
}

typedef struct {
    const cut_generation_input *input;
    cut_bucket stored;
    cut_sorter *kept;
    cut_arena arena;
} sifting;

static cut_status sift_rows(void *context, const cut_batch *given, const uint8_t *is_first,
                            cut_error *err) {
    sifting *at = context;
    cut_arena *arena = &at->arena;
    cut_arena_reset(arena);
    cut_batch rows = *given;
    uint8_t *keeps = memset(cut_arena_alloc(arena, rows.rows), 1, rows.rows);
    const cut_sieve *sieve = &at->input->sieve;
    if (sieve->sift) sieve->sift(sieve->context, &rows, is_first, keeps, arena);
    cut_status status =
        at->stored.run_count > 0
            ? cut_find_stored_repeats(at->stored, at->input->limits, &rows, keeps, arena, err)
            : CUT_OK;
    if (status != CUT_OK) return status;
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        if (keeps[row]) kept[count++] = row;
    }
    rows = cut_batch_gather(&rows, kept, count, arena);
    const cut_column *keys = cut_batch_column(&rows, at->input->layout.key);
    cut_batch_put(&rows, cut_key_places(keys, count, CUT_COLUMN_PLACE, arena), arena);
    return cut_sorter_add(at->kept, &rows, err);
}

/* Replaces *bucket by what passes the sieve and is not in `stored`, which lies in `kept`. */
static cut_status sift_bucket(const cut_generation_input *input, cut_bucket stored,
                              cut_sorter *kept, cut_bucket *bucket, cut_error *err) {
    cut_arena arena = {0};
    sifting at = {.input = input, .stored = stored, .kept = kept};
    cut_scan scan = {input->limits, cut_layout_columns(&input->layout, &arena), &at, sift_rows};
    cut_ids_add(&scan.columns, input->layout.key, &arena);
    cut_sorter_clear(kept);
    cut_status status = cut_scan_bucket(&scan, *bucket, NULL, err);
    cut_arena_free(&at.arena);
    cut_arena_free(&arena);
    return status == CUT_OK ? cut_sorter_finish(kept, bucket, err) : status;
}

/* room is for a run of each generation. */
static cut_bucket runs_with_histories(const cut_generation_input *input,
                                      const cut_page_store *page_store, size_t bucket,
                                      cut_run *room) {
    cut_bucket busy = {&input->layout, page_store, room, 0};
    CUT_EACH(generation, input->stored) {
        if (has_histories(&(*generation)->runs[bucket]))
            room[busy.run_count++] = (*generation)->runs[bucket];
    }
    return busy;
}

static cut_status write_part(void *context, size_t worker, size_t part, cut_error *err) {
    (void)worker;
    const writing *work = context;
    const cut_generation_input *input = work->input;
    size_t first = part * CUT_BUCKETS / work->parts;
    size_t end = (part + 1) * CUT_BUCKETS / work->parts;
    cut_blob_file *file =
        cut_blob_file_new(input->database, work->generation->runs[first].id, work->compresses);
    cut_page_store target = cut_blob_file_page_store(file);
    target.filter = work->filter;
    cut_page_store stored = {.context = input->database, .get = get_blob};
    cut_sorter *sorter = cut_sorter_new(&input->layout, false, input->spill, input->limits);
    cut_sorter *sifted = cut_sorter_new(&input->layout, true, input->spill, input->limits);
    cut_run *runs = cut_alloc(input->merged_count + input->stored.count, sizeof(cut_run));
    cut_status status = CUT_OK;
    for (size_t bucket = first; status == CUT_OK && bucket < end; bucket++) {
        cut_bucket source = {&input->layout, &stored, runs, 0};
        for (size_t i = 0; i < input->merged_count; i++) {
            if (input->merged[i]->runs[bucket].rows > 0)
                runs[source.run_count++] = input->merged[i]->runs[bucket];
        }
        if (*input->must_stop) {
            status = CUT_FAIL(err, CUT_CANCELLED, "cancelled");
            break;
        }
        if (input->unsorted)
            status = cut_unsorted_buffer_sort(input->unsorted, bucket, sorter, &source, err);
        cut_bucket busy = runs_with_histories(input, &stored, bucket, runs + input->merged_count);
        if (status == CUT_OK && (input->sieve.sift || busy.run_count > 0))
            status = sift_bucket(input, busy, sifted, &source, err);
        cut_run *run = &work->generation->runs[bucket];
        if (status == CUT_OK && source.run_count > 0)
            status = cut_merge_runs(source, &target, &work->limits, run->id, run, err);
    }
    if (status == CUT_OK) status = cut_blob_file_finish(file, err);
    free(runs);
    cut_sorter_free(sorter);
    cut_sorter_free(sifted);
    cut_blob_file_free(file);
    return status;
}

uint64_t cut_generation_input_rows(const cut_generation_input *input) {
    uint64_t rows = input->unsorted ? input->unsorted->rows : 0;
    for (size_t i = 0; i < input->merged_count; i++)
        rows += input->merged[i]->rows + input->merged[i]->repeats;
    return rows;
}

cut_status cut_generation_write(cut_generation *generation, const cut_generation_input *input,
                                size_t threads, cut_error *err) {
    uint64_t rows = cut_generation_input_rows(input);
    writing work = {.generation = generation,
                    .input = input,
                    .parts = CUT_MIN(threads, 1 + rows / ROWS_PER_PART),
                    .compresses = rows >= input->brief_rows,
                    .limits = *input->limits};
    if (!work.compresses) {
        work.limits.page_rows = CUT_MIN(work.limits.page_rows, BRIEF_PAGE_ROWS);
        work.filter = cut_place_filter_new(rows, &generation->arena);
    }
    generation->is_distinct = input->layout.is_distinct;
    cut_status status = cut_parallel_run(work.parts, work.parts, write_part, &work, err);
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        generation->rows += generation->runs[bucket].rows;
    return status;
}

cut_status cut_generations_drop(cut_database *database, uint64_t first, uint64_t end,
                                cut_error *err) {
    return cut_database_drop_runs(database, first << CUT_BUCKET_BITS, end << CUT_BUCKET_BITS, err);
}
