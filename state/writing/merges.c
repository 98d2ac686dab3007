#include "base/timestamp.h"
#include "state/snapshot_progress.h"
#include "state/tables/merge.h"
#include "state/writing/parts.h"

#include <xxhash.h>

/* A table is swept again once it holds this fraction more than its retention. */
enum { SWEEPS_PER_RETENTION = 8 };

/* A merge of all of a table, which applies retention, drops repeats and retired rows, and brings
 * its summaries up to date. */
typedef struct {
    cut_column_id date;
    int64_t horizon_us; /* Rows from before it go. */
    /* If its rows say which entities there are: for how long each does so, and how long each feeds
     * features. Else 0. */
    int64_t presence_us, period_us;
    int64_t dropped_us;
    cut_streams streams; /* A copy, if the rows of those that are retired go. */
} sweep;

/* Up to which cut a row may be all that makes its key an entity. The last of a batch may have a
 * later row in the next. */
static int64_t needed_until(const sweep *at, const cut_cell *dates, const uint8_t *is_first,
                            size_t row, size_t count) {
    int64_t until_us = dates[row].integer + at->presence_us;
    return row + 1 < count && !is_first[row + 1] ? CUT_MIN(until_us, dates[row + 1].integer + 1)
                                                 : until_us;
}

/* A sweep has one thread, so it may note what it drops. No cut within a period of a dropped row is
 * answered, so a row that only such cuts need for its key may go too. */
static void sift_by_age(void *context, cut_batch *rows, const uint8_t *is_first, uint8_t *keeps,
                        cut_arena *arena) {
    (void)arena;
    sweep *at = context;
    const cut_cell *dates = cut_batch_column(rows, at->date)->cells;
    for (size_t row = 0; row < rows->rows; row++) {
        int64_t counts_as_us = CUT_MAX(
            dates[row].integer, needed_until(at, dates, is_first, row, rows->rows) - at->period_us);
        keeps[row] = counts_as_us >= at->horizon_us;
        if (!keeps[row]) at->dropped_us = CUT_MAX(at->dropped_us, counts_as_us);
    }
}

static void sift_retired(void *context, cut_batch *rows, const uint8_t *is_first, uint8_t *keeps,
                         cut_arena *arena) {
    (void)is_first, (void)arena;
    const sweep *at = context;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    for (size_t row = 0; row < rows->rows; row++)
        keeps[row] = !cut_stream_is_retired(&at->streams, streams[row].integer);
}

/* No value rests on it: a reader finds each state by its definition, or else reads the rows. */
uint64_t cut_summary_signature(const cut_layout *layout) {
    uint64_t signature = 0;
    for (size_t i = 0; i < layout->summarized_count; i++)
        signature += XXH3_64bits(layout->definitions[i].bytes, layout->definitions[i].size);
    return signature;
}

void cut_writer_check_summaries(cut_writer *writer, const cut_open_table *table) {
    if (table->name.kind != CUT_TABLE_ROWS) return;
    CUT_EACH(generation, *cut_writer_generations(writer, table)) {
        if (cut_generation_has_histories(*generation)) return;
    }
    cut_writer_node_state(writer, table->node)->upkeep.summary_signature =
        cut_summary_signature(&table->layout);
    cut_catalog_put_upkeep(table->name.node, writer->pending);
}

bool cut_writer_lacks_summaries(const cut_writer *writer, const cut_open_table *table) {
    return table->name.kind == CUT_TABLE_ROWS && cut_writer_generations(writer, table)->count > 0 &&
           table->name.node->state.upkeep.summary_signature !=
               cut_summary_signature(&table->layout);
}

/* INT64_MIN unless retention is due. */
static int64_t find_horizon(const cut_writer *writer, const cut_open_table *table) {
    const cut_node_state *state = &table->name.node->state;
    int64_t watermark_us = cut_writer_base_state(writer, table->node)->watermark_us;
    int64_t retention_us = table->node->source.retention.us;
    if (retention_us == 0 || watermark_us == INT64_MIN) return INT64_MIN;
    int64_t kept_us =
        CUT_MIN(writer->kept_cuts_us[CUT_NOTE_SINK],
                cut_schedule_first_date(writer->plan, writer->kept_cuts_us[CUT_NOTE_SNAPSHOTS]));
    int64_t horizon_us = CUT_MIN(watermark_us - retention_us,
                                 kept_us - cut_node_lookback_us(writer->plan, table->node));
    return horizon_us - retention_us / SWEEPS_PER_RETENTION >= state->upkeep.swept_us ? horizon_us
                                                                                      : INT64_MIN;
}

