#include "state/generation.h"

#include "base/parallel.h"
#include "state/tables/merge.h"

/* Fewer rows are not worth a file and a thread of their own. */
enum { ROWS_PER_PART = 200000 };

cut_generation *cut_generation_new(uint64_t id) {
    cut_generation *generation = cut_alloc(1, sizeof *generation);
    generation->id = id;
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        generation->runs[bucket].id = id << CUT_BUCKET_BITS | bucket;
    return generation;
}

void cut_generation_free(cut_generation *generation) {
    if (!generation) return;
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        free(generation->runs[bucket].pages.items);
    free(generation);
}

void cut_generation_encode(const cut_generation *generation, cut_buffer *out) {
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        const cut_run *run = &generation->runs[bucket];
        cut_wire_add(out, run->rows);
        cut_wire_add_bytes(out, (const char *)run->pages.items,
                           run->pages.count * sizeof(cut_page_entry));
    }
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
    return wire.damaged ? CUT_DAMAGED(err, "a list of pages") : CUT_OK;
}

typedef struct {
    cut_generation *generation;
    const cut_generation_input *input;
    size_t parts;
} writing;

static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    return cut_database_get_blob(context, run, number, out, err);
}

static cut_status write_part(void *context, size_t worker, size_t part, cut_error *err) {
    (void)worker;
    const writing *work = context;
    const cut_generation_input *input = work->input;
    size_t first = part * CUT_BUCKETS / work->parts;
    size_t end = (part + 1) * CUT_BUCKETS / work->parts;
    cut_blob_file *file = cut_blob_file_new(input->database, work->generation->runs[first].id);
    cut_shelf target = cut_blob_file_shelf(file);
    cut_shelf stored = {.context = input->database, .get = get_blob};
    cut_sorter *sorter =
        input->pile ? cut_sorter_new(&input->layout, false, input->pile->spill, input->limits)
                    : NULL;
    cut_run *runs = cut_alloc(input->merged_count, sizeof(cut_run));
    cut_status status = CUT_OK;
    for (size_t bucket = first; status == CUT_OK && bucket < end; bucket++) {
        cut_bucket source = {&input->layout, &stored, runs, 0};
        for (size_t i = 0; i < input->merged_count; i++) {
            if (input->merged[i]->runs[bucket].rows > 0)
                runs[source.run_count++] = input->merged[i]->runs[bucket];
        }
        if (input->pile) status = cut_pile_sort(input->pile, bucket, sorter, &source, err);
        cut_run *run = &work->generation->runs[bucket];
        if (status == CUT_OK && source.run_count > 0)
            status = cut_merge_runs(source, &target, input->limits, run->id, run, err);
    }
    if (status == CUT_OK) status = cut_blob_file_finish(file, err);
    free(runs);
    cut_sorter_free(sorter);
    cut_blob_file_free(file);
    return status;
}

cut_status cut_generation_write(cut_generation *generation, const cut_generation_input *input,
                                size_t threads, cut_error *err) {
    generation->rows = input->pile ? input->pile->rows : 0;
    for (size_t i = 0; i < input->merged_count; i++) generation->rows += input->merged[i]->rows;
    writing work = {generation, input, CUT_MIN(threads, 1 + generation->rows / ROWS_PER_PART)};
    return cut_parallel_run(work.parts, work.parts, write_part, &work, err);
}

cut_status cut_generations_drop(cut_database *database, uint64_t first, uint64_t end,
                                cut_error *err) {
    return cut_database_drop_runs(database, first << CUT_BUCKET_BITS, end << CUT_BUCKET_BITS, err);
}
