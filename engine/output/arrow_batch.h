/* engine/output/arrow_batch.h: rows as Arrow arrays. They are first encoded as one flat piece,
 * which may wait on disk; the arrays then point into that piece. */
#ifndef CUT_ENGINE_OUTPUT_ARROW_BATCH_H
#define CUT_ENGINE_OUTPUT_ARROW_BATCH_H

#include "base/arrow.h"
#include "base/batch.h"
#include "base/wire.h"
#include "engine/output/arrow_memory.h"

void cut_arrow_make_schema(const cut_headings *headings, cut_arrow_schema *out);
void cut_arrow_encode(const cut_headings *headings, const cut_batch *rows, cut_buffer *out);
/* Takes one piece from the wire, which goes through those of the memory. The arrays hold that. */
void cut_arrow_make_batch(const cut_headings *headings, cut_arrow_memory *held, cut_wire *pieces,
                          cut_arrow_array *out);

#endif
