#include "engine/eval/axis.h"
#include "service/sink/affected_entities.h"

/* A row starts or stops counting at the cut that is this far after one of its times. */
typedef struct {
    cut_column_id column;
    int64_t shift_us;
    cut_calendar calendar; /* If it has a frame, the cut is the end of that time's period. */
} crossing;

typedef struct {
    const cut_search *search;
    const cut_node *node;
    bool is_whole;
    CUT_LIST(crossing) crossings;
    cut_arena arena, scratch;
} scanning;

static void add_crossing(scanning *at, cut_column_id column, int64_t shift_us) {
    CUT_EACH(known, at->crossings) {
        if (known->column == column && known->shift_us == shift_us && !known->calendar.frame)
            return;
    }
    if (column != CUT_NO_COLUMN)
        CUT_ARENA_PUSH(&at->arena, at->crossings, (crossing){column, shift_us, {0}});
}

static void add_window(scanning *at, cut_column_id date, cut_window window) {
    add_crossing(at, date, -window.high);
    if (window.low != -CUT_FAR_US) add_crossing(at, date, 1 - window.low);
}

static void add_frame(scanning *at, cut_column_id date, const cut_aggregate *feature) {
    const cut_window_frame *frame = &feature->frame;
    if (frame->kind == CUT_LAST_SESSION) add_crossing(at, date, cut_session_timeout_us(feature));
    if (frame->kind != CUT_THIS_PERIOD) return;
    CUT_EACH(known, at->crossings) {
        if (known->column == date && known->calendar.frame &&
            known->calendar.frame->unit == frame->unit)
            return;
    }
    CUT_ARENA_PUSH(&at->arena, at->crossings, (crossing){date, 0, {.frame = frame}});
}

static int64_t moment_of(crossing *edge, int64_t time_us) {
    if (!edge->calendar.frame) return time_us + edge->shift_us;
    cut_calendar_find(&edge->calendar, time_us);
    return edge->calendar.end_us;
}

/* Those of a node's windows, on the column that holds its dates. */
static void add_windows(scanning *at, const cut_plan *plan, const cut_node *node,
                        cut_column_id date) {
    if (node->role == CUT_REDUCED || node->role == CUT_EXPANDED)
        add_window(at, date, cut_window_before(plan, plan->compute_period.us));
    if (node->source.retention.us > 0 && cut_node_names_entities(node) &&
        cut_node_is_only_keys(node->above))
        add_crossing(at, date, 1 - cut_window_of_presence(plan, node).low);
    CUT_EACH(aggregate, node->features.aggregates) {
        add_window(at, date, cut_window_of_feature(plan, aggregate));
        add_frame(at, date, aggregate);
    }
}

static void list_crossings(scanning *at, const cut_plan *plan) {
    const cut_node *node = at->node;
    int64_t shift_us = -cut_window_before(plan, 0).high;
    const cut_column_id times[] = {cut_node_stored_date(node), node->version_key, node->known_key};
    for (size_t i = 0; i < CUT_COUNT_OF(times); i++) add_crossing(at, times[i], shift_us);
    CUT_EACH(id, node->delayed) {
        cut_column_id known_at = plan->columns.items[*id].known_at;
        if (known_at) add_crossing(at, known_at, shift_us);
    }
    if (!node->date_lookup) add_windows(at, plan, node, node->date_key);
    /* The rows that a lookup dates cross with it, and are found by following its edge. */
    for (const cut_node *above = node->above; above; above = above->above) {
        if (above->date_lookup == node) add_windows(at, plan, above, above->date_in_lookup);
    }
}

/* Marks the rows that have crossed the edge since the last round, and sets timers for those that
 * soon will. later_us gets the first moment of each row that the timers do not reach. */
static cut_status note_crossings(scanning *at, crossing *edge, const cut_batch *rows,
                                 const uint8_t *is_new, uint8_t *is_touched, int64_t *later_us,
                                 cut_error *err) {
    const cut_search *search = at->search;
    const cut_column *times = cut_batch_column(rows, edge->column);
    const cut_column *keys = cut_batch_column(rows, cut_node_stored_key(at->node)->id);
    cut_status status = CUT_OK;
    for (size_t row = 0; status == CUT_OK && row < rows->rows; row++) {
        if (!(at->is_whole || is_new[row]) || cut_is_null(times, row)) continue;
        int64_t moment_us = moment_of(edge, times->cells[row].integer);
        if (moment_us <= search->progress->cut_us) continue;
        if (moment_us <= search->cut_us) {
            is_touched[row] = 1;
        } else if (cut_timers_reaches(search->timers, moment_us)) {
            status = cut_timers_add(search->timers, moment_us, at->node->index, keys->type,
                                    keys->cells[row], err);
        } else {
            later_us[row] = CUT_MIN(later_us[row], moment_us);
        }
    }
    return status;
}

