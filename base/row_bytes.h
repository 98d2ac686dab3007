/* base/row_bytes.h: a row's values as bytes that are equal only if the values are, for a digest. */
#ifndef CUT_BASE_ROW_BYTES_H
#define CUT_BASE_ROW_BYTES_H

#include "base/batch.h"
#include "base/wire.h"

static inline void cut_add_row_bytes(const cut_batch *rows, size_t row, cut_buffer *out) {
    for (const cut_column *column = rows->columns; column < rows->columns + rows->width; column++) {
        cut_cell cell = column->cells[row];
        cut_buffer_add_byte(out, (char)cut_is_null(column, row));
        if (cut_is_null(column, row)) continue;
        if (cut_type_has_bytes(column->type)) {
            cut_wire_add_bytes(out, cell.string->bytes, cell.string->size);
        } else {
            cut_buffer_add(out, &cell, sizeof cell);
        }
    }
}

#endif
