/* The stored form is: 1 if it is known; its cut; the store's epoch; the topic; a count of
 * retired streams; the topic's end offsets; and for each node its positions, a digest of their
 * streams' names, and its count of recorded rows. Format 1 began with a hash, so it counts as
 * unknown, and every row is sent again. */
#include "service/sink/progress.h"

#include "base/timestamp.h"
#include "base/wire.h"

#include <xxhash.h>

/* In a group, the saved progress may be from another worker, which listed a copied node's files in
 * another order. The digest is 0 if the view lacks some of the streams. */
static uint64_t digest_streams(const cut_store *view, size_t node, size_t count) {
    const cut_streams *streams =
        &cut_store_node_state(view, cut_store_plan(view)->nodes.items[node])->streams;
    if (count > streams->count) return 0;
    cut_buffer names = {0};
    for (size_t i = 0; i < count; i++) {
        cut_wire_add_text(&names, streams->items[i].name);
        cut_wire_add(&names, (uint64_t)streams->items[i].number);
    }
    uint64_t digest = XXH3_64bits(names.bytes, names.size);
    cut_buffer_free(&names);
    return digest;
}

/* A target ends with a slash and its schema's id. */
static bool is_same_topic(cut_bytes last_target, const char *target) {
    size_t size = (size_t)(strrchr(target, '/') - target) + 1;
    return last_target.size >= size && memcmp(last_target.bytes, target, size) == 0;
}

cut_status cut_sink_progress_load(const cut_writer *writer, const cut_store *view,
                                  const char *target, cut_sink_progress *out, cut_error *err) {
    size_t count = cut_store_plan(view)->nodes.count;
    *out = (cut_sink_progress){.cut_us = INT64_MIN, .epoch = cut_store_measure(view).epoch};
    out->nodes = CUT_ZEROED(&out->arena, cut_node_progress, count);
    cut_notes notes;
    cut_status status = cut_writer_read_notes(writer, CUT_NOTE_SINK, &out->arena, &notes, err);
    /* A shard's earlier owner may have sent rows since its last checkpoint. */
    if (cut_slice_is_partition(cut_writer_slice(writer))) out->kind = CUT_PROGRESS_UNKNOWN;
    if (status != CUT_OK || notes.count == 0) return status;
    cut_wire wire = {.rest = notes.items->bytes};
    out->kind = CUT_PROGRESS_UNKNOWN;
    uint64_t was_known = cut_wire_number(&wire);
    if (was_known > 1) return CUT_OK;
    int64_t cut_us = (int64_t)cut_wire_number(&wire);
    uint64_t epoch = cut_wire_number(&wire);
    cut_bytes last_target = cut_wire_bytes(&wire);
    if (!is_same_topic(last_target, target)) return CUT_OK;
    size_t retired_streams = cut_wire_number(&wire);
    for (uint64_t left = cut_wire_number(&wire); left > 0 && !wire.damaged; left--)
        CUT_PUSH(out->ends, (int64_t)cut_wire_number(&wire));
    if (!was_known || epoch != cut_store_measure(view).epoch ||
        !cut_bytes_equal(last_target, cut_bytes_of_text(target)))
        return CUT_OK;
    out->kind = CUT_PROGRESS_KNOWN;
    out->cut_us = cut_us;
    out->retired_streams = retired_streams;
    for (size_t i = 0; i < count; i++) {
        cut_bytes next = cut_wire_bytes(&wire);
        out->nodes[i] =
            (cut_node_progress){(const int64_t *)cut_arena_copy(&out->arena, next.bytes, next.size),
                                next.size / sizeof(int64_t), 0};
        if (cut_wire_number(&wire) != digest_streams(view, i, out->nodes[i].count))
            out->nodes[i].count = 0;
        out->nodes[i].recorded = (int64_t)cut_wire_number(&wire);
    }
    return wire.damaged ? CUT_DAMAGED(err, "its note of the sink") : CUT_OK;
}

