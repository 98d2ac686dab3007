#include "state/past/parts.h"

static const cut_committed_node *committed(const cut_past *past, const cut_node *node) {
    return &past->commit->nodes.items[node->index];
}

static cut_past_loss loss_of_node(const cut_past_node *at) {
    const cut_committed_node *then = committed(at->past, at->node);
    const cut_node_state *today = at->today;
    if (then->lineage.id != today->lineage.id) return CUT_PAST_REBUILT;
    bool is_ahead = then->next.count > today->streams.count || then->recorded > today->recorded ||
                    then->retractions > today->retractions ||
                    then->lineage.erasures > today->lineage.erasures;
    for (size_t i = 0; !is_ahead && i < then->next.count; i++)
        is_ahead = then->next.items[i] > today->streams.items[i].next;
    if (is_ahead) return CUT_PAST_NEVER_COMMITTED;
    if (then->retired_streams != (int64_t)cut_count_retired(&today->streams))
        return CUT_PAST_REWRITTEN;
    return then->lineage.retries != today->lineage.retries ? CUT_PAST_RETRIED : CUT_PAST_IS_WHOLE;
}

/* As one that was made after the backup from which the store was restored. */
static bool was_never_committed(const cut_past *past) {
    int64_t time_us = past->commit->time_us;
    CUT_EACH(pause, past->parts[0].pauses) {
        if (time_us > pause->last_commit_us && time_us < pause->opened_us) return true;
    }
    return false;
}

/* Each of a group's two stores has its own commits. */
static cut_past_loss loss_in_group(cut_past_node *at, int64_t current_us) {
    cut_commit_origin origin = committed(at->past, at->node)->origin;
    at->is_of_other_copy = !cut_past_has_been_through(at->past, at->node, origin);
    if (at->is_of_other_copy) return cut_past_loss_in_other_copy(at, current_us);
    cut_past_loss loss = loss_of_node(at);
    return !loss && CUT_MAX(current_us, origin.commit_us) < at->part->journal_start_us
               ? CUT_PAST_EXPIRED
               : loss;
}

cut_past_loss cut_past_move(cut_past *past, const cut_commit *commit, int64_t current_us) {
    past->commit = commit;
    past->doubt = CUT_PAST_IS_WHOLE;
    if (!past->store || commit->nodes.count != past->store->plan->nodes.count)
        return CUT_PAST_OTHER_PLAN;
    if (commit->is_of_group != (past->today->shard != NULL)) return CUT_PAST_REBUILT;
    for (size_t i = 0; i < commit->nodes.count; i++) {
        cut_past_node *at = &past->nodes[i];
        cut_past_loss loss = commit->is_of_group ? loss_in_group(at, current_us) : loss_of_node(at);
        if (loss != CUT_PAST_IS_WHOLE) return loss;
    }
    if (!commit->is_of_group && was_never_committed(past)) return CUT_PAST_NEVER_COMMITTED;
    if (!commit->is_of_group && current_us < past->parts[0].journal_start_us)
        return CUT_PAST_EXPIRED;
    const cut_committed_node *parent = commit->nodes.items;
    if (past->nodes[0].is_of_other_copy || parent->retractions >= past->first_retractions)
        return CUT_PAST_IS_WHOLE;
    return parent->lineage.erasures != past->nodes[0].today->lineage.erasures ? CUT_PAST_FORGOTTEN
                                                                              : CUT_PAST_EXPIRED;
}

/* A request that is not stored has the place after today's last recorded row. */
static bool is_late(const cut_past *past, cut_late_record record) {
    const cut_committed_node *then = committed(past, record.node);
    if (record.stream == CUT_RECORDED_STREAM)
        return record.position >= then->recorded &&
               record.position < past->nodes[record.node->index].today->recorded;
    return (size_t)record.stream >= then->next.count ||
           record.position >= then->next.items[record.stream];
}

static bool are_one(const cut_late_record *a, const cut_late_record *b) {
    return a->position == b->position && a->stream == b->stream && a->node == b->node;
}

static void list_once(const cut_past_reading *reading, cut_late_record record) {
    if (!reading->listed || reading->listed->count >= reading->most_listed) return;
    CUT_EACH(listed, *reading->listed) {
        if (are_one(listed, &record)) return;
    }
    CUT_PUSH(*reading->listed, record);
}

static bool shows_late(cut_past *past, cut_late_record record, bool may_count) {
    const cut_past_reading *reading = &past->reading;
    past->findings.has_late_records = true;
    if (may_count) list_once(reading, record);
    return reading->shows_all != (reading->exception && are_one(reading->exception, &record));
}

static bool is_hidden(cut_past *past, cut_late_record record) {
    return is_late(past, record) && !shows_late(past, record, true);
}

static size_t count_rows_before(cut_past *past, const cut_settlement *settlement) {
    size_t count = settlement->takes_settled_row;
    for (size_t i = 0; i < settlement->record_count; i++)
        count += !is_hidden(past, past->settled_records.items[settlement->first_record + i]);
    return count;
}

