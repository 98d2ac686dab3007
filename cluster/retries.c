#include "cluster/retries.h"

#include "base/builder.h"
#include "base/latest_dates.h"
#include "base/log.h"
#include "cluster/shard_batch.h"
#include "engine/load/reject_batches.h"
#include "engine/load/store_batch.h"
#include "ingest/source.h"
#include "state/tables/scan.h"

/* Of the records in one entry of the journal, unless it has only one. */
enum { LARGEST_ENTRY_BYTES = 256 << 10, USUAL_REASON_BYTES = 128 };

/* What some quarantined records have come to. It owns all that it points to. */
typedef struct {
    const cut_node *node;
    cut_rejects tried, still_bad; /* Of the first, only the places count. */
    cut_builder rows, history_keys;
    cut_log_places truncates;
    cut_latest_dates dates;
    int64_t keyless;
    cut_arena arena;
} retried;

static retried nothing_retried(const cut_plan *plan, const cut_node *node) {
    retried result = {.node = node};
    CUT_EACH(id, node->stored) cut_builder_add_column(&result.rows, *id, cut_plan_type(plan, *id));
    return result;
}

static void free_retried(retried *result) {
    cut_builder_free(&result->rows);
    cut_builder_free(&result->history_keys);
    cut_arena_free(&result->arena);
}

static const char *copy_of(cut_arena *arena, const char *bytes, size_t size) {
    return bytes ? cut_arena_copy(arena, bytes, size) : NULL;
}

static void keep_batch(retried *result, const cut_source_batch *batch) {
    cut_arena *arena = &result->arena;
    if (batch->rows.rows > 0) cut_builder_append(&result->rows, &batch->rows);
    if (batch->history_keys.rows > 0)
        cut_builder_append(&result->history_keys, &batch->history_keys);
    CUT_EACH(truncate, batch->truncates) CUT_ARENA_PUSH(arena, result->truncates, *truncate);
    cut_latest_dates_merge(&result->dates, &batch->dates);
    result->keyless += batch->keyless;
    for (size_t i = 0; i < batch->reject_count; i++) {
        cut_reject reject = batch->rejects[i];
        reject.where = cut_arena_printf(arena, "%s", reject.where);
        reject.reason = cut_arena_printf(arena, "%s", reject.reason);
        reject.record = copy_of(arena, reject.record, reject.record_size);
        reject.key = copy_of(arena, reject.key, reject.key_size);
        CUT_ARENA_PUSH(arena, result->still_bad, reject);
    }
}

static cut_status store_retried(void *context, cut_writer *writer, cut_error *err) {
    retried *result = context;
    CUT_EACH(reject, result->tried) cut_writer_release_reject(writer, result->node, reject);
    cut_source_batch batch = {.rows = cut_builder_view(&result->rows, &result->arena),
                              .history_keys =
                                  cut_builder_view(&result->history_keys, &result->arena),
                              .rejects = result->still_bad.items,
                              .reject_count = result->still_bad.count,
                              .truncates = result->truncates,
                              .keyless = result->keyless,
                              .dates = result->dates};
    if (batch.rows.rows > 0) cut_writer_raise_epoch(writer);
    if (batch.rows.rows > 0 || batch.truncates.count > 0)
        cut_writer_node_state(writer, result->node)->lineage.retries++;
    return cut_store_decoded_batch(writer, result->node, &batch, err);
}

typedef struct {
    const cut_retry_setup *setup;
    const cut_node *node;
    int64_t offset;
    cut_streams streams;
    size_t tried, still_bad;
} retrying;

static void count_outcome(retrying *at, const retried *result) {
    at->tried += result->tried.count;
    at->still_bad += result->still_bad.count;
}

/* It changes nothing in the store, so a registry that is down costs only another attempt. */
static cut_status decode(retrying *at, const cut_source_options *options, retried *out,
                         cut_error *err) {
    out->tried = *options->retries;
    cut_source *source = NULL;
    cut_status status =
        cut_source_open(at->setup->group->plan, at->node, &at->streams, options, &source, err);
    int64_t records = 0;
    for (cut_source_batch batch = {0}; status == CUT_OK && !batch.at_end;) {
        status = cut_source_read(source, &batch, err);
        if (status != CUT_OK) break;
        keep_batch(out, &batch);
        records += batch.records;
        status = cut_progress(options->observer, "retrying", records, -1, err);
    }
    cut_source_free(source);
    if (status != CUT_OK || records == (int64_t)out->tried.count) return status;
    return CUT_FAIL(err, CUT_BAD_DATA, "a file that they came from is gone or was rewritten");
}

