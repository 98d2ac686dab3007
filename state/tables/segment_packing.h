/* state/tables/segment_packing.h: splits rows into buckets and packs them, as a segment of an
 * unsorted buffer (unsorted_buffer.h). The rows of a bucket keep their order. */
#ifndef CUT_STATE_TABLES_SEGMENT_PACKING_H
#define CUT_STATE_TABLES_SEGMENT_PACKING_H

#include "base/buffer.h"
#include "state/tables/layout.h"

/* rows has CUT_COLUMN_PLACE. arena is for working space. */
void cut_pack_segment(const cut_batch *rows, cut_buffer *out, cut_arena *arena);

#endif
