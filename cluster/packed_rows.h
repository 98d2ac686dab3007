/* cluster/packed_rows.h: rows as bytes, for a reader that knows their columns. */
#ifndef CUT_CLUSTER_PACKED_ROWS_H
#define CUT_CLUSTER_PACKED_ROWS_H

#include "base/batch.h"
#include "base/wire.h"

void cut_wire_add_rows(cut_buffer *out, const cut_batch *rows);
/* The rows have shape's ids and types. They live in arena, but for their strings, which stay in the
 * wire's bytes. There are none if the wire is damaged. */
cut_batch cut_wire_rows(cut_wire *wire, const cut_batch *shape, cut_arena *arena);
/* The ids are the columns' positions. */
cut_batch cut_shape_of(const cut_heading *headings, size_t count, cut_arena *arena);

void cut_wire_add_headings(cut_buffer *out, const cut_headings *headings);
cut_headings cut_wire_headings(cut_wire *wire, cut_arena *arena);

#endif
