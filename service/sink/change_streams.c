/* A change stream has two kinds of event that alter rows under other keys than their own: a
 * truncate, and the delete that ends a row's life under its former primary key. */
#include "engine/eval/axis.h"
#include "graph/change.h"
#include "service/sink/affected_entities.h"

typedef struct {
    const cut_search *search;
    const cut_node *node;
    bool has_new_move, takes_all;
    cut_arena arena, scratch;
} scanning;

static bool has_truncated(const cut_search *search, const cut_node *node) {
    int64_t shift_us = -cut_window_before(cut_store_plan(search->view), 0).high;
    CUT_EACH(truncate, cut_store_node_state(search->view, node)->truncates) {
        int64_t moment_us = cut_version_at(truncate->time_us) + shift_us;
        bool is_new = !cut_sink_progress_covers(&search->progress->nodes[node->index],
                                                truncate->stream, truncate->position);
        if (moment_us <= search->cut_us && (is_new || moment_us > search->progress->cut_us))
            return true;
    }
    return false;
}

static cut_status find_new_move(void *context, const cut_batch *rows, const uint8_t *is_first,
                                cut_error *err) {
    (void)is_first;
    scanning *at = context;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    for (size_t row = 0; row < rows->rows; row++)
        at->has_new_move |= changes[row].integer & CUT_CHANGE_MOVES &&
                            changes[row].integer & CUT_CHANGE_DELETES &&
                            !cut_sink_progress_covers(&at->search->progress->nodes[at->node->index],
                                                      streams[row].integer, positions[row].integer);
    return cut_progress(at->search->observer, "scanning", 0, -1, err);
}

static cut_status note_keys(void *context, const cut_batch *rows, const uint8_t *is_first,
                            cut_error *err) {
    scanning *at = context;
    cut_arena_reset(&at->scratch);
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    uint32_t *listed = CUT_ARRAY(&at->scratch, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        bool reads_old_key = changes[row].integer & CUT_CHANGE_MOVES &&
                             changes[row].integer & CUT_CHANGE_HAS_PLACEHOLDER;
        if (at->takes_all ? is_first[row] : reads_old_key) listed[count++] = row;
    }
    cut_status status =
        cut_key_bag_add(&at->search->bags[at->node->index],
                        cut_batch_column(rows, at->node->primary_key.id), listed, count, err);
    return status == CUT_OK ? cut_progress(at->search->observer, "scanning", 0, -1, err) : status;
}

cut_status cut_search_change_stream(const cut_search *search, const cut_node *node, bool is_whole,
                                    cut_error *err) {
    scanning at = {.search = search, .node = node, .takes_all = has_truncated(search, node)};
    cut_table whole = cut_table_as_stored(cut_store_table(
        search->view, cut_store_plan(search->view), node, CUT_TABLE_ROWS, &at.arena));
    cut_column_id read[] = {whole.layout.key, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION,
                            CUT_COLUMN_CHANGE};
    cut_scan scan = {cut_store_limits(search->view),
                     {read, CUT_COUNT_OF(read), CUT_COUNT_OF(read)},
                     &at,
                     find_new_move};
    cut_status status = CUT_OK;
    if (!at.takes_all && cut_node_may_have_placeholders(node)) {
        cut_table newer =
            is_whole ? whole : cut_store_newer_rows(search->view, search->earlier, node, &at.arena);
        status = cut_table_scan(&newer, NULL, &scan, err);
    }
    /* Rows that are not new may now have the values that they left out. */
    CUT_EACH(child, node->below) {
        if (at.has_new_move) cut_edge_index_clear(&search->indexes[(*child)->index]);
    }
    scan.visit = note_keys;
    if (status == CUT_OK && (at.takes_all || at.has_new_move))
        status = cut_table_scan(&whole, NULL, &scan, err);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}
