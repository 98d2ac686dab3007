#include "state/tables/wire_rows.h"

#include "state/tables/packing.h"

/* Far above any batch, and low enough that a damaged count takes little memory. */
enum { MOST_ROWS = 1 << 22 };

void cut_wire_add_rows(cut_buffer *out, const cut_batch *rows) {
    cut_arena arena = {0};
    cut_pack_rows(rows->rows > 0 ? rows : &(cut_batch){0}, out, &arena);
    cut_arena_free(&arena);
}

cut_batch cut_wire_rows(cut_wire *wire, const cut_batch *shape, cut_arena *arena) {
    cut_wire ahead = *wire;
    uint64_t count = cut_wire_number(&ahead);
    wire->damaged |= count > MOST_ROWS;
    cut_packed_rows packed = {0, CUT_ARRAY(arena, cut_packed, shape->width)};
    cut_packed_rows_open(wire, count > 0 ? shape : &(cut_batch){0}, &packed);
    cut_batch rows = {wire->damaged ? 0 : count, shape->width,
                      CUT_ARRAY(arena, cut_column, shape->width)};
    for (size_t i = 0; i < rows.width; i++) {
        cut_column *column = &rows.columns[i];
        *column = cut_column_new(arena, shape->columns[i].id, shape->columns[i].type, rows.rows);
        if (rows.rows == 0) continue;
        if (cut_packed_has_nulls(&packed.columns[i]))
            column->nulls = cut_arena_alloc(arena, rows.rows);
        wire->damaged |= !cut_unpack(&packed.columns[i], 0, rows.rows, column, 0);
    }
    if (wire->damaged) rows.rows = 0;
    return rows;
}
