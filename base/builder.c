#include "base/builder.h"

#include "base/memory.h"

#include <string.h>

void cut_builder_add_column(cut_builder *builder, cut_column_id id, cut_type type) {
    cut_batch *batch = &builder->batch;
    CUT_ASSERT(batch->rows == 0);
    bool is_full = (batch->width & (batch->width - 1)) == 0; /* Its room is a power of two. */
    if (is_full)
        batch->columns =
            cut_resize(batch->columns, CUT_MAX(2 * batch->width, 1), sizeof(cut_column));
    batch->columns[batch->width++] = (cut_column){
        .id = id,
        .type = type,
        .cells = cut_resize(NULL, builder->capacity, sizeof(cut_cell)),
        .nulls = cut_resize(NULL, builder->capacity, 1),
    };
}

void cut_builder_reserve(cut_builder *builder, size_t rows) {
    if (rows <= builder->capacity) return;
    builder->capacity = CUT_MAX(rows, builder->capacity + builder->capacity / 2 + 16);
    for (size_t i = 0; i < builder->batch.width; i++) {
        cut_column *column = &builder->batch.columns[i];
        column->cells = cut_resize(column->cells, builder->capacity, sizeof(cut_cell));
        column->nulls = cut_resize(column->nulls, builder->capacity, 1);
    }
}

static cut_cell copy_string(cut_builder *builder, cut_cell cell) {
    if (!builder->pool || !cell.string) return cut_cell_copy(CUT_STRING, cell, &builder->strings);
    cut_bytes text = {cell.string->bytes, cell.string->size};
    return (cut_cell){.string = cut_string_pool_add(builder->pool, text)};
}

/* Equal strings of one page are one pointer, so remembering a few saves most of the copies. */
void cut_builder_copy_strings(cut_builder *builder, const cut_cell *from, size_t count,
                              cut_cell *out) {
    enum { SLOT_BITS = 6, FEWEST_POOLED_ROWS = 128 };
    struct {
        cut_cell original, copy;
    } seen[1 << SLOT_BITS] = {0};
    if (!builder->pool && count >= FEWEST_POOLED_ROWS)
        builder->pool = cut_alloc(1, sizeof *builder->pool);
    if (builder->pool) builder->pool->arena = &builder->strings; /* The builder may have moved. */
    for (size_t row = 0; row < count; row++) {
        cut_cell cell = from[row];
        size_t slot = cut_cell_slot(cell, SLOT_BITS);
        if (seen[slot].original.string != cell.string) {
            seen[slot].original = cell;
            seen[slot].copy = copy_string(builder, cell);
        }
        out[row] = seen[slot].copy;
    }
}

static void append_column(cut_builder *builder, cut_column *into, const cut_column *from,
                          size_t count) {
    cut_cell *cells = into->cells + builder->batch.rows;
    if (from->nulls) {
        memcpy(into->nulls + builder->batch.rows, from->nulls, count);
    } else {
        memset(into->nulls + builder->batch.rows, 0, count);
    }
    if (!cut_type_has_bytes(into->type)) {
        memcpy(cells, from->cells, count * sizeof(cut_cell));
        return;
    }
    cut_builder_copy_strings(builder, from->cells, count, cells);
}

void cut_builder_append(cut_builder *builder, const cut_batch *rows) {
    cut_batch *batch = &builder->batch;
    if (batch->width == 0) {
        for (size_t i = 0; i < rows->width; i++) {
            cut_builder_add_column(builder, rows->columns[i].id, rows->columns[i].type);
        }
    }
    if (rows->rows == 0) return;
    cut_builder_reserve(builder, batch->rows + rows->rows);
    for (size_t i = 0; i < batch->width; i++) {
        cut_column *column = &batch->columns[i];
        append_column(builder, column, cut_batch_column(rows, column->id), rows->rows);
    }
    batch->rows += rows->rows;
}

cut_batch cut_builder_view(const cut_builder *builder, cut_arena *arena) {
    cut_batch view = cut_batch_slice(&builder->batch, 0, builder->batch.rows, arena);
    for (size_t i = 0; i < view.width; i++) {
        if (!memchr(view.columns[i].nulls, 1, view.rows)) view.columns[i].nulls = NULL;
    }
    return view;
}

size_t cut_builder_bytes(const cut_builder *builder) {
    const cut_batch *batch = &builder->batch;
    return batch->rows * batch->width * (sizeof(cut_cell) + 1) + builder->strings.used_bytes;
}

void cut_builder_clear(cut_builder *builder) {
    builder->batch.rows = 0;
    cut_arena_reset(&builder->strings);
    if (builder->pool) *builder->pool = (cut_string_pool){0};
}

void cut_builder_free(cut_builder *builder) {
    for (size_t i = 0; i < builder->batch.width; i++) {
        free(builder->batch.columns[i].cells);
        free(builder->batch.columns[i].nulls);
    }
    free(builder->batch.columns);
    cut_arena_free(&builder->strings);
    free(builder->pool);
    *builder = (cut_builder){0};
}
