#include "state/changes/log_order.h"

#include "state/tables/repeats.h"

void cut_log_columns_list(const cut_node *node, cut_column_ids *ids, cut_arena *arena) {
    const cut_column_id needed[] = {node->version_key, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION,
                                    CUT_COLUMN_CHANGE};
    for (size_t i = 0; i < CUT_COUNT_OF(needed); i++) cut_ids_add(ids, needed[i], arena);
}

cut_log_columns cut_log_columns_of(const cut_node *node, const cut_batch *rows) {
    return (cut_log_columns){cut_batch_column(rows, node->version_key)->cells,
                             cut_batch_column(rows, CUT_COLUMN_STREAM)->cells,
                             cut_batch_column(rows, CUT_COLUMN_POSITION)->cells,
                             cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells};
}

static bool is_in_order(const cut_log_columns *columns, size_t first, size_t end) {
    cut_order_check check = {0};
    for (size_t row = first; end - first > 1 && row < end; row++)
        cut_order_check_add(&check, cut_log_place_of(columns, row));
    return !check.has_doubt;
}

typedef struct {
    uint32_t *rows, *spare;
    cut_cell *merging_times;
} sorting;

static void sort_key(const cut_layout *layout, const cut_log_columns *columns, const sorting *room,
                     size_t first, size_t end) {
    cut_order by_position = {
        2,
        {{CUT_INT, columns->streams, &layout->stream_ranks}, {CUT_INT, columns->positions, NULL}}};
    cut_order_sort(&by_position, room->rows + first, end - first, room->spare);
    cut_merging_clock clock = {0};
    for (const uint32_t *row = room->rows + first; row < room->rows + end; row++)
        room->merging_times[*row].integer =
            cut_merging_clock_add(&clock, cut_log_place_of(columns, *row));
    cut_order by_time = {1, {{CUT_TIMESTAMP, room->merging_times, NULL}}};
    cut_order_sort(&by_time, room->rows + first, end - first, room->spare);
}

cut_batch cut_sort_by_log(const cut_layout *layout, const cut_block *block, cut_arena *arena) {
    cut_log_columns columns = cut_log_columns_of(layout->changes.node, &block->rows);
    size_t count = block->rows.rows;
    sorting room = {0};
    for (size_t key = 0; key < block->keys.count; key++) {
        if (is_in_order(&columns, block->starts[key], block->starts[key + 1])) continue;
        if (!room.rows)
            room = (sorting){cut_list_rows(count, arena).rows, CUT_ARRAY(arena, uint32_t, count),
                             CUT_ARRAY(arena, cut_cell, count)};
        sort_key(layout, &columns, &room, block->starts[key], block->starts[key + 1]);
    }
    return room.rows ? cut_batch_gather(&block->rows, room.rows, count, arena) : block->rows;
}
