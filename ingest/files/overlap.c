#include "ingest/files/overlap.h"

#include "graph/admit.h"
#include "ingest/files/open_file.h"

/* A reading that shares nothing with the feed's own. */
typedef struct {
    cut_feed_setup setup;
    cut_records records;
    cut_decoder decoder;
    cut_streams streams;
    cut_open_file file;
    cut_arena scratch;
} trial;

/* What is known of one batch. Each list is in ascending order. */
typedef struct {
    int64_t *times_us, *hashes;
    size_t time_count, hash_count;
} sample;

/* Stores of format 1 did not save where a file's dates start. */
cut_date_span cut_dates_of_stream(const cut_matching *matching, const cut_known_stream *known) {
    const cut_stream *stream = cut_stream_of(matching, known);
    bool is_unknown = stream->oldest_us == INT64_MAX;
    return (cut_date_span){is_unknown ? INT64_MIN : CUT_MIN(stream->oldest_us, stream->newest_us),
                           stream->newest_us, known->progress.records};
}

static int ascending(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static cut_date_span find_times(trial *at, sample *out) {
    const cut_feed_setup *setup = &at->setup;
    cut_batch decoded = cut_records_view(&at->records, &at->scratch);
    cut_admitted admitted;
    cut_admit(setup->plan, setup->node,
              &setup->node->source.addresses.items[setup->options.address], &decoded, &at->scratch,
              &admitted);
    *out = (sample){.times_us = admitted.times_us};
    cut_date_span dates = {INT64_MAX, INT64_MIN, 0};
    for (size_t row = 0; row < decoded.rows; row++) {
        int64_t time_us = admitted.times_us[row];
        if (time_us == INT64_MIN) continue;
        out->times_us[out->time_count++] = time_us;
        dates = (cut_date_span){CUT_MIN(dates.oldest_us, time_us),
                                CUT_MAX(dates.newest_us, time_us), dates.records + 1};
    }
    return dates;
}

/* Most batches are later than every gone file, and never need this. */
static void complete_sample(trial *at, sample *batch) {
    batch->hash_count = at->records.rows.batch.rows;
    batch->hashes = CUT_ARRAY(&at->scratch, int64_t, batch->hash_count);
    for (size_t row = 0; row < batch->hash_count; row++)
        batch->hashes[row] = (int64_t)cut_hash_record(at->records.raw[row].value);
    qsort(batch->hashes, batch->hash_count, sizeof(int64_t), ascending);
    qsort(batch->times_us, batch->time_count, sizeof(int64_t), ascending);
}

static void compare_batch(trial *at, const cut_file_match *match, const cut_gone_files *gone,
                          cut_date_span *file_dates) {
    bool is_dated = cut_node_event_time(at->setup.node) != CUT_NO_COLUMN;
    sample batch;
    cut_date_span dates = find_times(at, &batch);
    *file_dates = (cut_date_span){CUT_MIN(file_dates->oldest_us, dates.oldest_us),
                                  CUT_MAX(file_dates->newest_us, dates.newest_us),
                                  file_dates->records + dates.records};
    CUT_EACH(each, *gone) {
        cut_gone_file *file = *each;
        if (is_dated && (dates.records == 0 || !cut_date_spans_meet(file->overlap.gone, dates)))
            continue;
        if (!batch.hashes) complete_sample(at, &batch);
        file->met_by = match;
        cut_date_overlap_add(&file->overlap, batch.times_us, batch.time_count);
        int64_t last_record = (int64_t)file->stream->progress.last_record;
        if (bsearch(&last_record, batch.hashes, batch.hash_count, sizeof(int64_t), ascending))
            file->overlap.has_last_record = file->has_repeated_last_record = true;
    }
}

static cut_status start_trial(trial *at, const cut_feed_setup *setup, const cut_file_task *task,
                              cut_error *err) {
    static const cut_observer silent = {0};
    at->setup = *setup;
    at->setup.records = &at->records;
    at->setup.streams = &at->streams;
    at->setup.options.keep = at->setup.options.skip = NULL;
    at->setup.options.observer = &silent;
    cut_feed_add_stream(&at->setup, task->file.name, 0);
    cut_status status = cut_records_init(&at->records, setup->node, &at->setup.options, true, err);
    at->records.text = setup->records->text;
    cut_decoder_init(&at->decoder, &at->records);
    return status == CUT_OK
               ? cut_open_file_start(&at->setup, task, &at->decoder, NULL, &at->file, err)
               : status;
}

static void end_trial(trial *at) {
    cut_open_file_free(&at->file);
    cut_decoder_free(&at->decoder);
    cut_records_free(&at->records);
    cut_streams_free(&at->streams);
    cut_arena_free(&at->scratch);
}

cut_status cut_compare_with_gone(const cut_matching *matching, const cut_file_match *match,
                                 int64_t first, const cut_gone_files *gone, cut_date_span *dates,
                                 cut_error *err) {
    const cut_feed_setup *setup = matching->setup;
    cut_file_task task = {.file = *match->file,
                          .first = first,
                          .end = INT64_MAX,
                          .progress.shared_bytes = match->stream
                                                       ? match->stream->progress.shared_bytes
                                                       : match->shared_bytes};
    *dates = (cut_date_span){INT64_MAX, INT64_MIN, 0};
    trial at = {0};
    cut_status status = start_trial(&at, setup, &task, err);
    for (bool is_done = false; status == CUT_OK && !is_done;) {
        cut_arena_reset(&at.scratch);
        cut_records_clear(&at.records);
        status = cut_open_file_read(&at.setup, &task, &at.file, &is_done, err);
        if (status != CUT_OK) break;
        compare_batch(&at, match, gone, dates);
        status = cut_progress(setup->options.observer, "comparing files", dates->records, -1, err);
    }
    end_trial(&at);
    bool is_dated = cut_node_event_time(setup->node) != CUT_NO_COLUMN;
    CUT_EACH(each, *gone) {
        cut_gone_file *file = *each;
        if (file->met_by != match) continue;
        file->is_covered |= is_dated ? cut_date_overlap_end_file(&file->overlap, *dates)
                                     : file->overlap.has_last_record;
    }
    return status;
}

cut_status cut_hash_first_record(const cut_matching *matching, const cut_file_match *match,
                                 uint64_t *out, cut_error *err) {
    cut_file_task task = {.file = *match->file, .end = INT64_MAX};
    trial at = {0};
    bool is_done = false;
    cut_status status = start_trial(&at, matching->setup, &task, err);
    if (status == CUT_OK) status = cut_open_file_read(&at.setup, &task, &at.file, &is_done, err);
    bool has_record = status == CUT_OK && at.records.rows.batch.rows > 0;
    *out = has_record ? cut_hash_record(at.records.raw[0].value) : 0;
    end_trial(&at);
    return status;
}
