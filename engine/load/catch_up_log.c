/* An entry has a node's index and its counts after the batch; the streams that changed, each after
 * its index; the truncates; the rejects; the history keys; and the rows. An empty entry ends a
 * commit. */
#include "engine/load/catch_up_log.h"

#include "engine/load/changed_nodes.h"
#include "engine/load/recorded_rows.h"
#include "engine/load/store_batch.h"
#include "graph/conversion.h"
#include "ingest/decode/source_fields_text.h"
#include "state/catalog.h"
#include "state/succession.h"
#include "state/tables/spill.h"
#include "state/tables/wire_rows.h"

#include <pthread.h>

enum { MEMORY_BYTES = 4 << 20 };

/* What has become of one of the running plan's nodes. */
typedef struct {
    cut_node_change change; /* Its node is NULL if the new plan has none of that name. */
    bool is_covered, gains_sharers;
    /* NULL unless it is converted. */
    const cut_column_id *earlier_columns;
    const int *earlier_places;
} successor;

struct cut_catch_up_log {
    const cut_plan *plan;
    cut_spill *spill;
    cut_spilled_list uncommitted; /* Of the thread that adds. */
    pthread_mutex_t lock;         /* For the next three. */
    cut_spilled_list added;
    cut_status failure;
    cut_error failure_message;

    cut_spilled_list taken;
    size_t replayed;       /* Of those. */
    successor *successors; /* As in the plan. */
    bool drops_recorded;
    cut_arena arena, scratch;
};

typedef struct {
    size_t node;
    int64_t records, late, keyless, recorded, newest_us, watermark_us;
    cut_latest_dates dates;
} entry_head;

cut_catch_up_log *cut_catch_up_log_new(const cut_plan *plan, const char *folder) {
    cut_catch_up_log *log = cut_alloc(1, sizeof *log);
    *log = (cut_catch_up_log){.plan = plan,
                              .spill = cut_spill_new_in_store(folder, MEMORY_BYTES),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    return log;
}

void cut_catch_up_log_free(cut_catch_up_log *log) {
    if (!log) return;
    CUT_EACH(entry, log->uncommitted) cut_spill_drop(log->spill, entry);
    free(log->uncommitted.items);
    CUT_EACH(entry, log->added) cut_spill_drop(log->spill, entry);
    for (size_t i = log->replayed; i < log->taken.count; i++)
        cut_spill_drop(log->spill, &log->taken.items[i]);
    free(log->added.items);
    free(log->taken.items);
    cut_spill_free(log->spill);
    cut_arena_free(&log->arena);
    cut_arena_free(&log->scratch);
    free(log);
}

static cut_column_ids history_columns(const cut_node *node, cut_arena *arena) {
    cut_column_ids ids = {0};
    CUT_ARENA_PUSH(arena, ids, node->primary_key.id);
    CUT_ARENA_PUSH(arena, ids, CUT_COLUMN_STREAM);
    return ids;
}

static void encode_rows(const cut_batch *rows, cut_column_ids ids, cut_arena *arena,
                        cut_buffer *out) {
    cut_wire_add(out, rows->rows > 0);
    if (rows->rows == 0) return;
    cut_batch chosen = cut_batch_project(rows, ids.items, ids.count, arena);
    cut_wire_add_rows(out, &chosen);
}

static cut_batch decode_rows(cut_wire *wire, const cut_plan *plan, cut_column_ids ids,
                             cut_arena *arena) {
    if (!cut_wire_number(wire)) return (cut_batch){0};
    cut_batch shape = {0, ids.count, CUT_ARRAY(arena, cut_column, ids.count)};
    for (size_t i = 0; i < ids.count; i++)
        shape.columns[i] =
            (cut_column){.id = ids.items[i], .type = cut_plan_type(plan, ids.items[i])};
    return cut_wire_rows(wire, &shape, arena);
}

static void encode_streams(const cut_streams *streams, cut_buffer *out) {
    cut_buffer one = {0};
    CUT_EACH(stream, *streams) {
        if (!stream->changed) continue;
        one.size = 0;
        cut_wire_add(&one, (uint64_t)(stream - streams->items));
        cut_stream_encode(stream, &one);
        cut_wire_add_bytes(out, one.bytes, one.size);
    }
    cut_wire_add_bytes(out, NULL, 0);
    cut_buffer_free(&one);
}

static void encode_batch(const cut_node *node, const cut_source_batch *batch, cut_buffer *out) {
    cut_arena arena = {0};
    cut_wire_add(out, batch->truncates.count);
    CUT_EACH(truncate, batch->truncates) cut_buffer_add(out, truncate, sizeof *truncate);
    cut_wire_add(out, batch->reject_count);
    for (size_t i = 0; i < batch->reject_count; i++) {
        cut_wire_add(out, (uint64_t)batch->rejects[i].stream);
        cut_wire_add(out, (uint64_t)batch->rejects[i].position);
        cut_reject_encode(&batch->rejects[i], out);
    }
    encode_rows(&batch->history_keys, history_columns(node, &arena), &arena, out);
    encode_rows(&batch->rows, node->stored, &arena, out);
    cut_arena_free(&arena);
}

static cut_source_batch decode_batch(cut_wire *wire, const cut_plan *plan, const cut_node *node,
                                     cut_arena *arena) {
    cut_source_batch batch = {0};
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        cut_log_place truncate;
        cut_wire_copy(wire, &truncate, sizeof truncate);
        CUT_ARENA_PUSH(arena, batch.truncates, truncate);
    }
    cut_rejects rejects = {0};
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        cut_reject reject = {.stream = (int64_t)cut_wire_number(wire)};
        reject.position = (int64_t)cut_wire_number(wire);
        cut_reject_decode(wire, arena, &reject);
        CUT_ARENA_PUSH(arena, rejects, reject);
    }
    batch.rejects = rejects.items;
    batch.reject_count = rejects.count;
    batch.history_keys = decode_rows(wire, plan, history_columns(node, arena), arena);
    batch.rows = decode_rows(wire, plan, node->stored, arena);
    return batch;
}