void cut_sink_progress_free(cut_sink_progress *progress) {
    free(progress->ends.items);
    cut_arena_free(&progress->arena);
}

void cut_sink_progress_reset(cut_sink_progress *progress, const cut_plan *plan) {
    for (size_t i = 0; i < plan->nodes.count; i++) progress->nodes[i] = (cut_node_progress){0};
}

static size_t count_retired(const cut_store *view) {
    size_t count = 0;
    CUT_EACH(node, cut_store_plan(view)->nodes)
        count += cut_count_retired(&cut_store_node_state(view, *node)->streams);
    return count;
}

bool cut_sink_progress_reset_if_replaced(cut_sink_progress *progress, const cut_store *view) {
    if (count_retired(view) == progress->retired_streams &&
        cut_store_measure(view).epoch == progress->epoch)
        return false;
    cut_sink_progress_reset(progress, cut_store_plan(view));
    return true;
}

bool cut_sink_progress_advance(cut_sink_progress *progress, const cut_store *view, int64_t cut_us) {
    const cut_plan *plan = cut_store_plan(view);
    cut_sink_progress advanced = {.kind = CUT_PROGRESS_KNOWN,
                                  .cut_us = cut_us,
                                  .ends = progress->ends,
                                  .retired_streams = count_retired(view),
                                  .epoch = cut_store_measure(view).epoch};
    advanced.nodes = CUT_ARRAY(&advanced.arena, cut_node_progress, plan->nodes.count);
    bool has_moved = progress->kind != CUT_PROGRESS_KNOWN;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const cut_node_state *state = cut_store_node_state(view, plan->nodes.items[i]);
        const cut_streams *streams = &state->streams;
        has_moved |= state->recorded > progress->nodes[i].recorded;
        int64_t *next = CUT_ARRAY(&advanced.arena, int64_t, streams->count);
        for (size_t stream = 0; stream < streams->count; stream++) {
            next[stream] = streams->items[stream].next;
            has_moved |=
                !cut_sink_progress_covers(&progress->nodes[i], (int64_t)stream, next[stream] - 1);
        }
        advanced.nodes[i] = (cut_node_progress){next, streams->count, state->recorded};
    }
    cut_arena_free(&progress->arena);
    *progress = advanced;
    return has_moved;
}

int64_t cut_sink_progress_oldest_cut(const cut_sink_progress *progress, const cut_store *view) {
    const cut_node *parent = cut_plan_parent(cut_store_plan(view));
    if (!parent->holds_events) return progress->cut_us;
    return CUT_MAX(CUT_MIN(cut_store_node_state(view, parent)->watermark_us, progress->cut_us),
                   CUT_EARLIEST_US);
}

cut_status cut_sink_progress_save(const cut_sink_progress *progress, cut_writer *writer,
                                  const cut_store *view, const char *target, cut_error *err) {
    cut_buffer bytes = {0};
    cut_wire_add(&bytes, progress->kind == CUT_PROGRESS_KNOWN);
    cut_wire_add(&bytes, (uint64_t)cut_sink_progress_oldest_cut(progress, view));
    cut_wire_add(&bytes, progress->epoch);
    cut_wire_add_text(&bytes, target);
    cut_wire_add(&bytes, progress->retired_streams);
    cut_wire_add(&bytes, progress->ends.count);
    cut_buffer_add(&bytes, progress->ends.items, progress->ends.count * sizeof(int64_t));
    for (size_t i = 0; i < cut_store_plan(view)->nodes.count; i++) {
        cut_wire_add_bytes(&bytes, (const char *)progress->nodes[i].next,
                           progress->nodes[i].count * sizeof(int64_t));
        cut_wire_add(&bytes, digest_streams(view, i, progress->nodes[i].count));
        cut_wire_add(&bytes, (uint64_t)progress->nodes[i].recorded);
    }
    cut_status status = cut_writer_put_note(writer, CUT_NOTE_SINK, 0, cut_bytes_of(&bytes), err);
    cut_buffer_free(&bytes);
    return status;
}