static cut_status set_later_timers(const scanning *at, const cut_column *keys, size_t rows,
                                   const uint8_t *is_first, const int64_t *later_us,
                                   cut_error *err) {
    cut_status status = CUT_OK;
    int64_t first_us = INT64_MAX;
    for (size_t row = 0; status == CUT_OK && row < rows; row++) {
        first_us = CUT_MIN(is_first[row] ? INT64_MAX : first_us, later_us[row]);
        if (first_us != INT64_MAX && (row + 1 == rows || is_first[row + 1]))
            status = cut_timers_add(at->search->timers, first_us, at->node->index, keys->type,
                                    keys->cells[row], err);
    }
    return status;
}

static cut_status note_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                            cut_error *err) {
    scanning *at = context;
    const cut_search *search = at->search;
    cut_arena_reset(&at->scratch);
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    uint8_t *is_new = cut_arena_alloc(&at->scratch, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        is_new[row] = !cut_sink_progress_covers(&search->progress->nodes[at->node->index],
                                                streams[row].integer, positions[row].integer);
    uint8_t *is_touched = memcpy(cut_arena_alloc(&at->scratch, rows->rows), is_new, rows->rows);
    int64_t *later_us = CUT_ARRAY(&at->scratch, int64_t, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) later_us[row] = INT64_MAX;
    const cut_column *keys = cut_batch_column(rows, cut_node_stored_key(at->node)->id);
    cut_status status = cut_progress(search->observer, "scanning", 0, -1, err);
    CUT_EACH(edge, at->crossings) {
        if (status == CUT_OK)
            status = note_crossings(at, edge, rows, is_new, is_touched, later_us, err);
    }
    if (status == CUT_OK) status = set_later_timers(at, keys, rows->rows, is_first, later_us, err);
    uint32_t *listed = CUT_ARRAY(&at->scratch, uint32_t, rows->rows);
    size_t count = 0;
    bool has_key = false;
    for (uint32_t row = 0; row < rows->rows; row++) {
        has_key &= !is_first[row];
        if (is_touched[row] && !has_key) listed[count++] = row;
        has_key |= is_touched[row];
    }
    return status == CUT_OK
               ? cut_key_bag_add(&search->bags[at->node->index], keys, listed, count, err)
               : status;
}

static cut_status scan_node(const cut_search *search, const cut_node *node, bool is_whole,
                            const cut_slice *keys, cut_error *err) {
    const cut_plan *plan = cut_store_plan(search->view);
    scanning at = {.search = search, .node = node, .is_whole = is_whole};
    list_crossings(&at, plan);
    cut_table table = is_whole
                          ? cut_store_table(search->view, plan, node, CUT_TABLE_ROWS, &at.arena)
                          : cut_store_newer_rows(search->view, search->earlier, node, &at.arena);
    table = cut_table_as_stored(table); /* They name the entities that are gone. */
    cut_scan scan = {cut_store_limits(search->view), {0}, &at, note_rows};
    const cut_column_id read[] = {table.layout.key, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION};
    for (size_t i = 0; i < CUT_COUNT_OF(read); i++) cut_ids_add(&scan.columns, read[i], &at.arena);
    CUT_EACH(edge, at.crossings) cut_ids_add(&scan.columns, edge->column, &at.arena);
    cut_status status = cut_table_scan(&table, keys, &scan, err);
    CUT_EACH(edge, at.crossings) cut_calendar_close(&edge->calendar);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}

cut_status cut_search_own_keys(const cut_search *search, const cut_node *node, bool is_whole,
                               cut_error *err) {
    cut_status status = scan_node(search, node, is_whole, NULL, err);
    return status == CUT_OK && node->source.debezium
               ? cut_search_change_stream(search, node, is_whole, err)
               : status;
}

static cut_status scan_keys(void *context, const cut_slice *keys, cut_error *err) {
    const scanning *at = context;
    return scan_node(at->search, at->node, true, keys, err);
}

cut_status cut_search_due_keys(const cut_search *search, const cut_node *node, cut_key_bag *due,
                               cut_error *err) {
    return cut_key_bag_drain(due, cut_store_limits(search->view)->sort_bytes, scan_keys,
                             &(scanning){.search = search, .node = node}, err);
}