cut_job_part *cut_writer_add_rewrite(cut_writer *writer, cut_job *job,
                                     const cut_open_table *table) {
    const cut_generations *generations = cut_writer_generations(writer, table);
    cut_job_part *part = cut_writer_add_part(writer, job, table);
    cut_generation **merged = CUT_ARRAY(&job->arena, cut_generation *, generations->count);
    for (size_t i = 0; i < generations->count; i++) merged[i] = generations->items[i];
    part->input.merged = merged;
    part->input.merged_count = generations->count;
    return part;
}

static bool may_hold_repeats(const cut_writer *writer, const cut_open_table *table) {
    CUT_EACH(generation, *cut_writer_generations(writer, table)) {
        if (table->layout.is_distinct && !(*generation)->is_distinct) return true;
    }
    return false;
}

static bool plan_sweep(cut_writer *writer, const cut_open_table *table) {
    if (table->name.kind != CUT_TABLE_ROWS || cut_writer_generations(writer, table)->count == 0)
        return false;
    int64_t horizon_us = find_horizon(writer, table);
    bool drops_retired = cut_writer_may_sweep_retired(writer, table->node);
    if (horizon_us == INT64_MIN && !cut_writer_lacks_summaries(writer, table) && !drops_retired &&
        !may_hold_repeats(writer, table))
        return false;
    bool names_entities = cut_node_names_entities(table->node) &&
                          cut_node_is_only_keys(cut_plan_parent(writer->plan));
    sweep *work = CUT_ARRAY(&writer->merge.arena, sweep, 1);
    *work = (sweep){table->node->date_key,
                    horizon_us,
                    names_entities ? table->node->source.retention.us : 0,
                    writer->plan->compute_period.us,
                    INT64_MIN,
                    {0}};
    CUT_EACH(stream, cut_writer_base_state(writer, table->node)->streams) {
        if (drops_retired) CUT_ARENA_PUSH(&writer->merge.arena, work->streams, *stream);
    }
    cut_writer_add_rewrite(writer, &writer->merge, table)->input.sieve =
        (cut_sieve){work, drops_retired             ? sift_retired
                          : horizon_us == INT64_MIN ? NULL
                                                    : sift_by_age};
    return true;
}

static void note_sweep(const cut_open_table *table, const sweep *done, cut_upkeep *upkeep) {
    upkeep->summary_signature = cut_summary_signature(&table->layout);
    upkeep->swept_us = CUT_MAX(upkeep->swept_us, done->horizon_us);
    upkeep->dropped_us = CUT_MAX(upkeep->dropped_us, done->dropped_us);
    upkeep->swept_streams =
        CUT_MAX(upkeep->swept_streams, (int64_t)cut_count_retired(&done->streams));
    upkeep->has_lost_keys |= done->dropped_us != INT64_MIN && done->presence_us == 0;
}

