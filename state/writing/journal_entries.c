/* Writes the journal (state/journal.h). Each entry is durable no later than the change that it
 * tells of. */
#include "base/timestamp.h"
#include "state/tables/dropped_copies.h"
#include "state/tables/packing.h"
#include "state/writing/parts.h"

#include <stdlib.h>
#include <unistd.h>

#define EXPIRE_EVERY_US (3600 * CUT_SECOND_US)

static void put_entry(cut_writer *writer, cut_journal_kind kind, const cut_node *node,
                      cut_bytes bytes, cut_changes *changes) {
    int64_t lineage_id = node ? cut_writer_node_state(writer, node)->lineage.id : 0;
    cut_journal_put((cut_journal_entry){kind, cut_clock_now(writer->clock),
                                        writer->journal_serial++, lineage_id, bytes},
                    changes);
}

static cut_bytes bytes_of_time(const int64_t *time_us) {
    return (cut_bytes){(const char *)time_us, sizeof *time_us};
}

static void delete_journal(cut_writer *writer) {
    bool has_one = false;
    CUT_EACH(record, writer->catalog.nodes) {
        has_one |= (*record)->state.lineage.id != 0;
        (*record)->state.lineage.id = 0;
    }
    for (int kind = 0; has_one && kind < CUT_JOURNAL_KINDS; kind++)
        cut_journal_delete_before(kind, INT64_MAX, writer->pending);
}

static void put_graph(cut_writer *writer) {
    const cut_plan *plan = writer->plan;
    cut_buffer value = {0};
    cut_wire_add_text(&value, plan->digest.text);
    cut_wire_add_text(&value, plan->text);
    cut_wire_add(&value, plan->has_no_decimals);
    cut_journal_put((cut_journal_entry){.kind = CUT_JOURNAL_GRAPH,
                                        .time_us = cut_journal_time_of_graph(&plan->digest),
                                        .bytes = cut_bytes_of(&value)},
                    writer->pending);
    cut_buffer_free(&value);
}

static void open_node(cut_writer *writer, const cut_node *node) {
    cut_lineage *lineage = &cut_writer_node_state(writer, node)->lineage;
    while (lineage->id == 0) CUT_ASSERT(getentropy(&lineage->id, sizeof lineage->id) == 0);
    if (!cut_node_drops_repeats(node)) return;
    cut_dropped_copies *copies = CUT_ARRAY(&writer->arena, cut_dropped_copies, 1);
    *copies = (cut_dropped_copies){.lock = PTHREAD_MUTEX_INITIALIZER};
    cut_writer_table(writer, node, CUT_TABLE_ROWS)->layout.dropped_copies = copies;
}

static bool has_rows_from_before_journal(cut_writer *writer) {
    CUT_EACH(node, writer->plan->nodes) {
        const cut_node_state *state = cut_writer_node_state(writer, *node);
        if (state->lineage.id == 0 && state->records > 0) return true;
    }
    return false;
}

/* A group's store is also asked about the commits of other copies, which may be from before its own
 * journal began. */
static void put_opening(cut_writer *writer) {
    writer->opened_us = cut_clock_now(writer->clock);
    cut_journal_put((cut_journal_entry){CUT_JOURNAL_OPENING, writer->opened_us,
                                        writer->journal_serial++, 0,
                                        bytes_of_time(&writer->catalog.commit_us)},
                    writer->pending);
    if (cut_slice_is_partition(writer->catalog.slice) && has_rows_from_before_journal(writer))
        cut_journal_put(
            (cut_journal_entry){.kind = CUT_JOURNAL_START, .time_us = writer->opened_us},
            writer->pending);
}

void cut_writer_open_journal(cut_writer *writer, bool ends_pause) {
    if (!writer->plan->log.folder) {
        delete_journal(writer);
        return;
    }
    put_graph(writer);
    if (ends_pause) put_opening(writer);
    CUT_EACH(node, writer->plan->nodes) open_node(writer, *node);
}

void cut_writer_close_journal(cut_open_table *table) {
    if (table->layout.dropped_copies) free(table->layout.dropped_copies->list.items);
}

/* The journal outlasts the log's files, each of which has the rows of a stretch of time. The entry
 * of each expiry has that time as its own, so one with a longer `keep` hides no earlier one. */
static void expire_if_due(cut_writer *writer, cut_changes *changes) {
    int64_t now_us = cut_clock_now(writer->clock);
    int64_t start_us = now_us - writer->plan->log.keep_us / 4 * 5 - EXPIRE_EVERY_US;
    if (now_us < writer->journal_expiry_due_us || start_us <= 0) return;
    writer->journal_expiry_due_us = now_us + EXPIRE_EVERY_US;
    for (int kind = CUT_JOURNAL_START; kind < CUT_JOURNAL_KINDS; kind++)
        cut_journal_delete_before(kind, start_us, changes);
    cut_journal_put((cut_journal_entry){.kind = CUT_JOURNAL_START, .time_us = start_us}, changes);
}

void cut_writer_tend_journal(cut_writer *writer, cut_changes *changes) {
    if (!writer->plan->log.folder) return;
    expire_if_due(writer, changes);
    CUT_EACH(table, writer->tables) {
        cut_dropped_copies *copies = table->layout.dropped_copies;
        if (!copies) continue;
        pthread_mutex_lock(&copies->lock);
        cut_bytes listed = {(const char *)copies->list.items,
                            copies->list.count * sizeof(cut_dropped_copy)};
        if (listed.size > 0) put_entry(writer, CUT_JOURNAL_COPIES, table->node, listed, changes);
        copies->list.count = 0;
        pthread_mutex_unlock(&copies->lock);
    }
}

void cut_writer_journal_revisions(cut_writer *writer, int64_t retractions, const cut_batch *rows) {
    if (rows->rows == 0) return;
    const cut_node *parent = cut_plan_parent(writer->plan);
    cut_arena arena = {0};
    cut_batch stored = cut_batch_project(rows, parent->stored.items, parent->stored.count, &arena);
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)retractions);
    cut_wire_add(&value, (uint64_t)cut_writer_node_state(writer, parent)->retractions);
    cut_pack_rows(&stored, &value, &arena);
    put_entry(writer, CUT_JOURNAL_REVISIONS, parent, cut_bytes_of(&value), writer->pending);
    cut_buffer_free(&value);
    cut_arena_free(&arena);
}

/* Earlier revisions of events may have erased values that no row has now, so they all go. */
void cut_writer_journal_erasure(cut_writer *writer, const cut_node *node,
                                const cut_place_ranges *ranges) {
    if (!writer->plan->log.folder) return;
    if (cut_node_is_event_parent(node))
        cut_journal_delete_before(CUT_JOURNAL_REVISIONS, INT64_MAX, writer->pending);
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)++cut_writer_node_state(writer, node)->lineage.erasures);
    for (size_t range = 0; range < CUT_PLACE_RANGES; range++) {
        if (ranges->bits[range / 8] >> range % 8 & 1) cut_wire_add(&value, range);
    }
    put_entry(writer, CUT_JOURNAL_ERASURE, node, cut_bytes_of(&value), writer->pending);
    cut_buffer_free(&value);
}