static cut_status append_retried(const retrying *at, retried *result, cut_error *err) {
    const cut_rejects *tried = &result->tried;
    const cut_stream *stream = &at->streams.items[tried->items->stream];
    cut_buffer entry = {0};
    cut_wire_add(&entry, CUT_ENTRY_RETRIED_ROWS);
    cut_wire_add(&entry, (uint64_t)at->offset);
    cut_wire_add_text(&entry, at->node->name);
    cut_wire_add(&entry, (uint64_t)result->keyless);
    cut_wire_add(&entry, result->dates.count);
    cut_buffer_add(&entry, result->dates.times_us, result->dates.count * sizeof(int64_t));
    cut_shard_batch_encode(
        &(cut_shard_batch){stream->name, stream->number, tried->items->position,
                           tried->items[tried->count - 1].position + 1, INT64_MIN,
                           cut_builder_view(&result->rows, &result->arena), result->still_bad},
        &entry);
    cut_status status =
        cut_journal_append(at->setup->journal, cut_bytes_of(&entry), &(int64_t){0}, err);
    cut_buffer_free(&entry);
    return status;
}

/* The next records that fit in one entry, all of one partition, with room for each one's reason. */
static cut_rejects next_stretch(const cut_rejects *all, size_t first, size_t reason_bytes) {
    size_t end = first + 1;
    size_t bytes = all->items[first].record_size;
    for (; end < all->count && all->items[end].stream == all->items[first].stream; end++) {
        bytes += all->items[end].record_size + all->items[end].key_size + reason_bytes;
        if (bytes > LARGEST_ENTRY_BYTES) break;
    }
    return (cut_rejects){all->items + first, end - first, end - first};
}

static size_t bytes_of_reasons(const cut_rejects *rejects) {
    size_t bytes = 0;
    CUT_EACH(reject, *rejects) bytes += strlen(reject->where) + strlen(reject->reason);
    return bytes;
}

/* Each entry costs every store a commit, so entries are made large. One whose records are still bad
 * for long reasons is made again, with fewer of them. */
static cut_status retry_through_journal(retrying *at, cut_source_options options, cut_error *err) {
    const cut_rejects *all = options.retries;
    size_t reason_bytes = USUAL_REASON_BYTES;
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < all->count;) {
        cut_rejects stretch = next_stretch(all, first, reason_bytes);
        options.retries = &stretch;
        retried result = nothing_retried(at->setup->group->plan, at->node);
        status = decode(at, &options, &result, err);
        if (stretch.count > 1 && bytes_of_reasons(&result.still_bad) > LARGEST_ENTRY_BYTES) {
            reason_bytes *= 2;
        } else {
            if (status == CUT_OK) status = append_retried(at, &result, err);
            count_outcome(at, &result);
            first += stretch.count;
        }
        free_retried(&result);
    }
    return status;
}

static cut_status retry_batch(void *context, const cut_source_options *given, cut_error *err) {
    retrying *at = context;
    const cut_group *group = at->setup->group;
    cut_committer *committer = &at->setup->runner->committer;
    cut_source_options options = *given;
    cut_route_kind route =
        cut_group_route_options(group, at->node, cut_writer_slice(committer->writer), &options);
    if (route == CUT_ROUTE_REPARTITIONED)
        return at->setup->journal ? retry_through_journal(at, options, err) : CUT_OK;
    retried result = nothing_retried(group->plan, at->node);
    cut_status status = decode(at, &options, &result, err);
    count_outcome(at, &result);
    if (status == CUT_OK) status = cut_committer_change(committer, store_retried, &result, err);
    free_retried(&result);
    return status;
}

static cut_status retry_node(retrying *at, cut_error *err) {
    cut_store_runner *runner = at->setup->runner;
    cut_writer *writer = runner->committer.writer;
    const cut_observer *observer = at->setup->observer;
    cut_stored_history history =
        cut_stored_history_of(writer, cut_committer_views(&runner->committer), observer);
    cut_source_options options = {.memory_bytes = runner->limits.writing.source_bytes,
                                  .batch_rows = runner->limits.writing.source_rows,
                                  .observer = observer,
                                  .history = &history.history,
                                  .keep = cut_node_why_whole(at->node) ? NULL
                                                                       : cut_writer_slice(writer)};
    cut_committer_copy_streams(&runner->committer, at->node, &at->streams);
    cut_status status = cut_reject_batches_visit(
        &(cut_reject_batches){writer, at->node, &at->streams, at, retry_batch}, options, err);
    cut_streams_free(&at->streams);
    const char *label = runner->committer.service_status->label;
    if (status == CUT_OK && at->tried > 0)
        cut_log(CUT_LOG_INFO, "rejects_retried", at->node->name,
                "%s%zu of %zu quarantined records are still bad", label, at->still_bad, at->tried);
    if (status != CUT_BAD_DATA) return status;
    /* Another attempt would end in the same way, and the journal's later entries must not wait. */
    cut_log(CUT_LOG_ERROR, "retry_failed", at->node->name, "%sthe records stay in quarantine: %s",
            label, err->message);
    return CUT_OK;
}

cut_status cut_retry_rejects(const cut_retry_setup *setup, int64_t offset, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, setup->group->plan->nodes) {
        if (status == CUT_OK && cut_node_has_source(*node))
            status = retry_node(&(retrying){.setup = setup, .node = *node, .offset = offset}, err);
    }
    return status;
}

/* An entry may come twice, or after a store has read the same records as good ones. */
typedef struct {
    cut_shard_batch given;
    int64_t stream;
    bool *is_stored; /* For each of the given rows. */
    retried result;
} receiving;