/* Another copy may have met an event's records in any order. A settled row stands if that copy had
 * the two records that made it, and then so do the settlements before it. One that is undone may
 * leave several rows, which that copy had settled in a way that this one never did. */
static bool is_undone_in_other_copy(cut_past *past, size_t number) {
    bool leaves_several = false;
    while (number > 0) {
        const cut_settlement *settlement = &past->settlements.items[number - 1];
        if (!is_hidden(past, settlement->last) && !is_hidden(past, settlement->first)) return false;
        leaves_several |= count_rows_before(past, settlement) > 1;
        number = settlement->later;
    }
    past->findings.has_unsettled_events |= leaves_several;
    return true;
}

/* A restored row of an event is there as long as its settlement is undone. A late record may have
 * given the event its values, or only an earlier place among ties, or nothing. */
static bool shows_restored(cut_past *past, uint64_t number) {
    const cut_node *parent = cut_plan_parent(past->store->plan);
    if (number > past->settlements.count) return false;
    if (past->nodes[0].is_of_other_copy) return is_undone_in_other_copy(past, number);
    const cut_settlement *settlement = &past->settlements.items[number - 1];
    if (settlement->retractions < committed(past, parent)->retractions) return false;
    cut_late_record cause = is_late(past, settlement->last) ? settlement->last : settlement->first;
    return !shows_late(past, cause, is_late(past, cause));
}

static void hide_restored(cut_past *past, cut_batch *rows, cut_row_list list, cut_arena *arena) {
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    cut_column revisions = cut_column_new(arena, CUT_COLUMN_CHANGE, CUT_INT, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        revisions.cells[row].integer = (uint32_t)changes[row].integer;
    for (uint32_t *row = list.rows; row < list.rows + list.starts[list.key_count]; row++) {
        uint64_t number =
            *row == CUT_NO_ROW ? 0 : (uint64_t)changes[*row].integer >> CUT_SETTLEMENT_SHIFT;
        if (number > 0 && !shows_restored(past, number)) *row = CUT_NO_ROW;
    }
    cut_batch_put(rows, revisions, arena);
}

/* An index of primary keys has no places, and may list more keys than it did. */
static void hide(cut_row_mask *mask, const cut_layout *layout, cut_batch *rows, cut_row_list list,
                 cut_arena *arena) {
    const cut_past_node *at = (const cut_past_node *)mask;
    cut_past *past = at->past;
    const cut_column *positions = cut_batch_find(rows, CUT_COLUMN_POSITION);
    if (!positions || rows->rows == 0) return;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    /* An event that is looked up by its key brings its own cut. */
    const cut_column *times =
        cut_node_is_event_parent(at->node) ? NULL : cut_batch_find(rows, layout->time);
    for (uint32_t *row = list.rows; row < list.rows + list.starts[list.key_count]; row++) {
        cut_late_record record = {cut_node_base(at->node), streams[*row].integer,
                                  positions->cells[*row].integer};
        bool may_count = !times || times->cells[*row].integer <= past->reading.cut_us;
        if (is_late(past, record) && !shows_late(past, record, may_count)) *row = CUT_NO_ROW;
    }
    if (at->node->holds_events && past->settlements.count > 0)
        hide_restored(past, rows, list, arena);
}

static void note_keys(cut_row_mask *mask, cut_keys keys) {
    const cut_past_node *at = (const cut_past_node *)mask;
    int64_t erasures = committed(at->past, at->node)->lineage.erasures;
    for (size_t i = 0; at->erasures && i < keys.count; i++) {
        int64_t last = at->erasures[cut_place_range_of(keys.places[i].integer)];
        at->past->findings.has_erased_keys |= last > erasures;
        /* A record that came during an erasure may have stayed in one copy and not in another. */
        if (last > 0 && at->is_of_other_copy) at->past->findings.doubt = CUT_PAST_FORGOTTEN;
    }
}

cut_row_mask cut_past_mask(void) { return (cut_row_mask){note_keys, hide}; }

static void choose_truncates(cut_past *past, const cut_past_node *at) {
    cut_log_places shown = {0};
    CUT_EACH(truncate, at->today->truncates) {
        cut_late_record record = {cut_node_base(at->node), truncate->stream, truncate->position};
        if (!is_late(past, record) || shows_late(past, record, true))
            CUT_ARENA_PUSH(&past->truncates, shown, *truncate);
    }
    cut_store_node *viewed = &past->store->nodes[at->node->index];
    viewed->truncates = cut_truncates_sort(&shown, &past->truncates);
    viewed->state.truncates = viewed->truncates.by_time;
}

void cut_past_begin(cut_past *past, cut_past_reading reading) {
    past->reading = reading;
    past->findings = (cut_past_findings){.doubt = past->doubt};
    cut_arena_reset(&past->truncates);
    for (size_t i = 0; i < past->commit->nodes.count; i++) choose_truncates(past, &past->nodes[i]);
}

cut_past_findings cut_past_found(const cut_past *past) { return past->findings; }