static int compare_numbers(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static int largest_first(const void *left, const void *right) {
    return compare_numbers(&(*(cut_generation *const *)right)->rows,
                           &(*(cut_generation *const *)left)->rows);
}

static int oldest_first(const void *left, const void *right) {
    return compare_numbers(&(*(cut_generation *const *)left)->id,
                           &(*(cut_generation *const *)right)->id);
}

static bool plan_merge(cut_writer *writer, const cut_open_table *table, bool settled) {
    cut_generations *generations = cut_writer_generations(writer, table);
    if (generations->count < 2) return false;
    qsort((void *)generations->items, generations->count, sizeof(cut_generation *), largest_first);
    cut_runs sizes = {0};
    CUT_EACH(generation, *generations) CUT_PUSH(sizes, (cut_run){.rows = (*generation)->rows});
    size_t count = cut_runs_to_merge(&sizes, writer->limits.merge_runs, settled);
    count = CUT_MIN(count, 2 * writer->limits.merge_runs);
    free(sizes.items);
    if (count == 0) return false;
    cut_generation_input *input = &cut_writer_add_rewrite(writer, &writer->merge, table)->input;
    input->merged += input->merged_count - count;
    input->merged_count = count;
    /* A key's rows then mostly need no sorting. */
    qsort((void *)input->merged, count, sizeof(cut_generation *), oldest_first);
    return true;
}

/* Returns whether any table was worth it. */
static bool start_merge(cut_writer *writer, bool settled) {
    CUT_EACH(table, writer->tables) {
        bool is_sweep = plan_sweep(writer, table);
        if (!is_sweep && !plan_merge(writer, table, settled)) continue;
        writer->merge.is_background = writer->is_live;
        cut_job_start(&writer->merge, settled && !is_sweep ? writer->limits.threads : 1);
        return true;
    }
    return false;
}

void cut_writer_replace_merged(cut_writer *writer, cut_job_part *part, cut_changes *changes) {
    const cut_open_table *table = cut_writer_table_of_part(writer, part);
    cut_generations *generations = cut_writer_generations(writer, table);
    for (size_t i = 0; i < part->input.merged_count; i++) {
        cut_generation *old = part->input.merged[i];
        part->generation->sequence = CUT_MAX(part->generation->sequence, old->sequence);
        cut_catalog_delete_generation(part->table, old->id, changes);
        size_t at = 0;
        while (generations->items[at] != old) at++;
        generations->items[at] = generations->items[--generations->count];
        CUT_PUSH(writer->retired, old);
    }
    cut_writer_adopt(writer, part, changes);
}

static cut_status finish_merge(cut_writer *writer, cut_error *err) {
    if (writer->merge.parts.count == 0) return CUT_OK;
    cut_status status = cut_job_wait(&writer->merge, err);
    if (status != CUT_OK) return status;
    cut_job_part *part = writer->merge.parts.items;
    const cut_open_table *table = cut_writer_table_of_part(writer, part);
    if (part->input.sieve.context)
        note_sweep(table, part->input.sieve.context,
                   &cut_writer_node_state(writer, table->node)->upkeep);
    cut_changes *changes = cut_changes_new();
    cut_writer_replace_merged(writer, part, changes);
    cut_job_clear(&writer->merge);
    status = cut_database_write(writer->database, changes, err);
    cut_changes_free(changes);
    return status == CUT_OK ? cut_writer_drop_retired(writer, err) : status;
}

void cut_writer_abandon_merge(cut_writer *writer) {
    writer->merge.must_stop = true;
    CUT_EACH(part, writer->merge.parts)
        CUT_PUSH(writer->retired, cut_generation_hold(part->generation));
    cut_job_clear(&writer->merge);
}

cut_status cut_writer_drop_retired(cut_writer *writer, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = writer->retired.count; status == CUT_OK && i-- > 0;) {
        cut_generation *old = writer->retired.items[i];
        if (old->holders > 1) continue;
        status = cut_generations_drop(writer->database, old->id, old->id + 1, err);
        cut_generation_release(old);
        writer->retired.items[i] = writer->retired.items[--writer->retired.count];
    }
    return status;
}

/* An ingest waits for a merge when generations are made faster than they are merged. A service
 * allows far more of them, since a long merge would otherwise leave its features stale. */
cut_status cut_writer_tend_merges(cut_writer *writer, cut_error *err) {
    size_t most = (writer->is_live ? 16 : 2) * writer->limits.merge_runs;
    bool is_behind = false;
    CUT_EACH(table, writer->tables)
        is_behind |= cut_writer_generations(writer, table)->count >= most;
    cut_status status =
        is_behind || cut_job_is_done(&writer->merge) ? finish_merge(writer, err) : CUT_OK;
    if (status == CUT_OK && writer->merge.parts.count == 0) start_merge(writer, false);
    return status;
}

cut_status cut_writer_settle_merges(cut_writer *writer, cut_error *err) {
    cut_status status = CUT_OK;
    do {
        status = finish_merge(writer, err);
    } while (status == CUT_OK && start_merge(writer, true));
    return status == CUT_OK ? cut_writer_drop_retired(writer, err) : status;
}

/* A killed writer may leave pages that no manifest names. */
cut_status cut_writer_drop_orphans(cut_writer *writer, cut_error *err) {
    CUT_LIST(uint64_t) ids = {0};
    CUT_ARENA_PUSH(&writer->scratch, ids, UINT64_MAX >> (CUT_BUCKET_BITS + 1));
    CUT_EACH(node, writer->catalog.nodes) {
        for (int kind = 0; kind < CUT_TABLE_KINDS; kind++) {
            CUT_EACH(generation, (*node)->generations[kind])
                CUT_ARENA_PUSH(&writer->scratch, ids, (*generation)->id);
        }
    }
    qsort(ids.items, ids.count, sizeof(uint64_t), compare_numbers);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ids.count; i++) {
        writer->next_generation = i > 0 ? ids.items[i - 1] + 1 : 0;
        status = cut_generations_drop(writer->database, writer->next_generation, ids.items[i], err);
    }
    return status;
}