void cut_catch_up_log_add(cut_catch_up_log *log, cut_writer *writer, const cut_node *node,
                          const cut_source_batch *batch) {
    const cut_node_state *state = cut_writer_node_state(writer, node);
    entry_head head = {node->index,     state->records,   state->late,         state->keyless,
                       state->recorded, state->newest_us, state->watermark_us, state->dates};
    cut_buffer entry = {0};
    cut_buffer_add(&entry, &head, sizeof head);
    bool is_recorded =
        batch->rows.rows > 0 &&
        cut_batch_column(&batch->rows, CUT_COLUMN_STREAM)->cells->integer == CUT_RECORDED_STREAM;
    cut_wire_add(&entry, is_recorded);
    encode_streams(&state->streams, &entry);
    encode_batch(node, batch, &entry);
    pthread_mutex_lock(&log->lock);
    cut_spilled spilled;
    if (log->failure == CUT_OK)
        log->failure =
            cut_spill_put(log->spill, cut_bytes_of(&entry), &spilled, &log->failure_message);
    if (log->failure == CUT_OK) CUT_PUSH(log->uncommitted, spilled);
    pthread_mutex_unlock(&log->lock);
    cut_buffer_free(&entry);
}

void cut_catch_up_log_end_commit(cut_catch_up_log *log) {
    if (log->uncommitted.count == 0) return;
    pthread_mutex_lock(&log->lock);
    CUT_EACH(entry, log->uncommitted) CUT_PUSH(log->added, *entry);
    CUT_PUSH(log->added, (cut_spilled){0});
    pthread_mutex_unlock(&log->lock);
    log->uncommitted.count = 0;
}

