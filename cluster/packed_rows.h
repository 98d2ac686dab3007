/* cluster/packed_rows.h: rows as bytes, for a reader that knows their columns. */
#ifndef CUT_CLUSTER_PACKED_ROWS_H
#define CUT_CLUSTER_PACKED_ROWS_H

#include "state/tables/wire_rows.h"

/* The ids are the columns' positions. */
cut_batch cut_shape_of(const cut_heading *headings, size_t count, cut_arena *arena);

/* For a reader that does not know the columns: their ids and types. The rows are left out. */
void cut_wire_add_shape(cut_buffer *out, const cut_batch *rows);
cut_batch cut_wire_shape(cut_wire *wire, cut_arena *arena);

void cut_wire_add_headings(cut_buffer *out, const cut_headings *headings);
cut_headings cut_wire_headings(cut_wire *wire, cut_arena *arena);

#endif
