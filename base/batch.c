#include "base/batch.h"

#include "base/processor.h"

#include <string.h>

cut_column cut_column_new(cut_arena *arena, cut_column_id id, cut_type type, size_t rows) {
    return (cut_column){.id = id, .type = type, .cells = CUT_ARRAY(arena, cut_cell, rows)};
}

CUT_FOR_EACH_PROCESSOR static void fill(cut_cell *cells, size_t rows, int64_t bits) {
    for (size_t row = 0; row < rows; row++) cells[row].integer = bits;
}

cut_column cut_column_repeat(cut_arena *arena, cut_column_id id, cut_type type, cut_cell value,
                             size_t rows) {
    cut_column column = cut_column_new(arena, id, type, rows);
    fill(column.cells, rows, value.integer);
    return column;
}

cut_column cut_column_of_nulls(cut_arena *arena, cut_column_id id, cut_type type, size_t rows) {
    cut_column column = cut_column_repeat(arena, id, type, (cut_cell){0}, rows);
    column.nulls = memset(cut_arena_alloc(arena, rows), 1, rows);
    return column;
}

CUT_FOR_EACH_PROCESSOR static bool has_gaps(const uint32_t *rows, size_t count) {
    unsigned gaps = 0;
    for (size_t i = 0; i < count; i++) gaps |= rows[i] == CUT_NO_ROW;
    return gaps != 0;
}

static void gather_with_gaps(const cut_column *column, const uint32_t *rows, size_t count,
                             cut_column out) {
    const cut_cell *cells = column->cells;
    const uint8_t *nulls = column->nulls;
    for (size_t i = 0; i < count; i++) {
        bool gap = rows[i] == CUT_NO_ROW;
        out.cells[i] = gap ? (cut_cell){0} : cells[rows[i]];
        out.nulls[i] = gap || (nulls && nulls[rows[i]]);
    }
}

static void gather_cells(const cut_cell *cells, const uint32_t *rows, size_t count,
                         cut_cell *restrict out) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) out[i] = cells[rows[i]];
}

static void gather_nulls(const uint8_t *nulls, const uint32_t *rows, size_t count,
                         uint8_t *restrict out) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) out[i] = nulls[rows[i]];
}

static cut_column gather(const cut_column *column, const uint32_t *rows, size_t count, bool gaps,
                         cut_arena *arena) {
    cut_column out = cut_column_new(arena, column->id, column->type, count);
    if (gaps || column->nulls) out.nulls = cut_arena_alloc(arena, count);
    if (gaps) gather_with_gaps(column, rows, count, out);
    if (!gaps) gather_cells(column->cells, rows, count, out.cells);
    if (!gaps && column->nulls) gather_nulls(column->nulls, rows, count, out.nulls);
    return out;
}

cut_column cut_column_gather(const cut_column *column, const uint32_t *rows, size_t count,
                             cut_arena *arena) {
    return gather(column, rows, count, has_gaps(rows, count), arena);
}

/* Columns are mostly asked for in their order, so it starts at the last one that was found. Else
 * going through a batch would cost the square of its width. */
static cut_column *find_in_wide(const cut_batch *batch, cut_column_id id) {
    static _Thread_local size_t last_found;
    size_t place = last_found < batch->width ? last_found : 0;
    for (size_t tries = batch->width; tries > 0; tries--) {
        if (batch->columns[place].id == id) return &batch->columns[last_found = place];
        if (++place == batch->width) place = 0;
    }
    return NULL;
}

cut_column *cut_batch_find(const cut_batch *batch, cut_column_id id) {
    enum { WIDE = 64 };
    if (batch->width > WIDE) return find_in_wide(batch, id);
    for (size_t i = 0; i < batch->width; i++) {
        if (batch->columns[i].id == id) return &batch->columns[i];
    }
    return NULL;
}

cut_column *cut_batch_column(const cut_batch *batch, cut_column_id id) {
    cut_column *column = cut_batch_find(batch, id);
    CUT_ASSERT(column);
    return column;
}

void cut_batch_put(cut_batch *batch, cut_column column, cut_arena *arena) {
    cut_column *columns = CUT_ARRAY(arena, cut_column, batch->width + 1);
    size_t place = batch->width;
    for (size_t i = 0; i < batch->width; i++) {
        columns[i] = batch->columns[i];
        if (columns[i].id == column.id) place = i;
    }
    columns[place] = column;
    batch->columns = columns;
    batch->width += place == batch->width;
}

cut_batch cut_batch_slice(const cut_batch *batch, size_t first, size_t count, cut_arena *arena) {
    cut_batch out = {count, batch->width, CUT_ARRAY(arena, cut_column, batch->width)};
    for (size_t i = 0; i < batch->width; i++) {
        out.columns[i] = batch->columns[i];
        out.columns[i].cells += first;
        if (out.columns[i].nulls) out.columns[i].nulls += first;
    }
    return out;
}

cut_batch cut_batch_gather(const cut_batch *batch, const uint32_t *rows, size_t count,
                           cut_arena *arena) {
    cut_batch out = {count, batch->width, CUT_ARRAY(arena, cut_column, batch->width)};
    bool gaps = has_gaps(rows, count);
    for (size_t i = 0; i < batch->width; i++) {
        out.columns[i] = gather(&batch->columns[i], rows, count, gaps, arena);
    }
    return out;
}

cut_batch cut_batch_project(const cut_batch *batch, const cut_column_id *ids, size_t count,
                            cut_arena *arena) {
    cut_batch out = {batch->rows, count, CUT_ARRAY(arena, cut_column, count)};
    for (size_t i = 0; i < count; i++) out.columns[i] = *cut_batch_column(batch, ids[i]);
    return out;
}