/* A node that had no records may have changed in any way. */
static bool keeps_rows(cut_writer *copy, const cut_node_change *change) {
    const cut_node *node = change->node;
    if (!cut_node_has_source(node) || !cut_node_has_source(change->earlier)) return false;
    if (cut_writer_is_rebuilding(copy, node)) return cut_writer_is_converting(copy, node);
    bool needs_more_entities =
        cut_writer_slice(copy) && cut_node_why_whole(node) && !cut_node_why_whole(change->earlier);
    return !cut_node_difference(node, change->earlier->definition) &&
           (!needs_more_entities || cut_writer_node_state(copy, node)->records > 0);
}

void cut_catch_up_log_match(cut_catch_up_log *log, cut_writer *copy, bool drops_recorded) {
    const cut_plan *plan = cut_writer_plan(copy);
    log->drops_recorded = drops_recorded;
    log->successors = CUT_ZEROED(&log->arena, successor, log->plan->nodes.count);
    CUT_EACH(earlier, log->plan->nodes) {
        successor *next = &log->successors[(*earlier)->index];
        const cut_node *node = cut_plan_find(plan, (*earlier)->name);
        next->change = (cut_node_change){plan, log->plan, node, *earlier};
        next->is_covered = node && keeps_rows(copy, &next->change);
        if (!next->is_covered) continue;
        CUT_EACH(sharer, node->sharers)
            next->gains_sharers |= cut_writer_reads_again(copy, *sharer);
        if (!cut_writer_is_converting(copy, node)) continue;
        next->earlier_columns = cut_find_earlier_columns(&next->change, &log->arena);
        next->earlier_places = cut_find_earlier_places(node, *earlier, &log->arena);
    }
}

const cut_node *cut_catch_up_log_origin(const cut_catch_up_log *log, const cut_node *node) {
    const cut_node *earlier = cut_plan_find(log->plan, node->name);
    return earlier && log->successors[earlier->index].is_covered ? earlier : NULL;
}

/* Views borrow a stream's name, so the one that is there stays. */
static void put_stream(cut_streams *streams, size_t index, cut_stream stream) {
    stream.changed = true;
    if (index == streams->count) {
        CUT_PUSH(*streams, stream);
        return;
    }
    cut_stream *old = &streams->items[index];
    free(stream.name);
    free(old->resume);
    free(old->fields);
    stream.name = old->name;
    *old = stream;
}

static void replay_streams(const successor *next, cut_writer *copy, cut_wire *wire) {
    const cut_node *node = next->change.node;
    for (cut_wire one = {0}; (one.rest = cut_wire_bytes(wire)).size > 0;) {
        if (!next->is_covered) continue;
        cut_streams *streams = &cut_writer_node_state(copy, node)->streams;
        size_t index = cut_wire_number(&one);
        wire->damaged |= index > streams->count;
        if (wire->damaged) return;
        cut_stream stream = cut_stream_decode(&one);
        if (next->earlier_places)
            cut_source_fields_move(&(cut_streams){&stream, 1, 1}, next->earlier_places,
                                   node->source.fields.count);
        put_stream(streams, index, stream);
    }
}

/* Gives the batch the new plan's columns. Equal definitions store theirs in the same order. */
static cut_status translate(const successor *next, cut_source_batch *batch, cut_arena *arena,
                            cut_error *err) {
    const cut_node *node = next->change.node;
    if (batch->history_keys.rows > 0) batch->history_keys.columns[0].id = node->primary_key.id;
    cut_batch rows = batch->rows;
    if (rows.rows == 0) return CUT_OK;
    if (!next->earlier_columns) {
        for (size_t i = 0; i < rows.width; i++) rows.columns[i].id = node->stored.items[i];
        return CUT_OK;
    }
    const char *failure =
        cut_convert_rows(&next->change, next->earlier_columns, &rows, arena, &batch->rows);
    if (!failure) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s fails on a new row: %s; change the node, or add --rebuild %s to treat such "
                    "records as bad ones",
                    node->name, failure, node->name);
}