static cut_status note_stored(void *context, const cut_batch *rows, const uint8_t *is_first,
                              cut_error *err) {
    (void)is_first, (void)err;
    receiving *at = context;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    const cut_cell *given = cut_batch_column(&at->given.rows, CUT_COLUMN_POSITION)->cells;
    size_t count = at->given.rows.rows;
    for (size_t row = 0; row < rows->rows; row++) {
        if (streams[row].integer != at->stream) continue;
        int64_t position = positions[row].integer;
        for (size_t i = cut_lower_bound(given, 0, count, position);
             i < count && given[i].integer == position; i++)
            at->is_stored[i] = true;
    }
    return CUT_OK;
}

static cut_status find_stored(receiving *at, const cut_store *store, const cut_column *keys,
                              cut_error *err) {
    const cut_node *node = at->result.node;
    cut_slice *list = NULL;
    cut_status status = cut_slice_of_keys(keys->type, keys->cells, at->given.rows.rows, &list, err);
    cut_table table =
        cut_store_table(store, cut_store_plan(store), node, CUT_TABLE_ROWS, &at->result.arena);
    cut_scan scan = {cut_store_limits(store), node->stored, at, note_stored};
    if (status == CUT_OK) status = cut_table_scan(&table, list, &scan, err);
    cut_slice_free(list);
    return status;
}

static cut_status take_missing_rows(receiving *at, const cut_store *store, cut_error *err) {
    cut_batch *rows = &at->given.rows;
    cut_arena *arena = &at->result.arena;
    const cut_column *keys = cut_batch_column(rows, at->result.node->key.id);
    at->is_stored = CUT_ZEROED(arena, bool, rows->rows);
    cut_status status = find_stored(at, store, keys, err);
    uint32_t *missing = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        cut_batch_column(rows, CUT_COLUMN_STREAM)->cells[row].integer = at->stream;
        if (!at->is_stored[row] &&
            cut_slice_holds(cut_store_slice(store), keys->type, keys->cells[row]))
            missing[count++] = row;
    }
    cut_batch own = cut_batch_gather(rows, missing, count, arena);
    cut_builder_append(&at->result.rows, &own);
    return status;
}

static cut_status note_tried(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    receiving *at = context;
    if (reject->stream != at->stream || reject->position < at->given.from ||
        reject->position >= at->given.next)
        return CUT_OK;
    cut_arena *arena = &at->result.arena;
    CUT_ARENA_PUSH(arena, at->result.tried,
                   (cut_reject){.stream = at->stream, .position = reject->position});
    CUT_EACH(bad, at->given.rejects) {
        bad->stream = at->stream;
        if (bad->position == reject->position) CUT_ARENA_PUSH(arena, at->result.still_bad, *bad);
    }
    return CUT_OK;
}

static cut_status receive(receiving *at, cut_committer *committer, const cut_store *store,
                          cut_error *err) {
    retried *result = &at->result;
    const cut_streams *streams = &cut_store_node_state(store, result->node)->streams;
    while ((size_t)at->stream < streams->count &&
           (streams->items[at->stream].number != at->given.partition ||
            strcmp(streams->items[at->stream].name, at->given.topic) != 0))
        at->stream++;
    if ((size_t)at->stream == streams->count)
        return CUT_FAIL(err, CUT_IO,
                        "records of %s[%ld] were retried, and this store has read none of that",
                        at->given.topic, (long)at->given.partition);
    cut_status status = at->given.rows.rows > 0 ? take_missing_rows(at, store, err) : CUT_OK;
    if (status == CUT_OK)
        status = cut_writer_rejects(committer->writer, result->node, note_tried, at, err);
    /* Only the shard that had them in quarantine counts them. */
    if (result->tried.count == result->still_bad.count) result->keyless = 0;
    return status == CUT_OK ? cut_committer_change(committer, store_retried, result, err) : status;
}

cut_status cut_retried_rows_apply(cut_committer *committer, cut_wire *wire, int64_t last_erasure,
                                  cut_error *err) {
    const cut_plan *plan = committer->service_status->plan;
    int64_t order = (int64_t)cut_wire_number(wire);
    char *name = cut_wire_text(wire);
    const cut_node *node = cut_plan_find(plan, name);
    free(name);
    if (!node || order < last_erasure ||
        !cut_slice_stores_node(cut_writer_slice(committer->writer), node))
        return CUT_OK;
    receiving at = {.result = nothing_retried(plan, node)};
    at.result.keyless = (int64_t)cut_wire_number(wire);
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--)
        cut_latest_dates_add(&at.result.dates, (int64_t)cut_wire_number(wire));
    wire->damaged |=
        !cut_shard_batch_decode(wire->rest, &at.result.rows.batch, &at.result.arena, &at.given);
    cut_view *view = cut_take_current_view(committer->service_status).view;
    cut_status status = wire->damaged ? CUT_OK : receive(&at, committer, view->store, err);
    cut_view_release(view);
    free_retried(&at.result);
    return status;
}
