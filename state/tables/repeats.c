#include "state/tables/repeats.h"

#include "state/tables/dropped_copies.h"
#include "state/tables/retractions.h"

#include <string.h>

cut_row_list cut_list_rows(size_t count, cut_arena *arena) {
    cut_row_list list = {CUT_ARRAY(arena, uint32_t, count), CUT_ZEROED(arena, uint32_t, 2), 1};
    for (uint32_t row = 0; row < count; row++) list.rows[row] = row;
    list.starts[1] = (uint32_t)count;
    return list;
}

static const cut_cell *times_of(const cut_layout *layout, const cut_batch *rows) {
    return layout->time == CUT_NO_COLUMN ? NULL : cut_batch_column(rows, layout->time)->cells;
}

static inline bool ties_with_previous(const cut_cell *times, const uint32_t *row) {
    return !times || times[row[0]].integer == times[row[-1]].integer;
}

bool cut_has_ties(const cut_layout *layout, const cut_batch *rows, cut_row_list list) {
    const cut_cell *times = times_of(layout, rows);
    for (size_t key = 0; key < list.key_count; key++) {
        for (size_t i = list.starts[key] + 1; i < list.starts[key + 1]; i++) {
            if (ties_with_previous(times, &list.rows[i])) return true;
        }
    }
    return false;
}

static int compare_values(const cut_batch *compared, uint32_t a, uint32_t b) {
    for (size_t i = 0; i < compared->width; i++) {
        const cut_column *column = &compared->columns[i];
        int order = cut_is_null(column, a) || cut_is_null(column, b)
                        ? cut_is_null(column, b) - cut_is_null(column, a)
                        : cut_cell_compare(column->type, column->cells[a], column->cells[b]);
        if (order != 0) return order;
    }
    return 0;
}

typedef struct {
    const cut_batch *compared;
    const uint32_t *rows;
} tie;

static int by_values_then_place(const void *left, const void *right, void *context) {
    const tie *within = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = compare_values(within->compared, within->rows[a], within->rows[b]);
    return order != 0 ? order : (a > b) - (a < b);
}

/* whole is NULL, or the rows with their places, if those that go are to be listed. */
typedef struct {
    const cut_layout *layout;
    const cut_batch *compared, *whole;
} comparing;

static size_t mark_tie(const comparing *at, uint32_t *rows, size_t count, uint32_t *sorted) {
    const cut_batch *compared = at->compared;
    /* Primary keys mostly rise in source order, which proves that none comes twice. */
    size_t rising = 1;
    while (rising < count && compare_values(compared, rows[rising - 1], rows[rising]) < 0) rising++;
    if (rising == count) return 0;
    for (uint32_t i = 0; i < count; i++) sorted[i] = i;
    qsort_r(sorted, count, sizeof *sorted, by_values_then_place, &(tie){compared, rows});
    size_t marked = 0;
    for (size_t i = count - 1; i > 0; i--) {
        if (compare_values(compared, rows[sorted[i - 1]], rows[sorted[i]]) != 0) continue;
        if (at->whole)
            cut_dropped_copies_add(
                at->layout->dropped_copies,
                (cut_dropped_copy){cut_row_origin_of(at->layout, at->whole, rows[sorted[i - 1]]),
                                   cut_row_origin_of(at->layout, at->whole, rows[sorted[i]])});
        rows[sorted[i]] = CUT_NO_ROW;
        marked++;
    }
    return marked;
}

size_t cut_mark_repeats(const cut_layout *layout, const cut_batch *rows, cut_row_list list,
                        cut_arena *arena) {
    cut_batch compared = {rows->rows, 0, CUT_ARRAY(arena, cut_column, layout->compared.count)};
    CUT_EACH(id, layout->compared) {
        const cut_column *column = cut_batch_find(rows, *id);
        if (column) compared.columns[compared.width++] = *column;
    }
    bool lists_copies = layout->dropped_copies && compared.width == layout->compared.count &&
                        cut_batch_find(rows, CUT_COLUMN_POSITION);
    comparing ties = {layout, &compared, lists_copies ? rows : NULL};
    const cut_cell *times = times_of(layout, rows);
    uint32_t *spare = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t marked = 0;
    for (size_t key = 0; key < list.key_count; key++) {
        for (size_t first = list.starts[key], end = first; first < list.starts[key + 1];
             first = end) {
            end++;
            while (end < list.starts[key + 1] && ties_with_previous(times, &list.rows[end])) end++;
            if (end - first == 1) continue;
            marked += layout->has_retractions
                          ? cut_mark_retracted(&compared, list.rows + first, end - first)
                          : mark_tie(&ties, list.rows + first, end - first, spare);
        }
    }
    return marked;
}

size_t cut_mark_retired(const cut_layout *layout, const cut_batch *rows, cut_row_list list) {
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    size_t marked = 0;
    for (uint32_t *row = list.rows; row < list.rows + list.starts[list.key_count]; row++) {
        if (!cut_stream_is_retired(layout->streams_to_heed, streams[*row].integer)) continue;
        *row = CUT_NO_ROW;
        marked++;
    }
    return marked;
}

size_t cut_drop_marked(cut_row_list list) {
    uint32_t kept = 0;
    for (size_t key = 0, i = 0; key < list.key_count; key++) {
        for (; i < list.starts[key + 1]; i++) {
            list.rows[kept] = list.rows[i];
            kept += list.rows[i] != CUT_NO_ROW;
        }
        list.starts[key + 1] = kept;
    }
    return kept;
}

cut_block cut_block_without_repeats(const cut_layout *layout, cut_block block, cut_arena *arena) {
    cut_row_list list = {cut_list_rows(block.rows.rows, arena).rows, block.starts,
                         block.keys.count};
    size_t repeats = cut_mark_repeats(layout, &block.rows, list, arena);
    if (repeats == 0) return block;
    cut_count_repeats(layout, repeats);
    size_t size = (block.keys.count + 1) * sizeof *block.starts;
    block.starts = list.starts = memcpy(cut_arena_alloc(arena, size), block.starts, size);
    block.rows = cut_batch_gather(&block.rows, list.rows, cut_drop_marked(list), arena);
    return block;
}