static cut_status replay_covered(const successor *next, cut_writer *copy, const entry_head *head,
                                 cut_source_batch *batch, cut_arena *arena, cut_error *err) {
    const cut_node *node = next->change.node;
    cut_node_state *state = cut_writer_node_state(copy, node);
    if (next->gains_sharers && !cut_node_replaces(node) && head->keyless > state->keyless)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the nodes with the rows of %s need its records with no key too, which "
                        "were not stored; add --rebuild %s to read them again",
                        node->name, node->name);
    cut_status status = translate(next, batch, arena, err);
    if (status == CUT_OK) status = cut_store_replayed_batch(copy, node, batch, err);
    if (head->watermark_us < state->watermark_us) cut_writer_withdraw_watermark(copy, node);
    state->records = head->records;
    state->late = head->late;
    state->keyless = head->keyless;
    state->recorded = head->recorded;
    state->newest_us = head->newest_us;
    state->watermark_us = head->watermark_us;
    state->dates = head->dates;
    return status;
}

static cut_status replay_recorded(const cut_catch_up_log *log, const successor *next,
                                  cut_writer *copy, const entry_head *head, const cut_batch *rows,
                                  cut_error *err) {
    const cut_node_change *change = &next->change;
    if (!change->node && log->drops_recorded) return CUT_OK;
    if (!change->node)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has no node %s, in which rows are being recorded; keep the node, or "
                        "add --rebuild %s to go on without them",
                        change->plan->path, change->earlier->name, change->earlier->name);
    cut_writer_node_state(copy, change->node)->recorded = head->recorded;
    return cut_carry_recorded_rows(copy, change->earlier, change->node, rows, err);
}

static cut_status replay_entry(cut_catch_up_log *log, cut_writer *copy, cut_wire wire,
                               cut_error *err) {
    entry_head head;
    cut_wire_copy(&wire, &head, sizeof head);
    bool is_recorded = cut_wire_number(&wire);
    const successor *next = &log->successors[head.node];
    if (!next->is_covered && !is_recorded) return CUT_OK;
    cut_arena_reset(&log->scratch);
    replay_streams(next, copy, &wire);
    cut_source_batch batch = decode_batch(&wire, log->plan, next->change.earlier, &log->scratch);
    if (wire.damaged) return CUT_FAIL(err, CUT_IO, "a temporary file in the store is damaged");
    return next->is_covered ? replay_covered(next, copy, &head, &batch, &log->scratch, err)
                            : replay_recorded(log, next, copy, &head, &batch.rows, err);
}

static cut_status take_added(cut_catch_up_log *log, cut_error *err) {
    free(log->taken.items);
    log->replayed = 0;
    pthread_mutex_lock(&log->lock);
    log->taken = log->added;
    log->added = (cut_spilled_list){0};
    cut_status status = log->failure;
    if (status != CUT_OK) *err = log->failure_message;
    pthread_mutex_unlock(&log->lock);
    return status;
}

static cut_status replay_commit(cut_catch_up_log *log, cut_writer *copy, size_t *bytes,
                                cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK) {
        cut_spilled *entry = &log->taken.items[log->replayed++];
        if (entry->size == 0) return cut_writer_settle_as_commit(copy, err);
        cut_blob blob = {0};
        *bytes += entry->size;
        status = cut_spill_get(log->spill, entry, 0, entry->size, &blob, err);
        if (status == CUT_OK) status = replay_entry(log, copy, (cut_wire){.rest = blob.bytes}, err);
        cut_blob_release(&blob);
        cut_spill_drop(log->spill, entry);
    }
    return status;
}

cut_status cut_catch_up_log_replay(cut_catch_up_log *log, cut_writer *copy, size_t most_bytes,
                                   bool *is_empty, cut_error *err) {
    cut_status status = CUT_OK;
    *is_empty = false;
    for (size_t bytes = 0; status == CUT_OK && !*is_empty && bytes < most_bytes;) {
        if (log->replayed == log->taken.count) status = take_added(log, err);
        *is_empty = log->taken.count == 0;
        if (status == CUT_OK && !*is_empty) status = replay_commit(log, copy, &bytes, err);
    }
    return status;
}
