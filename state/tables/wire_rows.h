/* state/tables/wire_rows.h: a batch as packed rows within a longer value. */
#ifndef CUT_STATE_TABLES_WIRE_ROWS_H
#define CUT_STATE_TABLES_WIRE_ROWS_H

#include "base/batch.h"
#include "base/wire.h"

void cut_wire_add_rows(cut_buffer *out, const cut_batch *rows);
/* The rows have shape's ids and types. They live in arena, but for their strings, which stay in the
 * wire's bytes. There are none if the wire is damaged. */
cut_batch cut_wire_rows(cut_wire *wire, const cut_batch *shape, cut_arena *arena);

#endif
