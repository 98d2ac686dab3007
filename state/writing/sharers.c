/* A node with `rows` is an index of its base: the same rows, under its own key. They are added with
 * the base's, and so are in the same commits. */
#include "graph/admit.h"
#include "state/tables/retractions.h"
#include "state/writing/parts.h"

static cut_status add_to_sharer(cut_writer *writer, const cut_node *sharer, const cut_batch *rows,
                                bool are_retractions, cut_error *err) {
    cut_arena_reset(&writer->scratch);
    cut_batch own;
    size_t keyless = 0;
    const char *failure =
        cut_admit_shared(writer->plan, sharer, rows, &writer->scratch, &own, &keyless);
    if (failure)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "it fails on a stored row of %s: %s; change the node, or add --rebuild %s "
                        "to treat such records as bad ones",
                        sharer->shares.name, failure, sharer->shares.name);
    cut_node_state *state = cut_writer_node_state(writer, sharer);
    state->records += (int64_t)rows->rows;
    state->keyless += are_retractions ? -(int64_t)keyless : (int64_t)keyless;
    if (are_retractions) state->retractions += (int64_t)own.rows;
    return cut_writer_add_own(writer, sharer, &own, err);
}

cut_status cut_writer_add_shared(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                                 bool are_retractions, cut_error *err) {
    if (rows->rows == 0) return CUT_OK;
    cut_arena_reset(&writer->scratch);
    if (are_retractions) cut_writer_node_state(writer, node)->retractions += (int64_t)rows->rows;
    cut_status status = cut_writer_add_own(writer, node, rows, err);
    CUT_EACH(sharer, node->sharers) {
        if (status == CUT_OK) status = add_to_sharer(writer, *sharer, rows, are_retractions, err);
    }
    return status;
}

typedef struct {
    cut_writer *writer;
    const cut_node *base;
    const cut_observer *observer;
    int64_t rows;
    cut_arena arena;
} filling;

static cut_status add_stored_rows(void *context, const cut_batch *stored, const uint8_t *is_first,
                                  cut_error *err) {
    (void)is_first;
    filling *at = context;
    cut_arena_reset(&at->arena);
    cut_batch rows = at->base->holds_events ? cut_without_retractions(stored, &at->arena) : *stored;
    CUT_EACH(sharer, at->base->sharers) {
        if (!cut_writer_reads_again(at->writer, *sharer)) continue;
        cut_status status = add_to_sharer(at->writer, *sharer, &rows, false, err);
        if (status == CUT_OK) continue;
        cut_error_prefix(err, "cannot build %s, so the store stays as it was", (*sharer)->name);
        return status;
    }
    at->rows += (int64_t)rows.rows;
    cut_status status = cut_progress(at->observer, "building indexes", at->rows, -1, err);
    return status == CUT_OK && cut_writer_wants_commit(at->writer)
               ? cut_writer_commit(at->writer, &(bool){false}, err)
               : status;
}

/* Returns whether there are any. Each lacks what retention has dropped from the base. */
static bool prepare_new_sharers(cut_writer *writer, const cut_node *base) {
    const cut_upkeep *original = &cut_writer_node_state(writer, base)->upkeep;
    bool has_any = false;
    CUT_EACH(sharer, base->sharers) {
        if (!cut_writer_reads_again(writer, *sharer)) continue;
        cut_node_record *record = writer->nodes[(*sharer)->index].record;
        record->state.upkeep.dropped_us = original->dropped_us;
        cut_catalog_put_upkeep(record, writer->pending);
        has_any = true;
    }
    return has_any;
}

cut_status cut_writer_build_sharers(cut_writer *writer, const cut_node *base,
                                    const cut_observer *observer, cut_error *err) {
    if (cut_writer_reads_again(writer, base) || !prepare_new_sharers(writer, base)) return CUT_OK;
    filling at = {.writer = writer, .base = base, .observer = observer};
    cut_scan scan = {&writer->limits, base->stored, &at, add_stored_rows};
    cut_status status = cut_writer_flush_all(writer, err);
    if (status == CUT_OK) status = cut_writer_scan(writer, base, CUT_TABLE_ROWS, &scan, err);
    cut_arena_free(&at.arena);
    return status;
}
