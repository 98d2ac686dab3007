/* engine/query/written_slice.h: a slice to and from the text that flags and saved plans give. */
#ifndef CUT_ENGINE_QUERY_WRITTEN_SLICE_H
#define CUT_ENGINE_QUERY_WRITTEN_SLICE_H

#include "graph/plan.h"
#include "slices/slice.h"

/* The caller owns *out, which is NULL for no slice. */
cut_status cut_slice_read(const cut_written_slice *written, const cut_plan *plan, cut_slice **out,
                          cut_error *err);
cut_written_slice cut_slice_write(const cut_slice *slice, cut_arena *arena);

#endif
